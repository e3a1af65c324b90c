// Package causes tells which thing to fix each finding shows. It reads the case, the verdict and the symptom of a
// result, and never its wording or the target's name.
package causes

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/cases/causes/sdks"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	critical, high, medium, low       = reports.Critical, reports.High, reports.Medium, reports.Low
	application, protocol, deployment = reports.Application, reports.Protocol, reports.Deployment
)

// rule gives the cause of the findings of some cases. The first rule that fits decides.
type rule struct {
	// ID makes one cause of all the cases. Without it each has its own, named after the case. An id never changes.
	ID       string
	Severity reports.Severity
	Layer    reports.Layer
	// When, if set, is the symptom that a finding must have.
	When reports.Symptom
	// Cases are ids with spaces between them. One * in an id stands for any text.
	Cases string
	// Title must be true of every finding that the rule fits.
	Title string
	// Fix defaults to that of the cases, which must then agree.
	Fix string
}

var rules = sync.OnceValue(func() []rule {
	return slices.Concat(symptomRules, ownBugRules, protocolRules, transportRules, featureRules, extensionRules, authRules,
		authExtensionRules, clientRules, clientBindingRules, clientAuthRules, clientTaskRules,
		hostRules, gatewayRules, limitRules)
})

func (r rule) fits(result *reports.Result) bool {
	// A warning has not shown the leak that a critical title tells of.
	return (r.When == "" || r.When == result.Symptom) && (r.Severity != critical || result.Verdict == reports.Fail) &&
		among(r.Cases, result.Case)
}

func among(cases, id string) bool {
	for pattern := range strings.FieldsSeq(cases) {
		start, end, open := strings.Cut(pattern, "*")
		if pattern == id || open && strings.HasPrefix(id, start) && strings.HasSuffix(id[len(start):], end) {
			return true
		}
	}
	return false
}

// Of returns the cause that a fail or a warn shows, without its cases and rerun line.
func Of(result *reports.Result) reports.Cause {
	cause, known := ofRow(result)
	typical := result.Case
	if i := slices.IndexFunc(rules(), func(r rule) bool { return r.fits(result) }); i >= 0 {
		r := rules()[i]
		cause = reports.Cause{ID: cmp.Or(r.ID, reports.CauseID(result.Case)), Title: r.Title, Severity: r.Severity,
			Layer: r.Layer, Fix: cmp.Or(r.Fix, result.Fix)}
		if typical, _, _ = strings.Cut(r.Cases, " "); r.When != "" {
			return cause
		}
	} else if !known {
		cause = result.OwnCause()
	}
	if damaged(result) {
		return ofDamage(result, typical, cause)
	}
	return cause
}

// Stamp gives each finding of the target its cause. One that has a cause already, as in a saved report, keeps it.
// Then it labels the causes that are an SDK's.
func Stamp(target *reports.Target) {
	type finding struct {
		id      string
		verdict reports.Verdict
		symptom reports.Symptom
	}
	found := map[finding]string{}
	for i := range target.Results {
		result := &target.Results[i]
		if !result.HasCause() || result.Cause != "" {
			continue
		}
		key := finding{result.Case, result.Verdict, result.Symptom}
		if found[key] == "" {
			cause := Of(result)
			found[key], target.Causes = cause.ID, append(target.Causes, cause)
		}
		result.Cause = found[key]
	}
	target.SettleCauses()
	sdks.Label(target, Of)
}

// Cases returns, by the id of each cause, those of the cases that can show it.
func Cases(caseIDs []string) map[string][]string {
	showing := map[string][]string{}
	for _, id := range caseIDs {
		for _, result := range findingsOf(reports.Result{Case: id}) {
			if cause := Of(&result).ID; !slices.Contains(showing[cause], id) {
				showing[cause] = append(showing[cause], id)
			}
		}
	}
	return showing
}

// findingsOf returns a result with each verdict and symptom that a finding can have.
func findingsOf(result reports.Result) (all []reports.Result) {
	for _, result.Verdict = range []reports.Verdict{reports.Fail, reports.Warn} {
		for _, result.Symptom = range reports.Symptoms() {
			if result.Verdict == reports.Fail || !damaged(&result) {
				all = append(all, result)
			}
		}
	}
	return all
}
