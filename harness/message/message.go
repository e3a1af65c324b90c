// Package message is what either end reads: JSON, JSON-RPC messages, replies, revisions, and what a client tells its
// application. It reads leniently and keeps every byte, so that a flaw can be judged. It touches nothing but its arguments.
package message

import (
	"bytes"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Message is a JSON-RPC message from the target, as far as it could be read.
type Message struct {
	Whole                     JSON
	ID, Params, Result, Error JSON
	// Version is the member "jsonrpc".
	Version JSON
	Method  string
	// EventID is the id of the SSE event that carried the message.
	EventID string
	At      time.Time
	// LogLine is the number of the line that tells of it in the wire log, or 0.
	LogLine int
}

// IsResponse reports whether the message answers a request.
func (m Message) IsResponse() bool { return m.Method == "" && (m.Result.Exists() || m.Error.Exists()) }

// IsRequest reports whether the message asks for a response.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID.Exists() }

// MarkPrivate says that the message may hold a user's content, which a report must then withhold.
func (m *Message) MarkPrivate() {
	m.Whole.private, m.Params.private, m.Result.private, m.Error.private = true, true, true, true
}

// IsError reports whether the message has an error that is not null.
func (m Message) IsError() bool { return m.Error.Exists() && m.Error.Type() != "null" }

// HasID reports whether the message has an id that is not null.
func (m Message) HasID() bool { return m.ID.Exists() && m.ID.Type() != "null" }

// ParseFrame returns the messages in one line, body or event: none if it is not JSON-RPC, several if it is a batch.
func ParseFrame(data []byte) (messages []Message, batch bool) {
	frame := JSON{Raw: bytes.TrimSpace(data)}
	if !frame.Valid() {
		return nil, false
	}
	values := []JSON{frame}
	if batch = frame.Type() == "array"; batch {
		values = frame.Items()
	}
	for _, value := range values {
		if message := Parse(value.Raw); message.Method != "" ||
			message.IsResponse() && (message.Version.Exists() || message.ID.Exists()) {
			messages = append(messages, message)
		}
	}
	return messages, batch
}

// Parse reads the members of one message. Those that it lacks are absent.
func Parse(raw jsontext.Value) Message {
	m := Message{Whole: JSON{Raw: raw}, At: time.Now(), ID: JSON{path: "id"}, Params: JSON{path: "params"},
		Result: JSON{path: "result"}, Error: JSON{path: "error"}, Version: JSON{path: "jsonrpc"}}
	m.Whole.each('{', func(name string, value jsontext.Value) {
		switch name {
		case "jsonrpc":
			m.Version.Raw = value
		case "id":
			m.ID.Raw = value
		case "method":
			m.Method = JSON{Raw: value}.Text()
		case "params":
			m.Params.Raw = value
		case "result":
			m.Result.Raw = value
		case "error":
			m.Error.Raw = value
		}
	})
	return m
}

// SameID reports whether two values are spellings of one id.
func SameID(a, b JSON) bool { return IDKey(string(a.Raw)) == IDKey(string(b.Raw)) }

// IDKey is equal for two spellings of one id. Integers keep every digit.
func IDKey(raw string) string {
	id := JSON{Raw: jsontext.Value(raw)}
	switch {
	case id.Type() == "string":
		return `"` + id.Text()
	case id.Type() == "number" && strings.ContainsAny(raw, ".eE"):
		return strconv.FormatFloat(id.Number(), 'f', -1, 64)
	}
	return raw
}
