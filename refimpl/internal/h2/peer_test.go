package h2

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

func TestH2(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "h2")
}

func handle(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/echo":
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	case "/hold":
		<-r.Context().Done()
	case "/panic":
		panic("on purpose")
	}
}

func newServer(values limits.Values) *Server {
	return &Server{Handler: http.HandlerFunc(handle), Limits: values}
}

// listen serves on loopback until the returned function or the end of the spec stops it.
func listen(server *Server) (address string, stop func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if socket, err := listener.Accept(); err == nil {
			server.Serve(ctx, socket)
		}
	}()
	DeferCleanup(func() {
		cancel()
		Expect(listener.Close()).To(Succeed())
		Eventually(done, "10s").Should(BeClosed())
	})
	return listener.Addr().String(), cancel
}

// peer is a client that sends any frame. Its writes may fail once the server has closed, so only reads are checked.
type peer struct {
	*http2.Framer
	encoder *hpack.Encoder
	encoded bytes.Buffer
	server  *Server
	stop    func()
}

func connect(values limits.Values) *peer {
	server := newServer(values)
	address, stop := listen(server)
	socket, err := net.Dial("tcp", address)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(socket.Close)
	Expect(socket.SetDeadline(time.Now().Add(20 * time.Second))).To(Succeed())
	p := &peer{Framer: http2.NewFramer(socket, socket), server: server, stop: stop}
	p.encoder = hpack.NewEncoder(&p.encoded)
	Expect(io.WriteString(socket, http2.ClientPreface)).Error().NotTo(HaveOccurred())
	Expect(p.WriteSettings()).To(Succeed())
	Expect(p.WriteSettingsAck()).To(Succeed())
	return p
}

func fields(path string, extra ...hpack.HeaderField) []hpack.HeaderField {
	return append([]hpack.HeaderField{{Name: ":method", Value: "POST"}, {Name: ":scheme", Value: "http"},
		{Name: ":path", Value: path}}, extra...)
}

func (p *peer) encode(list []hpack.HeaderField) []byte {
	p.encoded.Reset()
	for _, field := range list {
		Expect(p.encoder.WriteField(field)).To(Succeed())
	}
	return p.encoded.Bytes()
}

func (p *peer) open(id uint32, end bool, list []hpack.HeaderField) {
	_ = p.WriteHeaders(http2.HeadersFrameParam{StreamID: id, EndStream: end, EndHeaders: true,
		BlockFragment: p.encode(list)})
}

// outcome returns the next end of a stream or of the connection.
func (p *peer) outcome() string {
	for {
		frame, err := p.ReadFrame()
		if err != nil {
			return err.Error()
		}
		switch frame := frame.(type) {
		case *http2.GoAwayFrame:
			return "GOAWAY " + frame.ErrCode.String()
		case *http2.RSTStreamFrame:
			return fmt.Sprint(frame.StreamID, " ", frame.ErrCode)
		case interface{ StreamEnded() bool }:
			if frame.StreamEnded() {
				return fmt.Sprint(frame.(http2.Frame).Header().StreamID, " served")
			}
		}
	}
}
