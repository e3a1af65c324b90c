package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// lane is one copy of the target, which takes one case at a time and is restarted only when it must be.
type lane struct {
	instance *target.Instance
	// stream is the session of a stdio process, which outlives a case.
	stream *Session
	// driver is the pipe to the driver of a client.
	driver *driver
	// hello is the last answer to initialize.
	hello Reply
	// previous is the last case that the instance has seen.
	previous job
	// spent and damaged both call for a new instance.
	spent, damaged bool
	// shared marks a view of an instance on which other cases run at the same time.
	shared     bool
	stderrMark int64
	peak       int64
}

func (l *lane) start(t *T, environment ...string) error {
	ctx, cancel := context.WithTimeout(t.ctx, t.bench.StartupTimeout+t.bench.startupAllowance())
	defer cancel()
	values, err := json.Marshal(t.bench.inherited.Merge(t.tuned))
	if err != nil {
		return err
	}
	instance, err := t.bench.Target.Start(ctx, append(t.bench.keys.environment(limits.EnvVar+"="+string(values)), environment...)...)
	if err == nil {
		l.instance = instance
		t.watchProcess()
	}
	return err
}

func (l *lane) stop() {
	if l.instance != nil && !l.shared {
		if l.driver != nil {
			l.driver.close()
		}
		l.instance.Stop()
		*l = lane{peak: l.peakMemory()}
	}
}

func (l *lane) peakMemory() int64 {
	if l.instance != nil && l.instance.Process != nil {
		l.peak = max(l.peak, l.instance.Process.PeakMemory())
	}
	return l.peak
}

func (l *lane) unloggedStderr() string {
	if l.instance == nil || l.instance.Process == nil {
		return ""
	}
	return l.instance.Process.StderrSince(l.stderrMark)
}

func (l *lane) logStderr(t *T) {
	if l.instance == nil || l.instance.Process == nil {
		return
	}
	for line := range strings.Lines(l.unloggedStderr()) {
		t.log.add("stderr", excerpt(strings.TrimSuffix(line, "\n"), longExcerpt))
	}
	l.stderrMark = l.instance.Process.StderrOffset()
}

// replaceInstance ends the case's sessions and launches the target anew.
func (t *T) replaceInstance() {
	if len(t.sessions) > 0 && !t.exitAllowed && !t.detecting {
		t.Checkup() // What the case has done to the old process must not go unseen.
	}
	t.endSessions()
	t.lane.stop()
	t.restarts++
	t.log.add("note", "started a new process")
	if err := t.lane.start(t); err != nil {
		t.Block("%v", err)
	}
}

func (t *T) connect() *Session { return t.connectOver(t.Transport()) }

func (t *T) connectOver(transport wire.Transport) *Session {
	instance := *t.lane.instance
	instance.Endpoint = t.Endpoint()
	s := newSession(t, transport, &instance)
	s.renewsToken = true
	t.sessions = append(t.sessions, s)
	return s
}

// revive gives the lane an instance, and a new one in place of a damaged one.
func (t *T) revive() error {
	l := t.lane
	if l.damaged && t.bench.Target.Launched() && !l.shared {
		t.endSessions()
		l.stop()
		t.restarts++
	}
	if l.instance == nil {
		if err := l.start(t); err != nil {
			return err
		}
		l.spent = len(t.tuned.IDs()) > 0
	}
	return nil
}

// openPrimary brings the lane to a session that has just served a control request.
func (t *T) openPrimary() error {
	if err := t.revive(); err != nil {
		return err
	}
	l := t.lane
	s := l.stream
	if s != nil {
		s.handOver(t)
		t.sessions = append(t.sessions, s)
	} else if s = t.connect(); !t.Modern() {
		if l.hello = s.Handshake(); l.hello.Outcome != Served {
			return t.controlFailure(l.hello)
		}
	} else if !t.Transport().PerRequest() {
		s.commit()
	}
	if t.Transport() == wire.Stdio {
		l.stream = s
	}
	if reply := s.Sync(); reply.Outcome != Served {
		return t.controlFailure(reply)
	}
	t.primary, l.damaged = s, false
	return nil
}

func (t *T) controlFailure(reply Reply) error {
	if process := t.Process(); process != nil && reply.Outcome == Closed && process.ExitsWithin(exitWait) {
		return fmt.Errorf("before the control request was served, %s", process.Ending())
	}
	return fmt.Errorf("the control request got %s", reply)
}

// endSessions closes what the case opened, except the session of a stdio process.
func (t *T) endSessions() {
	t.guard(t.leaveStage)
	wait := min(t.Timeout(), time.Second)
	if t.lane.damaged || t.lane.spent {
		wait = 0
	}
	for _, s := range slices.Backward(t.sessions) {
		if t.Transport() != wire.Stdio {
			s.leave(wait)
		}
	}
	t.sessions, t.primary = nil, nil
}
