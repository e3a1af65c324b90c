package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strings"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/harness/wire/h2"
	"github.com/mcp-conform/mcp-conform/internal/mcppb"
)

const (
	rfc9113 = "https://www.rfc-editor.org/rfc/rfc9113#section-"
	rfc7541 = "https://www.rfc-editor.org/rfc/rfc7541#section-"

	noHTTP2 = "the endpoint does not speak HTTP/2, by ALPN or by prior knowledge; give the URL of a listener that does"
)

var onHTTP2 = []wire.Transport{wire.HTTP, wire.GRPC, wire.GRPCTyped}

// h2Peer is a frame-level connection that can make the requests of the case's transport.
type h2Peer struct {
	*h2.Conn
	t       *harness.T
	session *asclient.Session
}

// dialHTTP2 returns a connection that has just served a request. It skips the case if there is no HTTP/2.
func dialHTTP2(t *harness.T) *h2Peer {
	session := t.Open()
	ctx, cancel := context.WithTimeout(t.Context(), t.Timeout())
	defer cancel()
	// A server that lacks the only protocol on offer fails the handshake, which would look like any other failure.
	socket, err := t.Server().Endpoint().Connect(ctx, http2.NextProtoTLS, "http/1.1")
	if err != nil {
		t.Block("no further connection could be made: %s", ending(err))
	}
	t.Cleanup(func() { _ = socket.Close() })
	if secure, ok := socket.(*tls.Conn); ok && secure.ConnectionState().NegotiatedProtocol != http2.NextProtoTLS {
		t.Skip(noHTTP2)
	}
	return greetHTTP2(t, session, socket)
}

func greetHTTP2(t *harness.T, session *asclient.Session, socket net.Conn) *h2Peer {
	p := &h2Peer{h2.New(t.Context(), socket, h2.Options{Timeout: t.Timeout(),
		Log: func(direction, text string) { t.Transcribe(verdict.Direction(direction), text) }}), t, session}
	if !p.Wait(t.Timeout(), func() bool { return p.State().Greeted }) && t.Transport() == wire.HTTP &&
		t.Server().Endpoint().TLS == nil {
		t.Skip(noHTTP2)
	}
	// The first credit comes ahead of this. A request that overtook it would make the window look smaller than it is.
	p.Wait(t.Quiet(), func() bool { return p.State().Acknowledged })
	t.Given(limit.Heard(t, p.call()))
	return p
}

// ending words the error that ended a connection.
func ending(err error) string {
	if reason := wire.Broken(wire.Closed, 0, err).Reason; reason != "" {
		return "the connection failed (" + reason + ")"
	}
	return "the connection closed"
}

// request returns a valid request, whose body is padded by that many bytes.
func (p *h2Peer) request(padding int) (fields []hpack.HeaderField, body []byte) {
	endpoint, r := p.t.Server().Endpoint(), p.session.Control()
	path, scheme, pad := endpoint.URL.RequestURI(), "http", strings.Repeat("x", padding)
	if body = []byte(r.JSON()); padding > 0 {
		before, after := r.Pad()
		body = []byte(before + `"` + pad + `"` + after)
	}
	switch p.t.Transport() {
	case wire.GRPC:
		body = []byte(prefixed(protoField(jsonRPCField, string(body))))
	case wire.GRPCTyped:
		path, body = mcppb.TypedPrefix+typedListRPCs[r.Method], []byte(prefixed(protoField(unknownField, pad)))
	}
	if p.t.Transport() != wire.HTTP {
		r.WithHeader("Content-Type", "application/grpc").WithHeader("TE", "trailers")
	}
	if endpoint.TLS != nil {
		scheme = "https"
	}
	fields = []hpack.HeaderField{{Name: ":method", Value: http.MethodPost}, {Name: ":scheme", Value: scheme},
		{Name: ":path", Value: path}, {Name: ":authority", Value: endpoint.URL.Host}}
	for _, field := range r.Header {
		if name := strings.ToLower(field.Name); name == "host" {
			fields[3].Value = field.Value
		} else {
			fields = append(fields, hpack.HeaderField{Name: name, Value: field.Value})
		}
	}
	return fields, body
}

// block returns the header block of a valid request.
func (p *h2Peer) block() []byte {
	fields, _ := p.request(0)
	return p.Encode(fields)
}

// call makes a plain request.
func (p *h2Peer) call() message.Reply { return p.callWith(p.block(), "a plain request over HTTP/2") }

// callWith makes a request with another header block.
func (p *h2Peer) callWith(block []byte, sent string) message.Reply {
	return p.t.Unthrottled(func() message.Reply {
		_, body := p.request(0)
		s := p.Open(block, false)
		s.Finish(body)
		return p.await(s, sent)
	})
}

// hold opens requests and leaves their bodies out.
func (p *h2Peer) hold(count int) (held []*h2.Stream) {
	var frames []h2.Frame
	for block := p.block(); len(held) < count; {
		s := p.Reserve()
		held, frames = append(held, s), append(frames, h2.Headers(s.ID, block, false)...)
	}
	p.Send(frames...)
	return held
}

func (p *h2Peer) await(s *h2.Stream, sent string) message.Reply {
	p.Wait(p.t.Timeout(), func() bool { return s.Response().Concluded() || p.served(s.Response()) })
	return p.reply(s, sent)
}

// served does not wait for the end of an HTTP response, since an event stream may stay open after its result.
func (p *h2Peer) served(response h2.Response) bool {
	switch result := response.Status == http.StatusOK && strings.Contains(response.Body, `"result"`); p.t.Transport() {
	case wire.HTTP:
		return result
	case wire.GRPC:
		return result && response.GRPCStatus == "0"
	default:
		return response.BodyBytes > 0 && response.GRPCStatus == "0"
	}
}

// reply says what has become of a stream so far.
func (p *h2Peer) reply(s *h2.Stream, sent string) message.Reply {
	outcome, detail := message.Rejected, ""
	switch response := s.Response(); {
	case p.served(response):
		outcome = message.Served
	case response.Status > http.StatusOK:
		detail = fmt.Sprintf("HTTP %d", response.Status)
	case response.GRPCStatus != "" && response.GRPCStatus != "0":
		detail = "gRPC status " + response.GRPCStatus
	case response.Ended:
		detail = "a response with no result"
	case response.Reset:
		detail = resetWith(response.Code)
	case p.State().Ending() != "":
		outcome, detail = message.Closed, p.State().Ending()
	default:
		outcome, detail = message.Silent, "no response"
	}
	reply := message.RawReply(outcome, sent, detail)
	if status := s.Response().Status; status == http.StatusTooManyRequests || status == http.StatusUnauthorized {
		reply.Status = status
	}
	return reply
}

// errorCode returns the code of the RST_STREAM or GOAWAY that came in place of an answer, or else NO_ERROR.
func (p *h2Peer) errorCode(s *h2.Stream) http2.ErrCode {
	response := s.Response()
	refused := response.Status > http.StatusOK || response.GRPCStatus != "" && response.GRPCStatus != "0"
	switch {
	case p.served(response) || refused || response.Ended:
		return http2.ErrCodeNo
	case response.Reset:
		return response.Code
	}
	return p.State().GoAway
}

func resetWith(code http2.ErrCode) string { return "RST_STREAM " + code.String() }

func goAwayWith(code http2.ErrCode) string { return "GOAWAY " + code.String() }
