package traceability_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/cases/official"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const introduction = `# Traceability

Which cases check each MUST and MUST NOT of the specification, and each scenario of the official conformance suite. The wording of the requirements and their ties to cases are model-labelled.

| State | Meaning |
| --- | --- |
| Checked | The cases look for a breach. Some need a [fixture](fixtures.md) or ~--call~, and are skipped without it; ~mcp-conform explain CASE~ says which. |
| Not visible | Neither the wire nor a client's driver shows whether it holds. |
| Not checked | It can be seen, but no case looks. |
`

const editing = `
## Changing this page

The page is generated from ~testdata/traceability~, ~cases/official~ and the catalogue:

~~~sh
go test ./cases/internal/traceability -update
~~~

Each file in ~requirements/~ covers one party, and becomes one section.

| Key | Holds |
| --- | --- |
| ~title~ | The heading. |
| ~only~, ~omit~ | Prefixes of the pages that the file covers, and of those that it leaves out. |
| ~requirements[].says~ | The requirement, in our own words. |
| ~requirements[].at~ | For each revision, the sections that state it, each with the number of MUST keywords that it accounts for. 0 marks a further item under a keyword that is already counted. |
| ~requirements[].cases~, ~.unseen~, ~.unchecked~ | One of: case ids, the reason that it is not visible, the reason that it is not checked. |
| ~requirements[].runsAt~ | The revision at which the cases run, for a requirement about a peer of another era. |
| ~others~ | The keywords of each section that bind another party or only point to another page. |

If ~MCP_SPEC_DIR~ names a copy of the specification (an absolute path, with one subfolder for each revision), the test counts the keywords of every section and fails unless the file accounts for exactly that many.
`

type page struct{ strings.Builder }

func (p *page) row(cells ...string) { p.WriteString("| " + strings.Join(cells, " | ") + " |\n") }

func (p *page) table(heading string, columns ...string) {
	p.WriteString("\n" + heading + "\n\n")
	p.row(columns...)
	p.row(slices.Repeat([]string{"---"}, len(columns))...)
}

func render(all []party) string {
	var p page
	p.WriteString(strings.ReplaceAll(introduction, "~", "`"))
	p.table("## Totals", "Party", "Revision", "Requirements", "Checked", "Not visible", "Not checked")
	for _, party := range all {
		for _, revision := range party.revisions() {
			p.row(append([]string{party.Title, string(revision)}, party.totals(revision)...)...)
		}
	}
	for _, party := range all {
		p.requirements(party)
	}
	p.scenarios()
	return p.String() + strings.ReplaceAll(editing, "~", "`")
}

func (p party) totals(revision message.Revision) []string {
	var checked, unseen, unchecked int
	for _, r := range p.Requirements {
		switch {
		case r.At[revision] == nil:
		case r.Unseen != "":
			unseen++
		case r.Unchecked != "":
			unchecked++
		default:
			checked++
		}
	}
	return strings.Fields(fmt.Sprint(checked+unseen+unchecked, checked, unseen, unchecked))
}

func (p *page) requirements(party party) {
	heading := "## " + party.Title
	if len(party.Omit) > 0 {
		heading += "\n\nThese pages are left out: " + inCode(party.Omit) + "."
	}
	columns := []string{"Requirement"}
	for _, revision := range party.revisions() {
		columns = append(columns, string(revision))
	}
	p.table(heading, append(columns, "Cases")...)
	for _, r := range party.Requirements {
		cells := []string{strings.ReplaceAll(r.Says, "_meta", "`_meta`")}
		for _, revision := range party.revisions() {
			cells = append(cells, links(revision, r.At[revision]))
		}
		switch {
		case r.Unseen != "":
			cells = append(cells, "*Not visible.* "+r.Unseen)
		case r.Unchecked != "":
			cells = append(cells, "**Not checked.** "+r.Unchecked)
		default:
			cells = append(cells, inCode(r.Cases))
		}
		p.row(cells...)
	}
}

func links(revision message.Revision, places sections) string {
	var all []string
	for _, place := range slices.Sorted(maps.Keys(places)) {
		name, _, _ := strings.Cut(place, "#")
		name = strings.TrimSuffix(name, "/index")
		all = append(all, fmt.Sprintf("[%s](%s)", name[strings.LastIndex(name, "/")+1:],
			harness.Clause{Where: place}.URL(revision)))
	}
	return strings.Join(all, ", ")
}

func (p *page) scenarios() {
	_, _ = fmt.Fprintf(p, "\n## The official suite\n\nThese are the scenarios of `%s`. "+
		"Where the specification does not demand what a scenario does, the verdict here is milder, as the last column says; "+
		"`--strict` makes a warn fail. A missing fixture is always a skip. "+
		"[`--scenarios`](reports.md#by-official-scenario) groups the results of a run in this way.\n", official.Suite)
	for _, role := range scoredRoles {
		scenarios := official.Scenarios(role)
		p.table(fmt.Sprintf("### The %d %s scenarios", len(scenarios), role), "Scenario", "Required at", "Cases", "Difference")
		for _, s := range scenarios {
			p.row(s.Name, strings.Join(s.Required, ", "), strings.TrimPrefix(inCode(s.Cases), "``"), s.Differs)
		}
	}
}

func inCode(words []string) string { return "`" + strings.Join(words, "`, `") + "`" }
