package reports

import (
	"fmt"
	"slices"
)

type plotGroup struct {
	Title, Meaning string
	Plots          []plot
}

// plot compares the amounts of one row or measure, on a linear scale of its own.
type plot struct {
	Title string
	// Over is set where an amount exceeds the ceiling of a host.
	Over bool
	Bars []bar
}

type bar struct {
	Name, Value, Note, Source, Class string
	// Start and Width are percentages.
	Start, Width string
	amount       int64
}

const overCeiling = string(Warn)

func percent(part, whole int64) string {
	return fmt.Sprintf("%.2f%%", 100*max(0, float64(part))/max(1, float64(whole)))
}

// gallery collects bars under their titles: the targets' first, and then what they are compared with.
type gallery struct {
	titles           []string
	measured, others map[string][]bar
	drawn            map[[2]string]bool
}

func (g *gallery) add(title string, measured bar) {
	if g.measured[title] == nil {
		g.titles = append(g.titles, title)
	}
	g.measured[title] = append(g.measured[title], measured)
}

func (g *gallery) compareWith(title string, other bar) {
	if key := [2]string{title, other.Name + other.Value}; !g.drawn[key] {
		g.drawn[key], g.others[title] = true, append(g.others[title], other)
	}
}

func (g *gallery) addLimit(name string, limit Limit) {
	title, class := label(limit.Row), "measured"
	if limit.Refused == nil {
		class = "unbounded"
	}
	g.add(title, bar{Name: name, Value: limit.describe(), Note: limit.beyond(), Class: class, amount: limit.Accepted})
	if limit.Reference > 0 {
		g.compareWith(title, bar{Name: "the reference", Value: amount(limit.Reference, limit.Unit), Class: "reference",
			amount: limit.Reference})
	}
}

func (l Limit) beyond() string {
	if l.Refused == nil || l.Beyond == "" {
		return ""
	}
	return "at " + amount(*l.Refused, l.Unit) + ": " + label(l.Beyond)
}

func (g *gallery) addFigure(name string, figure Figure) {
	measured := bar{Name: name, Note: label(figure.Subject), Value: amount(figure.Amount, figure.Unit),
		Class: "measured", amount: figure.Amount}
	if len(figure.Exceeded()) > 0 {
		measured.Class = overCeiling
	}
	if len(figure.Ceilings) > 0 {
		g.add(label(figure.Measure), measured)
	}
	for _, ceiling := range figure.Ceilings {
		host := bar{Name: label(ceiling.Host), Value: amount(ceiling.Amount, figure.Unit),
			Source: sentence(ceiling.Source), Class: "host", amount: ceiling.Amount}
		g.compareWith(label(figure.Measure), host)
		g.compareWith(label(figure.Row), host)
	}
}

func plots(report *Report, names []string) []plotGroup {
	g := gallery{measured: map[string][]bar{}, others: map[string][]bar{}, drawn: map[[2]string]bool{}}
	if len(names) == 1 {
		names = []string{"measured"}
	}
	for i, target := range report.Targets {
		for _, limit := range target.Limits {
			g.addLimit(names[i], limit)
		}
	}
	slices.Sort(g.titles)
	limits := len(g.titles)
	for i, target := range report.Targets {
		for _, figure := range target.figures() {
			g.addFigure(names[i], figure)
		}
	}
	if len(report.Targets) > 1 {
		for _, figure := range report.together() {
			g.addFigure("all together", figure)
		}
	}
	return slices.DeleteFunc([]plotGroup{
		{"Limits", "The most that was served, beside the reference implementation and hosts. Another value is no " +
			"fault; what happens beyond it can be.", g.draw(g.titles[:limits])},
		{"Budgets", "What a host has to take, beside the ceilings of hosts and models.", g.draw(g.titles[limits:])},
	}, func(group plotGroup) bool { return len(group.Plots) == 0 })
}

func (g *gallery) draw(titles []string) (all []plot) {
	for _, title := range titles {
		bars, longest := slices.Concat(g.measured[title], g.others[title]), int64(0)
		for _, b := range bars {
			longest = max(longest, b.amount)
		}
		for i := range bars {
			// A sliver keeps a small amount visible.
			bars[i].Width = percent(max(bars[i].amount, longest/200), longest)
		}
		all = append(all, plot{title, slices.ContainsFunc(bars, func(b bar) bool { return b.Class == overCeiling }), bars})
	}
	return all
}
