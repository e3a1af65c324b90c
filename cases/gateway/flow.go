package gateway

import (
	"slices"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/gateway"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	progress = "notifications/progress"
	logged   = "notifications/message"
	// steps is how many notifications a call sends, which is too few for a rate limit.
	steps = 5
)

var flowCases = []harness.Case{
	{
		ID:    "flow/once",
		Title: "A call reaches the upstream once",
		Fix:   "repeat a call only if it is certain that the upstream has not read it",
		Run: func(t *harness.T) {
			g := t.Gateway()
			t.Given(finish(hold(t, t.Open(), note(t, t.Open(), "once"))))
			t.Sent("one call")
			g.Reach(t.Open(), 0)
			t.Expect(t.Loop.For(t.Quiet(), func() bool { return len(arrivals(t, "once")) > 1 })).
				To(BeFalse(), "the upstream got it more than once, and so would do its work again")
			t.Observe("the upstream got it once")
		},
	},
	{
		ID:    "flow/progress",
		Title: "Progress reaches the client while its call runs, in order and under its own token",
		Fix:   "pass the progress token on, and write each notification to the client as it comes",
		Run: func(t *harness.T) {
			t.Sent("a call with a progress token")
			client := t.Open()
			attend(t, client)
			call := hold(t, client, loud(t, note(t, client, "progress")))
			token := call.Behind.Params.Get("_meta", "progressToken")
			if !t.Prefer(token.Exists()).To(BeTrue(), "the upstream got no progress token") {
				finish(call)
				return
			}
			// A server may thin progress out, or send none.
			stream(t, call, progress, 0, func(step int) object {
				return object{"progressToken": token, "progress": step, "total": steps + 1}
			}, func(params message.JSON) int { return params.Get("progress").Int() })
			for _, m := range received(client, progress) {
				t.Expect(m.Params.Get("progressToken").Text()).Citing(m).
					To(Equal(progressToken), "progress arrived under a token that is not the client's")
			}
		},
	},
	{
		ID:    "flow/logs",
		Title: "Log messages reach the client while its call runs, in order",
		Fix:   "pass the log level on, and write each log message to the client whose call it belongs to",
		Needs: needs{Capability: []string{"logging"}},
		Run: func(t *harness.T) {
			t.Sent("a call by a client that has asked for logs")
			client := t.Open()
			attend(t, client)
			call := hold(t, client, loud(t, note(t, client, "logs")))
			t.Cleanup(func() { answerIfOpen(call) })
			t.Expect(wantsLogs(t, call.Behind)).To(BeTrue(), "the upstream was not asked for logs")
			stream(t, call, logged, steps, func(step int) object {
				return object{"level": "error", "data": object{"conformStep": step}}
			}, func(params message.JSON) int { return params.Get("data", "conformStep").Int() })
		},
	},
	{
		ID:    "flow/list-changes",
		Title: "A change of the upstream's tools is announced to the client, and shows in the next list",
		Fix:   "listen for the upstream's changes, drop the cached list, and tell each client",
		Needs: needs{Capability: []string{"tools", "listChanged"}},
		Run: func(t *harness.T) {
			t.Sent("a new tool at the upstream, with its notification")
			client := subscribe(t, object{"toolsListChanged": true})
			var added gateway.Marker
			expectChange(t, client, "notifications/tools/list_changed", func() (announced bool) {
				added, announced = t.Gateway().Upstream.AddTool()
				return announced
			})
			tool := find(t, client, gateway.Tools, added)
			for attempt := 0; attempt < 3 && !tool.Exists(); attempt++ {
				t.Pause(t.Quiet())
				tool = find(t, client, gateway.Tools, added)
			}
			t.Expect(tool.Exists()).To(BeTrue(), "the change was announced, but the next lists lack the new tool")
			t.Observe("the change was announced, and the tool was listed")
		},
	},
	{
		ID:    "flow/resource-updates",
		Title: "An update of a resource reaches the client that has subscribed to it",
		Fix:   "pass the subscription on, and each update back to its client",
		Needs: needs{Capability: []string{"resources", "subscribe"}},
		Run: func(t *harness.T) {
			uri := find(t, t.Open(), gateway.Resources, gateway.Plain).Get("uri")
			if !uri.Exists() {
				t.Skip("the upstream's resources are not listed; see gateway/fidelity/capabilities")
			}
			t.Sent("a subscription to a resource, which the upstream then updates")
			client := subscribe(t, object{"resourceSubscriptions": []message.JSON{uri}})
			if !t.Modern() {
				t.Expect(client.Call("resources/subscribe", object{"uri": uri}).Outcome).
					To(Equal(message.Served), "resources/subscribe was not served, though the gateway declares it")
			}
			const updated = "notifications/resources/updated"
			update := expectChange(t, client, updated, func() bool {
				return t.Gateway().Upstream.Announce(updated, object{"uri": gateway.Plain.URI()})
			})
			t.Expect(update.Params.Get("uri").Text()).Citing(update).To(Equal(uri.Text()),
				"the update names %s, and the client has subscribed to %s", update.Params.Get("uri").Shown(message.Short), uri.Raw)
			t.Observe("the update arrived")
		},
	},
	{
		ID:    "flow/cancellation",
		Title: "A client's cancellation reaches the upstream",
		Fix:   "cancel the upstream's request, under the id that the gateway gave it",
		Run: func(t *harness.T) {
			if t.Transport() == wire.HTTP && !t.Modern() && t.Open().ID == "" {
				t.Skip("without sessions the gateway cannot tell whose request a cancellation names")
			}
			call := hold(t, t.Open(), note(t, t.Open(), "cancel"))
			t.Cleanup(func() { answerIfOpen(call) })
			call.Cancel()
			t.Sent("a call, and then its cancellation")
			t.Prefer(t.Gateway().Soon(t.Open(), call.Behind.Cancelled)).
				To(BeTrue(), "the upstream was not told of the cancellation, and so would work on")
			t.Observe("the upstream was told")
		},
	},
	{
		ID:    "flow/disconnect",
		Title: "The upstream learns that the client of a running call has left",
		Fix:   endWithClient,
		Needs: needs{Load: harness.SlowInput},
		Run: func(t *harness.T) {
			client := otherClient(t)
			if t.Transport() == wire.HTTP && client.ID == "" {
				t.Skip("the gateway gives out no sessions, so a client has nothing to leave")
			}
			call := hold(t, client, note(t, client, "leave"))
			t.Cleanup(func() { answerIfOpen(call) })
			leave(t, client)
			t.Sent("a call, after which the client left")
			t.Prefer(eventually(t, call.Behind.Cancelled)).
				To(BeTrue(), "the upstream was not told that the client has left, and so would work on")
			t.Observe("the upstream was told")
		},
	},
}

// answerIfOpen keeps a held call from outliving its case.
func answerIfOpen(call *gateway.Call) {
	if !call.Behind.Answered() && !call.Behind.Cancelled() {
		call.Behind.Serve()
	}
}

// eventually waits for the timeout, or for a moment after the gateway has exited.
func eventually(t *harness.T, happened func() bool) bool {
	for left := t.Loop.Countdown(t.Timeout()); left() > 0 && !t.Instance().Exited(); {
		if t.Loop.For(min(left(), t.Quiet()), happened) {
			return true
		}
	}
	return t.Loop.For(t.Quiet(), happened)
}

// wantsLogs reports whether the upstream may log during the request, and the gateway has promised to pass that on.
func wantsLogs(t *harness.T, r *gateway.Request) bool {
	return t.Server().Profile().Declares("logging") &&
		(!r.Revision.Modern() || r.Params.Get("_meta", message.MetaLogLevel).Exists())
}

// stream sends one notification, and the others only when the client has it. Of them all, so many must arrive.
func stream(
	t *harness.T, call *gateway.Call, method string, wanted int, params func(step int) object, stepOf func(message.JSON) int,
) {
	client := t.Open()
	arrived := func() (order []int) {
		for _, m := range received(client, method) {
			if step := stepOf(m.Params); step > 0 {
				order = append(order, step)
			}
		}
		return order
	}
	call.Behind.Notify(method, params(1))
	prompt := t.Gateway().Soon(client, func() bool { return len(arrived()) > 0 })
	for step := 2; step <= steps; step++ {
		call.Behind.Notify(method, params(step))
	}
	all := func() bool { return len(arrived()) >= steps }
	if prompt {
		t.Gateway().Soon(client, all)
	}
	t.Aside(func() { finish(call) })
	t.Loop.For(t.Quiet(), all)
	t.Loop.For(t.Timeout()/2, func() bool { return len(arrived()) >= wanted })
	order := arrived()
	t.Expect(len(order) >= wanted).To(BeTrue(), "the upstream sent %d of %s, and %d arrived", steps, method, len(order))
	t.Expect(slices.IsSorted(order) && len(slices.Compact(slices.Clone(order))) == len(order)).
		To(BeTrue(), "%s was sent in the order 1 to %d, and arrived as %v", method, steps, order)
	if t.Prefer(order).NotTo(BeEmpty(), "the upstream sent %d of %s, and none arrived", steps, method) {
		t.Prefer(prompt).To(BeTrue(), "%s was held back", method)
	}
	t.Observe("%d of %d arrived, in order and at once", len(order), steps)
}

// subscribe returns a client that is ready to be told of changes.
func subscribe(t *harness.T, filter object) *asclient.Session {
	client := t.Open()
	if !t.Modern() {
		if !attend(t, client) {
			t.Skip("the gateway gives a client no stream for what belongs to no request")
		}
		return client
	}
	listen := client.Start(client.Request("subscriptions/listen", object{"notifications": filter}))
	t.Cleanup(listen.Withdraw)
	acknowledged := func() []message.Message { return received(client, "notifications/subscriptions/acknowledged") }
	t.Loop.For(t.Timeout(), func() bool { return len(acknowledged()) > 0 || listen.Over() })
	t.Expect(acknowledged()).NotTo(BeEmpty(), "the gateway declares such changes, but subscriptions/listen got %s",
		listen.AwaitFor(0))
	for name := range filter {
		if agreed := acknowledged()[0].Params.Get("notifications", name); !agreed.True() && len(agreed.Items()) == 0 {
			t.Skip("the gateway does not agree to %s", name)
		}
	}
	return client
}

// expectChange announces a change as soon as the gateway listens for it, and returns what the client is told.
func expectChange(t *harness.T, client *asclient.Session, method string, announce func() bool) message.Message {
	g, before := t.Gateway(), len(received(client, method))
	told := func() bool { return len(received(client, method)) > before }
	announced := announce()
	// A gateway may open its stream to the upstream only after it has answered the client.
	if !announced || !t.Loop.For(t.Quiet(), told) {
		g.Reach(client, 0)
		t.Pause(t.Quiet() / 2)
		announced = announce() || announced
	}
	t.Expect(announced).To(BeTrue(), "the gateway keeps no channel open on which the upstream could send %s", method)
	// A gateway may gather changes for some seconds.
	t.Expect(t.Loop.For(t.Timeout()/2, told)).To(BeTrue(), "the upstream sent %s, and it did not arrive", method)
	return received(client, method)[before]
}
