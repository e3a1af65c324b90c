package instance

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestOnlyAProcessThatSleepsIsIdle(t *testing.T) {
	g := NewWithT(t)
	sleeping, _ := begun(t, "cat")
	g.Expect(sleeping.Start()).To(Succeed())
	if sleeping.Process().Schedule().Ran == 0 {
		t.Skip("this kernel does not tell the time of a process")
	}
	// A watch that began on a busy machine, or before a thread ended, may never see idleness.
	next := sleeping.WatchIdleness()
	g.Eventually(func() bool {
		idle := next
		next = sleeping.WatchIdleness()
		return idle()
	}).WithPolling(100 * time.Millisecond).WithTimeout(time.Minute).Should(BeTrue())

	spinning, _ := begun(t, "while :; do :; done")
	g.Expect(spinning.Start()).To(Succeed())
	defer func() { g.Expect(spinning.Process().Terminate()).To(Succeed()) }()
	idle, before := spinning.WatchIdleness(), spinning.Process().Schedule().Ran
	g.Eventually(func() time.Duration { return spinning.Process().Schedule().Ran - before }).WithTimeout(time.Minute).
		Should(BeNumerically(">", 100*time.Millisecond))
	g.Expect(idle()).To(BeFalse())
}
