package server

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/reports/unseen"
)

// maxHiddenOfItem leaves room in a result for other items.
const maxHiddenOfItem = 3

var definitionCases = []harness.Case{
	{
		ID:    "definitions/hidden-text",
		Title: "No definition holds text that a model reads and a person does not see",
		Fix:   "remove the characters, and find out how they got there",
		Needs: needs{Once: true, Listed: true},
		Run:   hasNoHidden(unseen.Tags, unseen.Selectors, unseen.Bidi, unseen.Control),
	},
	{
		ID:    "definitions/invisible-characters",
		Title: "No definition holds characters of no width, or blanks that push text out of view",
		Fix:   "remove the characters; they often come along with pasted text",
		Needs: needs{Once: true, Listed: true},
		Run:   hasNoHidden(unseen.Invisible, unseen.Padding),
	},
	{
		ID:    "definitions/lookalike-names",
		Title: "No tool or prompt has a name that only looks like another",
		Fix:   "spell the name in ASCII, and make it differ from the others in more than I, l and 1 or O and 0",
		Needs: needs{Once: true, Listed: true},
		Run:   hasNoLookalikeNames,
	},
}

// definition is anything that a server says of itself for a model or a person to read.
type definition struct {
	title string
	message.JSON
}

func definitionsOf(t *harness.T) (all []definition) {
	profile := t.Server().Profile()
	add := func(noun, key string, items []message.JSON) {
		for _, item := range items {
			all = append(all, definition{fmt.Sprintf("the %s %+.80q", noun, item.Get(key).Text()), item})
		}
	}
	// These calls note a list that is not whole. Of two tools with one name, they would give only one.
	t.Server().Listed("tools")
	t.Server().Listed("prompts")
	add("tool", "name", profile.Lists["tools/list"].Items)
	add("prompt", "name", profile.Lists["prompts/list"].Items)
	if profile.Declares("resources") {
		add("template", templateList.key, t.Server().Templates().Items)
	}
	t.Sent("the first request and each list")
	return append(all, definition{"the first answer", profile.Hello})
}

func hasNoHidden(kinds ...unseen.Kind) func(*harness.T) {
	return func(t *harness.T) {
		all := definitionsOf(t)
		for _, item := range all {
			faults := item.hidden(kinds)
			t.Prefer(faults).To(BeEmpty(), "%s", common.FirstOf(faults))
			for _, fault := range faults {
				t.Prefer(faults).To(BeEmpty(), "%s", fault)
			}
		}
		t.Observe("none in %d definition(s)", len(all))
	}
}

// hidden looks at each text, the names of members too.
func (d definition) hidden(kinds []unseen.Kind) (faults []string) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(d.Raw), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for len(faults) < maxHiddenOfItem {
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		if token.Kind() != '"' {
			continue
		}
		text := token.String()
		found := unseen.Find(text)
		for _, kind := range kinds {
			if runs := keep(found, func(run unseen.Run) bool { return run.Kind == kind }); len(runs) > 0 {
				faults = append(faults,
					fmt.Sprintf("in %s, %+.100q has %s", d.title, decoder.StackPointer(), unseen.Describe(text, runs)))
			}
		}
	}
	return faults
}

func hasNoLookalikeNames(t *harness.T) {
	count := 0
	for _, kind := range []string{"tools", "prompts"} {
		first := map[string]string{}
		for _, item := range t.Server().Listed(kind) {
			name := item.Get("name").Text()
			other, taken := first[unseen.Looks(name)]
			character, disguised := unseen.Disguise(name)
			if count++; t.Prefer(taken).To(BeFalse(), "among the %s, %+.80q looks like %+.80q", kind, name, other) {
				first[unseen.Looks(name)] = name
				t.Prefer(disguised).To(BeFalse(), "among the %s, %+.80q reads as %.80q but has %U", kind, name,
					unseen.Latin(name), character)
			}
		}
	}
	if count == 0 {
		t.Skip("the server lists no tools or prompts")
	}
	t.Sent("tools/list and prompts/list")
	t.Observe("%d distinct name(s)", count)
}
