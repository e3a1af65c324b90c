// Package gate holds the specs which prove that each case can fail, and for the right reason, for the test suites of
// both roles. It launches targets only through harness.Run.
package gate

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
)

const (
	// sampleStep thins the cases out under -short.
	sampleStep = 25

	beyondProbe   = " by more than the health probe"
	onControlOnly = " on a target that serves only the control request"
)

// Gate is a catalogue with all that proves it.
type Gate struct {
	// Suite is the name that the specs run under.
	Suite   string
	Cases   []harness.Case
	Mutants []Mutant
	// AtOnce is the number of runs that overlap. It is well above the number of cores, as a run is mostly waiting.
	AtOnce int
	// ShortTimeout is the wait for what a target that serves only the control request will never do.
	ShortTimeout time.Duration
	// SurvivalOnly lists the cases that only a crash or a hang can break.
	SurvivalOnly Exemptions
	// ControlSuffices lists the cases for which a target that serves only the control request is correct.
	ControlSuffices Exemptions
}

// Find returns the case with that id, and panics if there is none.
func Find(all []harness.Case, id string) harness.Case {
	i := slices.IndexFunc(all, func(c harness.Case) bool { return c.ID == id })
	if i < 0 {
		panic("there is no case " + id)
	}
	return all[i]
}

// Describe registers the specs. Call it from the test function, or every mutant's process would pay for it.
func (g Gate) Describe() {
	Describe("the mutants", g.describeLists)
	Describe("the mutation gate", Ordered, ContinueOnFailure, Label("mutants"), g.describeRuns)
}

func (g Gate) describeLists() {
	It("cover every case", func() {
		var unproven []string
		for _, c := range g.Cases {
			if len(g.mutantsOf(c)) == 0 {
				unproven = append(unproven, c.ID)
			}
		}
		Expect(unproven).To(BeEmpty())
	})

	It("state specific reasons", func() {
		var vague []string
		for _, m := range g.Mutants {
			if !m.specific() {
				vague = append(vague, m.Name)
			}
		}
		Expect(vague).To(BeEmpty(), "any input could have such an outcome: say more, or name the input in Sent")
	})

	It("have exemptions that name cases and give reasons", func() {
		Expect(g.SurvivalOnly.check(g.Cases)).To(Succeed())
		Expect(g.ControlSuffices.check(g.Cases)).To(Succeed())
	})
}

func (g Gate) describeRuns() {
	var q queue
	BeforeAll(func() { q.start(g.AtOnce) })
	for _, c := range g.chosen() {
		mutants := g.mutantsOf(c)
		var trials []trial
		for _, m := range mutants {
			t := trial{q.alone(m.Faulty, c), q.shared(m.Twin, c)}
			trials = append(trials, t)
			It("catches "+m.Name, func(ctx SpecContext) {
				Expect(m.judge(t.faulty.result(ctx), t.twin.result(ctx))).To(Succeed())
			})
		}

		It("catches "+c.ID+beyondProbe, func(ctx SpecContext) {
			proven := slices.ContainsFunc(trials, func(t trial) bool {
				return !foundByProbe(t.faulty.result(ctx), t.twin.result(ctx))
			})
			Expect(judgeSurvival(proven, g.SurvivalOnly.has(c.ID))).To(Succeed())
		})

		g.describeControlOnly(&q, c, mutants[0].ControlOnly)
	}
}

func (g Gate) describeControlOnly(q *queue, c harness.Case, options harness.Options) {
	exempt, hurried := g.ControlSuffices.has(c.ID), options
	hurried.Timeout = g.ShortTimeout
	first := q.shared(hurried, c)
	It("catches "+c.ID+onControlOnly, func(ctx SpecContext) {
		if _, err := first.run.await(ctx); err == nil && judgeControlOnly(first.result(ctx), exempt) == nil {
			return
		}
		// On a busy machine the short timeout may have cut off what the target does do, so the usual one decides.
		tested, err := harness.Run(ctx, options, []harness.Case{c})
		Expect(err).NotTo(HaveOccurred())
		Expect(judgeControlOnly(tested.Results[0], exempt)).To(Succeed())
	})
}

type trial struct {
	faulty, twin ticket
}

func (g Gate) mutantsOf(c harness.Case) (found []Mutant) {
	for i := range g.Mutants {
		if g.Mutants[i].Case == c.ID {
			found = append(found, g.Mutants[i])
		}
	}
	return found
}

// chosen leaves out the cases that --ginkgo.focus does, so that their runs are not started.
func (g Gate) chosen() (chosen []harness.Case) {
	config, _ := GinkgoConfiguration()
	focus := regexp.MustCompile(strings.Join(config.FocusStrings, "|"))
	focused := func(spec string) bool { return focus.MatchString(g.Suite + " the mutation gate catches " + spec) }
	for i, c := range g.Cases {
		if testing.Short() && (i%sampleStep != 0 || c.Needs.Load != 0) {
			continue
		}
		mutants := g.mutantsOf(c)
		if len(mutants) > 0 && (focused(c.ID+beyondProbe) || focused(c.ID+onControlOnly) ||
			slices.ContainsFunc(mutants, func(m Mutant) bool { return focused(m.Name) })) {
			chosen = append(chosen, c)
		}
	}
	return chosen
}
