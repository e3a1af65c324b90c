package server_test

import (
	"os"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// withinQuiet is longer than the moment that a case waits in a shared quiet period, and shorter than its own.
const withinQuiet = 150 * time.Millisecond

// laterOn is an In that drops the lines, and acts on each after a while.
func laterOn(picked test, act func(line string, answer func(string))) func(string, func(string)) string {
	return func(line string, answer func(string)) string {
		if !picked(line) {
			return line
		}
		time.AfterFunc(withinQuiet, func() { act(line, answer) })
		return ""
	}
}

func wedgesOn(picked test) func(string, func(string)) string {
	wedged := false
	return dropOn(func(line string) bool {
		wedged = wedged || picked(line)
		return wedged
	})
}

var (
	withTrace = containing(`"trace":`)

	ignoring   = mutant{Fault: "ignores an unknown member", In: dropOn(withTrace)}
	lateWithID = mutant{Fault: "refuses an unknown member late", In: laterOn(withTrace,
		func(line string, answer func(string)) { answer(response(line, internalError)) })}
	lateWithoutID = mutant{Fault: "refuses an unknown member late, with no id", In: laterOn(withTrace,
		func(_ string, answer func(string)) { answer(response("{}", internalError)) })}
	dyingLate = mutant{Fault: "exits a while after an unknown member",
		In: laterOn(withTrace, func(string, func(string)) { os.Exit(3) })}
	wedging = mutant{Fault: "hangs after an unknown member", In: wedgesOn(withTrace)}

	_ = register(ignoring, lateWithID, lateWithoutID, dyingLate, wedging)
)

var _ = Describe("a wait that is shared or shortened", func() {
	const provoking = "jsonrpc/unknown-member"
	run := func(ctx SpecContext, m mutant, transport wire.Transport, ids ...string) reports.Target {
		var chosen []harness.Case
		for _, id := range ids {
			chosen = append(chosen, caseByID(id))
		}
		tested, err := harness.Run(ctx, harness.Options{Target: m.spec(transport), Parallel: 1, Timeout: gateTimeout,
			Revisions: []message.Revision{message.V20260728}}, chosen)
		Expect(err).NotTo(HaveOccurred())
		return tested
	}
	notPassed := func(tested reports.Target) []string {
		return withVerdict(tested, reports.Fail, reports.Warn, reports.Skip, reports.Blocked, reports.Error)
	}

	DescribeTable("finds what each case would find alone, on a server that",
		func(ctx SpecContext, m mutant, found ...OmegaMatcher) {
			tested := run(ctx, m, wire.Stdio, "traffic/stays-up", "traffic/envelope", provoking,
				"jsonrpc/unknown-notification", "jsonrpc/request-without-id", "malformed/wrong-version")
			Expect(notPassed(tested)).To(ConsistOf(found))
		},
		Entry(ignoring.Fault, ignoring, HavePrefix(provoking+": no response")),
		Entry(lateWithID.Fault, lateWithID),
		Entry(lateWithoutID.Fault, lateWithoutID),
		Entry(dyingLate.Fault, dyingLate, And(HavePrefix(provoking), ContainSubstring(crashed))),
		Entry(wedging.Fault, wedging, And(HavePrefix(provoking), ContainSubstring("stopped serving"))),
	)

	It("accuses the reference of nothing on a network", func(ctx SpecContext) {
		tested := run(ctx, unmutated, wire.WebSocket, "jsonrpc/unknown-notification", "jsonrpc/request-without-id",
			provoking)
		Expect(withVerdict(tested, reports.Pass)).To(HaveLen(3))
	})

	It("accuses a slow, serial and rate-limited server of nothing", Label(gate.Long), func(ctx SpecContext) {
		options := outfits[1].options(wire.Stdio)
		options.Parallel, options.Revisions = 1, []message.Revision{legacyRevision}
		tested, err := harness.Run(ctx, options, slices.DeleteFunc(slices.Clone(catalogue()),
			func(c harness.Case) bool { return !c.Needs.Ignorable && !c.Needs.Connects }))
		Expect(err).NotTo(HaveOccurred())
		Expect(withVerdict(tested, reports.Fail, reports.Warn, reports.Blocked, reports.Error)).To(BeEmpty())
	})

	It("blames a hang on its case, and names the whole timeout", func(ctx SpecContext) {
		tested := run(ctx, wedging, wire.Stdio, "traffic/stays-up", provoking)
		Expect(notPassed(tested)).To(ConsistOf(And(HavePrefix(provoking), ContainSubstring("within 3s"))))
	})
})

var _ = Describe("behind a case that has begun a quiet period", Ordered, ContinueOnFailure, Label(gate.Long), func() {
	const silent = "jsonrpc/unknown-notification"
	overlap := gate.NewOverlap(8)
	for _, m := range mutants {
		if m.Case == "" || m.Case == silent || !caseByID(m.Case).Needs.Ignorable {
			continue
		}
		run := overlap.Run(m.options(caseByID(m.Case)), caseByID(silent), caseByID(m.Case))
		It("the finding is the same for "+m.name(), func(ctx SpecContext) {
			tested, err := run(ctx)
			Expect(err).NotTo(HaveOccurred())
			Expect(withVerdict(tested, reports.Fail, reports.Warn)).
				To(ContainElement(And(HavePrefix(m.Case), ContainSubstring(m.Says))))
		})
	}
})
