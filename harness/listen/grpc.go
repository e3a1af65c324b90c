package listen

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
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
	*Stream
	typed bool
}

func openGRPC(config Config) (Listener, error) { return openCalls(config, false) }

func openTyped(config Config) (Listener, error) { return openCalls(config, true) }

func openCalls(config Config, typed bool) (Listener, error) {
	socket, connect, err := config.listenTCP("grpc", "", "h2")
	if err != nil {
		return Listener{}, err
	}
	opening := new(Opening)
	return Listener{Connect: connect, Opening: opening, Close: acceptAll(openingListener{socket, opening},
		serveHTTP2(config.Sink, func(s *Stream) StreamChannel { return &Call{s, typed} }))}, nil
}

// ResponseFields returns the header fields that open an ordinary reply.
func ResponseFields() []hpack.HeaderField {
	return []hpack.HeaderField{{Name: ":status", Value: "200"}, {Name: "content-type", Value: "application/grpc"}}
}

func (c *Call) take(event Event, ended bool) bool {
	whole := len(c.body) >= prefixBytes && int64(len(c.body)-prefixBytes) >= int64(binary.BigEndian.Uint32(c.body[1:]))
	switch {
	case whole:
		text, known := c.decode(c.body[prefixBytes:][:binary.BigEndian.Uint32(c.body[1:])])
		if !known {
			c.Status("12")
			return true
		}
		event.Data = text
	case c.overflows():
		event.Truncated, event.Verb = true, http.MethodPost
	case !ended:
		return false
	}
	c.Conn.sink(event)
	return true
}

// decode returns a request as JSON-RPC, or as it is if it cannot be read. It reports whether the path is served.
func (c *Call) decode(data []byte) (text []byte, known bool) {
	if c.typed {
		return decodeTyped(c.path, c.ID, data)
	}
	var envelope mcppb.JsonRpcMessage
	if proto.Unmarshal(data, &envelope) == nil {
		data = envelope.GetJsonrpc()
	}
	return data, c.path == mcppb.TunnelMethod
}

// EarlyID returns the id of a request whose Frame was truncated, or nil if that comes later in the message.
func (c *Call) EarlyID() jsontext.Value {
	if c.typed {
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

func (c *Call) writeData(before []byte, payload wire.Payload) error {
	if !c.begun {
		if err := c.writeFrames(h2.Headers(c.ID, Block(ResponseFields()...), false)); err != nil {
			return err
		}
	}
	return writeFramed(c.ctx, bufio.NewWriterSize(dataWriter{c.Stream}, h2.FrameBytes), string(before), payload, "")
}

func (c *Call) writeStatus(status string, more ...hpack.HeaderField) error {
	fields := append([]hpack.HeaderField{{Name: "grpc-status", Value: status}}, more...)
	if !c.begun {
		fields = slices.Concat(ResponseFields(), fields)
	}
	return errors.Join(c.writeFrames(h2.Headers(c.ID, Block(fields...), true)), errEnded)
}

// Status ends the call with a gRPC status, after which the last frames go out as they are.
func (c *Call) Status(status string, last ...h2.Frame) {
	c.out.add(func() error { return errors.Join(c.writeStatus(status), c.writeFrames(last)) })
}

// MessagePrefix returns what precedes a message of that size.
func MessagePrefix(size int) []byte { return binary.BigEndian.AppendUint32([]byte{0}, uint32(size)) }

// Encode returns the protobuf message that carries a response with a result.
func (c *Call) Encode(response string) ([]byte, error) {
	if !c.typed {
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
		if c.typed {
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
