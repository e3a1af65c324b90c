package server

import (
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const noTextArgument = "no prompt has an argument other than a host or a URL"

// absentValue is what JavaScript and Go print for a value that is not there. Python's None is also a word.
var absentValue = lazy.Regexp(`\bundefined\b|<no value>|<nil>`)

var listedArgumentCases = []harness.Case{
	{
		ID:    "listed/prompt-values",
		Title: "A prompt serves or refuses any text as an argument, with no internal error",
		Fix:   "take an argument as plain text, and answer -32602 to a value that you cannot use",
		Needs: onceWith("prompts"),
		Run: func(t *harness.T) {
			const advice = "if the value is at fault, the code for that is -32602"
			s, tried := newSurvey(t), 0
			prompts := promptsWith(t, func(f form) []field { return f.fields }, "no prompt has an argument")
			tryListed(s, prompts, func(prompt form) {
				got, values := s.getPrompt(prompt)
				if isComplete(got.Reply) {
					tried += s.expectAwkwardTaken(prompt, values, fetched.faulted, "plain values were served, and "+advice)
				} else if values.origin() == guessed && !needsClient(got) && !s.isUnknownPrompt(prompt, got) {
					t.Prefer(got.faulted()).To(BeFalse(), "%s; the guess may be wrong, but %s", got, advice)
				}
			})
			if tried == 0 {
				t.Skip("no prompt that takes free text was served with plain values; %s", howToGiveValues)
			}
			t.Observe("no internal error for %d awkward value(s)", tried)
		},
	},
	{
		ID:    "listed/optional-arguments",
		Title: "A prompt does without the arguments that it lists as optional",
		Fix:   "give the argument a default, or list it as required",
		Needs: onceWith("prompts"),
		Run: func(t *harness.T) {
			s, compared := newSurvey(t), 0
			tryListed(s, promptsWith(t, form.optional, "no prompt has an optional argument"), func(prompt form) {
				all := s.fill(prompt)
				full := s.submit(prompt, all, all.String())
				if !isComplete(full.Reply) {
					return
				}
				bare := s.submit(prompt, all.without(prompt.optional()...), "its optional arguments left out")
				compared++
				t.Expect(isComplete(bare.Reply) || needsClient(bare)).To(BeTrue(), "%s; with them it is served", bare)
				printed := absentValue().FindString(promptText(bare.Reply))
				t.Prefer(printed == "" || strings.Contains(promptText(full.Reply), printed)).To(BeTrue(),
					"%s has %q in its text, and with them it has not", bare.subject(), printed)
			})
			if compared == 0 {
				t.Skip("no prompt was served with its optional arguments, so there is nothing to compare; %s",
					howToGiveValues)
			}
			t.Observe("%d prompt(s) served with and without them", compared)
		},
	},
	{
		ID:    "listed/prompt-templating",
		Title: "A prompt takes an argument as text, and not as a part of its template",
		Fix:   "hand arguments to the template as data; with String.replace, pass a function as the replacement",
		Needs: onceWith("prompts"),
		Run: func(t *harness.T) {
			s, echoed := newSurvey(t), 0
			tryListed(s, promptsWith(t, form.local, noTextArgument), func(prompt form) {
				if got, values := s.getPrompt(prompt); isComplete(got.Reply) {
					each(t, templatings, func(syntax templating) { echoed += s.expectTakenAsText(prompt, values, syntax) })
				}
			})
			if echoed == 0 {
				t.Skip("no prompt that was served repeats the text of an argument; %s", howToGiveValues)
			}
			t.Observe("none of %d value(s) was interpreted", echoed)
		},
	},
}

// templating is a text with a meaning in some templates. To escape or drop it is legal, so only a sign of that
// meaning counts.
type templating struct {
	name, text, effect string
	sign               lazy.Pattern
}

var templatings = []templating{
	{"an expression", "{{1361*1777}} ${1361*1777} <%=1361*1777%>", "evaluated it", lazy.Regexp(`2,?418,?497`)},
	{"a format verb", "%d", "took it for a format", lazy.Regexp(`%!d\(`)},
	{`"$&"`, "$&", "put its own placeholder there", lazy.Regexp(`^\$?[{<\[%]+ ?[\w.-]+ ?[}>\]%]+$`)},
}

const textOpens, textCloses = "mcpconformfrom", "mcpconformto"

var markedText = lazy.Regexp(textOpens + `(.*?)` + textCloses)

// expectTakenAsText returns 1 if the prompt has repeated the value, so that there was something to judge.
func (s *survey) expectTakenAsText(prompt form, good filling, syntax templating) int {
	if s.over() {
		return 0
	}
	got := s.tryText(prompt, good, awkwardText{syntax.name, textOpens + syntax.text + textCloses},
		func(got fetched) bool { return markedText().MatchString(promptText(got.Reply)) })
	echoes := markedText().FindAllStringSubmatch(promptText(got.Reply), -1)
	for _, echo := range echoes {
		// A placeholder may be the bare name of the argument, such as TOPIC or $topic.
		bare := syntax.text == "$&" && slices.ContainsFunc(prompt.fields,
			func(f field) bool { return strings.EqualFold(strings.Trim(echo[1], "$:_@#"), f.name) })
		s.t.Expect(bare || syntax.sign().MatchString(echo[1])).To(BeFalse(), "%s %s", got.subject(), syntax.effect)
	}
	return min(len(echoes), 1)
}
