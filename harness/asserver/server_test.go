package asserver

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const revision = message.V20251125

func opened(t *testing.T, watching *monitor.Monitor) (*ScriptedServer, *trial.Trial) {
	of := trial.New(t.Context(), trial.Terms{}, trial.Setting{Monitor: watching.Tap(revision, "", 0)})
	s := Open(of, Config{Transport: wire.HTTP, Revision: revision})
	t.Cleanup(s.Close)
	return s, of
}

// ping is sent by a plain HTTP client, with no driver, while the trial's loop serves it.
func ping(s *ScriptedServer, of *trial.Trial) (body string) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		if response, err := http.Post(s.URL(), "application/json",
			strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)); err == nil {
			text, _ := io.ReadAll(response.Body)
			body, _ = string(text), response.Body.Close()
		}
	}()
	of.Loop.Closed(done, time.Minute)
	return body
}

func TestOnlyAScriptedAnswerProvokes(t *testing.T) {
	g := NewWithT(t)
	s, of := opened(t, &monitor.Monitor{})
	g.Expect(ping(s, of)).To(MatchJSON(`{"jsonrpc":"2.0","id":1,"result":{}}`))
	g.Expect(s.Provoked()).To(BeFalse())
	s.On("ping", func(in *Inbound) { in.Refuse(7, "no", nil) })
	g.Expect(ping(s, of)).To(ContainSubstring(`"code":7`))
	g.Expect(s.Provoked()).To(BeTrue())
}

func TestAnIDThatALegacyClientRepeatsIsABreach(t *testing.T) {
	var watching monitor.Monitor
	s, of := opened(t, &watching)
	ping(s, of)
	NewWithT(t).Expect(watching.Breaches(monitor.Pairing, revision)).To(BeEmpty())
	ping(s, of)
	NewWithT(t).Expect(watching.Breaches(monitor.Pairing, revision)).To(HaveLen(1))
}

func TestWhatABorrowerScriptsAndSeesEndsWithTheLoan(t *testing.T) {
	g := NewWithT(t)
	s, owner := opened(t, &monitor.Monitor{})
	ping(s, owner)
	borrower := trial.New(t.Context(), trial.Terms{}, trial.Setting{})
	giveBack := s.Lend(borrower)
	s.On("ping", func(in *Inbound) { in.Refuse(7, "no", nil) })
	g.Expect(ping(s, borrower)).To(ContainSubstring(`"code":7`))
	g.Expect(s.Seen("ping")).To(HaveLen(2))
	giveBack()
	g.Expect(s.Seen("ping")).To(HaveLen(1))
	g.Expect(ping(s, owner)).To(ContainSubstring(`"result"`))
}
