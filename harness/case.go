// Package harness is the front door: it runs cases against an MCP implementation and returns the results.
//
// It plans the cases, has the target discovered by the end that its role calls for, hands the jobs to the runner, and
// puts the verdicts in the form of a report. It touches the target only through those packages.
package harness

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/callfile"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Case is one check. It is written once and runs on every transport and revision that its Needs admit.
type Case struct {
	// ID is words joined by slashes and hyphens. It never changes.
	ID string
	// Title states what a correct target does.
	Title string
	// Role is that of the target: a server unless it is set.
	Role Role
	// Clause makes this a conformance case. Without one it is a robustness case.
	Clause *Clause
	Rows   []limits.ID
	// Budget makes this a budget case.
	Budget bool
	// Fix tells the vendor what to change.
	Fix   string
	Needs Needs
	// Watches names a monitor rule whose breaches, anywhere in the run, are this case's finding.
	Watches monitor.Rule
	// Provokes names one that the case judges by itself. The monitor leaves that alone in the case's traffic.
	Provokes monitor.Rule
	// Step is set for a step of a calls file. Such cases run first: in order, once, in one session, and on the target alone.
	Step *callfile.Step
	Run  func(t *T)
}

// Kind says what the case rests on.
func (c Case) Kind() reports.Kind {
	switch {
	case c.Budget:
		return reports.Budget
	case c.Clause != nil:
		return reports.Conformance
	}
	return reports.Robustness
}

// Level is the strength of a clause.
type Level string

// The levels. Missing a MUST is a fail; missing a SHOULD is a warn.
const (
	Must   Level = "MUST"
	Should Level = "SHOULD"
)

// Clause is a requirement in our own words.
type Clause struct {
	Level Level
	Text  string
	// Where is a URL, or a page of the MCP specification such as "basic/index#requests".
	Where string
	// LegacyWhere is the page in the legacy era, if it differs.
	LegacyWhere string
	// Since and Until bound the revisions that have the clause. At any other the case is one of robustness, and to
	// miss what it expects is a warn.
	Since, Until message.Revision
}

// Binds reports whether there is a clause at that revision.
func (c *Clause) Binds(revision message.Revision) bool {
	return c != nil && revision >= c.Since && (c.Until == "" || revision <= c.Until)
}

// URL returns the place where the clause stands for a revision.
func (c Clause) URL(revision message.Revision) string {
	where := c.Where
	if !revision.Modern() && c.LegacyWhere != "" {
		where = c.LegacyWhere
	}
	where = cmp.Or(earlierPlaces[revision][where], where)
	if strings.HasPrefix(where, "https://") {
		return where
	}
	return fmt.Sprintf("%s%s/%s", specificationURL, revision, where)
}

// Inspects reports whether the case belongs to an inspection.
func (c Case) Inspects() bool { return c.Needs.Listed || c.Step != nil }
