package trial

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

func TestABodyEndsWithItsTimeUnlessItIsAllowedMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		endless := New(t.Context(), Terms{}, Setting{})
		g.Expect(endless.RunBody(time.Minute, func() { endless.Pause(time.Hour) })).To(Equal(time.Minute))
		g.Expect(endless.Context().Err()).To(Succeed(), "the clean-up can still wait")

		declared := New(t.Context(), Terms{}, Setting{})
		defer declared.Close()
		g.Expect(declared.RunBody(time.Minute, func() {
			declared.AllowTime(time.Hour)
			declared.Pause(time.Hour)
		})).To(BeZero())
	})
}

type greedy chan struct{}

func (g greedy) OverBudget() <-chan struct{} { return g }

func (g greedy) Excess() string {
	select {
	case <-g:
		return "it grew"
	default:
		return ""
	}
}

func TestABodyEndsWhenAProcessGoesOverItsBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		trial, process, began := New(t.Context(), Terms{}, Setting{}), make(greedy), time.Now()
		trial.Watch(process)
		time.AfterFunc(time.Second, func() { close(process) })
		trial.RunBody(0, func() { trial.Pause(time.Hour) })
		NewWithT(t).Expect(time.Since(began)).To(Equal(time.Second))
		NewWithT(t).Expect(trial.Excess()).To(Equal("it grew"))
	})
}

func TestAFloodIsSizedToTheLatency(t *testing.T) {
	for latency, want := range map[time.Duration]int{0: 1000, 300 * time.Millisecond: 50, time.Minute: 2} {
		NewWithT(t).Expect(New(t.Context(), Terms{}, Setting{Latency: latency}).Affordable(1000)).To(Equal(want))
	}
}

func TestASmallLimitIsNoMeasurement(t *testing.T) {
	trial := New(t.Context(), Terms{}, Setting{})
	trial.SetAppliedLimits(limits.Values{}.WithDuration(limits.HTTPIdleTimeout, time.Second))
	trial.Measured(limits.HTTPIdleTimeout, int64(time.Second), 0, "")
	trial.Measured(limits.HTTPHeadTimeout, int64(time.Second), 0, "")
	NewWithT(t).Expect(trial.Measurements().Limits).
		To(ConsistOf(And(HaveField("Row", "http.head_timeout"), HaveField("Accepted", int64(1000)))))
}

func TestAWaitForARateLimitIsAnnouncedUnlessTheCaseInvitesIt(t *testing.T) {
	for floods, want := range map[bool][]time.Duration{false: {75 * time.Second}, true: nil} {
		var announced []time.Duration
		terms := Terms{Delayed: func(_ Delay, atMost time.Duration) { announced = append(announced, atMost) }}
		trial := New(t.Context(), terms, Setting{Floods: floods})
		trial.RunBody(0, func() {
			trial.BackOff(message.Reply{Outcome: message.Rejected, Status: http.StatusTooManyRequests}, 0, false)
		})
		NewWithT(t).Expect(announced).To(Equal(want))
	}
}
