package harness

import (
	"cmp"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/auth"
	"github.com/mcp-conform/mcp-conform/harness/gateway"
	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// The defaults of Options.
const (
	DefaultPatience       = trial.DefaultPatience
	DefaultTimeout        = 10 * time.Second
	DefaultStartupTimeout = 30 * time.Second
	// DefaultParallel is the number of copies of a test server or of a client's driver. Any other target gets one.
	DefaultParallel = 4
)

// Options configure a run, which never changes them. Only Target is required.
type Options struct {
	Target target.Spec
	// Role is that of the target. Cases for other roles are left out of the run.
	Role    Role
	Client  contract.Options
	Gateway gateway.Options
	// Name is the target's name in the report.
	Name string
	// Reference gives the reference implementation to run beside the target. Without it that column stays empty.
	Reference func(wire.Transport) target.Spec
	// ReferenceLog, if set, is shared by the runs on several targets.
	ReferenceLog *ReferenceLog
	// Revisions defaults to the newest that the target speaks in each era.
	Revisions []message.Revision
	// Limits are the values declared for the target. A row that has none is measured instead.
	Limits limits.Values
	// Access gives tokens for a protected server.
	Access auth.Access
	// Hosts are the ceilings for budget cases.
	Hosts hosts.Table
	// Inspect makes one connection to a server, and runs only the cases that need no other, and steps.
	Inspect bool
	// WholeLists waits the whole timeout for a list that a server is free to ignore, as a lock needs.
	WholeLists bool
	// NoLoad, if set, is the reason that load cases are skipped even on this machine.
	NoLoad string
	// Call lists the real tools that may be called.
	Call []string
	// CallReadOnly also allows the tools that are marked as read-only, unless their names say otherwise.
	CallReadOnly bool
	// Arguments are known to be good for a tool of Call, by its name.
	Arguments map[string][]message.JSON
	// Values are known to be good for any argument of that name.
	Values map[string]message.JSON
	Seed   uint32

	// ByteBudget is the most that a case sends in one message.
	ByteBudget int
	// Patience is the longest wait for a time limit of the target.
	Patience time.Duration
	// Timeout is the longest wait for a response.
	Timeout        time.Duration
	StartupTimeout time.Duration
	// StopTimeout is how long a launched target gets to end after SIGTERM, and twice what it gets before.
	StopTimeout time.Duration
	// MemoryBudget and ProcessBudget are what a launched target may use beyond its idle state.
	MemoryBudget  int64
	ProcessBudget int
	// Parallel is the number of copies of a launched target that take cases at once. Cases that only wait get further
	// copies, unless it is 1. With 0, a target that may hold real data runs in one copy.
	Parallel int

	// Progress is told of each result, from one goroutine at a time.
	Progress func(done, total int, result reports.Result)
	// Found is told of each finding as soon as it is known, never at once with Progress. The report may add to it.
	Found func(result reports.Result)
	// Delayed is told when the run begins a long wait, from any goroutine.
	Delayed func(delay trial.Delay, atMost time.Duration)
	// Announce is told, before the first call of a real tool, how often and with what the tools will be called.
	Announce func(line string)
	// Rerun gives the command line that runs only these cases.
	Rerun func(caseIDs []string, revision message.Revision) string
}

// CaseTime is the longest that one case may take, apart from waits for declared limits.
func (o Options) CaseTime() time.Duration { return o.terms().CaseTime() }

func (o Options) terms() trial.Terms {
	return trial.Terms{Timeout: cmp.Or(o.Timeout, DefaultTimeout),
		StartupTimeout: cmp.Or(o.StartupTimeout, DefaultStartupTimeout),
		Patience:       cmp.Or(o.Patience, DefaultPatience), ByteBudget: cmp.Or(o.ByteBudget, MaxInputBytes),
		Seed: o.Seed, Hosts: o.Hosts, Limits: o.Limits, Delayed: o.Delayed}
}

func (o Options) allowance() asclient.Allowance {
	return asclient.Allowance{Names: o.Call, ReadOnly: o.CallReadOnly, Arguments: o.Arguments, Values: o.Values,
		Seed: o.Seed, Announce: o.Announce}
}

// revisions returns those that the user has chosen, newest first.
func (o Options) revisions() []message.Revision {
	return slices.Compact(slices.SortedFunc(slices.Values(o.Revisions),
		func(a, b message.Revision) int { return cmp.Compare(b, a) }))
}

func (o Options) supervisor() *target.Supervisor {
	supervisor := &target.Supervisor{StopTimeout: o.StopTimeout, MemoryBudget: o.MemoryBudget,
		ProcessBudget: o.ProcessBudget}
	if o.Role == ClientRole {
		supervisor.MarkDisposable()
	}
	return supervisor
}
