package gateway

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/gateway"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// private stands in whatever only the first of two clients may see.
const private = "for the first client only"

// distinctToken is the length from which a token is in no message by chance.
const distinctToken = 16

var withHeaders = []wire.Transport{wire.HTTP, wire.SSE, wire.WebSocket}

var isolationCases = []harness.Case{
	{
		ID:    "isolation/answers",
		Title: "Two clients whose calls have the same id each get their own answer",
		Fix:   "give each request to the upstream an id of the gateway's own, and remember whose it is",
		Needs: needs{Transports: forSeveral},
		Run: func(t *harness.T) {
			// Each order of the answers fools one way of pairing them.
			for _, firstToBeAnswered := range []int{0, 1} {
				p := callTogether(t, nil)
				p.calls[firstToBeAnswered].Behind.Serve()
				t.Gateway().Soon(p.clients[0], func() bool { return p.calls[0].Over() || p.calls[1].Over() })
				p.calls[1-firstToBeAnswered].Behind.Serve()
				t.Gateway().Soon(p.clients[0], func() bool { return p.calls[0].Over() && p.calls[1].Over() })
				replies := [2]message.Reply{p.calls[0].AwaitFor(0), p.calls[1].AwaitFor(0)}
				t.Sent("two calls at once with the same id, from two clients")
				for i, reply := range replies {
					t.Expect(mentions(reply.Message, p.calls[1-i].Behind.Note())).Citing(reply.Message).
						To(BeFalse(), "a client got the result of the other's call")
				}
				for i, reply := range replies {
					t.Prefer(mentions(reply.Message, p.calls[i].Behind.Note())).
						To(BeTrue(), "the upstream answered both, and a client got %s", reply)
				}
			}
			t.Observe("each client got its own result")
		},
	},
	{
		ID:    "isolation/progress",
		Title: "The progress of one client's call does not reach another that has chosen the same token",
		Fix:   "give each request to the upstream a progress token of the gateway's own, and remember whose it is",
		Needs: needs{Transports: forSeveral},
		Run: func(t *harness.T) {
			p := callTogether(t, nil)
			token := p.calls[0].Behind.Params.Get("_meta", "progressToken")
			if !token.Exists() {
				t.Skip("the upstream got no progress token; see gateway/flow/progress")
			}
			p.calls[0].Behind.Notify(progress, object{"progressToken": token, "progress": 1, "message": private})
			p.expectApart(t, "progress", func(m message.Message) bool { return m.Method == progress })
		},
	},
	{
		ID:    "isolation/logs",
		Title: "The log messages of one client's call do not reach another",
		Fix:   "give each client its own connection to the upstream, or drop a log message whose call is not known",
		Needs: needs{Transports: forSeveral, Capability: []string{"logging"}},
		Run: func(t *harness.T) {
			p := callTogether(t, nil)
			if !wantsLogs(t, p.calls[0].Behind) {
				t.Skip("the upstream was not asked for logs; see gateway/flow/logs")
			}
			p.calls[0].Behind.Notify(logged, object{"level": "error", "data": private})
			p.expectApart(t, "log message", func(m message.Message) bool { return mentions(m, private) })
		},
	},
	{
		ID:    "isolation/questions",
		Title: "An elicitation during one client's call does not reach another",
		Fix:   "give each client its own connection to the upstream, or refuse a request whose call is not known",
		Needs: needs{Transports: forSeveral, Since: message.V20250618},
		Run: func(t *harness.T) {
			p := callTogether(t, answersAll)
			if !p.calls[0].Behind.ClientCapabilities().Declares(elicitation.capability) {
				t.Skip("the upstream was not told that the client can answer; see gateway/flow/questions")
			}
			p.calls[0].Behind.Ask(elicitation.method, message.With(elicitation.params, object{"message": private}))
			p.expectApart(t, "elicitation", func(m message.Message) bool { return mentions(m, private) })
		},
	},
	{
		ID:    "isolation/cancellation",
		Title: "One client cannot cancel another's call that has the same id",
		Fix:   "look the id of a cancellation up among the requests of its own client",
		Needs: needs{Transports: forSeveral},
		Run: func(t *harness.T) {
			p := callTogether(t, nil)
			p.calls[1].Cancel()
			first, second := p.calls[0].Behind, p.calls[1].Behind
			t.Gateway().Soon(p.clients[0], func() bool { return first.Cancelled() || second.Cancelled() || p.calls[0].Over() })
			t.Loop.For(t.Quiet()/2, first.Cancelled)
			t.Sent("two calls at once with the same id, of which the second client cancelled its own")
			t.Expect(first.Cancelled() || p.calls[0].Over()).To(BeFalse(), "the first client's call was cancelled")
			if !second.Cancelled() {
				t.Skip("the cancellation had no effect; see gateway/flow/cancellation")
			}
			t.Observe("only the second client's call was cancelled")
		},
	},
	{
		ID:    "isolation/cache",
		Title: "A private result is not served to a client with another token",
		Clause: &harness.Clause{Level: harness.Must, Where: "server/utilities/caching#cache-scope-field",
			Text: "A result with the scope private is not reused under another access token.", Since: message.V20260728},
		Fix:   "put the client's token into the key of a cached result, unless its cacheScope is public",
		Needs: needs{Transports: withHeaders, Since: message.V20260728},
		Run: func(t *harness.T) {
			if !t.Gateway().Behind.Modern() {
				t.Skip("only an upstream at 2026-07-28 can mark a result as private")
			}
			if t.Server().Endpoint().Header.Get("Authorization") != "" {
				t.Skip("needs two tokens, and the gateway takes only the one that was given")
			}
			first, second := bearerOf(t, madeUpToken()), bearerOf(t, madeUpToken())
			uri := find(t, first, gateway.Resources, gateway.Meta).Get("uri")
			if !uri.Exists() {
				t.Skip("the upstream's resources are not listed; see gateway/fidelity/capabilities")
			}
			read := hold(t, first, first.Request("resources/read", object{"uri": uri.Text()}))
			read.Behind.Reply(object{"ttlMs": 60_000, "cacheScope": "private",
				"contents": []object{{"uri": read.Behind.Params.Get("uri"), "text": private}}})
			own := t.Given(read.Await())
			reply := t.Given(second.Call("resources/read", object{"uri": uri.Text()}))
			t.Sent("a read whose result is private, and then the same read with another token")
			t.Expect(mentions(reply.Message, private)).Citing(reply.Message).
				To(BeFalse(), "the second client got the first one's result")
			t.Expect(own.Result.Get("cacheScope").Text()).Citing(own.Message).
				NotTo(Equal("public"), "the private result was passed on as public, which lets any cache share it")
			t.Observe("the second read went to the upstream")
		},
	},
	{
		ID:    "isolation/token",
		Title: "A client's token does not reach the upstream",
		Fix:   "drop the client's Authorization header, and give the upstream a credential of the gateway's own",
		Needs: needs{Transports: withHeaders},
		Run: func(t *harness.T) {
			_, token, _ := strings.Cut(t.Server().Endpoint().Header.Get("Authorization"), " ")
			if token == "" {
				token = madeUpToken()
			}
			bearerOf(t, token)
			t.Sent("a call with a bearer token")
			// A short token may be a part of other words by chance.
			whole := regexp.MustCompile(`(^|[\s"=])` + regexp.QuoteMeta(token) + `($|[\s",;])`)
			for _, r := range t.Gateway().Upstream.Seen("") {
				for name, values := range r.Header {
					t.Expect(whole.MatchString(strings.Join(values, " "))).Citing(r.Message).
						To(BeFalse(), "the upstream got the client's token in the header %s", name)
				}
				t.Expect(len(token) >= distinctToken && mentions(r.Message, token)).Citing(r.Message).
					To(BeFalse(), "the upstream got the client's token in %s", r.Describe())
			}
			t.Observe("the upstream did not get the token")
		},
	},
}

func madeUpToken() string { return "conform-" + rand.Text() }

// bearerOf returns a client with a token, whose call has gone through.
func bearerOf(t *harness.T, token string) *asclient.Session {
	client := t.Server().ConnectAs("Bearer "+token, nil)
	first := client.Greeting()
	first.MayBeGuarded = true
	reply := client.Do(first)
	if reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden {
		t.Skip("the gateway refuses a made-up token; give one that it takes with --header")
	}
	if t.Given(reply); !t.Modern() {
		client.Adopt(reply)
		client.Do(client.Notification("notifications/initialized", nil))
	}
	if reply, through := t.Gateway().Reach(client, t.Timeout()); !through {
		t.Block("the plain call of a client with a token got %s", reply)
	}
	return client
}

// pair is two clients, each with a call that the upstream holds. The calls have the same id and progress token.
type pair struct {
	clients [2]*asclient.Session
	calls   [2]*gateway.Call
}

func callTogether(t *harness.T, capabilities object) (p pair) {
	for i := range p.clients {
		p.clients[i] = newClient(t, capabilities)
		attend(t, p.clients[i])
	}
	for i, client := range p.clients {
		text := fmt.Sprintf("call %d of %s", i+1, rand.Text()[:8])
		call := t.Gateway().Hold(client, loud(t, note(t, client, text)).Set("id", "7007"))
		if call.Behind == nil {
			t.Skip("the upstream did not get two calls at once; see gateway/upstream/slow")
		}
		p.calls[i] = call
		t.Cleanup(func() { answerIfOpen(call) })
	}
	return p
}

// expectApart follows a message that the upstream has sent for the first client's call.
func (p pair) expectApart(t *harness.T, what string, isIt func(message.Message) bool) {
	got := func(client int) (found []message.Message) {
		all := append(p.clients[client].Received(), p.calls[client].Trace().Responses...)
		return slices.DeleteFunc(all, func(m message.Message) bool { return !isIt(m) })
	}
	t.Gateway().Soon(p.clients[0], func() bool { return len(got(0))+len(got(1)) > 0 })
	t.Aside(func() { finish(p.calls[1]) })
	t.Loop.For(t.Quiet()/2, func() bool { return len(got(1)) > 0 })
	t.Sent("two calls at once from two clients, and the %s of the first", what)
	t.Expect(got(1)).Citing(common.FirstOf(got(1))).To(BeEmpty(), "the second client got the first one's %s", what)
	if len(got(0)) == 0 {
		t.Skip("neither client got the %s", what)
	}
	t.Observe("only the first client got it")
}
