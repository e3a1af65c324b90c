package listen

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/harness/wire/h2"
	"github.com/mcp-conform/mcp-conform/internal/mcppb"
)

const prefixBytes = 5

// Call is the Channel of one gRPC call: https://github.com/grpc/grpc/blob/master/doc/PROTOCOL-HTTP2.md
// Raw sends the content of DATA frames.
type Call struct {
	Conn   *HTTP2
	Stream uint32

	out    *outbox
	ctx    context.Context
	cancel context.CancelFunc
	path   string
	header http.Header

	// These belong to the connection's reader, until it has emitted the Frame.
	body              []byte
	withheld, emitted bool
	// window is guarded by the connection; begun and inBlock belong to the outbox.
	window         int64
	begun, inBlock bool
}

// ResponseFields returns the header fields that open an ordinary reply.
func ResponseFields() []hpack.HeaderField {
	return []hpack.HeaderField{{Name: ":status", Value: "200"}, {Name: "content-type", Value: "application/grpc"}}
}

// Block encodes fields without the dynamic table, so that blocks can be sent in any order.
func Block(fields ...hpack.HeaderField) []byte {
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	for _, field := range fields {
		field.Sensitive = !field.IsPseudo()
		_ = encoder.WriteField(field) // A bytes.Buffer does not fail.
	}
	return block.Bytes()
}

func (c *Call) run() {
	defer c.cancel()
	err := c.out.run(c.ctx)
	if c.inBlock {
		c.Conn.writing.Unlock()
	}
	if !errors.Is(err, errEnded) {
		c.Conn.sink.emit(Closed, c)
	}
}

func (c *Call) receive(frame *http2.DataFrame) {
	if !c.withheld && !frame.StreamEnded() {
		c.Conn.credit(c.Stream, frame.Length)
	}
	if c.emitted {
		return
	}
	c.body = append(c.body, frame.Data()...)
	whole := len(c.body) >= prefixBytes && int64(len(c.body)-prefixBytes) >= int64(binary.BigEndian.Uint32(c.body[1:]))
	event := Event{Kind: Frame, At: time.Now(), Channel: c, Path: c.path, Header: c.header, Data: c.body}
	switch {
	case whole:
		text, known := c.decode(c.body[prefixBytes:][:binary.BigEndian.Uint32(c.body[1:])])
		if !known {
			c.emitted = true
			c.Status("12")
			return
		}
		event.Data = text
	case len(c.body) > maxFrameBytes || c.withheld && len(c.body) > h2.InitialWindow/2:
		event.Truncated, event.Verb = true, http.MethodPost
	case !frame.StreamEnded():
		return
	}
	c.emitted = true
	c.Conn.sink(event)
}

// decode returns a request as JSON-RPC, or as it is if it cannot be read. It reports whether the path is served.
func (c *Call) decode(data []byte) (text []byte, known bool) {
	if c.Conn.typed {
		return decodeTyped(c.path, c.Stream, data)
	}
	var envelope mcppb.JsonRpcMessage
	if proto.Unmarshal(data, &envelope) == nil {
		data = envelope.GetJsonrpc()
	}
	return data, c.path == mcppb.TunnelMethod
}

// EarlyID returns the id of a request whose Frame was truncated, or nil if that comes later in the message.
func (c *Call) EarlyID() jsontext.Value {
	if c.Conn.typed {
		return jsontext.Value("0")
	}
	_, _, tag := protowire.ConsumeTag(c.body[prefixBytes:])
	_, length := protowire.ConsumeVarint(c.body[prefixBytes+max(tag, 0):])
	decoder := jsontext.NewDecoder(bytes.NewReader(c.body[prefixBytes+max(tag, 0)+max(length, 0):]))
	for _, err := decoder.ReadToken(); err == nil; err = decoder.SkipValue() {
		if name, _ := decoder.ReadToken(); name.Kind() == '"' && name.String() == "id" {
			id, _ := decoder.ReadValue()
			return id.Clone()
		}
	}
	return nil
}

// Frames sends frames as they are, with no other between them and no regard to flow control.
// A HEADERS frame among them takes the place of the ordinary one.
func (c *Call) Frames(frames ...h2.Frame) {
	c.out.add(func() error { return c.writeFrames(frames) })
}

// write keeps the connection to itself while a header block is unfinished, since no other frame may come inside one.
func (c *Call) write(frames func() error) error {
	if !c.inBlock {
		c.Conn.writing.Lock()
	}
	err := frames()
	if !c.inBlock {
		c.Conn.writing.Unlock()
	}
	return err
}

func (c *Call) writeFrames(frames []h2.Frame) error {
	return c.write(func() error {
		for _, frame := range frames {
			c.begun = c.begun || frame.Type == http2.FrameHeaders
			c.inBlock = (frame.Type == http2.FrameHeaders || frame.Type == http2.FrameContinuation) &&
				!frame.Flags.Has(http2.FlagHeadersEndHeaders)
			if err := c.Conn.framer.WriteRawFrame(frame.Type, frame.Flags, frame.Stream, frame.Payload); err != nil {
				return err
			}
		}
		return nil
	})
}

// dataWriter sends DATA frames as the client's windows allow.
type dataWriter struct{ call *Call }

func (w dataWriter) Write(data []byte) (written int, err error) {
	call, conn := w.call, w.call.Conn
	for err == nil && written < len(data) {
		var size int64
		conn.update(func() {
			for call.ctx.Err() == nil && min(conn.window, call.window) <= 0 {
				conn.credited.Wait()
			}
			if err = call.ctx.Err(); err == nil {
				size = min(int64(len(data)-written), h2.FrameBytes, conn.window, call.window)
				conn.window, call.window = conn.window-size, call.window-size
			}
		})
		if err == nil {
			err = call.write(func() error { return conn.framer.WriteData(call.Stream, false, data[written:][:size]) })
			written += int(size)
		}
	}
	return written, err
}

func (c *Call) writeData(before []byte, payload wire.Payload) error {
	if !c.begun {
		if err := c.writeFrames(h2.Headers(c.Stream, Block(ResponseFields()...), false)); err != nil {
			return err
		}
	}
	return writeFramed(c.ctx, bufio.NewWriterSize(dataWriter{c}, h2.FrameBytes), string(before), payload, "")
}

func (c *Call) writeStatus(status string, more ...hpack.HeaderField) error {
	fields := append([]hpack.HeaderField{{Name: "grpc-status", Value: status}}, more...)
	if !c.begun {
		fields = slices.Concat(ResponseFields(), fields)
	}
	return errors.Join(c.writeFrames(h2.Headers(c.Stream, Block(fields...), true)), errEnded)
}

// Status ends the call with a gRPC status, after which the last frames go out as they are.
func (c *Call) Status(status string, last ...h2.Frame) {
	c.out.add(func() error { return errors.Join(c.writeStatus(status), c.writeFrames(last)) })
}

// MessagePrefix returns what precedes a message of that size.
func MessagePrefix(size int) []byte { return binary.BigEndian.AppendUint32([]byte{0}, uint32(size)) }

// Encode returns the protobuf message that carries a response with a result.
func (c *Call) Encode(response string) ([]byte, error) {
	if !c.Conn.typed {
		return proto.Marshal(&mcppb.JsonRpcMessage{Jsonrpc: []byte(response)})
	}
	message, _, err := encodeTyped(c.path, []byte(response))
	return message, err
}

// Head does nothing: the bindings carry a JSON-RPC error under no status of HTTP.
func (c *Call) Head(int, http.Header) {}

// Send writes one message. On the tunnel, a payload with no end declares the most that it can.
func (c *Call) Send(payload wire.Payload) {
	c.out.add(func() error {
		if c.Conn.typed {
			return c.writeTyped(payload)
		}
		size := int(payload.Size)
		if size < 0 {
			size = math.MaxInt32 - binary.MaxVarintLen64
		}
		field := protowire.AppendVarint(protowire.AppendTag(nil, 1, protowire.BytesType), uint64(size))
		return c.writeData(append(MessagePrefix(len(field)+size), field...), payload)
	})
}

func (c *Call) writeTyped(payload wire.Payload) error {
	var text bytes.Buffer
	if payload.Size >= 0 {
		if err := writeFramed(c.ctx, bufio.NewWriter(&text), "", payload, ""); err != nil {
			return err
		}
	}
	message, refusal, err := encodeTyped(c.path, text.Bytes())
	switch {
	case err != nil:
		c.Conn.sink.emit(Unfit, c)
		return c.writeStatus("13")
	case refusal != nil:
		return c.writeStatus(refusal.status, refusal.fields...)
	}
	if err := c.writeData(MessagePrefix(len(message)), wire.Text(string(message))); err != nil {
		return err
	}
	return c.writeStatus("0")
}

// Finish writes the last message.
func (c *Call) Finish(payload wire.Payload) {
	c.Send(payload)
	c.End()
}

// Raw writes the content of DATA frames.
func (c *Call) Raw(payload wire.Payload) {
	c.out.add(func() error { return c.writeData(nil, payload) })
}

// End ends the call with the status OK.
func (c *Call) End() { c.Status("0") }

// Drop closes the connection, with every call on it.
func (c *Call) Drop() { c.out.add(func() error { return errors.Join(c.Conn.conn.Close(), errEnded) }) }

// Mark asks for a Flushed event.
func (c *Call) Mark() { c.out.mark(c.Conn.sink, c) }
