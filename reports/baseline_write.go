package reports

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	baselineComment = "# Findings of mcp-conform that are known and accepted, each with its reason."
	// minEntryBytes is the least that the keys of a new entry take.
	minEntryBytes = 48
)

var errBaselineTooLarge = fmt.Errorf("the findings need a baseline larger than %d MiB", maxBaselineBytes>>20)

// WriteBaseline writes a baseline that accepts the report's findings, apart from cases that were blocked because the
// target was down. Entries of previous, which may be nil, stay with their reasons and comments unless the run shows
// that they no longer apply. A new entry says what was observed. A finding gets one only if it fails the run.
func WriteBaseline(w io.Writer, report *Report, previous *Baseline, strict bool) error {
	found, settles := previous.compare(report), report.whole() && report.Judged()
	var entries []commentedEntry
	for _, entry := range found.entries {
		if outlived := (entry.passed || entry.found) && !entry.accepted && !entry.unsettled; !settles || !outlived {
			entries = append(entries, entry.commentedEntry)
		}
	}
	size := 0
	for i, name := range distinctNames(report.Targets) {
		target := report.Targets[i]
		if name = storedName(name); len(report.Targets) == 1 && report.Config == "" && !target.Named {
			name = ""
		}
		for _, group := range byCaseAndTransport(target.Results) {
			for _, entry := range found.newEntries(group, report.gate(strict)) {
				entry.Target = name
				if size += minEntryBytes +
					len(name+entry.Reason+strings.Join(entry.Observed, "")); size > maxBaselineBytes {
					return errBaselineTooLarge
				}
				entries = append(entries, entry)
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b commentedEntry) int { return a.compare(b.BaselineEntry) })
	entries = slices.CompactFunc(entries, func(a, b commentedEntry) bool { return a.compare(b.BaselineEntry) == 0 })
	comment := baselineComment
	if previous != nil {
		comment = cmp.Or(previous.comment, comment)
	}
	return writeLoadable(w, baselineNode(comment, entries))
}

// LeftOutOfBaseline says which findings WriteBaseline gives no entry, and why.
func LeftOutOfBaseline(report *Report, previous *Baseline, strict bool) (lines []string) {
	found, g := previous.compare(report), report.gate(strict)
	var down, errored, lenient []*Result
	for _, target := range report.Targets {
		for i := range target.Results {
			switch result := &target.Results[i]; {
			case result.Verdict == Error:
				errored = append(errored, result)
			case result.down():
				down = append(down, result)
			case result.HasCause() && !g.fails(result) && found.accepting[result] == nil:
				lenient = append(lenient, result)
			}
		}
	}
	say := func(results []*Result, why string) {
		if ids := caseIDs(results); len(ids) > 0 {
			lines = append(lines, fmt.Sprintf("The baseline leaves out %s %s: %s.", counted(len(ids), "case"), why,
				firstIDs(ids)))
		}
	}
	if g.failOn == "" {
		say(lenient, "with warnings, which fail a run and get entries only under --strict")
	} else {
		say(lenient, "with findings below the severity of --fail-on")
	}
	say(down, "blocked by a target that was down, which no entry can accept")
	say(errored, "in which mcp-conform was at fault, which no entry can accept")
	return lines
}

// writeLoadable keeps a file that would not load from replacing one that does.
func writeLoadable(w io.Writer, baseline *yaml.Node) error {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(baseline), encoder.Close()); err != nil {
		return err
	}
	if text.Len() > maxBaselineBytes {
		return errBaselineTooLarge
	}
	if _, err := parseBaseline(text.Bytes(), nil); err != nil {
		return fmt.Errorf("the report gives a baseline that would not load: %w", err)
	}
	_, err := text.WriteTo(w)
	return err
}

// byCaseAndTransport leaves out skips.
func byCaseAndTransport(results []Result) map[[2]string][]*Result {
	groups := map[[2]string][]*Result{}
	for i := range results {
		if result := &results[i]; result.Verdict != Skip {
			at := [2]string{result.Case, result.Transport}
			groups[at] = append(groups[at], result)
		}
	}
	return groups
}

// newEntries covers the findings of one case on one transport that no entry accepts. Where the case has the same
// outcome on several revisions and no other, one entry serves for all.
func (c comparison) newEntries(group []*Result, g gate) (entries []commentedEntry) {
	open := slices.DeleteFunc(slices.Clone(group), func(r *Result) bool {
		return !g.fails(r) || r.down() || c.accepting[r] != nil
	})
	if len(group) > 1 && len(open) == len(group) {
		first := gistsOf(open[0].faults())
		differs := func(r *Result) bool {
			faults := gistsOf(r.faults())
			return r.Verdict != open[0].Verdict || r.Aftermath != open[0].Aftermath ||
				firstOutside(faults, first) >= 0 || firstOutside(first, faults) >= 0
		}
		if !slices.ContainsFunc(open[1:], differs) {
			return []commentedEntry{c.newEntry(open[0], "")}
		}
	}
	for _, result := range open {
		entries = append(entries, c.newEntry(result, result.Revision))
	}
	return entries
}

// newEntry takes over the reason and comments of an entry whose fault is still there beside a new one.
func (c comparison) newEntry(result *Result, revision string) commentedEntry {
	entry := commentedEntry{BaselineEntry: BaselineEntry{Case: result.Case, Transport: result.Transport,
		Revision: revision, Verdict: result.Verdict, Aftermath: result.Aftermath, Observed: result.faults(),
		Reason: cmp.Or(strings.TrimSpace(sentence(result.rawFaults()[0])), string(result.Verdict))}}
	if earlier := c.objecting[result]; earlier != nil {
		isKnown := func(fault gist) bool { return slices.ContainsFunc(earlier.gists, fault.agrees) }
		if slices.ContainsFunc(gistsOf(entry.Observed), isKnown) {
			entry.Reason, entry.comment = earlier.Reason, earlier.comment
		}
	}
	return entry
}

func plainNode(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

func baselineNode(comment string, entries []commentedEntry) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, entry := range entries {
		list.Content = append(list.Content, entry.node())
	}
	format := plainNode("format")
	format.HeadComment = comment
	return &yaml.Node{Kind: yaml.MappingNode,
		Content: []*yaml.Node{format, plainNode(strconv.Itoa(baselineFormat)), plainNode("known"), list}}
}

func (e commentedEntry) node() *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode, HeadComment: e.comment}
	add := func(key string, values ...string) {
		if len(values) == 0 || values[0] == "" {
			return
		}
		value := &yaml.Node{Kind: yaml.SequenceNode}
		for _, text := range values {
			value.Content = append(value.Content,
				&yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(text, "\uFFFD")})
		}
		if len(values) == 1 {
			value = value.Content[0]
		}
		node.Content = append(node.Content, plainNode(key), value)
	}
	add("case", e.Case)
	add("cause", e.Cause)
	add("transport", e.Transport)
	add("revision", e.Revision)
	add("target", e.Target)
	if e.Verdict != Fail {
		add("verdict", string(e.Verdict))
	}
	add("aftermath", string(e.Aftermath))
	add("observed", e.Observed...)
	add("reason", e.Reason)
	return node
}
