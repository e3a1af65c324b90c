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
	mu              sync.Mutex
	ran, controlled []string
	// seen holds the cases that each process has taken, and dead the processes that have stopped serving.
	seen map[*target.Instance]int
	dead map[*target.Instance]bool
	// announced is closed when the run tells of a long wait, and atMost is that wait.
	announced chan struct{}
	atMost    time.Duration
	// news holds each case that Found was told of, with its verdict.
	news []string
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
	p.mu.Lock()
	p.controlled = append(p.controlled, p.job.Case)
	spoilt := slices.Contains(p.ran, "spoils-new-ones")
	p.mu.Unlock()
	if p.on.Running() == nil && spoilt {
		return errors.New("no start")
	}
	if p.on.Running() == nil {
		return p.on.Start()
	}
	if p.isDead() {
		return errors.New("no answer")
	}
	return nil
}

func (p pretence) Run() {
	if p.job.Weight == Relaunching {
		p.on.Replace()
		p.t.Expect(p.on.Start()).To(Succeed())
		p.on.RequireRestart()
	}
	p.t.Expect(p.job.Case).NotTo(Equal("fails"))
	if p.job.Case == "waits" {
		p.t.WillWait(time.Hour)
		p.t.Loop.Closed(p.announced, time.Hour)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	running := p.on.Running()
	p.ran, p.seen[running] = append(p.ran, p.job.Case), p.seen[running]+1
	p.dead[running] = p.job.Case == "kills" || p.job.Case == "kills-a-used-one" && p.seen[running] > 1
	if p.job.Case == "is-noisy" {
		p.t.Monitor().Noise([]byte("a banner"), "a banner")
	}
}

func (pretence) Close() {}

var (
	attached = target.Spec{URL: "http://127.0.0.1/mcp"}
	launched = target.Spec{Command: []string{"go", "version"}}
)

func runOn(t *testing.T, spec target.Spec, jobs ...Job) (outcomes []Outcome, p *pretender) {
	launcher, err := instance.NewLauncher(spec, &target.Supervisor{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	p = &pretender{announced: make(chan struct{}),
		seen: map[*target.Instance]int{}, dead: map[*target.Instance]bool{}}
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
		Terms: trial.Terms{StartupTimeout: time.Minute, Delayed: func(_ trial.Delay, atMost time.Duration) {
			p.atMost = atMost
			close(p.announced)
		}},
		Found:   func(found Outcome) { p.news = append(p.news, found.Case+" "+string(found.verdict())) },
		Started: time.Now()}, slices.Clone(jobs))
	for _, j := range jobs {
		outcomes = append(outcomes, byOrder[j.Order])
	}
	return outcomes, p
}

func verdicts(outcomes []Outcome) (all []reports.Verdict) {
	for _, found := range outcomes {
		all = append(all, found.verdict())
	}
	return all
}

func TestLoadComesLastAndASkipIsNotRun(t *testing.T) {
	_, p := runOn(t, attached, Job{Case: "flood", Weight: Heavy}, Job{Case: "wait", Weight: Waiting}, Job{Case: "plain"},
		Job{Case: "unfit", Skip: "it does not apply"})
	NewWithT(t).Expect(p.ran).To(Equal([]string{"plain", "wait", "flood"}))
}

func TestLongWaitsComeLastOnALaunchedTarget(t *testing.T) {
	_, p := runOn(t, launched, Job{Case: "wait", Weight: Waiting}, Job{Case: "flood", Weight: Heavy}, Job{Case: "plain"})
	NewWithT(t).Expect(p.ran).To(Equal([]string{"plain", "flood", "wait"}))
	NewWithT(t).Expect(p.seen).To(HaveLen(3), "each has a process of its own")
}

func TestADeadAttachedTargetBlocksTheRest(t *testing.T) {
	outcomes, _ := runOn(t, attached, Job{Case: "kills"}, Job{Case: "second"}, Job{Case: "third"})
	NewWithT(t).Expect(verdicts(outcomes)).To(Equal([]reports.Verdict{reports.Fail, reports.Blocked, reports.Blocked}))
	NewWithT(t).Expect(outcomes[2].BlockedBy).To(Equal("kills"))
}

func TestDamageIsConfirmedOnANewProcess(t *testing.T) {
	outcomes, p := runOn(t, launched, Job{Case: "stays-up", Watches: monitor.Stability},
		Job{Case: "kills-a-used-one"}, Job{Case: "kills"})
	NewWithT(t).Expect(p.ran).To(Equal([]string{"stays-up", "kills-a-used-one", "kills-a-used-one", "kills", "kills"}))
	NewWithT(t).Expect(verdicts(outcomes)).To(Equal([]reports.Verdict{reports.Fail, reports.Pass, reports.Fail}))
	NewWithT(t).Expect(outcomes[0].Evidence).To(Equal([]string{"kills-a-used-one"}))
}

func TestABreachIsChargedToTheCaseThatWatchesItsRule(t *testing.T) {
	outcomes, _ := runOn(t, attached, Job{Case: "framing", Watches: monitor.Framing, Should: true}, Job{Case: "is-noisy"})
	NewWithT(t).Expect(verdicts(outcomes)).To(Equal([]reports.Verdict{reports.Warn, reports.Pass}))
}

func TestABreachIsToldBeforeTheNextCase(t *testing.T) {
	_, p := runOn(t, attached, Job{Case: "framing", Watches: monitor.Framing}, Job{Case: "is-noisy"}, Job{Case: "plain"})
	NewWithT(t).Expect(p.news).To(Equal([]string{"framing pass", "is-noisy pass", "framing fail", "plain pass"}))
}

func TestALongWaitIsAnnouncedWithItsLength(t *testing.T) {
	_, p := runOn(t, attached, Job{Case: "waits", Weight: Waiting})
	NewWithT(t).Expect(p.atMost).To(BeNumerically("~", time.Hour, time.Minute))
}

func TestNoProcessIsStartedOnlyToBeReplaced(t *testing.T) {
	_, p := runOn(t, launched, Job{Case: "first", Weight: Relaunching}, Job{Case: "plain"},
		Job{Case: "second", Weight: Relaunching})
	NewWithT(t).Expect(p.ran).To(Equal([]string{"plain", "first", "second"}))
	NewWithT(t).Expect(p.controlled).To(Equal([]string{"plain", "first"}))
}

func TestAFindingWithNoControlRequestStandsOnlyIfANewProcessServes(t *testing.T) {
	for before, wanted := range map[string]reports.Verdict{"plain": reports.Fail, "spoils-new-ones": reports.Blocked} {
		outcomes, _ := runOn(t, launched, Job{Case: before, Weight: Relaunching}, Job{Case: "fails", Weight: Relaunching})
		NewWithT(t).Expect(outcomes[1].verdict()).To(Equal(wanted), before)
	}
}
