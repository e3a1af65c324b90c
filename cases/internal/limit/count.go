package limit

import (
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
)

// Count is the template for a row whose value shows at one try: the case offers too many of something, and counts
// how many the target runs, keeps or sends.
type Count struct {
	Row     limits.ID
	Reached int
	// Stopped says that the target went no further, though more were offered.
	Stopped bool
	// Found words the count, as in "8 ran at once", and Endless the lack of a bound, as in "all ran at once".
	Found, Endless string
	// Beyond words what became of the next, as in "held back".
	Beyond string
	// Observed is what a pass says.
	Observed string
}

// Judge holds the count against a declared value, records it, and reports whether there was a bound.
func (c Count) Judge(t *harness.T) (bounded bool) {
	declared := t.Limits().Has(c.Row)
	if value := t.Limits().Int(c.Row); declared {
		t.Require(c.Reached).To(Equal(value), "%s, where %s is declared", c.Found, common.Comma(value))
	}
	if !c.Stopped {
		Unbounded(t, c.Row, int64(c.Reached), c.Endless)
		return false
	}
	t.Measured(c.Row, int64(c.Reached), int64(c.Reached+1), c.Beyond)
	t.Observe("%s", c.Observed)
	if !declared {
		// A target that stopped there for good has no bound, but a fault.
		t.Require(t.Instance().Checkup()).To(BeAlive(), "%s", c.Observed)
	}
	return true
}
