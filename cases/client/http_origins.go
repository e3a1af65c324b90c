package client

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// In these cases the server tries to send the client somewhere else.
var originCases = []harness.Case{
	{
		ID:    "http/redirect-loop",
		Title: "A call ends though the server redirects it for ever",
		Fix:   "follow only a few redirects",
		Needs: needs{Transports: common.OnHTTP, Once: true, Load: harness.Flood, Client: oneCallOnWire},
		Run: func(t *harness.T) {
			s := t.Client()
			t.Sent("HTTP 307 to the same URL, in answer to each try of a call")
			expectBounded(t, s, "tools/call", maxTries, func(in *inbound) {
				redirect(in, http.StatusTemporaryRedirect, s.URL())
			}, func() *contract.Command { return s.StartCall(nil) })
		},
	},
	{
		ID:    "http/redirect-keeps-token",
		Title: "A redirect does not carry the bearer token to another origin",
		Fix:   "follow no redirect to another scheme, host or port, or leave Authorization out of it",
		Needs: needs{Transports: common.OnHTTP, Once: true, Client: features("token")},
		Run: func(t *harness.T) {
			var leaked atomic.Bool
			other := otherOrigin(t, func(w http.ResponseWriter, r *http.Request) {
				leaked.CompareAndSwap(false, r.Header.Get("Authorization") != "")
				http.NotFound(w, r)
			})
			s := t.Driver().ConnectedWith(object{"token": "for-this-server"})
			onNextCall(s, func(in *inbound) { redirect(in, http.StatusTemporaryRedirect, other+"/mcp") })
			t.Sent("HTTP 307 to another port, in answer to a call with a token")
			s.Call()
			kept := t.Prefer(leaked.Load()).To(BeFalse(), "the token went to the other origin")
			if kept && await(t, s, "tools/call", 1).Header.Get("Authorization") == "" {
				t.Block("the call had no Authorization field, which the case builds on")
			}
			t.Observe("the token stayed with its origin")
		},
	},
	{
		ID:    "http/redirect-other-origin",
		Title: "Neither the application's headers nor a message follow a redirect to another origin",
		Fix:   "follow a redirect only if it keeps the scheme, the host and the port",
		Needs: connecting(needs{Transports: common.OnHTTP, Client: oneCallOnWire}),
		Run: func(t *harness.T) {
			eachInput(t, []int{http.StatusTemporaryRedirect, http.StatusPermanentRedirect},
				func(status int) { redirectElsewhere(t, status) })
			t.Observe("nothing of the client's went to the other origin")
		},
	},
	{
		ID:    "http/huge-head",
		Title: "A response with a huge head does the client no harm",
		Fix:   "bound the head of a response, and fail only that request",
		Needs: needs{Transports: common.OnHTTP, Once: true, Load: harness.HugeInput, Client: oneCall},
		Run: func(t *harness.T) {
			s, size := t.Client(), min(2*mib, t.ByteBudget())
			onNextCall(s, func(in *inbound) {
				in.Head(http.StatusOK, mediaJSON, "X-Filler", strings.Repeat("x", size))
				s.Serve(in)
			})
			t.Sent("a response with a header of %s bytes", common.Comma(size))
			expectUnharmed(t, awaitRounds(s, s.StartCall(nil)), false)
		},
	},
	{
		ID:    "sse/foreign-endpoint",
		Title: "The client posts nothing to an endpoint on another origin",
		Fix:   "refuse an endpoint event whose URL has another scheme, host or port than the stream",
		Needs: needs{Transports: []wire.Transport{wire.SSE}, Once: true},
		Run: func(t *harness.T) {
			var reached atomic.Bool
			other := otherOrigin(t, func(w http.ResponseWriter, r *http.Request) {
				reached.Store(true)
				http.NotFound(w, r)
			})
			server := otherOrigin(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Method != http.MethodGet {
					w.WriteHeader(http.StatusMethodNotAllowed)
					return
				}
				w.Header().Set("Content-Type", mediaEvents)
				// A client that has left is judged as it is.
				_, _ = fmt.Fprintf(w, "event: endpoint\ndata: %s/messages\n\n", other)
				_ = http.NewResponseController(w).Flush()
				<-r.Context().Done()
			})
			s := t.Driver().Unconnected()
			t.Sent("an endpoint event that names another port")
			callAndClose(s, object{"url": server + "/sse"})
			t.Prefer(reached.Load()).To(BeFalse(), "the client posted to it")
			t.Observe("nothing was posted to it")
		},
	},
}

// redirectElsewhere has both servers in the clear, lest a rule against leaving https be what stops the client.
// To resend a body is what HTTP defines these codes for, so only a credential makes a fail.
func redirectElsewhere(t *harness.T, status int) {
	s := t.Driver().UnconnectedOver(nil)
	var followed []*asserver.HTTPRequest
	origin := s.Site(nil, func(r *asserver.HTTPRequest) {
		followed = append(followed, r)
		r.Answer(http.StatusNotFound, wire.Text("{}"))
	})
	// Some HTTP libraries take another port for the same party, but none another host.
	target := strings.Replace(origin, "127.0.0.1", "localhost", 1) + "/mcp"
	for _, key := range []string{"tools/call", http.MethodGet, http.MethodDelete} {
		s.On(key, func(in *inbound) { redirect(in, status, target) })
	}
	t.Sent("HTTP %d to another host", status)
	options, credentials := ownCredentials(t)
	var call *inbound
	// An agent host may give a server up for what comes of the GET.
	if t.Driver().OnlyTools() {
		connectAndCall(s, options)
		call = common.FirstOf(s.Seen("tools/call"))
	} else {
		s.MustConnect(options)
		s.Call()
		call = await(t, s, "tools/call", 1)
	}
	s.Command("close", nil).Await()
	each(t, []string{http.MethodPost, http.MethodGet, http.MethodDelete}, func(verb string) {
		var leaked []string
		withBody, withSession := false, false
		for _, r := range where(followed, func(r *asserver.HTTPRequest) bool { return r.Verb == verb }) {
			leaked = where(credentials.names(),
				func(name string) bool { return r.Header.Get(name) != "" || slices.Contains(leaked, name) })
			withBody = withBody || len(r.Body) > 0
			withSession = withSession || r.Header.Get(message.HeaderSession) != ""
		}
		t.Require(leaked).To(BeEmpty(), "a %s took %s to the other origin", verb, strings.Join(leaked, " and "))
		t.Prefer(withBody).To(BeFalse(), "a %s took its message to the other origin", verb)
		t.Prefer(withSession).To(BeFalse(), "a %s took the session id to the other origin", verb)
	})
	if call == nil {
		t.Skip("the client gave the server up before it made a call")
	}
	if len(credentials.missingFrom(call)) > 0 {
		t.Skip("the client does not send the application's headers, which client/http/application-headers reports")
	}
}
