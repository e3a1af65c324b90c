package limit

import (
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

// Probe is what came of one input, in terms that are the same for every role.
type Probe struct {
	// Taken says that the input was handled like a small one.
	Taken bool
	// Refused says that it was turned away as the row prescribes, which only a declared limit calls for.
	Refused bool
	// Unanswered words an outcome that does not show an input to be turned away, such as silence. It is empty for
	// any refusal.
	Unanswered string
	// Sent words the input. Brief words the outcome with no text from the target, and Detail in full.
	Sent, Brief, Detail string
	// Enforce asserts what else the row prescribes beyond a declared limit, and Advise what else is preferred
	// beyond a measured one. Either may be nil.
	Enforce, Advise func()

	health verdict.Health
}

// outcome gives damage in place of the answer, since a crash is never a refusal.
func (p Probe) outcome() string {
	if p.health.Damaged() {
		return p.health.Detail
	}
	return p.Brief
}

// Role is the wording that differs between the roles.
type Role struct {
	// Name is that of the target, as in "server".
	Name string
	// Taken says what it does with an input within the limit, as in "served".
	Taken string
	// BelowFloor is a format for the input, its size and the Detail of a probe, where even the least was refused.
	BelowFloor string
	// AfterDamage follows the description of a crash or a hang.
	AfterDamage string
}
