package asclient

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// Reports get mailed to vendors, so of a message that may hold a user's content they show only the protocol's own part.
var (
	// describingMethods have results that describe the server, and not what it holds.
	describingMethods = strings.Fields(`initialize server/discover ping tools/list prompts/list resources/templates/list
		skills/list skills/get logging/setLevel subscriptions/listen`)
	contentMembers = []string{"content", "contents", "messages", "structuredContent"}
	madeUp         = lazy.Regexp(`^(skill://)?mcp-conform[-:/]`)
)

// asksForContent reports whether the answer to a request may hold what a real resource, prompt or tool gives.
func (s *Server) asksForContent(r *Request) bool {
	name, _ := r.Params["name"].(string)
	uri, _ := r.Params["uri"].(string)
	if s.isStep(r) {
		return true
	}
	if s.profile != nil && (s.profile.own[name] || s.profile.own[uri]) {
		return false
	}
	switch r.Method {
	case "tools/call":
		// Any other tool that a case calls is a fixture or does not exist.
		return s.mayCall(name) && !isMarkedFixture(name)
	case "prompts/get":
		return !isMarkedFixture(name)
	case "resources/read", "resources/directory/read":
		return !isFixtureURI(uri)
	case "resources/list", "completion/complete", "tasks/list", "tasks/get", "tasks/result", "tasks/cancel":
		return s.mayHoldContent()
	}
	return false
}

// guardContent keeps what a request may bring to light out of the reports. It must run before the request is sent.
func (s *Server) guardContent(r *Request) {
	if uri, _ := r.Params["uri"].(string); s.isRealResource(uri) {
		s.t.Secrets().AddURI(uri)
	}
	if !s.asksForContent(r) || r.Method == "resources/list" {
		return
	}
	s.askedForContent.Store(true)
	// A log may spell content in any way, so no filter would do.
	if process := s.instance.Process(); process != nil && !s.testServer && !asksForNothingReal(r) {
		process.WithholdStderr()
	}
}

func (s *Server) isRealResource(uri string) bool {
	return uri != "" && !s.testServer && !isFixtureURI(uri) && s.profile != nil && s.profile.Resources[uri].Exists()
}

// asksForNothingReal reports whether a request names nothing, or what the harness has made up to draw an error.
func asksForNothingReal(r *Request) bool {
	params := r.Params
	if ref, ok := params["ref"].(message.Object); ok {
		params = ref
	}
	for _, member := range []string{"name", "uri", "taskId"} {
		if text, _ := params[member].(string); text != "" && !madeUp().MatchString(text) {
			return false
		}
	}
	return r.Method != "tasks/list" && r.Method != "tools/call"
}

// mayHoldContent reports whether a message that answers no known request may hold a user's content.
func (s *Server) mayHoldContent() bool {
	return s.askedForContent.Load() || !s.testServer
}

// holdsContent takes x as nil for a message that belongs to no exchange.
func (s *Session) holdsContent(x *Exchange, m message.Message) bool {
	switch {
	case x == nil || !m.IsResponse():
		return s.server.mayHoldContent()
	case x.private:
		return true
	case x.method == "tools/call" || x.method == "prompts/get" || x.method == "resources/read":
		return false
	}
	// A case may have sent other bytes than its method says, or the server may have mixed its answers up.
	return s.server.mayHoldContent() && (!slices.Contains(describingMethods, x.method) && m.Result.Exists() ||
		slices.ContainsFunc(m.Result.Names(), func(name string) bool { return slices.Contains(contentMembers, name) }))
}

// noiseText shows what is no JSON-RPC message. After a request for content it may be that content, badly framed.
func (s *Session) noiseText(x *Exchange, data []byte, limit int) string {
	if len(data) > 0 && (x == nil && s.server.askedForContent.Load() || x != nil && x.private) {
		return message.WithoutContent(data, "", limit)
	}
	return message.Excerpt(data, limit)
}

// rememberContent lets the content of a result be masked where the server's log repeats it.
func (s *Session) rememberContent(m message.Message) {
	for _, member := range contentMembers {
		if content := m.Result.Get(member); content.Exists() && !m.Result.Get("isError").True() {
			s.t.Secrets().AddContent(content.Raw)
		}
	}
}
