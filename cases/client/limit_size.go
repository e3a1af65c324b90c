package client

import (
	"cmp"
	"strings"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/search"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/reports"
)

// sizeLimit is the template for a row that bounds a size or a count. It yields limits/ROW/at, which needs a
// declared value, and limits/ROW/over, which enforces a declared value and otherwise searches for the client's own.
type sizeLimit struct {
	row limits.ID
	// variant ends the ids, where a row has several builders.
	variant string
	// what names the input, as in "a line".
	what  string
	needs needs
	// floor is an amount that any client takes, and ceiling the most to send: the byte budget if 0.
	floor, ceiling int
	// capped says that the protocol itself allows no more than the ceiling, so that to take it is no finding.
	capped bool
	// allowance is what a client takes beyond the declared value.
	allowance int
	// endsConnection says that the row has the client give its connection up.
	endsConnection bool
	// send has the server send an otherwise valid input that measures exactly n.
	send func(t *harness.T, n int) probe
	// behaviour checks what the row prescribes for an input that was not taken. By default the order must fail.
	behaviour func(t *harness.T, p probe)
	fix       string
}

// probe is what came of one input.
type probe struct {
	taken  bool
	report harness.Report
	// outcome takes the place of the report's words, where those do not say whether the input was taken.
	outcome string
	// stage and requests are for a behaviour that looks at the wire: each request that got the input.
	stage    *harness.Stage
	requests []*inbound
	secure   *listen.TLS
	health   harness.Health
}

func delivered(report harness.Report) probe { return probe{taken: report.Delivered(), report: report} }

func (p probe) brief() string {
	if p.health.Damaged() {
		return p.health.Detail
	}
	return cmp.Or(p.outcome, p.report.Brief())
}

func (p probe) String() string { return cmp.Or(p.outcome, p.report.String()) }

func (l sizeLimit) cases() []harness.Case {
	subject := strings.ToUpper(l.what[:1]) + l.what[1:]
	l.needs.Once = true
	at := harness.Case{ID: limitID(l.row, "at", l.variant), Title: subject + " at the declared limit is taken", Rows: rows{l.row},
		Fix: "raise the limit, or declare the one that you have", Needs: l.needs, Run: l.atLimit}
	at.Needs.Declared = l.row
	over := harness.Case{ID: limitID(l.row, "over", l.variant), Title: subject + " over the limit is turned away, and the client goes on",
		Rows: rows{l.row}, Fix: l.fix, Needs: l.needs, Run: func(t *harness.T) {
			if t.Limits().Has(l.row) {
				l.overLimit(t)
			} else {
				l.measure(t)
			}
		}}
	return []harness.Case{at, over}
}

func (l sizeLimit) format(n int) string { return l.row.Format(int64(n)) }

func (l sizeLimit) try(t *harness.T, n int) probe {
	t.Sent("%s that measures %s", l.what, l.format(n))
	p := l.send(t, n)
	t.Observe("%s", p.brief())
	return p
}

func (l sizeLimit) declared(t *harness.T) int {
	return common.Sendable(t, l.row, t.Limits().Int(l.row)+l.allowance, l.floor, l.ceiling)
}

func (l sizeLimit) atLimit(t *harness.T) {
	if p := l.try(t, l.declared(t)); !p.taken {
		t.Fail("%s", p)
	}
}

func (l sizeLimit) overLimit(t *harness.T) {
	limit := l.declared(t)
	exact := l.try(t, limit).taken
	t.Checkup()
	p := l.try(t, limit+1)
	if p.taken || l.behaviour == nil && !p.report.Failed() {
		t.Fail("%s", p)
	}
	if exact {
		t.Measured(l.row, int64(limit), int64(limit+1), p.brief())
	}
	if l.behaviour != nil {
		l.behaviour(t, p)
	}
	if health := t.Checkup(); health.Aftermath == reports.ConnectionLost && !l.endsConnection {
		t.Fail("%s", health.Detail)
	}
}

func (l sizeLimit) measure(t *harness.T) {
	probes := map[int]probe{}
	accepted, refused := search.Measure(t, l.row, l.floor, l.ceiling, func(n int) search.Trial {
		p := l.try(t, n)
		p.health = t.Checkup()
		probes[n] = p
		return search.Trial{Taken: p.taken, Damaged: p.health.Damaged(), Brief: p.brief()}
	})
	beyond := probes[refused]
	switch {
	case accepted == 0:
		t.Skip("even with %s that measures %s, %s, so there is no boundary to find", l.what, l.format(l.floor), beyond)
	case refused == 0:
		if !l.capped {
			t.Warn("no bound found: %s", probes[accepted].brief())
		}
		return
	}
	t.Sent("%s that measures %s (%s was taken)", l.what, l.format(refused), l.format(accepted))
	switch {
	case beyond.health.Damaged():
		t.Fail("%s", beyond.brief())
	case !beyond.report.Concluded():
		t.Warn("%s", beyond.report.Brief())
	case beyond.outcome != "" && beyond.report.Succeeded() && l.behaviour == nil:
		t.Warn("%s", beyond)
	case beyond.health.Aftermath == reports.ConnectionLost && !l.endsConnection:
		t.Warn("%s, and more than that call failed: %s", beyond, beyond.health.Detail)
	}
	t.Observe("%s", beyond.brief())
}
