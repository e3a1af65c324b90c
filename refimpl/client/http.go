package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/client/internal/eventstream"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

const (
	mediaJSON   = "application/json"
	mediaEvents = "text/event-stream"

	maxResponseHeadBytes = 64 << 10
)

// web makes a session's HTTP requests.
type web struct {
	session   *session
	transport *eitherVersion
	client    *http.Client
}

func (c *Client) newTransport(trust *tls.Config) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return c.dialTCP(ctx, address, false)
		},
		DialTLSContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return c.dialTLS(ctx, trust, address, "http/1.1")
		},
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxResponseHeadBytes,
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        30 * time.Second,
	}
}

func newWeb(s *session) web {
	c := s.client
	w := web{session: s, transport: newEitherVersion(c)}
	w.client = &http.Client{Transport: w.transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		// Another origin must not see the credentials, and a POST that turns into a GET loses its message.
		if !sameOrigin(next.URL, c.endpoint) || next.Method != via[0].Method ||
			len(via) > c.limit(limits.HTTPMaxRedirectHops) {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	if c.options.WrapHTTP != nil {
		w.client.Transport = c.options.WrapHTTP(w.transport)
	}
	w.client.Transport = c.prover.Wrap(w.client.Transport)
	return w
}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(hostPort(a), hostPort(b))
}

// do returns a response with a 2xx status, whose body the caller closes.
func (w web) do(
	ctx context.Context, method string, address *url.URL, header http.Header, body []byte,
) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, because(ErrInvalidRequest, "%w", err)
	}
	request.Header = header
	response, err := w.client.Do(request)
	if err != nil {
		// The URL that net/http adds to the error may hold a secret.
		return nil, lost(ctx, cmp.Or(errors.Unwrap(err), err))
	}
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	defer discard(response)
	refusal := &StatusError{HTTP: response.StatusCode, Header: response.Header}
	if body, err := w.readBody(ctx, response); err == nil {
		refusal.RPC = w.session.client.errorIn(body)
	}
	return nil, refusal
}

// errorIn returns the error of a JSON-RPC error response, and nil for anything else.
func (c *Client) errorIn(frame []byte) *protocol.Error {
	if !protocol.WithinDepth(frame, c.maxDepth()) {
		return nil
	}
	message, _ := protocol.Decode(frame)
	return message.Error
}

func discard(response *http.Response) { _ = response.Body.Close() }

func (w web) readBody(ctx context.Context, response *http.Response) ([]byte, error) {
	c := w.session.client
	body, fits, err := readAtMost(response.Body, response.ContentLength,
		c.options.Limits.Amount(limits.HTTPMaxResponseBytes))
	if err != nil {
		return nil, lost(ctx, err)
	} else if !fits {
		return nil, w.tooLarge(limits.HTTPMaxResponseBytes)
	}
	return body, nil
}

func readAtMost(reader io.Reader, announced, limit int64) (body []byte, fits bool, err error) {
	if announced > limit {
		return nil, false, nil
	}
	body, err = io.ReadAll(io.LimitReader(reader, min(limit, math.MaxInt64-1)+1))
	return body, int64(len(body)) <= limit, err
}

func (w web) tooLarge(row limits.ID) error {
	err := w.session.client.over(ErrTooLarge, row)
	w.session.dropped(err.Error(), protocol.Message{})
	return err
}

func mediaType(contentType string) string {
	name, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(name))
}

// getEvents opens an event stream.
func (w web) getEvents(ctx context.Context, own http.Header) (*http.Response, error) {
	c := w.session.client
	token, err := c.options.token(ctx)
	if err != nil {
		return nil, err
	}
	own.Set("Accept", mediaEvents)
	response, err := w.do(ctx, http.MethodGet, c.endpoint, c.options.head(token, own), nil)
	if err == nil && mediaType(response.Header.Get("Content-Type")) != mediaEvents {
		discard(response)
		return nil, because(ErrInvalidResponse, "the answer to a GET is not an event stream")
	}
	return response, err
}

func (w web) newParser() *eventstream.Parser {
	c := w.session.client
	return &eventstream.Parser{
		MaxEventBytes: c.limit(limits.SSEMaxEventBytes),
		MaxDataBytes:  c.limit(limits.HTTPMaxResponseBytes),
		MaxIDBytes:    c.limit(limits.SSEMaxIDBytes),
	}
}

// streamError says why an event stream has stopped.
func (w web) streamError(ctx context.Context, err error) error {
	switch {
	case errors.Is(err, eventstream.ErrEventTooLarge):
		return w.tooLarge(limits.SSEMaxEventBytes)
	case errors.Is(err, eventstream.ErrDataTooLarge):
		return w.tooLarge(limits.HTTPMaxResponseBytes)
	default:
		return lost(ctx, fmt.Errorf("the event stream ended: %w", err))
	}
}
