package auth

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/instance"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

// agentFor returns one for a target that has no metadata, and counts how often it is asked for a challenge.
func agentFor(t *testing.T, access Access, challenges *int) (*Agent, *trial.Trial) {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	g, spec := NewWithT(t), target.Spec{URL: server.URL + "/mcp"}
	of := trial.New(t.Context(), trial.Terms{Timeout: time.Minute, StartupTimeout: time.Minute, Secrets: &secret.Set{}},
		trial.Setting{})
	credentials, err := Open(access, spec, of.Secrets())
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(credentials.Close)
	launcher, err := instance.NewLauncher(spec, &target.Supervisor{})
	g.Expect(err).NotTo(HaveOccurred())
	on := launcher.NewInstance()
	on.Begin(of, nil)
	g.Expect(on.Start()).To(Succeed())
	return credentials.Agent(of, on, func() message.Reply {
		*challenges++
		return message.Reply{}
	}), of
}

func TestATokenIsGotOnceAndKeptOutOfReports(t *testing.T) {
	g, challenges := NewWithT(t), 0
	agent, of := agentFor(t, Access{ActAsIssuer: "http://127.0.0.1:0"}, &challenges)
	token := agent.Token()
	g.Expect([]any{agent.Token(), challenges}).To(Equal([]any{token, 1}))
	g.Expect(agent.OtherToken()).NotTo(Equal(token))
	g.Expect(of.Secrets().HideKnown(token)).To(Equal(secret.Mask))
}

func TestAnotherOriginIsNotFetchedFrom(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was reached") }))
	defer other.Close()
	agent, of := agentFor(t, Access{}, new(int))
	of.Guard(func() { agent.Fetch("metadata", other.URL, nil, "") })
	NewWithT(t).Expect(of.Facts()).
		To(And(HaveField("Ending", verdict.NotApplicable), HaveField("Reason", ContainSubstring("--allow-origin"))))
}
