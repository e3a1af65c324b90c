package gateway

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/instance"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Upstream is the server behind one copy of a gateway. It begins anew with each process of the gateway.
type Upstream struct {
	options   Options
	transport wire.Transport
	t         *trial.Trial
	// reached is set once any process has sent it anything.
	reached bool
	process
	script
}

// process is the state that ends with a process of the gateway.
type process struct {
	server *asserver.ScriptedServer
	// dir holds the executable of CommandMark.
	dir string
	// byID has the sessions of Streamable HTTP, and byLink those of every other transport.
	byID   map[string]*session
	byLink map[*asserver.Link]*session
	// listeners are the open subscriptions/listen requests.
	listeners []*Request
	// served is set once a call has come through, and count numbers sessions, questions and new tools.
	served bool
	count  int
}

// script is the state that ends with a case.
type script struct {
	handlers  map[string]func(*Request)
	seen      []*Request
	lastCall  *Request
	room      asserver.Room
	added     []Marker
	questions map[string]*Question
}

// Behind gives a copy of the gateway its upstream.
func Behind(on *instance.Instance, options Options) *Upstream {
	u := &Upstream{options: options, transport: options.Upstream(on.Target())}
	on.Accompany(u)
	return u
}

// Begin implements instance.Companion. What the last case has left unanswered stays so.
func (u *Upstream) Begin(t *trial.Trial) {
	u.t, u.script = t, script{handlers: map[string]func(*Request){}, questions: map[string]*Question{}}
	if u.server != nil {
		u.server.HandOver(t)
	}
}

// Open implements instance.Companion.
func (u *Upstream) Open(spec target.Spec) (_ target.Spec, err error) {
	u.process = process{byID: map[string]*session{}, byLink: map[*asserver.Link]*session{}}
	u.server, err = asserver.Listen(u.t, asserver.Config{Transport: u.transport, Relay: u.options.Relay,
		Revision: cmp.Or(u.options.Revision, message.V20251125), Port: u.options.Port, FrameBytes: wire.MaxFrameBytes,
		LogPrefix: "(upstream) ", Intercept: u.receive})
	if err != nil {
		return spec, err
	}
	if u.transport != wire.Stdio {
		return spec.With(URLMark, u.server.URL()), nil
	}
	var path string
	if u.dir, err = os.MkdirTemp("", "mcp"); err == nil {
		path, err = writeCommand(u.dir, u.server.Address()["command"].([]string))
	}
	return spec.With(CommandMark, path), err
}

// Close implements instance.Companion.
func (u *Upstream) Close() {
	if u.server != nil {
		u.server.Close()
	}
	if u.dir != "" {
		_ = os.RemoveAll(u.dir)
	}
	u.process = process{}
}

// Transport returns the one between the gateway and the upstream.
func (u *Upstream) Transport() wire.Transport { return u.transport }

// Explain says of a failed set-up whether the gateway has got as far as its upstream.
func (u *Upstream) Explain(err error) error {
	where := "its upstream"
	if u.options.Port != 0 {
		where += fmt.Sprintf(" on port %d", u.options.Port)
	}
	if u.reached {
		return fmt.Errorf("the gateway reached %s, but cannot be tested: %w", where, err)
	}
	return fmt.Errorf("the gateway never reached %s: %w", where, err)
}

// On has a handler take the requests of a method. One that does nothing leaves them waiting, and nil restores Serve.
func (u *Upstream) On(method string, handler func(*Request)) { u.handlers[method] = handler }

// Seen returns the messages of a method that have arrived in this case, or with "" all of them.
func (u *Upstream) Seen(method string) []*Request {
	return slices.DeleteFunc(slices.Clone(u.seen), func(r *Request) bool { return method != "" && r.Method != method })
}

// AddTool lists one more tool until the case ends, and announces that.
func (u *Upstream) AddTool() (added Marker, announced bool) {
	u.count++
	added = Marker(fmt.Sprintf("%snew%dtool", markerStart, u.count))
	u.added = append(u.added, added)
	return added, u.Announce("notifications/tools/list_changed", nil)
}

// Announce sends a change to each session and subscription that can take it, and reports whether there was one.
// Without params it is a change of the tools, and otherwise one of the plain resource.
func (u *Upstream) Announce(method string, params object) (sent bool) {
	for _, s := range u.sessions() {
		if s.stream != nil && !s.stream.Abandoned() && (params == nil || s.subscribed) {
			s.stream.Notify(method, params)
			sent = true
		}
	}
	for _, r := range u.listeners {
		filter := r.Params.Get("notifications")
		wanted := params == nil && filter.Get("toolsListChanged").True() ||
			params != nil && slices.Contains(filter.Get("resourceSubscriptions").Texts(), Plain.URI())
		if wanted && !r.Cancelled() {
			r.Announce(method, params)
			sent = true
		}
	}
	return sent
}
