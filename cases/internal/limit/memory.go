package limit

import (
	"fmt"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
)

const (
	// usualAmplification is the top of what runtimes commonly need to parse JSON.
	usualAmplification = 8
	// maxAmplification leaves room for a garbage collector, whose timing can double the peak from one run to the next.
	maxAmplification = 3 * usualAmplification
	// WeighedAtOnce is the number of large messages that are sent together.
	WeighedAtOnce = 4
)

// WeighedSizes are tried until one is taken. Below the last, the growth of a young heap would drown the cost
// of the message.
func WeighedSizes() []int { return []int{10_000_000, 4_000_000} }

// Weigh returns a function that gives the growth of the target's peak memory from now on, for each byte that it
// received.
func Weigh(t *harness.T) func(received int) float64 {
	idle := t.Instance().Process().PeakMemory()
	if idle == 0 {
		t.Skip("this system does not tell the memory of the process")
	}
	return func(received int) float64 {
		return float64(t.Instance().Process().PeakMemory()-idle) / float64(received)
	}
}

// JudgeWeight takes what Weigh gave for one message, and for several at once.
func JudgeWeight(t *harness.T, alone, together float64) {
	found := fmt.Sprintf("peak memory grew by %.1f times the message, and by %.1f times the %d together",
		alone, together, WeighedAtOnce)
	if max(alone, together) > usualAmplification {
		found += fmt.Sprintf("; up to %d is usual", usualAmplification)
	}
	t.Prefer(max(alone, together)).NotTo(BeNumerically(">", maxAmplification), "%s", found)
	t.Observe("%s", found)
}
