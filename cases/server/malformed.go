package server

import (
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	fixUnreadable = "catch the parse error for that one message, answer -32700 if you like, and keep reading"
	fixInvalid    = "answer -32600 with the request's id, and keep reading"
)

var malformedCases = []harness.Case{
	{
		ID:    "malformed/not-json",
		Title: "Text that is not JSON costs only that message",
		Fix:   fixUnreadable,
		Needs: needs{Transports: common.OnJSON},
		Run: unreadable(func(string) []string {
			return []string{"this is not JSON", "Content-Length: 2", "\x00\x01\x02", "}"}
		}),
	},
	{
		ID:    "malformed/cut-off",
		Title: "A message that is cut off costs only that message",
		Fix:   fixUnreadable,
		Needs: needs{Transports: common.OnJSON},
		Run: func(t *harness.T) {
			unreadable(func(valid string) []string {
				cuts := []string{valid[:1], valid[:len(`{"jsonrpc":"2`)], valid[:len(valid)-1]}
				for range 3 {
					cuts = append(cuts, valid[:1+t.Rand().IntN(len(valid)-1)])
				}
				return cuts
			})(t)
		},
	},
	{
		ID:    "malformed/not-an-object",
		Title: "JSON that is no message costs only that message",
		Fix:   "check that the value is an object before reading its members, and keep reading",
		Needs: needs{Transports: common.OnJSON},
		Run:   unreadable(func(string) []string { return []string{"null", "42", `"text"`, "{}", "[]", "[null]"} }),
	},
	{
		ID:    "malformed/byte-order-mark",
		Title: "A byte-order mark before a message does no harm",
		Fix:   "skip the mark, or treat the message as a parse error, and keep reading",
		Needs: needs{Transports: common.OnJSON},
		Run:   harmless(func(valid string) []string { return []string{"\xef\xbb\xbf" + valid} }),
	},
	{
		ID:    "malformed/trailing-data",
		Title: "Text after the end of a message does no harm",
		Fix:   fixUnreadable,
		Needs: needs{Transports: common.OnJSON},
		Run:   harmless(func(valid string) []string { return []string{valid + " trailing"} }),
	},
	{
		ID:    "malformed/lax-json",
		Title: "Values that only lax parsers take do no harm",
		Fix:   fixUnreadable,
		Needs: needs{Transports: common.OnJSON},
		Run:   func(t *harness.T) { tossInputs(t, anyReply, inMeta(attacks.NotJSON)) },
	},
	{
		ID:    "malformed/bad-utf-8",
		Title: "Bytes that are not UTF-8 do no harm",
		Fix:   "read bytes, and decode each message by itself, so that a decoding error does not end the reader",
		Needs: needs{Transports: common.OnJSON},
		Run: func(t *harness.T) {
			// The answer helps to tell SDKs apart, so it is awaited even if a later one overtakes it.
			eachInput(t, inMeta(attacks.BadEncodings), func(build input) {
				s := t.Open()
				judgeSuspect(t, s.Try(build(s)), anyReply)
			})
		},
	},
	{
		ID:    "malformed/unclosed-nesting",
		Title: "100,000 brackets that never close cost only that message",
		Rows:  rows{limits.JSONMaxDepth},
		Fix:   "count open brackets before parsing, and refuse the message past a limit",
		Needs: needs{Transports: common.OnJSON, Once: true, Load: harness.HugeInput},
		Run: func(t *harness.T) {
			eachInput(t, []attacks.Container{attacks.Arrays, attacks.Objects}, func(container attacks.Container) {
				s := t.Open()
				r := s.Control()
				before, _ := r.Pad()
				preferReply(t, requireAlive(t, s.Toss(r.Replace(container.Unclosed(before, 100_000)))), Not(BeServed()))
			})
		},
	},
	{
		ID:    "malformed/no-method",
		Title: "A request with no usable method is refused",
		Fix:   fixInvalid,
		Needs: needs{Transports: common.OnJSON, Ignorable: true},
		Run: func(t *harness.T) {
			preferEach(t, BeRefused(), withMember("method", "null", "42", `["ping"]`, `""`))
			// With no such member at all it may be taken for a response, which is not answered.
			tossInputs(t, Not(BeServed()), withMember("method", ""))
		},
	},
	{
		ID:    "malformed/wrong-version",
		Title: `A request whose "jsonrpc" is not "2.0" is refused`,
		Fix:   fixInvalid,
		Needs: needs{Transports: common.OnJSON, Ignorable: true},
		Run:   invalidMember("jsonrpc", `"1.0"`, "", "2.0", "null"),
	},
	{
		ID:    "malformed/scalar-params",
		Title: "A request whose params are a string or a number is refused",
		Fix:   fixInvalid,
		Needs: needs{Transports: common.OnJSON, Ignorable: true},
		Run:   invalidMember("params", `"text"`, "42"),
	},
	{
		ID:    "malformed/batch",
		Title: "A batch, which this revision does not have, does no harm",
		Fix:   "answer -32600 with a null id, and keep reading",
		Needs: needs{Transports: common.OnJSON, Since: message.V20250618},
		Run:   harmless(func(valid string) []string { return []string{"[" + valid + "]"} }),
	},
}

// tossEach sends, in place of a valid request, each text that build makes from it.
func tossEach(t *harness.T, build func(valid string) []string, wanted OmegaMatcher) {
	var inputs []input
	for i := range build(t.Open().Control().JSON()) {
		inputs = append(inputs, func(s *asclient.Session) *asclient.Request {
			r := s.Control()
			valid := r.JSON()
			text := build(valid)[i]
			if strings.Contains(text, valid) {
				r.Label = strings.NewReplacer(valid, "<a valid request>", "\xef\xbb\xbf", "<EF BB BF>").Replace(text)
			}
			return r.Replace(wire.Text(text))
		})
	}
	tossInputs(t, wanted, inputs)
}

// harmless is for input that a server may serve, refuse or ignore.
func harmless(build func(valid string) []string) func(*harness.T) {
	return func(t *harness.T) { tossEach(t, build, anyReply) }
}

// unreadable is for input with no request in it. A parse error is optional: without an id nobody is waiting for it.
func unreadable(build func(valid string) []string) func(*harness.T) {
	return func(t *harness.T) { tossEach(t, build, Not(BeServed())) }
}

// invalidMember is for requests whose id can be read, so that a client is waiting for the refusal.
func invalidMember(member string, values ...string) func(*harness.T) {
	return func(t *harness.T) { preferEach(t, BeRefused(), withMember(member, values...)) }
}
