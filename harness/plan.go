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
	steps := plan(cases, options.Role, transport, revisions)
	for i, step := range steps {
		steps[i].Skip = step.Case.Needs.unmetUnder(options, options.Limits)
	}
	return steps
}

// plan takes revisions newest first.
func plan(cases []Case, role Role, transport wire.Transport, revisions []message.Revision) (steps []Step) {
	for _, c := range cases {
		for _, revision := range revisions {
			if c.Role == role && c.Needs.Admits(transport, revision) {
				if steps = append(steps, Step{Case: c, Revision: revision}); c.Needs.Once {
					break
				}
			}
		}
	}
	return steps
}
