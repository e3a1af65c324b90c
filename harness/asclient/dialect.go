package asclient

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

var clientInfo = message.Object{"name": "mcp-conform", "version": "1"}

// namedBy gives the parameter that Mcp-Name mirrors for a method.
var namedBy = map[string]string{
	"tools/call": "name", "prompts/get": "name", "resources/read": "uri",
	"tasks/get": "taskId", "tasks/update": "taskId", "tasks/cancel": "taskId",
}

// Request prepares a request with a new id.
func (s *Session) Request(method string, params message.Object) *Request {
	if s.renewsToken {
		endpoint := s.server.auth.Authorize(s.endpoint)
		s.mu.Lock()
		s.endpoint = endpoint
		s.mu.Unlock()
	}
	r := s.Notification(method, params)
	s.lastID++
	r.id = strconv.Itoa(s.lastID)
	if s.revision.Modern() {
		r.Meta = message.Object{message.MetaVersion: string(s.revision), message.MetaCapabilities: s.Capabilities,
			message.MetaClientInfo: clientInfo}
		r.plainMeta = maps.Clone(r.Meta)
	}
	return r
}

// Notification prepares a message with no id.
func (s *Session) Notification(method string, params message.Object) *Request {
	r := &Request{Method: method, Params: params, Meta: message.Object{}, endpoint: s.endpoint}
	r.Header = s.header(method, params)
	r.plainHeader = slices.Clone(r.Header)
	return r
}

// Control prepares the cheapest request that the target is known to serve.
func (s *Session) Control() *Request { return s.Request(s.server.profile.Control, nil) }

// Bodiless prepares an HTTP request with another verb than POST, such as GET or DELETE.
func (s *Session) Bodiless(verb string) *Request {
	r := s.Notification("", nil).WithHeader("Content-Type", "")
	if r.Verb = verb; verb == http.MethodGet {
		r.Header.Set("Accept", "text/event-stream")
	}
	r.plainHeader = slices.Clone(r.Header)
	return r
}

// Response prepares the answer to a request from the target; member is "result" or "error".
func (s *Session) Response(to message.Message, member string, value message.Object) *Request {
	r := s.Notification("", nil).Set("id", string(to.ID.Raw)).Set(member, message.Encode(value))
	r.id = ""
	return r
}

// MirrorsHeaders reports whether a request of the session repeats parts of its body in headers.
func (s *Session) MirrorsHeaders() bool { return s.revision.Modern() && s.transport.PerRequest() }

// Initialize prepares the first request of the legacy handshake.
func (s *Session) Initialize(version message.Revision) *Request {
	legacy := Session{server: s.server, t: s.t, transport: s.transport, endpoint: s.endpoint,
		revision: message.V20241105, lastID: s.lastID}
	s.lastID++
	return legacy.Request("initialize",
		message.Object{"protocolVersion": string(version), "capabilities": s.Capabilities, "clientInfo": clientInfo})
}

// Greeting prepares the first request of the session's era.
func (s *Session) Greeting() *Request {
	switch {
	case s.transport == wire.GRPCTyped:
		return s.Request(cmp.Or(s.server.profile.Control, "tools/list"), nil)
	case s.revision.Modern():
		return s.Request("server/discover", nil)
	}
	return s.Initialize(s.revision)
}

// Adopt takes over the session id and the revision that an answer to initialize gives.
func (s *Session) Adopt(reply message.Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ID = reply.Header.Get(message.HeaderSession)
	if agreed := message.Revision(reply.Result.Get("protocolVersion").Text()); agreed.Known() && !agreed.Modern() {
		s.revision = agreed
	}
}

// Handshake runs the legacy handshake and returns the answer to initialize.
func (s *Session) Handshake() message.Reply {
	reply := s.Do(routine(s.Initialize(s.revision)))
	if reply.Outcome == message.Served {
		s.Adopt(reply)
		s.Do(routine(s.Notification("notifications/initialized", nil)))
	}
	return reply
}

func routine(r *Request) *Request {
	r.routine = true
	return r
}

func suspectRoutine(r *Request) *Request {
	r.Suspect = true
	return routine(r)
}

func (s *Session) header(method string, params message.Object) (header wire.Header) {
	transport := s.transport
	if transport == wire.HTTP || transport == wire.SSE {
		header.Add("Content-Type", "application/json")
		header.Add("Accept", "application/json, text/event-stream")
	}
	if transport.PerRequest() {
		if s.ID != "" {
			header.Add(message.HeaderSession, s.ID)
		}
		if s.revision >= message.V20250618 {
			header.Add(message.HeaderVersion, string(s.revision))
		}
		if s.revision.Modern() && method != "" {
			header.Add(message.HeaderMethod, HeaderValue(method))
			if name, ok := params[namedBy[method]].(string); ok {
				header.Add(message.HeaderName, HeaderValue(name))
			}
		}
	}
	for _, field := range s.endpoint.Header {
		header.Del(field.Name)
	}
	return append(header, s.endpoint.Header...)
}
