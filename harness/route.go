package harness

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"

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
func (s *Session) receive(event wire.Event) {
	if event.Kind != wire.Written {
		s.reading.RLock()
		defer s.reading.RUnlock()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	x := s.exchanges[event.Number]
	if event.Kind == wire.Idle && s.t.askedForContent.Load() && len(event.Data) > 0 {
		s.t.log.add("received", withheld(len(event.Data)))
	} else if event.Kind != wire.Data {
		s.t.log.received(event)
	}
	switch {
	case event.Kind == wire.Fault:
		s.fault = event.Reason
	case event.Kind == wire.Data && (x != nil || event.Number == 0):
		s.receiveFrame(x, event)
	case x != nil:
		x.record(event)
	case event.Number != 0:
	case event.Kind == wire.Head:
		s.opening = event
	case event.Kind == wire.Idle:
		s.idles = appendIdle(s.idles, event)
	case event.Kind == wire.Closed && s.closed == nil:
		s.closed, s.closedAt = &event, time.Now()
	}
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// receiveFrame takes x as nil on a shared channel.
func (s *Session) receiveFrame(x *Exchange, event wire.Event) {
	if event.Truncated {
		s.t.log.add("received", s.noiseText(x, event.Data, longExcerpt))
		if x = cmp.Or(x, s.claimant()); x != nil {
			x.oversized = true
		}
		return
	}
	// The body of an HTTP error belongs to HTTP: it may be anything, and is used only if it holds a JSON-RPC error.
	watched := x == nil || x.status < http.StatusMultipleChoices && x.id != ""
	messages, batch := parseFrame(event.Data)
	if len(messages) == 0 {
		s.t.log.add("received", s.noiseText(x, event.Data, longExcerpt))
		s.receiveNoise(x, event.Data, watched)
		return
	}
	frame := JSON{Raw: event.Data}
	for i, message := range messages {
		if s.holdsContent(cmp.Or(x, s.askerOf(message)), message) {
			frame.private = true
			messages[i].markPrivate()
			s.rememberContent(message)
		}
	}
	s.t.log.add("received", frame.shown(longExcerpt))
	if watched && !utf8.Valid(event.Data) && !s.provoked && (x == nil || !x.suspect) {
		s.report(Encoding, "a message is not valid UTF-8: %s", frame.shown(shortExcerpt))
	}
	if watched && batch && s.revision != V20250326 && !s.provoked && (x == nil || !x.suspect) {
		s.report(Envelope, "a batch, which this revision does not have: %s", frame.shown(shortExcerpt))
	}
	for _, message := range messages {
		message.EventID = event.EventID
		if watched || !message.IsResponse() {
			s.inspect(message)
		}
		switch {
		case !message.IsResponse():
			s.receiveCall(x, message)
		case x == nil:
			s.route(message)
		case x.status < http.StatusMultipleChoices || message.Error.Get("code").IsInt():
			s.deliver(x, message, watched)
		default:
			s.receiveNoise(x, event.Data, false)
		}
	}
}

func (s *Session) receiveNoise(x *Exchange, data []byte, watched bool) {
	text := s.noiseText(x, bytes.TrimSpace(data), shortExcerpt)
	if x != nil {
		x.body = cmp.Or(x.body, text)
	}
	if s.noise = cmp.Or(s.noise, text); text != "" && watched && (x == nil || !x.suspect) {
		s.t.reportKind(Framing, firstWords(text), "this is not a JSON-RPC message: "+text)
	}
}

func (s *Session) receiveCall(x *Exchange, message Message) {
	if message.IsRequest() && !s.revision.Modern() && s.askedInAll < maxAsked && s.retained < maxKeptBytes {
		s.asked, s.askedInAll = append(s.asked, message), s.askedInAll+1
	}
	if s.retained += len(message.Whole.Raw); len(s.inbox) < maxKeptMessages && s.retained < maxKeptBytes {
		s.inbox = append(s.inbox, message)
		if x != nil {
			x.calls = append(x.calls, message)
		}
	}
}

// askerOf returns the exchange whose id a response on a shared channel has, or nil.
func (s *Session) askerOf(response Message) *Exchange {
	asked := s.byID[idKey(string(response.ID.Raw))]
	if !response.hasID() || len(asked) == 0 {
		return nil
	}
	if waiting := slices.IndexFunc(asked, func(x *Exchange) bool { return x.answers == 0 }); waiting >= 0 {
		return asked[waiting]
	}
	return asked[len(asked)-1]
}

// route finds the request that a response on a shared channel answers.
func (s *Session) route(response Message) {
	if x := s.askerOf(response); x != nil {
		s.deliver(x, response, true)
	} else if x := s.claimant(); x != nil {
		s.deliver(x, response, true)
	} else if !s.provoked {
		s.report(Pairing, "a response to no request: %s", response.Whole.shown(shortExcerpt))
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

func (s *Session) deliver(x *Exchange, response Message, watched bool) {
	if x.answers++; x.answers == 1 {
		s.lastAnswer = time.Now()
	}
	if watched && !x.suspect {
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
		if whole.isError() {
			body = fmt.Sprintf(`"error":{"code":%d}`, whole.Error.Get("code").Int())
		}
		if len(whole.ID.Raw) <= smallResponse && whole.ID.Exists() {
			body += `,"id":` + string(whole.ID.Raw)
		}
		oldest.responses[0] = parseMessage([]byte("{" + body + "}"))
		oldest.responses[0].At = whole.At
	}
}
