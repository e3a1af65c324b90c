package trial

import (
	"testing"
	"time"

	"github.com/onsi/gomega"
)

func TestPace(t *testing.T) {
	const mib, timeout = 1 << 20, 10 * time.Second
	g := gomega.NewWithT(t)
	var steady, stalled Pace
	steady.Served(mib, 10*time.Millisecond)
	stalled.Served(mib, 200*time.Millisecond)
	for _, p := range []*Pace{&steady, &stalled} {
		p.Served(16*mib, 160*time.Millisecond)
		g.Expect(p.BeforeSilence(64*mib, timeout)).To(gomega.Equal(64*paceMargin*10*time.Millisecond),
			"a stall at a small step is not multiplied")
	}
	g.Expect(stalled.BeforeHang(64*mib, timeout)).To(gomega.BeNumerically(">", steady.BeforeHang(64*mib, timeout)),
		"but it delays the finding of a hang")

	steady.Dropped(20 * mib)
	g.Expect(steady.BeforeSilence(640*mib, timeout)).To(gomega.BeZero(), "a smaller input was dropped")
	g.Expect(steady.BeforeSilence(17*mib, timeout)).To(gomega.BeNumerically(">", 0), "the limit is still open")
	steady.Served(32*mib, time.Second)
	g.Expect(steady.BeforeSilence(64*mib, timeout)).To(gomega.BeNumerically(">", 0), "the drop was not for its size")
}
