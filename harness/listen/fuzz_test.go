package listen

import (
	"bytes"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http2"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/internal/mcppb"
)

// Each ended line is one frame, byte for byte, however the stream is cut.
func FuzzLineSplitter(f *testing.F) {
	f.Add("a\r\n\nbc\nd", uint8(1))
	f.Fuzz(func(t *testing.T, input string, size uint8) {
		var got []string
		lines := lineSplitter{sink: func(event Event) { got = append(got, string(event.Data)) }}
		for piece := range slices.Chunk([]byte(input), int(size)+1) {
			lines.add(piece)
		}
		if want := strings.Split(input, "\n"); !slices.Equal(got, want[:len(want)-1]) {
			t.Fatalf("got %q", got)
		}
	})
}

// A packet that is read is written again as the same bytes.
func FuzzReadPacket(f *testing.F) {
	f.Add([]byte("\x02\x00\x02ab\x03\x00\x00\x02\xff\xffa"))
	f.Fuzz(func(t *testing.T, input []byte) {
		var written bytes.Buffer
		source := bytes.NewReader(input)
		for kind, data, err := readPacket(source); err == nil; kind, data, err = readPacket(source) {
			if writePacket(&written, kind, data) != nil || !bytes.Equal(written.Bytes(), input[:len(input)-source.Len()]) {
				t.Fatalf("wrote %q", written.Bytes())
			}
		}
	})
}

// Whatever a gRPC client sends, it is answered in well-formed frames, and its calls end with the connection.
func FuzzServeHTTP2(f *testing.F) {
	for _, path := range []string{mcppb.TunnelMethod, mcppb.TypedPrefix + "ListTools"} {
		var frames bytes.Buffer
		framer := http2.NewFramer(&frames, nil)
		_ = framer.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: 1})
		_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, EndHeaders: true,
			BlockFragment: append([]byte{0x83, 0x86, 0x04, byte(len(path))}, path...)})
		_ = framer.WriteData(1, true, append(MessagePrefix(10), "\x0a\x08{\"id\":1}"...))
		_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 3, EndHeaders: true,
			BlockFragment: []byte{0x83, 0x86, 0x84}})
		_ = framer.WriteData(3, true, MessagePrefix(10))
		_ = framer.WriteWindowUpdate(1, 100)
		f.Add(frames.Bytes(), path != mcppb.TunnelMethod)
	}
	f.Fuzz(func(t *testing.T, frames []byte, typed bool) {
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe()
			var output bytes.Buffer
			var running sync.WaitGroup
			running.Go(func() { _, _ = io.Copy(&output, near) })
			running.Go(func() { _, _ = near.Write(slices.Concat([]byte(http2.ClientPreface), frames)) })
			stop := acceptAll(&onePipe{conn: far}, serveHTTP2(func(event Event) {
				if event.Kind == Frame {
					event.Channel.Finish(wire.Text(`{"jsonrpc":"2.0","id":1,"result":{}}`))
				}
			}, func(s *Stream) StreamChannel { return &Call{s, typed} }))
			synctest.Wait()
			stop()
			running.Wait()
			framer := http2.NewFramer(nil, &output)
			for output.Len() > 0 {
				if _, err := framer.ReadFrame(); err != nil && output.Len() > 0 {
					t.Fatalf("the output holds %v", err)
				}
			}
		})
	})
}

// onePipe is a listener with one connection.
type onePipe struct {
	net.Listener
	conn net.Conn
}

func (p *onePipe) Accept() (conn net.Conn, err error) {
	if conn, p.conn = p.conn, nil; conn == nil {
		err = net.ErrClosed
	}
	return conn, err
}

func (*onePipe) Close() error { return nil }

// The id that is found early is the first that the message has.
func FuzzEarlyID(f *testing.F) {
	for _, seed := range []string{`{"a":{"id":1},"id":"b","params":{}}`, `["id",1]`, `{"id":`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		message, _ := proto.Marshal(&mcppb.JsonRpcMessage{Jsonrpc: text}) // Any bytes fit.
		got := (&Call{Stream: &Stream{body: append(MessagePrefix(len(message)), message...)}}).EarlyID()
		var members map[string]jsontext.Value
		if json.Unmarshal(text, &members) == nil && !bytes.Equal(got, members["id"]) {
			t.Fatalf("got %s", got)
		}
	})
}

func pickProcedure(index uint8) protoreflect.MethodDescriptor {
	names := slices.Sorted(maps.Keys(typedMethods))
	return mcppb.TypedRPC(string(names[int(index)%len(names)]))
}

// A request of the typed service comes out as it came in, or as JSON-RPC with its method and metadata.
func FuzzDecodeTyped(f *testing.F) {
	request := dynamicpb.NewMessage(pickProcedure(0).Input())
	if err := protojson.Unmarshal(
		[]byte(`{"request":{"name":"a","arguments":{"b":[1]}},"common":{"inputResponses":{"c":{"elicitResult":{}},`+
			`"d":{"samplingCreateMessageResult":{"message":{"role":"ROLE_USER","image":{"data":"YQ=="}}}}}}}`),
		request); err != nil {
		f.Fatal(err)
	}
	seed, _ := proto.Marshal(request) // It has just been parsed.
	f.Add(uint8(0), seed)
	f.Add(uint8('K'), []byte("\n\x1b2\a\n\x01\x00J\x022\x062\x10\n\ad\x12\v:\t\n\x01\b\x01\x1a\x03\n\x01a"))
	f.Fuzz(func(t *testing.T, index uint8, data []byte) {
		name := pickProcedure(index).Name()
		text, known := decodeTyped(mcppb.TypedPrefix+string(name), 1, data)
		var got struct {
			Method string `json:"method"`
			Params object `json:"params"`
		}
		if !known || !bytes.Equal(text, data) &&
			(json.Unmarshal(text, &got) != nil || got.Method != typedMethods[name] || got.Params["_meta"] == nil) {
			t.Fatalf("got %s", text)
		}
	})
}

// Whatever a case answers with is unfit, a refusal, or a message of the procedure's type.
func FuzzEncodeTyped(f *testing.F) {
	for _, seed := range []string{
		`{"result":{"content":[{"type":"text","text":"a"},{"type":"resource","resource":{"uri":"b","blob":"YQ=="}}]}}`,
		`{"error":{"code":-32601,"message":"é"}}`,
		`{"result":{"inputRequests":{"a":{"method":"elicitation/create","params":{"requestedSchema":{"properties":{"b":{"type":"array","items":{"enum":["c"]}}}}}}}}}`,
	} {
		f.Add(uint8(0), []byte(seed))
	}
	f.Fuzz(func(t *testing.T, index uint8, text []byte) {
		procedure := pickProcedure(index)
		message, refusal, err := encodeTyped(mcppb.TypedPrefix+string(procedure.Name()), text)
		if err == nil && refusal == nil && proto.Unmarshal(message, dynamicpb.NewMessage(procedure.Output())) != nil {
			t.Fatalf("got %q", message)
		}
	})
}
