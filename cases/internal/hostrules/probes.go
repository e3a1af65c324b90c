package main

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/survey"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	// usualServer has the length of a server's name for which the table gives the longest name of a tool.
	usualServer       = "conformserver"
	longestName       = 128
	symbols           = ".:/ -"
	longestText       = 20_000
	longestResult     = 200_000
	resultGranularity = 400
)

type object = message.Object

func (f *findings) take(t *harness.T) {
	byCheck := map[hosts.Check][]survey.Fate{}
	for _, fate := range survey.Fates(t, func(survey.Definition) bool { return true }) {
		byCheck[fate.Check] = append(byCheck[fate.Check], fate)
	}
	for check, fates := range byCheck {
		f.takeFates(check, fates)
	}

	if _, lost := survey.LostKeywords(t); len(lost) > 0 {
		f.addRule(hosts.Keywords, hosts.ToolAltered, "note: which removes the keyword", list("keywords", lost))
	} else {
		f.addRule(hosts.Keywords, hosts.Harmless)
	}

	var withSymbols, ofEachLength []string
	for i, symbol := range symbols {
		withSymbols = append(withSymbols, fmt.Sprintf("n%d%cn", i, symbol))
	}
	for length := 8; length <= longestName; length++ {
		ofEachLength = append(ofEachLength, fmt.Sprintf("n%03d%s%03[1]d", length, strings.Repeat("x", length-7)))
	}
	description := survey.Numbered(longestText, 0)
	sights := survey.Take(t, survey.Probe{Tools: survey.Named("a.b", "a/b", "a_b")},
		survey.Probe{Tools: survey.Named(withSymbols...)},
		survey.Probe{Tools: survey.Named(ofEachLength...), Server: usualServer},
		survey.Probe{Tools: survey.Named("later"), Paged: true},
		survey.Probe{Tools: []object{{"name": "described", "description": description}}})
	t.Require(sights).NotTo(ContainElement(Or(HaveField("ServerLost", true), HaveField("HostLost", true))),
		"the host lost a server whose tools were plain")
	f.takeCollisions(sights[0], sights[1])
	f.takeNameLengths(sights[2])
	f.addRule(hosts.LaterPages, consequenceOf(survey.Fate{Sight: sights[3]}))
	if kept, whole := sights[4].DescriptionKept(0); !whole {
		f.addCeiling(hosts.DescriptionCharacters, kept)
	}
	f.takeResultSize(t)
}

func consequenceOf(fate survey.Fate) hosts.Consequence {
	switch {
	case fate.Sight.HostLost:
		return hosts.RequestFails
	case fate.Sight.ServerLost:
		return hosts.ServerLost
	case !fate.Offered():
		return hosts.ToolDropped
	case fate.Narrowed() || fate.Loosened():
		return hosts.ToolAltered
	}
	return hosts.Harmless
}

// takeFates gives a rule the fate that all its examples meet or, where it lists keywords, the worst of theirs.
func (f *findings) takeFates(check hosts.Check, fates []survey.Fate) {
	examples := slices.DeleteFunc(slices.Clone(fates), func(fate survey.Fate) bool { return fate.Except != "" })
	slices.SortStableFunc(examples, func(a, b survey.Fate) int { return int(consequenceOf(a) - consequenceOf(b)) })
	typical := examples[0]
	if typical.Keyword != "" {
		typical = examples[len(examples)-1]
	}
	var settings, keywords, exceptions []string
	for _, fate := range fates {
		if fate.Keyword != "" && consequenceOf(fate) == consequenceOf(typical) {
			keywords = append(keywords, fate.Keyword)
		}
		if fate.Except != "" && consequenceOf(fate) == hosts.Harmless {
			exceptions = append(exceptions, string(fate.Except))
		}
	}
	if typical.Narrowed() {
		settings = append(settings, "note: which then rules out valid arguments")
	} else if typical.Loosened() {
		settings = append(settings, "note: which loosens the schema")
	}
	if len(keywords) > 0 {
		settings = append(settings, list("keywords", keywords))
	}
	if slices.ContainsFunc(fates, func(fate survey.Fate) bool { return fate.Except != "" }) {
		settings = append(settings, list("except", exceptions))
	}
	f.addRule(check, consequenceOf(typical), settings...)
}

func list(field string, words []string) string {
	return field + ": [" + strings.Join(words, ", ") + "]"
}

func (f *findings) takeCollisions(alike, withSymbols survey.Sight) {
	if !slices.Contains(alike.Offered, nil) {
		f.addRule(hosts.NameCollisions, hosts.Harmless)
		return
	}
	kept := ""
	for i, tool := range withSymbols.Offered {
		if tool != nil && strings.Contains(tool.Name, withSymbols.Tools[i]["name"].(string)) {
			kept += symbols[i : i+1]
		}
	}
	winner := "first"
	if alike.Offered[len(alike.Offered)-1] != nil {
		winner = "last"
	}
	f.addRule(hosts.NameCollisions, hosts.ToolDropped, "note: which keeps the "+winner, "pattern: '[^A-Za-z0-9_"+kept+"]'")
}

func (f *findings) takeNameLengths(sight survey.Sight) {
	if i := slices.Index(sight.Offered, nil); i >= 0 {
		f.addCeiling(hosts.ToolNameCharacters, len(sight.Tools[i]["name"].(string))-1)
		f.addRule(hosts.Check(hosts.ToolNameCharacters), hosts.ToolDropped,
			fmt.Sprintf("note: with a server name of %d characters", len(usualServer)))
	}
}

func (f *findings) takeResultSize(t *harness.T) {
	s, steps := t.Client(), longestResult/resultGranularity
	whole := sort.Search(steps, func(step int) bool {
		size := (step + 1) * resultGranularity
		s.On("tools/call", func(in *asserver.Inbound) {
			in.Reply(object{"content": []object{{"type": "text", "text": survey.Numbered(size, 10)}}})
		})
		call := s.StartCall(nil)
		t.Require(call.Await().State).To(BeElementOf(message.Succeeded, message.Failed), "a call did not end")
		kept, _ := survey.Kept(call.Told().Text)
		return kept < size
	})
	if whole < steps {
		f.addCeiling(hosts.ResultCharacters, whole*resultGranularity)
	}
}
