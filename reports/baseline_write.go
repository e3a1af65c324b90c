package reports

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const baselineComment = "# Findings of mcp-conform that are known and accepted, each with its reason."

// WriteBaseline writes a baseline under which the report passes. Entries of previous, which may be nil, stay with
// their reasons and comments unless the run shows that they no longer apply. A new entry's reason is what was
// observed. Warnings get new entries only with strict.
func WriteBaseline(w io.Writer, report *Report, previous *Baseline, strict bool) error {
	found := previous.compare(report)
	var entries []commentedEntry
	for i, verdicts := range found.verdicts {
		if entry := previous.entries[i]; !report.whole() || !entry.outlived(verdicts) {
			entries = append(entries, entry)
		}
	}
	for _, target := range report.Targets {
		for _, entry := range newEntries(target.Results, found.reasons, strict) {
			if len(report.Targets) > 1 {
				entry.Target = target.Name
			}
			entries = append(entries, commentedEntry{BaselineEntry: entry})
		}
	}
	order := func(a, b commentedEntry) int {
		return cmp.Or(cmp.Compare(a.Target, b.Target), cmp.Compare(a.Case, b.Case), cmp.Compare(a.Transport, b.Transport),
			cmp.Compare(a.Revision, b.Revision), cmp.Compare(a.Verdict, b.Verdict))
	}
	slices.SortStableFunc(entries, order)
	entries = slices.CompactFunc(entries, func(a, b commentedEntry) bool { return order(a, b) == 0 })

	comment := baselineComment
	if previous != nil {
		comment = cmp.Or(previous.comment, comment)
	}
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	return errors.Join(encoder.Encode(baselineNode(comment, entries)), encoder.Close())
}

// outlived reports whether the entry's cases reached verdicts and it accepts none of them.
func (e BaselineEntry) outlived(verdicts map[Verdict]bool) bool {
	if len(verdicts) == 0 || verdicts[Blocked] || verdicts[Error] {
		return false
	}
	accepted := verdicts[Fail] && e.accepts(Fail) || verdicts[Warn] && e.accepts(Warn)
	return !accepted
}

// newEntries covers the findings that have no reason yet. Where a case has the same outcome on several revisions
// and no other outcome on that transport, one entry serves for all.
func newEntries(results []Result, reasons map[*Result]string, strict bool) []BaselineEntry {
	causeOf := causes(results)
	needsEntry := func(r *Result) bool {
		cause := causeOf[r]
		coveredByCause := cause != nil && (cause.Verdict.fails(strict) || reasons[cause] != "")
		return r.Verdict.fails(strict) && reasons[r] == "" && !coveredByCause
	}
	type place struct{ id, transport string }
	ran := map[place][]*Result{}
	for i := range results {
		if result := &results[i]; result.Verdict != Skip {
			at := place{result.Case, result.Transport}
			ran[at] = append(ran[at], result)
		}
	}
	var entries []BaselineEntry
	for _, group := range ran {
		differs := func(r *Result) bool {
			return !needsEntry(r) || r.Verdict != group[0].Verdict || r.Observed != group[0].Observed
		}
		if len(group) > 1 && !slices.ContainsFunc(group, differs) {
			entries = append(entries, newEntry(group[0], ""))
			continue
		}
		for _, result := range group {
			if needsEntry(result) {
				entries = append(entries, newEntry(result, result.Revision))
			}
		}
	}
	return entries
}

func newEntry(result *Result, revision string) BaselineEntry {
	return BaselineEntry{Case: result.Case, Transport: result.Transport, Revision: revision, Verdict: result.Verdict,
		Reason: cmp.Or(strings.TrimSpace(sentence(result.Observed)), string(result.Verdict))}
}

func baselineNode(comment string, entries []commentedEntry) *yaml.Node {
	plain := func(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, entry := range entries {
		node := &yaml.Node{Kind: yaml.MappingNode, HeadComment: entry.comment}
		add := func(key, value string) {
			if value != "" {
				text := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(value, "\uFFFD")}
				node.Content = append(node.Content, plain(key), text)
			}
		}
		add("case", entry.Case)
		add("transport", entry.Transport)
		add("revision", entry.Revision)
		add("target", entry.Target)
		if entry.Verdict != Fail {
			add("verdict", string(entry.Verdict))
		}
		add("reason", entry.Reason)
		list.Content = append(list.Content, node)
	}
	format := plain("format")
	format.HeadComment = comment
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{format, plain(strconv.Itoa(baselineFormat)), plain("known"), list}}
}
