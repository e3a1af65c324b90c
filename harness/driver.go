package harness

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/harness/wire/stream"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	driverContract = 1
	// closeWait is how long a client gets to close at the end of a stage. After it, its driver is replaced.
	closeWait = 2 * time.Second
)

// withoutProxies keeps a client from sending what is meant for the harness to a proxy of this machine.
var withoutProxies = []string{"http_proxy=", "HTTP_PROXY=", "https_proxy=", "HTTPS_PROXY=", "all_proxy=", "ALL_PROXY=", "no_proxy=", "NO_PROXY="}

// driver is the pipe to a running driver, which outlives a case.
type driver struct {
	conn   wire.Conn
	lines  chan wire.Event
	done   chan struct{}
	lastID int
	// ended is set once its output has closed, and faulty once it has broken its contract.
	ended, faulty bool
}

func (d *driver) close() {
	close(d.done)
	d.conn.Close()
}

// driverApplication follows the driver contract of docs/clients.md.
type driverApplication struct{}

func (driverApplication) survey(t *T) ([]Revision, error) {
	hello, err := t.startDriver()
	if err != nil {
		return nil, err
	}
	texts := func(member string) (found []string) {
		for _, item := range hello.Get(member).Items() {
			found = append(found, item.Text())
		}
		return found
	}
	profile, transport := &t.bench.client, t.bench.Client.Transport
	*profile = clientProfile{name: excerpt(hello.Get("name").Text(), shortExcerpt), features: texts("features"),
		transports: slices.DeleteFunc(listen.Transports(), func(known wire.Transport) bool { return !slices.Contains(texts("transports"), string(known)) }),
		revisions:  slices.DeleteFunc(Revisions(), func(known Revision) bool { return !slices.Contains(texts("revisions"), string(known)) })}
	if declared := hello.Get("limits"); declared.Exists() {
		if err := profile.limits.UnmarshalJSON(declared.Raw); err != nil {
			return nil, fmt.Errorf("the driver declares a bad limit: %w", err)
		}
	}
	if len(profile.revisions) > 0 {
		profile.transports = slices.DeleteFunc(profile.transports, func(declared wire.Transport) bool { return len(servedOn(declared, profile.revisions)) == 0 })
	}
	switch {
	case len(profile.transports) == 0:
		return nil, fmt.Errorf("the driver declares none of the transports %v", listen.Transports())
	case len(profile.revisions) == 0:
		return nil, fmt.Errorf("the driver declares none of the revisions %v", Revisions())
	case transport != "" && !slices.Contains(profile.transports, transport):
		return nil, fmt.Errorf("the driver does not declare the transport %s, only %v", transport, profile.transports)
	}
	return profile.revisions, nil
}

// startDriver returns the driver's first line.
func (t *T) startDriver() (JSON, error) {
	l := t.lane
	if err := l.start(t, slices.Concat(withoutProxies, t.driverEnvironment)...); err != nil {
		return JSON{}, err
	}
	process := l.instance.Process
	d := &driver{lines: make(chan wire.Event), done: make(chan struct{})}
	d.conn, l.driver = stream.New(process.Stdout, process.Stdin, func(event wire.Event) {
		if event.Kind != wire.Written {
			select {
			case d.lines <- event:
			case <-d.done:
			}
		}
	}), d
	go func() {
		<-process.Exited()
		time.Sleep(exitDrain)
		d.conn.Close()
	}()
	left := t.countdown(func() time.Duration { return t.bench.StartupTimeout })
	for wait := left(); wait > 0; wait = left() {
		select {
		case event := <-d.lines:
			return t.readyLine(event)
		case <-time.After(wait):
		case <-t.ctx.Done():
			panic(interrupted{})
		}
	}
	return JSON{}, fmt.Errorf("the driver printed no ready line within %s (--startup-timeout)", t.bench.StartupTimeout)
}

func (t *T) readyLine(event wire.Event) (JSON, error) {
	hello := JSON{Raw: bytes.TrimSpace(event.Data)}
	switch {
	case event.Kind == wire.Closed:
		return hello, fmt.Errorf("the driver ended before its ready line: %s; for a client of the official suite, pass --contract official", t.driverEnding())
	case !hello.Raw.IsValid(lenient) || hello.Get("event").Text() != "ready":
		return hello, fmt.Errorf("the driver printed something other than its ready line (see docs/clients.md): %s", excerpt(event.Data, shortExcerpt))
	case hello.Get("contract").Int() != driverContract:
		return hello, fmt.Errorf("in the driver's ready line %s, and this release knows only %d", hello.Get("contract"), driverContract)
	}
	return hello, nil
}

func (t *T) driverEnding() string {
	if t.Process().ExitsWithin(exitWait) {
		return t.Process().Ending()
	}
	return "the process closed its stdout"
}

// surveyConcurrency finds a driver that waits for one command before it reads the next. In a case, that would
// look like a client that hangs.
func (t *T) surveyConcurrency() error {
	s := t.stage
	var held *Inbound
	s.On("tools/call", func(in *Inbound) { held = in })
	call := s.StartCall(nil)
	s.Await(func() bool { return held != nil })
	if held == nil || !s.order("ping", nil, true).Await().Succeeded() {
		return errors.New("the driver did not answer ping while a request was under way; it must keep reading commands")
	}
	s.Serve(held)
	call.Await()
	return nil
}

func (driverApplication) unmet(profile *clientProfile, needs ClientNeeds) string {
	missing := slices.DeleteFunc(slices.Clone(needs.Features), func(feature string) bool { return slices.Contains(profile.features, feature) })
	switch {
	case len(missing) > 0:
		return fmt.Sprintf("the driver does not declare the feature %s; see docs/clients.md", strings.Join(missing, ", "))
	case needs.BothEras && len(newestOfEachEra(profile.revisions)) < 2:
		return "the driver declares revisions of only one era"
	}
	return ""
}

func (driverApplication) ready(t *T) error {
	l := t.lane
	if l.driver != nil && (l.damaged || l.spent || l.driver.ended) {
		l.logStderr(t)
		l.stop()
		t.restarts++
		t.log.add("note", "started a new driver")
	}
	if l.driver != nil {
		return nil
	}
	_, err := t.startDriver()
	return err
}

func (driverApplication) give(s *Stage, order *Order) {
	d := s.t.lane.driver
	d.lastID++
	order.id = d.lastID
	line := encode(with(order.members, Object{"id": order.id, "do": order.do}))
	s.t.log.add("note", "to the driver: "+excerpt(line, longExcerpt))
	d.conn.Send(order.id, wire.Message{Body: wire.Text(line)})
}

// hear takes one line from the driver.
func (s *Stage) hear(event wire.Event) {
	t := s.t
	if event.Kind == wire.Closed {
		t.lane.driver.ended = true
		s.endOrders()
		return
	}
	line := JSON{Raw: bytes.TrimSpace(event.Data)}
	if !line.Exists() {
		return
	}
	t.log.add("note", "from the driver: "+excerpt(line.Raw, longExcerpt))
	if event.Truncated || !line.Raw.IsValid(lenient) {
		t.driverFault("it printed a line that is not JSON: %s", excerpt(line.Raw, shortExcerpt))
	}
	if line.Get("event").Type() == "string" {
		if s.keeps(len(line.Raw)) {
			s.events = append(s.events, line)
		}
		return
	}
	id, result, failure, unsupported := line.Get("id").Int(), line.Get("result"), line.Get("error"), line.Get("unsupported")
	if id < 1 || id > t.lane.driver.lastID || !result.Exists() && failure.Type() != "object" && !unsupported.Exists() {
		t.driverFault("it printed a line that is neither an event nor the answer to a command: %s", excerpt(line.Raw, shortExcerpt))
	}
	order := s.pending[id]
	if order == nil {
		return
	}
	switch {
	case unsupported.Exists():
		order.conclude(Report{state: unsupportedOrder, Message: unsupported.Text()})
	case failure.Type() == "object":
		order.conclude(Report{state: failed, Message: failure.Get("message").Text(), Code: failure.Get("code").Int()})
	default:
		order.conclude(Report{state: succeeded, Result: result})
	}
}

func (s *Stage) endOrders() {
	for _, order := range s.pending {
		order.conclude(Report{state: ended, Message: s.t.driverEnding()})
	}
}

// driverFault blocks the case, since a driver that is out of order says nothing about the client.
func (t *T) driverFault(format string, arguments ...any) {
	t.lane.spent, t.lane.driver.faulty = true, true
	t.Process().Stop() // Its stderr is complete only then.
	t.judge(reports.Blocked, "the driver is out of order, so the client was not judged: "+fmt.Sprintf(format, arguments...))
	panic(stopped{})
}

func (driverApplication) probe(t *T) Health {
	s := t.stage
	if s == nil || t.lane.driver.faulty {
		return healthy
	}
	handlers, gate := s.handlers, s.gate
	s.handlers, s.gate = nil, nil
	defer func() { s.handlers, s.gate = handlers, gate }()
	if health := s.pingDriver(); health != healthy || !s.connected {
		return health
	}
	old := s.control()
	if old.Delivered() {
		return healthy
	}
	if health := s.pingDriver(); health != healthy {
		return health
	}
	// The client is not blamed for what a small limit does to an ordinary call.
	tuned := t.tuned
	t.tuned = limits.Values{}
	err := t.controlClient()
	if t.tuned = tuned; err != nil {
		return Health{reports.Unresponsive, "the client stopped working: " + err.Error()}
	}
	t.stage.proven = len(tuned.IDs()) == 0
	return Health{reports.ConnectionLost, "the connection was lost (in the next call, " + old.Brief() + "); a new one worked"}
}

// pingDriver tells a process that has crashed or frozen from a client that only fails to answer.
func (s *Stage) pingDriver() Health {
	t := s.t
	health := healthy
	switch report := s.order("ping", nil, true).Await(); report.state {
	case ended:
		health = Health{reports.Exited, report.Message}
	case pending:
		health = Health{reports.Unresponsive, fmt.Sprintf("the process froze: it did not answer ping within %s", t.Timeout())}
	}
	if health != healthy && !t.provoked {
		t.driverFault("%s, though the server had done nothing unusual", health.Detail)
	}
	return health
}

func (driverApplication) leave(s *Stage) {
	t := s.t
	if d := t.lane.driver; d == nil || d.faulty || t.lane.spent || !s.ordered {
		return
	}
	// A client that is slow to close, or a driver that fails now, costs only a new process.
	t.lane.spent = true
	if t.Declares("cancel") {
		for _, order := range s.pendingOrders() {
			order.Cancel()
		}
	}
	t.lane.spent = !s.order("close", nil, true).AwaitFor(closeWait).Concluded()
}
