package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	lineWidth = 118
	// toolLines is how many tools of several servers get a line each. Beyond that the mildest are only named.
	toolLines                = 75
	maxNameColumn, leastGist = 36, 24
	briefCuts                = 3
)

var effectStyle = map[Effect]string{Destroys: red, Writes: yellow, UnknownEffect: yellow, Reads: dim}

// inspection is the page of `inspect`: what each server offers, and then what is wrong with its definitions.
func (t terminal) inspection(report *Report) {
	folded := foldedEffects(report)
	for _, target := range report.Targets {
		t.line("%s", t.title(target))
		if target.Inventory != nil {
			t.inventory(target, folded)
		}
		if target.Unreachable != "" {
			t.unreachable(target)
			continue
		}
		open, known := target.problems()
		for _, p := range open {
			t.headline(p)
			t.details(slices.DeleteFunc(p.summary(target), func(line detail) bool {
				return !p.needs(line.name, len(report.Targets) == 1)
			}))
		}
		if t.known(known); len(known) == 0 {
			t.line("")
		}
	}
	t.table(togetherTable(report))
	t.table(collisionTable(report))
	t.line("%s", t.paint(dim, effectNotice+" --verbose shows each fix and rerun line."))
}

// needs reports whether a line of the summary has a place on the page of an inspection.
func (p *problem) needs(line string, alone bool) bool {
	return line == "Observed" && (alone || p.Severity != Low) || line == "Also" && (alone || p.serious()) ||
		line == "Fix" && alone || line == "Baseline"
}

// foldedEffects returns those whose tools must share lines for the page to stay short.
func foldedEffects(report *Report) (folded []Effect) {
	counts, total := map[Effect]int{}, 0
	for _, target := range report.Targets {
		if target.Inventory != nil && len(report.Targets) > 1 {
			for _, tool := range target.Inventory.Tools {
				counts[tool.Effect], total = counts[tool.Effect]+1, total+1
			}
		}
	}
	lines := total
	for _, effect := range slices.Backward(gravestFirst) {
		// A line holds about four names.
		if lines > toolLines {
			folded, lines = append(folded, effect), lines-counts[effect]*3/4
		}
	}
	return folded
}

func (t terminal) inventory(target Target, folded []Effect) {
	fact := func(name, text string) { t.line("  %s %s", t.paint(dim, fmt.Sprintf("%-9s", name)), text) }
	for _, line := range target.Inventory.facts() {
		fact(line.name, line.text)
	}
	rows, named := target.toolRows(), map[Effect][]Item{}
	var nameWidth, hintsWidth, tokensWidth int
	for _, row := range rows {
		if !slices.Contains(folded, row.Effect) {
			nameWidth = max(nameWidth, min(utf8.RuneCountInString(label(row.Name)), maxNameColumn))
			hintsWidth, tokensWidth = max(hintsWidth, len(row.hints)), max(tokensWidth, len(row.tokens))
		}
	}
	for _, row := range rows {
		if slices.Contains(folded, row.Effect) {
			named[row.Effect] = append(named[row.Effect], row.Item)
			continue
		}
		text := fmt.Sprintf("%-*s  %-*s  %*s tokens", nameWidth, label(row.Name), hintsWidth, row.hints, tokensWidth, row.tokens)
		t.line("  %s %s  %s", t.effect(row.Effect), text,
			t.paint(dim, row.gist(max(lineWidth-14-utf8.RuneCountInString(text), leastGist))))
	}
	for _, effect := range gravestFirst {
		t.names(effectStyle[effect], fmt.Sprintf("%-9s", effect), namesOf(named[effect]))
	}
	t.names(dim, "Prompts  ", namesOf(target.Inventory.Prompts))
	t.names(dim, "Templates", namesOf(target.Inventory.Templates))
	cuts := target.Inventory.cuts()
	if !t.Verbose && len(cuts) > briefCuts {
		cuts = append(cuts[:briefCuts-1], fmt.Sprintf("and %d more; --verbose shows them", len(cuts)-briefCuts+1))
	}
	for _, text := range cuts {
		fact("Cut", text)
	}
}

func (t terminal) effect(effect Effect) string {
	return t.paint(cmp.Or(effectStyle[effect], dim), fmt.Sprintf("%-9s", label(effect)))
}

// names fills lines with them. The heading, which is only on the first, has a style and is as wide as it is written.
func (t terminal) names(style, heading string, names []string) {
	blank := strings.Repeat(" ", len(heading))
	heading = t.paint(style, heading)
	for len(names) > 0 {
		count, width := 1, 12+len(names[0])
		for ; count < len(names) && width+2+len(names[count]) <= lineWidth; count++ {
			width += 2 + len(names[count])
		}
		t.line("  %s %s", heading, strings.Join(names[:count], ", "))
		heading, names = blank, names[count:]
	}
}
