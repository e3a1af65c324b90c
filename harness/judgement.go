package harness

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/mcp-conform/mcp-conform/reports"
)

// stopped and interrupted unwind a case.
type (
	stopped     struct{}
	interrupted struct{}
)

type judgement struct {
	verdict                  reports.Verdict
	sent, expected, observed string
	gomega                   *gomega.WithT
	mismatch                 string
	// faults holds each distinct fault that the case has found, the one in observed included.
	faults []string
	// assertions are the places in the case's code that have made one, so that a loop counts once.
	assertions []uintptr
}

// Assertion holds a value against a Gomega matcher.
type Assertion struct {
	t      *T
	actual any
	miss   func(format string, arguments ...any)
}

// Expect starts an assertion whose miss ends the case: with warn under a SHOULD clause, otherwise with fail.
func (t *T) Expect(actual any) Assertion { return Assertion{t, actual, t.Miss} }

// Demand starts an assertion whose miss ends the case with fail, whatever its clause: for corrupted data and the like.
func (t *T) Demand(actual any) Assertion { return Assertion{t, actual, t.Fail} }

// Prefer starts an assertion whose miss is a warn. The case goes on.
func (t *T) Prefer(actual any) Assertion { return Assertion{t, actual, t.Warn} }

// To asserts that the value matches. For a Reply or JSON the finding shows the value itself, followed by the
// optional note (a format and its arguments). For any other value the note is the whole finding, so give one.
func (a Assertion) To(matcher types.GomegaMatcher, note ...any) bool {
	return a.conclude(a.t.assert(a.actual).To(matcher), note)
}

// NotTo asserts that the value does not match.
func (a Assertion) NotTo(matcher types.GomegaMatcher, note ...any) bool {
	return a.conclude(a.t.assert(a.actual).NotTo(matcher), note)
}

func (t *T) assert(actual any) types.Assertion {
	if t.gomega == nil {
		t.gomega = &gomega.WithT{Fail: func(message string, _ ...int) { t.mismatch = message }, THelper: func() {}}
	}
	return t.gomega.Expect(actual)
}

func (a Assertion) conclude(held bool, note []any) bool {
	if place, _, _, _ := runtime.Caller(2); !slices.Contains(a.t.assertions, place) {
		a.t.assertions = append(a.t.assertions, place)
	}
	if reply, ok := a.actual.(Reply); ok {
		a.t.last = &reply
	}
	if held {
		return true
	}
	var parts []string
	switch actual := a.actual.(type) {
	case Reply, JSON:
		parts = append(parts, fmt.Sprint(actual))
	}
	if len(note) > 0 {
		parts = append(parts, fmt.Sprintf(note[0].(string), note[1:]...))
	}
	a.miss("%s", cmp.Or(strings.Join(parts, "; "), strings.Join(strings.Fields(a.t.mismatch), " ")))
	return false
}

// Given returns a reply that the case builds on. If it was not served, the case is blocked.
func (t *T) Given(reply Reply) Reply {
	if reply.Outcome != Served {
		t.Block("a request that the case builds on (%s) got %s", reply.sent, reply)
	}
	return reply
}

// Miss ends the case with warn under a SHOULD clause, otherwise with fail.
func (t *T) Miss(format string, arguments ...any) { t.end(t.job.missVerdict(), format, arguments) }

// Fail ends the case with fail.
func (t *T) Fail(format string, arguments ...any) { t.end(reports.Fail, format, arguments) }

// Skip ends a case that turns out not to apply. Say why, and how to enable it.
func (t *T) Skip(format string, arguments ...any) { t.end(reports.Skip, format, arguments) }

// Block ends a case that applies but cannot go on.
func (t *T) Block(format string, arguments ...any) { t.end(reports.Blocked, format, arguments) }

// Warn records a warn, unless there is one already. The case goes on.
func (t *T) Warn(format string, arguments ...any) {
	t.stopIfCutShort()
	if t.noteFault(fmt.Sprintf(format, arguments...)); t.verdict == "" {
		t.judge(reports.Warn, fmt.Sprintf(format, arguments...))
	}
}

// NoBound records that the target took all that the case may send, which the text describes. The case goes on.
func (t *T) NoBound(format string, arguments ...any) { t.Warn("no bound found: "+format, arguments...) }

// Connection says what a case holds of the target's connection after its input.
type Connection int

// What a case holds of the connection.
const (
	// MayClose is for input that the transport or the row lets the target turn down by closing.
	MayClose Connection = iota
	// ShouldStay is for input that ought to cost only its own request.
	ShouldStay
	// MustStay is for a declared limit whose row says so.
	MustStay
)

// ExpectConnection judges whether the connection has outlived the input, by the result of a health probe.
func (t *T) ExpectConnection(health Health, wanted Connection) {
	t.assertions = append(t.assertions, 0)
	if health.Aftermath == reports.ConnectionLost && wanted == MustStay {
		t.Fail("%s", health.Detail)
	} else if health.Aftermath == reports.ConnectionLost && wanted == ShouldStay {
		t.Warn("%s", health.Detail)
	}
}

// Each runs a check on each item. A finding ends only the check of its item, so that it hides no other's.
func (t *T) Each(items []JSON, check func(item JSON)) {
	ended := false
	for _, item := range items {
		before := len(t.faults)
		if !t.guard(func() { check(item) }) {
			if ended = true; len(t.faults) == before && t.verdict != reports.Fail && t.verdict != reports.Warn || t.verdict == reports.Error {
				break
			}
		}
		t.stopIfCutShort()
	}
	if ended {
		panic(stopped{})
	}
}

// maxFaults is how many faults a result names.
const maxFaults = 20

func (t *T) noteFault(text string) {
	if text = excerpt(text, longExcerpt); len(t.faults) <= maxFaults && !slices.Contains(t.faults, text) {
		t.faults = append(t.faults, text)
	}
}

// withFaults adds to a finding the others that its case found.
func withFaults(result reports.Result, faults []string) reports.Result {
	if len(faults) < 2 {
		return result
	}
	result.Faults = faults
	if len(faults) > maxFaults {
		result.Faults = slices.Concat(faults[:maxFaults], []string{"further faults, which are not listed"})
		result.Observed += fmt.Sprintf("; over %d faults in all", maxFaults)
	} else {
		result.Observed += fmt.Sprintf("; %d faults in all", len(faults))
	}
	return result
}

// Observe says what the target did, for a case that passes. By default that is its last reply.
func (t *T) Observe(format string, arguments ...any) {
	if t.verdict == "" {
		t.observed = fmt.Sprintf(format, arguments...)
	}
}

// Sent says what the case sent. By default that is the request of its last reply.
func (t *T) Sent(format string, arguments ...any) {
	if t.verdict == "" {
		t.sent = fmt.Sprintf(format, arguments...)
	}
}

// Expected says what should happen, where that is more exact than the title.
func (t *T) Expected(format string, arguments ...any) { t.expected = fmt.Sprintf(format, arguments...) }

func (c Case) missVerdict() reports.Verdict {
	if c.Clause != nil && c.Clause.Level == Should {
		return reports.Warn
	}
	return reports.Fail
}

func (t *T) end(verdict reports.Verdict, format string, arguments []any) {
	t.stopIfCutShort()
	if verdict == reports.Fail || verdict == reports.Warn {
		t.noteFault(fmt.Sprintf(format, arguments...))
	}
	if t.verdict == "" || verdict == reports.Fail && t.verdict != reports.Fail {
		t.judge(verdict, fmt.Sprintf(format, arguments...))
	}
	panic(stopped{})
}

func (t *T) judge(verdict reports.Verdict, observed string) {
	if t.last != nil && (t.sent == "" || t.verdict != "") {
		t.sent = t.last.sent
	}
	t.verdict, t.observed = verdict, excerpt(observed, longExcerpt)
}

// guard runs a part of a case and reports whether it ran to its end.
func (t *T) guard(part func()) (completed bool) {
	defer func() {
		switch cause := recover().(type) {
		case nil, stopped, interrupted:
		default:
			t.verdict, t.observed = reports.Error, excerpt(fmt.Sprint(cause), longExcerpt)
			t.log.add("note", excerpt(debug.Stack(), 4*longExcerpt))
		}
	}()
	part()
	return true
}
