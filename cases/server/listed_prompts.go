package server

import (
	"fmt"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	// maxPrompts is how many prompts a case gets, and maxProbedPrompts how many of them with a series of values.
	maxPrompts, maxProbedPrompts = 100, 25
)

var listedPromptsCase = harness.Case{
	ID:    "listed/prompts",
	Title: "Each listed prompt can be had",
	Fix:   "repair the prompt's handler, or take the prompt off the list",
	Needs: needsCapability("prompts"),
	Run: func(t *harness.T) {
		s, prompts := leadSurvey(t), promptForms(t)
		served, unjudged := 0, []string{}
		tryListed(s, spread(prompts, maxPrompts), func(prompt form) {
			got, values := s.getPrompt(prompt)
			t.Expect(got.lost() || got.Code() == MethodNotFound).To(BeFalse(), "%s", got)
			if isComplete(got.Reply) {
				served++
				return
			}
			switch {
			case inOutage(got.Reply):
				unjudged = append(unjudged, got.outage())
			case needsClient(got):
				unjudged = append(unjudged, prompt.title+" needs input from the client")
			case got.Outcome == message.Garbled:
				unjudged = append(unjudged, got.String())
			case s.isUnknownPrompt(prompt, got):
				t.Expect(stillListed(t, listMethods[1], prompt.ref["name"].(string))).To(BeFalse(),
					"%s, as does a prompt that is not listed", got)
				unjudged = append(unjudged, prompt.title+" is no longer listed")
			case len(values) == 0 && (got.faulted() || got.Code() == InvalidParams), got.faulted() && values.origin() == given:
				t.Expect(got.Outcome).To(Equal(message.Served), "%s", got)
			case len(values) == 0, got.faulted() && values.origin() == suggested:
				// A code of the server's own may be a refusal on purpose, and a completion is no promise.
				t.Prefer(got.Outcome).To(Equal(message.Served), "%s", got)
			default:
				unjudged = append(unjudged, got.String()+"; "+howToGiveValues)
			}
		})
		outcome := fmt.Sprintf("%d of %d prompt(s) served", served, len(prompts))
		outcome = strings.Join(append([]string{outcome}, spread(unjudged, 2)...), "; ")
		if served == 0 {
			t.Skip("%s", outcome)
		}
		t.Observe("%s", outcome)
	},
}

// promptForms skips the case if there is no prompt.
func promptForms(t *harness.T) []form {
	forms := promptsIfAny(t)
	if len(forms) == 0 {
		skipIfNotListed(t, listMethods[1])
		t.Skip("the server lists no prompts")
	}
	return forms
}

func promptsIfAny(t *harness.T) (forms []form) {
	for _, prompt := range t.Server().Listed("prompts") {
		name := prompt.Get("name").Text()
		f := form{title: fmt.Sprintf("the prompt %.80q", name), ref: object{"type": "ref/prompt", "name": name},
			takes: func(string) bool { return true },
			request: func(values filling) (string, object) {
				return "prompts/get", object{"name": name, "arguments": values.texts()}
			}}
		for _, argument := range prompt.Get("arguments").Items() {
			f.fields = append(f.fields, newField(argument.Get("name").Text(), argument.Get("description").Text(),
				argument.Get("required").True()))
		}
		forms = append(forms, f)
	}
	return forms
}

// promptsWith returns a sample of the prompts that have such fields, or skips the case for that reason.
func promptsWith(t *harness.T, fields func(form) []field, reason string) []form {
	prompts := keep(promptForms(t), func(f form) bool { return len(fields(f)) > 0 })
	if len(prompts) == 0 {
		t.Skip("%s", reason)
	}
	return spread(prompts, maxProbedPrompts)
}

// getPrompt tries the required arguments alone, and then all. Unless all are served, the first answer stands.
func (s *survey) getPrompt(prompt form) (fetched, filling) {
	all := s.fill(prompt)
	least := all.without(prompt.optional()...)
	got := s.submit(prompt, least, least.String())
	if got.Outcome == message.Served || got.lost() || len(least) == len(all) {
		return got, least
	}
	if full := s.submit(prompt, all, all.String()); full.Outcome == message.Served || full.lost() {
		return full, all
	}
	return got, least
}

var (
	namesClientFeature = lazy.Regexp(`(?i)elicit|sampling|\broots\b|capabilit`)
	saysUnknown        = lazy.Regexp(`(?i)unknown|not found|no such|not exist`)
)

// needsClient reports a server that wants something of the client first. The legacy era has no code for that.
func needsClient(got fetched) bool {
	words := got.Error.Get("message").Text()
	if name, _ := got.params["name"].(string); name != "" {
		words = strings.ReplaceAll(words, name, "")
	}
	return isDeferred(got.Reply) || got.Code() == MissingCapability || namesClientFeature().MatchString(words)
}

// isUnknownPrompt compares an error with that for a made-up name, since a bad value gets the same code.
func (s *survey) isUnknownPrompt(prompt form, got fetched) (same bool) {
	words := got.Error.Get("message").Text()
	if !saysUnknown().MatchString(words) || !strings.Contains(strings.ToLower(words), "prompt") {
		return false
	}
	s.t.Aside(func() {
		unknown := s.t.Open().Call("prompts/get", object{"name": absentName, "arguments": object{}})
		same = unknown.Code() == got.Code() &&
			strings.ReplaceAll(unknown.Error.Get("message").Text(), absentName, prompt.ref["name"].(string)) == words
	})
	return same
}

// stillListed asks anew, since a list may change while the harness runs.
func stillListed(t *harness.T, l list, key string) (listed bool) {
	t.Aside(func() {
		for _, item := range t.Open().List(l.method, l.member).Items {
			listed = listed || item.Get(l.key).Text() == key
		}
	})
	return listed
}

// skipIfNotListed keeps a list that was refused from being called empty.
func skipIfNotListed(t *harness.T, l list) {
	if t.Server().Profile().Refuses(l.method) {
		l.skipAsNotServed(t)
	}
}

func promptBlocks(reply message.Reply) (blocks []message.JSON) {
	for _, m := range reply.Result.Get("messages").Items() {
		blocks = append(blocks, m.Get("content"))
	}
	return blocks
}

func promptText(reply message.Reply) string {
	var text strings.Builder
	for _, block := range promptBlocks(reply) {
		text.WriteString(block.Get("text").Text() + "\n")
	}
	return text.String()
}
