package reports

import (
	"fmt"

	"github.com/dustin/go-humanize"
)

// timeJitter is the share by which two measurements of one time may differ.
const timeJitter = 0.25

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
			d.note(yellow, markChanged, fmt.Sprintf("%s [%s]: %s → %s",
				label(limit.Row), label(limit.Transport), was.describe(), limit.describe()))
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
			d.note(yellow, markChanged, fmt.Sprintf("%s: %s → %s",
				figure.name(), amount(was.Amount, was.Unit), amount(figure.Amount, figure.Unit)))
		}
	}
}
