package harness

import (
	"bytes"
	"cmp"
	"net/http"
	"unicode/utf8"

	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/shape"
)

// inspectFrame returns the messages in one line or body from a client.
func (s *Stage) inspectFrame(event listen.Event) []Message {
	t := s.t
	data := bytes.TrimSpace(event.Data)
	if event.Truncated || len(data) == 0 && event.Verb != http.MethodPost {
		return nil
	}
	messages, batch := parseFrame(data)
	switch text := excerpt(data, shortExcerpt); {
	case len(messages) == 0:
		t.report(Framing, "this is not a JSON-RPC message: %s", cmp.Or(text, "an empty body"))
	case !utf8.Valid(data):
		t.report(Encoding, "a message is not valid UTF-8: %s", text)
	case batch && t.revision != V20250326:
		t.report(Envelope, "a batch, which this revision does not have: %s", text)
	}
	return messages
}

func (s *Stage) inspect(in *Inbound) {
	t := s.t
	if !in.Whole.Exists() {
		return
	}
	if flaw := envelopeFlaw(in.Message); flaw != "" {
		t.reportKind(Envelope, flaw, flaw+": "+excerpt(in.Whole.Raw, shortExcerpt))
	}
	if in.IsResponse() {
		s.inspectResponse(in)
		return
	}
	// A client for both eras opens in either dialect, and is held to the one that it has chosen.
	revision := t.revision
	if in.modern() {
		revision = max(revision, V20260728)
	} else if in.isOpening() {
		revision = min(revision, V20251125)
	}
	if client, server := shape.Sender(string(revision), in.Method); server && !client {
		t.reportKind(Direction, in.Method, "the client sent "+in.Describe())
	} else {
		t.reportShapes("the params of "+in.Describe(), in.Params, shape.Params(string(revision), in.Method, in.Params.Raw))
	}
	if in.IsRequest() && !in.isOpening() {
		s.inspectID(in)
	}
}

func (in *Inbound) isOpening() bool {
	return in.Method == "initialize" || in.Method == "server/discover"
}

// inspectID holds a legacy client to ids that are new in the session, and a modern one to ids that are not in use.
func (s *Stage) inspectID(in *Inbound) {
	scope := in.Link
	if !scope.Shared {
		scope = &s.session
	}
	key := in.Header.Get(HeaderSession) + " " + idKey(string(in.ID.Raw))
	if earlier := scope.ids[key]; earlier != nil && (!earlier.answered && !earlier.Abandoned() || !s.t.Modern() && !s.provoked) {
		s.t.report(Pairing, "%s and %s both have the id %s", earlier.Describe(), in.Describe(), excerpt(in.ID.Raw, shortExcerpt))
	}
	if scope.ids == nil {
		scope.ids = map[string]*Inbound{}
	}
	scope.ids[key] = in
}

func (s *Stage) inspectResponse(in *Inbound) {
	t, text := s.t, excerpt(in.Whole.Raw, shortExcerpt)
	question := s.questions[idKey(string(in.ID.Raw))]
	if question == nil {
		// An error with no id is JSON-RPC's answer to input that cannot be read.
		if in.hasID() && len(s.questions) == 0 && !s.provoked || !in.hasID() && !in.isError() {
			t.report(Pairing, "a response to no request: %s", text)
		}
		return
	}
	if question.Answers = append(question.Answers, in.Message); len(question.Answers) > 1 {
		t.report(Pairing, "a second response to one request: %s", text)
	}
	if in.Result.Type() == "object" {
		t.reportShapes("the result of "+question.method, in.Result, shape.Result(string(t.revision), question.method, in.Result.Raw))
	}
}
