package harness

import (
	"testing"
	"time"

	"github.com/onsi/gomega"
)

func TestPace(t *testing.T) {
	const mib, timeout = 1 << 20, 10 * time.Second
	g := gomega.NewWithT(t)
	var steady, stalled pace
	steady.served(mib, 10*time.Millisecond)
	stalled.served(mib, 200*time.Millisecond)
	for _, p := range []*pace{&steady, &stalled} {
		p.served(16*mib, 160*time.Millisecond)
		g.Expect(p.beforeSilence(64*mib, timeout)).To(gomega.Equal(64*paceMargin*10*time.Millisecond), "a stall at a small step is not multiplied")
	}
	g.Expect(stalled.beforeHang(64*mib, timeout)).To(gomega.BeNumerically(">", steady.beforeHang(64*mib, timeout)), "but it delays the finding of a hang")

	steady.dropped(20 * mib)
	g.Expect(steady.beforeSilence(640*mib, timeout)).To(gomega.BeZero(), "a smaller input was dropped")
	g.Expect(steady.beforeSilence(17*mib, timeout)).To(gomega.BeNumerically(">", 0), "the limit is still open")
	steady.served(32*mib, time.Second)
	g.Expect(steady.beforeSilence(64*mib, timeout)).To(gomega.BeNumerically(">", 0), "the drop was not for its size")
}
