package server

import (
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxRelayedTools bounds the tools with mirrored arguments that are remembered.
const maxRelayedTools = 10_000

// mirroredMember gives the member of a method's params that Mcp-Name repeats.
var mirroredMember = map[string]string{"tools/call": "name", "prompts/get": "name", "resources/read": "uri",
	"tasks/get": "taskId", "tasks/update": "taskId", "tasks/cancel": "taskId"}

// relayedTools knows, from the lists that a Relay has given, which arguments each tool mirrors.
type relayedTools struct {
	mu      sync.Mutex
	headers map[string][]paramHeader
}

func (t *relayedTools) learn(result jsontext.Value) {
	var list struct {
		Tools []struct {
			Name        string         `json:"name"`
			InputSchema jsontext.Value `json:"inputSchema"`
		} `json:"tools"`
	}
	_ = json.Unmarshal(result, &list) // A malformed list is for its client to refuse.
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, tool := range list.Tools {
		if t.headers == nil || len(t.headers) >= maxRelayedTools {
			t.headers = map[string][]paramHeader{}
		}
		delete(t.headers, tool.Name)
		if headers, err := paramHeaders(tool.InputSchema); err == nil && len(headers) > 0 {
			t.headers[tool.Name] = headers
		}
	}
}

func (t *relayedTools) headersOf(name string) []paramHeader {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.headers[name]
}

func (r *Request) checkRelayedHeaders() error {
	member := mirroredMember[r.message.Method]
	if member == "" || !r.mirrored() {
		return nil
	}
	var name *string
	if json.Unmarshal(valueAt(r.message.Params, []string{member}), &name) != nil {
		return invalidParams("%s must be a string", member)
	}
	if err := r.checkName(member, name); err != nil || r.message.Method != "tools/call" {
		return err
	}
	return r.checkParamHeaders(r.server.relayedTools.headersOf(*name), valueAt(r.message.Params, []string{"arguments"}))
}
