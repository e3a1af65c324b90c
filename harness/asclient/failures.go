package asclient

import (
	"cmp"
	"fmt"
	"net/http"
	"path/filepath"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
)

// inspectFailure shows the monitor a response, unless it is a success, whose content is the server's to give.
// It takes x as nil for a response to no known request. The lock must be held.
func (s *Session) inspectFailure(x *Exchange, response message.Message) {
	subject := "a request"
	if x != nil && x.method != "" {
		subject = message.Excerpt(x.method, message.Short/2)
	}
	if x != nil && x.request != nil && x.method == "tools/call" {
		if name, _ := x.request.Params["name"].(string); s.server.profile.Tools[name].Exists() {
			subject = fmt.Sprintf("a call of %q", message.Excerpt(name, message.Short/2))
		}
	}
	switch {
	case x != nil && x.status >= http.StatusBadRequest && !response.Error.Get("code").IsInt():
		s.inspectBody(x, response.Whole.Raw)
	case response.Error.Exists():
		s.reportFailure(x, "the error for "+subject, response.Error.Raw)
	case response.Result.Get("isError").True():
		s.reportFailure(x, "the tool error for "+subject, response.Result.Raw)
	}
}

// inspectBody is inspectFailure for an HTTP body that holds no message. PHP sends its errors under the status 200.
func (s *Session) inspectBody(x *Exchange, body []byte) {
	if x != nil && x.request != nil && (x.status >= http.StatusBadRequest || !x.private && !x.streaming()) {
		s.reportFailure(x, "the HTTP error body for a "+cmp.Or(x.request.Verb, http.MethodPost), body)
	}
}

func (s *Session) reportFailure(x *Exchange, where string, text []byte) {
	// Without the request, a path that the server repeats cannot be told from one that it gives away.
	if x != nil && x.request == nil {
		return
	}
	if x != nil && s.server.discovery.Protected && x.request.Header.Get("Authorization") == "" {
		where += " with no token"
	}
	spec := s.server.instance.Target()
	s.t.Monitor().Failure(monitor.Failure{Text: text, Where: where,
		Asked: func() string {
			if x == nil {
				return ""
			}
			return x.request.Path + x.request.Body.Text + x.request.JSON()
		},
		Scripts: func() (paths []string) {
			for _, word := range spec.Command {
				if !filepath.IsAbs(word) {
					word, _ = filepath.Abs(filepath.Join(spec.Dir, word))
				}
				paths = append(paths, word)
			}
			return paths
		}})
}
