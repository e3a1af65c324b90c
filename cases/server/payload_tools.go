package server

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"
	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/tokenizer"
	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
	"github.com/mcp-conform/mcp-conform/reports"
)

var (
	toolsOnce = needs{Capability: []string{"tools"}, Once: true, Listed: true}

	nameSymbol = lazy.Regexp(`[^A-Za-z0-9_-]`)
	nameWord   = lazy.Regexp(`[A-Z]?[a-z]+|[A-Z]+`)
	finalQuery = lazy.Regexp(`(?i)query$`)

	// These match one word of a name, in lower case.
	collectingWord = lazy.Regexp(`^(list|search|query)$`)
	writingWord    = lazy.Regexp(`^(add|cancel|clear|create|delete|move|remove|rename|save|set|update)$`)
	limitingWord   = lazy.Regexp(`^(limit|max|(per)?page).*|^(count|size|cursor|offset|top[kn]?|first|last|` +
		`head|tail|take|num|[kn])$`)
)

var toolBudgetCases = []harness.Case{
	{
		ID:    "payload/tool-list-size",
		Title: "The definitions of all tools fit what hosts load",
		Rows:  rows{limits.PayloadToolListBytes},
		Fix:   "shorten the costliest definitions, or let users switch groups of tools on and off",
		Needs: toolsOnce,
		Run:   weighsTools(weighsToolList),
	},
	{
		ID:    "payload/tool-count",
		Title: "There are no more tools than hosts offer to a model",
		Rows:  rows{limits.PayloadToolListBytes},
		Fix:   "merge tools that differ by one argument, or let users switch groups of tools on and off",
		Needs: toolsOnce,
		Run: weighsTools(func(t *harness.T, tools []message.JSON) {
			holdAgainstHosts(t, t.Hosts().Figure(hosts.Tools, "", len(tools)), toolCount(len(tools)), "")
		}),
	},
	{
		ID:    "payload/tool-names",
		Title: "Tool names are short and plain enough for hosts and model APIs",
		Rows:  rows{limits.PayloadToolListBytes},
		Fix:   "use short names of letters, digits, _ and -; hosts put the server's name in front",
		Needs: toolsOnce,
		Run: weighsTools(func(t *harness.T, tools []message.JSON) {
			lengths, symbols := map[string]int{}, map[string]int{}
			for _, tool := range tools {
				name := tool.Get("name").Text()
				lengths[name], symbols[name] = utf8.RuneCountInString(name), len(nameSymbol().FindAllStringIndex(name, -1))
			}
			holdLargest(t, hosts.ToolNameCharacters, lengths, "the name %.80q has %s characters")
			if slices.ContainsFunc(sortedNames(symbols), nameSymbol().MatchString) {
				holdLargest(t, hosts.ToolNameSymbols, symbols,
					"the name %.80q has %s character(s) other than letters, digits, _ and -")
			}
		}),
	},
	{
		ID:    "payload/descriptions",
		Title: "No tool description, nor the instructions, is so long that hosts cut it",
		Rows:  rows{limits.PayloadToolListBytes},
		Fix:   "put what matters first, and move the rest into a resource",
		Needs: toolsOnce,
		Run: weighsTools(func(t *harness.T, tools []message.JSON) {
			sizes, lengths := map[string]int{}, map[string]int{}
			measure := func(name, text string) { sizes[name], lengths[name] = len(text), utf8.RuneCountInString(text) }
			for _, tool := range tools {
				measure(tool.Get("name").Text(), tool.Get("description").Text())
			}
			if instructions := t.Server().Profile().Hello.Get("instructions").Text(); instructions != "" {
				measure("the instructions", instructions)
			}
			if len(t.Hosts().Figure(hosts.DescriptionBytes, "", 0).Ceilings) > 0 {
				holdLargest(t, hosts.DescriptionBytes, sizes, "the text of %.80s has %s bytes")
			}
			holdLargest(t, hosts.DescriptionCharacters, lengths, "the text of %.80s has %s characters")
		}),
	},
	{
		ID:    "payload/collection-limits",
		Title: "A tool that seems to return a collection takes a limit",
		Rows:  rows{limits.PayloadCollectionPaging},
		Fix:   "take a limit with a maximum of about 50 records, and a cursor or an offset",
		Needs: toolsOnce,
		Run: weighsTools(func(t *harness.T, tools []message.JSON) {
			collecting := keep(tools, seemsToCollect)
			if len(collecting) == 0 {
				t.Skip("by its name and output schema, no tool seems to return a collection")
			}
			for _, tool := range collecting {
				t.Prefer(toolschema.PropertyNames(tool.Get("inputSchema"))).
					To(ContainElement(Satisfy(func(name string) bool { return hasWord(name, limitingWord()) })),
						"a heuristic, from names and schemas: no argument seems to limit the collection of %.80s",
						tool.Get("name").Text())
			}
			t.Observe("each of %d such tool(s) takes one", len(collecting))
		}),
	},
	{
		ID:    "payload/stable-tool-list",
		Title: "The tool list is the same each time, so that prompt caches hold",
		Rows:  rows{limits.PayloadStablePrefix},
		Fix:   "keep times, ids and counts out of definitions, and write tools and their members in a fixed order",
		Needs: needs{Capability: toolsOnce.Capability, Transports: common.OnJSON, Once: true},
		Run:   listsStably,
	},
}

func weighsTools(weigh func(t *harness.T, tools []message.JSON)) func(*harness.T) {
	return func(t *harness.T) {
		weigh(t, toolsInOrder(t))
		if listing := t.Server().Profile().Lists["tools/list"]; listing.Looped {
			t.Skip("the list broke off after %s; see lists/tools/paging", toolCount(len(listing.Items)))
		}
	}
}

func toolCount(n int) string { return common.Comma(n) + " " + english.PluralWord(n, "tool", "") }

// compactText keeps the order of members, which a prompt cache sees too.
func compactText(value message.JSON) string {
	raw := value.Raw.Clone()
	_ = raw.Format(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) // An absent value stays empty.
	return string(raw)
}

func weighsToolList(t *harness.T, tools []message.JSON) {
	var costs []reports.Tool
	var size, total int
	for _, tool := range tools {
		text := compactText(tool)
		cost := reports.Tool{Name: tool.Get("name").Text(), Bytes: int64(len(text)), Tokens: int64(tokenizer.Count(text)),
			SchemaBytes:      int64(len(compactText(tool.Get("inputSchema"))) + len(compactText(tool.Get("outputSchema")))),
			DescriptionBytes: int64(len(tool.Get("description").Text()))}
		t.RecordTool(cost)
		costs, size, total = append(costs, cost), size+len(text), total+int(cost.Tokens)
	}
	slices.SortStableFunc(costs, func(a, b reports.Tool) int { return cmp.Compare(b.Bytes, a.Bytes) })
	var costliest []string
	for _, cost := range costs[:min(len(costs), 3)] {
		costliest = append(costliest, fmt.Sprintf("%.80s (%s bytes)", cost.Name, common.Comma(int(cost.Bytes))))
	}
	advice := "; the costliest: " + strings.Join(costliest, ", ")
	holdAgainstHosts(t, t.Hosts().Figure(hosts.ToolListBytes, "", size),
		fmt.Sprintf("%s: about %s tokens and %s bytes", toolCount(len(costs)), common.Comma(total), common.Comma(size)),
		advice)
	holdAgainstHosts(t, t.Hosts().Figure(hosts.ContextTokens, "the tool list", total),
		fmt.Sprintf("%s: %s bytes and about %s tokens", toolCount(len(costs)), common.Comma(size), common.Comma(total)),
		advice)
}

// holdLargest holds each amount against the hosts, and records the largest.
// The format takes a name and its amount.
func holdLargest(t *harness.T, measure hosts.Measure, amounts map[string]int, format string) {
	names := sortedNames(amounts)
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(amounts[b], amounts[a]) })
	text := func(name string) string { return fmt.Sprintf(format, name, common.Comma(amounts[name])) }
	holdAgainstHosts(t, t.Hosts().Figure(measure, names[0], amounts[names[0]]), text(names[0]), "")
	for _, name := range names[1:] {
		preferWithinHosts(t, t.Hosts().Figure(measure, name, amounts[name]), text(name), "")
	}
}

func hasWord(name string, wanted *regexp.Regexp) bool {
	return slices.ContainsFunc(nameWord().FindAllString(name, -1),
		func(word string) bool { return wanted.MatchString(strings.ToLower(word)) })
}

// seemsToCollect counts an array of records in the output only for a tool that says it just reads,
// since one that writes mostly returns what it was given.
func seemsToCollect(tool message.JSON) bool {
	// At the end of a name, a query is what the tool takes, and has its own limit.
	name := finalQuery().ReplaceAllString(tool.Get("name").Text(), "")
	if hasWord(name, collectingWord()) && !hasWord(name, writingWord()) &&
		len(tool.Get("inputSchema", "properties").Names()) > 0 {
		return true
	}
	const maxProperties = 100
	properties := tool.Get("outputSchema", "properties")
	names := properties.Names()
	return tool.Get("annotations", "readOnlyHint").True() && slices.ContainsFunc(names[:min(len(names), maxProperties)],
		func(name string) bool {
			property := properties.Get(name)
			return name != "content" && property.Get("items", "type").Text() == "object" &&
				!property.Get("maxItems").Exists()
		})
}

func listsStably(t *harness.T) {
	tools, s := listMethods[0], t.Open()
	t.Sent("tools/list, twice on one connection and once on a new one")
	first, compared := tools.follow(t, s), 0
	if len(first.Items) == 0 {
		t.Skip("the server lists no tool")
	}
	for _, when := range []string{"in the second list", "on a new connection"} {
		if when == "on a new connection" {
			if s = t.Server().Connect(); !t.Modern() {
				t.Given(s.Handshake())
			}
			t.Given(s.Sync())
		}
		next := tools.follow(t, s)
		// A server may add or remove tools at any time.
		if !sameMembers(tools.keys(first), tools.keys(next)) {
			continue
		}
		compared++
		if !t.Prefer(tools.keys(next)).To(Equal(tools.keys(first)), "the same tools came in another order %s", when) {
			continue
		}
		for i, tool := range first.Items {
			t.Prefer(compactText(next.Items[i])).To(Equal(compactText(tool)),
				"the text of the definition of %.80s differs %s", tool.Get("name").Text(), when)
		}
	}
	if compared == 0 {
		t.Skip("the set of tools changed between the lists")
	}
	t.Observe("the same text each time")
}
