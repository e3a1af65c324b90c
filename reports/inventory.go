package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	effectNotice = "A tool's effect is what its own hints and name say. Nothing has checked that."
	// maxNamesListed is for one list of names, such as the prompts of a server.
	maxNamesListed = 200
)

// Effect is what a tool may do, by its hints and its name.
type Effect string

// The effects.
const (
	Destroys      Effect = "destroys"
	Writes        Effect = "writes"
	UnknownEffect Effect = "unknown"
	Reads         Effect = "reads"
)

var gravestFirst = []Effect{Destroys, Writes, UnknownEffect, Reads}

// Inventory is what a server offers, at the newest revision of the run.
type Inventory struct {
	Transport string `json:"transport"`
	// Revisions are those that the server is known to speak. The lists are of the first.
	Revisions     []string `json:"revisions"`
	Capabilities  []string `json:"capabilities"`
	Authorization string   `json:"authorization"`
	Instructions  *Item    `json:"instructions,omitempty"`
	Tools         []Item   `json:"tools"`
	Prompts       []Item   `json:"prompts"`
	Templates     []Item   `json:"templates"`
	// Resources are only counted, since a URI may say as much as the content. MoreResources is set if pages are left.
	Resources     int  `json:"resources"`
	MoreResources bool `json:"moreResources,omitzero"`
	// Gaps say which lists of definitions failed or were cut.
	Gaps []string `json:"gaps,omitempty"`
	// Definitions are for a lock, and are in no report.
	Definitions Definitions `json:"-"`
}

// Item is a tool, a prompt, a resource template or the instructions.
type Item struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Effect      Effect   `json:"effect,omitempty"`
	Hints       []string `json:"hints,omitempty"`
	// Arguments are names, with a question mark after each that is optional.
	Arguments []string `json:"arguments,omitempty"`
	// Cut quotes the text beyond the point at which some host cuts the description.
	Cut string `json:"cut,omitempty"`
}

// Definitions are as the server gave them, but for the secrets of the run.
type Definitions struct {
	Instructions, Capabilities jsontext.Value
	Tools, Prompts, Templates  []jsontext.Value
}

// toolRow is a tool with inert cells.
type toolRow struct {
	Item
	hints, tokens string
}

// toolRows puts those first that can do the most.
func (t Target) toolRows() (rows []toolRow) {
	tokens := map[string]string{}
	for _, tool := range t.tools() {
		tokens[tool.Name] = humanize.Comma(tool.Tokens)
	}
	for _, tool := range t.Inventory.Tools {
		rows = append(rows, toolRow{tool, cmp.Or(label(strings.Join(tool.Hints, ", ")), "-"), cmp.Or(tokens[tool.Name], "-")})
	}
	slices.SortStableFunc(rows, func(a, b toolRow) int {
		return slices.Index(gravestFirst, a.Effect) - slices.Index(gravestFirst, b.Effect)
	})
	return rows
}

// facts are the few lines that stand above the tools.
func (v *Inventory) facts() []detail {
	var offers []string
	add := func(n int, noun string) {
		if n > 0 {
			offers = append(offers, counted(n, noun))
		}
	}
	add(len(v.Tools), "tool")
	add(len(v.Prompts), "prompt")
	add(len(v.Templates), "template")
	if add(v.Resources, "resource"); v.MoreResources {
		offers = append(offers, "further pages of resources")
	}
	if v.Instructions != nil {
		offers = append(offers, "instructions of "+counted(len([]rune(v.Instructions.Description)), "character"))
	}
	lines := []detail{
		{"Speaks", joinPresent("; ", label(strings.Join(v.Revisions, ", "))+" on "+label(v.Transport),
			"authorization: "+label(v.Authorization))},
		{"Offers", cmp.Or(strings.Join(offers, ", "), "nothing") + "; declares " +
			cmp.Or(sentence(strings.Join(v.Capabilities, ", ")), "no capability")},
	}
	for _, gap := range v.Gaps {
		lines = append(lines, detail{"Not whole", sentence(gap)})
	}
	return lines
}

func namesOf(items []Item) (names []string) {
	for _, item := range items[:min(len(items), maxNamesListed)] {
		names = append(names, label(item.Name))
	}
	if rest := len(items) - maxNamesListed; rest > 0 {
		names = append(names, fmt.Sprintf("and %d more", rest))
	}
	return names
}

// cuts returns the text that some hosts do not show.
func (v *Inventory) cuts() (lines []string) {
	items := v.Tools
	if v.Instructions != nil {
		items = append([]Item{*v.Instructions}, items...)
	}
	for _, item := range items {
		if item.Cut != "" {
			lines = append(lines, label(item.Name)+": "+sentence(item.Cut))
		}
	}
	return lines
}

// gist returns the start of a description as one inert line of at most so many characters.
func (i Item) gist(characters int) string {
	text := []rune(Inert(strings.Join(strings.Fields(cut(i.Description, maxTextBytes)), " ")))
	if len(text) > characters {
		return string(text[:characters-1]) + ellipsis
	}
	return string(text)
}

// inventoryTables are for the formats that have room for arguments and for so much of each description.
func inventoryTables(target Target, characters int) []table {
	tools := table{Header: []string{"Tool", "effect", "hints", "tokens", "arguments", "description"}, firstNumber: 3,
		lastNumber: 3, Notes: []string{effectNotice}}
	text := func(item Item) string { return clip(strings.Join(strings.Fields(item.Description), " "), characters) }
	for _, row := range target.toolRows() {
		tools.Rows = append(tools.Rows, []string{label(row.Name), label(row.Effect), row.hints, row.tokens,
			sentence(strings.Join(row.Arguments, ", ")), text(row.Item)})
	}
	other := func(title string, items []Item) table {
		list := table{Header: []string{title, "arguments", "description"}, firstNumber: 1}
		for _, item := range items {
			list.Rows = append(list.Rows, []string{label(item.Name), sentence(strings.Join(item.Arguments, ", ")), text(item)})
		}
		return list
	}
	return withRows(tools, other("Prompt", target.Inventory.Prompts), other("Template", target.Inventory.Templates))
}

// details returns the facts, the instructions and what hosts cut.
func (v *Inventory) details(characters int) []detail {
	lines := v.facts()
	if v.Instructions != nil {
		lines = append(lines, detail{"Instructs", clip(strings.Join(strings.Fields(v.Instructions.Description), " "), characters)})
	}
	cuts := v.cuts()
	for _, text := range cuts[:min(len(cuts), maxNamesListed)] {
		lines = append(lines, detail{"Cut", text})
	}
	return lines
}
