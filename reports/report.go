// Package reports holds the results of a run and writes them in each format. The JSON report is the source of the others.
package reports

import "time"

// Format is the version of the JSON report. Within a format, members are only ever added.
const Format = 1

// Kind says what a case rests on. Kinds are totalled apart.
type Kind string

// The kinds.
const (
	// Conformance cases rest on a clause of MCP, JSON-RPC or an RFC.
	Conformance Kind = "conformance"
	// Robustness cases rest on a row or on a fault seen in the field. Their findings are not violations of MCP.
	Robustness Kind = "robustness"
	// Budget cases rest on what hosts, proxies and models can take.
	Budget Kind = "budget"
)

var kinds = []Kind{Conformance, Robustness, Budget}

// Verdict is the judgement on one run of a case.
type Verdict string

// The verdicts.
const (
	// Pass means that the expectation held.
	Pass Verdict = "pass"
	// Fail means a broken MUST, a crash, a hang, corrupted data, or a missed declared limit.
	Fail Verdict = "fail"
	// Warn means a missed SHOULD, a request dropped in silence, or no bound within the budget.
	Warn Verdict = "warn"
	// Skip means that the case does not apply to the target.
	Skip Verdict = "skip"
	// Blocked means that the case applies but its control request failed.
	Blocked Verdict = "blocked"
	// Error means that the harness is at fault.
	Error Verdict = "error"
)

var worstFirst = []Verdict{Error, Fail, Blocked, Warn, Pass, Skip}

// isFinding reports whether the verdict says something against the target.
func (v Verdict) isFinding() bool { return v == Fail || v == Blocked || v == Warn }

// Aftermath is the state in which a case left the target.
type Aftermath string

// The aftermaths.
const (
	Healthy        Aftermath = "healthy"
	ConnectionLost Aftermath = "connection-lost"
	Unresponsive   Aftermath = "unresponsive"
	Exited         Aftermath = "exited"
)

var aftermaths = []Aftermath{Healthy, ConnectionLost, Unresponsive, Exited}

// Report is the outcome of one command.
type Report struct {
	Format int `json:"format"`
	// Version is the version of mcp-conform that made the report.
	Version    string    `json:"version"`
	Started    time.Time `json:"started"`
	DurationMs int64     `json:"durationMs"`
	Seed       uint32    `json:"seed"`
	// Partial marks a run that was interrupted.
	Partial bool `json:"partial"`
	// Strict marks a run in which a warning counted as a failure.
	Strict bool `json:"strict,omitzero"`
	// FailOn, if set, is the least severity that fails the run, whatever the verdict.
	FailOn Severity `json:"failOn,omitempty"`
	// Narrowed marks a run for which only some cases were selected.
	Narrowed bool `json:"narrowed,omitzero"`
	// Inspection marks a run that has only listed what the servers offer, and judged those definitions.
	Inspection bool `json:"inspection,omitzero"`
	// Extract is set in a part of a report, which never stands for the whole run.
	Extract Part `json:"extract,omitempty"`
	// Shard is "I/N" for a run of one part of the cases.
	Shard string `json:"shard,omitempty"`
	// Selection is a digest of the cases that were dealt out to the shards, and of the flags that bear on verdicts.
	Selection string `json:"selection,omitempty"`
	// Config is the host config whose servers are the targets.
	Config  string   `json:"config,omitempty"`
	Targets []Target `json:"targets"`
	// Stale lists the baseline entries whose cases now pass.
	Stale []BaselineEntry `json:"stale,omitempty"`
	// Lock is set in a run that has read or written one.
	Lock *LockCheck `json:"lock,omitempty"`
}

// Target is one implementation under test.
type Target struct {
	// Name is the one that the user or a config gave, or else the command line or URL with *** for each hidden value.
	Name string `json:"name"`
	// Named is set where the user or a config gave the name.
	Named bool `json:"named,omitzero"`
	// Identity is a digest of how the target is launched or reached. It is the same on every machine.
	Identity string `json:"identity,omitempty"`
	// Directory is a digest of the directory in which the target was launched, which differs between machines.
	Directory string `json:"directory,omitempty"`
	// Role is "server", "client", "gateway" or "auth-server".
	Role string `json:"role"`
	// Implementation is the name and version that the target gave for itself.
	Implementation string `json:"implementation,omitempty"`
	// Caveat says why the results may be less sure than usual, as for a host of another version than its recipe's.
	Caveat string `json:"caveat,omitempty"`
	// Package is what a launcher such as npx ran. Only an extract has it.
	Package string `json:"package,omitempty"`
	Setup   Setup  `json:"setup,omitzero"`
	// Unreachable says why the target could not be tested. It may still have findings from before authorization.
	Unreachable string `json:"unreachable,omitempty"`
	// PeakMemoryBytes is the most resident memory seen in any one launched process tree.
	PeakMemoryBytes int64 `json:"peakMemoryBytes,omitzero"`
	// Inventory is set for a server that has greeted the harness.
	Inventory *Inventory `json:"inventory,omitempty"`
	// Causes are worst first.
	Causes  []Cause  `json:"causes"`
	Results []Result `json:"results"`
	Limits  []Limit  `json:"limits"`
}

// Result is the outcome of one case on one transport at one revision.
type Result struct {
	Case      string   `json:"case"`
	Title     string   `json:"title"`
	Kind      Kind     `json:"kind"`
	Rows      []string `json:"rows"`
	Clause    *Clause  `json:"clause,omitempty"`
	Transport string   `json:"transport"`
	Revision  string   `json:"revision"`
	Verdict   Verdict  `json:"verdict"`
	// Cause is the id of the cause that a finding shows, and Severity is that cause's.
	Cause    string   `json:"cause,omitempty"`
	Severity Severity `json:"severity,omitempty"`
	Symptom  Symptom  `json:"symptom,omitempty"`
	// Outcome is what became of the request of a step of a calls file, if it was sent.
	Outcome string `json:"outcome,omitempty"`
	// Aftermath is empty where the case did not run.
	Aftermath Aftermath `json:"aftermath,omitempty"`
	Sent      string    `json:"sent,omitempty"`
	Expected  string    `json:"expected"`
	// Observed is what the target did; for a skip, why the case does not apply and how to enable it.
	Observed string `json:"observed"`
	// Faults lists each distinct fault, where Observed says more than the only one: their number, or a quotation.
	Faults []string `json:"faults,omitempty"`
	// Leniency says why the result is a warn though its clause is a MUST.
	Leniency string `json:"leniency,omitempty"`
	// Stderr is the end of what a launched target wrote to stderr in this case, where it exited or is a client.
	Stderr string `json:"stderr,omitempty"`
	// Reference is what the reference implementation did in the same case.
	Reference string `json:"reference"`
	Fix       string `json:"fix,omitempty"`
	Reproduce string `json:"reproduce"`
	// Supply says what the reader of an extract must bring to Reproduce.
	Supply string `json:"supply,omitempty"`
	// BlockedBy is the case whose damage kept this one from running.
	BlockedBy string `json:"blockedBy,omitempty"`
	// TargetDown marks a blocked result whose control request was not served, so that the case never began.
	TargetDown bool `json:"targetDown,omitzero"`
	// Known is the reason that a baseline gives for this result.
	Known string `json:"known,omitempty"`
	// NotKnown says why the baseline's entry for this case does not accept this result.
	NotKnown        string `json:"notKnown,omitempty"`
	DurationMs      int64  `json:"durationMs"`
	PeakMemoryBytes int64  `json:"peakMemoryBytes,omitzero"`
	// Checks is the number of distinct assertions behind a pass, warn or fail.
	Checks int `json:"checks,omitzero"`
	// Figures and Tools are what a budget case measured.
	Figures []Figure `json:"figures,omitempty"`
	Tools   []Tool   `json:"tools,omitempty"`
	// Transcript and ReferenceTranscript are bounded wire logs, kept for findings only.
	Transcript          []Line `json:"transcript,omitempty"`
	ReferenceTranscript []Line `json:"referenceTranscript,omitempty"`
}

// Clause is a requirement, stated in our own words, with the place where it stands.
type Clause struct {
	// Level is "MUST" or "SHOULD".
	Level string `json:"level"`
	Text  string `json:"text"`
	URL   string `json:"url"`
}

// Line is one entry of a wire log.
type Line struct {
	// AtMs is the time since the case began.
	AtMs int64 `json:"atMs"`
	// Direction is "sent", "received", "stderr" or "note".
	Direction string `json:"direction"`
	Text      string `json:"text"`
	// Deciding marks the line on which the verdict rests.
	Deciding bool `json:"deciding,omitzero"`
}

// Limit is the boundary that a run found for one row.
type Limit struct {
	Row       string `json:"row"`
	Transport string `json:"transport"`
	// Unit is "bytes", "count" or "ms".
	Unit string `json:"unit"`
	// Accepted is the largest amount that was served.
	Accepted int64 `json:"accepted"`
	// Refused is the smallest amount that was not served, and nil where no bound was found.
	Refused *int64 `json:"refused"`
	// Beyond says in a few words what the target did at Refused.
	Beyond string `json:"beyond,omitempty"`
	// Reference is the reference implementation's value for the row.
	Reference int64 `json:"reference"`
}
