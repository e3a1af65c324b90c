package client

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/client/internal/eventstream"
)

const sessionHeader = "Mcp-Session-Id"

// streamable is the Streamable HTTP transport of both eras.
type streamable struct {
	web
	// sessionID is set by a legacy server, and cleared when it has forgotten the session.
	sessionID atomic.Pointer[string]
	// deaf is closed when the GET stream of a legacy session has been given up.
	deaf chan struct{}
}

func openStreamable(_ context.Context, s *session) (link, error) {
	return &streamable{web: newWeb(s), deaf: make(chan struct{})}, nil
}

func (t *streamable) traits() traits { return traits{perRequest: true} }

func (t *streamable) sessionHeaders() http.Header {
	header := http.Header{"Mcp-Protocol-Version": {string(t.session.version())}}
	if id := t.sessionID.Load(); id != nil {
		header.Set(sessionHeader, *id)
	}
	return header
}

// checkExpiry ends the session if err is a 404 for a request that named it.
func (t *streamable) checkExpiry(sent http.Header, err error) error {
	if httpStatus(err) != http.StatusNotFound || sent.Get(sessionHeader) == "" {
		return err
	}
	t.sessionID.Store(nil)
	// Other requests may have been read before the session expired, so they must not get errSessionExpired.
	t.session.end(because(ErrConnectionLost, "the server has ended the session"))
	return errSessionExpired
}

func (t *streamable) send(ctx context.Context, out outgoing) error {
	c := t.session.client
	opening := out.call != nil && out.call.method == "initialize"
	header := c.options.head(out.token, out.header)
	if !opening {
		maps.Copy(header, t.sessionHeaders())
	}
	header.Set("Content-Type", mediaJSON)
	header.Set("Accept", mediaJSON+", "+mediaEvents)
	response, err := t.do(ctx, http.MethodPost, c.endpoint, header, out.frame)
	if err != nil {
		return t.checkExpiry(header, err)
	}
	defer discard(response)
	if out.call == nil {
		return nil
	}
	if id := response.Header.Get(sessionHeader); opening && id != "" {
		if strings.ContainsFunc(id, func(c rune) bool { return c < '!' || c > '~' }) {
			return because(ErrInvalidResponse, "the session id is not visible ASCII")
		}
		t.sessionID.Store(&id)
	}
	switch mediaType(response.Header.Get("Content-Type")) {
	case mediaEvents:
		return t.follow(ctx, response, out.call)
	case mediaJSON:
		body, err := t.readBody(ctx, response)
		if err != nil {
			return err
		}
		if t.session.receive(body, out.call); !out.call.finished() {
			return because(ErrInvalidResponse, "the body is not a response to the request")
		}
		return nil
	default:
		return because(ErrInvalidResponse, "the answer to a request is neither JSON nor an event stream")
	}
}

// follow reads a stream to the response for owner, or without end if that is nil. In a legacy session it resumes
// after a loss, until max_lost_stream_retries connections in a row have brought nothing.
func (t *streamable) follow(ctx context.Context, response *http.Response, owner *call) error {
	parser := t.newParser()
	var err error
	for retry := 0; ; retry++ {
		if response != nil {
			began, lastID := time.Now(), parser.LastID
			var delivered bool
			delivered, err = t.read(ctx, response, parser, owner)
			polling := owner != nil && parser.RetryMs > 0 && parser.LastID != lastID
			if delivered || polling || time.Since(began)+milliseconds(parser.RetryMs) >= steadyAfter {
				retry = 0
			}
		}
		resumable := t.session.version().Legacy() && (owner == nil || parser.LastID != "") &&
			httpguts.ValidHeaderFieldValue(parser.LastID)
		if !errors.Is(err, ErrConnectionLost) || !resumable ||
			retry >= t.session.client.limit(limits.MaxLostStreamRetries) {
			return err
		}
		if err := pause(ctx, max(backoff(retry), milliseconds(parser.RetryMs))); err != nil {
			return err
		}
		if response, err = t.get(ctx, parser.LastID); httpStatus(err) >= http.StatusInternalServerError {
			err = because(ErrConnectionLost, "the stream could not be resumed: HTTP status %d", httpStatus(err))
		} else if httpStatus(err) != 0 {
			return because(ErrConnectionLost, "the server refused to resume the stream: HTTP status %d", httpStatus(err))
		}
	}
}

func (t *streamable) get(ctx context.Context, lastEventID string) (*http.Response, error) {
	header := t.sessionHeaders()
	if lastEventID != "" {
		header.Set("Last-Event-ID", lastEventID)
	}
	response, err := t.getEvents(ctx, header)
	if errors.Is(t.checkExpiry(header, err), errSessionExpired) {
		return nil, context.Cause(t.session.ctx)
	}
	return response, err
}

// read takes the events of one connection, and reports whether a message was among them.
func (t *streamable) read(
	ctx context.Context, response *http.Response, parser *eventstream.Parser, owner *call,
) (delivered bool, err error) {
	defer discard(response)
	parser.Reset(response.Body)
	garbled := false
	for owner == nil || !owner.finished() {
		event, err := parser.Next()
		if errors.Is(err, io.EOF) && garbled && owner != nil {
			return delivered, because(ErrInvalidResponse, "the stream held something else in place of the response")
		} else if err != nil {
			return delivered, t.streamError(ctx, err)
		}
		if event.Type == "message" && len(bytes.TrimSpace(event.Data)) > 0 {
			garbled = !t.session.receive(event.Data, owner)
			delivered = delivered || !garbled
		}
	}
	return delivered, nil
}

// openStandalone starts the GET stream, and gives it a moment to open so that an early message is not missed.
func (t *streamable) openStandalone(ctx context.Context) {
	const openingTimeout = time.Second
	answered := make(chan struct{})
	go func() {
		defer close(t.deaf)
		// Not checked for expiry: servers without a GET route answer 404 here too.
		response, err := t.getEvents(t.session.ctx, t.sessionHeaders())
		close(answered)
		if err == nil {
			_ = t.follow(t.session.ctx, response, nil) // The stream is optional; Listen reports that it is gone.
		}
	}()
	select {
	case <-answered:
	case <-time.After(openingTimeout):
	case <-ctx.Done():
	}
}

// awaitStandalone returns when ctx ends, or when the GET stream has been given up in a session that goes on.
func (t *streamable) awaitStandalone(ctx context.Context) {
	select {
	case <-t.deaf:
		if t.session.ctx.Err() != nil {
			<-ctx.Done()
		}
	case <-ctx.Done():
	}
}

func (t *streamable) close() {
	defer t.transport.close()
	if t.sessionID.Load() == nil {
		return
	}
	c := t.session.client
	ctx, cancel := c.within(context.WithoutCancel(t.session.ctx), limits.ShutdownGrace)
	defer cancel()
	token, err := c.options.token(ctx)
	if err != nil {
		return
	}
	if response, err := t.do(ctx, http.MethodDelete, c.endpoint, c.options.head(token, t.sessionHeaders()),
		nil); err == nil {
		discard(response)
	}
}
