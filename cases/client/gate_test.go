package client_test

import (
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	clientcases "github.com/mcp-conform/mcp-conform/cases/client"
	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const gateTimeout = 4 * time.Second

func (m mutant) on(transport wire.Transport) harness.Options {
	options := harness.Options{Role: harness.ClientRole, Target: target.Spec{Command: m.playing(playDriver)},
		Limits: m.Declare,
		Client: contract.Options{Transport: transport, Relay: self(playRelay)}, Parallel: 1, Timeout: gateTimeout,
		Patience: gateTimeout}
	if m.Official {
		options.Client.Contract = contract.Official
	}
	return options
}

// options aims a run at the mutant, on the first part of the matrix that suits both it and its case.
func (m mutant) options(c harness.Case) (options harness.Options) {
	on := m.On
	// On stdio, a case about a host's tools would start a process for each of its many servers.
	ofHost := c.Needs.Client.Demands == contract.ModelView
	if on == "" && (m.HTTP != nil || m.Official || ofHost && !m.shimmed()) {
		on = wire.HTTP
	}
	for _, transport := range slices.Backward(listen.Transports()) {
		for _, revision := range slices.Backward(message.Revisions()) {
			if c.Needs.Admits(transport, revision) && (on == "" || on == transport) && (m.At == "" || m.At == revision) {
				options = m.on(transport)
				options.Revisions = []message.Revision{revision}
			}
		}
	}
	if ofHost {
		asHost(&options)
	}
	if m.Options != nil {
		m.Options(&options)
	}
	return options
}

// optionsFor is options with another client in the mutant's place.
func (m mutant) optionsFor(other mutant, c harness.Case) harness.Options {
	options := m.options(c)
	other.Declare = m.Declare
	options.Target.Command = other.playing(playDriver)
	return options
}

var catalogue = sync.OnceValue(clientcases.Cases)

func caseByID(id string) harness.Case { return gate.Find(catalogue(), "client/"+id) }

func (m mutant) gated() gate.Mutant {
	c := caseByID(m.Case)
	faulty := m.options(c)
	return gate.Mutant{Name: m.name(), Case: c.ID, Says: m.Says, Sent: m.Sent, Warns: m.Warns, Faulty: faulty,
		Twin: m.optionsFor(unmutated, c), ControlOnly: m.optionsFor(controlOnlyFor(faulty.Client), c)}
}

func describeGate() {
	g := gate.Gate{Suite: suiteName, Cases: catalogue(), AtOnce: 12, ShortTimeout: gateTimeout / 10,
		SurvivalOnly: survivalOnly, ControlSuffices: controlSuffices}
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
