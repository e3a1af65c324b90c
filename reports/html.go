package reports

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
)

const (
	maxLogLines = 200
	// maxCells bounds the matrix, which grows with cases times targets however few results there are.
	maxCells = 200_000
)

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
		Findings                      []*findingCard
		Plots                         []plotGroup
		Details                       []targetDetails
		Cases                         []caseRow
		CasesLeftOut                  bool
	}
	unreachableCard struct{ Name, Why string }
	findingCard     struct {
		ID, Column, Kind, Case, Title, Where, Observed, Link string
		Target                                               int
		Details                                              [][2]string
		Logs                                                 []wireLog
	}
	wireLog struct {
		Title string
		Lines []Line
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
		Outcome: outcomeWords[report.ExitCode(strict)], Tally: report.tally(), Targets: shortNames(report),
		Made: fmt.Sprintf("mcp-conform %s · %s", label(report.Version),
			report.Started.UTC().Format("2 January 2006, 15:04 UTC")),
	}
	p.addSummary(report)
	p.addTargets(report)
	p.Lead, p.Plots = lead(report, p.Findings), plots(report, p.Targets)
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
	anchors := map[*Result]string{}
	for i, target := range report.Targets {
		if target.Unreachable != "" {
			p.Unreachable = append(p.Unreachable, unreachableCard{sentence(target.Name), quoted(target.whyUnreachable())})
		}
		if tables := withRows(limitTable(target), figureTable(target), toolTable(target)); len(tables) > 0 {
			p.Details = append(p.Details, targetDetails{p.Targets[i], tables})
		}
		p.addFindings(i, target, anchors)
	}
	slices.SortStableFunc(p.Findings, func(a, b *findingCard) int { return urgency(b.Column) - urgency(a.Column) })
	p.addCases(report, anchors)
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

// addFindings notes in anchors the id of the finding that tells of each result.
func (p *page) addFindings(number int, target Target, anchors map[*Result]string) {
	for _, f := range target.reported() {
		card := &findingCard{ID: "finding-" + f.fingerprint(target), Column: label(f.column()), Kind: label(f.Kind),
			Case:  label(f.Case),
			Title: sentence(cmp.Or(f.Title, f.Expected)), Where: f.where(), Observed: sentence(f.Observed),
			Link: f.link(), Target: number}
		for _, line := range f.allDetails() {
			if inHeadline := line.name == "Observed" || line.text == card.Title; !inHeadline {
				card.Details = append(card.Details, [2]string{line.name, line.text})
			}
		}
		for _, log := range []wireLog{{"Wire log of the target", f.Transcript},
			{"Wire log of the reference", f.ReferenceTranscript}} {
			if len(log.Lines) > 0 {
				card.Logs = append(card.Logs, wireLog{log.Title, inertLog(log.Lines)})
			}
		}
		for _, result := range slices.Concat(f.same, f.blocked) {
			anchors[result] = card.ID
		}
		p.Findings = append(p.Findings, card)
	}
}

func inertLog(lines []Line) (shown []Line) {
	for _, line := range lines[:min(len(lines), maxLogLines)] {
		line.Direction, line.Text = label(line.Direction), sentence(line.Text)
		shown = append(shown, line)
	}
	if rest := len(lines) - len(shown); rest > 0 {
		shown = append(shown, Line{AtMs: lines[len(lines)-1].AtMs, Direction: "note",
			Text: counted(rest, "more line") + " in the JSON report"})
	}
	return shown
}
