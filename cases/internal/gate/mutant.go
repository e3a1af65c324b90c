package gate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Mutant is a faulty target, and the finding that one case must make of it.
type Mutant struct {
	Name string
	// Case is the id of that case.
	Case string
	// Says and Sent are parts of the finding's Observed and Sent.
	Says, Sent string
	Warns      bool
	// Faulty aims a run at the mutant. Twin is the same without the fault, and ControlOnly the same as Twin
	// with a target that serves only discovery and the control request.
	Faulty, Twin, ControlOnly harness.Options
}

// bareOutcomes are what a finding says of nearly any input, whatever the fault.
var bareOutcomes = []string{
	"a result", "a tool error", "no response", "accepted", "the process exited",
	"the application got a result", "the application got the result", "the application got an error",
	"the application was told nothing",
}

// specific reports whether the reason ties a finding to the fault: by what was observed, or else by the input.
func (m Mutant) specific() bool {
	bare := slices.ContainsFunc(bareOutcomes, func(outcome string) bool { return strings.Contains(outcome, m.Says) })
	return m.Says != "" && (!bare || m.Sent != "")
}

// Verdict returns the one that the case must reach.
func (m Mutant) Verdict() reports.Verdict {
	if m.Warns {
		return reports.Warn
	}
	return reports.Fail
}

func (m Mutant) explains(result reports.Result) bool {
	return strings.Contains(result.Observed, m.Says) && strings.Contains(result.Sent, m.Sent)
}

func (m Mutant) judge(faulty, twin reports.Result) error {
	switch {
	case faulty.Verdict != m.Verdict():
		return fmt.Errorf("the mutant must get %s, and got %s", m.Verdict(), describe(faulty))
	case !m.explains(faulty):
		return fmt.Errorf("the finding must observe %q after sending %q, and is %s", m.Says, m.Sent, describe(faulty))
	case twin.Verdict != reports.Pass:
		return fmt.Errorf("without the fault the case must pass, and got %s", describe(twin))
	}
	return nil
}

func damaged(result reports.Result) bool {
	return result.Aftermath == reports.Exited || result.Aftermath == reports.Unresponsive
}

// foundByProbe reports a finding that the health probe makes whatever the case asserts.
// Where the twin exits too, the case has asked for that.
func foundByProbe(faulty, twin reports.Result) bool {
	return faulty.Verdict == reports.Fail && damaged(faulty) && !damaged(twin)
}

func judgeSurvival(proven, exempt bool) error {
	switch {
	case !proven && !exempt:
		return errors.New("each mutant only crashes or hangs: add one that breaks what the case asserts")
	case proven && exempt:
		return errors.New("the case is listed as demanding only survival, yet it catches a mutant that survives")
	}
	return nil
}

func judgeControlOnly(result reports.Result, exempt bool) error {
	switch passed := result.Verdict == reports.Pass; {
	case result.Aftermath == "" || result.Verdict == reports.Error:
		return fmt.Errorf("the case must run, and got %s", describe(result))
	case passed && !exempt:
		return fmt.Errorf("the case must not pass a target that does nothing else, and got %s", describe(result))
	case !passed && exempt:
		return fmt.Errorf("the exemption is stale: the case got %s", describe(result))
	}
	return nil
}

func describe(r reports.Result) string {
	return fmt.Sprintf("%s on %s at %s\n  Sent       %s\n  Observed   %s\n  Aftermath  %s",
		r.Verdict, r.Transport, r.Revision, reports.Inert(r.Sent), reports.Inert(r.Observed), r.Aftermath)
}
