package run

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/instance"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/reports"
)

// pretender is a role whose target does what the names of its cases say. Nothing is ever sent to it.
type pretender struct {
	mu  sync.Mutex
	ran []string
	// seen holds the cases that each process has taken, and dead the processes that have stopped serving.
	seen map[*target.Instance]int
	dead map[*target.Instance]bool
}

type pretence struct {
	*pretender
	on  *instance.Instance
	t   *trial.Trial
	job Job
}

func (p pretence) isDead() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.dead[p.on.Running()]
}

func (p pretence) Control() error {
	if p.on.Running() == nil {
		return p.on.Start()
	}
	if p.isDead() {
		return errors.New("no answer")
	}
	return nil
}

func (p pretence) Run() {
	p.t.Expect(true).To(BeTrue())
	p.mu.Lock()
	defer p.mu.Unlock()
	running := p.on.Running()
	p.ran, p.seen[running] = append(p.ran, p.job.Case), p.seen[running]+1
	p.dead[running] = p.job.Case == "kills" || p.job.Case == "kills-a-used-one" && p.seen[running] > 1
	if p.job.Case == "is-noisy" {
		p.t.Monitor().Noise("a banner")
	}
}

func (pretence) Close() {}

var (
	attached = target.Spec{URL: "http://127.0.0.1/mcp"}
	launched = target.Spec{Command: []string{"go", "version"}}
)

func runOn(t *testing.T, spec target.Spec, jobs ...Job) (outcomes []Outcome, ran []string) {
	launcher, err := instance.NewLauncher(spec, &target.Supervisor{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	p := &pretender{seen: map[*target.Instance]int{}, dead: map[*target.Instance]bool{}}
	role := func(on *instance.Instance) func(*trial.Trial, Job) Attempt {
		return func(of *trial.Trial, j Job) Attempt {
			attempt := pretence{p, on, of, j}
			on.Begin(of, func() verdict.Health {
				if attempt.isDead() {
					return verdict.Health{Aftermath: reports.Unresponsive, Detail: "it stopped"}
				}
				return verdict.Healthy()
			})
			return attempt
		}
	}
	for i := range jobs {
		jobs[i].Order = i + 1
	}
	byOrder := Run(t.Context(), Config{Role: role, First: launcher.NewInstance(), Copies: 1, Monitor: &monitor.Monitor{},
		Terms: trial.Terms{StartupTimeout: time.Minute}, Started: time.Now()}, slices.Clone(jobs))
	for _, j := range jobs {
		outcomes = append(outcomes, byOrder[j.Order])
	}
	return outcomes, p.ran
}

func verdicts(outcomes []Outcome) (all []reports.Verdict) {
	for _, found := range outcomes {
		all = append(all, found.verdict())
	}
	return all
}

func TestLoadComesLastAndASkipIsNotRun(t *testing.T) {
	_, ran := runOn(t, attached, Job{Case: "flood", Weight: Heavy}, Job{Case: "wait", Weight: Waiting}, Job{Case: "plain"},
		Job{Case: "unfit", Skip: "it does not apply"})
	NewWithT(t).Expect(ran).To(Equal([]string{"plain", "wait", "flood"}))
}

func TestADeadAttachedTargetBlocksTheRest(t *testing.T) {
	outcomes, _ := runOn(t, attached, Job{Case: "kills"}, Job{Case: "second"}, Job{Case: "third"})
	NewWithT(t).Expect(verdicts(outcomes)).To(Equal([]reports.Verdict{reports.Fail, reports.Blocked, reports.Blocked}))
	NewWithT(t).Expect(outcomes[2].BlockedBy).To(Equal("kills"))
}

func TestDamageIsConfirmedOnANewProcess(t *testing.T) {
	outcomes, ran := runOn(t, launched, Job{Case: "stays-up", Watches: monitor.Stability},
		Job{Case: "kills-a-used-one"}, Job{Case: "kills"})
	NewWithT(t).Expect(ran).To(Equal([]string{"stays-up", "kills-a-used-one", "kills-a-used-one", "kills", "kills"}))
	NewWithT(t).Expect(verdicts(outcomes)).To(Equal([]reports.Verdict{reports.Fail, reports.Pass, reports.Fail}))
	NewWithT(t).Expect(outcomes[0].Evidence).To(Equal([]string{"kills-a-used-one"}))
}

func TestABreachIsChargedToTheCaseThatWatchesItsRule(t *testing.T) {
	outcomes, _ := runOn(t, attached, Job{Case: "framing", Watches: monitor.Framing, Should: true}, Job{Case: "is-noisy"})
	NewWithT(t).Expect(verdicts(outcomes)).To(Equal([]reports.Verdict{reports.Warn, reports.Pass}))
}
