package asserver

import (
	"bytes"
	"fmt"
	"net/http"

	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
)

// inspectFrame returns the messages in one line or body from a client.
func (s *ScriptedServer) inspectFrame(event listen.Event) []message.Message {
	frame := message.JSON{Raw: bytes.TrimSpace(event.Data)}
	if event.Truncated || !frame.Exists() && event.Verb != http.MethodPost {
		return nil
	}
	messages, batch := message.ParseFrame(frame.Raw)
	if len(messages) == 0 {
		s.monitor.Noise(frame.Raw, frame.Shown(message.Short))
	} else {
		s.monitor.Frame(s.revision, frame, batch)
	}
	return messages
}

// Inspect shows a message to the monitor, with the request or the id that it belongs to.
func (s *ScriptedServer) Inspect(in *Inbound) {
	if !in.Whole.Exists() {
		return
	}
	// A client for both eras opens in either dialect, and is held to the one that it has chosen.
	revision := s.revision
	if in.IsModern() {
		revision = max(revision, message.V20260728)
	} else if in.isOpening() {
		revision = min(revision, message.V20251125)
	}
	if in.Method == "initialize" {
		s.conversation.Greet(in.Params.Get("capabilities"))
		s.noteSession()
	}
	s.monitor.ClientCall(&s.conversation, in.Message)
	if s.monitor.Message(monitor.Client, revision, in.Message); in.IsResponse() {
		s.pairResponse(in)
	} else if in.IsRequest() && !in.isOpening() {
		s.checkID(in)
	}
}

func (in *Inbound) isOpening() bool {
	return in.Method == "initialize" || in.Method == "server/discover"
}

// checkID holds a legacy client to ids that are new in the session, and a modern one to ids that are not in use.
func (s *ScriptedServer) checkID(in *Inbound) {
	scope := in.Link
	if !scope.Shared {
		if scope = &s.session; s.givenAgain {
			return
		}
	}
	key := in.Header.Get(message.HeaderSession) + " " + message.IDKey(string(in.ID.Raw))
	if earlier := scope.ids[key]; earlier != nil {
		if inUse := !earlier.answered && !earlier.Abandoned(); inUse || !s.revision.Modern() && !s.provoked {
			text := fmt.Sprintf("%s and %s both have the id %s", earlier.Describe(), in.Describe(),
				in.ID.Shown(message.Short))
			s.monitor.Report(monitor.Pairing, "an id used twice", text)
		}
	}
	if scope.ids == nil {
		scope.ids = map[string]*Inbound{}
	}
	scope.ids[key] = in
}

func (s *ScriptedServer) pairResponse(in *Inbound) {
	question := s.questions[message.IDKey(string(in.ID.Raw))]
	if question == nil {
		// An error with no id is JSON-RPC's answer to input that cannot be read.
		if in.HasID() && len(s.questions) == 0 && !s.provoked || !in.HasID() && !in.IsError() {
			s.monitor.Unpaired("a response to no request", in.Message)
		}
		return
	}
	if question.Answers = append(question.Answers, in.Message); len(question.Answers) > 1 {
		s.monitor.Unpaired("a second response to one request", in.Message)
	}
	s.monitor.Result(s.revision, question.method, in.Result)
}

func (s *ScriptedServer) noteSession() {
	s.givenAgain = s.givenAgain || s.given != nil && *s.given == s.SessionID
	s.given = new(s.SessionID)
}

// ForgetSession says that a new process of the client comes next, which may use the ids of the last.
func (s *ScriptedServer) ForgetSession() {
	s.session, s.given, s.givenAgain, s.conversation = Link{}, nil, false, monitor.Conversation{}
}
