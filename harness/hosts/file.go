package hosts

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/reports"
)

const maxFileBytes = 64 << 10

// Load returns the built-in table as changed by a YAML or JSON file that maps host names to their ceilings
// and rules.
func Load(path string) (Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return Table{}, fmt.Errorf("hosts file: %w", err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return Table{}, fmt.Errorf("hosts file: %w", err)
	}
	table, err := apply(builtIn(), data, true)
	if err != nil {
		return Table{}, fmt.Errorf("hosts file %s: %w", path, err)
	}
	return table, nil
}

// change is a table while one file is applied to it.
type change struct {
	Table
	byUser bool
}

// apply leaves the given table as it is. What the file says replaces what the table has.
func apply(table Table, data []byte, byUser bool) (Table, error) {
	if len(data) > maxFileBytes && byUser {
		return Table{}, errors.New("it is larger than 64 KiB")
	}
	c := change{Table{true, slices.Clone(table.entries), slices.Clone(table.rules)}, byUser}
	named := map[string]bool{}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return Table{}, fmt.Errorf("%w; look for a tab as indent, a no-break space, a // comment or a ``` fence", err)
		}
		root := document.Content[0]
		if root.Kind != yaml.MappingNode && root.Tag != "!!null" {
			return Table{}, fmt.Errorf("line %d: want host names, each with its ceilings indented below it", root.Line)
		}
		for pair := range slices.Chunk(root.Content, 2) {
			name := strings.Join(strings.Fields(pair[0].Value), " ")
			if named[strings.ToLower(name)] {
				return Table{}, fmt.Errorf("line %d: %.80q is given twice", pair[0].Line, name)
			}
			named[strings.ToLower(name)] = true
			if err := c.applyHost(name, resolved(pair[1])); err != nil {
				return Table{}, err
			}
		}
	}
	if len(named) == 0 {
		return Table{}, errors.New("it names no host")
	}
	return c.Table, nil
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isOff(node *yaml.Node) bool { return isOneOf(node, "off", "false", "no") }
func isOn(node *yaml.Node) bool  { return isOneOf(node, "on", "true", "yes") }

func isOneOf(node *yaml.Node, words ...string) bool {
	return slices.Contains(words, strings.ToLower(strings.TrimSpace(node.Value)))
}

func fieldName(text string) string {
	return strings.ReplaceAll(strings.ToLower(strings.Join(strings.Fields(text), "_")), "-", "_")
}

func eachField(mapping *yaml.Node, visit func(name string, key, value *yaml.Node) error) error {
	given := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		name := fieldName(pair[0].Value)
		if given[name] {
			return fmt.Errorf("line %d: %s is given twice", pair[0].Line, name)
		}
		given[name] = true
		if err := visit(name, pair[0], resolved(pair[1])); err != nil {
			return err
		}
	}
	return nil
}

// spelling returns a host's name as the table has it.
func (t Table) spelling(name string) (spelled string, known bool) {
	if i := slices.IndexFunc(t.entries, func(e entry) bool { return strings.EqualFold(e.Host, name) }); i >= 0 {
		return t.entries[i].Host, true
	}
	if i := slices.IndexFunc(t.rules, func(r Rule) bool { return strings.EqualFold(r.Host, name) }); i >= 0 {
		return t.rules[i].Host, true
	}
	return name, false
}

func (c *change) applyHost(name string, node *yaml.Node) error {
	name, known := c.spelling(name)
	switch {
	case isOff(node) && known:
		c.entries = slices.DeleteFunc(c.entries, func(e entry) bool { return e.Host == name })
		c.report(name, false)
		return nil
	case isOff(node):
		return fmt.Errorf("line %d: there is no host %.80q to turn off", node.Line, name)
	case isOn(node) && known:
		c.report(name, true)
		return nil
	case isOn(node):
		return fmt.Errorf("line %d: there is no host %.80q to turn on", node.Line, name)
	case node.Kind != yaml.MappingNode:
		return fmt.Errorf(`line %d: want "off" after %.80q, or indented ceilings such as "tools: 128"`, node.Line, name)
	}
	var added []entry
	var rules *yaml.Node
	evidence := Evidence{Source: "The hosts file"}
	err := eachField(node, func(field string, key, value *yaml.Node) error {
		measure := Measure(field)
		switch isEvidence, err := evidence.set(field, value); {
		case err != nil:
			return fmt.Errorf("line %d: %s: %w", key.Line, field, err)
		case isEvidence:
		case field == "rules":
			rules = value
		case slices.Contains(Checks(), Check(field)):
			return fmt.Errorf(`line %d: %s is a rule, so indent it below "rules:"`, key.Line, field)
		case units[measure] == "":
			return fmt.Errorf("line %d: %.80q is neither source, version, date, known, rules nor one of %v", key.Line,
				key.Value, slices.Sorted(maps.Keys(units)))
		case !isOff(value):
			amount, err := parseAmount(value.Value, units[measure])
			if err != nil {
				return fmt.Errorf("line %d: %s: %.40q: %w", key.Line, measure, value.Value, err)
			}
			added = append(added, entry{measure, reports.Ceiling{Host: name, Amount: amount}})
		}
		c.entries = slices.DeleteFunc(c.entries, func(e entry) bool { return e.Host == name && e.measure == measure })
		return nil
	})
	for _, e := range added {
		e.Source = evidence.Source
		c.entries = append(c.entries, e)
	}
	if err != nil || rules == nil {
		return err
	}
	return c.applyRules(name, rules, evidence)
}

func parseAmount(text, unit string) (int64, error) {
	switch text = strings.ToLower(strings.Join(strings.Fields(text), " ")); unit {
	case "ms":
		duration, err := limits.ParseTime(text)
		return duration.Milliseconds(), err
	case "bytes":
		return limits.ParseSize(text)
	}
	return limits.ParseCount(strings.TrimSpace(strings.TrimSuffix(text, unit)))
}
