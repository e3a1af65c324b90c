package server

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

const (
	// maxNearMissBytes keeps a URI small enough to be mirrored in a header.
	maxNearMissBytes = 4 * kib
	maxNearMisses    = 100
	firstRepeats     = 4
	// These are times beyond that of the shortest URI. From the first the steps get small, the second may be a
	// finding, and at the third the URI stops growing.
	noticeableMatch, slowMatch, longestMatch = 10 * time.Millisecond, 250 * time.Millisecond, 2 * time.Second
	// steepGrowth is more than a time can gain from twice the input, if it grows in step with that.
	steepGrowth = 3
)

var templateTimeCase = harness.Case{
	ID:    "listed/template-time",
	Title: "The time to match a URI against a listed template does not explode",
	Fix:   "match templates without backtracking, as a newer SDK may; put a literal that no value holds between variables",
	Needs: needs{Capability: []string{"resources"}, Once: true, Transports: common.OnJSON, Load: harness.HugeInput},
	Run: func(t *harness.T) {
		s, misses := newSurvey(t), nearMisses(requireTemplates(t))
		if len(misses) == 0 {
			t.Skip("no template that could be tried has a variable")
		}
		exploded, settled := map[string]bool{}, 0
		tryListed(s, misses, func(miss nearMiss) {
			if exploded[miss.String()] {
				return
			}
			growth := s.grow(miss)
			if exploded[miss.String()] = growth == explosive; growth == steady {
				settled++
			}
			t.Expect(growth).NotTo(Equal(explosive), "the time to match %s explodes: a URI that repeats %q and then "+
				"goes wrong takes over %s, many times as long as half of it, or as another URI of its length",
				miss, miss.unit, slowMatch)
		})
		if settled < len(misses) {
			t.Skip("the answers were too slow or too uneven to settle %d of %d series of URIs; pass a longer --patience",
				len(misses)-settled, len(misses))
		}
		t.Observe("no steep growth in %d series of URIs of up to %s bytes", settled, common.Comma(maxNearMissBytes))
	},
}

// nearMiss is a series of URIs that fit a template in ever more ways, up to an end that does not fit.
type nearMiss struct {
	listedTemplate
	head, unit, end string
	// ambiguous is set if the template itself leaves open where a value ends.
	ambiguous bool
}

func (m nearMiss) uri(repeats int) string { return m.head + strings.Repeat(m.unit, repeats) + m.end }

// nearMisses puts the ambiguous ones first, for a server that is too slow for all.
func nearMisses(templates []listedTemplate) (misses []nearMiss) {
	for _, template := range templates {
		plain, head := filling{}, ""
		for _, f := range template.fields() {
			plain = plain.with("a", f)
		}
		for i, e := range template.expressions[:min(len(template.expressions), maxNearMisses)] {
			start := head + e.before + e.opening()
			if e.named() {
				start += e.variables[0].name + "="
			}
			for _, separator := range template.separatorsAt(i) {
				miss := nearMiss{listedTemplate: template, head: start + "a", unit: separator + "a", end: invalidTLD + "/,&",
					ambiguous: separator != "" || i+1 < len(template.expressions)}
				if (e.inAuthority || e.reserved()) && strings.ContainsAny(separator, "/?#:") {
					miss.head += invalidTLD // A host would end at the first separator.
				}
				misses = append(misses, miss)
			}
			head += e.before + e.expand(plain)
		}
	}
	misses = slices.Concat(keep(misses, func(m nearMiss) bool { return m.ambiguous }),
		keep(misses, func(m nearMiss) bool { return !m.ambiguous }))
	return misses[:min(len(misses), maxNearMisses)]
}

// separatorsAt returns what a matcher may take either for a part of that expression's value or for its end.
func (u uriTemplate) separatorsAt(index int) (separators []string) {
	e := u.expressions[index]
	if len(e.variables) > 1 || e.variables[0].exploded {
		separators = append(separators, ",", e.separator())
	}
	if index+1 == len(u.expressions) {
		separators = append(separators, "")
	} else if next := u.expressions[index+1]; e.reserved() || !strings.Contains(next.before+next.opening(), "/") {
		separators = append(separators, next.before+next.opening())
	}
	if e.reserved() {
		separators = append(separators, "/")
	}
	slices.Sort(separators)
	return keep(slices.Compact(separators), staysInside)
}

// matchGrowth is how the time for a series of URIs has grown.
type matchGrowth int

const (
	unsettled matchGrowth = iota
	steady
	explosive
)

// grow lengthens the URI in steps that are small enough for no single one to wedge the server.
func (s *survey) grow(miss nearMiss) matchGrowth {
	base := min(s.timeOf(miss, miss.uri(1)), s.timeOf(miss, miss.uri(1)))
	for repeats := firstRepeats; len(miss.uri(repeats)) <= maxNearMissBytes; {
		if s.over() {
			return unsettled
		}
		extra := s.timeOf(miss, miss.uri(repeats)) - base
		if extra >= noticeableMatch {
			// A busy machine delays one request, and a costly match each.
			extra = min(extra, s.timeOf(miss, miss.uri(repeats))-base)
		}
		if extra >= slowMatch && s.outgrowsControls(miss, repeats, base) {
			return explosive
		}
		if extra >= longestMatch {
			return unsettled
		}
		repeats += miss.step(repeats, extra)
	}
	return steady
}

// step allows for a time that doubles with each byte, until the URI is too long for that to have gone unseen.
func (m nearMiss) step(repeats int, extra time.Duration) int {
	switch {
	case extra >= noticeableMatch:
		return max(1, repeats/12)
	case repeats < 32:
		return max(1, 4/len(m.unit))
	case repeats < 128:
		return repeats / 6
	}
	return repeats
}

// outgrowsControls holds the best time of the URI against the worst of its controls, taken in turn with it, so that
// load on the machine speaks for the server.
func (s *survey) outgrowsControls(miss nearMiss, repeats int, base time.Duration) bool {
	uri, elsewhere := miss.uri(repeats), "mcp-conform://"+nowhere+"/"
	elsewhere += strings.Repeat("a", max(0, len(uri)-len(elsewhere)))
	var best, control time.Duration
	for range 2 {
		control = max(control, s.timeOf(miss, elsewhere)-base, s.timeOf(miss, miss.uri(repeats/2))-base)
		took := s.timeOf(miss, uri) - base
		if best = min(cmp.Or(best, took), took); best < slowMatch || best < steepGrowth*control {
			return false
		}
	}
	s.t.Transcribe(verdict.Note, fmt.Sprintf("%d repeats in %d bytes added at least %s, and the controls at most %s",
		repeats, len(uri), best.Round(time.Millisecond), control.Round(time.Millisecond)))
	return true
}

func (s *survey) timeOf(miss nearMiss, uri string) time.Duration {
	got := s.fetch(query{method: "resources/read", params: object{"uri": uri}, item: miss.String(),
		input: fmt.Sprintf("a URI that repeats %q", miss.unit)})
	s.t.Expect(got.lost()).To(BeFalse(), "%s", got)
	return got.Elapsed
}
