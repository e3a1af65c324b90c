package server_test

import (
	"cmp"
	"os"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases"
	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const gateTimeout = 3 * time.Second

func (m mutant) spec(transport wire.Transport) target.Spec {
	binary, err := os.Executable()
	must(err)
	return target.Local(transport, binary, serveCommand, gate.Part{Name: m.name(), Declare: m.Declare}.Argument())
}

// place returns the first part of the matrix that suits both the mutant and the case.
func (m mutant) place(c harness.Case) (wire.Transport, message.Revision) {
	for _, transport := range target.Transports() {
		for _, revision := range message.Revisions() {
			if c.Needs.Admits(transport, revision) && cmp.Or(m.On, transport) == transport && cmp.Or(m.At,
				revision) == revision {
				return transport, revision
			}
		}
	}
	panic(c.ID + " does not apply where " + m.name() + " runs")
}

func (m mutant) secure(c harness.Case) bool { return m.TLS || c.Needs.TLS }

// optionsFor aims a run at a server, with all that the mutant sets other than its fault.
func (m mutant) optionsFor(server mutant, c harness.Case) harness.Options {
	transport, revision := m.place(c)
	server.Declare = m.Declare
	options := harness.Options{Target: server.spec(transport), Revisions: []message.Revision{revision},
		Limits: m.Declare, Parallel: 1, Timeout: gateTimeout, Patience: gateTimeout}
	if m.secure(c) {
		options.Target = options.Target.OverTLS()
	}
	if m.Options != nil {
		m.Options(&options)
	}
	return options
}

// options aims a run at the mutant.
func (m mutant) options(c harness.Case) harness.Options {
	options := m.optionsFor(m, c)
	if m.Setting != nil {
		m.Setting(&options)
	}
	return options
}

var catalogue = sync.OnceValue(cases.Server)

func caseByID(id string) harness.Case { return gate.Find(catalogue(), id) }

func (m mutant) gated() gate.Mutant {
	c := caseByID(m.Case)
	return gate.Mutant{Name: m.name(), Case: c.ID, Says: m.Says, Sent: m.Sent, Warns: m.Warns, Faulty: m.options(c),
		Twin: m.optionsFor(*cmp.Or(m.Twin, &unmutated), c), ControlOnly: m.optionsFor(m.controlOnly(c), c)}
}

func describeGate() {
	g := gate.Gate{Suite: suiteName, Cases: catalogue(),
		AtOnce: 12, ShortTimeout: gateTimeout / 4, SurvivalOnly: survivalOnly, ControlSuffices: controlSuffices}
	for _, m := range mutants {
		if m.Case != "" {
			g.Mutants = append(g.Mutants, m.gated())
		}
	}
	g.Describe()
}

var _ = It("the mutants have names of their own, by which their processes find them", func() {
	seen := map[string]bool{}
	for _, m := range mutants {
		Expect(seen[m.name()]).To(BeFalse(), m.name())
		seen[m.name()] = true
	}
})
