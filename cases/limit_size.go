package cases

import (
	"maps"
	"slices"
	"sync"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/search"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/reports"
)

// sizeLimit is the template for a row that bounds a size or a count. It yields limits/ROW/at, which needs a
// declared value, and limits/ROW/over, which enforces a declared value and otherwise searches for the target's own.
type sizeLimit struct {
	row limits.ID
	// variant ends the ids, where a row has several builders.
	variant string
	// what names the input, as in "a line".
	what  string
	needs needs
	// floor is an amount that any server takes, and ceiling the most to send: the byte budget if 0.
	floor, ceiling int
	// send sends an otherwise valid input that measures exactly n.
	send func(t *harness.T, n int) harness.Reply
	// taken matches the reply to an input within the limit; BeServed if nil.
	taken OmegaMatcher
	// refusal matches the row's behaviour, which refusalText words, as in "gets 413".
	refusal     OmegaMatcher
	refusalText string
	// excused matches what else is fine beyond a measured limit, besides any refusal and a lost connection.
	excused OmegaMatcher
	fix     string
}

func (l sizeLimit) cases() []harness.Case {
	if l.taken == nil {
		l.taken = BeServed()
	}
	l.needs.Once = true
	at := harness.Case{ID: limitID(l.row, "at", l.variant), Title: upperFirst(l.what) + " at the declared limit is served",
		Rows: rows{l.row}, Fix: "raise the limit, or declare the one that you have", Needs: l.needs, Run: l.atLimit}
	at.Needs.Declared = l.row
	over := harness.Case{ID: limitID(l.row, "over", l.variant), Title: upperFirst(l.what) + " over the limit is turned away, and the server goes on",
		Rows: rows{l.row}, Fix: l.fix, Needs: l.needs, Run: func(t *harness.T) {
			if t.Limits().Has(l.row) {
				l.overLimit(t)
			} else {
				l.measure(t)
			}
		}}
	return []harness.Case{at, over}
}

func upperFirst(text string) string { return string(text[0]&^0x20) + text[1:] }

func (l sizeLimit) format(n int) string { return l.row.Format(int64(n)) }

func (l sizeLimit) declared(t *harness.T) int {
	return common.Sendable(t, l.row, t.Limits().Int(l.row), l.floor, l.ceiling)
}

var matching sync.Mutex

// holds runs a matcher outside an assertion. Matchers such as And keep state, and lanes share these.
func holds(matcher OmegaMatcher, reply harness.Reply) bool {
	matching.Lock()
	defer matching.Unlock()
	matched, err := matcher.Match(reply)
	return matched && err == nil
}

func (l sizeLimit) atLimit(t *harness.T) {
	if reply := l.send(t, l.declared(t)); !holds(l.taken, reply) {
		t.Fail("%s", reply)
	}
}

func (l sizeLimit) overLimit(t *harness.T) {
	limit := l.declared(t)
	t.Expected("%s over the declared %s %s", upperFirst(l.what), l.format(limit), l.refusalText)
	exact := holds(l.taken, survive(t, l.send(t, limit)))
	reply := survive(t, l.send(t, limit+1))
	if !holds(l.refusal, reply) {
		t.Fail("%s", reply)
	}
	if exact {
		t.Measured(l.row, int64(limit), int64(limit+1), reply.Brief())
	}
}

// probe is one step of a search.
type probe struct {
	reply  harness.Reply
	health harness.Health
}

func (p probe) String() string {
	if p.health.Damaged() {
		return p.health.Detail
	}
	return p.reply.Brief()
}

func (l sizeLimit) measure(t *harness.T) {
	probes := map[int]probe{}
	accepted, refused := search.Measure(t, l.row, l.floor, l.ceiling, func(n int) search.Trial {
		p := probe{reply: l.send(t, n), health: t.Checkup()}
		probes[n] = p
		return search.Trial{Taken: holds(l.taken, p.reply), Damaged: p.health.Damaged(), Brief: p.String()}
	})
	beyond := probes[refused]
	switch {
	case accepted == 0:
		t.Skip("even %s of %s got %s, so there is no boundary to find", l.what, l.format(l.floor), beyond.reply)
	case refused == 0:
		t.Warn("no bound found: it was served")
		return
	}
	t.Sent("%s (%s was served)", beyond.reply.Request(), comma(accepted))
	if beyond.health.Damaged() {
		if far := probes[slices.Max(slices.Collect(maps.Keys(probes)))]; far.health.Aftermath == reports.Exited && far.health != beyond.health {
			t.Fail("%s; on %s, %s", beyond, far.reply.Request(), far)
		}
		t.Fail("%s; the request was left unanswered", beyond)
	}
	if l.excused == nil || !holds(l.excused, beyond.reply) {
		t.Prefer(beyond.reply).To(Or(BeRefused(), BeToolError(), HaveOutcome(harness.Closed)))
		preferNoServerFault(t, beyond.reply)
	}
	t.Observe("%s", beyond)
}
