package typedcall

import (
	"testing"

	"github.com/go-json-experiment/json"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/typed"
)

// Any response that a server can get past the decoder becomes a result that is JSON.
func FuzzResult(f *testing.F) {
	names := []string{"CallTool", "Complete", "GetPrompt", "ReadResource", "ListTools", "ListPrompts", "ListResources",
		"ListResourceTemplates"}
	empty := func(index uint8) proto.Message {
		rpc, _ := typed.Lookup(names[int(index)%len(names)])
		return rpc.Response
	}
	for index, seed := range []string{
		`{"content":[{"text":{"text":"a"}},{"image":{"data":"WVE9PQ=="}}],"common":{"inputRequests":{"b":{"elicitRequest":{"message":"c"}}}}}`,
		`{"values":["a"],"totalMatches":1}`,
		`{"messages":[{"role":"ROLE_USER","text":{"text":"a"}}],"common":{"metadata":{"b":[1]}}}`,
	} {
		response := empty(uint8(index))
		if err := protojson.Unmarshal([]byte(seed), response); err != nil {
			f.Fatal(err)
		}
		data, _ := proto.Marshal(response) // It has just been parsed.
		f.Add(uint8(index), data)
	}
	f.Add(uint8(0), []byte("\x12\b\x12\x06\n\x04\xf7\xf7\xf7\xf7"))
	f.Fuzz(func(t *testing.T, index uint8, data []byte) {
		if response := empty(index); typed.Unmarshal(data, response, limits.Values{}) == nil {
			if _, err := json.Marshal(Result(response)); err != nil {
				t.Fatalf("%v: %v", response, err)
			}
		}
	})
}
