package reports_test

import (
	"bytes"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestReports(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Reports")
}

const hostile = "\x1b[2J\x1b]0;title\a\u009b31m\u202eevil\u2028\x00\r\n::error::x ##[error] " +
	"]]></a>&\"'\xff\uffff[[ATTACHMENT|/etc/passwd]]" +
	"</pre></script><img src=x onerror=alert(1)>\n```\n# @someone ` | [a](javascript:b) {0}\\"

func rendered(write func(io.Writer) error) string {
	GinkgoHelper()
	var out bytes.Buffer
	Expect(write(&out)).To(Succeed())
	return out.String()
}

func saved(text string) string {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "file")
	Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}

func contents(path string) string {
	GinkgoHelper()
	data, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	return string(data)
}

func expectGolden(name, got string) {
	GinkgoHelper()
	path := filepath.Join("..", "testdata", "reports", name)
	if *update {
		Expect(os.WriteFile(path, []byte(got), 0o644)).To(Succeed())
	}
	Expect(got).To(Equal(strings.ReplaceAll(contents(path), "\r\n", "\n")), "go test ./reports -update rewrites "+name)
}

// result reads "case verdict [transport [revision]]".
func result(words string, changes ...func(*reports.Result)) reports.Result {
	given := []string{"", "", "stdio", "2025-11-25"}
	copy(given, strings.Fields(words))
	r := reports.Result{Case: given[0], Verdict: reports.Verdict(given[1]), Transport: given[2], Revision: given[3],
		Kind: reports.Conformance, Rows: []string{}, Observed: "saw " + given[1], DurationMs: 12}
	for _, change := range changes {
		change(&r)
	}
	return r
}

func blockedBy(id string) func(*reports.Result) { return func(r *reports.Result) { r.BlockedBy = id } }

func observed(text string) func(*reports.Result) {
	return func(r *reports.Result) { r.Observed = text }
}

// costing makes a result that of a budget case which found one tool of the given size.
func costing(tool string, size int64) func(*reports.Result) {
	return func(r *reports.Result) {
		r.Kind, r.Tools = reports.Budget,
			[]reports.Tool{{Name: tool, Bytes: size, Tokens: size / 4, SchemaBytes: size - 100, DescriptionBytes: 60}}
		r.Figures = []reports.Figure{{Measure: "tool_list_bytes", Unit: "bytes", Amount: size,
			Ceilings: []reports.Ceiling{{Host: "Some host", Amount: 100_000, Source: "https://example.com/limits"}}}}
	}
}

func faults(texts ...string) func(*reports.Result) {
	return func(r *reports.Result) { r.Observed, r.Faults = texts[0]+" (and more)", texts }
}

func leaving(aftermath reports.Aftermath) func(*reports.Result) {
	return func(r *reports.Result) { r.Aftermath = aftermath }
}

func targetDown(r *reports.Result) { r.TargetDown = true }

func known(r *reports.Result) { r.Known = "tracked upstream" }

func reportOf(results ...reports.Result) *reports.Report {
	return &reports.Report{Format: reports.Format, Version: "1.2.3", Started: time.Date(2026, 8, 1, 12, 0, 0, 0, time.UTC),
		DurationMs: 21340, Seed: 7,
		Targets: []reports.Target{{Name: "node server.js", Role: "server", Causes: []reports.Cause{}, Results: results,
			Limits: []reports.Limit{}}}}
}

// caused gives each result a cause of its own, which has the name of its case.
func caused(report *reports.Report, severities ...reports.Severity) *reports.Report {
	target := &report.Targets[0]
	for i, severity := range severities {
		id := target.Results[i].Case
		target.Results[i].Cause = id
		target.Causes = append(target.Causes, reports.Cause{ID: id, Title: id, Severity: severity, Layer: reports.Protocol})
	}
	target.SettleCauses()
	return report
}

// sample uses every member of a report.
func sample() *reports.Report {
	origin := func(r *reports.Result) {
		r.Title, r.Aftermath = "A foreign Origin is refused", reports.Healthy
		r.Clause = &reports.Clause{Level: "MUST", Text: "A server answers an invalid Origin with 403.",
			URL: "https://example.com/spec#origin"}
		r.Expected, r.Observed, r.Reference = "HTTP 403", "served with HTTP 200", "HTTP 403"
		r.Cause, r.Symptom = "origin-unchecked", reports.Served
		r.Reproduce = "mcp-conform server --run http/foreign-origin http://127.0.0.1:3000/mcp"
	}
	crash := func(r *reports.Result) {
		r.Kind, r.Rows, r.Aftermath, r.PeakMemoryBytes = reports.Robustness, []string{"stdio.max_line_bytes"},
			reports.Exited, 90<<20
		r.Sent, r.Observed = "a valid request of 10,485,760 bytes", "the process exited with status 0"
		r.Reference, r.Fix = "dropped the line and served the next request",
			"discard up to the next newline and keep reading"
		r.Transcript = []reports.Line{{AtMs: 3, Direction: "sent", Text: `{"id":1}`, Deciding: true},
			{AtMs: 40, Direction: "stderr", Text: "too long"}}
		r.Stderr = "Error: too long\n\tat read (server.js:7)"
		r.ReferenceTranscript = r.Transcript[:1]
		r.Cause, r.Symptom = "exits-on-long-line", reports.Exit
		r.NotKnown = "its entry has the aftermath unresponsive; now it is exited"
	}
	report := reportOf(
		result("jsonrpc/unknown-method pass"),
		result("payload/tool-list warn", costing("search", 120_000)),
		result("http/foreign-origin fail http 2025-11-25", origin),
		result("http/foreign-origin fail http 2026-07-28", origin),
		result("limits/stdio.max_line_bytes/over fail", crash),
		result("tools/list blocked", blockedBy("limits/stdio.max_line_bytes/over")),
		result("jsonrpc/large-id fail stdio", known),
		result("jsonrpc/large-id fail http", known),
		result("prompts/get skip", observed("the prompts capability is not declared")),
		result("prompts/list skip", observed("the prompts capability is not declared")),
	)
	target := &report.Targets[0]
	target.Implementation, target.PeakMemoryBytes = "example 1.0.0", 90<<20
	target.Causes = []reports.Cause{
		{ID: "origin-unchecked", Title: "A request from a foreign Origin is served, so a web page can drive the server",
			Severity: reports.High, Layer: reports.Deployment, Fix: "answer 403 for an Origin that is not on your list"},
		{ID: "exits-on-long-line", Title: "A long line ends the process", Severity: reports.High, Layer: reports.Protocol,
			SDK: "Example SDK 1.x", Fix: "discard up to the next newline and keep reading"},
	}
	target.SettleCauses()
	target.Limits = []reports.Limit{
		{Row: "stdio.max_line_bytes", Transport: "stdio", Unit: "bytes", Accepted: 10485759,
			Refused: new(int64(10485760)), Beyond: "exits", Reference: 16 << 20},
		{Row: "json_max_depth", Transport: "http", Unit: "count", Accepted: 100000, Reference: 64},
	}
	report.Stale = []reports.BaselineEntry{{Case: "jsonrpc/unknown-method", Transport: "stdio", Revision: "2025-11-25",
		Target: "node server.js", Verdict: reports.Fail, Aftermath: reports.Healthy, Observed: []string{"error -32603"},
		Reason: "answers -32603"}}
	return report
}

// hostileReport has text in every member that a target or a saved report can fill, under every verdict.
func hostileReport(text string) *reports.Report {
	report := reportOf()
	target := &report.Targets[0]
	report.Version, report.Config, report.Shard, target.Name, target.Implementation = text, text, text, text, text
	target.Package = text
	log := []reports.Line{{Direction: text, Text: text}}
	for _, verdict := range []reports.Verdict{reports.Pass, reports.Fail, reports.Warn, reports.Skip, reports.Blocked,
		reports.Error} {
		for _, known := range []string{"", text} {
			target.Results = append(target.Results, reports.Result{Case: text, Title: text, Kind: reports.Conformance,
				Clause: &reports.Clause{Level: text, Text: text, URL: text}, Transport: text, Revision: text,
				Verdict:   verdict,
				Aftermath: reports.Aftermath(text), Sent: text, Expected: text, Observed: text, Reference: text, Fix: text,
				Faults: []string{text, text}, NotKnown: text, Cause: text, Symptom: reports.Symptom(text),
				Reproduce: text, Supply: text, BlockedBy: text, Known: known, Stderr: text, Transcript: log, ReferenceTranscript: log,
				Tools: []reports.Tool{{Name: text}},
				Figures: []reports.Figure{{Measure: text, Subject: text, Row: text, Unit: text,
					Ceilings: []reports.Ceiling{{Host: text, Source: text}}}}})
		}
	}
	target.Causes = []reports.Cause{{ID: text, Title: text, Severity: reports.High, Layer: reports.Layer(text), SDK: text,
		Fix: text}}
	target.Limits = []reports.Limit{{Row: text, Transport: text, Unit: text, Refused: new(int64(1)), Beyond: text}}
	report.Targets = append(report.Targets, reports.Target{Name: "copy " + text, Results: target.Results[:1]},
		reports.Target{Name: text, Unreachable: text})
	report.Stale = []reports.BaselineEntry{{Case: text, Transport: text, Revision: text, Target: text,
		Verdict: reports.Fail, Reason: text}}
	return report
}
