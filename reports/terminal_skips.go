package reports

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	maxSkipReasons = 6
	needsFixture   = "needs a test fixture, which only an SDK's test server is likely to have; see docs/fixtures.md"
)

// enabling finds the flag or page that a skip names as the way to run its case.
var enabling = lazy.Regexp(`\s--[a-z ]|docs/`)

// untested is a reason for skips, with their number.
type untested struct {
	reason string
	count  int
}

// notTested returns the reasons that a user can do something about, the commonest first, and the number of other skips.
func (t Target) notTested() (reasons []untested, others int) {
	index := map[string]int{}
	for _, result := range t.Results {
		if result.Verdict != Skip {
			continue
		}
		reason := skipReason(result.Observed)
		if !enabling().MatchString(reason) {
			others++
			continue
		}
		if _, seen := index[reason]; !seen {
			index[reason], reasons = len(reasons), append(reasons, untested{reason: reason})
		}
		reasons[index[reason]].count++
	}
	slices.SortStableFunc(reasons, func(a, b untested) int {
		return cmp.Or(trueFirst(a.reason != needsFixture, b.reason != needsFixture), b.count-a.count)
	})
	// The fixtures come last, and are never left out.
	if kept := maxSkipReasons - 1; len(reasons) > maxSkipReasons {
		for _, rare := range reasons[kept : len(reasons)-1] {
			others += rare.count
		}
		reasons = slices.Delete(reasons, kept, len(reasons)-1)
	}
	return reasons, others
}

// skipReason gives one reason for all fixtures. A production server lacks dozens, which would crowd out the reasons
// that its vendor can act on.
func skipReason(observed string) string {
	if strings.Contains(observed, "docs/fixtures.md") && !strings.Contains(observed, "--call") {
		return needsFixture
	}
	return observed
}

func (t terminal) notTested(target Target) {
	reasons, others := target.notTested()
	if len(reasons)+others == 0 {
		return
	}
	t.line("%s", t.paint(bold, "Not tested"))
	for _, each := range reasons {
		t.line("%5d × %s", each.count, sentence(each.reason))
	}
	if others > 0 {
		t.line("%5d × for other reasons, such as a feature that the target lacks; --verbose lists them", others)
	}
	t.line("")
}
