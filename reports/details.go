package reports

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

const (
	referenceNotice     = `"Reference" is what mcp-conform's own implementation did in the same case.`
	maxFaultsShown      = 25
	maxStderrLines      = 16
	briefLines          = 4
	maxCasesNamed       = 3
	maxUnreachableLines = 20
)

var aftermathText = map[Aftermath]string{
	ConnectionLost: "the connection was lost",
	Unresponsive:   "the target stopped answering",
	Exited:         "the target exited",
}

// detail is one labelled text about a result. Each of its lines is inert.
type detail struct{ name, text string }

// indented puts the later lines of the text under its first.
func indented(text string, columns int) string {
	return strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", columns))
}

func (r *Result) name() string {
	return fmt.Sprintf("%s [%s]", label(r.Case), joinPresent(" ", label(r.Transport), label(r.Revision)))
}

func (r *Result) details() []detail {
	var lines []detail
	expected := cmp.Or(r.Expected, r.Title)
	if r.Title != expected {
		lines = append(lines, detail{"Checks", sentence(r.Title)})
	}
	lines = append(lines,
		detail{"Expected", sentence(expected)},
		detail{"Sent", sentence(r.Sent)},
		detail{"Observed", sentence(r.Observed)},
		detail{"Also", quoted(faultLines(r.furtherFaults(), maxFaultsShown))},
		detail{"Aftermath", aftermathText[r.Aftermath]},
		detail{"Baseline", sentence(r.NotKnown)},
		detail{"Stderr", quoted(lastLines(r.Stderr, maxStderrLines))},
		detail{"Blocked by", label(r.BlockedBy)},
		detail{"Reference", sentence(r.Reference)},
	)
	if r.Clause != nil {
		// Only a conformance case may be read as a breach of the text that it cites.
		if r.Kind == Conformance {
			lines = append(lines, detail{"Clause", label(r.Clause.Level) + ": " + sentence(r.Clause.Text)},
				detail{"No fail", sentence(r.Leniency)})
		}
		lines = append(lines, detail{"See", sentence(r.Clause.URL)})
	}
	lines = append(lines, detail{"Fix", sentence(r.Fix)}, detail{"Rerun", clip(r.Reproduce, maxCommandBytes)},
		detail{"Supply", sentence(r.Supply)})
	return present(lines)
}

func present(lines []detail) []detail {
	return slices.DeleteFunc(lines, func(line detail) bool { return line.text == "" })
}

// furtherFaults returns those that Observed does not give.
func (r *Result) furtherFaults() []string { return r.rawFaults()[1:] }

func faultLines(faults []string, most int) (lines []string) {
	for _, fault := range faults[:min(len(faults), most)] {
		lines = append(lines, sentence(fault))
	}
	if rest := len(faults) - len(lines); rest > 0 {
		lines = append(lines, counted(rest, "more fault")+" in the JSON report")
	}
	return lines
}

// lastLines returns the end of a target's output, as inert lines.
func lastLines(output string, most int) (lines []string) {
	for line := range strings.Lines(tail(output, most)) {
		lines = append(lines, sentence(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    ")))
	}
	return lines
}

// tail returns the last lines of a text.
func tail(text string, lines int) string {
	start := len(strings.TrimSuffix(text, "\n"))
	for range lines {
		if start = strings.LastIndexByte(text[:start], '\n'); start < 0 {
			return text
		}
	}
	return text[start+1:]
}

// quoted starts each line with a bar, since CI servers obey some markers at the start of a line.
func quoted(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "| " + strings.Join(lines, "\n| ")
}

func (l Line) describe() string {
	mark := " "
	if l.Deciding {
		mark = "▶"
	}
	return fmt.Sprintf("%s%6d ms  %-8s  %s", mark, l.AtMs, label(l.Direction), sentence(l.Text))
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

func joinPresent(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// allDetails adds what the finding kept from running, and why a baseline accepts it.
func (f *finding) allDetails() []detail {
	every := func(ids []string) string { return sentence(strings.Join(ids, ", ")) }
	return present(append(f.details(), detail{"Blocked", couldNotRun(caseIDs(f.blocked), every)},
		detail{"Known", sentence(f.Known)}))
}

func couldNotRun(ids []string, name func([]string) string) string {
	if len(ids) == 0 {
		return ""
	}
	return counted(len(ids), "other case") + " could not run: " + name(ids)
}

func firstIDs(ids []string) string {
	if len(ids) <= maxCasesNamed {
		return strings.Join(ids, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(ids[:maxCasesNamed], ", "), len(ids)-maxCasesNamed)
}

// whyUnreachable keeps the first line, which has the cause, and the last ones, which end the target's stderr.
func (t Target) whyUnreachable() (lines []string) {
	why := strings.TrimSpace(t.Unreachable)
	if end := tail(why, maxUnreachableLines); len(end) < len(why) {
		first, _, _ := strings.Cut(why, "\n")
		why = first + "\n…\n" + end
	}
	for line := range strings.SplitSeq(why, "\n") {
		lines = append(lines, sentence(line))
	}
	return lines
}

// link returns the clause's URL, if it is safe to follow. A saved report may hold anything there.
func (r *Result) link() string {
	if r.Clause == nil || len(r.Clause.URL) > maxTextBytes {
		return ""
	}
	parsed, err := url.Parse(r.Clause.URL)
	if err != nil || parsed.Scheme != "https" || Inert(r.Clause.URL) != r.Clause.URL {
		return ""
	}
	return parsed.String()
}
