package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

const (
	maxToolsNamed      = 5
	maxCollisionsNamed = 20
	notRequiredNotice  = "Robustness and budget findings rest on practice in the field, not on a requirement of MCP."
	tokenNotice        = "Tokens are counted with o200k_base, and are an estimate for other models."
)

const gatewayRole = "gateway"

// table is what the terminal, Markdown and HTML show alike. Its cells are inert lines; its header and notes are ours.
type table struct {
	Header []string
	Rows   [][]string
	Notes  []string
	// The columns from firstNumber to lastNumber are aligned on the right.
	firstNumber, lastNumber int
}

// Numeric reports whether a column holds numbers.
func (t table) Numeric(column int) bool { return t.firstNumber <= column && column <= t.lastNumber }

func countCells(counts map[string]int) (cells []string) {
	for _, column := range totalColumns {
		cells = append(cells, strconv.Itoa(counts[column]))
	}
	return cells
}

func amount(n int64, unit string) string {
	if unit == "count" {
		return humanize.Comma(n)
	}
	return joinPresent(" ", humanize.Comma(n), label(unit))
}

func totalTable(results []Result) table {
	totals := table{Header: append([]string{"Totals"}, totalColumns...), firstNumber: 1, lastNumber: len(totalColumns)}
	for _, kind := range kinds {
		if counts := countByColumn(results, kind); len(counts) > 0 {
			totals.Rows = append(totals.Rows, append([]string{string(kind)}, countCells(counts)...))
		}
	}
	if slices.ContainsFunc(results, func(r Result) bool { return r.Kind != Conformance && r.Verdict.isFinding() }) {
		totals.Notes = []string{notRequiredNotice}
	}
	return totals
}

func limitTable(target Target) table {
	limits := table{Header: []string{"Measured limit", "transport", "accepted", "refused", "reference", "beyond it"},
		firstNumber: 2, lastNumber: 4}
	for _, limit := range target.Limits {
		refused := "no bound found"
		if limit.Refused != nil {
			refused = amount(*limit.Refused, limit.Unit)
		} else if limit.Beyond != "" {
			refused = "not reached" // The harness stopped early, as Beyond says.
		}
		limits.Rows = append(limits.Rows, []string{label(limit.Row), label(limit.Transport),
			amount(limit.Accepted, limit.Unit), refused, amount(limit.Reference, limit.Unit), label(limit.Beyond)})
	}
	return limits
}

func (f Figure) name() string { return joinPresent(" of ", label(f.Measure), label(f.Subject)) }

func figuresUnder(title string, figures []Figure) table {
	budgets := table{Header: []string{title, "measured", "against hosts"}, firstNumber: 1, lastNumber: 1}
	for _, figure := range figures {
		var hosts []string
		word, ceilings := "over ", figure.Exceeded()
		if len(ceilings) == 0 && len(figure.Ceilings) > 0 {
			word, ceilings = "within ", []Ceiling{slices.MinFunc(figure.Ceilings,
				func(a, b Ceiling) int { return cmp.Compare(a.Amount, b.Amount) })}
		}
		for _, ceiling := range ceilings {
			hosts = append(hosts, fmt.Sprintf("%s%s (%s)", word, humanize.Comma(ceiling.Amount), label(ceiling.Host)))
		}
		budgets.Rows = append(budgets.Rows,
			[]string{figure.name(), amount(figure.Amount, figure.Unit), sentence(strings.Join(hosts, ", "))})
		if figure.Unit == "tokens" {
			budgets.Notes = []string{tokenNotice}
		}
	}
	return budgets
}

func figureTable(target Target) table {
	if target.Role != gatewayRole {
		return figuresUnder("Budget", target.figures())
	}
	measured := table{Header: []string{"Through the gateway", "measured"}, firstNumber: 1, lastNumber: 1}
	for _, figure := range target.figures() {
		measured.Rows = append(measured.Rows, []string{figure.name(), amount(figure.Amount, figure.Unit)})
	}
	return measured
}

func togetherTable(report *Report) table {
	return figuresUnder("All servers together", report.together())
}

func toolTable(target Target) table {
	costs := table{Header: []string{"Costliest tools", "tokens", "bytes", "in schemas", "in description"},
		firstNumber: 1, lastNumber: 4}
	var costliest []Tool
	for _, tool := range target.tools() {
		costliest = append(costliest, tool)
		slices.SortStableFunc(costliest, func(a, b Tool) int { return cmp.Compare(b.Tokens, a.Tokens) })
		costliest = costliest[:min(len(costliest), maxToolsNamed)]
	}
	for _, tool := range costliest {
		costs.Rows = append(costs.Rows, []string{label(tool.Name), humanize.Comma(tool.Tokens), humanize.Comma(tool.Bytes),
			humanize.Comma(tool.SchemaBytes), humanize.Comma(tool.DescriptionBytes)})
	}
	return costs
}

// targetTable is the matrix of targets by kinds.
func targetTable(report *Report) table {
	targets := table{Header: []string{"Targets", "tools", "tokens"}, firstNumber: 1, lastNumber: 2}
	for _, kind := range kinds {
		targets.Header = append(targets.Header, string(kind))
	}
	for _, target := range report.Targets {
		row := []string{label(target.Name), "-", "-"}
		if tools := target.tools(); tools != nil {
			row[1], row[2] = humanize.Comma(int64(len(tools))), humanize.Comma(tokensOf(tools))
		}
		for _, kind := range kinds {
			counts := countByColumn(target.Results, kind)
			delete(counts, string(Skip))
			cell := cmp.Or(strings.Join(countedColumns(counts, false), ", "), "-")
			if target.Unreachable != "" {
				cell = "not tested"
			}
			row = append(row, cell)
		}
		targets.Rows = append(targets.Rows, row)
	}
	return targets
}

func collisionTable(report *Report) table {
	all := report.collisions()
	names := table{Header: []string{"Tool names that collide", "offered by"}, firstNumber: 1}
	for _, c := range all[:min(len(all), maxCollisionsNamed)] {
		names.Rows = append(names.Rows, []string{label(c.tool), label(strings.Join(c.servers, ", "))})
	}
	names.Notes = []string{counted(len(all),
		"name") + " in all. A host that adds no server prefix can offer only one tool of each name."}
	return names
}
