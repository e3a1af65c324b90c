package gate

import (
	"context"
	"reflect"
	"slices"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
)

// casesPerRun saves most starts and discoveries of a target, and still spreads the waits over the workers.
const casesPerRun = 20

// run is one call of harness.Run, which takes place ahead of the specs that read it.
type run struct {
	options harness.Options
	cases   []harness.Case

	done   chan struct{}
	tested reports.Target
	err    error
}

func (r *run) await(ctx context.Context) (reports.Target, error) {
	select {
	case <-r.done:
		return r.tested, r.err
	case <-ctx.Done():
		return reports.Target{}, ctx.Err()
	}
}

func (r *run) results(ctx context.Context) []reports.Result {
	GinkgoHelper()
	tested, err := r.await(ctx)
	Expect(err).NotTo(HaveOccurred())
	return tested.Results
}

func (r *run) has(id string) bool {
	return slices.ContainsFunc(r.cases, func(c harness.Case) bool { return c.ID == id })
}

// ticket stands for the result of one case in a run at one revision.
type ticket struct {
	run *run
	id  string
}

func (t ticket) result(ctx context.Context) reports.Result {
	GinkgoHelper()
	var found []reports.Result
	Expect(t.run.results(ctx)).To(ContainElement(HaveField("Case", t.id), &found))
	Expect(found).To(HaveLen(1))
	return found[0]
}

// queue collects runs while the specs are registered, and then overlaps them.
type queue struct {
	runs, sharing []*run
}

func (q *queue) add(options harness.Options, cases ...harness.Case) *run {
	r := &run{options: options, cases: cases, done: make(chan struct{})}
	q.runs = append(q.runs, r)
	return r
}

// alone gives the case a target of its own, as a mutant may keep state.
func (q *queue) alone(options harness.Options, c harness.Case) ticket {
	return ticket{q.add(startingFast(options, c), c), c.ID}
}

// measures reports a case that may judge the target by its memory or pace, as it has no declared limit to go by.
// Such a case must find the process as the mutant's case does.
func measures(options harness.Options, c harness.Case) bool {
	return c.Needs.Load != 0 && len(options.Limits.IDs()) == 0
}

// startingFast spares a target the garbage collections that are a quarter of its start.
func startingFast(options harness.Options, c harness.Case) harness.Options {
	if !measures(options, c) {
		options.Target.Env = append(slices.Clip(options.Target.Env), "GOGC=400")
	}
	return options
}

// shared puts the case in a run with equal options, once.
func (q *queue) shared(options harness.Options, c harness.Case) ticket {
	wanted := startingFast(options, c)
	for _, r := range q.sharing {
		room := len(r.cases) < casesPerRun && !measures(options, c)
		if (room || r.has(c.ID)) && reflect.DeepEqual(&r.options, &wanted) {
			if !r.has(c.ID) {
				r.cases = append(r.cases, c)
			}
			return ticket{r, c.ID}
		}
	}
	own := q.alone(options, c)
	q.sharing = append(q.sharing, own.run)
	return own
}

// start must be called from a setup node, with whose container the runs end.
func (q *queue) start(workers int) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	DeferCleanup(running.Wait)
	DeferCleanup(cancel)
	pending := make(chan *run, len(q.runs))
	for _, r := range q.runs {
		pending <- r
	}
	close(pending)
	for range workers {
		running.Go(func() {
			for r := range pending {
				if r.err = ctx.Err(); r.err == nil {
					r.tested, r.err = harness.Run(ctx, r.options, r.cases)
				}
				close(r.done)
			}
		})
	}
}
