package hosts

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

const ruleFields = "consequence, report, note, except, keywords, pattern, longest, keep_start, keep_end, source, " +
	"version, date or known"

// applyRules takes what stands under a host's "rules". The evidence is the host's, for a rule that has none.
func (c *change) applyRules(host string, node *yaml.Node, evidence Evidence) error {
	if isOn(node) || isOff(node) {
		if !c.report(host, isOn(node)) {
			return fmt.Errorf("line %d: %.80q has no rules to turn on or off", node.Line, host)
		}
		return nil
	}
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf(`line %d: want "on" or "off" after rules, or indented rules such as "tuple_items: dropped"`,
			node.Line)
	}
	return eachField(node, func(name string, key, value *yaml.Node) error {
		if !slices.Contains(Checks(), Check(name)) && units[Measure(name)] == "" {
			return fmt.Errorf("line %d: the rule %.80q is neither a measure nor one of %v", key.Line, key.Value, Checks())
		}
		i := slices.IndexFunc(c.rules, func(r Rule) bool { return r.Host == host && r.Check == Check(name) })
		isNew := i < 0
		if isNew {
			i, c.rules = len(c.rules), append(c.rules, Rule{Host: host, Check: Check(name)})
		}
		return c.applyRule(&c.rules[i], isNew, key.Line, value, evidence)
	})
}

// report switches all rules of a host, and reports whether it has any.
func (c *change) report(host string, on bool) (found bool) {
	for i := range c.rules {
		if c.rules[i].Host == host {
			c.rules[i].reported, found = on, true
		}
	}
	return found
}

func (c *change) applyRule(rule *Rule, isNew bool, line int, node *yaml.Node, evidence Evidence) error {
	if node.Kind != yaml.MappingNode {
		field := "consequence"
		if isOn(node) || isOff(node) {
			field = "report"
		}
		node = &yaml.Node{Content: []*yaml.Node{{Value: field, Line: line}, node}}
	}
	given, note := map[string]bool{}, ""
	if err := eachField(node, func(name string, key, value *yaml.Node) error {
		given[name] = true
		isEvidence, err := evidence.set(name, value)
		switch {
		case name == "note":
			note, err = textOf(value)
		case !isEvidence:
			err = rule.set(name, value)
		}
		if err != nil {
			return fmt.Errorf("line %d: %s: %.40s: %w", key.Line, rule.Check, name, err)
		}
		return nil
	}); err != nil {
		return err
	}
	if isNew && !given["consequence"] {
		return fmt.Errorf("line %d: %.80q has no rule %s yet, so it needs a consequence: one of %v", line, rule.Host,
			rule.Check, consequenceNames)
	}
	if !given["report"] {
		rule.reported = c.byUser || rule.Consequence >= ToolDropped
	}
	// The old note and evidence do not vouch for a changed rule.
	if given["consequence"] || given["note"] {
		rule.Note = note
	}
	if delete(given, "report"); len(given) > 0 {
		rule.Evidence = evidence
	}
	if missing := rule.lacks(); missing != "" {
		return fmt.Errorf("line %d: %s needs %s", line, rule.Check, missing)
	}
	return nil
}

func (r *Rule) set(field string, node *yaml.Node) (err error) {
	switch field {
	case "keywords":
		r.Keywords, err = wordsOf(node)
		return err
	case "except":
		return r.setExceptions(node)
	}
	text, err := textOf(node)
	switch field {
	case "consequence":
		i := slices.Index(consequenceNames, strings.ToLower(text))
		if r.Consequence = Consequence(max(i, 0)); i < 0 {
			return fmt.Errorf("%.40q is not one of %v", text, consequenceNames)
		}
	case "report":
		if r.reported = isOn(node); !r.reported && !isOff(node) {
			return errors.New(`want "on" or "off"`)
		}
	case "pattern":
		if err != nil || text == "" {
			return errors.New("want a regular expression in single quotes")
		}
		r.Pattern, err = regexp.Compile(text)
	case "longest":
		r.Longest, err = lengthOf(text)
	case "keep_start":
		r.KeepStart, err = lengthOf(text)
	case "keep_end":
		r.KeepEnd, err = lengthOf(text)
	default:
		return errors.New("want " + ruleFields + "; the next rule needs less indent")
	}
	return err
}

func (r *Rule) setExceptions(node *yaml.Node) error {
	words, err := wordsOf(node)
	r.Except = nil
	for _, word := range words {
		if r.Except = append(r.Except, Exception(fieldName(word))); !slices.Contains(exceptions, r.Except[len(r.Except)-1]) {
			return fmt.Errorf("%.40q is not one of %v", word, exceptions)
		}
	}
	return err
}

// lacks names what the rule needs before it can find anything.
func (r *Rule) lacks() string {
	switch {
	case r.Consequence == Harmless:
		return ""
	case (r.Check == RootKeywords || r.Check == Keywords) && len(r.Keywords) == 0:
		return "keywords"
	case r.Check == PropertyNames && r.Pattern == nil:
		return "a pattern"
	case r.Check == NameCollisions && r.Pattern == nil && r.Longest == 0:
		return "a pattern or longest"
	case r.KeepStart+r.KeepEnd > r.Longest:
		return "a longest of at least keep_start and keep_end together"
	}
	return ""
}

// set reports whether the field is one of the evidence.
func (e *Evidence) set(field string, node *yaml.Node) (bool, error) {
	text, err := textOf(node)
	switch field {
	case "source":
		// The released format took anything here.
		e.Source, err = cmp.Or(text, e.Source), nil
	case "version":
		e.Version = text
	case "date":
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			return true, fmt.Errorf("%.40q is not a date such as 2026-12-31", text)
		}
		e.Date = text
	case "known":
		if e.Known = strings.ToLower(text); e.Known != "read" && e.Known != "measured" {
			return true, errors.New(`want "read" or "measured"`)
		}
	default:
		return false, nil
	}
	return true, err
}

func textOf(node *yaml.Node) (string, error) {
	if node.Kind != yaml.ScalarNode {
		return "", errors.New("want text; put it in quotes")
	}
	return strings.TrimSpace(node.Value), nil
}

// wordsOf takes a list, or words parted by commas or spaces.
func wordsOf(node *yaml.Node) (words []string, err error) {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	for _, item := range items {
		text, err := textOf(resolved(item))
		if err != nil {
			return nil, errors.New("want a list of words")
		}
		words = append(words, strings.Fields(strings.ReplaceAll(text, ",", " "))...)
	}
	return words, nil
}

func lengthOf(text string) (int, error) {
	const most = 1 << 20
	count, err := limits.ParseCount(text)
	return int(min(count, most)), err
}
