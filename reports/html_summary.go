package reports

import (
	"cmp"
	"slices"
	"strings"
)

// maxShortName is the longest command line that still serves as a name in a plot or the head of a column.
const maxShortName = 40

var kindMeaning = map[Kind]string{
	Conformance: "Does it do what the specification says?",
	Robustness:  "Does it stand up to bad input and load?",
	Budget:      "Does it fit real hosts, proxies and models?",
}

type (
	kindCard struct {
		Kind, Meaning string
		// Answer is to the question in Meaning, and Column is the verdict whose colour it takes.
		Answer, Column string
		Passed, Ran    int
		Rest           string
		Parts          []bar
	}
	targetRow struct {
		Name, FullName, Tools, Tokens string
		Tested                        bool
		Kinds                         [][]columnCount
	}
	columnCount struct {
		Column string
		Count  int
	}
)

// shortNames calls a target with a long command line what it calls itself, as long as that tells it from the others.
func shortNames(report *Report) []string {
	names, uses := make([]string, len(report.Targets)), map[string]int{}
	for i, target := range report.Targets {
		names[i] = label(target.Name)
		if report.Config == "" && len(target.Name) > maxShortName && target.Implementation != "" &&
			len(target.Results) > 0 {
			names[i] = label(target.Implementation) + " on " + label(target.Results[0].Transport)
		}
		uses[names[i]]++
	}
	for i, target := range report.Targets {
		if uses[names[i]] > 1 {
			names[i] = label(target.Name)
		}
	}
	return names
}

func (p *page) addSummary(report *Report) {
	if len(report.Targets) == 1 && report.Config == "" {
		only := report.Targets[0]
		if p.Subject = label(only.Name); only.release() != "" {
			p.Subject, p.Command = only.release(), sentence(only.Name)
		}
	} else {
		p.Subject = cmp.Or(label(report.Config), counted(len(report.Targets), "target"))
		for i, row := range targetTable(report).Rows {
			p.TargetRows = append(p.TargetRows, newTargetRow(report.Targets[i], p.Targets[i], row[1], row[2]))
		}
		p.Overview = withRows(togetherTable(report), collisionTable(report))
	}
	if p.Notices = report.notices(); report.Extract != "" {
		p.Notices = slices.Insert(p.Notices, 0, report.extractNotice())
	}
	if report.Shard != "" {
		p.Notices = append(p.Notices, "This is shard "+label(report.Shard)+", so it has only a part of the cases.")
	}
	for _, entry := range report.Stale {
		p.Notices = append(p.Notices, "Stale: "+entry.describe()+": "+staleNotice+".")
	}
	for _, kind := range kinds {
		counts := map[string]int{}
		for _, target := range report.Targets {
			for column, n := range countByColumn(target.Results, kind) {
				counts[column] += n
			}
		}
		p.Kinds = append(p.Kinds, newKindCard(kind, counts))
	}
}

func withRows(tables ...table) []table {
	return slices.DeleteFunc(tables, func(t table) bool { return len(t.Rows) == 0 })
}

// thatRan leaves out skips and empty columns.
func thatRan(counts map[string]int) (ran []columnCount) {
	for _, column := range totalColumns {
		if counts[column] > 0 && column != string(Skip) {
			ran = append(ran, columnCount{column, counts[column]})
		}
	}
	return ran
}

func newTargetRow(target Target, name, tools, tokens string) targetRow {
	row := targetRow{Name: name, FullName: label(target.Name), Tools: tools, Tokens: tokens,
		Tested: target.Unreachable == ""}
	for _, kind := range kinds {
		row.Kinds = append(row.Kinds, thatRan(countByColumn(target.Results, kind)))
	}
	return row
}

func newKindCard(kind Kind, counts map[string]int) kindCard {
	card := kindCard{Kind: string(kind), Meaning: kindMeaning[kind], Passed: counts[string(Pass)]}
	card.Answer, card.Column = answer(counts)
	ran := thatRan(counts)
	for _, part := range ran {
		card.Ran += part.Count
	}
	start := 0
	for _, part := range ran {
		card.Parts = append(card.Parts, bar{Class: part.Column, Start: percent(int64(start), int64(card.Ran)),
			Width: percent(int64(part.Count), int64(card.Ran))})
		start += part.Count
	}
	delete(counts, string(Pass))
	card.Rest = strings.Join(countedColumns(counts, false), " · ")
	return card
}

// answer claims no more than that the checks which ran found no failure.
func answer(counts map[string]int) (words, column string) {
	for _, worst := range [][2]string{
		{string(Fail), "Failures"}, {string(Error), "Incomplete"}, {string(Blocked), "Incomplete"},
		{knownColumn, "Known findings"}, {string(Warn), "Warnings only"}, {string(Pass), "No findings"},
	} {
		if counts[worst[0]] > 0 {
			return worst[1], worst[0]
		}
	}
	return "Not tested", string(Skip)
}
