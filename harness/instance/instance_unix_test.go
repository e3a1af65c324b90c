//go:build unix

package instance

import (
	"io"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/reports"
)

// begun returns an instance of a shell script, whose every probe finds its connection closed.
func begun(t *testing.T, script string) (*Instance, *trial.Trial) {
	launcher, err := NewLauncher(target.Spec{Command: []string{"sh", "-c", script}}, &target.Supervisor{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	on, of := launcher.NewInstance(), trial.New(t.Context(), trial.Terms{StartupTimeout: time.Minute}, trial.Setting{})
	on.Begin(of, func() verdict.Health { return on.Diagnose(message.Reply{Outcome: message.Closed}) })
	t.Cleanup(on.Stop)
	return on, of
}

func TestAProcessIsToldTheSmallLimitsOfItsCase(t *testing.T) {
	on, of := begun(t, `printf %s "$MCP_CONFORM_LIMITS"`)
	of.SetAppliedLimits(limits.Values{}.WithDuration(limits.HTTPIdleTimeout, time.Second))
	NewWithT(t).Expect(on.Start()).To(Succeed())
	NewWithT(t).Expect(io.ReadAll(on.Process().Stdout)).To(MatchJSON(`{"http.idle_timeout": 1000}`))
}

func TestDamageOutlastsTheProcessButNotTheCase(t *testing.T) {
	g := NewWithT(t)
	on, of := begun(t, "echo last words >&2; exit 3")
	forgotten := 0
	on.OnStop(func() { forgotten++ })
	g.Expect(on.Start()).To(Succeed())
	<-on.Process().Exited()
	g.Expect(on.Checkup().Detail).To(Equal("the process exited with status 3"))
	g.Expect(on.Damaged()).To(BeTrue())

	on.Replace()
	health, stderr := on.Health()
	g.Expect([]any{on.Damaged(), on.Restarts(), forgotten, health.Aftermath, stderr}).
		To(Equal([]any{false, 1, 1, reports.Exited, "last words"}))
	on.Begin(of, nil)
	health, _ = on.Health()
	g.Expect(health).To(Equal(verdict.Healthy()))
}

func TestAViewCannotEndTheProcess(t *testing.T) {
	on, _ := begun(t, "cat")
	NewWithT(t).Expect(on.Start()).To(Succeed())
	view := on.View()
	view.Stop()
	NewWithT(t).Expect([]bool{view.Restartable(), on.Exited()}).To(Equal([]bool{false, false}))
}
