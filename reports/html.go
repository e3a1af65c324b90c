package reports

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
)

// maxCells bounds the matrix, which grows with cases times targets however few results there are.
const maxCells = 200_000

var (
	//go:embed page/page.html
	pageFiles embed.FS
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

type (
	page struct {
		Policy                        string
		Style                         template.CSS
		Script                        template.JS
		Subject, Outcome, Lead, Tally string
		Made, Command                 string
		TargetRows                    []targetRow
		Notices                       []string
		Kinds                         []kindCard
		Overview                      []table
		Unreachable                   []unreachableCard
		Targets                       []string
		Causes                        []causeCard
		Untested                      []untestedCard
		Plots                         []plotGroup
		Details                       []targetDetails
		Cases                         []caseRow
		CasesLeftOut                  bool
		Changes                       []changeCard
		Inventories                   []inventoryCard
		Inspection                    bool
		// OnlyCauses is set in an extract whose totals would say nothing of the run.
		OnlyCauses bool
	}
	unreachableCard struct{ Name, Why string }
	untestedCard    struct {
		Name    string
		Reasons []untestedRow
	}
	untestedRow struct {
		Count  int
		Reason string
	}
	targetDetails struct {
		Name   string
		Tables []table
	}
	caseRow struct {
		ID, Title, Kind string
		Cells           []caseCell
	}
	caseCell struct{ Column, Observed, Finding string }
)

// WriteHTML writes the report as one page that loads nothing and works without scripts, apart from its filters.
func WriteHTML(w io.Writer, report *Report, strict bool) error {
	report = report.shown(strict)
	layout, err := template.ParseFS(pageFiles, "page/page.html")
	if err != nil {
		return err
	}
	// A browser hashes the text after it has turned CRLF, which a checkout may have put there, into LF.
	style, script := strings.ReplaceAll(pageStyle, "\r", ""), strings.ReplaceAll(pageScript, "\r", "")
	p := page{
		Policy: fmt.Sprintf("default-src 'none'; base-uri 'none'; style-src %s; script-src %s", hashSource(style),
			hashSource(script)),
		Style: template.CSS(style), Script: template.JS(script),
		Outcome: report.outcome(), Tally: report.tally(), Targets: shortNames(report), Made: report.made(),
		OnlyCauses: report.Extract == SomeCauses,
	}
	p.addSummary(report)
	p.addTargets(report)
	p.addOffers(report)
	p.addCases(report, p.addCauses(report))
	p.Plots = plots(report, p.Targets)
	out := bufio.NewWriter(w)
	if err := layout.Execute(out, p); err != nil {
		return err
	}
	return out.Flush()
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func (p *page) addTargets(report *Report) {
	for i, target := range report.Targets {
		if target.Unreachable != "" {
			p.Unreachable = append(p.Unreachable, unreachableCard{sentence(target.Name), quoted(target.whyUnreachable())})
		}
		if rows := untestedRows(target); len(rows) > 0 {
			p.Untested = append(p.Untested, untestedCard{p.Targets[i], rows})
		}
		if tables := withRows(limitTable(target), figureTable(target), toolTable(target)); len(tables) > 0 {
			p.Details = append(p.Details, targetDetails{p.Targets[i], tables})
		}
	}
}

func untestedRows(target Target) (rows []untestedRow) {
	reasons, others := target.notTested()
	for _, each := range reasons {
		rows = append(rows, untestedRow{each.count, sentence(each.reason)})
	}
	if others > 0 {
		rows = append(rows, untestedRow{others, "for other reasons, such as a feature that the target lacks"})
	}
	return rows
}

func (p *page) addCases(report *Report, anchors map[*Result]string) {
	rowOf := map[string]int{}
	for i, target := range report.Targets {
		for r := range target.Results {
			result := &target.Results[r]
			if _, known := rowOf[result.Case]; !known {
				if (len(p.Cases)+1)*len(report.Targets) > maxCells {
					p.CasesLeftOut = true
					continue
				}
				rowOf[result.Case] = len(p.Cases)
				p.Cases = append(p.Cases, caseRow{label(result.Case), sentence(result.Title), label(result.Kind),
					make([]caseCell, len(report.Targets))})
			}
			if cell := &p.Cases[rowOf[result.Case]].Cells[i]; cell.Column == "" ||
				urgency(result.column()) > urgency(cell.Column) {
				*cell = caseCell{label(result.column()), label(result.Observed), anchors[result]}
			}
		}
	}
}

func urgency(column string) int {
	return slices.Index([]Verdict{Skip, Pass, knownColumn, Warn, Blocked, Fail, Error}, Verdict(column))
}
