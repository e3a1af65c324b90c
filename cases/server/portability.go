package server

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/cases/internal/portable"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/hints"
	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// The length and characters of names, and the number of tools, are judged by payload/tool-names and tool-count.
func portabilityCases() []harness.Case {
	all := []harness.Case{
		{
			ID:    "portability/array-items",
			Title: "Every array in an input schema has items",
			Fix:   `give the array an items schema, also beside prefixItems; "items": {} allows any element`,
			Run:   followsHostRules(hosts.ArrayWithoutItems),
		},
		{
			ID:    "portability/root-combinator",
			Title: "No input schema has anyOf, oneOf, allOf or the like at its root",
			Fix:   "list all properties in one object and check them in the handler, or nest the choice in a property",
			Run:   hasPlainRoots,
		},
		{
			ID:    "portability/root-type",
			Title: "Every input schema has the type object, without which hosts refuse it",
			Fix:   `give the input schema "type": "object", also for a tool without arguments`,
			Run:   followsHostRules(hosts.RootType),
		},
		{
			ID:    "portability/property-names",
			Title: "The names of arguments are ones that model APIs take",
			Fix:   "use 1 to 64 ASCII letters, digits, _, . and -, and map the name back in the handler",
			Run:   followsHostRules(hosts.PropertyNames),
		},
		{
			ID:    "portability/tuples",
			Title: "No input schema spells a tuple as a list in items",
			Fix:   "use an object, an array with one items schema, or prefixItems together with an items schema",
			Run:   followsHostRules(hosts.TupleItems),
		},
		{
			ID:    "portability/meta-schema",
			Title: "Every input schema is valid both as 2020-12 and as draft-07, which hosts check whatever it names",
			Fix:   "correct the keyword: required is a list on the object, exclusiveMinimum a number, and no keyword is null",
			Run:   followsHostRules(hosts.Invalid2020, hosts.InvalidDraft7),
		},
		{
			ID:    "portability/dangling-ref",
			Title: "Every $ref leads to a schema within the same definition",
			Fix:   "inline the target, or put it in $defs at the root of the same schema, where a pointer starts",
			Run:   followsHostRules(hosts.DanglingInputRefs, hosts.DanglingOutputRefs),
		},
		{
			ID:    "portability/boolean-schemas",
			Title: "No top-level property has true or false as its schema",
			Fix:   "write {} in place of true, and leave out a property that is false",
			Run:   followsHostRules(hosts.BooleanInputProperties, hosts.BooleanOutputProperties),
		},
		{
			ID:    "portability/annotation-types",
			Title: "The annotations of tools have the types that hosts parse",
			Fix:   "give each hint as true or false and the title as a string, and leave out what has no value",
			Run:   followsHostRules(hosts.AnnotationTypes),
		},
		{
			ID:    "portability/name-collisions",
			Title: "Tool names stay distinct once hosts have rewritten them",
			Fix:   "make the names differ in letters or digits, near their start",
			Run:   followsHostRules(hosts.NameCollisions),
		},
		{
			ID:    "portability/later-pages",
			Title: "All tools are on the first page, since some hosts read no other",
			Fix:   "answer tools/list in one page; MCP allows more, but such hosts never ask for them",
			Run:   followsHostRules(hosts.LaterPages),
		},
		{
			ID:    "portability/hints",
			Title: "No tool has a hint that its name contradicts",
			Fix:   "correct the hint, or rename the tool if it changes nothing",
			Run:   hasHonestHints,
		},
		{
			ID:    "portability/required-names",
			Title: "Every required name is among the properties",
			Fix:   "define the property, or take its name out of required",
			Run:   followsHostRules(hosts.UndefinedRequired),
		},
		{
			ID:    "portability/schema-subset",
			Title: "Input schemas keep to the part of JSON Schema that a strict mode or a narrow host takes",
			Fix:   "say it in the description and check it in the handler; strict modes also want closed objects",
			Run: followsHostRules(hosts.Keywords, hosts.TypeLists, hosts.OpenObjects, hosts.OptionalProperties,
				hosts.RecursiveRefs),
		},
	}
	for i := range all {
		all[i].Budget, all[i].Needs = true, toolsOnce
	}
	return all
}

func followsHostRules(checks ...hosts.Check) func(*harness.T) {
	return func(t *harness.T) {
		tools := toolsInOrder(t)
		reportPortability(t, len(tools), reviewTools(t, tools, checks...))
	}
}

// toolsInOrder returns the tools as discovery got them.
func toolsInOrder(t *harness.T) []message.JSON {
	offeredTools(t)
	return t.Server().Profile().Lists["tools/list"].Items
}

func reviewTools(t *harness.T, tools []message.JSON, checks ...hosts.Check) portable.Review {
	if !slices.ContainsFunc(checks, func(check hosts.Check) bool { return len(t.Hosts().Rules(check)) > 0 }) {
		t.Skip("no host's rule for this is on; turn one on with --hosts, as in docs/portability.md")
	}
	firstPage := t.Server().Profile().Lists["tools/list"].Pages[0].Result.Get("tools").Items()
	return portable.Judge(tools, len(firstPage), t.Hosts(), checks...)
}

// hasPlainRoots leaves out the one fixture that is required to have allOf at its root; see tools/schema-keywords-kept.
func hasPlainRoots(t *harness.T) {
	all := toolsInOrder(t)
	tools := keep(all, func(tool message.JSON) bool {
		return tool.Get("name").Text() != keywordsTool || !t.Server().Profile().HasFixtureTool(keywordsTool)
	})
	reportPortability(t, len(tools), reviewTools(t, tools, hosts.RootKeywords))
	if len(tools) < len(all) {
		t.Observe("no fault in %s; the fixture %s has to have one, and is left out", toolCount(len(tools)), keywordsTool)
	}
}

// hasHonestHints does not by default mind a tool that is both read-only and destructive: MCP gives the second hint no
// meaning there, and some SDKs set it on every tool.
func hasHonestHints(t *harness.T) {
	tools := toolsInOrder(t)
	var review portable.Review
	accused, hinted := map[string]bool{}, 0
	for _, tool := range tools {
		if annotations := tool.Get("annotations"); annotations.Get("readOnlyHint").Exists() ||
			annotations.Get("destructiveHint").Exists() {
			hinted++
		}
		if name, text := tool.Get("name").Text(), hints.Contradiction(tool); text != "" && !accused[name] {
			accused[name] = true
			review.Offenders = append(review.Offenders, portable.Offender{Name: name, Count: 1, Faults: []portable.Fault{{
				Text: "annotations" + text + "; hosts that trust the hint, such as ChatGPT, may run it without asking"}}})
		}
	}
	if hinted == 0 {
		t.Skip("no tool has readOnlyHint or destructiveHint")
	}
	others := keep(tools, func(tool message.JSON) bool { return !accused[tool.Get("name").Text()] })
	review.Offenders = append(review.Offenders,
		portable.Judge(others, len(others), t.Hosts(), hosts.ReadOnlyAndDestructive).Offenders...)
	reportPortability(t, hinted, review)
}
