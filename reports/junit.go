package reports

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

type junitTotals struct {
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitRun struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitTotals
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitTotals
	Skipped   int         `xml:"skipped,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
	Output    string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes one test suite for each target, one for a lock, and one more if the run is partial, judged nothing
// or has stale baseline entries. With strict, a warning is a failure.
func WriteJUnit(w io.Writer, report *Report, strict bool) error {
	report = report.shown(strict)
	run := junitRun{Name: "mcp-conform", junitTotals: junitTotals{Time: seconds(report.DurationMs)}}
	if report.Partial {
		run.Name += " (partial run)"
	}
	if report.Extract != "" {
		run.Name += " (extract)"
	}
	classes := uniqueNames{}
	for _, target := range report.Targets {
		// Jenkins splits a classname into package and class at its last dot.
		class := classes.take(strings.ReplaceAll(label(target.Name), ".", "_"))
		suite := targetSuite(target, class, report.gate(strict))
		if suite.Output = strings.Join(report.extractHead(target), "\n"); report.Extract != "" {
			for i, result := range target.Results {
				suite.Cases[i].Output += strings.Join(logLines(result.Transcript), "\n")
			}
		}
		run.add(report, suite)
	}
	for _, suite := range []junitSuite{lockSuite(report), runSuite(report)} {
		if len(suite.Cases) > 0 {
			run.add(report, suite)
		}
	}
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	if err := encoder.Encode(run); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func (run *junitRun) add(report *Report, suite junitSuite) {
	suite.Timestamp = report.Started.UTC().Format("2006-01-02T15:04:05")
	suite.Tests = len(suite.Cases)
	// CI servers keep only one test of each name.
	names := uniqueNames{}
	for i, test := range suite.Cases {
		suite.Cases[i].Name = names.take(test.Name)
		switch {
		case test.Failure != nil:
			suite.Failures++
		case test.Error != nil:
			suite.Errors++
		case test.Skipped != nil:
			suite.Skipped++
		}
	}
	run.Tests += suite.Tests
	run.Failures += suite.Failures
	run.Errors += suite.Errors
	run.Suites = append(run.Suites, suite)
}

func targetSuite(target Target, class string, g gate) junitSuite {
	suite := junitSuite{Name: label(target.Name)}
	var durationMs int64
	causes := map[string]Cause{}
	for _, cause := range target.Causes {
		causes[cause.ID] = cause
	}
	for _, result := range target.Results {
		durationMs += result.DurationMs
		suite.Cases = append(suite.Cases, resultCase(&result, causes[result.Cause], class, g))
	}
	if target.Unreachable != "" {
		why := target.whyUnreachable()
		suite.Cases = append(suite.Cases,
			junitCase{Class: class + ".run", Name: "the target can be tested", Time: seconds(0),
				Error: &junitMessage{why[0], "unreachable", strings.Join(why, "\n| ")}})
	}
	suite.Time = seconds(durationMs)
	return suite
}

func resultCase(result *Result, cause Cause, class string, g gate) junitCase {
	test := junitCase{
		Class: class + "." + label(result.Kind),
		Name:  result.name(),
		Time:  seconds(result.DurationMs),
	}
	message := &junitMessage{cmp.Or(sentence(result.Observed), label(result.Verdict)), label(result.Verdict),
		junitText(result, cause)}
	switch {
	case result.Verdict == Pass:
	case result.Verdict == Skip:
		test.Skipped = &junitMessage{Message: message.Message}
	case result.HasCause() && !g.fails(result):
		test.Output = message.Text
	case result.column() == knownColumn:
		test.Skipped = &junitMessage{Message: "known " + message.Type + ": " + sentence(result.Known)}
		test.Output = message.Text
	case result.Verdict == Fail || result.Verdict == Warn:
		test.Failure = message
	default:
		test.Error = message
	}
	return test
}

func junitText(result *Result, cause Cause) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s (%s)\n", strings.ToUpper(label(result.Verdict)), label(result.Kind))
	if cause.ID != "" {
		p := problem{Cause: cause}
		fmt.Fprintf(&text, "Cause: %s [%s]\n", sentence(p.Title),
			joinPresent(" · ", label(p.Severity), p.whose(), label(p.ID)))
	}
	for _, line := range result.details() {
		fmt.Fprintf(&text, "%s: %s\n", line.name, line.text)
	}
	if result.Known != "" {
		fmt.Fprintf(&text, "Known: %s\n", sentence(result.Known))
	}
	if result.down() {
		text.WriteString(downNotice + "\n")
	}
	// Jenkins and GitLab attach to a test any file that its output names in this way.
	return strings.ReplaceAll(text.String(), "[[ATTACHMENT|", "[ [ATTACHMENT|")
}

// runSuite holds what fails a run without being a result, so that a CI server's view agrees with the exit code.
func runSuite(report *Report) junitSuite {
	suite := junitSuite{Name: "mcp-conform", junitTotals: junitTotals{Time: seconds(0)}}
	if report.Partial {
		suite.Cases = append(suite.Cases, junitCase{Class: "mcp-conform.run", Name: "the run is complete", Time: seconds(0),
			Error: &junitMessage{partialNotice, "partial", partialNotice}})
	}
	if !report.Judged() {
		suite.Cases = append(suite.Cases, junitCase{Class: "mcp-conform.run", Name: "something is judged", Time: seconds(0),
			Error: &junitMessage{unjudgedNotice, "unjudged", unjudgedNotice}})
	}
	for _, entry := range report.Stale {
		suite.Cases = append(suite.Cases, junitCase{Class: "mcp-conform.baseline", Name: entry.describe(), Time: seconds(0),
			Failure: &junitMessage{staleNotice, "stale", staleNotice + "\nReason given: " + sentence(entry.Reason)}})
	}
	return suite
}

func seconds(ms int64) string { return fmt.Sprintf("%.3f", float64(ms)/1000) }
