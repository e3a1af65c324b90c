package monitor

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

func breached(m *Monitor, revision message.Revision) (rules []Rule) {
	for rule := Framing; rule <= Stability; rule++ {
		if len(m.Breaches(rule, revision)) > 0 {
			rules = append(rules, rule)
		}
	}
	return rules
}

func TestTheRulesHoldInBothDirections(t *testing.T) {
	const legacy, modern = message.V20251125, message.V20260728
	for _, c := range []struct {
		from     Sender
		revision message.Revision
		text     string
		want     []Rule
	}{
		{Server, legacy, `{"jsonrpc":"2.0","id":1,"method":"roots/list"}`, nil},
		{Client, legacy, `{"jsonrpc":"2.0","id":1,"method":"roots/list"}`, []Rule{Direction}},
		{Server, legacy, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, []Rule{Direction}},
		{Server, modern, `{"jsonrpc":"2.0","id":1,"method":"anything"}`, []Rule{Direction}},
		{Client, legacy, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{}}`, []Rule{Shapes}},
		{Client, legacy, `{"id":1,"result":{}}`, []Rule{Envelope}},
		{Server, legacy, `{"jsonrpc":"2.0","id":1,"error":{"code":-32002,"message":""}}`, nil},
		{Server, modern, `{"jsonrpc":"2.0","id":1,"error":{"code":-32002,"message":""}}`, []Rule{ReservedCodes}},
	} {
		var m Monitor
		m.Tap(c.revision, "", 0).Message(c.from, c.revision, message.Parse([]byte(c.text)))
		NewWithT(t).Expect(breached(&m, c.revision)).To(Equal(c.want), "%s from the %s", c.text, c.from)
	}
}

func TestEachKindOfBreachIsKeptFromItsEarliestCase(t *testing.T) {
	const revision = message.V20251125
	var m Monitor
	m.Tap(revision, "late", 9).Noise([]byte("12:00:09 got request 9"), "12:00:09 got request 9")
	m.Tap(revision, "other", 5).Noise([]byte("Listening now"), "Listening now")
	m.Tap(revision, "early", 2).Noise([]byte("12:00:02 got request 2"), "12:00:02 got request 2")
	m.Tap(revision, "private", 7).Noise([]byte("Listening now"), "(13 bytes withheld)")
	Tap{}.Noise([]byte("during discovery"), "during discovery")
	NewWithT(t).Expect(m.Breaches(Framing, revision)).
		To(HaveExactElements(HaveField("Case", "early"), HaveField("Case", "other")))
}

func TestAShapeNamesItsToolAndWithholdsContent(t *testing.T) {
	const revision = message.V20251125
	var m Monitor
	tap := m.Tap(revision, "", 0)
	tap.Result(revision, "tools/list", message.JSON{Raw: []byte(`{"tools":[{"name":"find"}]}`)})
	tap.Result(revision, "resources/read", message.JSON{Raw: []byte(`{"contents":"my diary"}`)}.AsPrivate())
	NewWithT(t).Expect(m.Breaches(Shapes, revision)).
		To(HaveExactElements(HaveField("Text", HaveSuffix(`missing (in "find")`)),
			HaveField("Text", HaveSuffix("got a string that is withheld"))))
}

func TestProgressMustGrowOnOneStreamUnderOneRequest(t *testing.T) {
	const revision = message.V20251125
	var m Monitor
	var c Conversation
	report := func(stream int, value string) {
		m.Tap(revision, "", 0).Call(&c, revision, Stream{Number: stream}, message.Parse(
			[]byte(`{"method":"notifications/progress","params":{"progressToken":7,"progress":`+value+`}}`)))
	}
	c.GiveToken(message.JSON{Raw: []byte("7")})
	report(1, "0")
	report(1, "0.5")
	report(2, "0.25")
	c.GiveToken(message.JSON{Raw: []byte("7")})
	report(2, "0")
	NewWithT(t).Expect(breached(&m, revision)).To(BeEmpty())
	report(2, "0")
	NewWithT(t).Expect(m.Breaches(Progress, revision)).To(ConsistOf(HaveField("Text", "progress went from 0 to 0")))
}
