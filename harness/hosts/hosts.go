// Package hosts holds the ceilings and rules of real hosts, proxies and models, against which budget cases hold what
// they find.
package hosts

import (
	"cmp"
	_ "embed"
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/reports"
)

// Measure names an amount that a host may bound.
type Measure string

// The measures.
const (
	Tools              Measure = "tools"
	ToolListBytes      Measure = "tool_list_bytes"
	ToolNameCharacters Measure = "tool_name_characters"
	// ToolNameSymbols counts the characters of a name that are not ASCII letters, digits, _ or -.
	ToolNameSymbols       Measure = "tool_name_symbols"
	DescriptionBytes      Measure = "description_bytes"
	DescriptionCharacters Measure = "description_characters"
	ResultBytes           Measure = "result_bytes"
	// ResultCharacters counts the text of a result, of which a host shows its model only so much.
	ResultCharacters Measure = "result_characters"
	ResultTokens     Measure = "result_tokens"
	ContextTokens    Measure = "context_tokens"
	RequestBodyBytes Measure = "request_body_bytes"
	StartupTime      Measure = "startup_time"
	IdleTime         Measure = "idle_time"
)

var units = map[Measure]string{
	Tools: "count", ToolListBytes: "bytes", ToolNameCharacters: "characters", ToolNameSymbols: "count",
	DescriptionBytes: "bytes", DescriptionCharacters: "characters",
	ResultCharacters: "characters",
	ResultBytes:      "bytes", ResultTokens: "tokens", ContextTokens: "tokens", RequestBodyBytes: "bytes",
	StartupTime: "ms",
	IdleTime:    "ms",
}

var (
	//go:embed hosts.yaml
	ceilingsFile []byte
	//go:embed read.yaml
	readFile []byte
	//go:embed sdks.yaml
	sdksFile []byte
	//go:embed measured.yaml
	measuredFile []byte
)

// builtIn applies what was measured last, so that it wins over what was read.
var builtIn = sync.OnceValue(func() (table Table) {
	for _, file := range [][]byte{ceilingsFile, readFile, sdksFile, measuredFile} {
		var err error
		if table, err = apply(table, file, false); err != nil {
			panic(err)
		}
	}
	return table
})

type entry struct {
	measure Measure
	reports.Ceiling
}

// Table is a set of ceilings and rules. The zero Table is the built-in one.
type Table struct {
	loaded  bool
	entries []entry
	rules   []Rule
}

func (t Table) orBuiltIn() Table {
	if !t.loaded {
		return builtIn()
	}
	return t
}

// Figure returns an amount with the ceilings of its measure, lowest first. A time is in milliseconds.
func (t Table) Figure(measure Measure, subject string, amount int) reports.Figure {
	figure := reports.Figure{Measure: string(measure), Subject: subject, Unit: units[measure], Amount: int64(amount)}
	for _, e := range t.orBuiltIn().entries {
		if e.measure == measure {
			figure.Ceilings = append(figure.Ceilings, e.Ceiling)
		}
	}
	slices.SortStableFunc(figure.Ceilings, func(a, b reports.Ceiling) int { return cmp.Compare(a.Amount, b.Amount) })
	return figure
}

// CostOver words what it costs that a figure exceeds its ceilings, as far as rules say so.
func (t Table) CostOver(figure reports.Figure) string {
	exceeded := figure.Exceeded()
	return Cost(slices.DeleteFunc(t.Rules(Check(figure.Measure)), func(r Rule) bool {
		return !slices.ContainsFunc(exceeded, func(c reports.Ceiling) bool { return c.Host == r.Host })
	}))
}
