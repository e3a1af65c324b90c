package verdict

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/loop"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/reports"
)

// stopped is the panic that unwinds a case which has come to its end.
type stopped struct{}

// Recorder collects the facts of one case. Only the goroutine of the case may use it.
type Recorder struct {
	log *Log
	// cutShort reports whether the case has been interrupted. What follows from that is not held against the target.
	cutShort func() bool
	facts    Facts
	// last is the latest reply that the case itself asked for.
	last *message.Reply
	// asserted holds the places in the case's code that have made an assertion, so that a loop counts once.
	asserted []uintptr
	// endings counts the findings that have ended the case, or the check of an item.
	endings int
	// byInput is set during EachInput.
	byInput bool
}

// NewRecorder returns one that writes the stack of a mistake to the log.
func NewRecorder(log *Log, cutShort func() bool) *Recorder {
	return &Recorder{log: log, cutShort: cutShort}
}

// Facts returns what has been recorded.
func (r *Recorder) Facts() Facts {
	facts := r.facts
	facts.Assertions = len(r.asserted)
	if r.last != nil {
		facts.Sent, facts.Observed = cmp.Or(facts.Sent, r.last.Sent), cmp.Or(facts.Observed, r.last.Brief())
		if r.last.Throttled() {
			facts.Throttled = r.last.String()
		}
	}
	facts.Observed = message.Excerpt(facts.Observed, message.Long)
	return facts
}

// Guard runs a part of a case, and reports whether it ran to its end. A panic of its own is a mistake.
func (r *Recorder) Guard(part func()) (completed bool) {
	defer func() {
		switch cause := recover().(type) {
		case nil, stopped, loop.Interrupted:
		default:
			r.facts.Mistake = cmp.Or(r.facts.Mistake, message.Excerpt(fmt.Sprint(cause), message.Long))
			r.log.Add(Note, message.Excerpt(debug.Stack(), 4*message.Long))
		}
	}()
	part()
	return true
}

// StopIfCutShort unwinds a case that has been interrupted.
func (r *Recorder) StopIfCutShort() {
	if r.cutShort() {
		panic(loop.Interrupted{})
	}
}

// Saw notes the reply that a result describes, unless the case says otherwise.
func (r *Recorder) Saw(reply message.Reply) { r.last = &reply }

// Aside runs a step whose replies are no part of what the case checks.
func (r *Recorder) Aside(step func()) {
	last := r.last
	step()
	r.last = last
}

// Observe says what the target did, for a case that passes. By default that is its last reply.
func (r *Recorder) Observe(format string, arguments ...any) {
	r.facts.Observed = fmt.Sprintf(format, arguments...)
}

// Sent says what the case sent. By default that is the request of its last reply.
func (r *Recorder) Sent(format string, arguments ...any) {
	if r.facts.Ending == Finished {
		r.facts.Sent = fmt.Sprintf(format, arguments...)
	}
}

// Expected says what should happen, where that is more exact than the title.
func (r *Recorder) Expected(format string, arguments ...any) {
	r.facts.Expected = fmt.Sprintf(format, arguments...)
}

// Fix says what to change, where the target has shown enough of itself for better advice than the case has.
func (r *Recorder) Fix(advice string) { r.facts.Fix = advice }

// Skip ends a case that turns out not to apply. Say why, and how to enable it.
func (r *Recorder) Skip(format string, arguments ...any) { r.End(NotApplicable, format, arguments...) }

// Block ends a case that applies but cannot go on.
func (r *Recorder) Block(format string, arguments ...any) { r.End(Obstructed, format, arguments...) }

// Given returns a reply that the case builds on. If it was not served, the case is blocked.
func (r *Recorder) Given(reply message.Reply) message.Reply {
	if reply.Outcome != message.Served {
		r.Block("a request that the case builds on (%s) got %s", reply.Sent, reply)
	}
	return reply
}

// End ends the case for a reason that is no finding. The first reason stands, but for a driver's fault.
func (r *Recorder) End(ending Ending, format string, arguments ...any) {
	r.StopIfCutShort()
	if r.facts.Ending == Finished || ending == DriverFault {
		r.facts.Ending, r.facts.Reason = ending, message.Excerpt(fmt.Sprintf(format, arguments...), message.Long)
		if r.last != nil {
			r.facts.Sent = cmp.Or(r.facts.Sent, r.last.Sent)
		}
	}
	panic(stopped{})
}

// DropClause says that the case's clause does not bind this target, so that the result is one of robustness.
func (r *Recorder) DropClause() { r.facts.NoClause = true }

// NoteListGap says that a list which the case judges may lack items, so that the case cannot pass.
func (r *Recorder) NoteListGap(reason string) { r.facts.ListGap = cmp.Or(reason, r.facts.ListGap) }

// NoBound records that the target took all that the case may send, which the text describes. The case goes on.
func (r *Recorder) NoBound(format string, arguments ...any) {
	r.find(Finding{Basis: Unbounded, Text: fmt.Sprintf(format, arguments...)})
}

// ExpectConnection asserts that the connection has outlived the input, by the result of a health probe.
func (r *Recorder) ExpectConnection(health Health, wanted Connection) {
	r.count()
	if health.Aftermath == reports.ConnectionLost {
		r.find(Finding{Basis: Disconnected, Connection: wanted, Text: health.Detail})
	}
}

// Each runs a check on each of that many items. A finding ends only the check of its item, so that it hides no other's.
func (r *Recorder) Each(count int, check func(index int)) {
	first := r.endings
	for index := range count {
		r.StopIfCutShort()
		if before := r.endings; !r.Guard(func() { check(index) }) && r.endings == before {
			panic(stopped{})
		}
	}
	if r.endings > first {
		panic(stopped{})
	}
}

// EachInput is Each for checks that each say what they send. The same fault counts once for each input that shows it.
func (r *Recorder) EachInput(count int, check func(index int)) {
	defer func(outer bool) { r.byInput = outer }(r.byInput)
	r.byInput = true
	r.Each(count, check)
}

// find keeps each distinct finding, and of each basis one more than a result can name.
func (r *Recorder) find(finding Finding) {
	r.StopIfCutShort()
	// A clean-up after a skip has nothing to warn of.
	if r.facts.Ending != Finished && finding.Basis != Missed && finding.Basis != Harm {
		return
	}
	finding.Text, finding.Sent = message.Excerpt(finding.Text, message.Long), r.facts.Sent
	if r.last != nil {
		// What the case has said of its input does not describe a later finding.
		if finding.Sent = cmp.Or(finding.Sent, r.last.Sent); finding.Basis != Disconnected {
			r.facts.Sent = ""
		}
	}
	if r.byInput {
		finding.Input = finding.Sent
	}
	alike := slices.DeleteFunc(slices.Clone(r.facts.Findings), func(f Finding) bool {
		return f.Basis != finding.Basis || f.Connection != finding.Connection
	})
	same := func(f Finding) bool { return f.Text == finding.Text && f.Input == finding.Input }
	if len(alike) <= maxFaults && !slices.ContainsFunc(alike, same) {
		if r.facts.Findings = append(r.facts.Findings, finding); len(alike) == 0 {
			r.log.Keep(finding.LogLine) // Only the first of a basis can decide.
		}
	}
}
