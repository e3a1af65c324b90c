package authserver_test

import (
	"cmp"
	"os"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/authserver"
	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/auth"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const gateTimeout = 3 * time.Second

var asProvider = auth.Access{ActAsIssuer: "http://127.0.0.1:0"}

var controlSuffices = gate.Exemptions{
	{Why: "judges only the metadata, which is the discovery of authorization", Cases: []string{
		"auth-server/metadata*", "auth-server/https-endpoints", "auth-server/pkce-advertised", "auth-server/dpop/metadata"}},
}

func (m mutant) spec() target.Spec {
	binary, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return target.Local(wire.HTTP, binary, serveCommand, gate.Part{Name: m.name(), Declare: m.Declare}.Argument())
}

// optionsFor aims a run at an issuer, at the newest revision that the case admits, with all that the mutant sets
// other than its fault.
func (m mutant) optionsFor(issuer mutant, c harness.Case) harness.Options {
	revisions := message.Revisions()
	newest := slices.IndexFunc(revisions, func(r message.Revision) bool { return c.Needs.Admits(wire.HTTP, r) })
	issuer.Declare = m.Declare
	options := harness.Options{Role: harness.AuthServerRole, Target: issuer.spec(), Limits: m.Declare,
		Revisions: []message.Revision{revisions[newest]}, Parallel: 1, Timeout: gateTimeout, Patience: gateTimeout,
		Access: asProvider}
	if m.Options != nil {
		m.Options(&options)
	}
	return options
}

func describeGate() {
	g := gate.Gate{Suite: suiteName, Cases: authserver.Cases(), AtOnce: 4, ShortTimeout: gateTimeout / 4,
		ControlSuffices: controlSuffices}
	for _, m := range mutants {
		c := gate.Find(g.Cases, m.Case)
		g.Mutants = append(g.Mutants, gate.Mutant{Name: m.name(), Case: c.ID, Says: m.Says, Sent: m.Sent, Warns: m.Warns,
			Faulty: m.optionsFor(m, c), Twin: m.optionsFor(*cmp.Or(m.Twin, &pristine), c),
			ControlOnly: m.optionsFor(controlOnly, c)})
	}
	g.Describe()
}

func describeReference() {
	all := authserver.Cases()
	options := harness.Options{Role: harness.AuthServerRole, Target: pristine.spec(), Limits: limits.Reference(),
		Access: asProvider}
	gate.Reference{Cases: all,
		Runs: []gate.Run{{Name: "as an authorization server", Options: options, Cases: all}}}.Describe()
}

var _ = It("the mutants have names of their own, by which their processes find them", func() {
	seen := map[string]bool{}
	for _, m := range mutants {
		Expect(seen[m.name()]).To(BeFalse(), m.name())
		seen[m.name()] = true
	}
})
