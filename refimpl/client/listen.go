package client

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/semaphore"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// A burst of notifications waits in a queue, so that responses behind it reach a deliver function that is calling the
// client.
const (
	maxQueued      = 4096
	maxQueuedBytes = 16 << 20
)

func queuedBytes(notification Notification) int64 {
	return int64(min(len(notification.Params), maxQueuedBytes))
}

// Subscription is a stream of change notifications, which is set up again when its connection is lost.
type Subscription struct {
	client *Client
	wanted protocol.Filter
	agreed atomic.Pointer[protocol.Filter]

	ctx   context.Context
	queue chan Notification
	room  *semaphore.Weighted
	// ready is closed by the first acknowledgement, and done once err is set.
	ready, done chan struct{}
	err         error
}

// Listen subscribes to changes until ctx ends, and returns once the server has agreed. With a legacy server it uses
// resources/subscribe and the session's own notifications. deliver runs on one goroutine, and may call the client.
func (c *Client) Listen(ctx context.Context, filter protocol.Filter, deliver func(Notification)) (*Subscription, error) {
	sub := &Subscription{
		client: c, wanted: filter, queue: make(chan Notification, maxQueued), room: semaphore.NewWeighted(maxQueuedBytes),
		ready: make(chan struct{}), done: make(chan struct{}),
	}
	ctx, release := either(ctx, c.ctx)
	sub.ctx = ctx
	ended := make(chan error, 1)
	go func() { ended <- sub.maintain() }()
	go func() {
		defer close(sub.done)
		defer release()
		for {
			select {
			case notification := <-sub.queue:
				sub.room.Release(queuedBytes(notification))
				deliver(notification)
			case sub.err = <-ended:
				for len(sub.queue) > 0 && sub.ctx.Err() == nil {
					deliver(<-sub.queue)
				}
				return
			}
		}
	}()
	select {
	case <-sub.ready:
	case <-sub.done:
		if sub.agreed.Load() == nil {
			return nil, cmp.Or(sub.err, because(ErrInvalidResponse, "the subscription ended before it was acknowledged"))
		}
	}
	return sub, nil
}

// Filter returns the part of the filter that the server has agreed to.
func (sub *Subscription) Filter() protocol.Filter { return *sub.agreed.Load() }

// Wait returns when the subscription has ended: nil if the server ended it in good order.
func (sub *Subscription) Wait() error {
	<-sub.done
	return sub.err
}

func (sub *Subscription) maintain() error {
	for retry := 0; ; retry++ {
		began := time.Now()
		s, err := sub.attend()
		if s != nil && sub.agreed.Load() != nil && time.Since(began) >= steadyAfter {
			retry = 0
		}
		if !errors.Is(err, ErrConnectionLost) || retry >= sub.client.limit(limits.MaxLostStreamRetries) {
			return err
		}
		if err := pause(sub.ctx, backoff(retry)); err != nil {
			return err
		}
		sub.client.cache.forget("") // Changes in the gap were not announced.
	}
}

// attend keeps the subscription for as long as one connection lasts.
func (sub *Subscription) attend() (s *session, _ error) {
	c := sub.client
	token, err := c.options.token(sub.ctx)
	if err != nil {
		return nil, err
	}
	err = c.authorized(sub.ctx, &token, func() error {
		if s, err = c.session(sub.ctx); err != nil {
			return err
		} else if s.version().Modern() {
			return sub.listen(s, token)
		}
		return sub.watch(s)
	})
	return s, err
}

func (sub *Subscription) listen(s *session, token string) error {
	c := sub.client
	r, err := newRequest("subscriptions/listen", map[string]protocol.Filter{"notifications": sub.wanted}, callOptions{})
	if err != nil {
		return err
	}
	r.token = token
	ctx, cancel := context.WithCancelCause(sub.ctx)
	defer cancel(nil)
	var acknowledged atomic.Bool
	if timeout := c.options.Limits.Duration(limits.ListenAckTimeout); timeout > 0 {
		timer := time.AfterFunc(timeout, func() {
			if !acknowledged.Load() {
				cancel(c.over(ErrTimeout, limits.ListenAckTimeout))
			}
		})
		defer timer.Stop()
	}
	r.onEvent = func(notification Notification) {
		var ack protocol.AcknowledgedParams
		if acknowledged.Load() {
			sub.offer(notification)
		} else if notification.Method == "notifications/subscriptions/acknowledged" &&
			json.Unmarshal(notification.Params, &ack) == nil {
			acknowledged.Store(true)
			sub.agree(ack.Notifications)
		}
	}
	_, err = s.exchange(ctx, r)
	return err
}

// watch stands in for listen on a legacy session.
func (sub *Subscription) watch(s *session) error {
	peer := s.server.Load()
	announces := func(list *protocol.ListCapability) bool { return list != nil && list.ListChanged }
	offered := protocol.Filter{
		ToolsListChanged:     announces(peer.Capabilities.Tools),
		PromptsListChanged:   announces(peer.Capabilities.Prompts),
		ResourcesListChanged: announces(peer.Capabilities.Resources),
	}
	s.mu.Lock()
	s.watchers[sub] = struct{}{}
	s.mu.Unlock()
	defer func() { s.unwatch(sub, offered.ResourceSubscriptions) }()
	if peer.offers("resources/subscribe") {
		for _, uri := range sub.wanted.ResourceSubscriptions {
			if err := s.ask(sub.ctx, "resources/subscribe", map[string]string{"uri": uri},
				new(protocol.Result)); err != nil {
				return err
			}
			offered.ResourceSubscriptions = append(offered.ResourceSubscriptions, uri)
		}
	}
	sub.agree(offered)
	ctx, release := either(sub.ctx, s.ctx)
	defer release()
	if overHTTP, ok := s.link.(*streamable); ok {
		overHTTP.awaitStandalone(ctx)
	} else {
		<-ctx.Done()
	}
	return cmp.Or(context.Cause(ctx), because(ErrUnsupported, "the server keeps no stream open for its notifications"))
}

// unwatch ends those of a subscription's resource subscriptions that no other shares.
func (s *session) unwatch(sub *Subscription, uris []string) {
	s.mu.Lock()
	delete(s.watchers, sub)
	uris = slices.Clone(uris)
	for other := range s.watchers {
		uris = slices.DeleteFunc(uris,
			func(uri string) bool { return slices.Contains(other.wanted.ResourceSubscriptions, uri) })
	}
	s.mu.Unlock()
	ctx, cancel := expiring(s.ctx, farewellTimeout)
	defer cancel()
	for _, uri := range uris {
		// If it fails, the updates that keep coming are not delivered.
		_ = s.ask(ctx, "resources/unsubscribe", map[string]string{"uri": uri}, new(protocol.Result))
	}
}

// broadcast offers a legacy notification to each subscription, and reports whether any took it.
func (s *session) broadcast(notification Notification) (taken bool) {
	s.mu.Lock()
	watchers := slices.Collect(maps.Keys(s.watchers))
	s.mu.Unlock()
	for _, sub := range watchers {
		taken = sub.offer(notification) || taken
	}
	return taken
}

func (sub *Subscription) agree(offered protocol.Filter) {
	wanted := sub.wanted
	common := func(asked, granted []string) []string {
		return slices.DeleteFunc(slices.Clone(asked), func(item string) bool { return !slices.Contains(granted, item) })
	}
	agreed := protocol.Filter{
		ToolsListChanged:      wanted.ToolsListChanged && offered.ToolsListChanged,
		PromptsListChanged:    wanted.PromptsListChanged && offered.PromptsListChanged,
		ResourcesListChanged:  wanted.ResourcesListChanged && offered.ResourcesListChanged,
		ResourceSubscriptions: common(wanted.ResourceSubscriptions, offered.ResourceSubscriptions),
		TaskIDs:               common(wanted.TaskIDs, offered.TaskIDs),
	}
	if sub.agreed.Swap(&agreed) == nil {
		close(sub.ready)
	}
}

// offer queues a notification that was asked for. Reading waits while the queue is full.
func (sub *Subscription) offer(notification Notification) bool {
	if !selects(sub.wanted, notification) {
		return false
	}
	notification.Params = notification.Params.Clone() // Or the queue would hold on to the whole frame.
	if sub.room.Acquire(sub.ctx, queuedBytes(notification)) != nil {
		return true
	}
	select {
	case sub.queue <- notification:
	case <-sub.ctx.Done():
	}
	return true
}

func selects(filter protocol.Filter, notification Notification) bool {
	switch notification.Method {
	case "notifications/tools/list_changed":
		return filter.ToolsListChanged
	case "notifications/prompts/list_changed":
		return filter.PromptsListChanged
	case "notifications/resources/list_changed":
		return filter.ResourcesListChanged
	case "notifications/resources/updated": // It may name a part of the resource that was subscribed to.
		uri, _ := jsontext.AppendUnquote(nil, member(notification.Params, "uri"))
		return slices.ContainsFunc(filter.ResourceSubscriptions,
			func(whole string) bool { return strings.HasPrefix(string(uri), whole) })
	case "notifications/tasks":
		id, _ := jsontext.AppendUnquote(nil, member(notification.Params, "taskId"))
		return slices.Contains(filter.TaskIDs, string(id))
	default:
		return false
	}
}
