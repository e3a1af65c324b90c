package server

import (
	"fmt"
	"net/http"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolinput"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/reports"
)

// toolAttempt is one call of an allowed tool, and what is kept of its answer.
type toolAttempt struct {
	tool  string
	input toolinput.Input
	// outcome, code and took are those of the reply. Said words it, and logged is its line of the wire log.
	outcome      message.Outcome
	code         int
	took         time.Duration
	said, logged string
	// succeeded is set for a final result that is no error, and putOff if the server wants something else first.
	succeeded, putOff, throttled bool
	// outage is set for an error of a connection, and unmarked for a result that reads as an error but has no isError.
	outage, unmarked bool
	faults           map[resultFault]string
	// health is what a probe found afterwards. It is Unresponsive if a plain request went unanswered beside the call.
	health verdict.Health
}

func (a toolAttempt) exited() bool { return a.health.Aftermath == reports.Exited }

// isFirst reports a call with the user's arguments or with plain ones.
func (a toolAttempt) isFirst() bool { return a.input.Place() == "" && !a.input.MayWait }

// subject names the tool and the value.
func (a toolAttempt) subject() string { return fmt.Sprintf("%.80q with %s", a.tool, a.input.Change) }

// recall puts a call that another case may have made into this one's result and wire log.
func (a toolAttempt) recall(t *harness.T) {
	t.Sent("a call of %s", a.subject())
	t.Transcribe(verdict.Note, "the call of "+a.subject()+" got "+a.said)
	if a.logged != "" {
		t.Transcribe(verdict.Received, a.logged)
	}
}

// attempt calls the tool and probes the server. Damage is held against the case only if the server cannot be restarted.
func (a allowedTool) attempt(t *harness.T, in toolinput.Input) (toolAttempt, message.Reply) {
	x, reply, stalled := a.send(t, in)
	found := toolAttempt{tool: a.name, input: in, outcome: reply.Outcome, code: reply.Code(), took: reply.Elapsed,
		said: reply.String(), logged: reply.Whole.Shown(message.Long), outage: inOutage(reply), unmarked: readsAsError(reply),
		putOff: isPutOff(reply), throttled: reply.Throttled(), faults: a.faultsOf(t, in.Arguments, reply)}
	found.succeeded = toolSucceeded(reply) && isComplete(reply) && !found.unmarked
	if reply.Outcome == message.Silent {
		x.Withdraw()
	}
	// A probe would wait out the timeout once more, which only for a first call tells a slow tool from a dead server.
	if stalled && !found.isFirst() && t.Instance().Restartable() {
		found.health = verdict.Health{Aftermath: reports.Unresponsive, Detail: "the server answered nothing else meanwhile"}
		t.Server().Discard()
	} else {
		found.health = t.Server().Examine()
	}
	return found, reply
}

// send also reports whether a plain request, sent while the call was under way, went unanswered as well.
func (a allowedTool) send(t *harness.T, in toolinput.Input) (x *asclient.Exchange, reply message.Reply, stalled bool) {
	s := t.Open()
	r := listedToolCall(s, a.definition, toolinput.Members(in.Arguments))
	r.Label, r.MayBeGuarded = "a call of "+toolAttempt{tool: a.name, input: in}.subject(), true
	x = s.Start(r)
	if reply = x.AwaitFor(t.Timeout() / 4); reply.Outcome != message.Silent {
		return x, reply, false
	}
	beside := s.Start(s.Control())
	reply = x.Await()
	t.Aside(func() { stalled = reply.Outcome == message.Silent && beside.AwaitFor(0).Outcome == message.Silent })
	return x, reply, stalled
}

// isPutOff reports an answer that says nothing of the tool: it asks for input, a capability, a token or patience.
func isPutOff(reply message.Reply) bool {
	guarded := reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden ||
		reply.TransportCode == int(codes.Unauthenticated)
	return guarded || isDeferred(reply) || reply.Throttled() || reply.Code() == match.MissingCapability ||
		reply.Code() == urlElicitationRequired
}

// isUp reports whether calls can go on.
func isUp(t *harness.T) bool { return !t.Instance().Damaged() || t.Instance().Restartable() }

// shrink returns the simplest input that it finds, within so many calls, for which the fault recurs.
func (a allowedTool) shrink(t *harness.T, failed toolAttempt, calls *int, recurs func(*toolAttempt) bool) toolAttempt {
	inputs, deadline := a.inputs(t), time.Now().Add(t.Effort())
	for smaller := inputs.Smaller(failed.input); len(smaller) > 0 && *calls > 0 && isUp(t) && time.Now().Before(deadline); {
		*calls--
		switch next, _ := a.attempt(t, smaller[0]); {
		case recurs(&next):
			failed, smaller = next, inputs.Smaller(next.input)
		case next.outcome == message.Silent:
			return failed
		default:
			smaller = smaller[1:]
		}
	}
	return failed
}
