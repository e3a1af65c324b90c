package harness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const notTunable = "needs a launched target that applies small limits from " + limits.EnvVar + "; see docs/fixtures.md"

// job is one case at one revision.
type job struct {
	Case
	revision Revision
	// order is the place in the report, from 1.
	order int
	// skip is the reason that the job does not apply, if it does not.
	skip string
}

// plan takes revisions newest first.
func plan(cases []Case, role Role, transport wire.Transport, revisions []Revision) (jobs []job) {
	for _, c := range cases {
		for _, revision := range revisions {
			if c.Role == role && c.Needs.Admits(transport, revision) {
				jobs = append(jobs, job{Case: c, revision: revision, order: len(jobs) + 1})
				if c.Needs.Once {
					break
				}
			}
		}
	}
	return jobs
}

// unmetUnder returns the reason that the options alone rule a case out, with the way to enable it, or "".
func (n Needs) unmetUnder(options Options) string {
	var offLimits []string
	if n.Load != 0 && options.Role != ClientRole {
		offLimits = options.Target.OffLimits()
	}
	switch {
	case options.Client.Contract == ListenContract && !n.Client.InHost:
		return "one call from a host does not show this; write a driver, as docs/clients.md describes"
	case n.Load != 0 && options.NoLoad != "":
		return options.NoLoad
	case len(offLimits) > 0:
		return "sends load, " + WhyNoLoad(options.Target)
	case n.TLS && !options.Target.Secure():
		return "needs TLS; give the URL of a TLS endpoint"
	case n.Launched && !options.Target.Launched():
		return "needs to watch the process; put the command that starts it after --"
	case n.Called && len(options.Call) == 0:
		return "calls a real tool; name one that is safe to call with --call NAME"
	case n.Declared != "" && !options.Limits.Has(n.Declared):
		return "needs the limit to be declared; pass --limits FILE or --limits reference"
	case len(n.Tuned.IDs()) > 0 && !options.Target.Launched():
		return notTunable
	}
	return n.Auth.unmetUnder(options)
}

// WhyNoLoad says what keeps load from a target that has hosts which are off limits, and how to allow it.
func WhyNoLoad(spec target.Spec) string {
	hosts := strings.Join(spec.OffLimits(), ",")
	if spec.Loopback() {
		return "which the command may pass on to a host that it names; if that is yours, pass --allow-load " + hosts
	}
	return "which would go to a host that is not loopback; if the server is yours, pass --allow-load " + hosts
}

func (n Needs) unmetBy(profile *Profile) string {
	missing := func(kind string, wanted []string, offered map[string]JSON) string {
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
	case len(n.Tuned.IDs()) > 0 && !profile.tunable:
		return notTunable
	}
	for _, name := range n.Tools {
		if profile.Tools[name].Exists() && !profile.hasFixtureTool(name) {
			return fmt.Sprintf("needs the fixture tool %s, and takes that name for one only on a test server; see docs/fixtures.md", name)
		}
	}
	return slices.Max([]string{missing("tool", n.Tools, profile.Tools), missing("prompt", n.Prompts, profile.Prompts),
		missing("resource", n.Resources, profile.Resources)})
}

// Step is one case at one revision, as far as it can be planned without the target.
type Step struct {
	Case     Case
	Revision Revision
	// Skip is the reason that the options rule the step out, or "".
	Skip string
}

// Plan returns the steps that Run would consider. It neither launches nor connects.
// Without Options.Revisions, it assumes a target that speaks the newest revision of each era.
func Plan(options Options, cases []Case) (steps []Step) {
	_, transport, _ := options.counterpart()
	revisions := options.withDefaults().Revisions
	if len(revisions) == 0 {
		revisions = []Revision{V20260728, V20251125}
	}
	if options.Role == ClientRole {
		revisions = servedOn(transport, revisions)
	}
	for _, j := range plan(cases, options.Role, transport, revisions) {
		steps = append(steps, Step{j.Case, j.revision, j.Needs.unmetUnder(options)})
	}
	return steps
}
