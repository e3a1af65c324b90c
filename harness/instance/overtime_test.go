package instance

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/target"
)

func TestCountdownLeavesOutTimeWithNoProcessor(t *testing.T) {
	const limit = 10 * time.Second
	for client, c := range map[string]struct {
		// ran and starved are for each second.
		ran, starved, lasts time.Duration
	}{
		"idle":                    {0, 0, limit},
		"on half a processor":     {time.Second / 2, time.Second / 2, 2 * limit},
		"spinning among threads":  {time.Second / 2, 4 * time.Second, 2 * limit},
		"never given a processor": {0, 4 * time.Second, (1 + maxOvertime) * limit},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			left := countdown(func() time.Duration { return limit }, func() target.Schedule {
				seconds := (time.Hour + time.Since(began)).Seconds()
				return target.Schedule{Ran: time.Duration(seconds * float64(c.ran)),
					Starved: time.Duration(seconds * float64(c.starved))}
			})
			for wait := left(); wait > 0; wait = left() {
				time.Sleep(wait)
			}
			gomega.NewWithT(t).Expect(time.Since(began)).To(gomega.BeNumerically("~", c.lasts, 2*unmeasuredWait), client)
		})
	}
}
