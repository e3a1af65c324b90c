package server

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	reconnectionTool = "test_reconnection"
	postedMessages   = "basic/transports#sending-messages-to-the-server"
	resumability     = "basic/transports#resumability-and-redelivery"
)

var (
	needsPolling = needs{Transports: common.OnHTTP, Since: legacy, Until: legacy, Session: true,
		Tools: []string{reconnectionTool}}
	retryField = lazy.Regexp(`(?m)^retry: ?[0-9]+\r?$`)
)

func streamsWith(tools ...string) needs {
	return needs{Transports: common.OnHTTP, Since: firstStreamable, Until: legacy, Session: true, Tools: tools}
}

var streamCases = []harness.Case{
	{
		ID:    "streams/concurrent-requests",
		Title: "Three requests at once each get their own response",
		Fix:   "serve the requests of one client side by side, and answer each on its own stream",
		Run: func(t *harness.T) {
			slow := keep(slowTools(t), func(l liveTool) bool { return !l.fixture })
			s := t.Open()
			t.Sent("three requests at once")
			var call *asclient.Exchange
			if len(slow) > 0 {
				t.Sent("a call of %.80q, and meanwhile three requests at once", slow[0].name)
				call = slow[0].startRunning(t, s, slow[0].call(s, ""))
			}
			for _, x := range startControls(s, 3) {
				reply := x.Await()
				t.Expect(reply).To(BeAnswered())
				t.Prefer(reply).To(BeServed())
			}
			if call != nil {
				t.Expect(slow[0].await(call)).To(BeAnswered(), "this was the call, which is answered when it comes alone")
			}
		},
	},
	{
		ID:    "streams/no-response-on-get",
		Title: "A GET stream that resumes nothing carries no response",
		Clause: clauseAt(must, "basic/transports#listening-for-messages-from-the-server",
			"A response goes on a GET stream only when that resumes its request's stream."),
		Fix:   "send a response on the stream of its POST",
		Needs: needs{Transports: common.OnHTTP, Since: firstStreamable, Until: legacy},
		Run: func(t *harness.T) {
			s := t.Open()
			stream := requireGetStream(t, s)
			s.Sync()
			t.Sent("GET, then a request")
			t.Expect(stream.AwaitFor(t.Quiet())).NotTo(HaveOutcome(message.Served, message.Errored),
				"it came on the GET stream")
			t.Observe("no response on it")
		},
	},
	{
		ID:     "streams/no-broadcast",
		Title:  "With two GET streams open, a notification goes on only one",
		Clause: clauseAt(must, "basic/transports#multiple-connections", "A server sends each message on one stream only."),
		Fix:    "pick one of the session's streams for each message",
		Needs:  streamsWith(updateTool),
		Run: func(t *harness.T) {
			s := t.Open()
			first, second := requireGetStream(t, s), openGetStream(t, s)
			if second == nil {
				t.Skip("the server refuses a second GET stream, as it may")
			}
			uri := subscribeToNewURI(t, s)
			if !announceUpdate(t, s, uri) {
				t.Skip("no update came; see subscribe/updated")
			}
			carries := func(trace asclient.Trace) bool { return slices.ContainsFunc(trace.Calls, isUpdateFor(uri)) }
			t.Sent("GET twice, then one update of a subscribed resource")
			t.Expect(first.WaitFor(t.Quiet(), carries) && second.WaitFor(t.Quiet(), carries)).To(BeFalse(),
				"the update came on both streams")
			t.Observe("on one stream")
		},
	},
	{
		ID:     "streams/event-ids",
		Title:  "No event id is used twice in a session",
		Clause: clauseAt(must, resumability, "An event id is unique among all the streams of a session."),
		Fix:    "put the stream's identity into each event id",
		Needs:  streamsWith(),
		Run: func(t *harness.T) {
			tool := streamingTool(t)
			s, seen := t.Open(), map[string]bool{}
			var ids []string
			for _, x := range startAll(s, withToken(tool.call(s, ""), "first"), withToken(tool.call(s, ""), "second")) {
				tool.await(x)
				ids = append(ids, eventIDs(x.Trace())...)
			}
			if len(ids) < 2 {
				t.Skip("the server gives no two events an id")
			}
			each(t, ids, func(id string) {
				t.Expect(seen[id]).To(BeFalse(), "the event id %.80q was used twice", id)
				seen[id] = true
			})
			t.Observe("no id twice")
		},
	},
	{
		ID:    "streams/priming",
		Title: "The stream of a request begins with an event that has an id and no data",
		Clause: clauseAt(should, postedMessages,
			"A server opens a request's event stream with an id and empty data, so that the client can resume it."),
		Fix:   "send the priming event first, and keep the stream's events for a client that comes back",
		Needs: needs{Transports: common.OnHTTP, Since: legacy, Until: legacy, Session: true},
		Run: func(t *harness.T) {
			tool := streamingTool(t)
			s := t.Open()
			x := s.Start(withToken(tool.call(s, ""), "token"))
			if common.MediaType(x.Await()) != eventStream {
				t.Skip("the server answered with JSON")
			}
			trace := x.Trace()
			at := slices.IndexFunc(trace.Idles, func(idle asclient.Idle) bool { return idle.EventID != "" })
			t.Expect(at).NotTo(Equal(-1), "there was no priming event")
			for _, m := range slices.Concat(trace.Calls, trace.Responses) {
				t.Expect(m.At.Before(trace.Idles[at].At)).To(BeFalse(), "a message came before the priming event")
			}
			t.Observe("a priming event")
		},
	},
	{
		ID:    "streams/retry",
		Title: "A stream that the server closes early says when to come back",
		Clause: clauseAt(should, postedMessages,
			"Before it closes a connection whose stream goes on, a server sends a retry field."),
		Fix:   "add retry: to the priming event",
		Needs: needsPolling,
		Run: func(t *harness.T) {
			body := rawResponseBody(t, t.Open().Tool(reconnectionTool, nil))
			t.Sent("a call of %s", reconnectionTool)
			if body == "" || strings.Contains(body, `"jsonrpc"`) {
				t.Skip("the fixture did not close its stream before the response; see docs/fixtures.md")
			}
			t.Expect(retryField().MatchString(body)).To(BeTrue(), "the stream ended with no retry field")
			t.Observe("a retry field")
		},
	},
	{
		ID:    "streams/resumption",
		Title: "A stream that the server closed early gives its response on a GET with Last-Event-ID",
		Clause: clauseAt(should, postedMessages,
			"The stream of a request comes to hold its response, over as many connections as it takes."),
		Fix:   "keep a stream's events, and replay those after Last-Event-ID",
		Needs: needsPolling,
		Run: func(t *harness.T) {
			s := t.Open()
			id, lastEvent := interruptedCall(t, s)
			resumed := resumeStream(t, s, lastEvent).Await()
			t.Expect(resumed).To(BeServed())
			t.Expect(resumed.ID.Canonical()).To(Equal(id), "the response is for another request")
		},
	},
	{
		ID:     "streams/replay-own-stream",
		Title:  "Resuming a stream replays nothing from another",
		Clause: clauseAt(must, resumability, "A server replays no message that belongs to another stream."),
		Fix:    "keep events for each stream, and find the stream from the event id",
		Needs: needs{Transports: common.OnHTTP, Since: legacy, Until: legacy, Session: true,
			Tools: []string{reconnectionTool, progressTool}},
		Run: func(t *harness.T) {
			s := t.Open()
			id, lastEvent := interruptedCall(t, s)
			other := s.Start(withToken(s.Tool(progressTool, nil), "other"))
			other.Await()
			x := resumeStream(t, s, lastEvent)
			if x.AwaitFor(t.Timeout()).Outcome != message.Served {
				t.Skip("the stream was not resumed; see streams/resumption")
			}
			x.AwaitEnd(t.Quiet())
			trace := x.Trace()
			each(t, slices.Concat(keep(trace.Calls, isProgress), trace.Responses), func(m message.Message) {
				t.Expect(m.ID.Canonical()).To(Equal(id), "a message of another request was replayed: %s", m.Whole)
			})
			t.Observe("only its own response")
		},
	},
	{
		ID:     "streams/disconnect-keeps-request",
		Title:  "In a session, a lost connection does not cancel its request",
		Clause: clauseAt(should, postedMessages, "Up to 2025-11-25, a disconnection is not taken for a cancellation."),
		Fix:    "in a session, cancel only on notifications/cancelled",
		Needs:  streamsWith(sleepFixtures...),
		Run: func(t *harness.T) {
			s := t.Open()
			x, tag := startSleeping(t, s)
			defer x.Cancel()
			x.Abort()
			t.Pause(t.Quiet())
			state := structured(t.Given(s.Do(s.Tool(statusTool, object{"tag": tag})))).Get("state").Text()
			t.Sent("a long call, then the connection was closed")
			t.Expect(state).NotTo(Equal("cancelled"), "the call was cancelled")
			t.Observe("the call went on")
		},
	},
}

func requireGetStream(t *harness.T, s *asclient.Session) *asclient.Exchange {
	stream := openGetStream(t, s)
	if stream == nil {
		t.Skip("the server offers no GET stream")
	}
	return stream
}

// eventIDs returns the ids of a stream's events in the order of their arrival.
func eventIDs(trace asclient.Trace) (ids []string) {
	events := trace.Idles
	for _, m := range slices.Concat(trace.Calls, trace.Responses) {
		events = append(events, asclient.Idle{At: m.At, EventID: m.EventID})
	}
	slices.SortStableFunc(events, func(a, b asclient.Idle) int { return a.At.Compare(b.At) })
	for _, event := range events {
		if event.EventID != "" {
			ids = append(ids, event.EventID)
		}
	}
	return ids
}

func interruptedCall(t *harness.T, s *asclient.Session) (id, lastEvent string) {
	r := s.Tool(reconnectionTool, nil)
	r.NoResume = true
	x := s.Start(r)
	reply, ids := x.Await(), eventIDs(x.Trace())
	if common.Holds(BeAnswered(), reply) || len(ids) == 0 {
		t.Skip("the fixture did not close its stream after an event id and before the response; see docs/fixtures.md")
	}
	return reply.SentID, ids[len(ids)-1]
}

func resumeStream(t *harness.T, s *asclient.Session, lastEvent string) *asclient.Exchange {
	r := s.Bodiless(http.MethodGet).WithHeader("Last-Event-ID", lastEvent)
	r.Label = "GET with the Last-Event-ID of a stream that the server had closed"
	x := s.Start(r)
	t.Cleanup(x.Abort)
	return x
}

// rawResponseBody returns the start of a body as it was sent, with the fields that a reader of events consumes.
// It is empty unless the server ended it in good order.
func rawResponseBody(t *harness.T, r *asclient.Request) string {
	ctx, cancel := context.WithTimeout(t.Context(), t.Timeout())
	defer cancel()
	socket, err := t.Server().Endpoint().Connect(ctx, "http/1.1")
	if err != nil {
		t.Block("no further connection: %v", err)
	}
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	_, _ = io.WriteString(socket, r.HTTPHead()+r.JSON()) // A failed write shows in the read.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(socket, 64*kib)), nil)
	if err != nil || response.StatusCode != http.StatusOK {
		return ""
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return ""
	}
	return string(body)
}
