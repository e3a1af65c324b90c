package server

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	askWithStateTool = "conform_ask"
	guardedStateTool = roundsFixture + "tampered_state"
	// shortestProtectedState is 128 bits in Base64. Anything shorter holds no signature.
	shortestProtectedState = 22
	fixSealState           = "seal the state with an AEAD over the method, the name, the arguments and an expiry, " +
		"and answer -32602 if it does not open"
)

// statefulRound returns the first round of a fixture, and skips the case if that has no state.
func statefulRound(t *harness.T, name string, arguments object) round {
	first := askedBy(t, name, arguments)
	if first.state().Type() != "string" {
		t.Skip("%s gave no requestState; see docs/fixtures.md", name)
	}
	return first
}

// expectStateRejected takes an error, a tool error and a fresh question alike.
func expectStateRejected(t *harness.T, again round, what string) {
	t.Sent("good answers with %s", what)
	t.Expect(again.Reply).To(BeAnswered())
	t.Expect(again.succeeded()).To(BeFalse(), "the call completed with %s", what)
}

var requestStateCases = []harness.Case{
	{
		ID:    "request-state/round-trip",
		Title: "State that comes back unchanged is taken",
		Clause: &clause{Level: must, Where: roundsPage + "#basic-workflow",
			Text: "The server resumes from the requestState that the client echoes."},
		Fix:   "hand requestState from the repeated request to the tool",
		Needs: needs{Tools: []string{roundsFixture + "request_state"}, Transports: onEvery},
		Run: func(t *harness.T) {
			last := statefulRound(t, roundsFixture+"request_state", nil).finish()
			last.expectSuccess(t)
			t.Expect(resultText(last.Result)).To(ContainSubstring("state-ok"), "the tool did not see its state: %.100q",
				resultText(last.Result))
		},
	},
	{
		ID:    "request-state/forged",
		Title: "State that was changed or made up is rejected",
		Clause: &clause{Level: must, Where: roundsRequirements,
			Text: "State that decides anything is protected, and is rejected if it fails verification."},
		Rows:  rows{limits.StateSealed},
		Fix:   fixSealState,
		Needs: needs{Tools: []string{guardedStateTool}, Transports: onEvery},
		Run: func(t *harness.T) {
			first := statefulRound(t, guardedStateTool, nil)
			each(t, attacks.Forgeries(first.state().Text()), func(forgery attacks.Forgery) {
				again := first.retry(object{"requestState": forgery.Token})
				t.Sent("good answers with state that was %s", forgery.How)
				if len(first.state().Text()) < shortestProtectedState && !t.Prefer(again.succeeded()).To(BeFalse(),
					"the call completed; the state is a bare label, which may go unprotected only if it decides nothing") {
					return
				}
				expectStateRejected(t, again, "state that was "+forgery.How)
			})
			// A lenient decoder may drop a tail, which leaves the state as it was.
			t.Prefer(first.retry(object{"requestState": first.state().Text() + "-and-more"}).succeeded()).To(BeFalse(),
				"the call completed with text added to its state")
			t.Sent("good answers with state that was changed, cut, extended or made up")
		},
	},
	{
		ID:    "request-state/replayed",
		Title: "State is rejected on a request other than its own",
		Clause: &clause{Level: should, Where: roundsRequirements,
			Text: "State is bound to the request that it came from, and rejected on any other."},
		Rows:  rows{limits.StateSealed},
		Fix:   fixSealState,
		Needs: needs{Tools: []string{askWithStateTool, guardedStateTool}, Transports: onEvery},
		Run: func(t *harness.T) {
			cheap := statefulRound(t, askWithStateTool, object{"amount": 1})
			expectStateRejected(t, cheap.retry(object{"arguments": object{"amount": 1000}}),
				"the state of a call with other arguments")
			other := statefulRound(t, askWithStateTool, nil)
			expectStateRejected(t, statefulRound(t, guardedStateTool, nil).retry(object{"requestState": other.state()}),
				"the state of another tool")
		},
	},
	{
		ID:    "request-state/hostile",
		Title: "State of the wrong type or of 1 MiB does no harm",
		Rows:  rows{limits.StateSealed},
		Fix:   "treat requestState as hostile input: check its type, and catch what its decoder throws",
		Needs: needs{Tools: []string{guardedStateTool}, Load: harness.HugeInput},
		Run: func(t *harness.T) {
			first := statefulRound(t, guardedStateTool, nil)
			states := []any{42, object{"a": []int{1}}, ".", "\x00%\uffff", strings.Repeat("A", mib)}
			eachInput(t, states, func(state any) {
				first.s = t.Server().OpenWith(answeringClient)
				judgeSuspect(t, first.retry(object{"requestState": state}).Reply,
					Or(BeAnswered(), HaveOutcome(message.Closed)))
			})
		},
	},
	{
		ID:    "limits/state.sealed/unreadable",
		Title: "State does not show the answers that it holds",
		Rows:  rows{limits.StateSealed},
		Fix:   "encrypt the state as well as signing it",
		// The official fixtures may keep their state in the clear; serving conform_ask is the claim to seal it.
		Needs: needs{Tools: []string{askWithStateTool, roundsFixture + "multi_round"}},
		Run: func(t *harness.T) {
			second := askedBy(t, roundsFixture+"multi_round", nil).retry(nil)
			if !second.state().Exists() {
				t.Skip("the second round has no requestState; see docs/fixtures.md")
			}
			t.Prefer(showsText(second.state().Text(), typedAnswer)).To(BeFalse(),
				"the answer of the first round can be read in the state")
		},
	},
	{
		ID:    limit.CaseID(limits.RequestStateTTL, "at", ""),
		Title: "State is taken within its lifetime",
		Rows:  rows{limits.RequestStateTTL},
		Fix:   "lengthen the lifetime, or declare the one that you have",
		Needs: needs{Tools: []string{askWithStateTool}, Declared: limits.RequestStateTTL, Load: harness.SlowInput},
		Run: func(t *harness.T) {
			declared, _ := limit.Time(t, limits.RequestStateTTL)
			t.Open()
			started := time.Now()
			first := statefulRound(t, askWithStateTool, nil)
			t.Pause(declared*2/3 - time.Since(started))
			last := first.retry(nil)
			if !last.succeeded() && time.Since(started) >= declared {
				t.Skip("this machine was too slow to return the state within %s", declared)
			}
			t.Expect(last.succeeded()).To(BeTrue(), "%s, before the declared %s", last.Reply, declared)
		},
	},
	{
		ID:    limit.CaseID(limits.RequestStateTTL, "over", ""),
		Title: "State is rejected after its lifetime",
		Rows:  rows{limits.RequestStateTTL},
		Fix:   fixSealState,
		Needs: needs{Tools: []string{askWithStateTool}, Load: harness.SlowInput},
		Run:   expiresState,
	},
}

var encodedRun = lazy.Regexp(`[A-Za-z0-9+/_-]{8,}`)

// showsText looks for text in the clear, and in the hexadecimal and Base64 parts of a token.
func showsText(token, text string) bool {
	return strings.Contains(token, text) || strings.Contains(strings.ToLower(token), hex.EncodeToString([]byte(text))) ||
		slices.ContainsFunc(encodedRun().FindAllString(token, -1), func(run string) bool {
			decoded, _ := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(run))
			return strings.Contains(string(decoded), text)
		})
}

func expiresState(t *harness.T) {
	const row, tries = limits.RequestStateTTL, 6
	if !t.Limits().Has(row) {
		t.ApplyLimits(limits.Values{}.WithDuration(row, min(limit.SmallTime, t.Patience())))
	}
	declared, wait := limit.Time(t, row)
	t.Open()
	started := time.Now()
	// Each try has state of its own, since a server may take a state only once.
	var fresh []round
	for range tries {
		fresh = append(fresh, statefulRound(t, askWithStateTool, nil))
	}
	minted := time.Now()
	t.Sent("good answers with state of growing age")
	for i, first := range fresh {
		t.Pause(declared + (wait-declared)*time.Duration(i)/(tries-1) - time.Since(minted))
		if last := first.retry(nil); !last.succeeded() {
			if t.Expect(last.Reply).To(BeAnswered()); declared > 0 {
				t.Expect(last.Reply).To(BeError(InvalidParams), "expired state gets -32602")
			} else if i == 0 {
				t.Skip("even fresh state got %s; see request-state/round-trip", last.Reply)
			}
			limit.JudgeTime(t, row, declared, time.Since(started), true, "", last.Brief())
			return
		}
	}
	limit.JudgeTime(t, row, declared, 0, false, "the state was still taken", "")
}
