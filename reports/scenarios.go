package reports

import (
	"cmp"
	"io"
	"slices"
	"strings"
)

// Scenario is one of another suite, with the cases that check what it checks.
type Scenario struct {
	Name string
	// Required lists the revisions at which that suite scores it.
	Required []string
	Cases    []string
	// Differs says where the cases are milder or check less.
	Differs string
}

// WriteScenarios writes, as Markdown, the results of each target under the scenarios that a suite has for its role.
func WriteScenarios(w io.Writer, report *Report, suite string, scenariosFor func(role string) []Scenario) error {
	var m markdown
	m.block("# mcp-conform, by the scenarios of %s", code(suite))
	m.block("These are the verdicts of mcp-conform's own cases, grouped under the scenarios that check the same things. " +
		"They are not that suite's grades: a case can stand under several scenarios, and often checks more. " +
		"Each case has its worst verdict on any transport, whether or not a baseline accepts it.")
	m.notices(report)
	for _, target := range report.shown(false).Targets {
		m.block("## %s", targetLine(target))
		if target.Unreachable != "" {
			m.block("%s", fenced(quoted(target.whyUnreachable())))
			if len(target.Results) == 0 {
				continue
			}
		}
		m.block("%s", cmp.Or(scenarioTable(target.Results, scenariosFor(target.Role)), "That suite has no scenarios here for this role."))
	}
	if m.omitted > 0 {
		m.WriteString("To fit a job summary, this page leaves out " + counted(m.omitted, "section") + ". `report --target` takes one target.")
	}
	_, err := io.WriteString(w, strings.TrimRight(m.String(), "\n")+"\n")
	return err
}

func scenarioTable(results []Result, scenarios []Scenario) string {
	if len(scenarios) == 0 {
		return ""
	}
	byCase := map[string][]Result{}
	var revisions []string
	for _, result := range results {
		byCase[result.Case] = append(byCase[result.Case], result)
		if result.Revision != "" && result.Verdict != Skip && !slices.Contains(revisions, result.Revision) {
			revisions = append(revisions, result.Revision)
		}
	}
	slices.Sort(revisions)
	slices.Reverse(revisions)
	header := []string{"Scenario", "Scored at"}
	for _, revision := range revisions {
		header = append(header, prose(strings.ReplaceAll(label(revision), "|", `\x7c`)))
	}
	header = append(header, "Cases", "Difference")
	lines := []string{tableLine(header), tableLine(slices.Repeat([]string{"---"}, len(header)))}
	for _, s := range scenarios {
		cells := []string{code(s.Name), strings.Join(s.Required, ", ")}
		for _, revision := range revisions {
			cells = append(cells, s.verdictAt(revision, byCase))
		}
		lines = append(lines, tableLine(append(cells, s.casesByVerdict(byCase), s.Differs)))
	}
	return strings.Join(lines, "\n")
}

// verdictAt gives a plain pass only if each case of the scenario has passed. A case with no result at the revision
// counts with the verdict that it has at another, since many run once for all.
func (s Scenario) verdictAt(revision string, byCase map[string][]Result) string {
	var counted []Result
	whole, ran := true, false
	for _, id := range s.Cases {
		here := slices.DeleteFunc(slices.Clone(byCase[id]), func(r Result) bool { return r.Revision != revision })
		ran = ran || worstOf(here) != Skip && !onlyWatches(id)
		if len(here) == 0 {
			here = byCase[id]
		}
		counted, whole = append(counted, here...), whole && worstOf(here) != Skip
	}
	switch worst := worstOf(counted); {
	case !ran || s.Required != nil && !slices.Contains(s.Required, revision):
		return "-"
	case worst != Pass:
		return "**" + string(worst) + "**"
	case whole:
		return "pass"
	}
	return "pass in part"
}

// onlyWatches reports a case that judges whatever traffic there is, and so shows nothing of the scenario by itself.
func onlyWatches(id string) bool { return strings.Contains(id, "traffic/") }

func (s Scenario) casesByVerdict(byCase map[string][]Result) string {
	var groups []string
	for _, verdict := range worstFirst {
		ids := slices.DeleteFunc(slices.Clone(s.Cases), func(id string) bool { return worstOf(byCase[id]) != verdict })
		if name := string(verdict); len(ids) > 0 {
			if verdict == Skip {
				name = "not run"
			}
			groups = append(groups, name+": `"+strings.Join(ids, "`, `")+"`")
		}
	}
	return strings.Join(groups, "; ")
}

func worstOf(results []Result) Verdict {
	for _, verdict := range worstFirst {
		if slices.ContainsFunc(results, func(r Result) bool { return r.Verdict == verdict }) {
			return verdict
		}
	}
	return Skip
}
