package reports

import (
	"cmp"
	"io"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// In a SARIF message, braces mark placeholders and square brackets mark links (SARIF 2.1.0, 3.11.5 and 3.11.6).
var sarifEscapes = strings.NewReplacer("{", "{{", "}", "}}", "[", `\[`, "]", `\]`, `\`, `\\`)

type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation  `json:"invocations"`
		Results     []json.MarshalerTo `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               string       `json:"id"`
		ShortDescription sarifMessage `json:"shortDescription"`
		FullDescription  sarifMessage `json:"fullDescription"`
		Help             sarifMessage `json:"help"`
		HelpURI          string       `json:"helpUri,omitempty"`
		Properties       struct {
			Tags []string `json:"tags"`
		} `json:"properties"`
	}
	sarifInvocation struct {
		ExecutionSuccessful bool                `json:"executionSuccessful"`
		Notifications       []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level   string       `json:"level"`
		Message sarifMessage `json:"message"`
	}
	sarifResult struct {
		RuleID       string            `json:"ruleId"`
		Level        string            `json:"level"`
		Message      sarifMessage      `json:"message"`
		Locations    []sarifLocation   `json:"locations"`
		Fingerprints map[string]string `json:"partialFingerprints"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
		Logical []sarifName `json:"logicalLocations"`
	}
	sarifName struct {
		Name string `json:"name"`
	}
	sarifMessage struct {
		Text string `json:"text"`
	}
)

func sarifText(lines ...string) sarifMessage {
	return sarifMessage{sarifEscapes.Replace(strings.Join(lines, "\n"))}
}

// WriteSARIF writes SARIF 2.1.0, with a rule and a result for each cause outside the baseline, and for each
// change since a lock.
func WriteSARIF(w io.Writer, report *Report, strict bool) error {
	report = report.shown(strict)
	var run sarifRun
	driver, described := sarifDriver{Name: "mcp-conform", Version: label(report.Version)}, map[string]bool{}
	invocation := sarifInvocation{ExecutionSuccessful: report.ExitCode(strict) < 2}
	notify := func(lines ...string) {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"error", sarifText(lines...)})
	}
	for _, notice := range report.notices() {
		notify(notice)
	}
	for _, entry := range report.Stale {
		notify(entry.describe() + ": " + staleNotice)
	}
	for i, target := range report.Targets {
		if target.Unreachable != "" {
			notify("Not tested: "+sentence(target.Name), quoted(target.whyUnreachable()))
		}
		if head := report.extractHead(target); head != nil {
			invocation.Notifications = append(invocation.Notifications, sarifNotification{"note", sarifText(head...)})
		}
		// GitHub opens an alert for a result even if it is marked as suppressed.
		open, _ := target.problems()
		for _, p := range open {
			if f := p.lead(); f.Verdict == Error {
				notify(sentence(p.Title) + ": " + sentence(f.Observed))
				continue
			}
			if rule := p.sarifRule(); !described[rule.ID] {
				described[rule.ID], driver.Rules = true, append(driver.Rules, rule)
			}
			run.Results = append(run.Results, sarifFinding{p, report, &report.Targets[i]})
		}
	}
	for _, change := range report.changes() {
		if rule := change.sarifRule(); !described[rule.ID] {
			described[rule.ID], driver.Rules = true, append(driver.Rules, rule)
		}
		run.Results = append(run.Results, sarifChange{change, report})
	}
	run.Tool.Driver, run.Invocations = driver, []sarifInvocation{invocation}
	log := sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  ")), log)
}

func (p *problem) ruleID() string { return label(cmp.Or(p.ID, string(Blocked))) }

func (p *problem) sarifRule() sarifRule {
	f, title, basis := p.lead(), sentence(p.Title), notRequiredNotice
	if p.ID == "" {
		title, basis = "Cases could not run", ""
	} else if f.Kind == Conformance {
		if basis = ""; f.Clause != nil {
			basis = label(f.Clause.Level) + ": " + sentence(f.Clause.Text)
		}
	}
	rule := sarifRule{ID: p.ruleID(), ShortDescription: sarifText(title),
		FullDescription: sarifText(joinPresent(". ", title, basis)),
		Help:            sarifText(cmp.Or(sentence(p.Fix), title)), HelpURI: f.link()}
	rule.Properties.Tags = strings.Fields(joinPresent(" ", label(f.Kind), label(p.Severity), label(p.Layer)))
	return rule
}

// sarifFinding becomes a result only as it is written, since each result repeats the names of its target and config.
type sarifFinding struct {
	problem *problem
	report  *Report
	target  *Target
}

func (s sarifFinding) MarshalJSONTo(encoder *jsontext.Encoder) error {
	return json.MarshalEncode(encoder, s.problem.sarifResult(s.report, *s.target), json.Deterministic(true))
}

func (p *problem) sarifResult(report *Report, target Target) sarifResult {
	lines := []string{strings.ToUpper(p.tag()) + ": " + p.headline(),
		joinPresent(" · ", sentence(target.Name), p.lead().where(), p.whose())}
	for _, line := range p.summary(target) {
		lines = append(lines, line.name+": "+line.text)
	}
	if report.Extract != "" {
		lines = append(lines, logLines(p.lead().Transcript)...)
	}
	return report.sarifAlert(p.ruleID(), target.Name, p.fingerprint(target), p.failsRun(report.gate(false)), lines)
}

func (r *Report) sarifAlert(rule, target, fingerprint string, failing bool, lines []string) sarifResult {
	// Code scanning wants a file and a line. Without a config, a finding belongs to the repository as a whole.
	location := sarifLocation{Logical: []sarifName{{sentence(target)}}}
	location.Physical.Artifact.URI = fileURI(sentence(r.Config))
	location.Physical.Region.StartLine = 1
	// GitHub tells alerts apart by primaryLocationLineHash alone, and would make it of that one line for all findings.
	result := sarifResult{RuleID: rule, Level: "warning", Message: sarifText(lines...),
		Locations:    []sarifLocation{location},
		Fingerprints: map[string]string{"cause/v1": fingerprint, "primaryLocationLineHash": fingerprint}}
	if failing {
		result.Level = "error"
	}
	return result
}

// fileURI gives "." for an empty path. SARIF allows no relative reference that starts with a slash.
func fileURI(file string) string {
	uri := url.URL{Path: path.Clean(filepath.ToSlash(file))}
	if filepath.IsAbs(file) || path.IsAbs(uri.Path) {
		uri.Scheme, uri.Path = "file", path.Join("/", uri.Path)
	}
	return uri.String()
}
