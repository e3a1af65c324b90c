package reports

import (
	"cmp"
	"slices"
)

type (
	causeCard struct {
		Anchor, ID, Tag, Tone, Title, Subject, Whose, Verdict, Evidence string
		Target                                                          int
		Open                                                            bool
		Details                                                         []detailRow
		Findings                                                        []findingCard
	}
	findingCard struct {
		Anchor, Column, Kind, Case, Where string
		Open                              bool
		Details                           []detailRow
		Logs                              []wireLog
	}
	detailRow struct{ Name, Text, Link string }
	wireLog   struct {
		Title string
		Lines []Line
	}
)

// addCauses returns, for each result, the id of the finding that tells of it.
func (p *page) addCauses(report *Report) map[*Result]string {
	problems, anchors, taken := report.problems(), map[*Result]string{}, map[string]bool{}
	p.Lead = report.overview(problems)
	for i, each := range problems {
		target := report.Targets[each.target]
		card := causeCard{Anchor: "cause-" + each.fingerprint(target), ID: label(cmp.Or(each.ID, each.lead().Case)),
			Tag: each.tag(), Tone: each.tag(), Title: each.headline(), Whose: each.whose(),
			Verdict: label(each.lead().Verdict), Target: each.target, Details: detailRows(each.summary(target), each.lead()),
			Evidence: evidenceTitle(len(each.findings)),
			// The others stay folded, so that the list fits a screen.
			Open: !each.known && (i == 0 || each.Severity == Critical || p.OnlyCauses)}
		if each.known {
			card.Tag, card.Tone, card.Verdict = knownColumn, knownColumn, joinPresent(" · ", label(each.Severity), card.Verdict)
		}
		// A baseline may accept only some findings of a cause.
		if taken[card.Anchor] {
			card.Anchor += "-" + knownColumn
		}
		if taken[card.Anchor] = true; len(report.Targets) > 1 {
			card.Subject = p.Targets[each.target]
		}
		for _, f := range each.findings {
			shown := newFindingCard(each.problem, f, target)
			shown.Open = f == each.lead()
			for _, result := range slices.Concat(f.same, f.blocked) {
				anchors[result] = shown.Anchor
			}
			card.Findings = append(card.Findings, shown)
		}
		p.Causes = append(p.Causes, card)
	}
	return anchors
}

func newFindingCard(p *problem, f *finding, target Target) findingCard {
	card := findingCard{Anchor: "finding-" + f.fingerprint(target), Column: label(f.column()), Kind: label(f.Kind),
		Case: label(f.Case), Where: f.where(), Details: detailRows(p.evidence(f), f)}
	for _, log := range []wireLog{{"Wire log of the target", f.Transcript},
		{"Wire log of the reference", f.ReferenceTranscript}} {
		if len(log.Lines) > 0 {
			card.Logs = append(card.Logs, wireLog{log.Title, inertLog(log.Lines)})
		}
	}
	return card
}

func detailRows(details []detail, of *finding) (rows []detailRow) {
	for _, line := range details {
		row := detailRow{Name: line.name, Text: line.text}
		if line.name == "See" || line.name == "Rests on" {
			row.Link = of.link()
		}
		rows = append(rows, row)
	}
	return rows
}

func inertLog(lines []Line) []Line {
	shown := boundedLog(lines)
	for i, line := range shown {
		shown[i].Direction, shown[i].Text = label(line.Direction), sentence(line.Text)
	}
	return shown
}
