package server

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// maxFaultsOfTool leaves room in a result for the faults of other tools.
const maxFaultsOfTool = 2

// judgeTools runs a check on each tool that was called. The check reports whether it had anything to judge.
// A pass names the tools that it says nothing of.
func judgeTools(t *harness.T, tools []*triedTool, condition string, check func(*triedTool) bool) {
	judged := 0
	each(t, tools, func(tool *triedTool) {
		if len(tool.attempts) > 0 && check(tool) {
			judged++
		}
	})
	_, obstacle := allowedTools(t)
	gaps := slices.Concat(unproven(tools), keep([]string{obstacle}, func(text string) bool { return text != "" }),
		naming("there was no time for all the inputs of %s; pass a longer --patience",
			toolNames(tools, func(tool *triedTool) bool { return tool.unsent > 0 })))
	if judged == 0 {
		t.Skip("%s", strings.Join(append([]string{"no allowed tool " + condition}, gaps...), "; "))
	}
	t.Observe("%s", strings.Join(append([]string{fmt.Sprintf("held for %d tool(s)", judged)}, gaps...), "; "))
}

// unproven says which tools have never been seen to work.
func unproven(tools []*triedTool) []string {
	silent := func(tool *triedTool) bool { return tool.plain.outcome == message.Silent }
	broken := func(tool *triedTool) bool { return tool.plain.ownFault() != "" }
	named := func(format string, test func(*triedTool) bool) []string {
		return naming(format, toolNames(tools, func(tool *triedTool) bool {
			return len(tool.attempts) > 0 && !tool.succeeded() && test(tool)
		}))
	}
	return slices.Concat(
		named("%s never succeeded, by a fault of its own", broken),
		named("%s never succeeded; "+giveArguments, func(tool *triedTool) bool {
			return !broken(tool) && !silent(tool) && !tool.plain.putOff && !tool.plain.outage && !tool.plain.unmarked
		}),
		named("%s never succeeded, and "+saysOutage+"; "+endOutage+", or "+giveArguments,
			func(tool *triedTool) bool { return !broken(tool) && !tool.plain.putOff && tool.plain.outage }),
		named("%s gave only what reads as an error, though with no isError; set that on errors, and "+giveArguments,
			func(tool *triedTool) bool { return !broken(tool) && tool.plain.unmarked }),
		named("%s gave no response, and may be slow, so pass a longer --timeout", silent),
		named("%s wanted input, a capability, a token or a pause first", func(tool *triedTool) bool { return tool.plain.putOff }),
		naming("%s could not be called in time; allow fewer tools, or pass a longer --patience",
			toolNames(tools, func(tool *triedTool) bool { return len(tool.attempts) == 0 })))
}

// skipIfUnproven keeps the tools that work from making a pass that hides the others.
func skipIfUnproven(t *harness.T, tools []*triedTool) {
	if gaps := unproven(tools); len(gaps) > 0 {
		t.Skip("%d of %d tool(s) succeeded: %s", len(keep(tools, (*triedTool).succeeded)), len(tools), strings.Join(gaps, "; "))
	}
}

func toolNames(tools []*triedTool, test func(*triedTool) bool) (names []string) {
	for _, tool := range keep(tools, test) {
		names = append(names, tool.name)
	}
	return names
}

// faulty returns the first attempts with one of these faults, one for each argument. A fault that the plain arguments
// have shown is not told again.
func (tool *triedTool) faulty(kinds ...resultFault) (found []toolAttempt) {
	for _, a := range tool.attempts {
		told := slices.ContainsFunc(found, func(other toolAttempt) bool {
			return other.input.Place() == a.input.Place() || other.input.Place() == "" && other.fault(kinds) == a.fault(kinds)
		})
		if a.fault(kinds) != "" && !a.health.Damaged() && !told && len(found) < maxFaultsOfTool {
			found = append(found, a)
		}
	}
	return found
}

func (a toolAttempt) fault(kinds []resultFault) string {
	for _, kind := range kinds {
		if a.faults[kind] != "" {
			return a.faults[kind]
		}
	}
	return ""
}

// shrinkCalls is how many calls a case spends on making its findings simpler.
const shrinkCalls = 16

// expectNoResultFault asserts that no call has shown such a fault, and names the simplest input that does.
func (tool *triedTool) expectNoResultFault(t *harness.T, calls *int, kind resultFault) {
	tool.eachFaulty(t, calls, []resultFault{kind}, func(fault string) { t.Expect(fault).To(BeEmpty(), "%s", fault) })
}

// preferNoResultFault is expectNoResultFault for what is only a warning.
func (tool *triedTool) preferNoResultFault(t *harness.T, calls *int, kinds ...resultFault) {
	tool.eachFaulty(t, calls, kinds, func(fault string) { t.Prefer(fault).To(BeEmpty(), "%s", fault) })
}

// eachFaulty gives "" to the assertion if there is no fault.
func (tool *triedTool) eachFaulty(t *harness.T, calls *int, kinds []resultFault, assert func(fault string)) {
	found := tool.faulty(kinds...)
	if len(found) == 0 {
		assert("")
	}
	each(t, found, func(a toolAttempt) {
		a = tool.shrink(t, a, calls, func(next *toolAttempt) bool { return next.fault(kinds) != "" && !next.health.Damaged() })
		a.recall(t)
		assert(a.subject() + ": " + a.fault(kinds))
	})
}
