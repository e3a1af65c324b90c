package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// MaxChanges is how many a report lists.
	MaxChanges = 100_000
	// contextBytes is what is kept of the text that has not changed, on each side of what has.
	contextBytes = 80
)

// Grade says what a change since a lock means for those who use the server.
type Grade string

// The grades.
const (
	// Breaking means that a call which worked may fail, or give what its caller cannot read.
	Breaking Grade = "breaking"
	// ToReview means that a person has to judge it, as with any text that a model reads.
	ToReview Grade = "review"
	Harmless Grade = "harmless"
)

var gradeSeverity = map[Grade]Severity{Breaking: High, ToReview: Medium, Harmless: Low}

// Change is one difference between a lock and what a server offers now.
type Change struct {
	Server string `json:"server"`
	// Rule names the kind of change, and is the same in every run.
	Rule  string `json:"rule"`
	Grade Grade  `json:"grade"`
	// Subject is such as `tool "find"`, and Path is the place within it.
	Subject string `json:"subject"`
	Path    string `json:"path,omitempty"`
	// What says how it has changed. Old and New are texts, or else JSON, and are empty where there was or is nothing.
	What string `json:"what"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
}

// LockCheck is what came of holding the servers against a lock, or of writing one.
type LockCheck struct {
	// Compared names the servers that were held against it.
	Compared []string `json:"compared"`
	// Changes are worst first. LeftOut counts those beyond MaxChanges.
	Changes []Change `json:"changes"`
	LeftOut int      `json:"leftOut,omitzero"`
	// Gaps say why a server could not be compared or locked.
	Gaps []string `json:"gaps,omitempty"`
}

// Add takes in another check, and keeps the worst changes.
func (l *LockCheck) Add(other LockCheck) {
	l.Compared = slices.Compact(slices.Sorted(slices.Values(append(l.Compared, other.Compared...))))
	l.Gaps = slices.Compact(slices.Sorted(slices.Values(append(l.Gaps, other.Gaps...))))
	l.Changes = append(l.Changes, other.Changes...)
	slices.SortFunc(l.Changes, func(a, b Change) int {
		return cmp.Or(a.severity().rank()-b.severity().rank(), cmp.Compare(a.Server, b.Server),
			cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Old, b.Old), cmp.Compare(a.New, b.New))
	})
	l.Changes = slices.Compact(l.Changes)
	l.LeftOut += other.LeftOut + max(len(l.Changes)-MaxChanges, 0)
	l.Changes = l.Changes[:min(len(l.Changes), MaxChanges)]
}

// severity takes a grade of a later release for the worst.
func (c Change) severity() Severity { return cmp.Or(gradeSeverity[c.Grade], High) }

func (c Change) fails(g gate) bool { return g.failOn == "" || c.severity().atLeast(g.failOn) }

func (r *Report) changes() []Change {
	if r.Lock == nil {
		return nil
	}
	return r.Lock.Changes
}

func (r *Report) lockGaps() (notices []string) {
	if r.Lock != nil {
		for _, gap := range r.Lock.Gaps {
			notices = append(notices, sentence(gap))
		}
	}
	return notices
}

// lockSummary is empty unless a server was held against a lock.
func (r *Report) lockSummary() string {
	if len(r.changes()) == 0 {
		if r.Lock == nil || len(r.Lock.Compared) == 0 {
			return ""
		}
		return "no change since the lock in " + counted(len(r.Lock.Compared), "server")
	}
	counts := map[Grade]int{}
	for _, change := range r.changes() {
		counts[change.Grade]++
	}
	var parts []string
	for _, grade := range []Grade{Breaking, ToReview, Harmless} {
		if counts[grade] > 0 {
			parts = append(parts, fmt.Sprint(counts[grade], " ", strings.Replace(string(grade), "review", "to review", 1)))
		}
	}
	return fmt.Sprintf("%s since the lock (%s)", counted(len(r.changes())+r.Lock.LeftOut, "change"), strings.Join(parts, ", "))
}

func (c Change) place() string { return joinPresent(", ", label(c.Subject), label(c.Path)) }

// headline names the server only in the report of a config.
func (c Change) headline(report *Report) string {
	if text := c.place() + ": " + label(c.What); report.Config == "" || strings.HasPrefix(c.Rule, "server-") {
		return text
	}
	return label(c.Server) + ", " + c.place() + ": " + label(c.What)
}

// texts gives the old and the new one around their difference, which the start of a long text would not show.
func (c Change) texts() []detail {
	shorter, start, end := min(len(c.Old), len(c.New)), 0, 0
	for start < shorter && c.Old[start] == c.New[start] {
		start++
	}
	for end < shorter-start && c.Old[len(c.Old)-1-end] == c.New[len(c.New)-1-end] {
		end++
	}
	around := func(text string) string {
		from, to := len(cut(text, max(start-contextBytes, 0))), min(len(text)-end+contextBytes, len(text))
		for to < len(text) && !utf8.RuneStart(text[to]) {
			to++
		}
		shown := clip(text[from:to], maxCommandBytes)
		if from > 0 {
			shown = ellipsis + shown
		}
		if to < len(text) {
			shown += ellipsis
		}
		return shown
	}
	return present([]detail{{"Old", around(c.Old)}, {"New", around(c.New)}})
}
