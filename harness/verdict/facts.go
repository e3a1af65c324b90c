// Package verdict turns what happened in a case into its verdict. A Recorder collects typed facts from the case's
// assertions, the runner adds what it has seen, and Judge, the one policy for every role, reads them.
// No verdict depends on the wording of a text.
//
// It touches no target, file or clock, but for the times in the wire log.
package verdict

import "github.com/mcp-conform/mcp-conform/reports"

// Basis is what a finding rests on.
type Basis int

// The bases.
const (
	// Missed is a miss of what the case is about: its clause if it has one, otherwise its row.
	Missed Basis = iota
	// Harm is a crash, corrupted data or a missed declared limit, whatever the clause.
	Harm
	// Lapse is legal, but worse than what a client may hope for.
	Lapse
	// Unbounded is a target that took all that the case may send.
	Unbounded
	// Disconnected is a connection that the target gave up. Finding.Connection says what the case held of it.
	Disconnected
)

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

// Finding is one thing that a case holds against the target.
type Finding struct {
	Basis      Basis
	Connection Connection
	// Text says what the target did, and Sent what led to it.
	Text, Sent string
	// Input names one of several that a case tries. It is put before the text where more than one shows a fault.
	Input string
	// Symptom and LogLine are those of the reply that the finding is about, if any. Quote is the start of its result.
	Symptom reports.Symptom
	LogLine int
	Quote   string
}

// Ending is why a case did not run to its end, apart from a finding.
type Ending int

// The endings.
const (
	Finished Ending = iota
	// NotApplicable is a case that does not apply, or whose own wait ended too early to tell.
	NotApplicable
	// Obstructed is a case that applies, but lacked something that it builds on.
	Obstructed
	// NotBegun is a case whose control request was not served.
	NotBegun
	// DriverFault voids the findings, since a driver that is out of order says nothing about its client.
	DriverFault
)

// Health is the result of a health probe.
type Health struct {
	Aftermath reports.Aftermath
	// Detail says what is wrong.
	Detail string
	// LogLine is the line of the wire log that says so.
	LogLine int
}

// Healthy returns the result of a probe that found nothing wrong.
func Healthy() Health { return Health{Aftermath: reports.Healthy} }

// Damaged reports whether the target has stopped serving.
func (h Health) Damaged() bool {
	return h.Aftermath == reports.Exited || h.Aftermath == reports.Unresponsive
}

// Facts is all that a verdict may rest on. A text is empty where its fact does not hold.
type Facts struct {
	// Should is set if the case's clause is no MUST, Floods if it invites a rate limit,
	// and Watches if it stands for a rule of the monitor.
	Should, Floods, Watches bool

	// Findings are in the order in which they were made, and Assertions counts the distinct ones that ran.
	Findings   []Finding
	Assertions int
	Ending     Ending
	// Reason words the Ending.
	Reason string
	// Sent, Expected and Observed describe a case that has no finding.
	Sent, Expected, Observed string
	// Fix is set where the case knows a better one for this target than its own.
	Fix string
	// Throttled is the last reply, if it says that the harness was too fast.
	Throttled string
	// NoClause is set if the case's clause has turned out not to bind this target.
	NoClause bool
	// ListGap says why a list that the case has judged may lack items.
	ListGap string

	// Health is the worst that a probe found. ExitAllowed is set if the case has asked the target to end.
	Health      Health
	ExitAllowed bool
	// NotAlone is set if other cases were under way when the target was damaged.
	NotAlone bool
	// Excess is the budget of memory or processes that the target went over, and OutOfTime that of the case's time.
	Excess, OutOfTime string
	// Withdrawn is set if the peer gave the case up, as the user of a host may.
	Withdrawn bool

	// Mistake is a fault in the case, a matcher or the harness, and Shortage something that this machine lacked.
	Mistake, Shortage string
}

// Damaged reports whether the case has left the target unable to serve, against its will.
func (f Facts) Damaged() bool { return f.Health.Damaged() && !f.ExitAllowed }
