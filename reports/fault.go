package reports

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	// maxFaultBytes keeps a fault, with every byte escaped, within what a baseline takes as a value.
	maxFaultBytes = 4000
	masked        = "***"
	ellipsis      = "…"
	// anyValue takes the place of what differs between runs.
	anyValue = "_"
	// maxCutShift is the most words by which two cuts of one text may differ, as after a longer id.
	maxCutShift = 12
)

// varying holds what differs between runs and is more than one word, or is known only by what precedes it.
var varying = []struct {
	pattern lazy.Pattern
	with    string
}{
	{lazy.Regexp(`(?i)(?:\b[a-z]:)?[\w.~/\\-]*[/\\](?:_?te?mp|var/folders|run/user)[/\\][^\s"',;:()…]*`), anyValue},
	{lazy.Regexp(`(?:\d{4}[-/]\d\d[-/]\d\d[T ]|(?:\w{3}, )?\d\d? \w{3} \d{4} )?` +
		`\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?`), anyValue},
	// An id keeps its quotes, since a string in place of a number is a fault of its own.
	{lazy.Regexp(`(` + idName + `\\?"?[:= ] ?\\?")[^"\\…]+`), "${1}" + anyValue},
	{lazy.Regexp(`(` + idName + `\\?"?[:= ] ?)[a-z]*[A-Z0-9_-][\w.+/=-]*`), "${1}" + anyValue},
	{lazy.Regexp(`(\pL)\.\d+\b`), "${1}." + anyValue},
	// The client cases give each skill a random name.
	{lazy.Regexp(`skill://s[a-z2-7]{8}\b`), "skill://" + anyValue},
}

const idName = `(?:\b(?:[iI]d|ID)|[a-z](?:Id|ID|_id)|progressToken|[cC]ursor)`

var (
	word     = lazy.Regexp(`-?[\pL\pN_*]+(?:[-.][\pL\pN_*]+|,\d{3}\b)*|[^\s\pZ]`)
	number   = lazy.Regexp(`^-?\d+(?:[-,.]\d+)*$`)
	quantity = lazy.Regexp(`^-?(?:\d+(?:[,.]\d+)*(?:[nµum]?s|m|h|[kKMGT]?i?B))+$`)
	unit     = lazy.Regexp(`^(?:[nµum]?s|[kKMGT]?i?B|(?:byte|second|minute)s?)$`)
	// telling matches a JSON-RPC error code or a revision, which need no word before them.
	telling    = lazy.Regexp(`^(?:-3\d{4}|\d{4}-\d\d-\d\d)$`)
	namesACode = lazy.Regexp(`(?i)(?:code|status|statuses|version)$` +
		`|^(?:error|errno|http|signal|mode|alert|jsonrpc|tool)$`)
	statusLine = lazy.Regexp(`^[1-5]\d\d (?:OK|[A-Z][a-z]{2,})$`)
	// random matches a UUID, an address, a digest, Base32, or a long word with digits all through it.
	random = lazy.Regexp(`(?i:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\b0x[\da-f]{6,}|\b[\da-f]{8,}\b)` +
		`|[A-Z2-7]{20,}|[a-z]-[A-Z2-7]{8,}\b|(?:[a-zA-Z]+\d+){3}[a-zA-Z\d]{4,}`)
)

// rawFaults returns each distinct thing that is wrong.
func (r *Result) rawFaults() []string {
	if len(r.Faults) == 0 {
		return []string{r.Observed}
	}
	return r.Faults
}

// faults returns them as the inert text that a baseline records.
func (r *Result) faults() []string {
	texts := slices.Clone(r.rawFaults())
	for i, text := range texts {
		texts[i] = cmp.Or(strings.TrimSpace(clip(strings.ToValidUTF8(text, "\uFFFD"), maxFaultBytes)), string(r.Verdict))
	}
	return texts
}

// gist is the words of a fault, without what differs between two runs of one faulty server.
type gist []string

func gistOf(fault string) gist {
	for _, part := range varying {
		fault = part.pattern().ReplaceAllString(fault, part.with)
	}
	words := word().FindAllString(fault, -1)
	var kept gist
	for i, text := range words {
		afterValue := len(kept) > 0 && kept[len(kept)-1] == anyValue
		switch {
		case text == ellipsis && len(kept) > 0:
			// The cut may have gone through the last word.
			kept[len(kept)-1] = ellipsis
		case number().MatchString(text) && isCode(kept, words[i:]):
			kept = append(kept, text)
		case number().MatchString(text) || quantity().MatchString(text):
			kept = append(kept, anyValue)
		case random().MatchString(text):
			kept = append(kept, withoutRandom(text))
		case afterValue && unit().MatchString(text):
		case afterValue:
			kept = append(kept, strings.TrimSuffix(text, "s"))
		default:
			kept = append(kept, text)
		}
	}
	return kept
}

// withoutRandom keeps the other names of a dotted path.
func withoutRandom(text string) string {
	names := strings.Split(text, ".")
	for i, name := range names {
		if random().MatchString(name) {
			names[i] = anyValue
		}
	}
	return strings.Join(names, ".")
}

// isCode reports whether the number that begins rest tells faults apart, as a status does and a count does not.
func isCode(before gist, rest []string) bool {
	if telling().MatchString(rest[0]) || len(rest) > 1 && statusLine().MatchString(rest[0]+" "+rest[1]) {
		return true
	}
	if len(before) > 0 && number().MatchString(before[len(before)-1]) {
		return true // It continues a list of codes.
	}
	for _, text := range slices.Backward(before) {
		if !slices.Contains([]string{`"`, `\`, ":", "=", "[", "/"}, text) {
			return namesACode().MatchString(text)
		}
	}
	return false
}

func (g gist) key() string { return strings.Join(g, " ") }

// agrees lets a masked word stand for any other, and a text be cut a little earlier or later.
func (g gist) agrees(other gist) bool {
	for len(g) > 0 && len(other) > 0 {
		if other[0] == ellipsis {
			g, other = other, g
		}
		skipped := 1
		if g[0] == ellipsis {
			if skipped = slices.Index(other, ellipsis) + 1; skipped == 0 {
				skipped = len(other) - len(g) + 1
			}
			if skipped < 0 || skipped > maxCutShift {
				return false
			}
		} else if g[0] != other[0] && !strings.Contains(g[0], masked) && !strings.Contains(other[0], masked) {
			return false
		}
		g, other = g[1:], other[skipped:]
	}
	return len(g) == len(other)
}

func gistsOf(faults []string) []gist {
	gists := make([]gist, len(faults))
	for i, fault := range faults {
		gists[i] = gistOf(Inert(fault))
	}
	return gists
}

// firstOutside returns the index of the first fault that is not among the known ones, or -1.
func firstOutside(faults, known []gist) int {
	exact := map[string]bool{}
	for _, fault := range known {
		exact[fault.key()] = true
	}
	return slices.IndexFunc(faults, func(fault gist) bool {
		return !exact[fault.key()] && !slices.ContainsFunc(known, fault.agrees)
	})
}
