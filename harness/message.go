package harness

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
	Method                    string
	// EventID is the id of the SSE event that carried the message.
	EventID string
	At      time.Time
	version JSON
}

// IsResponse reports whether the message answers a request.
func (m Message) IsResponse() bool { return m.Method == "" && (m.Result.Exists() || m.Error.Exists()) }

// IsRequest reports whether the message asks for a response.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID.Exists() }

func (m *Message) markPrivate() {
	m.Whole.private, m.Params.private, m.Result.private, m.Error.private = true, true, true, true
}

func (m Message) isError() bool { return m.Error.Exists() && m.Error.Type() != "null" }

func (m Message) hasID() bool { return m.ID.Exists() && m.ID.Type() != "null" }

// parseFrame returns the messages in one line, body or event: none if it is not JSON-RPC, several if it is a batch.
func parseFrame(data []byte) (messages []Message, batch bool) {
	frame := JSON{Raw: bytes.TrimSpace(data)}
	if !frame.Raw.IsValid(lenient) {
		return nil, false
	}
	values := []JSON{frame}
	if batch = frame.Type() == "array"; batch {
		values = frame.Items()
	}
	for _, value := range values {
		if message := parseMessage(value.Raw); message.Method != "" || message.IsResponse() && (message.version.Exists() || message.ID.Exists()) {
			messages = append(messages, message)
		}
	}
	return messages, batch
}

func parseMessage(raw jsontext.Value) Message {
	m := Message{Whole: JSON{Raw: raw}, At: time.Now(), ID: JSON{path: "id"}, Params: JSON{path: "params"},
		Result: JSON{path: "result"}, Error: JSON{path: "error"}, version: JSON{path: "jsonrpc"}}
	m.Whole.each('{', func(name string, value jsontext.Value) {
		switch name {
		case "jsonrpc":
			m.version.Raw = value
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

// idKey is equal for two spellings of one id. Integers keep every digit.
func idKey(raw string) string {
	id := JSON{Raw: jsontext.Value(raw)}
	switch {
	case id.Type() == "string":
		return `"` + id.Text()
	case id.Type() == "number" && strings.ContainsAny(raw, ".eE"):
		return strconv.FormatFloat(id.Number(), 'f', -1, 64)
	}
	return raw
}
