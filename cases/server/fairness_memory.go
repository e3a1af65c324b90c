package server

import (
	"fmt"
	"slices"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

var memoryFairnessCases = []harness.Case{
	{
		ID:    "fairness/large-results",
		Title: "Many large results at once do not take many times their size in memory",
		Fix:   "build and write only a few large results at a time, and keep no copies of them",
		Needs: needs{Transports: []wire.Transport{wire.Stdio, wire.HTTP}, Once: true, Launched: true,
			Tools: []string{"conform_emit"}, Load: harness.HugeInput},
		Run: weighsLargeResults,
	},
}

func weighsLargeResults(t *harness.T) {
	// A server that keeps no copies, or makes few results at a time, stays within twice their size.
	const results, size, tolerated = 12, 16_000_000, 2
	t.Server().Relaunch()
	s := t.Open()
	emit := func() *asclient.Request { return s.Tool("conform_emit", object{"bytes": size}) }
	// Results may come in any order, so the wait begins again if any has come.
	awaitAll := func(open ...*asclient.Exchange) {
		for len(open) > 0 {
			open[0].AwaitFor(t.Effort() + t.Timeout())
			before := len(open)
			if open = slices.DeleteFunc(open, (*asclient.Exchange).Over); len(open) == before {
				t.Skip("a large result had not come when the wait ended; pass a longer --patience")
			}
		}
	}
	weigh := limit.Weigh(t)
	first := s.Start(emit())
	awaitAll(first)
	if one := first.Await(); len(resultText(one.Result)) < size {
		t.Skip("one result of %s bytes is refused or cut: %s", common.Comma(size), one.Brief())
	}
	exchanges := make([]*asclient.Exchange, results)
	for i := range exchanges {
		exchanges[i] = s.Start(emit())
	}
	awaitAll(exchanges...)
	t.Sent("%d calls at once, each for a result of %s bytes", results, common.Comma(size))
	growth := weigh(results * size)
	found := fmt.Sprintf("peak memory grew by %.1f times the results together", growth)
	t.Prefer(growth).NotTo(BeNumerically(">", tolerated), "%s", found)
	t.Observe("%s", found)
}
