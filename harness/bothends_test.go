package harness_test

import (
	"os"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/auth"
	"github.com/mcp-conform/mcp-conform/harness/instance"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

const relayArgument = "relay"

// TestMain lets this binary be the pipe between the two ends.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == relayArgument {
		status, _ := listen.Relay(os.Args[2:])
		os.Exit(status)
	}
	os.Exit(m.Run())
}

var _ = It("talks to itself through a pipe, with both ends on the loop of one case", func(ctx SpecContext) {
	const revision = message.V20251125
	var watching monitor.Monitor
	terms := trial.Terms{Timeout: time.Minute, StartupTimeout: time.Minute, Secrets: &secret.Set{}}
	newTrial := func() *trial.Trial {
		return trial.New(ctx, terms,
			trial.Setting{Transport: wire.Stdio, Revision: revision, Monitor: watching.Tap(revision, "both", 1)})
	}
	back := asserver.Open(newTrial(),
		asserver.Config{Transport: wire.Stdio, Revision: revision, Relay: []string{os.Args[0], relayArgument}})
	defer back.Close()

	pipe := target.Spec{Command: back.Address()["command"].([]string)}
	credentials, err := auth.Open(auth.Access{}, pipe, terms.Secrets)
	Expect(err).NotTo(HaveOccurred())
	launcher, err := instance.NewLauncher(pipe, &target.Supervisor{StopTimeout: time.Second})
	Expect(err).NotTo(HaveOccurred())
	running := launcher.NewInstance()
	defer running.Stop()
	found, err := asclient.Discover(asclient.Config{Transport: wire.Stdio, Revisions: []message.Revision{revision},
		Allowance: asclient.Allowance{Names: []string{asserver.ControlTool}}, Credentials: credentials,
		NewTrial: func(wire.Transport, message.Revision) *trial.Trial {
			step := newTrial()
			back.Lend(step)
			return step
		}}, running)
	Expect(err).NotTo(HaveOccurred())
	running.Stop()

	t := newTrial()
	defer t.Close()
	back.Lend(t)
	front := found.Peer(running).Begin(t, revision, nil)
	t.Guard(func() {
		// The server answers the call only when the client has answered its question, all during one wait of the client.
		var call *asserver.Inbound
		back.On("tools/call", func(in *asserver.Inbound) {
			call = in
			in.Ask(`"q"`, "example/roots", nil)
		})
		back.On("", func(answer *asserver.Inbound) {
			text := answer.Result.Get("roots").At(0).Get("uri").Text()
			call.Reply(message.Object{"content": []message.Object{{"type": "text", "text": text}}})
		})
		session := front.Open()
		session.Answer = func(message.Message) message.Object {
			return message.Object{"roots": []message.Object{{"uri": "file:///there-and-back"}}}
		}
		reply := session.Do(session.Tool(asserver.ControlTool, nil))
		t.Expect(reply.Result.Get("content").At(0).Get("text")).To(match.BeJSON("file:///there-and-back"))
	})
	Expect(verdict.Judge(t.Facts())).To(HaveField("Verdict", reports.Pass))
	for rule := monitor.Framing; rule <= monitor.Stability; rule++ {
		Expect(watching.Breaches(rule, revision)).To(BeEmpty())
	}
})
