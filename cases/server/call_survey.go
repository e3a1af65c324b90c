package server

import (
	"cmp"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolinput"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// Calls cost money and have side effects, so each is made once, by the first case that needs it, and all judge it.
const (
	// surveyEfforts is the time for one round over all tools.
	surveyEfforts = 4
	poolTurns     = 4
	// After so many crashes a tool gets no further input.
	maxCrashesOfTool = 3
	// maxKeptBytes bounds the replies that are kept for later cases.
	maxKeptBytes = 16 * mib
)

// triedTool is an allowed tool with its calls so far. Cases only read it.
type triedTool struct {
	allowedTool
	attempts []toolAttempt
	// plain is the attempt from which other inputs are made: the first that reached the tool's own code, or else the first.
	// Reply is its answer, if there was room to keep that.
	plain toolAttempt
	reply *message.Reply
	// calledBefore is set if another case had called the tool.
	calledBefore bool
	// unsent counts the inputs for which there was no time.
	unsent int
}

func (tool *triedTool) succeeded() bool {
	return slices.ContainsFunc(tool.attempts, func(a toolAttempt) bool { return a.succeeded })
}

func (tool *triedTool) plainReply(t *harness.T) message.Reply {
	if tool.reply == nil {
		_, reply := tool.attempt(t, tool.plain.input)
		return reply
	}
	t.Saw(*tool.reply)
	return *tool.reply
}

// ownFault words an error that no arguments of a caller's can be to blame for, or is "".
func (a toolAttempt) ownFault() string {
	if a.succeeded {
		return ""
	}
	return cmp.Or(a.faults[breaksOutputSchema], a.faults[badBlock], a.faults[brokenCode])
}

func (a toolAttempt) reachedTool() bool { return a.succeeded || a.ownFault() != "" }

// answered reports whether the server took the call in its stride, so that further ones can show something.
func (a toolAttempt) answered() bool {
	return a.outcome != message.Silent && !a.putOff && !a.health.Damaged()
}

// firstRound is the state of firstCalls. It outlives a case that is stopped half-way, so that no call is made twice.
type firstRound struct {
	tools []*triedTool
	pool  toolinput.Pool
	sent  map[[2]string]bool
	kept  int
}

// firstCalls gives each tool the user's arguments, or plain ones. A read-only tool that fails then gets values from the
// results of the others. A tool for which there was no time has no attempts.
func firstCalls(t *harness.T) []*triedTool {
	t.AllowTime(surveyEfforts * t.Effort())
	round := asclient.Remember(t.Server(), "first round", func() *firstRound {
		round := &firstRound{pool: toolinput.Pool{}, sent: map[[2]string]bool{}}
		for _, tool := range allowanceOf(t).tools {
			round.tools = append(round.tools, &triedTool{allowedTool: tool, calledBefore: t.Server().CallsOf(tool.name) > 0})
		}
		return round
	})
	return asclient.Remember(t.Server(), "first calls", func() []*triedTool {
		deadline := time.Now().Add(surveyEfforts * t.Effort())
		for _, tool := range round.tools {
			for _, arguments := range tool.known {
				in := toolinput.Input{Arguments: arguments, Change: "plain arguments from its schema"}
				if tool.given {
					in.Change = "your arguments"
				}
				round.try(t, tool, in, deadline)
			}
		}
		for turn := range poolTurns {
			for _, tool := range keep(round.tools, (*triedTool).needsBetterArguments) {
				in, taken := tool.inputs(t).FromPool(round.pool, tool.known[0], turn)
				for _, value := range taken {
					t.Server().Withhold(value)
				}
				round.try(t, tool, in, deadline)
			}
		}
		return round.tools
	})
}

func (r *firstRound) try(t *harness.T, tool *triedTool, in toolinput.Input, deadline time.Time) {
	call := [2]string{tool.name, in.Arguments.Canonical()}
	if r.sent[call] || !isUp(t) || time.Now().After(deadline) {
		return
	}
	r.sent[call] = true
	found, reply := tool.attempt(t, in)
	if tool.attempts = append(tool.attempts, found); found.succeeded {
		r.pool.Add(reply.Result)
	}
	if len(tool.attempts) == 1 || found.reachedTool() && !tool.plain.reachedTool() {
		if tool.plain, tool.reply = found, nil; r.kept+len(reply.Whole.Raw) <= maxKeptBytes {
			tool.reply, r.kept = &reply, r.kept+len(reply.Whole.Raw)
		}
	}
}

func (tool *triedTool) needsBetterArguments() bool {
	return !tool.given && len(tool.attempts) > 0 && !tool.plain.reachedTool() && tool.attempts[len(tool.attempts)-1].answered()
}

// allCalls adds examples, boundaries and awkward values to firstCalls. What a tool makes of them does not depend on the
// revision, so only the newest gets them.
func allCalls(t *harness.T) []*triedTool {
	first := firstCalls(t)
	if !t.Server().AtNewestRevision() {
		return first
	}
	whole := surveyEfforts * t.Effort()
	t.AllowTime(whole)
	queues := asclient.Remember(t.Server(), "input queues", func() (queues []*inputQueue) {
		for _, tool := range first {
			queue := &inputQueue{tool: new(*tool)}
			if len(tool.attempts) > 0 && tool.plain.answered() {
				queue.inputs = tool.inputs(t).Valid(tool.plain.input.Arguments, generatorFor(t, tool.name))
			}
			queue.tool.attempts, queues = slices.Clone(tool.attempts), append(queues, queue)
		}
		return queues
	})
	return asclient.Remember(t.Server(), "all calls", func() (tools []*triedTool) {
		// Each tool has its share of the time first, so that a slow one takes none from the others.
		deadline := time.Now().Add(whole)
		for _, share := range []time.Duration{min(whole/time.Duration(len(queues)+1), t.Effort()), t.Effort()} {
			for _, queue := range queues {
				queue.work(t, share, deadline)
			}
		}
		for _, queue := range queues {
			queue.tool.unsent, tools = len(queue.inputs), append(tools, queue.tool)
		}
		return tools
	})
}

func generatorFor(t *harness.T, tool string) *rand.Rand {
	name := fnv.New64a()
	_, _ = name.Write([]byte(tool))
	return rand.New(rand.NewPCG(uint64(t.Server().Allowance().Seed), name.Sum64()))
}

// inputQueue holds the inputs that a tool has yet to get.
type inputQueue struct {
	tool     *triedTool
	inputs   []toolinput.Input
	spent    time.Duration
	crashes  int
	silenced bool
}

func (q *inputQueue) work(t *harness.T, share time.Duration, deadline time.Time) {
	for len(q.inputs) > 0 && q.spent < share && isUp(t) && time.Now().Before(deadline) {
		in, began := q.inputs[0], time.Now()
		q.inputs = q.inputs[1:]
		found, _ := q.tool.attempt(t, in)
		q.tool.attempts, q.spent = append(q.tool.attempts, found), q.spent+time.Since(began)
		// Each of these costs a restart or a timeout, and others like it would show the same fault.
		switch {
		case found.exited() && q.crashes+1 < maxCrashesOfTool:
			q.crashes++
			q.inputs = slices.DeleteFunc(q.inputs, func(other toolinput.Input) bool { return other.Place() == in.Place() })
		case found.outcome == message.Silent && in.MayWait:
			q.inputs = slices.DeleteFunc(q.inputs, func(other toolinput.Input) bool { return other.MayWait })
		case found.outcome == message.Silent && !q.silenced:
			// One more value tells a hang on this one from a tool that is slow over any new value.
			q.silenced = true
			q.inputs = keep(q.inputs, func(other toolinput.Input) bool {
				return other.Place() == in.Place() && !other.MayWait && !other.Long()
			})
			q.inputs = q.inputs[:min(len(q.inputs), 1)]
		case found.outcome == message.Silent || found.health.Damaged() || found.throttled:
			q.inputs = nil
		}
	}
}
