package asclient

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const slowToParseBytes = 64 << 10

// Exchange is one message that was sent, and all that came of it. Its fields are guarded by the session's lock.
type Exchange struct {
	session *Session
	number  int
	method  string
	id      string
	sent    string
	size    int64
	started time.Time

	request *Request

	suspect, routine, batch     bool
	givenUp, retired, oversized bool
	// private is set if the answer may hold a user's content.
	private bool
	// patient is set if the request is sent again after a rate limit, and idSpent if that has answered its id.
	patient, idSpent bool
	// step is set for a request that the user has written, which has side effects and holds their values.
	step bool
	// takenForIgnored is set if its quiet period runs on behind later cases.
	takenForIgnored bool

	attempt
	resumption resumption
}

// attempt is what has come of sending a message once.
type attempt struct {
	// logLine is that of the response's head, or else of the message itself.
	logLine   int
	written   time.Time
	writeFail string
	status    int
	header    http.Header
	headAt    time.Time
	statuses  []int
	body      string
	answers   int
	responses []message.Message
	calls     []message.Message
	idles     []Idle
	end       *wire.Event
	endedAt   time.Time
	closedAt  time.Time
}

func (x *Exchange) record(event wire.Event) {
	now := time.Now()
	switch event.Kind {
	case wire.Written:
		x.written, x.writeFail, x.session.lastWritten = now, event.Reason, now
	case wire.Head:
		if x.statuses = append(x.statuses, event.Status); x.status == 0 {
			x.status, x.header, x.headAt = event.Status, event.Header, now
		}
	case wire.Idle:
		x.idles = appendIdle(x.idles, event)
	case wire.Closed:
		x.closedAt = now
		fallthrough
	case wire.End, wire.Unfit:
		if x.end == nil {
			x.end, x.endedAt = &event, now
		}
	}
}

// retire frees what a finished case no longer needs. The id stays known, so that a late response is recognised.
func (x *Exchange) retire() {
	x.retired, x.request, x.responses, x.calls, x.header = true, nil, nil, nil, nil
}

func (x *Exchange) perRequest() bool { return x.session.transport.PerRequest() }

func (x *Exchange) concluded() bool {
	if x.answers > 0 || x.oversized || x.end != nil || x.session.closed != nil {
		return true
	}
	return !x.perRequest() && x.id == "" && !x.suspect && !x.written.IsZero()
}

// deadline moves on while other requests are being answered, so that a long queue is not taken for a hang.
func (x *Exchange) deadline() time.Time {
	s := x.session
	since := slices.MaxFunc([]time.Time{x.started, x.written, s.lastAnswer, s.throttle.until}, time.Time.Compare)
	if x.written.IsZero() && s.lastWritten.After(since) && !x.perRequest() {
		since = s.lastWritten // The message still waits behind others that the target is taking.
	}
	wait := s.t.Timeout() + x.sizeAllowance() + x.resumption.waited
	if s.lastAnswer.IsZero() && s.transport == wire.Stdio {
		wait += s.server.instance.StartupAllowance()
	}
	return since.Add(wait)
}

func (x *Exchange) sizeAllowance() time.Duration {
	return x.session.t.Pace.BeforeHang(x.size, x.session.t.Timeout())
}

// Over reports whether Await would return at once.
func (x *Exchange) Over() bool { return x.session.holds(x.concluded) }

// Await waits for the answer until the timeout.
func (x *Exchange) Await() message.Reply {
	if x.routine {
		return x.conclude(x.session.awaitPlain(x.deadline, x.concluded))
	}
	x.session.waitUntil(x.deadline, x.concluded)
	return x.conclude(x.session.timedOut())
}

// AwaitFor waits for the answer at most that long. The exchange can be awaited again.
func (x *Exchange) AwaitFor(wait time.Duration) message.Reply {
	x.session.waitFor(wait, x.concluded)
	return x.reply("no response")
}

// AwaitHead waits for the HTTP status and header, for a stream that may stay open.
func (x *Exchange) AwaitHead() message.Reply {
	x.session.waitUntil(x.deadline, func() bool {
		return x.concluded() || x.status == http.StatusOK && x.streaming()
	})
	return x.reply("no response")
}

// AwaitWritten waits until the target has taken the whole message, and reports whether it did.
func (x *Exchange) AwaitWritten(wait time.Duration) bool {
	x.session.waitFor(wait, func() bool { return !x.written.IsZero() || x.end != nil || x.session.closed != nil })
	return x.session.holds(func() bool { return !x.written.IsZero() && x.writeFail == "" })
}

// AwaitEnd waits for the end of the reply channel and reports whether it came.
func (x *Exchange) AwaitEnd(wait time.Duration) bool {
	return x.session.waitFor(wait, func() bool { return x.end != nil || x.session.closed != nil })
}

// AwaitClose waits for the target to close a held connection or a shared channel, and returns when it did.
func (x *Exchange) AwaitClose(wait time.Duration) (at time.Time, closed bool) {
	closed = x.session.waitFor(wait, func() bool {
		at = cmp.Or(x.closedAt, x.session.closedAt)
		return !at.IsZero()
	})
	return at, closed
}

// Settle waits for the answer to input that the target may ignore. On a shared channel it does not wait out the
// timeout: silence is certain enough after a quiet period and two later requests that have been answered.
func (x *Exchange) Settle() message.Reply {
	s := x.session
	// Where messages are framed for it, a server may parse a long one beside the later ones, which then prove nothing.
	if x.perRequest() || x.size >= slowToParseBytes && (s.transport == wire.SSE || s.transport == wire.WebSocket) {
		return x.Await()
	}
	// Nothing follows the input at first, since a size limit might count those bytes as well.
	s.waitUntil(x.deadline, func() bool { return x.concluded() || !x.written.IsZero() })
	x.waitQuietly(s.t.Quiet()/2 + min(time.Since(x.started), s.t.Timeout()))
	if x.overtaken() {
		// A server with several workers may still be parsing a large input after it has answered a later one.
		wait := s.t.Quiet()/2 + min(time.Since(x.started)/2, s.t.Timeout()) + s.t.Pace.BeforeSilence(x.size, s.t.Timeout())
		if !x.waitQuietly(wait) {
			s.t.Pace.Dropped(x.size)
		}
		return x.awaitNextReply()
	}
	return x.conclude(noResponseAtAll)
}

const noResponseAtAll = "no response, nor to the next request"

// awaitNextReply waits only until the next request has been answered.
func (x *Exchange) awaitNextReply() message.Reply {
	switch {
	case x.perRequest():
		return x.Await()
	case x.overtaken():
		return x.conclude("no response; the next request was answered")
	}
	return x.conclude(noResponseAtAll)
}

// overtaken reports whether this exchange or a later request has come to an end.
func (x *Exchange) overtaken() bool {
	s := x.session
	if s.holds(x.concluded) {
		return true
	}
	later := s.Start(routine(s.Control()))
	s.stuck = s.awaitPlain(func() time.Time { return later.deadline().Add(x.sizeAllowance()) },
		func() bool { return x.concluded() || later.concluded() })
	return s.stuck == ""
}

// Abort drops the reply channel, where the transport has one for each request.
func (x *Exchange) Abort() {
	x.session.conn.Abort(x.number)
	x.session.mu.Lock()
	defer x.session.mu.Unlock()
	x.givenUp = true
}

// Cancel cancels the request in the way that its transport and revision prescribe.
func (x *Exchange) Cancel() {
	if s := x.session; !x.perRequest() || !s.revision.Modern() {
		s.Do(s.Notification("notifications/cancelled", message.Object{"requestId": message.JSON{Raw: []byte(x.id)}}))
		return
	}
	x.session.t.Log.Add(verdict.Note, "closed the stream of request "+x.id)
	x.Abort()
}

// Withdraw cancels a request that has served its purpose, unless it is over.
// Unlike Cancel, it leaves the case's last reply as it is.
func (x *Exchange) Withdraw() {
	if !x.session.holds(x.concluded) {
		x.session.t.Aside(x.Cancel)
	}
}

func (x *Exchange) streaming() bool { return wire.IsEventStream(x.header) }

func (x *Exchange) conclude(silence string) message.Reply {
	x.session.mu.Lock()
	x.givenUp = x.answers == 0
	x.session.mu.Unlock()
	return x.reply(silence)
}

func (x *Exchange) reply(silence string) message.Reply {
	s := x.session
	s.mu.Lock()
	r := message.Reply{Message: message.Parse(nil), Status: x.status, Header: x.header, SentID: x.id, Sent: x.sent,
		WaitedOut: x.patient}
	r.Outcome, r.Detail = x.outcome(silence)
	if r.At = cmp.Or(x.headAt, x.endedAt, r.At); len(x.responses) > 0 {
		r.Message, r.Limited = x.responses[0], s.server.discovery.limitError.matches(x.responses[0])
	} else {
		r.Body, r.LogLine = x.body, x.logLine
	}
	if x.status == 0 && s.refusedOpening() {
		r.Status, r.Header = s.opening.Status, s.opening.Header
	}
	end := cmp.Or(x.end, s.closed, &wire.Event{})
	r.TransportCode, r.Trailer = end.Status, end.Header
	resumption := x.resumption
	s.mu.Unlock()
	switch {
	case end.Kind == wire.Unfit:
		s.t.Skip("%s", end.Reason)
	case resumption.putOff && x.id != "":
		s.t.Block("the server closed a stream, to be resumed after %s; pass a longer --patience", resumption.retry)
	}
	s.skipIfGuarded(x, r)
	if r.Elapsed = r.At.Sub(x.started); !x.routine {
		s.t.Saw(r)
	}
	if r.Outcome == message.Served {
		s.t.Pace.Served(x.size, r.Elapsed)
	}
	return r
}

func (x *Exchange) outcome(silence string) (message.Outcome, string) {
	closed := x.session.closed
	switch {
	case len(x.responses) > 0 && x.responses[0].IsError():
		return message.Errored, ""
	case len(x.responses) > 0:
		return message.Served, ""
	case x.oversized:
		return message.Garbled,
			"a message of over " + humanize.IBytes(wire.MaxFrameBytes) + ", which the harness does not read"
	case x.status >= http.StatusMultipleChoices, closed != nil && x.session.refusedOpening():
		return message.Rejected, ""
	case x.end != nil && x.end.Refusal != "":
		return message.Rejected, x.end.Refusal
	case closed != nil && closed.Refusal != "":
		return message.Rejected, closed.Refusal
	case closed != nil:
		return message.Closed, x.session.closure()
	case x.end != nil && (x.end.Kind == wire.Closed || x.end.Reason != ""):
		return message.Closed, message.ClosedWith(x.end.Reason)
	case x.end != nil && x.streaming() && x.id != "":
		return message.Silent, "an event stream that ended with no response" + x.resumption.refusal
	case x.end != nil && x.body != "" && x.id != "":
		return message.Garbled, fmt.Sprintf("HTTP %d with a body that is not a JSON-RPC response", x.status)
	case x.concluded():
		return message.Accepted, strings.TrimPrefix(fmt.Sprintf("HTTP %d", x.status), "HTTP 0")
	case x.streaming():
		return message.Silent, "an open event stream with " + silence
	}
	return message.Silent, silence
}
