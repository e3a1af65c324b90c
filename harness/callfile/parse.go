package callfile

import (
	"cmp"
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	maxNameBytes = 200
	// maxPatternSize is about the number of instructions in all patterns of a file, where x{1000} has a thousand.
	maxPatternSize = 200_000
)

var (
	stepKeys   = []string{"name", "tool", "prompt", "read", "arguments", "expect", "capture"}
	expectKeys = []string{"succeeds", "refused", "contains", "matches"}
	// notInID matches what would get in the way of --run, which takes commas and wildcards.
	notInID = lazy.Regexp(`[^\pL\pM\pN._]+`)
)

type parser struct {
	file   File
	getenv func(string) string
	// step is the one being read, or nil among the values.
	step        *Step
	byName      map[string]*Step
	byVariable  map[string]*Step
	patternSize int
}

// Parse reads a file of at most MaxFileBytes of UTF-8. A fault in it is an *Error.
func Parse(data []byte, getenv func(string) string) (*File, error) {
	root, err := readDocument(data)
	if err != nil {
		return nil, err
	}
	top := map[string]*yaml.Node{"steps": root}
	if root.Kind != yaml.SequenceNode {
		if top, err = fields(root, "the file", "steps", "cleanup", "values"); err != nil {
			return nil, err
		}
	}
	p := &parser{getenv: getenv, byName: map[string]*Step{}, byVariable: map[string]*Step{}}
	if err := cmp.Or(p.readValues(top["values"]), p.readSteps(top["steps"], false),
		p.readSteps(top["cleanup"], true)); err != nil {
		return nil, err
	}
	if len(p.file.Steps) == 0 && len(p.file.Values) == 0 {
		return nil, errorAt(root, "the file has no step and no value")
	}
	return &p.file, nil
}

func absent(node *yaml.Node) bool { return node == nil || isNull(node) }

// named returns the entries of a mapping whose keys are the user's or the server's.
func named(node *yaml.Node, what string) ([]member, error) {
	if absent(node) {
		return nil, nil
	}
	if _, variable := bareVariable(node); node.Kind != yaml.MappingNode || variable {
		return nil, errorAt(node, `%q must be "name: value" pairs`, what)
	}
	return membersOf(node, exactKey)
}

func (p *parser) readValues(node *yaml.Node) error {
	members, err := named(node, "values")
	p.file.Values = map[string]message.JSON{}
	left := maxExpandedBytes
	for _, m := range members {
		var value template
		if err := p.appendJSON(&value, m.value); err != nil {
			return err
		}
		text, err := value.fill(nil, &left)
		if err != nil {
			return errorAt(m.value, "%v", err)
		}
		p.file.Values[m.name] = message.JSON{Raw: []byte(text)}
	}
	return err
}

func (p *parser) readSteps(list *yaml.Node, cleanup bool) error {
	if absent(list) {
		return nil
	}
	if list.Kind != yaml.SequenceNode {
		return errorAt(list, `want a list of steps, each beginning with "- "`)
	}
	for _, node := range list.Content {
		if len(p.file.Steps) == maxSteps {
			return errorAt(node, "the file has more than %d steps", maxSteps)
		}
		given, err := fields(resolved(node), "a step", stepKeys...)
		if err != nil {
			return err
		}
		p.step = &Step{Line: node.Line, Cleanup: cleanup}
		// Captures come last, since a step cannot use its own.
		if err := cmp.Or(p.readRequest(node, given), p.readName(node, given), p.readArguments(given["arguments"]),
			p.readExpect(given["expect"]), p.readCaptures(given["capture"])); err != nil {
			return err
		}
		p.file.Steps = append(p.file.Steps, p.step)
	}
	return nil
}

func (p *parser) readRequest(node *yaml.Node, given map[string]*yaml.Node) (err error) {
	methods := map[string]Method{"tool": CallTool, "prompt": GetPrompt, "read": ReadResource}
	keys := slices.DeleteFunc([]string{"tool", "prompt", "read"}, func(key string) bool { return given[key] == nil })
	if len(keys) != 1 {
		return errorAt(node, `a step has exactly one of "tool", "prompt" and "read"; each step begins with "- "`)
	}
	key := keys[0]
	if p.step.Method = methods[key]; key == "read" {
		p.step.uri, err = p.readText(given[key], key, asText)
	} else {
		p.step.Target, err = textOf(given[key], key)
	}
	return err
}

func (p *parser) readName(node *yaml.Node, given map[string]*yaml.Node) (err error) {
	name := cmp.Or(p.step.Target, "read")
	if given["name"] != nil {
		node = given["name"]
		if name, err = textOf(node, "name"); err != nil {
			return err
		}
	}
	name = strings.Trim(notInID().ReplaceAllString(strings.ToLower(name), "-"), "-")
	if name == "" || len(name) > maxNameBytes {
		return errorAt(node, `a step's "name" needs a letter or digit, and has at most %d bytes`, maxNameBytes)
	}
	if other := p.byName[name]; other != nil {
		return errorAt(node, `the step on line %d is already called %q; give this one another "name"`, other.Line, name)
	}
	p.step.Name, p.byName[name] = name, p.step
	return nil
}

func (p *parser) readArguments(node *yaml.Node) error {
	members, err := named(node, "arguments")
	if len(members) > 0 && p.step.Method == ReadResource {
		return errorAt(node, "a read takes no arguments; write them into its URI")
	}
	for _, m := range members {
		var value template
		var err error
		if text, scalar := scalarText(m.value); p.step.Method == CallTool {
			err = p.appendJSON(&value, m.value)
		} else if scalar && !isNull(m.value) {
			err = p.appendText(&value, m.value, text, asText)
		} else {
			err = errorAt(m.value, "the argument of a prompt must be a text; put it in quotes")
		}
		if err != nil {
			return err
		}
		p.step.arguments = append(p.step.arguments, argument{m.name, value})
	}
	return err
}

// readExpect takes a word, pairs, or a list of either.
func (p *parser) readExpect(node *yaml.Node) error {
	if absent(node) {
		return nil
	}
	refusals := map[bool]bool{}
	for _, item := range itemsOf(node) {
		if item.Kind == yaml.ScalarNode {
			word := strings.TrimPrefix(ownKey(item.Value), "is")
			if !slices.Contains(expectKeys[:2], word) {
				return errorAt(item, `"expect" takes succeeds, refused, or pairs such as "contains: TEXT"; %s`,
					advise(word, expectKeys[:2]))
			}
			refusals[word == "refused"] = true
			continue
		}
		given, err := fields(item, `"expect"`, expectKeys...)
		if err != nil {
			return err
		}
		for _, key := range expectKeys[:2] {
			if flag := given[key]; flag != nil {
				set, known := map[string]bool{"true": true, "yes": true, "false": false, "no": false}[ownKey(flag.Value)]
				if !known {
					return errorAt(flag, "%q must be true or false", key)
				}
				refusals[set == (key == "refused")] = true
			}
		}
		if err := cmp.Or(p.readTexts(&p.step.contains, given["contains"], "contains", asText),
			p.readTexts(&p.step.matches, given["matches"], "matches", inPattern)); err != nil {
			return err
		}
	}
	if p.step.Refused = refusals[true]; len(refusals) > 1 {
		return errorAt(node, "a step cannot both succeed and be refused")
	}
	return nil
}

func (p *parser) readTexts(into *[]template, node *yaml.Node, key string, as form) error {
	if node == nil {
		return nil
	}
	if len(itemsOf(node)) == 0 {
		return errorAt(node, "%q lists no text", key)
	}
	for _, item := range itemsOf(node) {
		text, err := p.readText(item, key, as)
		if err == nil && as == inPattern {
			_, err = p.compile(item, text.sample())
		}
		if err != nil {
			return err
		}
		*into = append(*into, text)
	}
	return nil
}

func (p *parser) compile(node *yaml.Node, pattern string) (*regexp.Regexp, error) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, errorAt(node, "bad pattern: %s at %.60q; the syntax is RE2, with no look-around or back-reference",
			fault.Code, fault.Expr)
	}
	if p.patternSize += sizeOf(parsed); p.patternSize > maxPatternSize {
		return nil, errorAt(node, "the patterns are longer than %d characters with their repeats written out", maxPatternSize)
	}
	return regexp.Compile(pattern)
}

func sizeOf(pattern *syntax.Regexp) int {
	size := 1 + len(pattern.Rune)
	for _, sub := range pattern.Sub {
		size += sizeOf(sub)
	}
	return size * max(1, pattern.Min, pattern.Max)
}

func (p *parser) readCaptures(node *yaml.Node) error {
	members, err := named(node, "capture")
	for _, m := range members {
		if !variableName().MatchString(m.name) {
			return errorAt(m.key, "the name of a variable is made of letters, digits, _ and -")
		}
		if other := p.byVariable[m.name]; other != nil {
			return errorAt(m.key, "the step on line %d already captures %.60q", other.Line, m.name)
		}
		capture, err := p.readCapture(m.value)
		if err != nil {
			return err
		}
		capture.Variable, p.byVariable[m.name] = m.name, p.step
		p.step.Captures = append(p.step.Captures, capture)
	}
	return err
}

func (p *parser) readCapture(node *yaml.Node) (capture Capture, err error) {
	key := "path"
	if node.Kind == yaml.MappingNode {
		given, err := fields(node, "a capture", "path", "pattern")
		if err != nil {
			return capture, err
		}
		if len(given) != 1 {
			return capture, errorAt(node, `a capture has either "path" or "pattern"`)
		}
		if given[key] == nil {
			key = "pattern"
		}
		node = given[key]
	}
	if capture.source, err = textOf(node, key); err != nil {
		return capture, err
	}
	if reference().MatchString(capture.source) {
		return capture, errorAt(node, "the %s of a capture cannot hold a variable", key)
	}
	if key == "pattern" {
		if capture.pattern, err = p.compile(node, capture.source); err == nil && capture.pattern.NumSubexp() > 1 {
			err = errorAt(node, "the pattern of a capture has at most one group; write the others as (?:…)")
		}
		return capture, err
	}
	var ok bool
	if capture.path, ok = parsePath(capture.source); !ok {
		err = errorAt(node, `want a path such as items[0].id, or "pattern:" with a regular expression`)
	}
	return capture, err
}
