package harness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/auth"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const noSmallLimits = "needs a launched target that applies small limits from " + limits.EnvVar + "; see docs/fixtures.md"

// Load is a set of the ways in which a case is heavy. A case with any of them runs only where load is allowed.
type Load int

// The kinds of load.
const (
	// HugeInput is up to the byte budget in one message.
	HugeInput Load = 1 << iota
	// ManyConnections is up to MaxConnections at once.
	ManyConnections
	// Flood is up to MaxRequests requests or frames with no pause.
	Flood
	// SlowInput is a wait of up to the patience. Such a case does not share a target with other load.
	SlowInput
	// Records is up to MaxRecords clients, codes or tokens that an authorization server has to keep.
	Records
)

// The budget of one attack. Options.ByteBudget can raise the first.
const (
	MaxInputBytes  = 64 << 20
	MaxConnections = 1100
	MaxRequests    = 10_000
	MaxRecords     = 1000
)

// Needs says where a case applies. It is data, so that every skip can be explained without running the case.
type Needs struct {
	// Transports, Since and Until bound the matrix. Outside it a case has no result, not even a skip.
	Transports   []wire.Transport
	Since, Until message.Revision
	// Once runs the case at only the newest revision of the run that it admits, where the revision cannot matter.
	Once bool

	// Capability is a path into the server's capabilities, such as {"resources", "subscribe"}.
	Capability []string
	// Tools, Prompts and Resources are fixtures, by exact name or URI.
	Tools, Prompts, Resources []string
	// Called needs tools that the user named with --call.
	Called bool
	// Session needs a server that gives out session ids.
	Session bool
	// TLS needs an endpoint with TLS.
	TLS bool
	// Auth needs a protected server, or credentials for one.
	Auth auth.Need
	// EvenLockedOut also runs the case on a server that demands a token which the run lacks.
	EvenLockedOut bool
	// CanShare marks a case that sends only valid requests and then mostly waits, so that it can share a server with
	// others.
	CanShare bool
	// Ignorable marks a case that sends only small input in its own session, and waits to see whether that is ignored.
	// Such cases can share one quiet period.
	Ignorable bool
	// First marks a case that times the target, and so runs before other cases load the machine.
	First bool
	// Connects marks a case that begins with a new connection, which on stdio is a new process.
	Connects bool
	// Listed marks a case that can be judged on what discovery has listed. In an inspection it gets no connection.
	Listed bool
	// Launched needs a target that the harness starts itself.
	Launched bool
	// Declared needs a value for that row from --limits.
	Declared limits.ID
	// SmallLimits are those that the target must be launched with.
	SmallLimits limits.Values
	Load        Load

	Client contract.Needs
}

// Admits reports whether a transport and revision lie in the case's matrix.
func (n Needs) Admits(transport wire.Transport, revision message.Revision) bool {
	return (n.Transports == nil || slices.Contains(n.Transports, transport)) &&
		revision >= n.Since && (n.Until == "" || revision <= n.Until)
}

// unmetUnder returns the reason that the options alone rule a case out, with the way to enable it, or "".
func (n Needs) unmetUnder(options Options, declared limits.Values) string {
	var offLimits []string
	if n.Load != 0 && options.Role != ClientRole {
		offLimits = options.Target.OffLimits()
	}
	switch {
	case options.Client.Unmet(n.Client) != "":
		return options.Client.Unmet(n.Client)
	case n.Load != 0 && options.NoLoad != "":
		return options.NoLoad
	case len(offLimits) > 0:
		return "sends load, " + WhyNoLoad(options.Target)
	case n.TLS && !options.Target.Secure():
		return "needs TLS; give the URL of a TLS endpoint"
	case n.Launched && !options.Target.Launched():
		return "needs to watch the process; put the command that starts it after --"
	case n.Called && len(options.Call) == 0 && !options.CallReadOnly:
		return "calls a real tool; name one that is safe to call with --call NAME, or pass --call-read-only"
	case n.Declared != "" && !declared.Has(n.Declared):
		return "needs the limit to be declared; pass --limits FILE or --limits reference"
	case len(n.SmallLimits.IDs()) > 0 && !options.Target.Launched():
		return noSmallLimits
	}
	return n.Auth.Unmet(options.Access, options.Target)
}

// WhyNoLoad says what keeps load from a target that has hosts which are off limits, and how to allow it.
func WhyNoLoad(spec target.Spec) string {
	hosts := strings.Join(spec.OffLimits(), ",")
	if spec.Loopback() {
		return "which the command may pass on to a host that it names; if that is yours, pass --allow-load " + hosts
	}
	return "which would go to a host that is not loopback; if the server is yours, pass --allow-load " + hosts
}

func (n Needs) unmetBy(profile *asclient.Profile) string {
	missing := func(kind string, wanted []string, offered map[string]message.JSON) string {
		for _, name := range wanted {
			if _, ok := offered[name]; !ok {
				return fmt.Sprintf("needs the fixture %s %s; see docs/fixtures.md", kind, name)
			}
		}
		return ""
	}
	switch {
	case n.Capability != nil && !profile.Declares(n.Capability...):
		return fmt.Sprintf("the server does not declare the capability %s", strings.Join(n.Capability, "."))
	case n.Session && !profile.Sessions:
		return "the server gives out no session ids"
	case len(n.SmallLimits.IDs()) > 0 && !profile.AppliesLimits:
		return noSmallLimits
	}
	for _, name := range n.Tools {
		if profile.Tools[name].Exists() && !profile.HasFixtureTool(name) {
			return fmt.Sprintf("needs the fixture tool %s, and takes that name for one only on a test server; see "+
				"docs/fixtures.md", name)
		}
	}
	return slices.Max([]string{missing("tool", n.Tools, profile.Tools), missing("prompt", n.Prompts, profile.Prompts),
		missing("resource", n.Resources, profile.Resources)})
}
