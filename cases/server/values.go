package server

import (
	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
)

const fixOddValue = "serve the request or answer it with an error; its sender is waiting"

var valueCases = []harness.Case{
	{
		ID:    "values/lone-surrogate",
		Title: "A request with half a surrogate pair in a string is answered",
		Fix:   fixOddValue,
		Needs: needs{Transports: common.OnJSON},
		Run:   answersValues(attacks.LoneSurrogates),
	},
	{
		ID:    "values/odd-numbers",
		Title: "A request with a number that fits no machine type is answered",
		Fix:   fixOddValue,
		Needs: needs{Transports: common.OnJSON},
		Run:   answersValues(attacks.OddNumbers),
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
	return func(t *harness.T) {
		var inputs []func(*asclient.Session) *asclient.Request
		for _, sample := range samples {
			inputs = append(inputs, func(s *asclient.Session) *asclient.Request {
				return withValue(s, sample.Name, sample.Text)
			})
		}
		preferEach(t, BeAnswered(), inputs)
	}
}
