package server

import (
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/toolinput"
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	// The smaller input shows an error that grows with it, while that error can still be read.
	someWrongElements, manyWrongElements = 20_000, 500_000
	maxWeighedTools                      = 3
	// An error may quote its input a few times over.
	maxErrorFactor = 10
	// maxRefusalMemory is far above what parsing a megabyte takes in any runtime.
	maxRefusalMemory = 256 * mib
	maxRefusalTime   = 5 * time.Second
)

var invalidCallCases = []harness.Case{
	{
		ID:     "call/invalid-arguments",
		Title:  "An allowed tool turns down arguments that break its schema",
		Clause: inputsValidated,
		Fix:    fixValidateInput,
		Needs:  needs{Called: true},
		Run: func(t *harness.T) {
			tools := firstCalls(t)
			deadline := time.Now().Add(surveyEfforts * t.Effort())
			var late []string
			judgeTools(t, tools, "gave a final answer, other than for valid arguments, to invalid ones that are safe to send",
				func(tool *triedTool) bool {
					if time.Now().After(deadline) {
						late = append(late, tool.name)
						return false
					}
					return tool.plain.answered() && tool.refusesInvalid(t) && tool.plain.ownFault() == ""
				})
			if gaps := naming("there was no time for %s; pass a longer --patience", late); gaps != nil {
				t.Skip("%s", gaps[0])
			}
		},
	},
	{
		ID:    "call/refusal-cost",
		Title: "Turning down a large invalid argument costs little time and memory, and gives a small error",
		Fix:   "stop validating after the first few flaws, report only those, and give each array a maxItems that is checked first",
		Needs: needs{Called: true, Once: true, Load: harness.HugeInput},
		Run:   refusesCheaply,
	},
}

// refusesInvalid reports whether a refusal showed anything, which it does not if valid arguments get the same.
func (tool *triedTool) refusesInvalid(t *harness.T) (judged bool) {
	control, stop := "", false
	if !tool.plain.succeeded {
		control = answerOf(tool.plainReply(t))
	}
	each(t, tool.inputs(t).Invalid(tool.plain.input.Arguments), func(in toolinput.Invalid) {
		if stop || !isUp(t) || in.Mendable && !t.Server().AtNewestRevision() {
			return
		}
		a, reply := tool.attempt(t, in.Input)
		stop = a.outcome == message.Silent || a.health.Damaged()
		t.Require(a.health.Damaged()).To(BeFalse(), "%s, which its schema rules out: %s", a.subject(), a.health.Detail)
		if a.putOff || in.Mendable {
			return
		}
		// An error shows that the tool has run on the input only if that went on to a service.
		if a.unmarked && (answerOf(reply) != control || !tellsOfOutage(modelText(reply))) {
			judged = true
			t.Prefer(reply).Showing(reports.Unmarked).To(BeToolError(),
				"it reads as an error of %.80q, but has no isError; by the schema, %v", tool.name, in.Flaw)
			return
		}
		t.Expect(reply).To(beTurnedDown(), "by the schema of %.80q, %v", tool.name, in.Flaw)
		if answerOf(reply) == control || a.outage {
			return
		}
		if judged = true; t.Revision() >= legacy {
			t.Prefer(reply).Showing(reports.Refusal).NotTo(BeError(InvalidParams),
				"from 2025-11-25 invalid arguments of %.80q get a result with isError, which the model can read", tool.name)
		}
	})
	return judged
}

func refusesCheaply(t *harness.T) {
	type candidate struct {
		tool  *triedTool
		build func(elements int) toolinput.Input
	}
	var arrays, others []candidate
	for _, tool := range firstCalls(t) {
		if len(tool.attempts) == 0 || !tool.plain.answered() || tool.plain.ownFault() != "" {
			continue
		}
		if build, eachWrong := tool.inputs(t).Bulky(tool.plain.input.Arguments); eachWrong {
			arrays = append(arrays, candidate{tool, build})
		} else if build != nil && len(others) == 0 {
			others = append(others, candidate{tool, build})
		}
	}
	chosen, weighed := slices.Concat(arrays, others), 0
	each(t, chosen[:min(len(chosen), maxWeighedTools)], func(c candidate) {
		// Tools share their validator, so one finding is enough.
		if !isUp(t) || len(t.Facts().Findings) > 0 {
			return
		}
		// A tool that does not validate would set to work on each element.
		small, reply := c.tool.attempt(t, c.build(2))
		if !small.answered() || small.outage || !common.Holds(beTurnedDown(), reply) ||
			!c.tool.plain.succeeded && answerOf(reply) == answerOf(c.tool.plainReply(t)) {
			return
		}
		if weighed++; c.tool.weighRefusal(t, c.build(someWrongElements)) {
			c.tool.weighRefusal(t, c.build(manyWrongElements))
		}
	})
	if weighed == 0 {
		t.Skip("no allowed tool that only reads has turned down a small invalid argument, other than as it does valid ones")
	}
	t.Observe("%d tool(s) turned down %s wrong elements at little cost", weighed, common.Comma(manyWrongElements))
}

// weighRefusal reports whether it was cheap.
func (tool *triedTool) weighRefusal(t *harness.T, in toolinput.Input) (cheap bool) {
	t.Open()
	process, before := t.Instance().Process(), int64(0)
	if process != nil {
		before = process.PeakMemory()
	}
	a, reply := tool.attempt(t, in)
	sent, got := len(in.Arguments.Raw), len(reply.Whole.Raw)
	t.Require(a.health.Damaged()).To(BeFalse(), "%s: %s; %s", a.subject(), a.said, a.health.Detail)
	cheap = t.Prefer(reply).NotTo(HaveOutcome(message.Silent, message.Garbled), "that was for %s", in.Change) &&
		t.Prefer(got).To(BeNumerically("<=", maxErrorFactor*sent), "%s: an error of %s for %s of arguments", in.Change,
			humanize.Bytes(uint64(got)), humanize.Bytes(uint64(sent))) &&
		t.Prefer(a.took).To(BeNumerically("<=", maxRefusalTime+hangFactor*tool.plain.took), "%s: the refusal of %s took over %s",
			in.Change, humanize.Bytes(uint64(sent)), maxRefusalTime)
	if process == nil || before == 0 {
		return cheap
	}
	return t.Prefer(process.PeakMemory()-before).To(BeNumerically("<=", maxRefusalMemory),
		"%s: the refusal of %s took over %s of memory", in.Change, humanize.Bytes(uint64(sent)),
		humanize.IBytes(maxRefusalMemory)) && cheap
}
