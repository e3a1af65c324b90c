package server

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/jsonspan"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

const (
	deepestSetting = 200
	// maxBatch keeps a batch of tiny invalid messages from drawing a reply many times its size.
	maxBatch = 1024
)

// alreadyChecked spares later passes over a message the work that protocol.Decode has done.
var alreadyChecked = jsontext.AllowDuplicateNames(true)

// Frame is one unit of input from a transport: a message, a batch, or something that is neither.
type Frame struct {
	message protocol.Message
	batch   []*Frame
	err     *protocol.Error
	meta    protocol.RequestMeta
	metaErr error
	// answers is set for a response, valid or not, and for a batch of nothing else.
	answers bool
	size    int
}

// Parse reads a frame, within json_max_depth. The frame keeps data, which the caller must not change afterwards.
func (s *Server) Parse(data []byte) *Frame {
	depth := min(s.Limits().Int(limits.JSONMaxDepth), deepestSetting)
	if !protocol.WithinDepth(data, depth) {
		return &Frame{err: protocol.Errorf(protocol.CodeParseError, "Parse error: nested deeper than %d levels", depth)}
	}
	if jsontext.Value(data).Kind() == '[' && jsontext.Value(data).IsValid(alreadyChecked) {
		return s.parseBatch(data)
	}
	return s.parseMessage(data)
}

func (s *Server) parseMessage(data []byte) *Frame {
	frame := &Frame{size: len(data)}
	frame.message, frame.err = protocol.Decode(data)
	frame.answers = frame.message.IsResponse() || frame.err != nil && protocol.MeantAsResponse(data)
	frame.meta, frame.metaErr = s.metas.read(frame.message)
	return frame
}

func (s *Server) parseBatch(data []byte) *Frame {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), alreadyChecked)
	frame := &Frame{size: len(data)}
	_, err := dec.ReadToken()
	for err == nil && dec.PeekKind() != ']' && len(frame.batch) <= maxBatch {
		var element jsonspan.Span
		err = element.UnmarshalJSONFrom(dec)
		frame.batch = append(frame.batch, s.parseMessage(element.In(data)))
	}
	frame.answers = len(frame.batch) > 0 && !slices.ContainsFunc(frame.batch, func(f *Frame) bool { return !f.answers })
	if err != nil || len(frame.batch) == 0 || len(frame.batch) > maxBatch {
		return &Frame{answers: frame.answers, err: protocol.Errorf(protocol.CodeInvalidRequest,
			"Invalid request: a batch holds 1 to %d messages", maxBatch)}
	}
	return frame
}

// Message returns the frame's message. It is empty for a batch.
func (f *Frame) Message() protocol.Message { return f.message }

// Err returns the error with which the frame will be answered, if it is not a valid message or batch.
func (f *Frame) Err() *protocol.Error { return f.err }

// Answers reports whether the frame is meant as a response, and so must not be answered in turn.
func (f *Frame) Answers() bool { return f.answers }

// Size returns the bytes of input that the frame keeps.
func (f *Frame) Size() int { return f.size }

// Modern reports whether the message carries per-request metadata, and so needs no session.
func (f *Frame) Modern() bool {
	return f.meta.ProtocolVersion != nil || f.meta.ClientCapabilities != nil
}

// HasRequest reports whether the frame holds a request, and so counts against max_in_flight_requests.
func (f *Frame) HasRequest() bool {
	return f.err == nil && f.message.IsRequest() || slices.ContainsFunc(f.batch, (*Frame).HasRequest)
}
