package reports

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// briefChanges is how many the terminal shows by default.
const briefChanges = 200

// alike gathers the changes that differ only in their subject, as an upgrade of an SDK makes them in every tool.
func alike(changes []Change) (groups [][]Change) {
	index := map[Change]int{}
	for _, change := range changes {
		key := change
		if key.Path != "" {
			key.Subject, _, _ = strings.Cut(key.Subject, " ")
		}
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], change)
	}
	return groups
}

func (t terminal) changes(report *Report) {
	groups := alike(report.changes())
	if len(groups) == 0 {
		return
	}
	t.line("\n%s", t.paint(bold, "Changes since the lock"))
	for i, group := range groups {
		if i == briefChanges && !t.Verbose {
			t.line("%s", t.paint(dim, fmt.Sprintf("and %d more; --verbose shows them", len(groups)-i)))
			break
		}
		change, subjects := group[0], make([]Item, len(group))
		for n, each := range group {
			_, subjects[n].Name, _ = strings.Cut(each.Subject, " ")
		}
		if noun, _, _ := strings.Cut(change.Subject, " "); len(group) > 1 {
			change.Subject = counted(len(group), noun)
		}
		t.line("%s %s", t.paint(severityStyle[change.severity()], fmt.Sprintf("%-8s", strings.ToUpper(label(change.Grade)))),
			change.headline(report))
		if len(group) > 1 {
			t.names(dim, "       In ", namesOf(subjects))
		}
		for _, line := range change.texts() {
			t.line("%s%s %s", indent, t.paint(dim, line.name), line.text)
		}
	}
	t.line("%s\n", t.paint(dim, "A run with --write-lock records them as accepted, so that the next run passes."))
}

func (m *markdown) changes(report *Report) {
	for i, change := range report.changes() {
		if i == 0 {
			m.block("## Changes since the lock")
		}
		m.block("**%s** %s", prose(strings.ToUpper(label(change.Grade))), code(change.headline(report)))
		if texts := change.texts(); len(texts) > 0 {
			m.block("%s", fenced(detailLines(texts)))
		}
	}
}

func (c Change) lines(report *Report) []string {
	lines := []string{strings.ToUpper(label(c.Grade)) + ": " + c.headline(report)}
	for _, line := range c.texts() {
		lines = append(lines, line.name+": "+line.text)
	}
	return lines
}

// lockSuite has a test for each change, and one for each server that has none.
func lockSuite(report *Report) junitSuite {
	suite := junitSuite{Name: "lock", junitTotals: junitTotals{Time: seconds(0)}}
	if report.Lock == nil {
		return suite
	}
	changed := map[string]bool{}
	add := func(server, name string) *junitCase {
		suite.Cases = append(suite.Cases,
			junitCase{Class: "lock." + strings.ReplaceAll(label(server), ".", "_"), Name: name, Time: seconds(0)})
		return &suite.Cases[len(suite.Cases)-1]
	}
	for _, change := range report.changes() {
		test, text := add(change.Server, change.place()), strings.Join(change.lines(report), "\n")
		if changed[change.Server] = true; change.fails(report.gate(false)) {
			test.Failure = &junitMessage{label(change.What), label(change.Grade), text}
		} else {
			test.Output = text
		}
	}
	for _, server := range report.Lock.Compared {
		if !changed[server] {
			add(server, "nothing has changed")
		}
	}
	for _, gap := range report.lockGaps() {
		add("run", "each server is whole").Error = &junitMessage{gap, "incomplete", gap}
	}
	return suite
}

func (c Change) sarifRule() sarifRule {
	title := "A change since the lock: " + label(c.Rule)
	rule := sarifRule{ID: "lock/" + label(c.Rule), ShortDescription: sarifText(title), FullDescription: sarifText(title),
		Help: sarifText("Review the change, and accept it with --write-lock.")}
	rule.Properties.Tags = []string{"lock"}
	return rule
}

type sarifChange struct {
	change Change
	report *Report
}

func (s sarifChange) MarshalJSONTo(encoder *jsontext.Encoder) error {
	c := s.change
	fingerprint := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", c)))
	return json.MarshalEncode(encoder, s.report.sarifAlert(c.sarifRule().ID, c.Server, fingerprint,
		c.fails(s.report.gate(false)), c.lines(s.report)), json.Deterministic(true))
}
