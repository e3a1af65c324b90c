package harness

import (
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Step is one case at one revision.
type Step struct {
	Case     Case
	Revision message.Revision
	// Skip is the reason that the step does not apply, or "".
	Skip string
}

// Plan returns the steps that Run would consider, as far as the options tell. It neither launches nor connects.
// Without Options.Revisions, it assumes a target that speaks the newest revision of each era.
func Plan(options Options, cases []Case) []Step {
	transport, _ := options.transport() // Options that cannot run have no steps, or fail in Run.
	revisions := options.revisions()
	if len(revisions) == 0 {
		revisions = message.NewestOfEachEra(message.Revisions())
	}
	if options.Role == ClientRole {
		revisions = contract.ServedOn(transport, revisions)
	}
	steps := plan(cases, options, transport, revisions)
	for i, step := range steps {
		steps[i].Skip = step.Case.Needs.unmetUnder(options, options.Limits)
	}
	return steps
}

// plan takes revisions newest first. What has side effects runs at several only if the user has named them.
func plan(cases []Case, options Options, transport wire.Transport, revisions []message.Revision) (steps []Step) {
	for _, c := range cases {
		for _, revision := range revisions {
			once := c.Needs.Once || c.Step != nil && len(options.Revisions) == 0
			// A client that has no model is not worth a skip for each case about one.
			if c.Needs.Client.Demands == contract.ModelView && options.Client.Contract != contract.Agent {
				break
			}
			if c.Role == options.Role && c.Needs.Admits(transport, revision) && (!options.Inspect || c.Inspects()) {
				if steps = append(steps, Step{Case: c, Revision: revision}); once {
					break
				}
			}
		}
	}
	return steps
}
