package instance

import (
	"time"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	// exitWait is how long a process gets to finish exiting once its connection has closed.
	exitWait = 2 * time.Second
	// exitDrain is how long output is read after the process has ended, in case a child holds the pipe open.
	exitDrain = 500 * time.Millisecond
)

// ThrottledError is a control request that a rate limit has turned down, which shows no damage.
type ThrottledError string

func (e ThrottledError) Error() string { return string(e) }

// Checkup probes the target in the middle of a case. Damage fails the case, which may go on:
// the next control request restarts a launched target.
func (i *Instance) Checkup() verdict.Health {
	health := i.health
	switch {
	case i.damaged:
	case !i.probeSuspended:
		health = i.probe()
	case i.Exited():
		health = verdict.Health{Aftermath: reports.Exited, Detail: i.Process().Ending()}
	}
	// A probe that had all its time shows a hang, even if the target went over a budget meanwhile.
	if health.Aftermath != reports.Unresponsive || i.t.Context().Err() != nil {
		i.t.StopIfCutShort()
	}
	if health.Aftermath == reports.Healthy {
		return health
	}
	if health.Damaged() {
		health.LogLine = i.t.Log.Add(verdict.Note, message.Excerpt(health.Detail, message.Long))
	}
	if !i.health.Damaged() {
		i.t.Log.Keep(health.LogLine)
		if i.health = health; health.Aftermath == reports.Exited {
			i.exitStderr = i.unloggedStderr()
		}
	}
	if health.Damaged() {
		i.LogStderr()
		i.damaged, i.hung = true, i.hung || health.Aftermath == reports.Unresponsive
	}
	return health
}

// FinalCheckup is the probe after a case.
func (i *Instance) FinalCheckup() {
	switch {
	case i.running == nil:
	case !i.exitAllowed:
		i.Checkup()
	case i.health.Damaged():
		i.exitAllowed = false // The damage came before the case asked for an exit.
	case i.Exited() || !i.awaitedExit && i.ExitsSoon():
		i.health.Aftermath = reports.Exited
	}
}

// Health returns the worst that the probes of this case have found, with the target's last words if it exited.
func (i *Instance) Health() (health verdict.Health, stderr string) { return i.health, i.exitStderr }

// Diagnose says what the reply to a plain request shows of a server.
func (i *Instance) Diagnose(probe message.Reply) verdict.Health {
	switch {
	case probe.Outcome == message.Served || probe.Throttled():
		return verdict.Healthy()
	case i.Exited() || probe.Outcome == message.Closed && i.ExitsSoon():
		return verdict.Health{Aftermath: reports.Exited, Detail: i.Process().Ending()}
	}
	detail := "the server stopped serving: the next plain request got " + probe.String()
	return verdict.Health{Aftermath: reports.Unresponsive, Detail: detail}
}

// Exited reports whether a launched target has ended.
func (i *Instance) Exited() bool { return i.Process() != nil && i.Process().Ending() != "" }

// ExitsSoon waits for a launched target whose connection has closed to finish exiting.
func (i *Instance) ExitsSoon() bool { return i.Process() != nil && i.Process().ExitsWithin(exitWait) }

// AllowExit says that the case has asked the target to end, so that its exit is no crash.
func (i *Instance) AllowExit() {
	i.exitAllowed = true
	i.RequireRestart()
}

// ExitAllowed reports whether the case has asked the target to end.
func (i *Instance) ExitAllowed() bool { return i.exitAllowed }

// AwaitExit waits for the target's process to end. One that has only just been started gets the time for that too.
func (i *Instance) AwaitExit(wait time.Duration) bool {
	if i.awaitedExit = true; !i.served {
		wait += i.StartupAllowance()
	}
	return i.t.Loop.Closed(i.Process().Exited(), wait)
}

// AfterExit calls a function, on another goroutine, once the present process has ended and its last output is read.
func (i *Instance) AfterExit(then func()) {
	exited := i.Process().Exited()
	go func() {
		<-exited
		time.Sleep(exitDrain)
		then()
	}()
}
