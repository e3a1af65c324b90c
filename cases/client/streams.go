package client

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	lastEventID = "Last-Event-ID"
	// maxTries is how often a client is allowed to come back before the server gives up on it.
	maxTries = 100
)

var resumable = needs{Transports: common.OnHTTP, Until: legacy, Client: oneCall}

var streamCases = []harness.Case{
	{
		ID:    "streams/resume",
		Title: "A stream that the server closes early is resumed with Last-Event-ID",
		Clause: &clause{Level: should,
			Text:  "When the connection closes after an event with an id, the client resumes with a GET that names it.",
			Where: legacyTransports + "#resumability-and-redelivery", Since: firstStreamable},
		Fix:   "keep the id of the last event, also of one with no data, and send it in a GET",
		Needs: inHost(resumable),
		Run: func(t *harness.T) {
			t.Sent("events with the ids first and second, and then the end of the connection")
			r := interrupt(t, idleEvent(t, "id: first")+idleEvent(t, "id: second\nretry: 10"))
			if r.get == nil && t.Revision() < legacy {
				t.Skip("the client does not resume, which is its own choice before 2025-11-25")
			}
			t.Expect(r.get).NotTo(BeNil(), "no GET with Last-Event-ID came, and %s", r.outcome)
			t.Expect(r.get).To(HaveHeaderValue(lastEventID, "second"))
			t.Expect(r.outcome).To(BeDelivered())
		},
	},
	{
		ID:    "streams/retry-field",
		Title: "The client waits as long as the retry field says before it reconnects",
		Clause: &clause{Level: must,
			Text:  "A client waits the milliseconds given in the retry field before reconnecting.",
			Where: legacyTransports + "#sending-messages-to-the-server", Since: legacy},
		Fix:   "take the last retry field as the least delay",
		Needs: inHost(resumable),
		Run: func(t *harness.T) {
			// Longer than the usual first delay of 1 s, so that ignoring the field shows.
			const delay = 1500 * time.Millisecond
			t.Sent("retry: %d, and then the end of the connection", delay.Milliseconds())
			r := interrupt(t, idleEvent(t, fmt.Sprint("id: first\nretry: ", delay.Milliseconds())))
			if r.get == nil {
				t.Skip("the client does not resume, which client/streams/resume reports")
			}
			waited := r.get.At.Sub(r.interrupted)
			t.Expect(waited).To(BeNumerically(">=", delay*9/10),
				"the client reconnected after %s", waited.Round(10*time.Millisecond))
			t.Observe("the client waited")
		},
	},
	{
		ID:    "streams/ended-without-response",
		Title: "When a stream ends with no response, the call is sent again or fails at once",
		Fix:   "fail the request when its stream ends and cannot be resumed",
		Needs: needs{Transports: common.OnHTTP, Client: oneCall},
		Run: func(t *harness.T) {
			loseOnce(t, "an event stream that ends after a comment", func(in *inbound) {
				in.Raw(wire.Text(": working\n\n"))
				in.End()
			})
		},
	},
	{
		ID:    "streams/connection-lost",
		Title: "When the connection breaks under a call, that is sent again or fails at once",
		Fix:   "fail every request that is pending on a connection or a process when it ends",
		Needs: needs{Client: oneCall},
		Run:   func(t *harness.T) { loseOnce(t, "the end of the connection in answer to a call", (*inbound).Drop) },
	},
	{
		ID:    "streams/reissued-with-new-id",
		Title: "A request whose stream broke is not resumed, and has a new id if it is sent again",
		Clause: &clause{Level: must, Text: "A broken stream loses its request, which is issued anew under a new id.",
			Where: "changelog"},
		Fix:   "take a new id for each try, and send no Last-Event-ID to a modern server",
		Needs: needs{Transports: common.OnHTTP, Since: modern, Client: oneCallOnWire},
		Run: func(t *harness.T) {
			s := t.Client()
			command, first := hold(t, s, nil)
			before := len(s.Seen("tools/call"))
			t.Sent("an event with an id, and then the end of the connection")
			first.Raw(wire.Text(idleEvent(t, "id: first\nretry: 10")))
			s.Idle(t.Quiet() / 2) // A client may discard an event that it has not read when the connection breaks.
			first.Drop()
			s.Await(func() bool { return command.Concluded() || len(resumptions(s)) > 0 })
			again := s.Seen("tools/call")[before:]
			t.Expect(again).NotTo(ContainElement(ShareIDWith(first)), "the request came again under its old id")
			t.Prefer(resumptions(s)).To(BeEmpty(), "the client tried to resume with Last-Event-ID, which this "+
				"revision does not have; this is no fail, as no clause forbids the try")
			if len(again) == 0 {
				t.Skip("the client did not send the request again, and left that to the application")
			}
			t.Observe("no id was used again")
		},
	},
	{
		ID:    "streams/get-closes-at-once",
		Title: "The client backs off from a GET stream that always closes at once",
		Fix:   "wait longer before each reconnection, and stop after a few",
		Needs: needs{Transports: common.OnHTTP, Until: legacy, Once: true, Load: harness.SlowInput, Client: oneCallOnWire},
		Run: func(t *harness.T) {
			const window, tolerated = 2 * time.Second, 20
			s := t.Driver().Unconnected()
			s.On(http.MethodGet, func(in *inbound) { respond(in, http.StatusOK, mediaEvents, "") })
			t.Sent("an empty event stream in answer to each GET")
			s.MustConnect(nil)
			_, call := hold(t, s, nil) // It keeps a client of the official suite from exiting.
			defer s.Serve(call)
			s.WaitFor(window, func() bool { return len(s.Seen(http.MethodGet)) > tolerated })
			gets := len(s.Seen(http.MethodGet))
			t.Require(gets).To(BeNumerically("<=", tolerated), "more than %d GETs came within %s", tolerated, window)
			if gets == 0 {
				t.Skip("the client opens no GET stream")
			}
			t.Observe("the client backed off")
		},
	},
	{
		ID:    "limits/max_lost_stream_retries/over",
		Title: "A request whose stream is lost every time is given up after a few tries",
		Rows:  rows{limits.MaxLostStreamRetries},
		Fix:   "count the tries of each request, and fail it beyond a limit",
		Needs: needs{Transports: common.OnHTTP, Load: harness.SlowInput, Client: oneCall},
		Run:   loseEveryTime,
	},
}

// idleEvent returns an event with these fields that asks nothing of the client. Only 2025-11-25 lets its data be empty.
func idleEvent(t *harness.T, fields string) string {
	if t.Revision() == legacy {
		return fields + "\ndata:\n\n"
	}
	return fields + "\ndata: " + unknownNotification + "\n\n"
}

// resumptions returns the GETs so far that name an event.
func resumptions(s *contract.Client) []*inbound {
	return where(s.Seen(http.MethodGet), func(in *inbound) bool { return in.Header.Get(lastEventID) != "" })
}

// resumption is what came of a response stream that the server closed early.
type resumption struct {
	interrupted time.Time
	// get is the first request to resume, if one came. It was given the response.
	get     *inbound
	outcome message.ClientOutcome
}

func interrupt(t *harness.T, events string) resumption { return interruptOn(t.Client(), events) }

func interruptOn(s *contract.Client, events string) (r resumption) {
	var call *inbound
	onFirstCall(s, func(in *inbound) {
		call, r.interrupted = in, time.Now()
		in.Raw(wire.Text(events))
		in.End()
	})
	s.On(http.MethodGet, func(in *inbound) {
		if in.Header.Get(lastEventID) == "" || call == nil || r.get != nil {
			s.Serve(in)
			return
		}
		r.get = in
		in.Send(wire.Text(call.Response(s.Result(call))))
		in.End()
	})
	r.outcome = s.Call()
	return r
}

func loseOnce(t *harness.T, what string, lose func(*inbound)) {
	s := t.Client()
	onFirstCall(s, lose)
	t.Sent("%s", what)
	outcome := s.Call()
	t.Prefer(outcome).To(HaveConcluded())
	if outcome.Succeeded() {
		t.Expect(outcome).To(BeDelivered())
	}
}

// loseEveryTime counts further POSTs of a modern client, and the GETs with which a legacy one tries to resume.
func loseEveryTime(t *harness.T) {
	const row = limits.MaxLostStreamRetries
	s := t.Client()
	retries := -1
	lose := func(in *inbound) {
		if in.Verb == http.MethodGet && in.Header.Get(lastEventID) == "" {
			s.Serve(in)
			return
		}
		if retries++; in.Verb == http.MethodPost && !t.Modern() {
			in.Raw(wire.Text(idleEvent(t, "id: first\nretry: 10")))
		}
		in.Raw(wire.Text(":\n\n"))
		in.End()
	}
	onNextCall(s, lose)
	s.On(http.MethodGet, lose)
	t.Sent("a stream that ends with no response, at every try")
	command := s.StartCall(nil)
	s.WaitFor(max(t.Patience(), t.Timeout()), func() bool { return command.Concluded() || retries >= maxTries })
	outcome, declared := command.AwaitFor(0), t.Limits().Int(row)
	if retries < 0 {
		t.Block("the call did not reach the server: %s", outcome)
	}
	t.Require(outcome).NotTo(HaveSucceeded(), "%s", outcome)
	if t.Limits().Has(row) {
		const miscounted = "%d further tries, where %d are declared"
		t.Require(retries).To(BeNumerically("<=", declared), miscounted, retries, declared)
		if outcome.Failed() {
			t.Require(retries).To(Equal(declared), miscounted, retries, declared)
		}
	}
	switch {
	case outcome.Failed():
		t.Measured(row, int64(retries), int64(retries+1), outcome.Brief())
		t.Observe("an error after %d further tries", retries)
	case retries >= maxTries:
		t.Measured(row, int64(retries), 0, "")
		t.NoBound("%d further tries", retries)
	default:
		t.Skip("after %d further tries %s; pass a longer --patience to look further", retries, outcome)
	}
}

var eventIDLimit = clientSize{
	Size: limit.Size{
		Row: limits.SSEMaxIDBytes, What: "an event id", Needs: resumable, Floor: 16, Ceiling: 16 * kib,
		Fix: "ignore an id field over a limit, since it is kept and sent back in a header",
	},
	// The limit on an event bounds its id too.
	optional: true,
	send: func(t *harness.T, n int) delivery {
		id := strings.Repeat("x", n)
		r := interrupt(t, idleEvent(t, "id: short\nretry: 10")+idleEvent(t, "id: "+id))
		if r.get == nil && n <= 16 {
			t.Skip("the client does not resume, which client/streams/resume reports")
		}
		p := delivery{outcome: r.outcome, summary: "the id was ignored"}
		if p.taken = r.get != nil && r.get.Header.Get(lastEventID) == id; p.taken {
			p.summary = "the id was sent back"
		}
		return p
	},
	behaviour: func(t *harness.T, p delivery) { t.Expect(p.outcome).To(BeDelivered()) },
}
