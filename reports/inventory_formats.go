package reports

import "slices"

// How much of a description each format gives.
const markdownDescription, pageDescription = 300, 20_000

type (
	changeCard struct {
		Grade, Tone, Headline string
		Texts                 []detailRow
	}
	inventoryCard struct {
		Name   string
		Facts  []detailRow
		Tables []table
	}
)

func (p *page) addOffers(report *Report) {
	p.Inspection = report.Inspection
	for _, change := range report.changes() {
		p.Changes = append(p.Changes, changeCard{label(change.Grade), string(change.severity()), change.headline(report),
			detailRows(change.texts(), nil)})
	}
	for i, target := range report.Targets {
		if target.Inventory != nil {
			p.Inventories = append(p.Inventories, inventoryCard{p.Targets[i],
				detailRows(target.Inventory.details(pageDescription), nil), inventoryTables(target, pageDescription)})
		}
	}
}

// inventories are folded where the page is about findings.
func (m *markdown) inventories(report *Report) {
	heading := "## What is offered"
	for _, target := range report.Targets {
		if target.Inventory == nil {
			continue
		}
		blocks := []string{fenced(detailLines(target.Inventory.details(markdownDescription)))}
		for _, each := range inventoryTables(target, markdownDescription) {
			blocks = append(blocks, each.markdown())
		}
		if !report.Inspection {
			blocks = []string{folded("Tools, prompts and templates", blocks...)}
		}
		m.block("%s", joinPresent("\n\n", append([]string{heading, targetHeading(report, target)}, blocks...)...))
		heading = ""
	}
}

// compareOffers names the tools that differ as far as reports show them. A lock has all of each definition.
func (d *diff) compareOffers(before, after *Inventory) {
	if before == nil || after == nil || len(before.Gaps)+len(after.Gaps) > 0 {
		return
	}
	earlier, kept := map[string]Item{}, map[string]bool{}
	for _, tool := range before.Tools {
		earlier[tool.Name] = tool
	}
	say := func(tool Item, what string) { d.note(yellow, markChanged, "tool "+label(tool.Name)+": "+what) }
	for _, tool := range after.Tools {
		switch was, known := earlier[tool.Name]; {
		case kept[tool.Name]:
		case !known:
			say(tool, "added; its effect: "+label(tool.Effect))
		case was.Description != tool.Description || !slices.Equal(was.Hints, tool.Hints) ||
			!slices.Equal(was.Arguments, tool.Arguments):
			say(tool, "another description, hint or argument; --lock shows and grades each change")
		}
		kept[tool.Name] = true
	}
	for _, tool := range before.Tools {
		if !kept[tool.Name] {
			say(tool, "removed")
		}
	}
}
