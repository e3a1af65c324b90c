package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/reports"
)

// maxFaults is how many faults a result names.
const maxFaults = 20

// Judgement is a verdict with its words.
type Judgement struct {
	Verdict        reports.Verdict
	Sent, Observed string
	// Leniency says why a finding under a MUST is only a warning.
	Leniency string
	// Faults lists each distinct fault, where Observed says more than the only one.
	Faults []string
	// Symptom and LogLine are those of what has decided a finding.
	Symptom reports.Symptom
	LogLine int
}

// Judge gives the verdict. The earlier rule wins:
//
//  1. A fault of the harness or its machine is an error, and says nothing of the target.
//  2. Damage is a fail: a crash is never a refusal.
//  3. What a rate limit or a peer that gave up has brought about is blocked. A flood that it stops is skipped.
//  4. The first of the gravest findings decides.
//  5. With no finding, a case that did not run its course is skipped or blocked.
//  6. A case passes only if it has asserted something.
func Judge(f Facts) Judgement {
	switch {
	case f.Shortage != "":
		return Judgement{Verdict: reports.Error, Sent: f.Sent, Observed: ShortageText(f.Shortage)}
	case f.Mistake != "":
		return Judgement{Verdict: reports.Error, Sent: f.Sent, Observed: f.Mistake}
	}
	findings := f.standing()
	j, quote := f.withoutFindings(), ""
	for _, finding := range findings {
		if verdict := f.verdictOn(finding); gravity(verdict) > gravity(j.Verdict) {
			j = Judgement{Verdict: verdict, Sent: finding.Sent, Observed: finding.words(), Leniency: finding.leniency(),
				Symptom: finding.symptom(), LogLine: finding.LogLine}
			quote = finding.Quote
		}
	}
	deciding := j.Observed
	switch {
	case f.Damaged():
		j, quote = f.withDamage(j), ""
	case j.Verdict == reports.Pass && f.Assertions == 0 && !f.Watches:
		j.Verdict, j.Observed = reports.Error, "the case asserted nothing"
	case f.Throttled != "" && !f.Floods:
		j.Verdict, j.Observed = reports.Blocked, "the server limited the rate of the harness: "+f.Throttled
	case f.Throttled != "" && j.Verdict == reports.Blocked && f.Ending == Obstructed:
		j.Verdict, j.Observed = reports.Skip, "the server's rate limit keeps this load from it: "+f.Throttled
	case f.Withdrawn && j.Verdict != reports.Pass:
		j.Verdict, j.Observed = reports.Blocked, "the host gave the call up before the case was over"
	}
	if j.Verdict != reports.Warn {
		j.Leniency = ""
	}
	if gravity(j.Verdict) == 0 {
		j.Symptom, j.LogLine = "", 0
		return j
	}
	j.addFaults(findings, deciding, quote)
	return j
}

// ShortageText words a lack of this machine's.
func ShortageText(cause string) string {
	return fmt.Sprintf("this machine could not carry the traffic (%s); raise its limits, as with ulimit -n", cause)
}

func gravity(v reports.Verdict) int {
	return slices.Index([]reports.Verdict{reports.Warn, reports.Fail}, v) + 1
}

// standing returns the findings that count against the target.
func (f Facts) standing() []Finding {
	if f.Ending == DriverFault {
		return nil
	}
	findings := slices.DeleteFunc(slices.Clone(f.Findings),
		func(finding Finding) bool { return f.verdictOn(finding) == reports.Pass })
	if slices.ContainsFunc(findings, func(other Finding) bool { return other.Input != findings[0].Input }) {
		for i, finding := range findings {
			if finding.Input != "" {
				findings[i].Text = "for " + finding.Input + ": " + finding.Text
			}
		}
	}
	if f.Excess != "" {
		stopped := Finding{Basis: Unbounded, Text: "the case was stopped, as " + f.Excess, Sent: f.Sent}
		findings = slices.Insert(findings, 0, stopped)
	}
	return findings
}

func (f Facts) verdictOn(finding Finding) reports.Verdict {
	switch finding.Basis {
	case Missed:
		if f.Should {
			return reports.Warn
		}
		return reports.Fail
	case Harm:
		return reports.Fail
	case Disconnected:
		return [...]reports.Verdict{MayClose: reports.Pass, ShouldStay: reports.Warn,
			MustStay: reports.Fail}[finding.Connection]
	default:
		// MCP sets almost no limit, so to have none is no breach of it.
		return reports.Warn
	}
}

func (f Finding) words() string {
	if f.Basis == Unbounded {
		return "no bound found: " + f.Text
	}
	return f.Text
}

func (f Finding) symptom() reports.Symptom {
	switch f.Basis {
	case Unbounded:
		return reports.NoBound
	case Disconnected:
		return reports.Disconnect
	}
	return f.Symptom
}

func (f Finding) leniency() string {
	switch f.Basis {
	case Lapse:
		return "this falls short of what a peer may hope for, but does not show that the clause is broken"
	case Unbounded:
		return "the clause sets no bound"
	case Disconnected:
		return "the clause allows the connection to be closed, though that costs its other requests"
	}
	return ""
}

func (f Facts) withoutFindings() Judgement {
	verdict, observed := reports.Pass, f.Observed
	switch {
	case f.Ending == Obstructed || f.Ending == NotBegun || f.Ending == DriverFault:
		verdict, observed = reports.Blocked, f.Reason
	case f.OutOfTime != "":
		verdict, observed = reports.Skip, "the case ran out of its time, "+f.OutOfTime+"; pass a longer --patience"
	case f.ListGap != "":
		verdict, observed = reports.Blocked, "only a part of a list could be judged: "+f.ListGap
	case f.Ending == NotApplicable:
		verdict, observed = reports.Skip, f.Reason
	}
	return Judgement{Verdict: verdict, Sent: f.Sent, Observed: observed}
}

func (f Facts) withDamage(j Judgement) Judgement {
	detail := f.Health.Detail
	if j.Symptom, j.LogLine = reports.Exit, f.Health.LogLine; f.Health.Aftermath == reports.Unresponsive {
		j.Symptom = reports.Hang
	}
	if j.Verdict == reports.Skip || j.Observed == "" {
		j.Observed = detail
	} else if !strings.Contains(j.Observed, detail) {
		j.Observed += "; " + detail
	}
	if j.Verdict = reports.Fail; f.NotAlone {
		j.Observed += "; other input was under way too, so launch the server to tell them apart"
	}
	return j
}

// addFaults lists the other findings after the deciding one, so that a baseline for that does not accept them.
// The quotation is no part of a fault, since it may differ between runs.
func (j *Judgement) addFaults(findings []Finding, deciding, quote string) {
	faults := []string{j.Observed}
	for _, finding := range findings {
		if text := finding.words(); text != deciding && !slices.Contains(faults, text) {
			faults = append(faults, text)
		}
	}
	count := fmt.Sprint(len(faults))
	if len(faults) > maxFaults {
		faults, count = append(faults[:maxFaults], "further faults, which are not listed"), fmt.Sprint("over ", maxFaults)
	}
	if quote != "" {
		j.Faults, j.Observed = faults, j.Observed+"; the result was "+quote
	}
	if len(faults) > 1 {
		j.Faults, j.Observed = faults, j.Observed+"; "+count+" faults in all"
	}
}
