package server

import (
	"fmt"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

// maxSingled is how many fields of a form are tried one by one.
const maxSingled = 4

// awkwardText is legal as any argument. None names a host, or climbs out of a folder.
type awkwardText struct{ name, text string }

var awkwardTexts = []awkwardText{
	{"an empty text", ""},
	{"Unicode", "Zoë 東京 שלום 🙂"},
	{"a long text", strings.Repeat("long-", 400)},
	{"braces", "{mcp_conform} {0} {{ }"},
	{"percent signs", "100% %s %(x)d %zz"},
	{"quotes and a backslash", `it's "a" \q (`},
}

// tryText gives the text to all the fields at once, and to each alone unless that was served.
// It returns the first answer that is wanted, or else the last one.
func (s *survey) tryText(f form, good filling, awkward awkwardText, wanted func(fetched) bool) (got fetched) {
	// An empty path may stand for the root of a file system.
	fields := keep(f.local(), func(f field) bool { return awkward.text != "" || !f.path && f.suffix == "" })
	if len(fields) > 1 {
		got = s.submit(f, good.with(awkward.text, fields...), awkward.name+" in each value")
		if got.Outcome == message.Served || got.lost() {
			return got
		}
	}
	for _, field := range spread(fields, maxSingled) {
		alone := s.submit(f, good.with(awkward.text, field), fmt.Sprintf("%s as %.40q", awkward.name, field.name))
		if wanted(alone) || alone.lost() {
			return alone
		}
		if !wanted(got) {
			got = alone
		}
	}
	return got
}

// expectAwkwardTaken makes one finding of all the texts that the form answers with a fault, and counts those it tried.
func (s *survey) expectAwkwardTaken(f form, good filling, isFault func(fetched) bool, advice string) (tried int) {
	var first fetched
	var others []string
	for _, awkward := range awkwardTexts {
		if s.over() {
			break
		}
		got := s.tryText(f, good, awkward, isFault)
		if got.method == "" {
			continue // No field takes this text.
		}
		tried++
		s.t.Expect(got.lost()).To(BeFalse(), "%s", got)
		if isFault(got) && first.method == "" {
			first = got
		} else if isFault(got) {
			others = append(others, awkward.name)
		}
	}
	if first.method != "" {
		s.t.Saw(first.Reply)
	}
	also := ""
	if len(others) > 0 {
		also = ", and likewise with " + strings.Join(others, ", ")
	}
	s.t.Prefer(first.method).To(BeEmpty(), "%s%s; %s", first, also, advice)
	return tried
}
