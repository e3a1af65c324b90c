package reports

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// WriteJSON writes the report in the form that report.schema.json describes. Bytes that are not UTF-8 become U+FFFD.
func WriteJSON(w io.Writer, report *Report) error {
	stamped := *report
	stamped.Format = Format
	if err := json.MarshalWrite(w, &stamped, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

// ReadJSON reads a report of at most 128 MiB, with a bounded number of items. It ignores members that it does not know.
func ReadJSON(path string) (*Report, error) {
	var report *Report
	err := ReadDocument(path, maxReportBytes, func(data []byte) (err error) {
		report, err = parseReport(data)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("report %s: %w", path, err)
	}
	return report, nil
}

// ReadDocument gives the JSON of a file to a parser, and adds the line to what that finds wrong.
func ReadDocument(path string, maxBytes int64, parse func(data []byte) error) error {
	data, err := readText(path, maxBytes)
	if err != nil {
		return err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return errors.New("it is empty")
	}
	return placed(data, parse(data))
}

// CheckFormat comes before a document is decoded, since a later format may give other types to its members.
func CheckFormat(data []byte, supported int) error {
	var head struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	return checkFormat(head.Format, supported)
}

func parseReport(data []byte) (*Report, error) {
	if err := checkSize(data); err != nil {
		return nil, err
	}
	if err := CheckFormat(data, Format); err != nil {
		return nil, err
	}
	var report Report
	if err := json.Unmarshal(data, &report, json.WithUnmarshalers(json.JoinUnmarshalers(json.UnmarshalFromFunc(readResult),
		json.UnmarshalFromFunc(readSeverity)))); err != nil {
		return nil, err
	}
	if report.Targets == nil {
		return nil, errors.New(`it has no "targets"`)
	}
	return &report, nil
}

// readResult refuses a result that no total would count, as that would hide a failure.
func readResult(decoder *jsontext.Decoder, result *Result) error {
	type members Result
	if err := json.UnmarshalDecode(decoder, (*members)(result)); err != nil {
		return err
	}
	if !slices.Contains(worstFirst, result.Verdict) {
		return fmt.Errorf("the verdict %.40q is none of %v", result.Verdict, worstFirst)
	}
	if !slices.Contains(kinds, result.Kind) {
		return fmt.Errorf("the kind %.40q is none of %v", result.Kind, kinds)
	}
	if len(result.Faults) > maxFaults {
		return tooMany("faults", maxFaults)
	}
	if result.down() {
		result.Known = "" // Earlier releases let a baseline accept it.
	}
	if result.HasCause() && result.Cause == "" && result.Symptom == "" {
		result.Symptom = earlierSymptom(result)
	}
	return nil
}

// earlierSymptom recovers it from the words of the releases that did not record it.
func earlierSymptom(result *Result) Symptom {
	says := func(words string) bool { return strings.HasPrefix(result.Observed, words) }
	switch {
	case result.Verdict == Fail && result.Aftermath == Unresponsive:
		return Hang
	case result.Verdict == Fail && result.Aftermath == Exited && strings.Contains(result.Observed, "the process "):
		return Exit
	case says("no bound found"):
		return NoBound
	case says("no response"):
		return Silence
	case says("HTTP 500") || says("error -32603"):
		return InternalError
	case says("a result"):
		return Served
	}
	return ""
}

// readSeverity refuses one that --fail-on could not place.
func readSeverity(decoder *jsontext.Decoder, severity *Severity) (err error) {
	var name string
	if err = json.UnmarshalDecode(decoder, &name); err == nil {
		*severity, err = ParseSeverity(name)
	}
	return err
}

func checkFormat(found, supported int) error {
	switch {
	case found > supported:
		return fmt.Errorf("it has format %d, and this release reads format %d; use a newer mcp-conform", found, supported)
	case found < 1:
		return fmt.Errorf(`want a "format" of %d at the top level`, supported)
	}
	return nil
}

// placed restates a decoding error with its line, and without the names of Go types.
func placed(data []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n")) }
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("line %d: not valid JSON: %w", line(syntax.ByteOffset), syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	cause := semantic.Err
	if cause == nil {
		cause = errors.New("the value has the wrong type")
	}
	return fmt.Errorf("%s: %w",
		joinPresent(", at ", fmt.Sprint("line ", line(semantic.ByteOffset)), label(semantic.JSONPointer)), cause)
}
