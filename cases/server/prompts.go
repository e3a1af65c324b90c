package server

import (
	"fmt"
	"slices"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var promptContent = clauseAt(must, "server/prompts#promptmessage",
	"A prompt's message holds text, Base64 data beside a media type, or a resource with a valid URI and its media type.")

const fixPromptContent = "use standard Base64, a media type such as image/png, and an absolute URI"

var promptCases = []harness.Case{
	listedPromptsCase,
	promptFixtureCase("text", "A prompt of text", "test_simple_prompt", nil, "text"),
	promptFixtureCase("image", "A prompt with an image", "test_prompt_with_image", nil, "image"),
	promptFixtureCase("resource", "A prompt with a resource", "test_prompt_with_embedded_resource",
		object{"resourceUri": "test://example-resource"}, "resource"),
	{
		ID:     "prompts/get-listed",
		Title:  "The listed prompts have well-formed content",
		Clause: promptContent,
		Fix:    fixPromptContent,
		Needs:  needsCapability("prompts"),
		Run: func(t *harness.T) {
			s, served, encoded := newSurvey(t), 0, false
			tryListed(s, spread(promptForms(t), maxPrompts), func(prompt form) {
				got, _ := s.getPrompt(prompt)
				if isComplete(got.Reply) {
					served++
				}
				encoded = encoded || slices.ContainsFunc(promptBlocks(got.Reply),
					func(block message.JSON) bool { return block.Get("type").Text() != "text" })
				expectPromptBlocks(t, got.Reply)
			})
			if served == 0 {
				t.Skip("no prompt was served; see listed/prompts")
			}
			if !encoded {
				t.Skip("none of the %d prompt(s) that were served has anything but text", served)
			}
			t.Observe("well-formed content")
		},
	},
	{
		ID:    "prompts/arguments",
		Title: "A prompt is filled in with its arguments",
		Clause: clauseAt(must, "server/prompts#getting-a-prompt",
			"prompts/get gives the prompt's messages for the arguments that were sent."),
		Fix:   "hand the arguments to the prompt's handler",
		Needs: needs{Prompts: []string{"test_prompt_with_arguments"}},
		Run: func(t *harness.T) {
			reply := t.Open().Call("prompts/get",
				object{"name": "test_prompt_with_arguments", "arguments": object{"arg1": "alpha1", "arg2": "beta2"}})
			t.Expect(reply).To(BeServed())
			t.Expect(reply.Result.Get("messages")).To(And(Pass(mentions("alpha1")), Pass(mentions("beta2"))),
				"an argument is not in them")
		},
	},
	{
		ID:     "prompts/unknown",
		Title:  "An unknown prompt gets -32602",
		Clause: clauseAt(should, "server/prompts#error-handling", "An invalid prompt name gets -32602."),
		Fix:    "answer -32602",
		Needs:  needsCapability("prompts"),
		Run: func(t *harness.T) {
			t.Expect(t.Open().Call("prompts/get", object{"name": absentName})).To(BeError(InvalidParams))
		},
	},
	{
		ID:     "prompts/missing-argument",
		Title:  "A prompt without a required argument gets -32602",
		Clause: clauseAt(should, "server/prompts#error-handling", "A missing required argument gets -32602."),
		Fix:    "check the required arguments before rendering, and answer -32602",
		Needs:  needsCapability("prompts"),
		Run: func(t *harness.T) {
			s, judged := newSurvey(t), 0
			tryListed(s, promptsWith(t, form.required, "no prompt has a required argument"), func(prompt form) {
				refuses := func(values filling, input string) {
					if got := s.submit(prompt, values, input); !isDeferred(got.Reply) && got.Code() != MissingCapability {
						judged++
						t.Expect(got.Code()).To(Equal(InvalidParams), "%s%s", got.answer(), laterInput(t, got.Reply))
					}
				}
				// A server may look only at whether there are arguments, or only at the first.
				if refuses(filling{}, "no arguments"); len(prompt.required()) > 1 {
					good := s.fill(prompt).without(prompt.optional()...)
					for _, left := range spread(prompt.required(), maxSingled) {
						refuses(good.without(left), fmt.Sprintf("%.40q left out", left.name))
					}
				}
			})
			if judged == 0 {
				t.Skip("each prompt with a required argument would ask the user for it, or is one that gets no answer")
			}
		},
	},
}

func expectPromptBlocks(t *harness.T, reply message.Reply, kinds ...string) {
	blocks := promptBlocks(reply)
	untyped := keep(blocks, func(block message.JSON) bool {
		return block.Get("type").Text() == "resource" && !isMediaType(block.Get("resource", "mimeType"))
	})
	expectNone(t, untyped, func(block message.JSON) string {
		return block.Get("resource", "mimeType").String() + "; a resource in a prompt has a media type"
	})
	expectBlocks(t, blocks, kinds...)
}

func promptFixtureCase(name, what, prompt string, arguments object, kind string) harness.Case {
	return harness.Case{
		ID:     "prompts/content/" + name,
		Title:  what + " arrives whole",
		Clause: promptContent,
		Fix:    fixPromptContent,
		Needs:  needs{Prompts: []string{prompt}},
		Run: func(t *harness.T) {
			params := object{"name": prompt}
			if arguments != nil {
				params["arguments"] = arguments
			}
			reply := t.Open().Call("prompts/get", params)
			t.Expect(reply).To(BeServed())
			expectPromptBlocks(t, reply, kind)
		},
	}
}
