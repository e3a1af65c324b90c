package server

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/hints"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// mostRepeatedCalls is what one case makes of all read-only tools together.
const mostRepeatedCalls = 300

// workload is something that clients do over and over, after which a server has no reason to hold more than before.
type workload struct {
	name string
	// step does it once. It is not ok where the server has no such thing. It may begin those that remain of the round.
	step func(remaining int) (reply message.Reply, ok bool)
	// requests is the most that a step sends.
	requests int
	// call marks that of a real tool, and lingers one whose end a server may notice only when it next writes.
	call, lingers bool
}

func workloads(t *harness.T) []workload {
	s := t.Open()
	method := t.Server().Profile().Control
	if lists := declaredLists(t); len(lists) > 0 && !t.Server().Profile().Withholds(lists[0].method) {
		method = lists[0].method
	}
	all := []workload{
		{name: "request", requests: 1, step: func(int) (message.Reply, bool) {
			reply := tryBriefly(t, s, s.Request(method, nil))
			return reply, reply.Outcome == message.Served
		}},
		refusalWorkload(t, s),
	}
	if t.Transport() != wire.Stdio && !t.Transport().OverGRPC() {
		all = append(all, sessionWorkload(t))
	}
	for _, open := range streamOpeners(t) {
		all = append(all, workload{name: "dropped stream", requests: 1, lingers: true, step: func(int) (message.Reply, bool) {
			x, reply := open()
			x.Abort()
			// A server that has yet to notice the last drop answers 409.
			return reply, reply.Outcome == message.Silent || reply.Status == http.StatusConflict
		}})
	}
	tools, _ := allowedTools(t)
	for _, tool := range keep(tools, func(tool allowedTool) bool { return hints.ReadOnly(tool.definition) }) {
		all = append(all, workload{name: fmt.Sprintf("call of %q", message.Excerpt(tool.name, message.Short/2)),
			requests: 1, call: true, step: func(int) (message.Reply, bool) {
				reply := callListedTool(t, tool.definition, tool.arguments)
				return reply, reply.Outcome == message.Errored || isComplete(reply)
			}})
	}
	return all
}

// refusalWorkload is turned down at each layer that the server has.
func refusalWorkload(t *harness.T, s *asclient.Session) workload {
	inputs := []func() *asclient.Request{func() *asclient.Request { return s.Request(absentName, nil) }}
	if t.Transport() == wire.HTTP {
		inputs = append(inputs, func() *asclient.Request {
			return s.Request(absentName, nil).WithHeader("Accept", "text/html")
		})
	}
	if s.ID != "" {
		inputs = append(inputs, func() *asclient.Request {
			return s.Request(absentName, nil).WithHeader(message.HeaderSession, "")
		})
	}
	if t.Transport() == wire.HTTP && t.Server().HasToken() {
		inputs = append(inputs, func() *asclient.Request { return s.Request(absentName, nil).WithHeader("Authorization", "") })
	}
	return workload{name: "refusal", requests: len(inputs), step: func(int) (reply message.Reply, ok bool) {
		for _, build := range inputs {
			if reply = tryBriefly(t, s, build()); reply.Outcome == message.Silent || reply.AsksToWait() {
				return reply, false
			}
		}
		return reply, true
	}}
}

// legacyConnection lets a case that runs once reach the sessions of a server of both eras.
func legacyConnection(t *harness.T) *asclient.Session {
	if !t.Modern() || t.Transport() != wire.HTTP || !t.Server().Speaks(false) {
		return t.Server().Connect()
	}
	return mainEntrance(t).connect(t, legacy, true)
}

// sessionWorkload overlaps the greetings of a round, for which some frameworks take a second each.
func sessionWorkload(t *harness.T) workload {
	type opening struct {
		s        *asclient.Session
		greeting *asclient.Exchange
	}
	var begun []opening
	// More at once could meet a cap on sessions.
	const together = 4
	return workload{name: "session that was ended", requests: 3, lingers: t.Transport() == wire.SSE,
		step: func(remaining int) (message.Reply, bool) {
			if len(begun) == 0 {
				for range min(remaining, together) {
					s := legacyConnection(t)
					begun = append(begun, opening{s, s.Start(s.Greeting())})
				}
				deadline := time.Now().Add(t.Timeout())
				for _, o := range begun {
					if hello := o.greeting.AwaitFor(time.Until(deadline)); hello.Result.Get("protocolVersion").Exists() {
						o.s.Adopt(hello)
					}
				}
			}
			s, hello := begun[0].s, begun[0].greeting.AwaitFor(0)
			if begun = begun[1:]; hello.Result.Get("protocolVersion").Exists() {
				s.Do(s.Notification("notifications/initialized", nil))
			}
			return hello, endSession(t, s) && hello.Outcome == message.Served
		}}
}

// streamOpeners open each kind of stream that Streamable HTTP has. The reply for one that stays open is Silent.
func streamOpeners(t *harness.T) (openers []func() (*asclient.Exchange, message.Reply)) {
	if t.Transport() != wire.HTTP {
		return nil
	}
	open := func(s *asclient.Session, r *asclient.Request) (*asclient.Exchange, message.Reply) {
		r.Suspect, r.NoResume = true, true
		x := s.Start(r)
		// Some frameworks hold the head back until the first event.
		x.WaitFor(t.Quiet()/2, func(trace asclient.Trace) bool { return len(trace.Statuses) > 0 })
		reply := x.AwaitFor(0)
		if reply.Status != 0 && !wire.IsEventStream(reply.Header) {
			reply = x.AwaitFor(t.Quiet())
		}
		return x, reply
	}
	if t.Modern() {
		s := t.Open()
		openers = append(openers, func() (*asclient.Exchange, message.Reply) {
			return open(s, listenRequest(s, object{"toolsListChanged": true}))
		})
	}
	if t.Server().Speaks(false) {
		var s *asclient.Session
		openers = append(openers, func() (*asclient.Exchange, message.Reply) {
			if s == nil {
				s = legacyConnection(t)
				s.Handshake()
			}
			return open(s, s.Bodiless(http.MethodGet))
		})
	}
	return openers
}

// listInWords joins names as a sentence does, each once.
func listInWords(names []string) string {
	names = slices.Compact(slices.Clone(names))
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}
