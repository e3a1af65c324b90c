package server

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/portable"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

// listedFaults is how many faults a result has room for.
const listedFaults = portable.MaxWorded

func reportPortability(t *harness.T, judged int, review portable.Review) {
	citeRules(t, review.Offenders)
	faults := portabilityFaults(review.Offenders)
	for _, fault := range faults[:min(len(faults), listedFaults+1)] {
		t.Prefer(review.Offenders).To(BeEmpty(), "%s", fault)
	}
	if len(faults) > 0 {
		return
	}
	if t.Prefer(review.Offenders).To(BeEmpty()); len(review.Unjudged) > 0 {
		t.Skip("no fault was found, but the schemas of %s are too large or complex to judge, first of %s",
			toolCount(len(review.Unjudged)), shownName(review.Unjudged[0]))
	}
	t.Observe("no fault in %s", toolCount(judged))
}

func shownName(name string) string { return fmt.Sprintf("%q", message.Excerpt(name, 80)) }

// portabilityFaults words each place if there is room for that, else each tool, and else names the later tools only.
func portabilityFaults(offenders []portable.Offender) []string {
	type placed struct {
		tool string
		portable.Fault
	}
	var faults []placed
	places := 0
	for _, offender := range offenders {
		places += offender.Count
	}
	var unworded []portable.Offender
	if len(offenders) > listedFaults {
		offenders, unworded = offenders[:listedFaults/4], offenders[listedFaults/4:]
	}
	for _, offender := range offenders {
		shown := offender.Faults
		if places > listedFaults && offender.Count > 1 {
			shown = []portable.Fault{shown[0]}
			shown[0].Text += fmt.Sprintf(", the first of %s places", common.Comma(offender.Count))
		}
		for _, fault := range shown {
			faults = append(faults, placed{offender.Name, fault})
		}
	}
	slices.SortStableFunc(faults, func(a, b placed) int { return cmp.Compare(b.Worst(), a.Worst()) })
	var texts []string
	for _, fault := range faults {
		texts = append(texts, strings.TrimSuffix(
			fmt.Sprintf("in %s, %s: %s", shownName(fault.tool), fault.Text, hosts.Cost(fault.Rules)), ": "))
	}
	return append(texts, namesInLines(unworded)...)
}

// namesInLines fills each line as far as a finding is not cut.
func namesInLines(offenders []portable.Offender) (lines []string) {
	for _, offender := range offenders {
		name := shownName(offender.Name)
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(", ")+len(name) <= message.Long {
			lines[last] += ", " + name
		} else {
			lines = append(lines, "likewise in "+name)
		}
	}
	return lines
}

// citeRules puts the source of each broken rule in the log.
func citeRules(t *harness.T, offenders []portable.Offender) {
	cited := map[string]bool{}
	for _, offender := range offenders {
		for _, fault := range offender.Faults {
			for _, rule := range fault.Rules {
				if text := fmt.Sprintf("the rule %s of %s: %s", rule.Check, rule.Host, rule.Evidence); !cited[text] {
					cited[text] = true
					t.Transcribe(verdict.Note, text)
				}
			}
		}
	}
}
