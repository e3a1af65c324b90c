package server

import (
	"fmt"
	"maps"
	"slices"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/callfile"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// StepCases returns a case for each of these steps of a calls file.
func StepCases(steps []*callfile.Step) (all []harness.Case) {
	for _, step := range steps {
		title := "The step gets " + step.Expectation()
		if step.Cleanup {
			title = "The clean-up gets " + step.Expectation()
		}
		all = append(all, harness.Case{ID: step.ID(), Title: title, Step: step,
			Fix: fmt.Sprintf("correct the server, or the step on line %d of the calls file", step.Line),
			Run: func(t *harness.T) { runStep(t, step) }})
	}
	return all
}

func runStep(t *harness.T, step *callfile.Step) {
	progress := t.Steps()
	if other := progress.Unfinished(); other != nil && !step.Cleanup {
		t.Block("not sent, since the server has not carried out %s", other.ID())
	}
	switch use, planned, missing := progress.Missing(step); {
	case missing && planned:
		t.Block("not sent, since %s captured no value for {{%s}}", use.From.ID(), use.Variable)
	case missing:
		t.Skip("not sent, since %s, which captures {{%s}}, is not in this run", use.From.ID(), use.Variable)
	}
	t.Expected("%s", step.Expectation())
	definition := listedForStep(t, step)
	request, err := progress.Begin(step)
	if err != nil {
		t.Block("not sent: %v", err)
	}
	reply := sendStep(t, step, definition, request)

	captured, missed := progress.End(request, reply)
	for _, value := range captured {
		t.Secrets().AddContent(value.Raw)
	}
	switch t.Observe("%s", reply.Brief()); callfile.OutcomeOf(reply).Kind {
	case callfile.Throttled:
		t.Block("%s, which asks to try later; a step that may have taken effect is not sent again", reply.Brief())
	case callfile.Deferred:
		t.Block("the server asks for more of a client, such as input or the polling of a task, than a step can give")
	}
	// Each miss is a fault of its own, so that a baseline for one does not accept another.
	t.Each(len(missed)+1, func(i int) {
		if i < len(missed) {
			t.Expect(missed).To(BeEmpty(), "%s", missed[i])
		} else if t.Revision() >= message.V20250618 {
			fitsOutputSchema(t, definition, reply)
		}
	})
	t.Expect(missed).To(BeEmpty())
}

// listedForStep returns the definition of the step's tool or prompt. Without this check, a misspelt name would pass
// for a refusal.
func listedForStep(t *harness.T, step *callfile.Step) message.JSON {
	kind, known := "tool", t.Server().Profile().Tools
	switch step.Method {
	case callfile.ReadResource:
		return message.JSON{}
	case callfile.GetPrompt:
		kind, known = "prompt", t.Server().Profile().Prompts
	}
	if definition, listed := known[step.Target]; listed {
		return definition
	}
	known, method := map[string]message.JSON{}, kind+"s/list"
	if t.Server().Profile().Declares(kind + "s") {
		// An earlier step may have added it.
		listing := t.Open().List(method, kind+"s")
		for _, item := range listing.Items {
			known[item.Get("name").Text()] = item
		}
		if !listing.Complete && !known[step.Target].Exists() {
			t.Block("not sent, since %s did not give a whole list in which to look for %.80q", method, step.Target)
		}
	}
	advice := ""
	if near := callfile.Nearest(step.Target, slices.Sorted(maps.Keys(known))); near != "" {
		advice = fmt.Sprintf("; the nearest is %q", near)
	}
	t.Sent("%s", method)
	t.Expect(known[step.Target].Exists()).To(BeTrue(), "the server lists no %s %.80q%s", kind, step.Target, advice)
	return known[step.Target]
}

func sendStep(t *harness.T, step *callfile.Step, definition message.JSON, request callfile.Request) (reply message.Reply) {
	label := fmt.Sprintf("%s, as on line %d of the calls file", step.Method, step.Line)
	if step.Target != "" {
		label = fmt.Sprintf("%s of %.80q, as on line %d of the calls file", step.Method, step.Target, step.Line)
	}
	s := t.Open()
	t.Server().AllowStep(string(step.Method), step.Target, label)
	t.Sent("%s", label)
	switch step.Method {
	case callfile.CallTool:
		if definition.Get("execution", "taskSupport").Text() == "required" && !t.Modern() {
			t.Block("not sent, since %.80q runs only as a task, which a step cannot follow", step.Target)
		}
		reply = callListedTool(t, definition, request.Arguments)
	case callfile.GetPrompt:
		reply = s.Call(string(step.Method), object{"name": step.Target, "arguments": request.Arguments})
	case callfile.ReadResource:
		t.Secrets().AddURI(request.URI)
		reply = s.Call(string(step.Method), object{"uri": request.URI})
	}
	// A result may quote the last reply, and an error may repeat an argument.
	t.Saw(message.RawReply(reply.Outcome, label, reply.Brief()))
	return reply
}
