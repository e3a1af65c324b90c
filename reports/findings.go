package reports

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const maxLogLines = 200

// launchPort differs with each launch of a target.
var launchPort = lazy.Regexp(`(127\.0\.0\.1|localhost|\[::1\]):\d+`)

// finding is the results of a case that agree, with the results that they blocked.
type finding struct {
	*Result
	same    []*Result
	blocked []*Result
}

// findings groups a target's results, worst first and otherwise in the order of the report.
func findings(results []Result) []*finding {
	type sameness struct {
		id, cause, known string
		verdict          Verdict
		aftermath        Aftermath
		blockedBy        string
		faults, notKnown string
	}
	culpritOf := culprits(results)
	// A blocked result that fails the run must not vanish into the single line of a known culprit.
	folds := func(r *Result) bool { return culpritOf[r] != nil && (culpritOf[r].Known == "") == (r.Known == "") }
	var all []*finding
	groups := map[sameness]*finding{}
	groupOf := map[*Result]*finding{}
	for i := range results {
		result := &results[i]
		if folds(result) {
			continue
		}
		key := sameness{result.Case, result.Cause, result.Known, result.Verdict, result.Aftermath, result.BlockedBy,
			strings.Join(result.rawFaults(), "\x00"), result.NotKnown}
		if result.Verdict == Blocked && result.Known == "" {
			// Cases that the same thing kept from running are one finding, even where that thing is no case.
			key.id, key.faults = "", launchPort().ReplaceAllString(result.Observed, "")
		}
		group := groups[key]
		if group == nil {
			group = &finding{Result: result}
			groups[key] = group
			all = append(all, group)
		}
		if result.Case == group.Case {
			group.same = append(group.same, result)
		} else {
			group.blocked = append(group.blocked, result)
		}
		groupOf[result] = group
	}
	for i := range results {
		if result := &results[i]; folds(result) {
			group := groupOf[culpritOf[result]]
			group.blocked = append(group.blocked, result)
		}
	}
	slices.SortStableFunc(all, func(a, b *finding) int { return worseFirst(a.Result, b.Result) })
	return all
}

func worseFirst(a, b *Result) int {
	mildestFirst := []Aftermath{ConnectionLost, Unresponsive, Exited}
	return cmp.Or(
		slices.Index(worstFirst, a.Verdict)-slices.Index(worstFirst, b.Verdict),
		slices.Index(mildestFirst, b.Aftermath)-slices.Index(mildestFirst, a.Aftermath),
		slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind),
	)
}

// where names the kind, then each transport with its revisions. Transports with the same revisions share them.
func (f *finding) where() string {
	var places []string
	transports := distinct(f.same, func(r *Result) string { return r.Transport })
	revisionsOn := map[string][]*Result{}
	for _, result := range f.same {
		transport := label(result.Transport)
		revisionsOn[transport] = append(revisionsOn[transport], result)
	}
	revisions := func(transport string) string {
		return strings.Join(distinct(revisionsOn[transport], func(r *Result) string { return r.Revision }), ", ")
	}
	start := 0
	for i, transport := range transports {
		if i+1 == len(transports) || revisions(transports[i+1]) != revisions(transport) {
			places = append(places, joinPresent(" · ", strings.Join(transports[start:i+1], ", "), revisions(transport)))
			start = i + 1
		}
	}
	return joinPresent(" · ", label(f.Kind), strings.Join(places, "; "))
}

// distinct returns the inert values of one member, each once, in order.
func distinct(results []*Result, member func(*Result) string) []string {
	var values []string
	seen := map[string]bool{}
	for _, result := range results {
		if value := label(member(result)); !seen[value] {
			seen[value] = true
			values = append(values, value)
		}
	}
	return values
}

func caseIDs(results []*Result) []string {
	return distinct(results, func(r *Result) string { return r.Case })
}

// fingerprint names a finding in the same way in every run.
func (f *finding) fingerprint(target Target) string {
	parts := []string{cut(target.Name, maxTextBytes), f.Case, f.Transport, f.Revision}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// boundedLog returns a copy of the start of a wire log, and of its deciding line wherever that is.
func boundedLog(lines []Line) []Line {
	if len(lines) <= maxLogLines {
		return slices.Clone(lines)
	}
	shown, rest := slices.Clone(lines[:maxLogLines]), lines[maxLogLines:]
	if i := slices.IndexFunc(rest, func(line Line) bool { return line.Deciding }); i >= 0 {
		shown = append(shown, rest[i])
	}
	return append(shown, Line{AtMs: lines[len(lines)-1].AtMs, Direction: "note",
		Text: counted(len(lines)-len(shown), "more line") + " in the JSON report"})
}

// logLines is a wire log as text, under a heading.
func logLines(log []Line) (lines []string) {
	heading := "Wire log"
	for _, line := range boundedLog(log) {
		if lines = append(lines, line.describe()); line.Deciding {
			heading = "Wire log (▶ marks the deciding line)"
		}
	}
	if lines == nil {
		return nil
	}
	return slices.Insert(lines, 0, heading)
}
