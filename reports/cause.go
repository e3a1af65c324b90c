package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// maxRerunCases is how many bytes of case ids the rerun line of a cause names.
const maxRerunCases = 100

// Severity says what a cause costs. It is a label, and never changes a verdict.
type Severity string

// The severities.
const (
	// Critical means that one user's data reaches another, or that authorization can be passed by.
	Critical Severity = "critical"
	// High means that ordinary use breaks, or that a peer or a web page can end or drive the target.
	High Severity = "high"
	// Medium means a fault that some clients or loads will meet.
	Medium Severity = "medium"
	// Low means one that only a tester is likely to meet.
	Low Severity = "low"
)

// Severities returns them, worst first.
func Severities() []Severity { return []Severity{Critical, High, Medium, Low} }

// ParseSeverity takes a name in any letter case, and a grade for the severity that it has.
func ParseSeverity(name string) (Severity, error) {
	name = strings.ToLower(name)
	if severity := cmp.Or(gradeSeverity[Grade(name)], Severity(name)); slices.Contains(Severities(), severity) {
		return severity, nil
	}
	return "", fmt.Errorf("the severity %.40q is none of %v", name, Severities())
}

func (s Severity) rank() int { return slices.Index(Severities(), s) }

func (s Severity) atLeast(other Severity) bool { return s.rank() <= other.rank() }

// Layer says who usually fixes a cause.
type Layer string

// The layers.
const (
	// Application is the author's definitions, handlers and wiring.
	Application Layer = "application"
	// Protocol is the SDK or framework.
	Protocol Layer = "protocol"
	// Deployment is the set-up of the HTTP server, the proxy and authorization.
	Deployment Layer = "deployment"
)

// Symptom is how a finding showed itself, where that is one of a few ways that many cases share.
type Symptom string

// The symptoms.
const (
	Exit Symptom = "exit"
	Hang Symptom = "hang"
	// Disconnect is a connection that the target gave up.
	Disconnect Symptom = "disconnect"
	// Silence is a request that got no answer.
	Silence Symptom = "silence"
	// InternalError is an answer in which the target blames itself.
	InternalError Symptom = "internal-error"
	// Served is a result.
	Served Symptom = "served"
	// Refusal is an error in the place of a result, or of the kind of error that a model is shown.
	Refusal Symptom = "refusal"
	// Unmarked is a result that reads as an error, and does not have isError.
	Unmarked Symptom = "unmarked-error"
	// BadOutput is a result that breaks its tool's output schema.
	BadOutput Symptom = "bad-output"
	// NoBound is a target that took all that the case may send.
	NoBound Symptom = "no-bound"
)

// Symptoms returns them all, and the empty one.
func Symptoms() []Symptom {
	return []Symptom{"", Exit, Hang, Disconnect, Silence, InternalError, Served, Refusal, Unmarked, BadOutput, NoBound}
}

// Cause is one thing to fix. The results that show it have its id.
type Cause struct {
	// ID is words joined by hyphens, and is the same in every run.
	ID string `json:"id"`
	// Title says what is wrong, and what that costs.
	Title    string   `json:"title"`
	Severity Severity `json:"severity"`
	Layer    Layer    `json:"layer"`
	// SDK names the one that the target is built on, if a stock server of it has this cause too.
	SDK   string   `json:"sdk,omitempty"`
	Fix   string   `json:"fix"`
	Rerun string   `json:"rerun"`
	Cases []string `json:"cases"`
}

var notInID = lazy.Regexp(`[^\pL\pN]+`)

// CauseID makes one of other names, such as the id of a case.
func CauseID(names ...string) string {
	return strings.Trim(notInID().ReplaceAllString(strings.ToLower(strings.Join(names, "-")), "-"), "-")
}

// HasCause reports whether the result shows a fault of the target by itself.
func (r *Result) HasCause() bool { return r.Verdict == Fail || r.Verdict == Warn }

// OwnCause returns the cause of a finding of which nothing is known but its case.
func (r *Result) OwnCause() Cause {
	cause := Cause{ID: CauseID(cut(r.Case, maxLabelBytes)), Title: "This does not hold: " + cmp.Or(r.Title, r.Case),
		Severity: Medium, Layer: Protocol, Fix: r.Fix}
	if r.Verdict == Warn {
		cause.ID, cause.Severity = cause.ID+"-warning", Low
	}
	return cause
}

// SettleCauses makes the causes agree with the results. It gives a finding with no cause its own, and a blocked result
// that of its culprit. It drops the causes that nothing shows, and puts the others worst first.
func (t *Target) SettleCauses() {
	defined := map[string]Cause{}
	for _, cause := range slices.Backward(t.Causes) {
		defined[cause.ID] = cause
	}
	shownBy := map[string][]*Result{}
	t.Causes = []Cause{}
	for i := range t.Results {
		result := &t.Results[i]
		cause, known := defined[result.Cause]
		if result.Cause, result.Severity = "", ""; !result.HasCause() {
			continue
		}
		if !known {
			cause = result.OwnCause()
			if same, taken := defined[cause.ID]; taken {
				cause = same
			}
			defined[cause.ID] = cause
		}
		if shownBy[cause.ID] == nil {
			t.Causes = append(t.Causes, cause)
		}
		result.Cause, result.Severity, shownBy[cause.ID] = cause.ID, cause.Severity, append(shownBy[cause.ID], result)
	}
	for blocked, culprit := range culprits(t.Results) {
		blocked.Cause, blocked.Severity = culprit.Cause, culprit.Severity
	}
	for i, cause := range t.Causes {
		results := shownBy[cause.ID]
		slices.SortStableFunc(results, worseFirst)
		t.Causes[i].Cases, t.Causes[i].Rerun = distinctCases(results), rerunOf(results)
	}
	slices.SortStableFunc(t.Causes, func(a, b Cause) int {
		return cmp.Or(a.Severity.rank()-b.Severity.rank(), worseFirst(shownBy[a.ID][0], shownBy[b.ID][0]),
			trueFirst(a.SDK == "", b.SDK == ""))
	})
}

func distinctCases(results []*Result) (ids []string) {
	seen := map[string]bool{}
	for _, result := range results {
		if !seen[result.Case] {
			seen[result.Case], ids = true, append(ids, result.Case)
		}
	}
	return ids
}

// rerunOf widens the line of the first result to the others that differ from it only in their case, while that is short.
func rerunOf(results []*Result) string {
	const flag = " --run "
	split := func(r *Result) (before, ids, after string) {
		before, rest, _ := strings.Cut(r.Reproduce, flag)
		ids, after, _ = strings.Cut(rest, " ")
		return before, ids, after
	}
	before, ids, after := split(results[0])
	if ids == "" || strings.ContainsAny(ids, `'"`) {
		return results[0].Reproduce
	}
	for _, result := range results[1:] {
		b, more, a := split(result)
		if b == before && a == after && more == result.Case && len(ids+more) < maxRerunCases &&
			!slices.Contains(strings.Split(ids, ","), more) {
			ids += "," + more
		}
	}
	return strings.TrimSpace(before + flag + ids + " " + after)
}
