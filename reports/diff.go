package reports

import (
	"bufio"
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize"
)

// timeJitter is the share by which two measurements of one time may differ.
const timeJitter = 0.25

// WriteDiff writes what changed between two reports, and says whether the newer has a failure that the older lacks.
// Targets are paired by name; two reports of one target each are compared whatever the names.
func WriteDiff(w io.Writer, older, newer *Report, options TerminalOptions) (regressed bool, err error) {
	d := diff{terminal: terminal{options, bufio.NewWriter(w)}, counts: map[string]int{}}
	unpaired := map[string]Target{}
	for _, target := range older.Targets {
		unpaired[target.Name] = target
	}
	for _, after := range newer.Targets {
		name := after.Name
		if len(older.Targets) == 1 && len(newer.Targets) == 1 {
			name = older.Targets[0].Name
		}
		d.compare(unpaired[name], after)
		delete(unpaired, name)
	}
	for _, before := range older.Targets {
		if _, gone := unpaired[before.Name]; gone {
			d.compare(before, Target{Name: before.Name})
		}
	}
	if older.Partial || newer.Partial {
		d.line("%s", d.paint(yellow, partialNotice))
	}
	d.line("%d new, %d fixed, %d eased, %d not run, %d changed", d.counts["NEW"], d.counts["FIXED"], d.counts["EASED"], d.counts["NOT RUN"], d.counts["CHANGED"])
	return d.regressed, d.out.Flush()
}

type diff struct {
	terminal
	// unnamed is the target whose heading is yet to be written.
	unnamed   *Target
	counts    map[string]int
	regressed bool
}

func (d *diff) note(style, word, text string) {
	if d.unnamed != nil {
		d.line("%s", d.paint(bold, "Target "+sentence(d.unnamed.Name)))
		d.unnamed = nil
	}
	d.counts[word]++
	d.line("%s %s", d.paint(style, fmt.Sprintf("%-7s", word)), text)
}

func (d *diff) compare(before, after Target) {
	d.unnamed = &after
	if after.Unreachable != "" && before.Unreachable == "" {
		d.regressed = true
		d.note(red, "NEW", "not tested: "+after.whyUnreachable()[0])
	}
	d.compareResults(before.Results, after.Results)
	d.compareLimits(before.Limits, after.Limits)
	d.compareFigures(before.figures(), after.figures())
	if d.unnamed == nil {
		d.line("")
	}
}

// gravity is 0 for a result that says nothing against the target.
func gravity(v Verdict) int { return slices.Index([]Verdict{Warn, Blocked, Fail, Error}, v) + 1 }

func (d *diff) compareResults(before, after []Result) {
	earlier, ran := map[[3]string]Verdict{}, map[[3]string]bool{}
	for _, result := range before {
		earlier[result.place()] = result.Verdict
	}
	for _, result := range after {
		was, known := earlier[result.place()]
		if !known {
			was = "not run"
		}
		change := fmt.Sprintf("%s: %s → %s", result.name(), label(was), label(result.Verdict))
		switch ran[result.place()] = result.Verdict != Skip; {
		// A fault of the harness said nothing of the target, so a finding that follows it is new.
		case gravity(result.Verdict) > gravity(was) || was == Error && result.Verdict.isFinding():
			d.regressed = d.regressed || result.Known == "" && (result.Verdict == Error || result.Verdict.fails(d.Strict))
			d.note(verdictStyle[result.Verdict], "NEW", change)
			d.detail("  Observed", sentence(result.Observed))
		case result.Verdict == Pass && gravity(was) > 0:
			d.note(green, "FIXED", change)
		case result.Verdict == Warn && gravity(was) > gravity(Warn):
			d.note(yellow, "EASED", change)
		case result.Verdict == Blocked && was != Blocked:
			ran[result.place()] = false
		}
	}
	for _, result := range before {
		if gravity(result.Verdict) > 0 && !ran[result.place()] {
			d.note(dim, "NOT RUN", result.name()+": was "+label(result.Verdict))
		}
	}
}

// below reports whether the limit is surely the lower one. A search that ran out of budget gives only a range.
func (l Limit) below(other Limit) bool {
	if l.Refused == nil {
		return false
	}
	if l.Unit == "ms" {
		return float64(*l.Refused) < (1-timeJitter)*float64(other.Accepted)
	}
	return *l.Refused <= other.Accepted
}

func (l Limit) describe() string {
	switch {
	case l.Refused == nil:
		return "no bound up to " + amount(l.Accepted, l.Unit)
	case l.Unit != "ms" && *l.Refused-1 > l.Accepted:
		return humanize.Comma(l.Accepted) + " to " + amount(*l.Refused-1, l.Unit)
	}
	return amount(l.Accepted, l.Unit)
}

func (d *diff) compareLimits(before, after []Limit) {
	earlier := map[[2]string]Limit{}
	for _, limit := range before {
		earlier[[2]string{limit.Row, limit.Transport}] = limit
	}
	for _, limit := range after {
		was, known := earlier[[2]string{limit.Row, limit.Transport}]
		if known && (was.below(limit) || limit.below(was)) {
			d.note(yellow, "CHANGED", fmt.Sprintf("%s [%s]: %s → %s", label(limit.Row), label(limit.Transport), was.describe(), limit.describe()))
		}
	}
}

func (d *diff) compareFigures(before, after []Figure) {
	earlier := map[string]Figure{}
	for _, figure := range before {
		earlier[figure.name()] = figure
	}
	for _, figure := range after {
		// A start-up time says more about the machine than about the target.
		if was, known := earlier[figure.name()]; known && figure.Unit != "ms" && was.Amount != figure.Amount {
			d.note(yellow, "CHANGED", fmt.Sprintf("%s: %s → %s", figure.name(), amount(was.Amount, was.Unit), amount(figure.Amount, figure.Unit)))
		}
	}
}
