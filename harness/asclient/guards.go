package asclient

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/mcp-conform/mcp-conform/harness/auth"
	"github.com/mcp-conform/mcp-conform/harness/hints"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// Greeting stands for the first request of either era, in place of a method.
const Greeting = ""

// callOf makes a guard of a single tool, with its name.
const callOf = "tools/call of "

// maxGuardedTools is how many allowed tools are tried for a guard of their own.
const maxGuardedTools = 20

// Names that no server has.
const (
	AbsentName = "mcp-conform/no-such-thing"
	AbsentURI  = "mcp-conform://no-such-thing"
	// absentValue is no path, and no resolver knows it as a host.
	absentValue = "mcp-conform-no-such-thing.invalid"
)

// uses gives the method that uses what a capability lists.
var uses = [][2]string{{"tools", "tools/call"}, {"prompts", "prompts/get"}, {"resources", "resources/read"}}

// Guardable returns the methods of the server's features that a token may stand before.
func (p *Profile) Guardable() (methods []string) {
	for _, use := range uses {
		if p.Declares(use[0]) {
			methods = append(methods, use[0]+"/list", use[1])
		}
	}
	return methods
}

// Guards returns the methods that are known to need a token. It is only Greeting if that needs one.
func (s *Server) Guards() []string {
	if len(s.discovery.guards) == 0 {
		return []string{Greeting}
	}
	return s.discovery.guards
}

// Harmless prepares a request for a guard. It names a thing that no server has, or a tool that the user allows.
func (s *Session) Harmless(method string) *Request {
	if name, named := strings.CutPrefix(method, callOf); named {
		arguments, _ := s.server.harmlessArguments(name)
		return s.Request("tools/call", message.Object{"name": name, "arguments": arguments})
	}
	switch method {
	case Greeting:
		return s.Greeting()
	case "tools/call":
		return s.Tool(AbsentName, nil)
	case "prompts/get":
		return s.Request(method, message.Object{"name": AbsentName})
	case "resources/read":
		return s.Request(method, message.Object{"uri": AbsentURI})
	}
	return s.Request(method, nil)
}

// harmlessArguments returns the user's, or else some with which the tool has nothing to work on. To a tool that may
// write, a missing argument can mean all that there is, so ok is false unless a made-up name can stand in each.
func (s *Server) harmlessArguments(name string) (arguments message.Object, ok bool) {
	arguments, tool := message.Object{}, s.profile.Tools[name]
	if given := s.Allowance().Arguments[name]; len(given) > 0 {
		for _, member := range given[0].Names() {
			arguments[member] = given[0].Get(member)
		}
		return arguments, true
	}
	if hints.ReadOnly(tool) {
		return arguments, true
	}
	properties := tool.Get("inputSchema", "properties")
	for _, member := range tool.Get("inputSchema", "required").Texts() {
		if properties.Get(member, "type").Text() == "string" {
			arguments[member] = absentValue
		}
	}
	return arguments, len(arguments) > 0 || len(properties.Names()) == 0
}

// Admitted reports whether a harmless request has got past authorization. Of one for a thing that does not exist,
// only the answer that it does not shows that, since a server may word a refusal as any other error.
func Admitted(method string, reply message.Reply) bool {
	if reply.Outcome == message.Served && !reply.ToolFailed() {
		return true
	}
	notFound := reply.Code() == message.InvalidParams || reply.Code() == message.ResourceNotFound ||
		strings.Contains(string(reply.Whole.Raw), "no-such-thing")
	return notFound && slices.ContainsFunc(uses, func(use [2]string) bool { return strings.HasPrefix(method, use[1]) }) &&
		reply.Status != http.StatusUnauthorized && reply.Status != http.StatusForbidden
}

// Knock makes a harmless request on a new connection, with this Authorization line or with none for "".
// The query, if any, is added to the URL. If a handshake must come first and is turned down, it returns that answer.
func (s *Server) Knock(method, authorization string, query url.Values, with string) message.Reply {
	session, label := s.ConnectAs(authorization, query), method
	if method == Greeting {
		label = "a first request"
	} else if !s.revision.Modern() {
		if hello := session.Handshake(); hello.Outcome != message.Served {
			hello.Sent = "a first request with " + with
			s.t.Saw(hello)
			return hello
		}
	}
	r := session.Harmless(method)
	r.Label = label + " with " + with
	reply := session.Try(r)
	if method == Greeting && reply.Outcome == message.Served && !s.revision.Modern() {
		session.Adopt(reply) // So that the session is ended with the case.
	}
	return reply
}

// probeWithoutToken returns the first refusal that a client without a token meets, or else the answer to its greeting.
func (s *Server) probeWithoutToken() message.Reply {
	refusal, _ := s.findGuards(false)
	return refusal
}

// findGuards is probeWithoutToken. If the greeting is served, it also returns the first guarded method, or all of them.
func (s *Server) findGuards(all bool) (refusal message.Reply, guards []string) {
	session := s.ConnectAs("", nil)
	defer s.end(session)
	hello := session.Do(suspectRoutine(session.Greeting()))
	// A server may turn down the revision before it looks for a token.
	if hello.Outcome != message.Served && !s.turnedAway(hello) && s.revision.Modern() && !s.transport.OverGRPC() {
		hello = session.Do(suspectRoutine(session.Initialize(message.V20251125)))
	}
	if hello.Outcome != message.Served {
		return hello, nil
	}
	if hello.Result.Get("protocolVersion").Exists() {
		session.Adopt(hello)
		session.Do(routine(session.Notification("notifications/initialized", nil)))
	}
	methods := (&Profile{Hello: hello.Result}).Guardable()
	if !s.discovery.config.FindGuards {
		methods = slices.DeleteFunc(methods, func(method string) bool { return !strings.HasSuffix(method, "/list") })
	}
	called := s.Called()
	for _, name := range called[:min(len(called), maxGuardedTools)] {
		// A search for only the first guard is repeated in the run, and so leaves out the tools that are known to have none.
		wanted := all && s.discovery.config.FindGuards || slices.Contains(s.discovery.guards, callOf+name)
		if _, harmless := s.harmlessArguments(name); wanted && harmless && s.profile.Tools[name].Exists() {
			methods = append(methods, callOf+name)
		}
	}
	deadline := time.Now().Add(s.t.Effort())
	for _, method := range methods {
		if strings.HasPrefix(method, callOf) && (slices.Contains(guards, "tools/call") || time.Now().After(deadline)) {
			break
		}
		if reply := session.Toss(routine(session.Harmless(method))); s.demandsToken(reply) {
			if guards = append(guards, method); len(guards) == 1 {
				hello = reply
			}
			if !all {
				break
			}
		}
	}
	return hello, guards
}

// turnedAway reports a greeting that authorization has stopped.
func (s *Server) turnedAway(reply message.Reply) bool {
	return reply.Status == http.StatusForbidden || s.demandsToken(reply)
}

// demandsToken is for any request. A bare 403 may be a rule that no token changes.
func (s *Server) demandsToken(reply message.Reply) bool {
	return reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden && reply.Challenge() != nil ||
		s.transport.OverGRPC() && hasCode(reply, codes.Unauthenticated)
}

func hasCode(reply message.Reply, code codes.Code) bool { return reply.TransportCode == int(code) }

// Withholds reports whether the server turned a list down for want of a token.
func (p *Profile) Withholds(method string) bool {
	pages := p.Lists[method].Pages
	return len(pages) > 0 && (pages[0].Status == http.StatusUnauthorized || pages[0].Challenge() != nil)
}

// skipIfGuarded ends a case whose request has been stopped by authorization that the case is not about.
func (s *Session) skipIfGuarded(x *Exchange, reply message.Reply) {
	server := s.server
	if x.routine || x.request == nil || x.request.MayBeGuarded || server.discovering || !s.renewsToken ||
		!server.demandsToken(reply) {
		return
	}
	r := x.request
	sameAs := func(name string) bool { return r.Header.Get(name) == r.plainHeader.Get(name) }
	// Some servers answer 401 for a session that they do not know.
	known := reply.Challenge() != nil || slices.Contains(server.discovery.guards, x.method) ||
		len(r.changes()) == 0 && s == server.primary && x.method != server.profile.Control && r.Verb == ""
	if known && sameAs("Authorization") {
		server.skipForToken(cmp.Or(x.method, r.Verb))
	}
}

func (s *Server) skipForToken(what string) {
	if s.discovery.config.Credentials.HasToken() {
		s.t.Skip("the run's token does not do for %s; give one with the scopes that it needs", what)
	}
	s.t.Skip("the server demands a token for %s; %s", what, auth.HowToAuthorize)
}
