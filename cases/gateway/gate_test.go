package gateway_test

import (
	"cmp"
	"os"
	"slices"
	"time"

	cases "github.com/mcp-conform/mcp-conform/cases/gateway"
	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/gateway"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const gateTimeout = 4 * time.Second

var mutants = slices.Concat(fidelityMutants, flowMutants, isolationMutants, upstreamMutants)

var controlSuffices = gate.Exemptions{
	{Why: "needs only plain calls", Cases: []string{"gateway/limits/latency", "gateway/isolation/token",
		"gateway/upstream/sessions-end", "gateway/upstream/restart"}},
	{Why: "a refusal is what it asks for", Cases: []string{"gateway/isolation/header-mismatch",
		"gateway/isolation/smuggled-line"}},
}

// options aim a run at the gateway, between these transports.
func (m mutant) options(front, behind wire.Transport) harness.Options {
	binary, err := os.Executable()
	if err != nil {
		panic(err)
	}
	upstream, mark := gateway.Options{Relay: []string{binary, relayCommand}}, gateway.CommandMark
	if behind != wire.Stdio {
		upstream.Transport, mark = behind, gateway.URLMark
	}
	return harness.Options{Role: harness.GatewayRole, Gateway: upstream,
		Target: target.Local(front, binary, serveCommand, m.name(), mark)}
}

func describeGate() {
	g := gate.Gate{Suite: suiteName, Cases: cases.Cases(), AtOnce: 6, ShortTimeout: gateTimeout / 4,
		ControlSuffices: controlSuffices}
	for _, m := range mutants {
		c := gate.Find(g.Cases, "gateway/"+m.Case)
		aimedAt := func(tested mutant) harness.Options {
			options := tested.options(cmp.Or(m.Front, wire.HTTP), cmp.Or(m.Behind, wire.HTTP))
			options.Revisions = []message.Revision{cmp.Or(m.Revision, max(c.Needs.Since, message.V20251125))}
			options.Parallel, options.Timeout = 1, gateTimeout
			return options
		}
		g.Mutants = append(g.Mutants, gate.Mutant{Name: m.name(), Case: c.ID, Says: m.Says, Sent: m.Sent, Warns: m.Warns,
			Faulty: aimedAt(m), Twin: aimedAt(pristine), ControlOnly: aimedAt(controlOnly)})
	}
	g.Describe()
}
