// Package run schedules cases on the copies of a target, and finds which case is to blame for damage. It is the same
// for every role: it knows a case only as a Job, and a role only as an Attempt. It gathers facts and gives no verdicts.
package run

import (
	"context"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/instance"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Weight says what a job may run beside.
type Weight int

// The weights.
const (
	// Light runs alone on a copy.
	Light Weight = iota
	// Ignorable is Light, and can share a quiet period with others of its kind.
	Ignorable
	// Relaunching is Light, and begins by replacing the process.
	Relaunching
	// Sharing sends only valid requests and mostly waits, so it is tried beside others of its kind first.
	Sharing
	// Waiting waits for a time limit, beside others of its kind. WaitingAlone does so on a copy of its own.
	Waiting
	WaitingAlone
	// Heavy is load. It comes last on a target that cannot be restarted.
	Heavy
	// Step has side effects and builds on those before it. Cleanup follows the steps, whatever became of them.
	Step
	Cleanup
)

// Job is one case at one revision.
type Job struct {
	// Order is its place in the plan, from 1.
	Order    int
	Case     string
	Revision message.Revision
	// Skip is the reason that the job does not apply, if it does not.
	Skip   string
	Weight Weight
	// Watches is the monitor's rule whose breaches are this job's finding, or 0.
	Watches monitor.Rule
	// Provokes is the rule that the job judges by itself, or 0.
	Provokes monitor.Rule
	// Should and Floods are those of verdict.Facts.
	Should, Floods bool
	// Latency is that of the target's control request.
	Latency time.Duration

	// These are those of trial.Setting, for one attempt.
	silence    *trial.Silence
	hungBefore bool
}

// Attempt is one job on one copy of the target, as its role runs it.
type Attempt interface {
	// Control has the copy serve a control request, and starts it if it must.
	Control() error
	// Run is the body of the case.
	Run()
	// Close ends what the attempt has opened.
	Close()
}

// Role prepares a copy of the target for attempts. The function that it returns begins one, and gives the copy its probe.
type Role func(*instance.Instance) func(*trial.Trial, Job) Attempt

// Caller is a target that asks for each case itself, as a host does.
type Caller interface {
	// Begin tells it that the jobs are ready.
	Begin()
	// Next waits for it to ask for a case that is due, and reports false if it does not.
	Next(due func(caseID string) bool) (caseID string, called bool)
	// GaveUp reports whether it has withdrawn the last request.
	GaveUp() bool
	// Finish says why the cases that are left did not run.
	Finish() (notCalled string)
}

// Config describes a run on a target that has been discovered.
type Config struct {
	Role Role
	// Noun is what the target is called in a finding, such as "server".
	Noun      string
	Transport wire.Transport
	Terms     trial.Terms
	// First is the copy that was discovered. Its launcher gives the others.
	First *instance.Instance
	// Copies is how many take jobs at once.
	Copies int
	// WaitingCopies bounds the further copies for jobs that only wait.
	WaitingCopies int
	Monitor       *monitor.Monitor
	// Started is when the run began, discovery included.
	Started time.Time
	// Caller, if set, chooses the order of the jobs.
	Caller Caller
	// Progress is told of each outcome, from one goroutine at a time.
	Progress func(done, total int, outcome Outcome)
	// Found is told of each outcome too, and again when the monitor first has a breach to charge to it.
	Found func(Outcome)
}

// Outcome is all that came of one job.
type Outcome struct {
	Job
	Facts verdict.Facts
	trial.Measurements
	Transcript []reports.Line
	// Stderr is the last output of a target that exited.
	Stderr     string
	Duration   time.Duration
	PeakMemory int64
	// BlockedBy is the case whose damage kept this one from running.
	BlockedBy string
	// Evidence lists the other cases in whose traffic the monitor saw this one's findings.
	Evidence []string

	// heldUp is the last wait that a rate limit called for.
	heldUp time.Duration
	// uncontrolled is set if the probe after the last job has stood in for the control request.
	uncontrolled bool
}

func (o Outcome) verdict() reports.Verdict { return verdict.Judge(o.Facts).Verdict }

// damaged also counts an exit that the case has asked for, since others may have shared the process.
func (o Outcome) damaged() bool { return o.Facts.Health.Damaged() && o.Facts.Shortage == "" }

func (o Outcome) hung() bool { return o.damaged() && o.Facts.Health.Aftermath == reports.Unresponsive }

func (o Outcome) cutShort() bool { return o.Facts.Excess != "" || o.Facts.OutOfTime != "" }

func (o Outcome) undisturbed() bool {
	return o.Facts.Health.Aftermath == reports.Healthy && !o.cutShort() && o.heldUp == 0 && o.Facts.Throttled == ""
}

// runner holds the state of one run.
type runner struct {
	Config
	workers  []*worker
	blame    blame
	underWay underWay

	mu       sync.Mutex
	outcomes map[int]Outcome
	total    int
	// unbreached are the jobs that have run, and whose rule of the monitor has held so far.
	unbreached []Job
}

// Run returns the outcomes by the order of their jobs, and has ended every copy by then.
// If ctx ends, the jobs that had not finished are missing.
func Run(ctx context.Context, config Config, jobs []Job) map[int]Outcome {
	r := &runner{Config: config, outcomes: map[int]Outcome{}, total: len(jobs)}
	r.workers = []*worker{r.newWorker(config.First)}
	defer r.stopAll()
	var announcing sync.WaitGroup
	defer announcing.Wait()
	untilDone, done := context.WithCancel(ctx)
	defer done()
	announcing.Go(func() { r.announceLulls(untilDone) })
	r.schedule(ctx, jobs)
	for _, j := range jobs {
		if found, breached := r.withBreaches(j); breached {
			r.outcomes[j.Order] = found
		}
	}
	return r.outcomes
}

func (r *runner) launched() bool { return r.First.Target().Launched() }

func (r *runner) stopAll() {
	var stopping sync.WaitGroup
	for _, w := range r.workers {
		stopping.Go(w.instance.Stop)
	}
	stopping.Wait()
}

func (r *runner) record(found Outcome) {
	if cause := wire.ShortageSince(r.Started); cause != "" && found.Facts.Ending == verdict.NotBegun {
		found.Facts.Shortage = cause
	}
	r.blame.note(found)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.outcomes[found.Order] = found; r.Progress != nil {
		r.Progress(len(r.outcomes), r.total, found)
	}
	if r.Found != nil {
		r.Found(found)
		r.tellOfBreaches(found.Job)
	}
}

// notRun returns the outcome of a job whose body had no turn.
func notRun(j Job, ending verdict.Ending, reason string) Outcome {
	return Outcome{Job: j, Facts: verdict.Facts{Ending: ending, Reason: message.Excerpt(reason, message.Long)}}
}

func blocked(j Job, reason, culprit string) Outcome {
	found := notRun(j, verdict.NotBegun, reason)
	found.BlockedBy = culprit
	return found
}
