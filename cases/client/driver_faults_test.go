package client_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

const lastWords = "last words of the driver"

// dying leaves a line on stderr before its fault.
func dying(fault filter) filter {
	return func(line string, back func(string)) string {
		_, _ = fmt.Fprintln(os.Stderr, lastWords)
		return fault(line, back)
	}
}

// deafFrom drops a line that holds the text, and all after it.
func deafFrom(text string) filter {
	deaf := false
	return func(line string, back func(string)) string {
		if deaf = deaf || strings.Contains(line, text); deaf {
			return dying(drop)(line, back)
		}
		return line
	}
}

func onReady(fault filter) filter { return when(`"ready"`, dying(fault)) }

// alone aims a run at one revision.
func (m mutant) alone() harness.Options {
	options := m.on(wire.HTTP)
	options.Revisions = []message.Revision{legacy}
	return options
}

func (m mutant) runAlone(ctx SpecContext, id string) ([]reports.Result, error) {
	tested, err := harness.Run(ctx, m.alone(), []harness.Case{caseByID(id)})
	return tested.Results, err
}

func stderrOf(result reports.Result) (text string) {
	for _, line := range result.Transcript {
		if line.Direction == "stderr" {
			text += line.Text
		}
	}
	return text
}

var (
	unfitDrivers = []mutant{
		{Fault: "exits at once", Says: "ended before its ready line: " + crashed, Outcomes: onReady(crash)},
		{Fault: "prints a banner", Says: "other than its ready line (see docs/clients.md): Welcome",
			Outcomes: onReady(replace(`^`, "Welcome\n"))},
		{Fault: "follows a later contract", Says: "knows only 1",
			Outcomes: onReady(replace(`"contract":1`, `"contract":2`))},
		{Fault: "declares no transport", Says: "none of the transports",
			Outcomes: onReady(replace(`"transports"`, `"wires"`))},
		{Fault: "declares no revision", Says: "none of the revisions",
			Outcomes: onReady(replace(`"revisions"`, `"versions"`))},
		{Fault: "lacks the transport", Says: "does not declare the transport http",
			Outcomes: onReady(replace(`"http"`, `"smtp"`))},
		{Fault: "declares a limit in words", Says: "a bad limit",
			Outcomes: onReady(replace(`^\{`, `{"limits":{"json_max_depth":"deep"},`))},
		{Fault: "exits on connect", Says: "connecting to an ordinary server, " + crashed,
			Commands: when(`"connect"`, dying(crash))},
		{Fault: "makes results up", Says: "in an ordinary tool call, " + gotAnother,
			Outcomes: when(`"content"`, dying(replace(`"text":"\d`, `"text":"x`)))},
		{Fault: "ignores what it does not know", Says: "gave no answer to a command that it does not know",
			Outcomes: when(`"unsupported"`, dying(drop))},
		{Fault: "answers no call that fails", Says: "gave no answer to a call that fails",
			Outcomes: when(`"error":`, dying(drop))},
		{Fault: "gives a result for an error", Says: "answered with a result",
			Outcomes: when(`"error":`, dying(replace(`"error":`, `"result":`)))},
		{Fault: "catches no error", Says: "it must catch what the client raises", Outcomes: when(`"error":`, dying(crash))},
		{Fault: "ignores ping", Says: "must keep reading commands", Commands: when(`"ping"`, dying(drop))},
	}
	// These fail at a command of results/uri-unchanged, whose server does nothing unusual.
	failingDrivers = []mutant{
		{Fault: "exits at a command", Says: crashed, Commands: when("resources/read", dying(crash))},
		{Fault: "freezes at a command", Says: "froze", Commands: deafFrom("resources/read")},
		{Fault: "loses the errors of a transport", Says: "be that outside a call",
			Commands: chain(when("127.0.0.1:0", drop), when("resources/read", dying(drop)))},
		{Fault: "logs to stdout", Says: "not JSON: reading",
			Outcomes: when(`"contents"`, dying(replace(`^`, "reading\n")))},
		{Fault: "answers under another id", Says: "neither an event nor the answer",
			Outcomes: when(`"contents"`, dying(replace(`"id":`, `"id":999`)))},
	}
	// These fail at the error response of results/error.
	fragileClients = []mutant{
		{Fault: "exits at an attack", Says: string(reports.Exited), Outcomes: when("Out of numbers", dying(crash))},
		{Fault: "freezes at an attack", Says: string(reports.Unresponsive), Outcomes: deafFrom("Out of numbers")},
	}
	mute        = mutant{Fault: "never gets ready", Outcomes: onReady(drop)}
	featureless = mutant{Fault: "declares no feature", Outcomes: onReady(replace(`"features"`, `"virtues"`))}
	unwilling   = mutant{Fault: "lacks a method",
		Outcomes: when(`"contents"`, replace(`"result":`, `"unsupported":"no resources","was":`))}

	_ = register(mute, featureless, unwilling) && register(unfitDrivers...) && register(failingDrivers...) &&
		register(fragileClients...)
)

var _ = Describe("a faulty driver", Ordered, ContinueOnFailure, Label(gate.Long), func() {
	overlap := gate.NewOverlap(4)
	plan := func(m mutant, ids ...string) func(context.Context) ([]reports.Result, error) {
		var cases []harness.Case
		for _, id := range ids {
			cases = append(cases, caseByID(id))
		}
		run := overlap.Run(m.alone(), cases...)
		return func(ctx context.Context) ([]reports.Result, error) {
			tested, err := run(ctx)
			return tested.Results, err
		}
	}

	for _, m := range unfitDrivers {
		run := plan(m, "results/error")
		It("keeps the run from starting if it "+m.Fault, func(ctx SpecContext) {
			Expect(run(ctx)).Error().To(MatchError(And(ContainSubstring(m.Says), ContainSubstring(lastWords))))
		})
	}

	It("keeps the run from starting if it "+mute.Fault, func(ctx SpecContext) {
		options := mute.on(wire.HTTP)
		options.StartupTimeout = time.Second
		_, err := harness.Run(ctx, options, nil)
		Expect(err).To(MatchError(ContainSubstring("no ready line within 1s")))
	})

	for _, m := range failingDrivers {
		run := plan(m, "results/uri-unchanged", "results/error")
		It("blocks one case, and is replaced, if it "+m.Fault, func(ctx SpecContext) {
			results, err := run(ctx)
			Expect(err).NotTo(HaveOccurred())
			Expect(results[0].Observed).To(And(HavePrefix("the driver is out of order"), ContainSubstring(m.Says)))
			Expect(results[0].Verdict).To(Equal(reports.Blocked))
			Expect(stderrOf(results[0])).To(ContainSubstring(lastWords))
			Expect(results[1].Verdict).To(Equal(reports.Pass), results[1].Observed)
		})
	}

	for _, m := range fragileClients {
		run := plan(m, "results/error", "results/uri-unchanged")
		It("is told from a client that "+m.Fault, func(ctx SpecContext) {
			results, err := run(ctx)
			Expect(err).NotTo(HaveOccurred())
			Expect(results[0].Verdict).To(Equal(reports.Fail), results[0].Observed)
			Expect(results[0].Aftermath).To(BeEquivalentTo(m.Says))
			Expect(stderrOf(results[0])).To(ContainSubstring(lastWords))
			Expect(results[1].Verdict).To(Equal(reports.Pass), results[1].Observed)
		})
	}

	It("has a case skipped that needs a feature which it does not declare", func(ctx SpecContext) {
		needy := caseByID("results/error")
		needy.Needs.Client.Features = []string{"cancel"}
		tested, err := harness.Run(ctx, featureless.on(wire.HTTP), []harness.Case{needy})
		Expect(err).NotTo(HaveOccurred())
		Expect(tested.Results).To(HaveEach(And(HaveField("Verdict", reports.Skip),
			HaveField("Observed", ContainSubstring("does not declare the feature cancel")))))
	})

	It("has a case skipped whose command it calls unsupported", func(ctx SpecContext) {
		Expect(unwilling.runAlone(ctx, "results/uri-unchanged")).To(ConsistOf(
			And(HaveField("Verdict", reports.Skip), HaveField("Observed", ContainSubstring("no resources")))))
	})
})
