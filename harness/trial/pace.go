package trial

import (
	"sync"
	"time"
)

const (
	leastTimePerMiB = 250 * time.Millisecond
	// paceMargin covers a parser whose time grows faster than its input, since a search goes up in large steps.
	paceMargin = 8
)

// Pace lets a search for a size limit learn from its smaller steps how slow the target or the machine is.
type Pace struct {
	mu sync.Mutex
	// slowest and ofLargest are times for a MiB of input that was served.
	slowest, ofLargest             time.Duration
	largestServed, smallestDropped int64
}

// Served notes how long an input took.
func (p *Pace) Served(size int64, elapsed time.Duration) {
	if size>>20 <= 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	perMiB := elapsed / time.Duration(size>>20)
	p.slowest = max(p.slowest, perMiB)
	if size >= p.largestServed {
		p.largestServed, p.ofLargest = size, perMiB
	}
}

// Dropped notes an input that got no answer.
func (p *Pace) Dropped(size int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if size > p.largestServed && (p.smallestDropped == 0 || size < p.smallestDropped) {
		p.smallestDropped = size
	}
}

// BeforeHang is what a large input adds to the timeout.
func (p *Pace) BeforeHang(size int64, timeout time.Duration) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return forSize(size, max(ample(p.slowest, timeout), leastTimePerMiB))
}

// BeforeSilence is how long a large input may still be parsed after a later one has been answered. A server that
// rightly drops long lines costs this wait each time, so it goes by the largest input, whose pace has the least noise.
func (p *Pace) BeforeSilence(size int64, timeout time.Duration) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.smallestDropped > p.largestServed && size >= p.smallestDropped {
		return 0
	}
	return forSize(size, ample(p.ofLargest, timeout))
}

func ample(perMiB, timeout time.Duration) time.Duration { return min(paceMargin*perMiB, timeout/4) }

func forSize(size int64, perMiB time.Duration) time.Duration {
	return time.Duration(max(size, 0)>>20) * perMiB
}
