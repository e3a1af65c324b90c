package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/mcp-conform/mcp-conform/refimpl/client/internal/eventstream"
)

// oldSSE is the HTTP+SSE transport of 2024-11-05: one event stream from the server, and a POST for each message to it.
type oldSSE struct {
	web
	postTo *url.URL
}

func openOldSSE(ctx context.Context, s *session) (link, error) {
	t := &oldSSE{web: newWeb(s)}
	// The stream outlives ctx, which bounds only the wait for its first event.
	detach := context.AfterFunc(ctx, func() { s.end(context.Cause(ctx)) })
	defer detach()
	response, err := t.getEvents(s.ctx, http.Header{})
	if err != nil {
		t.close()
		return nil, err
	}
	parser := t.newParser()
	parser.Reset(response.Body)
	if t.postTo, err = t.readEndpoint(parser); err != nil {
		discard(response)
		return nil, err
	}
	go func() {
		defer discard(response)
		for {
			event, err := parser.Next()
			if err != nil {
				s.end(t.streamError(s.ctx, err))
				return
			}
			if event.Type == "message" && len(event.Data) > 0 {
				s.receive(event.Data, nil)
			}
		}
	}()
	return t, nil
}

func (t *oldSSE) readEndpoint(parser *eventstream.Parser) (*url.URL, error) {
	event, err := parser.Next()
	if err != nil {
		return nil, t.streamError(t.session.ctx, err)
	}
	endpoint := t.session.client.endpoint
	postTo, err := endpoint.Parse(string(event.Data))
	if event.Type != "endpoint" || err != nil || !sameOrigin(postTo, endpoint) {
		return nil, because(ErrInvalidResponse, "the first event is not an endpoint on the server's origin")
	}
	return postTo, nil
}

func (t *oldSSE) traits() traits { return traits{} }

func (t *oldSSE) send(ctx context.Context, out outgoing) error {
	header := t.session.client.options.head(out.token, http.Header{"Content-Type": {mediaJSON}})
	response, err := t.do(ctx, http.MethodPost, t.postTo, header, out.frame)
	switch {
	case err == nil:
		discard(response)
	case httpStatus(err) == http.StatusNotFound:
		t.session.end(because(ErrConnectionLost, "the server has ended the session"))
		return errSessionExpired
	case ctx.Err() != nil && out.call != nil:
		return nil // The server may have the request, so it is cancelled like any that was sent.
	}
	return err
}

func (t *oldSSE) close() { t.transport.close() }
