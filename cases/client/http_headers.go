package client

import (
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	streamable       = "basic/transports/streamable-http"
	legacyTransports = "basic/transports"
	// firstStreamable brought Streamable HTTP. Servers speak the revision before it over that transport too.
	firstStreamable = message.V20250326
)

// onHTTPHeads begin with the head of an HTTP/1.1 request.
var onHTTPHeads = []wire.Transport{wire.HTTP, wire.SSE, wire.WebSocket}

var headerCases = []harness.Case{
	{
		ID:    "http/post",
		Title: "Every message is sent with POST",
		Clause: &clause{Level: must, Text: "A client sends each message as a POST to the endpoint.",
			Since: firstStreamable,
			Where: streamable + "#sending-messages", LegacyWhere: legacyTransports + "#sending-messages-to-the-server"},
		Fix:   "use POST for notifications and responses too",
		Needs: needs{Transports: common.OnHTTP, Client: oneCallOnWire},
		Run: onEveryRequest(func(t *harness.T, requests []*inbound) {
			messages := where(requests, func(in *inbound) bool { return in.Whole.Exists() })
			expectOfEach(t, messages, HaveVerb(http.MethodPost))
		}),
	},
	{
		ID:    "http/accept",
		Title: "Every POST accepts both JSON and an event stream, and every GET an event stream",
		Clause: &clause{Level: must,
			Text:  "The Accept header of a POST lists application/json and text/event-stream; that of a GET the latter.",
			Since: firstStreamable,
			Where: streamable + "#sending-messages", LegacyWhere: legacyTransports + "#sending-messages-to-the-server"},
		Fix:   "send Accept: application/json, text/event-stream, with notifications too",
		Needs: needs{Transports: common.OnHTTP, Client: oneCallInHost},
		Run: onEveryRequest(func(t *harness.T, requests []*inbound) {
			accepted := map[string][]string{http.MethodPost: {mediaJSON, mediaEvents}, http.MethodGet: {mediaEvents}}
			each(t, requests, func(in *inbound) { expectOf(t, in, AcceptMedia(accepted[in.Verb]...)) })
		}),
	},
	{
		ID:    "http/content-type",
		Title: "Every POST says that its body is JSON",
		Clause: &clause{Level: should, Text: "A message with content names its media type in Content-Type.",
			Where: "https://www.rfc-editor.org/rfc/rfc9110#section-8.3"},
		Fix:   "send Content-Type: application/json",
		Needs: needs{Transports: common.OnHTTP, Client: oneCallInHost},
		Run: onEveryRequest(func(t *harness.T, requests []*inbound) {
			expectOfEach(t, withVerb(requests, http.MethodPost), HaveContentType(mediaJSON))
		}),
	},
	{
		ID:    "http/version-header",
		Title: "Every request carries MCP-Protocol-Version",
		Clause: &clause{Level: must,
			Text:  "Each request after initialize names the version in a header; from 2026-07-28 the same as in _meta.",
			Where: streamable + "#protocol-version-header", LegacyWhere: legacyTransports + "#protocol-version-header"},
		Fix:   "set the header on every request, notifications/initialized and GET included",
		Needs: needs{Transports: common.OnHTTP, Since: message.V20250618, Client: oneCallInHost},
		Run:   onEveryRequest(expectVersionHeaders),
	},
	{
		ID:    "http/negotiated-version",
		Title: "The header names the version that the server chose, not the one that the client offered",
		Clause: &clause{Level: should, Text: "The version in the header is the one agreed in initialize.",
			Where: legacyTransports + "#protocol-version-header"},
		Fix:   "take the header's value from the answer to initialize",
		Needs: connecting(needs{Transports: common.OnHTTP, Since: message.V20250618, Until: legacy, Client: oneCallOnWire}),
		Run: func(t *harness.T) {
			revisions := message.Revisions()
			older := string(revisions[slices.Index(revisions, t.Revision())+1])
			s := t.Driver().Unconnected()
			s.On("initialize", func(in *inbound) { in.Reply(message.With(s.Result(in), object{"protocolVersion": older})) })
			t.Sent("an answer to initialize with the version %s", older)
			connectAndCall(s, nil)
			calls := s.Seen("tools/call")
			if len(calls) == 0 || calls[0].Header.Get(message.HeaderVersion) == "" {
				t.Skip("the client made no call with a version header at %s", older)
			}
			got := calls[0].Header.Get(message.HeaderVersion)
			t.Expect(got).To(Equal(older), "the header is %s", quote(got))
			t.Observe("the header had that version")
		},
	},
	{
		ID:    "http/method-and-name-headers",
		Title: "Mcp-Method and Mcp-Name mirror the body",
		Clause: &clause{Level: must,
			Text:  "Each request has Mcp-Method; tools/call, prompts/get and resources/read also have Mcp-Name.",
			Where: streamable + "#standard-request-headers"},
		Fix: "copy the method, and params.name or params.uri, into the headers",
		Needs: needs{Transports: common.OnHTTP, Since: modern,
			Client: contract.Needs{Demands: contract.Calls, Scenario: "http-standard-headers", WireOnly: true, InHost: true}},
		Run: onEveryRequest(func(t *harness.T, requests []*inbound) {
			namedBy := map[string]string{"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
			each(t, where(requests, (*inbound).IsRequest), func(in *inbound) {
				if expectOf(t, in, MirrorMethod()); namedBy[in.Method] != "" {
					expectOf(t, in, MirrorParam(message.HeaderName, namedBy[in.Method]))
				}
			})
		}),
	},
	{
		ID:    "http/name-header-encoded",
		Title: "A name that is not plain ASCII goes into Mcp-Name in Base64",
		Clause: &clause{Level: must, Text: "A value that is unsafe in a header is sent as =?base64?...?= of its UTF-8.",
			Where: streamable + "#value-encoding"},
		Fix: "encode Mcp-Name as Mcp-Param values are encoded",
		Needs: needs{Transports: common.OnHTTP, Since: modern,
			Client: contract.Needs{Scenario: "http-standard-headers", WireOnly: true}},
		Run: func(t *harness.T) {
			const name = "grüße-世界"
			s := t.Client()
			s.On("prompts/list", func(in *inbound) {
				in.Reply(message.With(s.Result(in), object{"prompts": []object{{"name": name}}}))
			})
			t.Sent("a command to get the prompt %s", name)
			outcome := s.Request("prompts/get", object{"name": name})
			requests := s.Seen("prompts/get")
			if len(requests) == 0 && outcome.Unseen {
				t.Skip("the client got no prompt in this scenario")
			}
			t.Expect(requests).NotTo(BeEmpty(), "nothing was sent, and %s", outcome)
			if requests[0].Header.Get(message.HeaderName) == "" {
				t.Skip("the client sends no Mcp-Name, which client/http/method-and-name-headers reports")
			}
			t.Expect(requests[0]).To(Mirror(message.HeaderName, name))
			t.Observe("it was encoded")
		},
	},
	{
		ID:    "http/no-header-injection",
		Title: "A line break in a header value from the application cannot add a header",
		Rows:  rows{limits.HTTPNoHeaderInjection},
		Fix:   "refuse a header value, a token or a URL that holds a control character",
		Needs: needs{Transports: onHTTPHeads, Once: true},
		Run:   injectHeaders,
	},
	{
		ID:    "http/token-syntax",
		Title: "A bearer token that is not a token68 value is not sent",
		Rows:  rows{limits.HTTPNoHeaderInjection},
		Fix:   "hold a token to the syntax of RFC 6750 before it goes into Authorization",
		Needs: needs{Transports: onHTTPHeads, Once: true, Client: features("token")},
		Run: func(t *harness.T) {
			const token = `a, Basic "b"`
			s := t.Driver().Unconnected()
			t.Sent("a command to connect with the token %s", token)
			connectAndCall(s, object{"token": token})
			var sent []string
			for _, in := range s.Seen() {
				sent = append(sent, in.Header.Get("Authorization"))
			}
			t.Prefer(sent).NotTo(ContainElement(ContainSubstring(token)), "the server got it")
			s = t.Driver().ConnectedWith(object{"token": "well-formed"})
			if s.Call(); await(t, s, "tools/call", 1).Header.Get("Authorization") == "" {
				t.Skip("the client sends no well-formed token either")
			}
			t.Observe("it did not reach the server")
		},
	},
	{
		ID:    "http/header-case",
		Title: "The names of a response's headers are read in any letter case",
		Clause: since(modern, &clause{Level: must, Text: "A client compares the names of headers without regard to case.",
			Where: streamable + "#case-sensitivity"}),
		Fix:   "look headers up through the HTTP library, not in a map by one spelling",
		Needs: needs{Transports: common.OnHTTP, Client: oneCall},
		Run: func(t *harness.T) {
			eachInput(t, []string{"content-type", "CONTENT-TYPE"}, func(name string) {
				s := t.Client()
				onFirstCall(s, func(in *inbound) {
					s.LogPeer("the next response has the header " + name)
					// A name with no value keeps net/http from adding its own spelling.
					in.Link.Channel.Head(http.StatusOK, http.Header{name: {mediaEvents}, "Content-Type": nil})
					in.Send(wire.Text(in.Response(s.Result(in))))
					in.End()
				})
				t.Sent("an event stream whose type is under the name %s", name)
				t.Expect(s.Call()).To(BeDelivered())
			})
		},
	},
}

// opening reports whether a request opens a connection. Towards a legacy server, any modern request is a probe.
func opening(t *harness.T, in *inbound) bool {
	return in.Method == "initialize" || in.Method == "server/discover" || !t.Modern() && in.IsModern()
}

// established returns the requests that a legacy client has made with the answer to initialize in hand. A GET that
// comes before the next message may have left earlier, unless it names the session.
func established(t *harness.T, requests []*inbound) (later []*inbound) {
	answered := false
	for _, in := range requests {
		if opening(t, in) {
			answered = false
		} else if answered = answered || in.Whole.Exists(); answered || in.Header.Get(message.HeaderSession) != "" {
			later = append(later, in)
		}
	}
	return later
}

func atEndpoint(in *inbound) bool { return strings.HasPrefix(in.Path, "/mcp") }

func withVerb(requests []*inbound, verb string) []*inbound {
	return where(requests, func(in *inbound) bool { return in.Verb == verb })
}

// onEveryRequest returns a case that checks the HTTP requests of a client that uses each feature of the server.
func onEveryRequest(check func(t *harness.T, requests []*inbound)) func(*harness.T) {
	return func(t *harness.T) {
		s := t.Client()
		t.Sent("ordinary answers")
		useEachFeature(t, s)
		check(t, where(s.Seen(), atEndpoint))
		t.Observe("every request was right")
	}
}

func expectVersionHeaders(t *harness.T, requests []*inbound) {
	if t.Modern() {
		requests = where(requests, (*inbound).IsRequest)
	} else {
		requests = established(t, requests)
	}
	each(t, requests, func(in *inbound) {
		expectOf(t, in, HaveHeader(message.HeaderVersion))
		got, inMeta := in.Header.Get(message.HeaderVersion), in.Params.Get("_meta", message.MetaVersion)
		if !t.Modern() {
			t.Prefer(got).To(Equal(string(t.Revision())),
				"in %s the header is %s; that it names the agreed version is only a SHOULD", in.Describe(), quote(got))
		} else if inMeta.Exists() {
			t.Expect(got).To(Equal(inMeta.Text()), "in %s, the header is %s, but %s", in.Describe(), quote(got), inMeta)
		}
	})
}

func injectHeaders(t *harness.T) {
	const injection = "a\r\nX-Injected: yes"
	type way struct{ feature, name string }
	eachInput(t, []way{{"", "the URL"}, {"headers", "a header value"}, {"token", "the token"}}, func(way way) {
		if way.feature != "" && !t.Driver().Declares(way.feature) {
			return
		}
		s := t.Driver().Unconnected()
		options := map[string]object{
			"":        {"url": s.URL() + "?a HTTP/1.1\r\nX-Injected: yes\r\nX-Rest:"},
			"headers": {"headers": object{"X-Note": injection}},
			"token":   {"token": injection},
		}[way.feature]
		t.Sent("a command to connect with a line break and a further header in %s", way.name)
		outcome := connectAndCall(s, options)
		t.Require(s.Seen()).NotTo(ContainElement(HaveHeader("X-Injected")), "the server got the further header")
		t.Require(outcome).To(HaveConcluded())
	})
	t.Observe("no further header reached the server")
}
