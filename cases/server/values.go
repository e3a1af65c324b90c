package server

import (
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	fixOddValue = "serve the request or answer it with an error; its sender is waiting"
	// longDigits is past the 4,300 that Python converts, and hugeDigits within the 1 MiB that most proxies let through.
	longDigits, hugeDigits = 5000, 1_000_000
)

var valueCases = []harness.Case{
	{
		ID:    "values/lone-surrogate",
		Title: "A request with half a surrogate pair in a string is answered",
		Fix:   fixOddValue,
		Needs: needs{Transports: common.OnJSON, Ignorable: true},
		Run:   answersValues(attacks.LoneSurrogates),
	},
	{
		ID:    "values/odd-numbers",
		Title: "A request with a number that fits no machine type is answered",
		Fix:   fixOddValue,
		Needs: needs{Transports: common.OnJSON, Ignorable: true},
		Run:   answersValues(attacks.OddNumbers),
	},
	{
		ID:    "values/long-numbers",
		Title: "A request with a number of 5,000 digits is answered",
		Fix:   "catch what the parser throws at a number with thousands of digits; " + fixOddValue,
		Needs: needs{Transports: common.OnJSON, Once: true, Ignorable: true},
		Run:   answersValues(attacks.LongNumbers(longDigits)),
	},
	{
		ID:    "values/huge-numbers",
		Title: "A number of 1,000,000 digits costs about as much time as a string of that length",
		Fix:   "bound the digits of a number before converting it, since that takes quadratic time",
		Needs: needs{Transports: common.OnJSON, Once: true, Load: harness.HugeInput},
		Run:   readsHugeNumbers,
	},
	{
		ID:    "values/odd-keys",
		Title: "A request with keys such as __proto__ is answered, and changes nothing",
		Fix:   "do not merge parsed objects into others; " + fixOddValue,
		Needs: needs{Transports: common.OnJSON},
		Run:   answersValues(attacks.OddKeys),
	},
	{
		ID:    "values/unicode",
		Title: "A request is served whatever well-formed text it holds",
		Clause: &clause{Level: must, Text: "A JSON string may hold any Unicode character.",
			Where: "https://www.rfc-editor.org/rfc/rfc8259#section-7"},
		Fix: "read the input as UTF-8, and split it at LF only, not at other Unicode line separators",
		Run: func(t *harness.T) {
			s := t.Open()
			r := s.Control()
			r.Meta["org.mcp-conform/text"] = append(attacks.OddText(t.Rand(), 40), "\u0085\u2028\u2029", `]}"\`)
			r.Label = "a request with strings from all over Unicode in _meta, U+2028 among them"
			t.Expect(s.Do(r)).To(BeServed())
		},
	},
}

func answersValues(samples []attacks.Sample) func(*harness.T) {
	return func(t *harness.T) { preferEach(t, BeAnswered(), inMeta(samples)) }
}

// readsHugeNumbers holds the time that each number takes against that of a string of the same length.
func readsHugeNumbers(t *harness.T) {
	s := t.Open()
	text := s.Try(withValue(s, "a string of 1,000,000 digits", `"`+strings.Repeat("7", hugeDigits)+`"`))
	if text.Outcome != message.Served {
		t.Skip("a string of that length got %s, so the number would not be parsed either", text)
	}
	allowed := 5 * max(text.Elapsed, t.Quiet())
	numbers := attacks.LongNumbers(hugeDigits)
	eachInput(t, append(inMeta(numbers), asID(numbers[:1])...), func(build input) {
		var reply message.Reply
		slow := func() bool {
			s := t.Open()
			reply = requireAlive(t, s.Toss(build(s)))
			return reply.Elapsed > allowed
		}
		if !slow() {
			return
		}
		// Once may be the fault of a busy machine.
		t.Prefer(slow()).To(BeFalse(), "it took seconds, twice, and over five times as long as a string "+
			"of that length%s", laterInput(t, reply))
	})
	t.Observe("none took much longer than a string of that length")
}
