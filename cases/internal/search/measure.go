package search

import (
	"cmp"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
)

// patiences bounds the time of a whole search, in which each trial may cost a timeout and a restart.
const patiences = 6

// Trial is what came of one input.
type Trial struct {
	Taken, Damaged bool
	// Brief words the outcome for the table of limits.
	Brief string
}

// Measure searches for the target's own value of a row, and records it. A ceiling of 0 is the byte budget.
// It returns the largest amount that was taken, and the amount whose refusal is to be judged: the smallest that did
// damage, or else the smallest that was refused. Each is 0 if there was none.
func Measure(t *harness.T, row limits.ID, floor, ceiling int, try func(n int) Trial) (accepted, refused int) {
	ceiling = cmp.Or(ceiling, t.ByteBudget())
	trials, worst := map[int]Trial{}, 0
	deadline := time.Now().Add(patiences * max(t.Patience(), harness.DefaultPatience))
	probe := func(n int) (taken, goOn bool) {
		trial := try(n)
		if trials[n] = trial; trial.Damaged && (worst == 0 || n < worst) {
			worst = n
		}
		// Only a launched target can be restarted.
		return trial.Taken && !trial.Damaged, time.Now().Before(deadline) && (worst == 0 || t.Target().Launched())
	}
	switch accepted, refused = Boundary(floor, ceiling, probe); {
	case accepted == 0:
		return 0, refused
	case refused == 0 && accepted < ceiling:
		t.Skip("the search ran out of time at %s; pass a longer --patience", row.Format(int64(accepted)))
	}
	t.Measured(row, int64(accepted), int64(refused), trials[refused].Brief)
	// A parser that refuses a little too much may still die of far too much.
	if _, tried := trials[ceiling]; worst == 0 && !tried {
		probe(ceiling)
	}
	return accepted, cmp.Or(worst, refused)
}
