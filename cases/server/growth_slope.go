package server

import (
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// leastRounds come after the warm-up before anything is judged.
const leastRounds = 3

// curve is the shape of a gauge's readings under one workload.
type curve int

const (
	// unmeasured means that the workload does not apply, or ended too early.
	unmeasured curve = iota
	levelled
	// stillRising means that the budget ended before the evidence was enough.
	stillRising
	unbounded
	// explained means that it rises because child processes do.
	explained
)

// course is what a gauge did under one workload.
type course struct {
	shape       curve
	start, rise int64
	steps       int
}

// growthBudget is what the workloads of one case may still spend.
type growthBudget struct {
	until           time.Time
	requests, calls int
}

// follow repeats a workload for as long as the gauge keeps rising.
func (g gauge) follow(t *harness.T, w workload, left *growthBudget) (c course) {
	warmBy := left.until
	// A slow tool is not worth the wait, and a heap tells nothing in the few steps that a slow workload allows.
	if quick := time.Now().Add(t.Effort() / 15); (w.call || g.heap) && quick.Before(warmBy) {
		warmBy = quick
	}
	if !w.repeat(t, g.round, left, warmBy) {
		return c
	}
	start, budget := holdings(t), t.Instance().Target().Supervisor.Budget()
	c.start = g.read(start)
	readings, began := []int64{c.start}, time.Now()
	for {
		until := left.until
		if c.shape == stillRising && g.certain {
			until = until.Add(t.Effort()) // Starting processes is slow.
		}
		if !w.repeat(t, g.round, left, until) {
			return c
		}
		now := holdings(t)
		readings, c.steps, c.rise = append(readings, g.read(now)), c.steps+g.round, g.read(now)-c.start
		crowded := now.Memory-start.Memory > budget.Memory/3
		switch rounds := len(readings) - 1; {
		case !g.certain && now.Processes-start.Processes > int64(max(c.steps/2, 2*processGauge.round)):
			c.shape = explained
			return c
		case rounds < leastRounds && !crowded && (g.heap || rounds < 2 || c.rise > 0):
		case !keepsRising(readings, g.least):
			c.shape = levelled
			return c
		case (crowded || c.rise >= g.enough(start, budget)) && roseSteadily(readings):
			c.shape = unbounded
			return c
		default:
			// At this pace a heap would not give the evidence in time, and the other workloads need their turn.
			spent := time.Since(began)
			hopeless := g.heap && spent > t.Effort()/5 &&
				float64(c.rise)*float64(until.Sub(began))/float64(spent) < float64(g.enough(start, budget))
			if c.shape = stillRising; crowded || hopeless {
				return c
			}
		}
	}
}

// keepsRising looks at the last third of the readings, so that neither a plateau nor one collection is missed.
func keepsRising(readings []int64, least int64) bool {
	last := len(readings) - 1
	rounds := min(last, max(leastRounds, last/3))
	return readings[last]-readings[last-rounds] >= int64(rounds)*least
}

// roseSteadily tells a slope from a step and from a curve that flattens: each third has its share of the rise.
func roseSteadily(readings []int64) bool {
	const parts = 3
	last := len(readings) - 1
	for part := range parts {
		if readings[last*(part+1)/parts]-readings[last*part/parts] < max(1, (readings[last]-readings[0])/(2*parts)) {
			return false
		}
	}
	return true
}

// repeat reports whether it took that many steps. One that a rate limit turns down does not count.
func (w workload) repeat(t *harness.T, steps int, left *growthBudget, until time.Time) bool {
	for steps > 0 {
		if w.call {
			left.calls--
		}
		if left.requests -= w.requests; left.requests < 0 || w.call && left.calls < 0 || time.Now().After(until) {
			return false
		}
		switch reply, ok := w.step(steps); {
		case reply.AsksToWait():
			t.Pause(min(max(reply.RetryAfter(), t.Quiet()), time.Until(until)))
		case !ok || reply.Outcome == message.Closed:
			return false
		default:
			steps--
		}
	}
	return true
}
