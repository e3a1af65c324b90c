package callfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

var (
	variableName = lazy.Regexp(`^[\pL\pN_-]+$`)
	// reference finds {{variable}} and ${ENV}, and their doubled forms, which stand for the text itself.
	// It takes a path for a variable too, so that one is refused and not sent as it stands.
	reference  = lazy.Regexp(`\{\{\{\{[^{}]*\}\}\}\}|\$\$\{\w+\}|\{\{ *([\pL\pN_.\[\]-]+) *\}\}|\$\{(\w+)\}`)
	jsonNumber = lazy.Regexp(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)
)

// bareVariable recognises {{name}} without quotes, which to YAML is a mapping whose one key is a mapping.
func bareVariable(node *yaml.Node) (text string, ok bool) {
	for range 2 {
		if node.Kind != yaml.MappingNode || len(node.Content) != 2 || node.Content[1].Value != "" || !isNull(node.Content[1]) {
			return "", false
		}
		node = node.Content[0]
	}
	return "{{" + node.Value + "}}", node.Kind == yaml.ScalarNode
}

// scalarText returns a scalar as it is written, whatever YAML would make of it.
func scalarText(node *yaml.Node) (text string, ok bool) {
	if node.Kind == yaml.ScalarNode {
		return node.Value, true
	}
	return bareVariable(node)
}

func textOf(node *yaml.Node, key string) (string, error) {
	text, ok := scalarText(node)
	if !ok || text == "" || isNull(node) || node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str" {
		return "", errorAt(node, "%q needs a text; put it in quotes if it has a sign such as #, !, [, { or :", key)
	}
	return text, nil
}

func (p *parser) readText(node *yaml.Node, key string, as form) (template, error) {
	text, err := textOf(node, key)
	t := template{source: text}
	if err == nil {
		err = p.appendText(&t, node, text, as)
	}
	return t, err
}

// appendText adds a text of the file, in which references are looked for once: a value is never searched for more.
func (p *parser) appendText(t *template, node *yaml.Node, text string, as form) error {
	literal := func(text string) {
		if as == inString {
			text = as.spell(text)
		}
		t.add(text)
	}
	done := 0
	for _, at := range reference().FindAllStringSubmatchIndex(text, -1) {
		literal(text[done:at[0]])
		switch done = at[1]; {
		case at[2] >= 0:
			if err := p.appendVariable(t, node, text[at[2]:at[3]], as); err != nil {
				return err
			}
		case at[4] >= 0:
			name := text[at[4]:at[5]]
			value := strings.TrimSpace(p.getenv(name))
			if value == "" {
				return errorAt(node, "the environment variable %.60s is empty or not set", name)
			}
			if !slices.Contains(p.file.Secrets, value) {
				p.file.Secrets = append(p.file.Secrets, value)
			}
			t.parts = append(t.parts, part{text: []byte(value), as: as})
		case text[at[0]] == '$':
			literal(text[at[0]+1 : at[1]])
		default:
			literal(text[at[0]+2 : at[1]-2])
		}
	}
	literal(text[done:])
	return nil
}

func (p *parser) appendVariable(t *template, node *yaml.Node, name string, as form) error {
	from := p.byVariable[name]
	switch {
	case p.step == nil:
		return errorAt(node, `"values" cannot hold {{%.60s}}, since generated calls come after the clean-up`, name)
	case from == nil:
		advice := fmt.Sprintf("for that very text, write {{{{%.60s}}}}", name)
		if near := Nearest(name, slices.Sorted(maps.Keys(p.byVariable))); near != "" {
			advice = fmt.Sprintf("did you mean %q?", near)
		}
		return errorAt(node, "no earlier step captures the variable %.60q; %s", name, advice)
	}
	p.step.Uses, t.parts = append(p.step.Uses, Use{name, from}), append(t.parts, part{variable: name, as: as})
	return nil
}

func (p *parser) appendJSON(t *template, node *yaml.Node) error {
	if node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str" {
		return errorAt(node, "the tag %.60s is not supported; put a text that begins with ! in quotes", node.Tag)
	}
	if text, ok := scalarText(node); ok {
		return p.appendScalar(t, node, text)
	}
	if node.Kind == yaml.SequenceNode {
		t.add("[")
		for i, item := range itemsOf(node) {
			if i > 0 {
				t.add(",")
			}
			if err := p.appendJSON(t, item); err != nil {
				return err
			}
		}
		t.add("]")
		return nil
	}
	members, err := membersOf(node, exactKey)
	t.add("{")
	for i, m := range members {
		if i > 0 {
			t.add(",")
		}
		if err := p.appendString(t, m.key, m.name); err != nil {
			return err
		}
		t.add(":")
		if err := p.appendJSON(t, m.value); err != nil {
			return err
		}
	}
	t.add("}")
	return err
}

// appendScalar takes for a number only what JSON does, and keeps its digits. So no, 0123 and a date stay texts.
func (p *parser) appendScalar(t *template, node *yaml.Node, text string) error {
	plain, whole := node.Style == 0, reference().FindStringSubmatch(text)
	switch {
	case whole != nil && whole[0] == text && whole[1] != "":
		return p.appendVariable(t, node, whole[1], asJSON)
	case isNull(node):
		t.add("null")
	case plain && jsonNumber().MatchString(text):
		t.add(text)
	case plain && slices.Contains([]string{"true", "True", "TRUE", "false", "False", "FALSE"}, text):
		t.add(strings.ToLower(text))
	default:
		return p.appendString(t, node, text)
	}
	return nil
}

func (p *parser) appendString(t *template, node *yaml.Node, text string) error {
	t.add(`"`)
	defer t.add(`"`)
	return p.appendText(t, node, text, inString)
}
