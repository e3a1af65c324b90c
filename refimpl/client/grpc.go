package client

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/internal/mcppb"
	"github.com/mcp-conform/mcp-conform/refimpl/client/internal/h2call"
	"github.com/mcp-conform/mcp-conform/refimpl/client/internal/typedcall"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/typed"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// messagePrefixBytes is the compressed flag and the length that precede a gRPC message.
const messagePrefixBytes = 5

// grpcLink makes one call for each request, on the tunnel or on the typed service.
type grpcLink struct {
	session *session
	*sharedConn
}

func openGRPC(_ context.Context, s *session) (link, error) {
	return &grpcLink{s, newSharedConn(s.client, func(ctx context.Context) (net.Conn, error) { return s.client.dial(ctx, "h2") })}, nil
}

// typedCapabilities stands in for server/discover, which the typed service lacks.
func typedCapabilities() protocol.ServerCapabilities {
	list := new(protocol.ListCapability)
	return protocol.ServerCapabilities{Tools: list, Resources: list, Prompts: list, Completions: new(protocol.Supported)}
}

func (g *grpcLink) traits() traits { return traits{perRequest: true, modernOnly: true} }

func (g *grpcLink) send(ctx context.Context, out outgoing) error {
	if out.call == nil {
		return because(ErrUnsupported, "gRPC carries only requests")
	}
	if g.session.client.options.TypedGRPC {
		return g.sendTyped(ctx, out)
	}
	return g.call(ctx, mcppb.TunnelMethod, out, &mcppb.JsonRpcMessage{Jsonrpc: out.frame}, func(data []byte) error {
		var message mcppb.JsonRpcMessage
		if proto.Unmarshal(data, &message) != nil {
			return because(ErrInvalidResponse, "a message is not a JsonRpcMessage")
		}
		g.session.receive(message.GetJsonrpc(), out.call)
		return nil
	})
}

func (g *grpcLink) sendTyped(ctx context.Context, out outgoing) error {
	c := g.session.client
	rpc, err := typedcall.New(out.call.method, out.params)
	if errors.Is(err, errors.ErrUnsupported) {
		return because(ErrUnsupported, "the typed service has no %s", out.call.method)
	} else if err != nil {
		return because(ErrInvalidRequest, "%w", err)
	}
	out.header = rpc.Routing
	return g.call(ctx, rpc.Path, out, rpc.Request, func(data []byte) error {
		// A JSON container is two levels of protobuf. This only stops a runaway; json_max_depth judges the result.
		values := c.options.Limits.WithInt(limits.GRPCTypedMaxDepth, 2*maxDepthSetting+16)
		if err := typed.Unmarshal(data, rpc.Response, values); err != nil {
			return because(ErrInvalidResponse, "%w", err)
		}
		frame, err := protocol.EncodeResult(out.call.id, typedcall.Result(rpc.Response))
		if err != nil {
			return because(ErrInvalidResponse, "%w", err)
		}
		g.session.receive(frame, out.call)
		return nil
	})
}

// call sends one message, and passes each one of the reply to deliver until the request has its response.
func (g *grpcLink) call(
	ctx context.Context, path string, out outgoing, request proto.Message, deliver func([]byte) error,
) error {
	const trailerWait = 200 * time.Millisecond
	body, err := proto.MarshalOptions{}.MarshalAppend(make([]byte, messagePrefixBytes), request)
	if err != nil {
		return because(ErrInvalidRequest, "%w", err)
	}
	binary.BigEndian.PutUint32(body[1:], uint32(len(body)-messagePrefixBytes))
	conn, err := g.connection(ctx)
	if err != nil {
		return err
	}
	c := g.session.client
	target := &url.URL{Scheme: map[bool]string{true: "https", false: "http"}[c.secure()], Host: c.endpoint.Host, Path: path}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream := conn.Start(ctx, http.MethodPost, target, g.metadata(ctx, out), body)
	defer stream.Close()
	head, err := stream.Head()
	if err != nil {
		return g.classify(ctx, err)
	}
	if status, _ := strconv.Atoi(head.Get(":status")); status != http.StatusOK && head.Get("Grpc-Status") == "" {
		return &StatusError{HTTP: status, Header: head}
	} else if head.Get("Grpc-Status") == "" && !strings.HasPrefix(head.Get("Content-Type"), "application/grpc") {
		return because(ErrInvalidResponse, "the response is not gRPC")
	}
	for !out.call.finished() {
		data, err := g.readMessage(stream)
		if errors.Is(err, io.EOF) {
			fields := head.Clone() // A challenge may come before the trailers.
			maps.Copy(fields, stream.Trailer())
			return g.refusal(fields)
		} else if err != nil {
			return g.classify(ctx, err)
		}
		if err := deliver(data); err != nil {
			return err
		}
	}
	// Closing before the trailers have come would look like a cancellation.
	defer time.AfterFunc(trailerWait, cancel).Stop()
	_, _ = io.Copy(io.Discard, stream)
	return nil
}

func (g *grpcLink) metadata(ctx context.Context, out outgoing) http.Header {
	const maxTimeoutMs = 99_999_999 // grpc-timeout has at most eight digits.
	header := g.session.client.options.head(out.token, out.header)
	header.Set("Content-Type", "application/grpc+proto")
	header.Set("Te", "trailers")
	header.Set("Mcp-Protocol-Version", string(g.session.version()))
	if deadline, ok := ctx.Deadline(); ok {
		if ms := max(time.Until(deadline).Milliseconds(), 0) + 1; ms <= maxTimeoutMs {
			header.Set("Grpc-Timeout", fmt.Sprintf("%dm", ms))
		}
	}
	return header
}

// readMessage returns io.EOF only between messages.
func (g *grpcLink) readMessage(stream io.Reader) ([]byte, error) {
	var prefix [messagePrefixBytes]byte
	if _, err := io.ReadFull(stream, prefix[:]); err != nil {
		return nil, err
	}
	size := int64(binary.BigEndian.Uint32(prefix[1:]))
	if prefix[0] != 0 {
		return nil, because(ErrInvalidResponse, "a message is compressed, which was not offered")
	} else if size > g.session.client.options.Limits.Amount(limits.GRPCMaxMessageBytes) {
		return nil, h2call.LimitError{Row: limits.GRPCMaxMessageBytes}
	}
	data, err := io.ReadAll(io.LimitReader(stream, size))
	if err == nil && int64(len(data)) < size {
		err = io.ErrUnexpectedEOF
	}
	return data, err
}

func (g *grpcLink) classify(ctx context.Context, err error) error {
	switch limit, isLimit := errors.AsType[h2call.LimitError](err); {
	case isLimit:
		return g.session.client.over(ErrTooLarge, limit.Row)
	case errors.Is(err, ErrInvalidResponse):
		return err
	case errors.Is(err, h2call.ErrProtocol), errors.Is(err, io.ErrUnexpectedEOF):
		return because(ErrInvalidResponse, "%w", err)
	default:
		return lost(ctx, err)
	}
}

// refusal explains a call that ended without a response.
func (g *grpcLink) refusal(trailer http.Header) error {
	c := g.session.client
	number, err := strconv.ParseUint(trailer.Get("Grpc-Status"), 10, 16)
	status := codes.Code(number)
	if err != nil || status == codes.OK {
		return because(ErrInvalidResponse, "the call ended without a response or an error status")
	}
	refusal := &StatusError{HTTP: http.StatusOK, GRPC: int(status), Header: trailer}
	if frame, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(trailer.Get("Mcp-Error-Bin"), "=")); err == nil {
		refusal.RPC = c.errorIn(frame)
	}
	switch {
	case refusal.RPC != nil:
	case status == codes.DeadlineExceeded:
		return because(ErrTimeout, "the server says that the deadline has passed")
	case status == codes.Unavailable, status == codes.Canceled:
		return because(ErrConnectionLost, "gRPC status %s", status)
	case c.options.TypedGRPC && status != codes.Unauthenticated && status != codes.PermissionDenied:
		refusal.RPC = typedError(status, trailer)
	}
	return refusal
}

func typedError(status codes.Code, trailer http.Header) *protocol.Error {
	stated, _ := strconv.Atoi(trailer.Get("Mcp-Error-Code"))
	implied := map[codes.Code]int{
		codes.InvalidArgument: protocol.CodeInvalidParams,
		codes.Unimplemented:   protocol.CodeMethodNotFound,
		codes.NotFound:        protocol.CodeInvalidRequest,
	}[status]
	message, _ := url.PathUnescape(trailer.Get("Grpc-Message"))
	return &protocol.Error{Code: cmp.Or(stated, implied, protocol.CodeInternalError),
		Message: strings.ToValidUTF8(message, "\uFFFD")}
}
