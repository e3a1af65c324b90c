package gateway

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

// link is one connection to the upstream.
type link struct {
	options Options
	// front is the one client that the link speaks for, or nil if it is shared.
	front *server.Conn
	// ready is closed when a legacy client has finished its handshake, and so may be asked something.
	ready     chan struct{}
	markReady func()
	ctx       context.Context
	stop      context.CancelFunc

	connecting sync.Mutex
	upstream   *client.Client

	mu      sync.Mutex
	running []*server.Request
}

func newLink(options Options, front *server.Conn) *link {
	l := &link{options: options, front: front, ready: make(chan struct{})}
	l.markReady = sync.OnceFunc(func() { close(l.ready) })
	l.ctx, l.stop = context.WithCancel(context.Background())
	return l
}

// connect opens the connection for the first request. From then on the client reconnects by itself.
func (l *link) connect(ctx context.Context, first *server.Request) (upstream *client.Client, err error) {
	l.connecting.Lock()
	defer l.connecting.Unlock()
	if l.upstream == nil {
		options := client.Options{Limits: l.options.Limits, Logger: l.options.Logger, Version: first.Version(),
			Relay: &client.Relay{Answer: l.ask, Notify: l.notifyFront}}
		if first.Message().Method == "initialize" {
			options.Version, options.Relay.Initialize = first.Conn().Version(), first.Message().Params
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(l.ctx, cancel)()
		l.upstream, err = l.options.Connect(ctx, options)
	}
	return l.upstream, err
}

func (l *link) close() {
	l.stop()
	l.connecting.Lock()
	defer l.connecting.Unlock()
	if l.upstream != nil {
		l.upstream.Close()
	}
}

func (l *link) forward(ctx context.Context, r *server.Request) (jsontext.Value, error) {
	request := r.Message()
	upstream, err := l.connect(ctx, r)
	switch {
	case err != nil:
		return nil, err
	case request.Method == "initialize":
		return upstream.Greeting(), ctx.Err()
	case request.Method == "subscriptions/listen":
		return listen(ctx, upstream, r)
	}
	defer l.track(ctx, r)()
	return upstream.Forward(ctx, request.Method, request.Params, func(own client.Notification) {
		if own.Method != "notifications/progress" {
			notify(r.Send, own.Method, own.Params)
		} else if token := r.Meta().ProgressToken; token != "" {
			notify(r.Send, own.Method, with(own.Params, jsontext.Value(token), "progressToken"))
		}
	})
}

// listen gives a subscription the client's id back, and ends it in good order when the gateway shuts down.
func listen(ctx context.Context, upstream *client.Client, r *server.Request) (jsontext.Value, error) {
	const key = "io.modelcontextprotocol/subscriptionId"
	request, id := r.Message(), jsontext.Value(r.Message().ID)
	listening, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-r.Closing():
			stop()
		case <-listening.Done():
		}
	}()
	_, err := upstream.Forward(listening, request.Method, request.Params, func(change client.Notification) {
		notify(r.Send, change.Method, with(change.Params, id, "_meta", key))
	})
	if err != nil && listening.Err() == nil {
		return nil, err
	}
	notify(r.Send, "notifications/cancelled", with(with(nil, id, "requestId"), id, "_meta", key))
	return with(jsontext.Value(`{"resultType":"complete"}`), id, "_meta", key), nil
}

// track counts a cancelled request as running for a moment longer, since what the upstream has sent for it is still
// on its way.
func (l *link) track(ctx context.Context, r *server.Request) (done func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running = append(l.running, r)
	remove := func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.running = slices.DeleteFunc(l.running, func(other *server.Request) bool { return other == r })
	}
	return func() {
		if ctx.Err() != nil {
			time.AfterFunc(time.Second, remove)
		} else {
			remove()
		}
	}
}

// sendToOnlyLogger is for a shared link. A log message does not name its request, so it is dropped unless only one
// has asked for logs.
func (l *link) sendToOnlyLogger(message []byte) error {
	l.mu.Lock()
	loggers := slices.DeleteFunc(slices.Clone(l.running), func(r *server.Request) bool { return r.Meta().LogLevel == nil })
	l.mu.Unlock()
	if len(loggers) != 1 {
		return nil
	}
	return loggers[0].Send(message)
}

// sendWithRequest prefers the stream of a running request, since a client need not keep any other open.
func (l *link) sendWithRequest(message []byte) error {
	l.mu.Lock()
	running := slices.Clone(l.running)
	l.mu.Unlock()
	for _, r := range slices.Backward(running) {
		if r.Send(message) == nil {
			return nil
		}
	}
	return l.front.Send(message)
}

func (l *link) notifyFront(notification client.Notification) {
	switch isLog := notification.Method == "notifications/message"; {
	case l.front == nil && isLog:
		notify(l.sendToOnlyLogger, notification.Method, notification.Params)
	case l.front == nil:
	case isLog:
		notify(l.sendWithRequest, notification.Method, notification.Params)
	default:
		notify(l.front.Send, notification.Method, notification.Params)
	}
}

func (l *link) ask(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error) {
	select {
	case <-l.ready:
		return l.front.Call(ctx, l.sendWithRequest, method, params)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *link) notifyUpstream(ctx context.Context, notification protocol.Message) {
	if notification.Method == "notifications/initialized" {
		l.markReady() // The upstream has had the link's own.
		return
	}
	l.connecting.Lock()
	upstream := l.upstream
	l.connecting.Unlock()
	if upstream != nil {
		// Nobody waits for a notification, and the next request reports a lost upstream.
		_ = upstream.ForwardNotification(ctx, client.Notification{Method: notification.Method, Params: notification.Params})
	}
}
