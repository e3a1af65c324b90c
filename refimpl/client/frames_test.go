package client_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gorilla/websocket"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
)

// onLoopback serves the first connection to a new listener, and returns its address.
func onLoopback(serve func(net.Conn)) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	DeferCleanup(listener.Close)
	go func() {
		defer GinkgoRecover()
		if socket, err := listener.Accept(); err == nil {
			defer func() { _ = socket.Close() }()
			serve(socket)
		}
	}()
	return listener.Addr().String()
}

// h2Peer is the server's side of a gRPC call whose head has arrived.
type h2Peer struct {
	*http2.Framer
}

func (p h2Peer) headers(last bool, pairs ...string) {
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	for pair := range slices.Chunk(pairs, 2) {
		_ = encoder.WriteField(hpack.HeaderField{Name: pair[0], Value: pair[1], Sensitive: true})
	}
	first := block.Next(16384)
	_ = p.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: first, EndStream: last,
		EndHeaders: block.Len() == 0})
	for block.Len() > 0 {
		next := block.Next(16384)
		_ = p.WriteContinuation(1, block.Len() == 0, next)
	}
}

// succeed answers a typed call with an empty message, under a header list of listBytes.
func (p h2Peer) succeed(listBytes int) {
	const fixed = 3*32 + len(":status200content-typeapplication/grpcx")
	p.headers(false, ":status", "200", "content-type", "application/grpc", "x", strings.Repeat("~", listBytes-fixed))
	_ = p.WriteData(1, false, make([]byte, 5))
	p.headers(true, "grpc-status", "0")
}

var _ = DescribeTable("gRPC", func(ctx SpecContext, act func(h2Peer), want error, complaint string) {
	heads, complaints := make(chan []hpack.HeaderField, 1), make(chan string, 10)
	address := onLoopback(func(socket net.Conn) {
		_, _ = io.CopyN(io.Discard, socket, int64(len(http2.ClientPreface)))
		framer := http2.NewFramer(socket, socket)
		framer.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
		_ = framer.WriteSettings()
		for frame, err := framer.ReadFrame(); err == nil; frame, err = framer.ReadFrame() {
			switch frame := frame.(type) {
			case *http2.MetaHeadersFrame:
				heads <- frame.Fields
				act(h2Peer{framer})
			case *http2.RSTStreamFrame:
				complaints <- "reset " + frame.ErrCode.String()
			case *http2.GoAwayFrame:
				complaints <- "goaway " + frame.ErrCode.String()
			}
		}
	})
	options := with(limits.MaxLostStreamRetries, 0)
	options.TypedGRPC, options.Token = true, func(context.Context) (string, error) { return "token", nil }
	c := closing(client.Dial(ctx, "grpc://"+address, options))
	// The peer grants no window, so every answer comes before the request has ended.
	err := failure(c.CallTool(ctx, "t", object{"a": strings.Repeat("x", 100000)}))
	Expect(errors.Is(err, want)).To(BeTrue(), "%v", err)
	Expect(<-heads).To(ContainElement(hpack.HeaderField{Name: "authorization", Value: "Bearer token", Sensitive: true}))
	if complaint != "" {
		Eventually(complaints).Should(Receive(Equal(complaint)))
	}
},
	Entry("keeps an early response", func(p h2Peer) { p.succeed(200); _ = p.WriteRSTStream(1, http2.ErrCodeNo) }, nil, ""),
	Entry("takes a header list at the limit", func(p h2Peer) { p.succeed(8192) }, nil, ""),
	Entry("resets on a longer one", func(p h2Peer) { p.succeed(8193) }, client.ErrTooLarge, "reset ENHANCE_YOUR_CALM"),
	Entry("leaves on a long header block", func(p h2Peer) { p.succeed(33000) }, client.ErrTooLarge,
		"goaway PROTOCOL_ERROR"),
	Entry("leaves on a long frame", func(p h2Peer) { _ = p.WriteData(1, false, make([]byte, 16385)) },
		client.ErrTooLarge, "goaway FRAME_SIZE_ERROR"),
	Entry("judges a message by its prefix", func(p h2Peer) {
		p.headers(false, ":status", "200", "content-type", "application/grpc")
		_ = p.WriteData(1, false, []byte{0, 0, 0x40, 0, 1})
	}, client.ErrTooLarge, "reset CANCEL"),
	Entry("wants a message with status 0", func(p h2Peer) { p.headers(true, ":status", "200", "grpc-status", "0") },
		client.ErrInvalidResponse, ""),
	Entry("loses a refused stream", func(p h2Peer) { _ = p.WriteRSTStream(1, http2.ErrCodeRefusedStream) },
		client.ErrConnectionLost, ""),
)

var _ = DescribeTable("WebSocket", func(ctx SpecContext, kind int, message string, want error, code int) {
	closed := make(chan error, 1)
	peer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := (&websocket.Upgrader{Subprotocols: []string{"mcp"}}).Upgrade(w, r, nil)
		if err == nil {
			_, _, _ = conn.ReadMessage()
			_ = conn.WriteMessage(kind, []byte(message))
			_, _, err = conn.ReadMessage()
			_ = conn.Close()
		}
		closed <- err
	}))
	DeferCleanup(peer.Close)
	options := with(limits.WebSocketMaxFrameBytes, 1000)
	options.Version = modern
	c, err := client.Dial(ctx, "ws://"+peer.Listener.Addr().String(), options)
	Expect(errors.Is(err, want)).To(BeTrue(), "%v", err)
	if err == nil {
		c.Close()
	}
	Eventually(closed).Should(Receive(HaveField("Code", code)))
},
	Entry("takes a frame at the limit", websocket.TextMessage, fmt.Sprintf("%1000s", response("1", discovered)), nil, 1000),
	Entry("closes on a longer one", websocket.TextMessage, fmt.Sprintf("%1001s", response("1", discovered)),
		client.ErrTooLarge, 1009),
	Entry("closes on a binary message", websocket.BinaryMessage, "{}", client.ErrInvalidResponse, 1003),
	Entry("closes on bad UTF-8", websocket.TextMessage, "\xff", client.ErrInvalidResponse, 1007),
)

var _ = Describe("TLS", func() {
	It("verifies the server, and counts its chain", func(ctx SpecContext) {
		address, trust := serve("https://127.0.0.1:0")
		Expect(failure(client.Dial(ctx, address, client.Options{}))).To(MatchError(ContainSubstring("certificate")))
		options := with(limits.TLSMaxChain, 0)
		options.TLS = trust
		Expect(failure(client.Dial(ctx, address, options))).To(MatchError(ContainSubstring("tls.max_chain")))
	})

	It("moves to a new connection before a key wears out", func(ctx SpecContext) {
		var dials atomic.Int32
		options := with(limits.TLSMaxRecordsPerKey, 64)
		options.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			dials.Add(1)
			return new(net.Dialer).DialContext(ctx, network, address)
		}
		c := reach(ctx, "https", options)
		for range 64 {
			must(c.CallTool(ctx, "test_simple_text", nil))
		}
		Expect(dials.Load()).To(BeNumerically(">=", 3))
	})

	vector := func(lengthBytes int, content []byte) []byte {
		return append(binary.BigEndian.AppendUint32(nil, uint32(len(content)))[4-lengthBytes:], content...)
	}
	helloRetry := func(sessionID []byte, cookieBytes int) []byte {
		random := sha256.Sum256([]byte("HelloRetryRequest"))
		extensions := slices.Concat([]byte{0, 43, 0, 2, 3, 4, 0, 44}, vector(2, vector(2, make([]byte, cookieBytes))))
		return append([]byte{2}, vector(3, slices.Concat([]byte{3, 3}, random[:], vector(1, sessionID),
			[]byte{0x13, 1, 0}, vector(2, extensions)))...)
	}

	DescribeTable("judges the server's hello", func(ctx SpecContext, hello func(sessionID []byte) []byte, want []byte) {
		answers := make(chan []byte, 1)
		address := onLoopback(func(socket net.Conn) {
			record := func() []byte {
				header := make([]byte, 5)
				must(io.ReadFull(socket, header))
				return append(header[:1],
					must(io.ReadAll(io.LimitReader(socket, int64(binary.BigEndian.Uint16(header[3:])))))...)
			}
			for piece := range slices.Chunk(hello(record()[40:72]), 3000) {
				_, _ = socket.Write(append([]byte{22, 3, 3}, vector(2, piece)...))
			}
			answers <- record()
		})
		Expect(failure(client.Dial(ctx, "grpcs://"+address, client.Options{TypedGRPC: true}))).
			To(MatchError(client.ErrConnectionLost))
		Eventually(answers).Should(Receive(Equal(want)))
	},
		Entry("goes on after a cookie at the limit", func(id []byte) []byte { return helloRetry(id, 8192) }, []byte{20, 1}),
		Entry("illegal_parameter for a longer one", func(id []byte) []byte { return helloRetry(id, 8193) },
			[]byte{21, 2, 47}),
		Entry("decode_error over 84 KiB", func([]byte) []byte { return []byte{2, 0x01, 0x50, 0x01} }, []byte{21, 2, 50}),
	)
})
