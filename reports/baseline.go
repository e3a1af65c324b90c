package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const staleNotice = "it passes now; remove its entry from the baseline"

// BaselineEntry accepts a finding. An empty Transport, Revision, Target, Aftermath or Observed matches any.
type BaselineEntry struct {
	// An entry has either a Case or a Cause.
	Case      string `json:"case"`
	Cause     string `json:"cause,omitempty"`
	Transport string `json:"transport,omitempty"`
	Revision  string `json:"revision,omitempty"`
	Target    string `json:"target,omitempty"`
	// Verdict is what the entry accepts. Fail accepts Blocked and Warn too; those two accept only themselves.
	Verdict   Verdict   `json:"verdict"`
	Aftermath Aftermath `json:"aftermath,omitempty"`
	// Observed lists the faults that the entry accepts. A result that has any other is not accepted.
	Observed []string `json:"observed,omitempty"`
	Reason   string   `json:"reason"`
}

// Baseline is a list of known findings. A nil Baseline has no entries.
type Baseline struct {
	entries []commentedEntry
	comment string
}

// commentedEntry carries what people wrote around an entry into the next version of the file.
type commentedEntry struct {
	BaselineEntry
	comment string
	line    int
	// cases are those that can show the cause of the entry.
	cases []string
}

func (e BaselineEntry) describe() string {
	text := label(cmp.Or(e.Case, e.Cause))
	if scope := joinPresent(" ", label(e.Transport), label(e.Revision), label(e.Target)); scope != "" {
		text += " [" + scope + "]"
	}
	return text
}

// compare orders entries as a file lists them. Entries that differ only in their reasons are equal.
func (e BaselineEntry) compare(other BaselineEntry) int {
	return cmp.Or(cmp.Compare(e.Target, other.Target), cmp.Compare(e.Case, other.Case),
		cmp.Compare(e.Cause, other.Cause),
		cmp.Compare(e.Transport, other.Transport), cmp.Compare(e.Revision, other.Revision),
		cmp.Compare(e.Verdict, other.Verdict), cmp.Compare(e.Aftermath, other.Aftermath),
		slices.Compare(e.Observed, other.Observed))
}

// scopes counts the members that narrow the entry.
func (e BaselineEntry) scopes() int {
	scopes := []string{e.Case, e.Transport, e.Revision, e.Target, string(e.Aftermath)}
	return len(slices.DeleteFunc(scopes, func(scope string) bool { return scope == "" })) + min(1, len(e.Observed))
}

// entryState is an entry with what one report shows of it.
type entryState struct {
	commentedEntry
	gists []gist
	// passed and found say whether any result in its scope is a pass, or a finding. accepted is set if it took one.
	passed, found, accepted bool
	// unsettled is set where something in its scope could not be tested, so that its finding may still be there.
	unsettled bool
}

// objection says why the entry does not accept a finding in its scope that has these faults. It is empty if it does.
func (e *entryState) objection(result *Result, faults []gist) string {
	if e.Verdict != Fail && e.Verdict != result.Verdict {
		return fmt.Sprintf("its entry has the verdict %s; now it is %s", e.Verdict, result.Verdict)
	}
	if e.Aftermath != "" && e.Aftermath != result.Aftermath {
		return fmt.Sprintf("its entry has the aftermath %s; now it is %s", e.Aftermath, cmp.Or(result.Aftermath, "none"))
	}
	if other := firstOutside(faults, e.gists); len(e.gists) > 0 && other >= 0 {
		has := "“" + clip(e.Observed[0], maxTextBytes/3) + "”"
		if len(e.Observed) > 1 {
			has += " and " + strconv.Itoa(len(e.Observed)-1) + " more"
		}
		return fmt.Sprintf("its entry has %s; now there is “%s”", has, clip(result.faults()[other], maxTextBytes/3))
	}
	return ""
}

// comparison is what a baseline and a report say about each other.
type comparison struct {
	entries []*entryState
	// accepting and objecting hold, for a finding, the narrowest entry in scope that accepts it, or does not.
	accepting, objecting map[*Result]*entryState
}

// storedName is a target's name as a baseline can hold it.
func storedName(name string) string { return strings.ToValidUTF8(cut(name, maxValueBytes/3), "\uFFFD") }

func (b *Baseline) compare(report *Report) comparison {
	found := comparison{accepting: map[*Result]*entryState{}, objecting: map[*Result]*entryState{}}
	if b == nil {
		return found
	}
	byCase, byCause := map[string][]*entryState{}, map[string][]*entryState{}
	for _, entry := range b.entries {
		state := &entryState{commentedEntry: entry, gists: gistsOf(entry.Observed)}
		if found.entries = append(found.entries, state); entry.Cause == "" {
			byCase[entry.Case] = append(byCase[entry.Case], state)
			continue
		}
		// Any of its cases that was not selected may be the one that still shows the cause.
		state.unsettled = report.Narrowed && len(entry.cases) > 1
		byCause[entry.Cause] = append(byCause[entry.Cause], state)
		for _, id := range entry.cases {
			byCase[id] = append(byCase[id], state)
		}
	}
	names, present := distinctNames(report.Targets), map[string]bool{}
	for i, target := range report.Targets {
		present[storedName(target.Name)], present[storedName(names[i])] = true, true
	}
	for t, target := range report.Targets {
		own := []string{"", target.Name, storedName(target.Name), storedName(names[t])}
		pattern := maskedNameOf(target.Name)
		// An entry that names one target of the report to the letter is not for another whose mask would fit.
		isFor := func(e *entryState) bool {
			return slices.Contains(own, e.Target) || pattern != nil && !present[e.Target] && pattern.fits(e.Target)
		}
		if target.Unreachable != "" {
			for _, entry := range found.entries {
				entry.unsettled = entry.unsettled || isFor(entry)
			}
		}
		for r := range target.Results {
			result := &target.Results[r]
			entries := byCase[result.Case]
			if result.HasCause() {
				entries = slices.DeleteFunc(slices.Clone(entries), func(e *entryState) bool { return e.Cause != "" })
				entries = append(entries, byCause[result.Cause]...)
			}
			found.weigh(result, entries, isFor)
		}
	}
	return found
}

// weigh holds a result against the entries of its case and its cause.
func (c comparison) weigh(result *Result, entries []*entryState, isForTarget func(*entryState) bool) {
	within := func(scope, value string) bool { return scope == "" || scope == value }
	var faults []gist
	for _, entry := range entries {
		switch {
		case !within(entry.Transport, result.Transport) || !within(entry.Revision, result.Revision):
		case result.Verdict == Skip || !isForTarget(entry):
		case result.Verdict == Pass:
			entry.passed = true
		case result.Verdict == Error || result.down() || result.Verdict == Blocked && entry.Cause != "":
			entry.unsettled = true
		default:
			if faults == nil && entry.gists != nil {
				faults = gistsOf(result.faults())
			}
			entry.found = true
			entry.unsettled = entry.unsettled || result.Verdict == Blocked && entry.Verdict != Blocked
			narrowest := c.objecting
			if entry.objection(result, faults) == "" {
				entry.accepted, narrowest = true, c.accepting
			}
			if narrowest[result] == nil || entry.scopes() > narrowest[result].scopes() {
				narrowest[result] = entry
			}
		}
	}
}

// Apply marks the findings that the baseline accepts as known, says of the others why an entry for their case does
// not, and records the stale entries: those whose results all pass. A partial run or a shard makes no entry stale.
// Where warnings decide nothing, neither does an entry for a warning.
func (b *Baseline) Apply(report *Report, strict bool) {
	found := b.compare(report)
	for _, target := range report.Targets {
		for i := range target.Results {
			result := &target.Results[i]
			result.Known, result.NotKnown = "", ""
			if entry := found.accepting[result]; entry != nil {
				result.Known = entry.Reason
			} else if entry := found.objecting[result]; entry != nil {
				result.NotKnown = entry.objection(result, gistsOf(result.faults()))
			}
		}
	}
	report.Stale = nil
	for _, entry := range found.entries {
		onlyPassed := entry.passed && !entry.found && !entry.unsettled
		if report.whole() && onlyPassed && (entry.Verdict != Warn || strict || report.Strict || report.FailOn != "") {
			report.Stale = append(report.Stale, entry.BaselineEntry)
		}
	}
}

// BindCauses checks the entries that name a cause. The function gives, by the id of each cause, the cases that can show
// it, and is called only if there is such an entry.
func (b *Baseline) BindCauses(casesByCause func() map[string][]string) error {
	var showing map[string][]string
	for i, entry := range b.entries {
		if entry.Cause == "" {
			continue
		}
		if showing == nil {
			showing = casesByCause()
		}
		if b.entries[i].cases = showing[entry.Cause]; showing[entry.Cause] == nil {
			return fmt.Errorf("line %d: no cause is called %.100q; a report gives the id of each that it has found",
				entry.line, entry.Cause)
		}
	}
	return nil
}
