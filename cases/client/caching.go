package client

import (
	"fmt"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	caching = "server/utilities/caching"
	// longTTL outlasts any case.
	longTTL = 3_600_000
	noteURI = "test://note"
)

// Caching is optional, so a client that never caches skips all of these.
var cachingCases = []harness.Case{
	{
		ID:    "caching/key",
		Title: "A cached result is not served for other params",
		Clause: &clause{Level: must, Text: "A cached response serves only a request with the same method and params.",
			Where: caching + "#cache-key", Since: modern},
		Fix: "make the method and all params part of the cache key",
		Run: func(t *harness.T) {
			r := changingResource(t, t.Client(), longTTL, "public")
			t.Sent("a long ttlMs, and commands to read URIs that differ only in their query or their case")
			for _, uri := range []string{noteURI + "/a?v=1", noteURI + "/a?v=2", noteURI + "/A?v=2"} {
				r.expectFresh(uri)
			}
			needCache(t, r.s, "public")
		},
	},
	{
		ID:    "caching/stale",
		Title: "A result is fetched again once its ttlMs has passed",
		Clause: &clause{Level: should, Text: "A result is stale after its ttlMs, and at once if that is 0 or negative.",
			Where: caching + "#time-to-live-ttl-field"},
		Fix:   "keep a result no longer than its ttlMs",
		Needs: needs{Since: modern},
		Run: func(t *harness.T) {
			eachInput(t, []int{0, 100}, func(ttl int) {
				s := t.Client()
				r := changingResource(t, s, ttl, "public")
				uri := fmt.Sprint(noteURI, ttl)
				t.Sent("a result with ttlMs %d, and a second command after that time", ttl)
				r.expectFresh(uri)
				s.Idle(2 * time.Duration(ttl) * time.Millisecond)
				r.expectFresh(uri)
			})
			needCache(t, t.Client(), "public")
		},
	},
	{
		ID:    "caching/invalidated",
		Title: "A change notification makes the cached result stale",
		Clause: &clause{Level: should,
			Text:  "A notification that bears on a cached response invalidates it, however fresh.",
			Where: caching + "#interaction-with-notifications"},
		Fix:   "drop the cached read of a resource on notifications/resources/updated",
		Needs: needs{Since: modern, Client: features("listen")},
		Run: func(t *harness.T) {
			s := subscribable(t)
			r := changingResource(t, s, longTTL, "public")
			sub := subscribe(t, s, noteURI)
			r.expectFresh(noteURI)
			t.Sent("a long ttlMs, and then notifications/resources/updated")
			if !sub.update(noteURI) {
				t.Skip("the client delivers no updates, which client/listen/delivers reports")
			}
			r.expectFresh(noteURI)
			needCache(t, s, "public")
		},
	},
	{
		ID:    "caching/not-after-input",
		Title: "A result that took a further round is not cached",
		Clause: &clause{Level: must,
			Text:  "The result of a request with inputResponses or requestState is never cached.",
			Where: caching + "#cache-key"},
		Fix:   "cache only what the first round returns",
		Needs: needs{Since: modern},
		Run: func(t *harness.T) {
			s := t.Client()
			r := changingResource(t, s, longTTL, "private")
			s.On("resources/read", func(in *inbound) {
				if in.Params.Get("requestState").Exists() {
					r.serve(in)
				} else {
					in.Reply(object{"resultType": "input_required", "requestState": "state"})
				}
			})
			t.Sent("a long ttlMs on a result that took a second round, and a second command")
			if outcome := s.Request("resources/read", object{"uri": noteURI}); outcome.Failed() || r.version == 0 {
				t.Skip("the client made no second round: %s", outcome)
			}
			r.expectFresh(noteURI)
			needCache(t, s, "private")
		},
	},
	{
		ID:    "caching/private",
		Title: "A private result is not served under another token",
		Clause: &clause{Level: must, Text: "A cache of private results is not shared between authorization contexts.",
			Where: caching + "#cache-scope-field", Since: modern},
		Rows:  rows{limits.CachePrivate},
		Fix:   "make the credential part of the key of a private result",
		Needs: needs{Transports: common.OnHTTP, Client: features("token")},
		Run: func(t *harness.T) {
			s := t.Driver().ConnectedWith(object{"token": "first"})
			r := changingResource(t, s, longTTL, "private")
			t.Sent("a private result with a long ttlMs, and a second command under another token")
			r.expectFresh(noteURI)
			given(t, s.Command("token", object{"token": "second"}).Await())
			r.expectFresh(noteURI)
			needCache(t, s, "private")
		},
	},
	{
		ID:    "caching/polling",
		Title: "A client that fetches a list again by itself backs off when that fails",
		Clause: &clause{Level: must, Where: "server/utilities/caching#freshness-calculation",
			Text: "A client should not take ttlMs for an interval to poll at. One that does adds jitter, and backs off."},
		Fix:   "fetch a stale list only when it is needed; if you poll, vary the pause, and lengthen it after each error",
		Needs: needs{Since: modern, Transports: onStandard},
		Run:   pollsGently,
	},
}

// resource has other content at each read.
type resource struct {
	t       *harness.T
	s       *contract.Client
	hints   object
	version int
}

func changingResource(t *harness.T, s *contract.Client, ttlMs int, scope string) *resource {
	r := &resource{t: t, s: s, hints: object{"ttlMs": ttlMs, "cacheScope": scope}}
	s.On("resources/read", r.serve)
	return r
}

func (r *resource) serve(in *inbound) {
	r.version++
	in.Reply(message.With(r.hints,
		object{"contents": []object{{"uri": in.Params.Get("uri"), "text": fmt.Sprint("version ", r.version)}}}))
}

func (r *resource) expectFresh(uri string) {
	before := r.version
	outcome := given(r.t, r.s.Request("resources/read", object{"uri": uri}))
	const stale = "the application got an earlier result for %s"
	r.t.Expect(r.version).To(BeNumerically(">", before), stale, uri)
	got := outcome.Result.Get("contents").At(0).Get("text").Text()
	r.t.Expect(got).To(Equal(fmt.Sprint("version ", r.version)), stale, uri)
}

// needCache skips the case for a client that asks again even for a fresh result of that scope.
func needCache(t *harness.T, s *contract.Client, scope string) {
	r := changingResource(t, s, longTTL, scope)
	for range 2 {
		given(t, s.Request("resources/read", object{"uri": noteURI + "/unchanged"}))
	}
	if r.version > 1 {
		t.Skip("the client caches no %s result of resources/read", scope)
	}
	t.Observe("the client asked the server each time")
}

func pollsGently(t *harness.T) {
	const ttl, manyPolls = 50 * time.Millisecond, 6
	s := t.Client()
	s.On("tools/list", func(in *inbound) { in.Reply(message.With(s.Result(in), object{"ttlMs": ttl.Milliseconds()})) })
	given(t, listTools(t, s))
	before := len(s.Seen("tools/list"))
	s.On("tools/list", func(in *inbound) { in.Refuse(InternalError, "Overloaded", nil) })
	t.Sent("a list with ttlMs %d, and then an error for each further request for it", ttl.Milliseconds())
	s.WaitFor(12*ttl, func() bool { return len(s.Seen("tools/list")) >= before+manyPolls })
	polls := s.Seen("tools/list")[before:]
	t.Prefer(polls).To(BeEmpty(), "the client asked for the list again by itself")
	if len(polls) >= manyPolls {
		// Even slow growth makes the last two pauses longer than the first two.
		first, last := polls[2].At.Sub(polls[0].At), polls[manyPolls-1].At.Sub(polls[manyPolls-3].At)
		t.Expect(last).To(BeNumerically(">", max(first*5/4, ttl)), "the client polled %d times at the same pace, though each poll failed", manyPolls)
	}
	t.Observe("the client did not poll")
}
