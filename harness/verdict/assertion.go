package verdict

import (
	"cmp"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"

	"github.com/onsi/gomega/types"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Assertion holds a value against a Gomega matcher.
type Assertion struct {
	recorder *Recorder
	actual   any
	basis    Basis
	symptom  reports.Symptom
	logLine  int
}

// Expect starts an assertion of what the case is about. A miss ends the case: as a warn under a SHOULD, else as a fail.
func (r *Recorder) Expect(actual any) Assertion { return Assertion{r, actual, Missed, "", 0} }

// Require starts an assertion whose miss ends the case as a fail, whatever its clause: for corrupted data and the like.
func (r *Recorder) Require(actual any) Assertion { return Assertion{r, actual, Harm, "", 0} }

// Prefer starts an assertion whose miss is a warn. The case goes on.
func (r *Recorder) Prefer(actual any) Assertion { return Assertion{r, actual, Lapse, "", 0} }

// Showing gives a miss its symptom, where the value is no reply that tells it.
func (a Assertion) Showing(symptom reports.Symptom) Assertion {
	a.symptom = symptom
	return a
}

// Citing marks the line of a message in the wire log as the one that decides a miss.
func (a Assertion) Citing(evidence message.Message) Assertion {
	a.logLine = evidence.LogLine
	return a
}

// To asserts that the value matches. The optional note is a format and its arguments. For a Reply or JSON the finding
// shows the value and then the note. For any other value it is the note, or else the matcher's own message.
func (a Assertion) To(matcher types.GomegaMatcher, note ...any) bool {
	a.recorder.count()
	return a.holds(matcher, true, note)
}

// NotTo asserts that the value does not match.
func (a Assertion) NotTo(matcher types.GomegaMatcher, note ...any) bool {
	a.recorder.count()
	return a.holds(matcher, false, note)
}

// count notes the place from which its caller was called.
func (r *Recorder) count() {
	if place, _, _, _ := runtime.Caller(2); !slices.Contains(r.asserted, place) {
		r.asserted = append(r.asserted, place)
	}
}

func (a Assertion) holds(matcher types.GomegaMatcher, wanted bool, note []any) bool {
	if reply, ok := a.actual.(message.Reply); ok {
		a.recorder.Saw(reply)
	}
	matched, err := matcher.Match(a.actual)
	if err != nil {
		panic(fmt.Errorf("a matcher of the case does not fit its value: %w", err))
	}
	if matched == wanted {
		return true
	}
	if a.recorder.find(a.finding(a.words(matcher, wanted, note), note)); a.basis != Lapse {
		a.recorder.endings++
		panic(stopped{})
	}
	return false
}

// finding is about the value if that is a message, and otherwise about the first one that the note shows.
func (a Assertion) finding(text string, note []any) Finding {
	finding := Finding{Basis: a.basis, Text: text, Symptom: a.symptom, LogLine: a.logLine}
	for _, value := range append([]any{a.actual}, note...) {
		switch about := value.(type) {
		case message.ClientOutcome:
			finding.LogLine = about.LogLine
		case message.Message:
			finding.LogLine = about.LogLine
		case message.Reply:
			finding.Symptom, finding.LogLine = cmp.Or(a.symptom, symptomOf(about)), about.LogLine
			if about.Outcome == message.Served {
				finding.Quote = about.Result.Shown(message.Short)
			}
		default:
			continue
		}
		break
	}
	return finding
}

func symptomOf(reply message.Reply) reports.Symptom {
	switch {
	case reply.Outcome == message.Served:
		return reports.Served
	case reply.Outcome == message.Silent || reply.Outcome == message.Accepted && reply.SentID != "":
		return reports.Silence
	case reply.Status == http.StatusInternalServerError || reply.Code() == message.InternalError:
		return reports.InternalError
	}
	return ""
}

func (a Assertion) words(matcher types.GomegaMatcher, wanted bool, note []any) string {
	var parts []string
	switch actual := a.actual.(type) {
	case message.Reply, message.JSON:
		parts = append(parts, fmt.Sprint(actual))
	}
	if len(note) > 0 {
		parts = append(parts, fmt.Sprintf(note[0].(string), note[1:]...))
	}
	if text := strings.Join(parts, "; "); text != "" {
		return text
	}
	mismatch := matcher.FailureMessage
	if !wanted {
		mismatch = matcher.NegatedFailureMessage
	}
	return strings.Join(strings.Fields(mismatch(a.actual)), " ")
}
