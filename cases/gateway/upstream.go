package gateway

import (
	"fmt"
	"net/http"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/gateway"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	endWithClient = "when a client leaves, cancel its calls and end its session or process at the upstream"
	// oversized is beyond what the reference and the common SDKs take in one message.
	oversized = 17 << 20
	// passingClients come and go one after another, which makes no pool grow.
	passingClients = 4
)

var upstreamCases = []harness.Case{
	{
		ID:    "upstream/slow",
		Title: "A slow call does not hold up another",
		Fix:   "pass each request on as it comes, and do not wait for the last one's answer",
		Run: func(t *harness.T) {
			other := otherClient(t)
			slow := hold(t, t.Open(), note(t, t.Open(), "slow"))
			t.Cleanup(func() { answerIfOpen(slow) })
			t.Sent("a call that the upstream takes its time over, and then another")
			reply, assert := t.Gateway().Probe(other).Await(), t.Expect
			if other == t.Open() {
				assert = t.Prefer // To take one client's calls in turn is a legal habit.
			}
			assert(reply.Outcome).To(Equal(message.Served), "while the first call ran, the other got %s", reply)
			t.Observe("the other call was served meanwhile")
		},
	},
	{
		ID:    "upstream/flood",
		Title: "A flood of notifications from the upstream costs no call",
		Fix:   "bound the queue to each client, and drop progress and logs beyond it",
		Needs: needs{Once: true, Load: harness.Flood},
		Run: func(t *harness.T) {
			other := otherClient(t)
			attend(t, t.Open())
			call := hold(t, t.Open(), loud(t, note(t, t.Open(), "flood")))
			t.Instance().RequireRestart()
			token := call.Behind.Params.Get("_meta", "progressToken")
			for step := range harness.MaxRequests / 2 {
				if call.Behind.Notify(logged, object{"level": "error", "data": step}); token.Exists() {
					call.Behind.Notify(progress, object{"progressToken": token, "progress": step})
				}
			}
			t.Sent("a call during which the upstream sends up to %d notifications", harness.MaxRequests)
			beside := t.Gateway().Probe(other)
			call.Behind.Serve()
			own, reply := call.AwaitFor(t.Timeout()+t.Effort()), beside.Await()
			t.Expect(reply.Outcome).To(Equal(message.Served), "a call beside the flood got %s", reply)
			t.Expect(own.Outcome).NotTo(Equal(message.Silent), "the flooded call got %s", own)
			t.Observe("the flooded call got %s, and one beside it was served", own.Brief())
		},
	},
	{
		ID:    "upstream/sessions-end",
		Title: "Sessions and processes at the upstream end with their clients",
		Fix:   endWithClient,
		Needs: needs{Load: harness.SlowInput},
		Run: func(t *harness.T) {
			if t.Transport() == wire.Stdio {
				endsWithOnlyClient(t)
			} else {
				endsWithEachClient(t)
			}
			t.Observe("nothing was left behind")
		},
	},
	{
		ID:    "upstream/malformed",
		Title: "A malformed answer from the upstream costs only its own call",
		Fix:   "catch the error for that one message, fail its call if it has one, and keep reading",
		Needs: needs{Load: harness.SlowInput},
		Run: func(t *harness.T) {
			g, client := t.Gateway(), t.Open()
			g.Disturb()
			all, broken := malformedAnswers(g.Upstream.Transport()), false
			t.EachInput(len(all), func(i int) {
				if broken {
					return
				}
				call := hold(t, client, note(t, client, all[i].what))
				all[i].send(call.Behind)
				g.Soon(client, call.Over)
				t.Sent("a call that the upstream answers with %s", all[i].what)
				t.Prefer(call.AwaitFor(0).Outcome).NotTo(Equal(message.Silent), "the call got neither an error nor a result")
				broken = true // A finding ends the check of this answer here.
				expectRecovery(t)
				broken = false
			})
			t.Observe("each call was answered, and later ones were served")
		},
	},
	{
		ID:    "upstream/oversized",
		Title: "An oversized answer from the upstream costs only its own call",
		Fix:   "past a limit, discard the rest of the message and fail its call; if that ends the connection, open a new one",
		Needs: searches,
		Run: func(t *harness.T) {
			t.Gateway().Disturb()
			call := holdForLarge(t)
			payload, _ := padded(call.Behind.Response(gateway.TextResult(asclient.Slot)), 0, oversized)
			call.Behind.Finish(payload)
			reply := awaitLarge(t, call, oversized)
			t.Sent("a call that the upstream answers with 17 MiB")
			t.Prefer(reply.Outcome).NotTo(Equal(message.Silent), "the call got neither an error nor a result")
			expectRecovery(t)
			t.Observe("the call got %s, and later ones were served", reply.Brief())
		},
	},
	{
		ID:    "upstream/dead",
		Title: "A call whose upstream dies gets an error",
		Fix:   "when the connection to the upstream ends, fail each call that waits on it",
		Needs: needs{Load: harness.SlowInput},
		Run: func(t *harness.T) {
			call := hold(t, t.Open(), note(t, t.Open(), "crash"))
			crash(t)
			t.Cleanup(func() { mayExit(t) }) // What else it costs is for gateway/upstream/restart.
			reply := call.Await()
			t.Sent("a call during which the upstream dies")
			if endsWithUpstream(t, reply) {
				return
			}
			t.Expect(reply.Outcome).NotTo(Equal(message.Silent), "the call got %s", reply)
			t.Prefer(reply.Outcome).NotTo(Equal(message.Closed), "the client's connection was cut, with no error")
			t.Observe("the call got %s", reply.Brief())
		},
	},
	{
		ID:    "upstream/restart",
		Title: "Calls are served again once the upstream is back",
		Fix:   "when the upstream's process or session has ended, start a new one for the next request",
		Needs: needs{Load: harness.SlowInput},
		Run: func(t *harness.T) {
			// A process that was started for the control request alone may still be ending.
			if t.Pause(t.Quiet()); t.Gateway().Upstream.Alive() == 0 {
				t.Skip("the gateway holds no session or process that a restart would end")
			}
			crash(t)
			t.Sent("calls after the upstream has died and come back")
			t.Pause(t.Quiet())
			reply, through := recovery(t)
			if !endsWithUpstream(t, reply) {
				expectThrough(t, reply, through)
				t.Observe("a later call was served")
			}
		},
	},
}

func crash(t *harness.T) {
	t.Gateway().Disturb()
	t.Gateway().Upstream.Crash()
}

// mayExit keeps an exit that another case judges from counting in this one.
func mayExit(t *harness.T) {
	if t.Instance().Process() != nil {
		t.Instance().AllowExit()
		t.Instance().AwaitExit(0)
	}
}

// endsWithUpstream reports whether a gateway on stdio has ended, which tells its client what the upstream's end would.
func endsWithUpstream(t *harness.T, reply message.Reply) bool {
	if t.Transport() != wire.Stdio {
		return false
	}
	ended := reply.Outcome == message.Closed || t.Instance().Exited()
	if ended {
		mayExit(t)
		t.Expect(reply.Outcome).NotTo(Equal(message.Garbled), "the call got %s", reply)
		t.Observe("the gateway ended with its upstream, so its host can start both anew")
	}
	return ended
}

func expectRecovery(t *harness.T) {
	reply, through := recovery(t)
	expectThrough(t, reply, through)
}

func expectThrough(t *harness.T, last message.Reply, through bool) {
	t.Expect(through).Citing(last.Message).To(BeTrue(), "the upstream was ready, but no later call went through")
}

// recovery waits for a call to go through again: that of the same client, or else of a new one.
func recovery(t *harness.T) (reply message.Reply, through bool) {
	g, wait := t.Gateway(), t.Timeout()
	if t.Transport() != wire.Stdio {
		wait = 0
	}
	left := t.Loop.Countdown(t.Timeout() - wait)
	for reply, through = g.Reach(t.Open(), wait); !through && left() > 0 && !t.Instance().Exited(); {
		client := t.Server().Connect()
		if !t.Modern() {
			reply = client.Handshake()
		}
		if t.Modern() || reply.Outcome == message.Served {
			reply, through = g.Reach(client, 0)
		}
		if !through {
			t.Pause(t.Quiet())
		}
	}
	return reply, through
}

type malformedAnswer struct {
	what string
	send func(*gateway.Request)
}

// malformedAnswers has only those that a gateway can tie to their call, or that a proper answer follows.
func malformedAnswers(behind wire.Transport) []malformedAnswer {
	all := []malformedAnswer{
		{"a message that is not JSON, and then a result", func(r *gateway.Request) {
			r.Send(wire.Text("Starting the server..."))
			r.Serve()
		}},
		{"a result that is a number", func(r *gateway.Request) {
			r.Finish(wire.Text(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":7}`, r.ID.Raw)))
		}},
	}
	if behind != wire.HTTP {
		return all
	}
	return append(all,
		malformedAnswer{"a page of HTML under status 502", func(r *gateway.Request) {
			r.Head(http.StatusBadGateway, "text/html")
			r.Finish(wire.Text("<html>Bad Gateway</html>"))
		}},
		malformedAnswer{"JSON that is cut off", func(r *gateway.Request) { r.Finish(wire.Text(`{"jsonrpc":"2.0","res`)) }})
}

func endsWithOnlyClient(t *harness.T) {
	upstream := t.Gateway().Upstream
	if upstream.Alive() == 0 {
		t.Skip("the gateway holds no session or process at the upstream")
	}
	leave(t, t.Open())
	t.Sent("the end of the gateway's input")
	if ended := eventually(t, func() bool { return upstream.Alive() == 0 }); upstream.Transport() == wire.Stdio {
		t.Expect(ended).To(BeTrue(), "the upstream's process was left running")
	} else {
		t.Prefer(ended).To(BeTrue(), "the session at the upstream was left open")
	}
}

// endsWithEachClient lets the first clients fill any pool. Without sessions a gateway cannot know that a client has left.
func endsWithEachClient(t *harness.T) {
	upstream, assert := t.Gateway().Upstream, t.Expect
	pass := func(count int) {
		for range count {
			client := newClient(t, nil)
			if t.Transport() == wire.HTTP && client.ID == "" {
				assert = t.Prefer
			}
			leave(t, client)
		}
	}
	pass(2)
	before := upstream.Alive()
	pass(passingClients)
	t.Sent("%d clients, each of which made a call and left", passingClients)
	assert(eventually(t, func() bool { return upstream.Alive() < before+passingClients })).
		To(BeTrue(), "each client left a session or a process behind at the upstream")
}
