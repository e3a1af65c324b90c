package protocol

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/internal/jsonspan"
)

// ID is a request id or a progress token, held as its JSON text so that no digit or escape is lost.
// The zero ID is absent.
type ID string

const nullID ID = "null"

// MarshalJSON writes the id, or null if it is absent.
func (id ID) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(id, nullID)), nil }

// UnmarshalJSON accepts a string or an integer of any size.
func (id *ID) UnmarshalJSON(data []byte) error {
	if *id = parseID(data); *id == "" {
		return errors.New("must be a string or an integer")
	}
	return nil
}

// Canonical returns one spelling for all those of the same id, such as "a" and "\u0061".
func (id ID) Canonical() ID {
	if !strings.Contains(string(id), `\`) {
		return id
	}
	value := jsontext.Value(id)
	if value.Canonicalize() != nil {
		return id
	}
	return ID(value)
}

func parseID(value jsontext.Value) ID {
	if kind := value.Kind(); kind == '"' || kind == '0' && !bytes.ContainsAny(value, ".eE") {
		return ID(value)
	}
	return ""
}

// Message is a decoded request, notification or response. Params and Result share memory with the input.
type Message struct {
	ID     ID
	Method string
	Params jsontext.Value
	// Meta is the member _meta of Params.
	Meta jsontext.Value
	// Result or Error is set in a response, and neither in any other message.
	Result jsontext.Value
	Error  *Error
}

// IsResponse reports whether the message answers a request.
func (m Message) IsResponse() bool { return m.Result != nil || m.Error != nil }

// IsRequest reports whether the message expects a response.
func (m Message) IsRequest() bool { return m.ID != "" && !m.IsResponse() }

type envelope struct {
	JSONRPC jsonspan.Span `json:"jsonrpc"`
	ID      jsonspan.Span `json:"id"`
	Method  jsonspan.Span `json:"method"`
	Params  paramsSpan    `json:"params"`
	Result  jsonspan.Span `json:"result"`
	Error   jsonspan.Span `json:"error"`
}

// paramsSpan also locates _meta, which spares each request a pass over its params.
type paramsSpan struct{ whole, meta jsonspan.Span }

func (p *paramsSpan) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	p.whole, p.meta, err = jsonspan.WithMember(dec, "_meta")
	return err
}

// Decode reads one message. With an error, the message holds the id if one could be recovered.
// Check untrusted input with WithinDepth first.
func Decode(data []byte) (Message, *Error) {
	var members envelope
	if err := json.Unmarshal(data, &members); err != nil {
		return diagnose(data)
	}
	message := Message{ID: parseID(members.ID.In(data))}
	if version, _ := unquote(members.JSONRPC.In(data)); version != "2.0" {
		return message, invalid(`jsonrpc must be "2.0"`)
	}
	if members.Method.In(data) == nil {
		return decodeResponse(message, members.Result.In(data), members.Error.In(data))
	}
	if members.ID.In(data) != nil && message.ID == "" {
		return message, invalid("id must be a string or an integer")
	}
	var isString bool
	if message.Method, isString = unquote(members.Method.In(data)); !isString {
		return message, invalid("method must be a string")
	}
	switch params := members.Params.whole.In(data); params.Kind() {
	case '{':
		message.Params, message.Meta = params, members.Params.meta.In(data)
	case 'n', jsontext.KindInvalid:
	default:
		return message, invalid("params must be an object")
	}
	return message, nil
}

func decodeResponse(message Message, result, failure jsontext.Value) (Message, *Error) {
	switch {
	case result == nil && failure == nil:
		return message, invalid("method is missing")
	case result != nil && failure != nil:
		return Message{}, invalid("a response has a result or an error, not both")
	case result != nil:
		message.Result = result
	case json.Unmarshal(failure, &message.Error) != nil || message.Error == nil:
		return Message{}, invalid("error must be an object with a code and a message")
	}
	return message, nil
}

// MeantAsResponse reports whether data is an object with a result or an error and no method, valid or not.
func MeantAsResponse(data []byte) bool {
	var members envelope
	return json.Unmarshal(data, &members, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) == nil &&
		members.Method.In(data) == nil && (members.Result.In(data) != nil || members.Error.In(data) != nil)
}

// diagnose tells text that is not JSON from JSON that is not a message.
func diagnose(data []byte) (Message, *Error) {
	lenient := jsontext.AllowDuplicateNames(true)
	if !jsontext.Value(data).IsValid(lenient) {
		return Message{}, Errorf(CodeParseError, "Parse error")
	}
	var members envelope
	if json.Unmarshal(data, &members, lenient) != nil {
		return Message{}, invalid("a message must be an object")
	}
	var message Message
	if !members.ID.Repeated {
		message.ID = parseID(members.ID.In(data))
	}
	return message, invalid("an object repeats a member name")
}

func invalid(reason string) *Error { return Errorf(CodeInvalidRequest, "Invalid request: %s", reason) }

func unquote(value jsontext.Value) (string, bool) {
	var scratch [64]byte
	text, err := jsontext.AppendUnquote(scratch[:0], value)
	return string(text), err == nil
}

// WithinDepth reports whether data never has more than limit objects and arrays open at once.
// It neither parses nor recurses, so it is safe on any input.
func WithinDepth(data []byte, limit int) bool {
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			i = closingQuote(data, i)
		case '{', '[':
			if depth++; depth > limit {
				return false
			}
		case '}', ']':
			depth = max(depth-1, 0)
		}
	}
	return true
}

func closingQuote(data []byte, at int) int {
	for {
		next := bytes.IndexByte(data[at+1:], '"')
		if next < 0 {
			return len(data)
		}
		at += next + 1
		backslashes := 0
		for data[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at
		}
	}
}

// EncodeRequest writes a request, or a notification if id is absent. Nil params are left out.
func EncodeRequest(id ID, method string, params any) ([]byte, error) {
	if raw, isRaw := params.(jsontext.Value); isRaw && raw == nil {
		params = nil
	}
	return json.Marshal(struct {
		JSONRPC string `json:"jsonrpc"`
		ID      ID     `json:"id,omitzero"`
		Method  string `json:"method"`
		Params  any    `json:"params,omitzero"`
	}{"2.0", id, method, params}, json.Deterministic(true))
}

// EncodeResult writes a successful response that repeats the id byte for byte.
func EncodeResult(id ID, result any) ([]byte, error) {
	return encodeResponse(id, `,"result":`, ContentBytes(result)+toolListBytes(result), result, json.Deterministic(true))
}

// EncodeError writes an error response. An absent id is left out, as is data that is not JSON.
// Version.UnknownID gives the id for a message whose own cannot be read.
func EncodeError(id ID, failure *Error) []byte {
	sent := Error{Code: failure.Code, Message: strings.ToValidUTF8(failure.Message, "\uFFFD")}
	if failure.Data.IsValid() {
		sent.Data = failure.Data
	}
	encoded, _ := encodeResponse(id, `,"error":`, 0, &sent) // Both members were just made valid.
	return encoded
}

func encodeResponse(id ID, member string, size int, value any, options ...json.Options) ([]byte, error) {
	// The encoder doubles a buffer that has less than a quarter to spare.
	head := append(make([]byte, 0, 512+size+size/3), `{"jsonrpc":"2.0"`...)
	if id != "" {
		head = append(append(head, `,"id":`...), id...)
	}
	out := bytes.NewBuffer(append(head, member...))
	if err := json.MarshalWrite(out, value, options...); err != nil {
		return nil, err
	}
	return append(out.Bytes(), '}'), nil
}
