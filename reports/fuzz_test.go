package reports

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

func entriesOf(baseline *Baseline) (entries []BaselineEntry) {
	for _, entry := range baseline.entries {
		entries = append(entries, entry.BaselineEntry)
	}
	return entries
}

// A baseline that is taken keeps its entries when it is written again.
func FuzzParseBaseline(f *testing.F) {
	f.Add([]byte("# a\nformat: 1\nknown:\n  # b\n  - case: c/d # e\n    transport: HTTP\n    revision: 2025-11-25\n " +
		"   target: ' f'\n    verdict: warn\n    reason: &r |\n      g\n      h\n  - {case: i, reason: *r}\n"))
	f.Add([]byte("format: 1\nknown:\n- {case: a, aftermath: Exited, observed: &o [b, 'c: d'], reason: r}\n- {case: " +
		"e, observed: *o, reason: r}\n"))
	f.Add([]byte(`{"format": 1, "known": [{"case": "null", "reason": "a: #b"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		baseline, err := parseBaseline(data, nil)
		if err != nil {
			return
		}
		var written bytes.Buffer
		err = WriteBaseline(&written, &Report{}, baseline, false)
		again, readErr := parseBaseline(written.Bytes(), nil)
		if err != nil || readErr != nil {
			t.Fatalf("wrote %q (%v), which gives %v", written.Bytes(), err, readErr)
		}
		want, got := entriesOf(baseline), entriesOf(again)
		if len(got) != len(want) || slices.ContainsFunc(want, func(entry BaselineEntry) bool {
			return !slices.ContainsFunc(got, func(other BaselineEntry) bool { return reflect.DeepEqual(entry, other) })
		}) {
			t.Fatalf("%q became %q", want, got)
		}
	})
}

// A report that is taken can be written in each format, and its JSON is stable.
func FuzzParseReport(f *testing.F) {
	f.Add([]byte(
		`{"format":1,"targets":[{"name":"a","results":[{"case":"b","kind":"budget","verdict":"blocked","blockedBy":"b","transcript":[{"text":"\u001b"}]}],` +
			`"limits":[{"row":"c","unit":"ms","accepted":1,"refused":null}]}],"stale":[{"case":"d"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		report, err := parseReport(data)
		if err != nil {
			_ = placed(data, err)
			return
		}
		var first, second bytes.Buffer
		err = WriteJSON(&first, report)
		again, readErr := parseReport(first.Bytes())
		if err != nil || readErr != nil || WriteJSON(&second, again) != nil || !bytes.Equal(first.Bytes(), second.Bytes()) {
			t.Fatalf("wrote %s (%v, %v), and then %s", first.Bytes(), err, readErr, second.Bytes())
		}
		expectInertOutput(t, report)
	})
}

// Whatever a target says stays text in the terminal and in XML, and gives a baseline that accepts the finding.
func FuzzTargetText(f *testing.F) {
	for _, seed := range []string{"\x1b[2J\r\u202e", "]]></failure>\x00\xff\uFFFF", "- a: #b\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		report := &Report{Targets: []Target{{Name: text, Implementation: text,
			Results: []Result{{Case: "a", Kind: Conformance, Transport: "http",
				Verdict: Fail, Sent: text, Observed: text, Reproduce: text, Transcript: []Line{{Text: text}}}}}}}
		expectInertOutput(t, report)
		var written bytes.Buffer
		err := WriteBaseline(&written, report, nil, false)
		baseline, readErr := parseBaseline(written.Bytes(), nil)
		if err != nil || readErr != nil {
			t.Fatalf("wrote %q (%v), which gives %v", written.Bytes(), err, readErr)
		}
		if baseline.Apply(report, false); report.ExitCode(false) != 0 {
			t.Fatalf("%q does not accept the finding", written.Bytes())
		}
	})
}

func expectInertOutput(t *testing.T, report *Report) {
	var terminal, junit, sarif bytes.Buffer
	if err := errors.Join(WriteTerminal(&terminal, report, TerminalOptions{Verbose: true}),
		WriteJUnit(&junit, report, true),
		WriteSARIF(&sarif, report, true), WriteHTML(io.Discard, report, true),
		WriteMarkdown(io.Discard, report, true)); err != nil {
		t.Fatal(err)
	}
	if shown := terminal.String(); !utf8.ValidString(shown) ||
		strings.ContainsFunc(shown, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
		t.Fatalf("the terminal gets %q", shown)
	}
	if !jsontext.Value(sarif.Bytes()).IsValid() {
		t.Fatalf("the SARIF is malformed: %s", sarif.Bytes())
	}
	var err error
	for decoder := xml.NewDecoder(&junit); err == nil; {
		_, err = decoder.Token()
	}
	if !errors.Is(err, io.EOF) {
		t.Fatalf("the XML is malformed: %v", err)
	}
}
