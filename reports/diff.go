package reports

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	markNew     = "NEW"
	markAltered = "ALTERED"
	markLost    = "LOST"
	markFixed   = "FIXED"
	markEased   = "EASED"
	markNotRun  = "NOT RUN"
	markChanged = "CHANGED"
)

// WriteDiff writes what changed between two reports, and says whether the newer has a failure that the older lacks or
// has lost passes. Targets are paired by name; two reports of one target each are compared whatever the names.
func WriteDiff(w io.Writer, older, newer *Report, options TerminalOptions) (regressed bool, err error) {
	olderOf := pairTargets(older.Targets, newer.Targets)
	older, newer = older.shown(false), newer.shown(options.Strict)
	options.Strict = newer.Strict
	d := diff{terminal: terminal{options, bufio.NewWriter(w)}, older: older, newer: newer, counts: map[string]int{}}
	for i, after := range newer.Targets {
		var before Target
		if olderOf[i] >= 0 {
			before = older.Targets[olderOf[i]]
		}
		d.compare(before, after, false)
	}
	for i, before := range older.Targets {
		if !slices.Contains(olderOf, i) {
			d.compare(before, Target{Name: before.Name}, true)
		}
	}
	if older.Partial || newer.Partial {
		d.line("%s", d.paint(yellow, partialNotice))
	}
	if older.Extract != "" || newer.Extract != "" {
		d.line("%s", d.paint(yellow, extractDiffNotice))
	}
	if !newer.Judged() {
		d.line("%s", d.paint(yellow, unjudgedNotice))
	}
	var totals []string
	for _, mark := range []string{markNew, markAltered, markLost, markFixed, markEased, markNotRun, markChanged} {
		totals = append(totals, fmt.Sprint(d.counts[mark], " ", strings.ToLower(mark)))
	}
	d.line("%s", strings.Join(totals, ", "))
	return d.regressed, d.out.Flush()
}

type diff struct {
	terminal
	older, newer *Report
	// unnamed is the target whose heading is yet to be written.
	unnamed   *Target
	counts    map[string]int
	regressed bool
}

func (d *diff) note(style, mark, text string) { d.noteMany(style, mark, 1, text) }

func (d *diff) noteMany(style, mark string, count int, text string) {
	if d.unnamed != nil {
		d.line("%s", d.paint(bold, "Target "+sentence(d.unnamed.Name)))
		d.unnamed = nil
	}
	d.counts[mark] += count
	d.line("%s %s", d.paint(style, fmt.Sprintf("%-7s", mark)), text)
}

func byPlace(results []Result) map[[3]string]*Result {
	places := map[[3]string]*Result{}
	for i := range results {
		places[results[i].place()] = &results[i]
	}
	return places
}

// compare takes a target that is gone as one with only a name.
func (d *diff) compare(before, after Target, gone bool) {
	d.unnamed = &after
	if after.Unreachable != "" && before.Unreachable == "" {
		d.regressed = true
		d.note(red, markNew, "not tested: "+after.whyUnreachable()[0])
	}
	earlier, now := byPlace(before.Results), byPlace(after.Results)
	for i := range after.Results {
		if is := &after.Results[i]; now[is.place()] == is {
			d.compareResult(cmp.Or(earlier[is.place()], &Result{Verdict: "not run"}), is)
		}
	}
	d.compareCoverage(before.Results, now, d.absencesOf(before, after, gone))
	for i := range before.Results {
		was, is := &before.Results[i], now[before.Results[i].place()]
		if gravity(was.Verdict) > 0 && (is == nil || is.Verdict == Skip || is.Verdict == Blocked && was.Verdict == Fail) {
			d.note(dim, markNotRun, was.name()+": was "+label(was.Verdict))
		}
	}
	d.compareOffers(before.Inventory, after.Inventory)
	d.compareLimits(before.Limits, after.Limits)
	d.compareFigures(before.figures(), after.figures())
	if d.unnamed == nil {
		d.line("")
	}
}

// gravity is 0 for a result that says nothing against the target.
func gravity(v Verdict) int { return slices.Index([]Verdict{Warn, Blocked, Fail, Error}, v) + 1 }

func (d *diff) compareResult(was, is *Result) {
	change := fmt.Sprintf("%s: %s → %s", is.name(), label(was.Verdict), label(is.Verdict))
	switch {
	case was.Verdict == Pass && is.Verdict == Blocked: // It is among the lost.
	// A fault of the harness said nothing of the target, so a finding that follows it is new.
	case gravity(is.Verdict) > gravity(was.Verdict) || was.Verdict == Error && is.Verdict.isFinding():
		d.regressed = d.regressed || is.Verdict == Error || is.failsRun(d.newer.gate(d.Strict))
		d.note(verdictStyle[is.Verdict], markNew, change)
		d.detail("  Observed", sentence(is.Observed))
	case is.Verdict == Pass && gravity(was.Verdict) > 0:
		d.note(green, markFixed, change)
	case is.Verdict == Warn && gravity(was.Verdict) > gravity(Warn):
		d.note(yellow, markEased, change)
	case is.Verdict == was.Verdict && (is.Verdict == Fail || is.Verdict == Warn):
		d.compareFaults(was, is)
	}
}

// compareFaults is for a finding whose verdict has stayed.
func (d *diff) compareFaults(was, is *Result) {
	if was.Aftermath == is.Aftermath && slices.Equal(was.rawFaults(), is.rawFaults()) {
		return
	}
	before, after := gistsOf(was.faults()), gistsOf(is.faults())
	added, removed := firstOutside(after, before), firstOutside(before, after)
	if added < 0 && was.Aftermath == is.Aftermath {
		if removed >= 0 {
			d.note(yellow, markEased, is.name()+": fewer faults")
			d.detail("  Gone", sentence(was.rawFaults()[removed]))
		}
		return
	}
	change := "another fault"
	if was.Aftermath != is.Aftermath {
		change = label(cmp.Or(was.Aftermath, "none")) + " → " + label(cmp.Or(is.Aftermath, "none"))
	}
	// Another release may have other words for the same fault.
	sure := was.Aftermath != is.Aftermath || d.older.Version == d.newer.Version
	d.regressed = d.regressed || sure && is.failsRun(d.newer.gate(d.Strict))
	d.note(verdictStyle[is.Verdict], markAltered, fmt.Sprintf("%s: still %s, %s", is.name(), label(is.Verdict), change))
	d.detail("  Before", sentence(was.rawFaults()[max(0, removed)]))
	d.detail("  Now", sentence(is.rawFaults()[max(0, added)]))
}
