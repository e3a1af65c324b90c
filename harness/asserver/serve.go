package asserver

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// ControlTool is the tool that every scripted server offers. Clients of the official suite know it by name.
const ControlTool = "add_numbers"

// ControlDescription is that of ControlTool.
const ControlDescription = "Adds two numbers"

var serverInfo = message.Object{"name": "mcp-conform", "version": "1"}

// Serve answers as an ordinary server of the run's revision does. It lets every flaw of the client pass, so that
// each is found by its own case only.
func (s *ScriptedServer) Serve(in *Inbound) {
	s.serving = true
	defer func() { s.serving = false }()
	modern, onHTTP := s.revision.Modern(), s.config.Transport == wire.HTTP
	switch result := s.Result(in); {
	case !in.IsRequest():
		in.Head(plainStatus(in, modern), "")
		in.End()
	case modern && in.Method == "initialize":
		in.Head(http.StatusBadRequest, "application/json")
		in.Refuse(message.UnsupportedVersion, "Unsupported protocol version",
			message.Object{"supported": []message.Revision{s.revision},
				"requested": in.Params.Get("protocolVersion").Text()})
	case !modern && onHTTP && in.IsModern():
		in.Head(http.StatusBadRequest, "application/json")
		in.Refuse(-32000, "Bad Request: the session is not initialized", nil)
	case modern && in.Method == "subscriptions/listen":
		in.Announce("notifications/subscriptions/acknowledged",
			message.Object{"notifications": in.Params.Get("notifications")})
	case result == nil || !modern && in.IsModern():
		if modern {
			in.Head(http.StatusNotFound, "application/json")
		}
		in.Refuse(message.MethodNotFound, "Method not found", nil)
	default:
		if in.Method == "initialize" && onHTTP && s.SessionID != "" {
			in.Head(http.StatusOK, "application/json", message.HeaderSession, s.SessionID)
		}
		in.Reply(result)
	}
}

func plainStatus(in *Inbound, modern bool) int {
	switch {
	case in.Whole.Exists():
		return http.StatusAccepted
	case in.Verb == http.MethodPost:
		return http.StatusBadRequest
	case !strings.HasPrefix(in.Path, "/mcp"):
		return http.StatusNotFound
	case in.Verb == http.MethodDelete && !modern:
		return http.StatusOK
	}
	return http.StatusMethodNotAllowed
}

// IsModern reports whether the message is in the dialect of the modern era, as the probe of a client for both eras is.
func (in *Inbound) IsModern() bool {
	return in.Method == "server/discover" || message.Revision(in.Params.Get("_meta", message.MetaVersion).Text()).Modern()
}

// Announce sends a notification that belongs to this subscriptions/listen request.
func (in *Inbound) Announce(method string, params message.Object) {
	in.Notify(method, message.With(params, message.Object{"_meta": message.Object{message.MetaSubscription: in.ID}}))
}

// Result returns what Serve would answer a request with, or nil for a method that the server lacks.
func (s *ScriptedServer) Result(in *Inbound) message.Object {
	text := func(text string) message.Object { return message.Object{"type": "text", "text": text} }
	switch in.Method {
	case "initialize":
		return message.Object{"protocolVersion": s.revision, "capabilities": s.Capabilities, "serverInfo": serverInfo}
	case "server/discover":
		return s.cacheable(message.Object{"supportedVersions": []message.Revision{s.revision},
			"capabilities": s.Capabilities,
			"_meta":        message.Object{message.MetaServerInfo: serverInfo}})
	case "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe":
		return message.Object{}
	case "tools/list":
		return s.cacheable(message.Object{"tools": s.Tools})
	case "tools/call":
		arguments := in.Params.Get("arguments")
		return message.Object{"content": []message.Object{
			text(s.SumText(arguments.Get("a").Int() + arguments.Get("b").Int()))}}
	case "prompts/list":
		return s.cacheable(message.Object{"prompts": []message.Object{{"name": "greeting"}}})
	case "prompts/get":
		return message.Object{"messages": []message.Object{{"role": "user", "content": text(s.nonce)}}}
	case "resources/list":
		return s.cacheable(message.Object{"resources": []message.Object{{"name": "note", "uri": "test://note"}}})
	case "resources/templates/list":
		return s.cacheable(message.Object{"resourceTemplates": []message.Object{}})
	case "resources/read":
		return s.cacheable(message.Object{"contents": []message.Object{{"uri": in.Params.Get("uri"), "text": s.nonce}}})
	}
	return nil
}

// SumText returns the text with which ControlTool gives a sum.
func (s *ScriptedServer) SumText(sum int) string {
	return cmp.Or(s.config.ResultText, fmt.Sprintf("%d (%s)", sum, s.nonce))
}

func (s *ScriptedServer) cacheable(result message.Object) message.Object {
	if s.revision.Modern() {
		result["ttlMs"], result["cacheScope"] = 0, "private"
	}
	return result
}
