package harness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/hints"
	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/reports"
)

// maxListed bounds the arguments of one item, and the capabilities.
const maxListed = 50

// hintWords are for a hint that is true, and for one that is false.
var hintWords = [][3]string{
	{"readOnlyHint", "read-only", "not read-only"}, {"destructiveHint", "destructive", ""},
	{"idempotentHint", "idempotent", ""}, {"openWorldHint", "open-world", ""},
}

// inventory returns nil unless the target is a server that has greeted the harness.
func (s *subject) inventory() *reports.Inventory {
	if s.options.Role != ServerRole || !s.server.Profile(s.revisions()[0]).Hello.Exists() {
		return nil
	}
	profile := s.server.Profile(s.revisions()[0])
	hello, resources := profile.Hello, profile.Lists["resources/list"]
	v := &reports.Inventory{Transport: string(s.transport()), Authorization: s.authorization(profile),
		Capabilities: s.shownNames(capabilityNames(hello.Get("capabilities"))),
		Resources:    len(resources.Items), MoreResources: len(resources.Items) > 0 && !resources.Complete,
		Definitions: reports.Definitions{Instructions: s.secrets.HideGivenIn(hello.Get("instructions").Raw),
			Capabilities: s.secrets.HideGivenIn(hello.Get("capabilities").Raw)}}
	for _, revision := range slices.Concat(s.revisions(), message.Revisions()) {
		spoken := slices.Contains(s.revisions(), revision) ||
			slices.Contains(hello.Get("supportedVersions").Texts(), string(revision))
		if spoken && !slices.Contains(v.Revisions, string(revision)) {
			v.Revisions = append(v.Revisions, string(revision))
		}
	}
	if text := hello.Get("instructions").Text(); text != "" {
		v.Instructions = new(s.item("the instructions", text))
	}
	take := func(method string, describe func(message.JSON) reports.Item) (items []reports.Item, whole []jsontext.Value) {
		for _, listed := range profile.Lists[method].Items {
			items, whole = append(items, describe(listed)), append(whole, s.secrets.HideGivenIn(listed.Raw))
		}
		if gap := profile.Gap(method); gap != "" {
			v.Gaps = append(v.Gaps, s.secrets.HideInSentence(gap))
		}
		return items, whole
	}
	v.Tools, v.Definitions.Tools = take("tools/list", s.toolItem)
	v.Prompts, v.Definitions.Prompts = take("prompts/list", s.promptItem)
	v.Templates, v.Definitions.Templates = take(asclient.TemplatesMethod, func(template message.JSON) reports.Item {
		return s.item(template.Get("uriTemplate").Text(), template.Get("description").Text())
	})
	return v
}

// inspectionGap says why there is too little to inspect, or returns "".
func (s *subject) inspectionGap() string {
	if !s.options.Inspect {
		return ""
	}
	if gap := s.server.Profile(s.revisions()[0]).Gap("tools/list"); gap != "" {
		return "its tools are not all known: " + gap
	}
	return s.server.Obstacle("")
}

func (s *subject) authorization(profile *asclient.Profile) string {
	switch {
	case s.server.Protected && s.server.UsesOAuth():
		return "OAuth"
	case s.server.Protected || slices.ContainsFunc(profile.Guardable(), profile.Withholds):
		return "a token"
	case s.options.Target.URL == "":
		return "none"
	case len(s.options.Target.Header) > 0 && !s.credentials.HasToken():
		return "the headers that were given, if any"
	}
	return "none to list"
}

// capabilityNames gives each with the options that are on, as in resources (subscribe).
func capabilityNames(capabilities message.JSON) (names []string) {
	all := capabilities.Names()
	for _, name := range all[:min(len(all), maxListed)] {
		declared := capabilities.Get(name)
		options := declared.Names()
		options = slices.DeleteFunc(options[:min(len(options), maxListed)],
			func(option string) bool { return !declared.Declares(option) })
		switch {
		case len(options) > 0:
			names = append(names, name+" ("+strings.Join(options, " ")+")")
		case capabilities.Declares(name):
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (s *subject) shownName(name string) string {
	return message.Excerpt(s.secrets.HideGiven(name), message.Short)
}

func (s *subject) shownNames(names []string) (shown []string) {
	for _, name := range names[:min(len(names), maxListed)] {
		shown = append(shown, s.shownName(name))
	}
	if len(names) > maxListed {
		shown = append(shown, "…")
	}
	return shown
}

func (s *subject) item(name, description string) reports.Item {
	// The reports of other runs get mailed, but who inspects a server must read all that a model would.
	hide := s.secrets.Hide
	if s.options.Inspect {
		hide = s.secrets.HideGiven
	}
	item := reports.Item{Name: s.shownName(name), Description: hide(description)}
	item.Cut = s.beyondCut(item.Description)
	return item
}

// beyondCut quotes what the host with the lowest ceiling leaves out, which a person who reads it there would miss.
func (s *subject) beyondCut(text string) string {
	over := s.options.Hosts.Figure(hosts.DescriptionCharacters, "", utf8.RuneCountInString(text)).Exceeded()
	if len(over) == 0 {
		return ""
	}
	rest := []rune(text)[over[0].Amount:]
	const ends = 150
	quote := fmt.Sprintf("%q", string(rest))
	if len(rest) > 2*ends {
		quote = fmt.Sprintf("%q … %q", string(rest[:ends]), string(rest[len(rest)-ends:]))
	}
	return fmt.Sprintf("%s cuts it at %d characters; the other %d are %s", over[0].Host, over[0].Amount, len(rest), quote)
}

func (s *subject) toolItem(tool message.JSON) reports.Item {
	item, annotations := s.item(tool.Get("name").Text(), tool.Get("description").Text()), tool.Get("annotations")
	for _, words := range hintWords {
		if word := map[string]string{"true": words[1], "false": words[2]}[string(annotations.Get(words[0]).Raw)]; word != "" {
			item.Hints = append(item.Hints, word)
		}
	}
	schema := tool.Get("inputSchema")
	names, required := schema.Get("properties").Names(), schema.Get("required").Texts()
	for i, name := range names[:min(len(names), maxListed)] {
		names[i] = argumentName(name, slices.Contains(required, name))
	}
	item.Arguments, item.Effect = s.shownNames(names), effectOf(tool)
	// The effect says as much.
	if len(item.Hints) > 1 {
		item.Hints = slices.DeleteFunc(item.Hints, func(word string) bool { return word == hintWords[0][2] })
	}
	return item
}

func argumentName(name string, required bool) string {
	if required {
		return name
	}
	return name + "?"
}

func (s *subject) promptItem(prompt message.JSON) reports.Item {
	item := s.item(prompt.Get("name").Text(), prompt.Get("description").Text())
	for _, argument := range prompt.Get("arguments").Items() {
		item.Arguments = append(item.Arguments, argumentName(argument.Get("name").Text(), argument.Get("required").True()))
	}
	item.Arguments, item.Cut = s.shownNames(item.Arguments), ""
	return item
}

// effectOf believes a hint unless the name rules it out. MCP gives the destructive hint no meaning on a read-only tool.
func effectOf(tool message.JSON) reports.Effect {
	name, annotations := tool.Get("name").Text(), tool.Get("annotations")
	readOnly, destructive := annotations.Get("readOnlyHint"), annotations.Get("destructiveHint")
	switch believed := hints.Contradiction(tool) == ""; {
	case readOnly.True() && believed:
		return reports.Reads
	case destructive.True() || hints.NameDestroys(name):
		return reports.Destroys
	case cmp.Or(readOnly.Exists(), destructive.Exists(), hints.NameMayWrite(name)):
		return reports.Writes
	}
	return reports.UnknownEffect
}
