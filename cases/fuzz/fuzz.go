// Package fuzz sends a server generated messages until one does damage, and shrinks that one.
package fuzz

import (
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// caseID names the case in reports.
const caseID = "fuzz/messages"

// Run describes one search, or one replay.
type Run struct {
	// Duration is how long to search at each revision. Shrinking may take as long again, and at least a minute.
	Duration time.Duration
	// Save stores an input that did damage, and returns where.
	Save func(input string) (path string, err error)
	// Replay is an input to send in place of a search.
	Replay string
}

// Case returns the run as a case, so that it has the safety rules, verdicts and reports of any other.
func (r Run) Case() harness.Case {
	c := harness.Case{
		ID:    caseID,
		Title: "No generated message ends or hangs the server",
		Fix:   "replay the saved input, and look at the server's stderr in the wire log",
		Needs: harness.Needs{Load: harness.Flood,
			Transports: []wire.Transport{wire.Stdio, wire.HTTP, wire.SSE, wire.Unix, wire.WebSocket, wire.GRPC}},
		Run: r.search,
	}
	if r.Replay != "" {
		c.Run = func(t *harness.T) {
			if callsRealTool(t, r.Replay) {
				t.Skip("the input may call one of the server's tools, which fuzzing never does")
			}
			reply := send(t, r.Replay)
			t.Require(t.Instance().Checkup()).To(BeAlive(), "%s", reply.Brief())
		}
	}
	return c
}

func (r Run) search(t *harness.T) {
	t.Instance().RequireRestart()
	// Shrinking may take as long again.
	t.AllowTime(2 * r.Duration)
	var health verdict.Health
	sent, saved := 0, ""
	for deadline := time.Now().Add(r.Duration); time.Now().Before(deadline); {
		sent++
		if input := generate(t); !callsRealTool(t, input) {
			if health = healthAfter(t, input); health.Damaged() {
				saved = r.shrinkAndSave(t, input, health)
				break
			}
		}
		t.Open().Forget()
	}
	t.Require(health).To(BeAlive(), "%s, on message %s; --replay %s sends it again",
		health.Detail, humanize.Comma(int64(sent)), saved)
	t.Sent("%s generated messages", humanize.Comma(int64(sent)))
	t.Observe("the server went on serving after each of %s messages", humanize.Comma(int64(sent)))
}

func (r Run) shrinkAndSave(t *harness.T, input string, health verdict.Health) (path string) {
	note := "the server is attached, so the input was not shrunk"
	if t.Instance().Process() != nil {
		deadline := time.Now().Add(max(r.Duration, time.Minute))
		sameDamage := func(smaller string) bool {
			return time.Now().Before(deadline) && !callsRealTool(t, smaller) &&
				healthAfter(t, smaller).Aftermath == health.Aftermath
		}
		if note = "a new process survives it, so earlier messages play a part: rerun with the same seed"; sameDamage(
			input) {
			before := len(input)
			input = shrink(input, sameDamage)
			note = "shrunk from " + humanize.Comma(int64(before)) + " bytes"
		}
	}
	path, err := r.Save(input)
	if err != nil {
		panic(err)
	}
	t.Sent("%.200q (%s)", input, note)
	return path
}

func healthAfter(t *harness.T, input string) verdict.Health {
	send(t, input)
	return t.Instance().Checkup()
}

// send derives the routing headers from the input alone, so that a saved input replays as it was first sent.
func send(t *harness.T, input string) message.Reply {
	s, sent := t.Open(), message.JSON{Raw: []byte(input)}
	params := sent.Get("params")
	r := s.Request(sent.Get("method").Text(),
		message.Object{"name": params.Get("name").Text(), "uri": params.Get("uri").Text()})
	return s.Toss(r.Replace(wire.Text(input)))
}

// callsRealTool errs on the safe side, as a lax parser may find a call in damaged text.
func callsRealTool(t *harness.T, input string) bool {
	for name := range t.Server().Profile().Tools {
		if strings.Contains(input, "tools/call") && strings.Contains(input, `"`+name+`"`) {
			return true
		}
	}
	return false
}

// shrink cuts ever smaller pieces out of the input, for as long as it stays interesting.
func shrink(input string, interesting func(string) bool) string {
	for size := len(input) / 2; size > 0; size /= 2 {
		for from := 0; from < len(input); {
			if smaller := input[:from] + input[min(from+size, len(input)):]; smaller != "" && interesting(smaller) {
				input = smaller
			} else {
				from += size
			}
		}
	}
	return input
}
