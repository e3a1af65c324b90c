package asclient

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// What one case keeps of messages that it did not ask for, however many the target sends.
const (
	maxKeptMessages = 20_000
	maxKeptBytes    = 8 << 20
	// maxAsked is the number of the target's own requests that get an answer.
	maxAsked = 500
	// Of responses over smallResponse, only the latest maxResponseBytes stay whole.
	smallResponse    = 4 << 10
	maxResponseBytes = 24 << 20
)

// receive is the session's wire.Sink: it ties each event to the exchange that it belongs to.
func (s *Session) receive(generation int, event wire.Event) {
	if event.Kind != wire.Written {
		s.reading.RLock()
		defer s.reading.RUnlock()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if generation != s.dials {
		return
	}
	x, head := s.exchanges[event.Number], message.Reply{Status: event.Status, Header: event.Header}
	if s.logEvent(x, event); event.Kind == wire.Head {
		s.noteRedirect(head)
	}
	switch {
	case event.Kind == wire.Fault:
		s.fault = event.Reason
	case x != nil && event.Kind == wire.Head && s.holdBack(x, head):
	case x != nil && x.followStream(event):
	case event.Kind == wire.Data && (x != nil || event.Number == 0):
		s.receiveFrame(x, event)
	case x != nil:
		x.record(event)
	case event.Number != 0:
	case event.Kind == wire.Head && !s.holdBackOpening(head):
		s.opening = event
	case event.Kind == wire.Idle:
		s.idles = appendIdle(s.idles, event)
	case event.Kind == wire.Closed && s.closed == nil:
		s.closed, s.closedAt = &event, time.Now()
	}
	s.t.Loop.Wake()
}

// receiveFrame takes x as nil on a shared channel.
func (s *Session) receiveFrame(x *Exchange, event wire.Event) {
	if event.Truncated {
		s.t.Log.Add(verdict.Received, s.noiseText(x, event.Data, message.Long))
		if x = cmp.Or(x, s.claimant()); x != nil {
			x.oversized = true
		}
		return
	}
	// The body of an HTTP error belongs to HTTP: it may be anything, and counts only if it holds a JSON-RPC error.
	watched := x == nil || x.status < http.StatusMultipleChoices && x.id != ""
	messages, batch := message.ParseFrame(event.Data)
	if len(messages) == 0 {
		s.t.Log.Add(verdict.Received, s.noiseText(x, event.Data, message.Long))
		s.inspectBody(x, event.Data)
		s.receiveNoise(x, event.Data, watched)
		return
	}
	frame := message.JSON{Raw: event.Data}
	for i, m := range messages {
		if s.holdsContent(cmp.Or(x, s.askerOf(m)), m) {
			frame = frame.AsPrivate()
			messages[i].MarkPrivate()
			s.rememberContent(m)
		}
	}
	logLine := s.t.Log.Add(verdict.Received, s.server.shownAnswer(frame, cmp.Or(x, s.askerOf(messages[0])), message.Long))
	if watched && !s.provoked && (x == nil || !x.suspect) {
		s.t.Monitor().Frame(s.revision, frame, batch)
	}
	for _, m := range messages {
		if m.EventID, m.LogLine = event.EventID, logLine; m.IsResponse() {
			s.inspectFailure(cmp.Or(x, s.askerOf(m)), m)
		}
		if watched || !m.IsResponse() || m.Error.Exists() && (m.Version.Exists() ||
			message.Reply{Message: m, SentID: x.id}.EchoesID()) {
			s.t.Monitor().Message(monitor.Server, s.revision, m)
		}
		switch {
		case !m.IsResponse():
			s.receiveCall(x, m)
		case x == nil:
			s.route(m)
		case x.status < http.StatusMultipleChoices || m.Error.Get("code").IsInt():
			s.deliver(x, m, watched)
		default:
			s.receiveNoise(x, event.Data, false)
		}
	}
}

func (s *Session) receiveNoise(x *Exchange, data []byte, watched bool) {
	text := s.noiseText(x, bytes.TrimSpace(data), message.Short)
	if x != nil {
		x.body = cmp.Or(x.body, text)
	}
	if s.noise = cmp.Or(s.noise, text); text != "" && watched && (x == nil || !x.suspect) {
		s.t.Monitor().Noise(data, text)
	}
}

func (s *Session) receiveCall(x *Exchange, m message.Message) {
	s.inspectCall(x, m)
	if m.IsRequest() && !s.revision.Modern() && s.askedInAll < maxAsked && s.retained < maxKeptBytes {
		s.askedInAll++
		s.t.Loop.Post(func() { s.respond(m) })
	}
	if s.retained += len(m.Whole.Raw); len(s.inbox) < maxKeptMessages && s.retained < maxKeptBytes {
		s.inbox = append(s.inbox, m)
		if x != nil {
			x.calls = append(x.calls, m)
		}
	}
}

// askerOf returns the exchange whose id a response on a shared channel has, or nil.
func (s *Session) askerOf(response message.Message) *Exchange {
	asked := s.byID[message.IDKey(string(response.ID.Raw))]
	if !response.HasID() || len(asked) == 0 {
		return nil
	}
	if waiting := slices.IndexFunc(asked, func(x *Exchange) bool { return x.answers == 0 }); waiting >= 0 {
		return asked[waiting]
	}
	return asked[len(asked)-1]
}

// route finds the request that a response on a shared channel answers.
func (s *Session) route(response message.Message) {
	asker := s.askerOf(response)
	if s.checkSilence(asker); asker != nil {
		s.deliver(asker, response, true)
	} else if x := s.claimant(); x != nil {
		s.deliver(x, response, true)
	} else if !s.provoked {
		s.t.Monitor().Unpaired("a response to no request", response)
	}
}

// claimant picks the exchange for a response that names none. Once suspect input has been sent,
// only that may claim it: one bad line can draw several errors.
func (s *Session) claimant() *Exchange {
	s.unanswered = slices.DeleteFunc(s.unanswered, func(x *Exchange) bool { return x.answers > 0 && !x.batch || x.givenUp })
	for _, x := range s.unanswered {
		if x.suspect || !s.provoked && !x.routine {
			return x
		}
	}
	return nil
}

func (s *Session) deliver(x *Exchange, response message.Message, watched bool) {
	if x.answers == 0 && x.status < http.StatusMultipleChoices && !x.batch &&
		s.holdBack(x, message.Reply{Message: response, Limited: s.server.discovery.limitError.matches(response)}) {
		return
	}
	if x.answers++; x.answers == 1 {
		s.lastAnswer = time.Now()
		s.noteAnswer(x, response)
	}
	if !x.suspect && x.id != "" && (watched || response.Version.Exists()) {
		s.inspectAnswer(x, response)
	}
	if x.answers == 1 && !x.retired {
		x.responses = append(x.responses, response)
		s.makeRoom(x)
	} else if s.retained += len(response.Whole.Raw); !x.retired && s.retained < maxKeptBytes {
		x.responses = append(x.responses, response)
	}
}

// makeRoom empties the oldest large responses. Their id, and whether they were a result or which error, stay known.
func (s *Session) makeRoom(latest *Exchange) {
	size := func(x *Exchange) int { return len(x.responses[0].Whole.Raw) }
	if size(latest) <= smallResponse {
		return
	}
	s.large, s.largeBytes = append(s.large, latest), s.largeBytes+size(latest)
	for ; s.largeBytes > maxResponseBytes && len(s.large) > 1; s.large = s.large[1:] {
		oldest := s.large[0]
		s.largeBytes -= size(oldest)
		whole, body := oldest.responses[0], `"result":{}`
		if whole.IsError() {
			body = fmt.Sprintf(`"error":{"code":%d}`, whole.Error.Get("code").Int())
		}
		if len(whole.ID.Raw) <= smallResponse && whole.ID.Exists() {
			body += `,"id":` + string(whole.ID.Raw)
		}
		oldest.responses[0] = message.Parse([]byte("{" + body + "}"))
		oldest.responses[0].At = whole.At
	}
}
