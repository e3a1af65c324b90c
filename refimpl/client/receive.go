package client

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/client/internal/skim"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// maxDepthSetting is the highest json_max_depth that takes effect.
const maxDepthSetting = 200

func (c *Client) maxDepth() int { return min(c.limit(limits.JSONMaxDepth), maxDepthSetting) }

// receive handles one frame, and reports whether it was a valid message. owner is the request on whose own stream it
// came, or nil. The frame must not be reused.
func (s *session) receive(frame []byte, owner *call) bool {
	if !protocol.WithinDepth(frame, s.client.maxDepth()) {
		s.reject(skim.Frame(frame), owner, s.client.over(ErrInvalidResponse, limits.JSONMaxDepth))
		return false
	}
	var batch []jsontext.Value
	if s.version() != protocol.Version20250326 || jsontext.Value(frame).Kind() != '[' ||
		json.Unmarshal(frame, &batch) != nil {
		return s.dispatch(frame, owner)
	}
	valid := true
	for _, member := range batch {
		valid = s.dispatch(member, owner) && valid
	}
	return valid
}

func (s *session) dispatch(frame []byte, owner *call) bool {
	message, fault := protocol.Decode(frame)
	switch {
	case fault != nil:
		s.reject(skim.Frame(frame), owner, because(ErrInvalidResponse, "%s", fault.Message))
		return false
	case message.IsResponse():
		return s.resolve(message, owner)
	case message.IsRequest():
		s.serve(message)
	default:
		s.notice(message, owner)
	}
	return true
}

// awaiting finds the request with an id. A stream that belongs to one request cannot speak for another.
func (s *session) awaiting(id protocol.ID, owner *call) *call {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.calls[id]; found != nil && (owner == nil || owner == found) && !found.finished() {
		return found
	}
	return nil
}

// reject drops a frame that cannot be read, and fails the request that it seems to answer.
func (s *session) reject(outline skim.Outline, owner *call, reason error) {
	s.dropped(reason.Error(), protocol.Message{ID: protocol.ID(outline.ID)})
	if found := s.awaiting(protocol.ID(outline.ID), owner); found != nil && !outline.HasMethod {
		found.finish(nil, reason)
	}
}

func (s *session) dropped(reason string, message protocol.Message) {
	attributes := []any{"reason", reason}
	if message.ID != "" {
		attributes = append(attributes, "id", excerpt(string(message.ID)))
	}
	if message.Error != nil {
		attributes = append(attributes, "code", message.Error.Code)
	}
	s.client.options.Logger.Warn("dropped a frame", attributes...)
}

func (s *session) resolve(response protocol.Message, owner *call) bool {
	found := s.awaiting(response.ID, owner)
	if response.ID == "" && response.Error != nil {
		found = owner
	}
	switch {
	case found == nil:
		s.dropped("no request awaits this response", response)
	case response.Error != nil:
		found.finish(nil, response.Error)
	default:
		found.finish(response.Result, nil)
	}
	return found != nil
}

func (s *session) notice(message protocol.Message, owner *call) {
	switch message.Method {
	case "notifications/progress":
		s.progress(message.Params, owner)
		return
	case "notifications/cancelled":
		s.cancelled(message.Params, owner)
		return
	}
	var change protocol.ChangeParams
	if message.Params != nil && json.Unmarshal(message.Params, &change) != nil {
		s.dropped("the params of a notification are malformed", message)
		return
	}
	s.client.invalidate(message.Method)
	notification := Notification{message.Method, message.Params}
	if id := change.Meta.SubscriptionID; id != "" && s.version().Modern() {
		if found := s.awaiting(id, owner); found != nil && found.onEvent != nil {
			found.onEvent(notification)
		} else {
			s.dropped("no subscription has this id", protocol.Message{ID: id})
		}
		return
	}
	if owner != nil && owner.forward != nil {
		owner.forward(notification)
	} else if relay := s.client.options.Relay; relay != nil {
		relay.Notify(notification)
	} else if !s.broadcast(notification) && s.client.options.OnNotification != nil {
		s.client.options.OnNotification(notification)
	}
}

// cancelled ends a subscription of a modern server, or the answering of a legacy server's request.
func (s *session) cancelled(params jsontext.Value, owner *call) {
	var cancellation protocol.CancelledParams
	if json.Unmarshal(params, &cancellation) != nil {
		return
	}
	if found := s.awaiting(cancellation.RequestID, owner); found != nil && found.onEvent != nil {
		found.finish(jsontext.Value("{}"), nil)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if stop := s.questions[cancellation.RequestID.Canonical()]; stop != nil {
		stop()
	}
}

// progressMeter counts a request's progress notifications in windows of one second.
type progressMeter struct {
	mu          sync.Mutex
	windowStart time.Time
	inWindow    int
}

func (m *progressMeter) admit(perSecond int) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if now := time.Now(); now.Sub(m.windowStart) >= time.Second {
		m.windowStart, m.inWindow = now, 0
	}
	m.inWindow++
	return m.inWindow <= perSecond
}

// progress decodes no more than the token of a notification that is over the rate.
func (s *session) progress(params jsontext.Value, owner *call) {
	var addressed struct {
		Token protocol.ID `json:"progressToken"`
	}
	if json.Unmarshal(params, &addressed) != nil {
		return
	}
	found := s.awaiting(addressed.Token, owner)
	if found == nil || !found.meter.admit(s.client.limit(limits.MaxProgressRatePerSecond)) {
		return
	}
	var report protocol.ProgressParams
	if found.forward != nil {
		found.forward(Notification{"notifications/progress", params})
	} else if found.onProgress != nil && json.Unmarshal(params, &report) == nil {
		found.onProgress(report)
	}
}

// serve answers a request from a legacy server. Reading pauses while max_in_flight_requests are being answered.
func (s *session) serve(question protocol.Message) {
	if !s.version().Legacy() {
		s.dropped("the server sent a request outside a legacy session", question)
		return
	}
	select {
	case s.answering <- struct{}{}:
	case <-s.ctx.Done():
		return
	}
	ctx, stop := context.WithCancel(s.ctx)
	id := question.ID.Canonical()
	s.mu.Lock()
	s.questions[id] = stop
	s.mu.Unlock()
	go func() {
		defer func() { <-s.answering }()
		defer stop()
		frame := s.answerFrame(ctx, question)
		s.mu.Lock()
		delete(s.questions, id)
		s.mu.Unlock()
		if ctx.Err() == nil && s.post(s.ctx, frame) != nil {
			s.dropped("the answer could not be sent", question)
		}
	}()
}

func (s *session) answerFrame(ctx context.Context, question protocol.Message) []byte {
	answer, err := jsontext.Value("{}"), error(nil)
	switch relay := s.client.options.Relay; {
	case question.Method == "ping":
	case relay != nil:
		answer, err = relay.Answer(ctx, question.Method, question.Params)
	default:
		answer, err = s.answerRequest(ctx, question)
	}
	if err == nil {
		if frame, err := protocol.EncodeResult(question.ID, answer); err == nil {
			return frame
		}
	}
	if refused, ok := errors.AsType[refusal](err); ok {
		return protocol.EncodeError(question.ID, protocol.Errorf(refused.code, "%s", refused.reason))
	}
	if failure, ok := errors.AsType[*protocol.Error](err); ok {
		return protocol.EncodeError(question.ID, failure)
	}
	return protocol.EncodeError(question.ID, protocol.Errorf(protocol.CodeInternalError, "Internal error"))
}
