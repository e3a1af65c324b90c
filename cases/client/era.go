package client

import (
	"net/http"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	stdioCompatibility = "https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/stdio#backward-compatibility"
	httpCompatibility  = "https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http#backward-compatibility"
)

var (
	bothEras = contract.Needs{Demands: contract.Calls, BothEras: true}
	// unpinned leaves the client to find the revision.
	unpinned = object{"revision": nil}
)

var eraCases = []harness.Case{
	{
		ID:    "era/modern-server",
		Title: "A client for both eras finds out that a server is modern",
		Clause: &clause{Level: should,
			Text:  "A client for both eras tries the modern one first; on stdio with server/discover.",
			Where: "basic/versioning#backward-compatibility-with-initialization-based-versions"},
		Fix:   "send server/discover before anything else, and stay modern if it is answered",
		Needs: connecting(needs{Since: modern, Client: bothEras}),
		Run: func(t *harness.T) {
			s := t.Driver().Unconnected()
			t.Sent("a command to connect to a modern server, with no revision given")
			expectWorking(t, s)
			if first := s.Seen()[0]; t.Transport() == wire.Stdio {
				t.Expect(first).To(HaveMethod("server/discover"), "the first message was %s", first.Describe())
			}
		},
	},
	{
		ID:    "era/fallback-on-any-error",
		Title: "Whatever error a legacy server gives to the probe, the client goes on to initialize",
		Clause: &clause{Level: must, Text: "The fallback to initialize does not depend on one particular error code.",
			Where: stdioCompatibility},
		Fix:   "take every error but -32020, -32021 and -32022 for a legacy server",
		Needs: connecting(needs{Transports: common.OnLines, Until: legacy, Once: true, Client: bothEras}),
		Run: func(t *harness.T) {
			eachInput(t, []int{MethodNotFound, InvalidParams, InvalidRequest, -32002, 0}, func(code int) {
				s := t.Driver().Unconnected()
				s.On("server/discover", func(in *inbound) { in.Refuse(code, "Not initialized", nil) })
				t.Sent("error %d in answer to server/discover", code)
				expectFallback(t, s)
			})
		},
	},
	{
		ID:    "era/fallback-on-http-refusal",
		Title: "When a modern request gets a 400 that is not a modern error, the client goes on to initialize",
		Clause: &clause{Level: should, Text: "A 400 whose body is empty, or is no modern error, marks a legacy server.",
			Where: httpCompatibility},
		Fix:   "read the body of the 400, and fall back unless it holds -32020, -32021 or -32022",
		Needs: connecting(needs{Transports: common.OnHTTP, Until: legacy, Once: true, Client: bothEras}),
		Run: func(t *harness.T) {
			type body struct{ name, media, text string }
			eachInput(t, []body{
				{"no body", "", ""},
				{"plain text", "text/plain", "Bad Request: missing session ID"},
				{"error -32000 with a null id", mediaJSON,
					`{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Server not initialized"}}`},
			}, func(body body) {
				s := t.Driver().Unconnected()
				s.On("server/discover", func(in *inbound) { respond(in, http.StatusBadRequest, body.media, body.text) })
				t.Sent("HTTP 400 with %s in answer to server/discover", body.name)
				expectFallback(t, s)
			})
		},
	},
	{
		ID:    "era/fallback-on-silence",
		Title: "When a legacy server ignores the probe, the client goes on to initialize",
		Clause: &clause{Level: should,
			Text: "A server that does not answer the probe in reasonable time is a legacy one.", Where: stdioCompatibility},
		Fix:   "give the probe a timeout of a few seconds, and then send initialize",
		Needs: needs{Transports: common.OnStdio, Until: legacy, Once: true, Load: harness.SlowInput, Client: bothEras},
		Run: func(t *harness.T) {
			s := t.Driver().Unconnected()
			s.On("server/discover", func(*inbound) {})
			t.Sent("no answer to server/discover")
			connect := s.StartConnect(unpinned)
			s.WaitFor(t.Patience(), func() bool { return connect.Concluded() || len(s.Seen("initialize")) > 0 })
			if !connect.Concluded() && len(s.Seen("initialize")) == 0 {
				needLongWait(t, "the client was still waiting")
				t.Expect(connect.AwaitFor(0)).To(HaveConcluded(), "the client was still waiting after %s", t.Patience())
			}
			t.Expect(connect.Await()).To(BeDelivered())
			t.Expect(s.Call()).To(BeDelivered())
			needProbe(t, s)
		},
	},
	{
		ID:    "era/fallback-on-exit",
		Title: "When a legacy server exits on the probe, the client starts it again and initializes",
		Fix:   "take an exit during the probe for a legacy server, or probe a process of its own",
		Needs: connecting(needs{Transports: common.OnStdio, Until: legacy, Once: true, Client: bothEras}),
		Run: func(t *harness.T) {
			s := t.Driver().Unconnected()
			s.On("server/discover", (*inbound).Drop)
			t.Sent("an exit in answer to server/discover")
			if !t.Prefer(s.Connect(unpinned)).To(HaveSucceeded()) {
				return
			}
			t.Expect(s.Call()).To(BeDelivered())
			needProbe(t, s)
		},
	},
	{
		ID:    "era/no-common-version",
		Title: "A modern server that shares no version with the client is reported, not taken for a legacy one",
		Clause: &clause{Level: should,
			Text: "Error -32022 marks a modern server: the client picks from its list or reports the failure, and " +
				"does not initialize.", Where: "basic/versioning#protocol-version-negotiation"},
		Fix:   "on -32022, fall back only to a version in data.supported",
		Needs: connecting(needs{Transports: common.OnJSON, Since: modern, Client: oneCall}),
		Run: func(t *harness.T) {
			s := t.Driver().Unconnected()
			methods := []string{"server/discover", "initialize", "tools/list", "tools/call"}
			for _, method := range methods {
				s.On(method, func(in *inbound) {
					in.Head(http.StatusBadRequest, mediaJSON)
					in.Refuse(UnsupportedVersion, "Unsupported protocol version",
						object{"supported": []string{"2099-01-01"}, "requested": t.Revision()})
				})
			}
			t.Sent("error -32022 that lists only the version 2099-01-01, in answer to every request")
			outcome := connectAndCall(s, unpinned)
			// To open with initialize is no answer to the error.
			if seen := s.Seen(methods...); len(seen) > 1 {
				t.Expect(seen[1:]).NotTo(ContainElement(HaveMethod("initialize")), "the client went on to initialize")
			}
			expectFailure(t, outcome)
		},
	},
}

// expectWorking has the client connect with no revision given, and make a call.
func expectWorking(t *harness.T, s *contract.Client) {
	connected := s.Connect(unpinned)
	t.Expect(connected).To(HaveSucceeded(), "on connecting, %s", connected)
	t.Expect(s.Call()).To(BeDelivered())
}

// expectFallback is expectWorking for a case whose input is the answer to server/discover.
func expectFallback(t *harness.T, s *contract.Client) {
	expectWorking(t, s)
	needProbe(t, s)
}

func needProbe(t *harness.T, s *contract.Client) {
	if len(s.Seen("server/discover")) == 0 {
		t.Skip("the client does not probe with server/discover")
	}
}
