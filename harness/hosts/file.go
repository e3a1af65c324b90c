package hosts

import (
	"bytes"
	"cmp"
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

// Load returns the built-in table as changed by a YAML or JSON file that maps host names to their ceilings.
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
	entries, err := apply(slices.Clone(builtIn()), data, "The hosts file")
	if err != nil {
		return Table{}, fmt.Errorf("hosts file %s: %w", path, err)
	}
	return Table{true, entries}, nil
}

func apply(entries []entry, data []byte, defaultSource string) ([]entry, error) {
	if len(data) > maxFileBytes {
		return nil, errors.New("it is larger than 64 KiB")
	}
	named := map[string]bool{}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%w; look for a tab as indent, a no-break space, a // comment or a ``` fence", err)
		}
		root := document.Content[0]
		if root.Kind != yaml.MappingNode && root.Tag != "!!null" {
			return nil, fmt.Errorf("line %d: want host names, each with its ceilings indented below it", root.Line)
		}
		for pair := range slices.Chunk(root.Content, 2) {
			name := strings.Join(strings.Fields(pair[0].Value), " ")
			if named[strings.ToLower(name)] {
				return nil, fmt.Errorf("line %d: %.80q is given twice", pair[0].Line, name)
			}
			named[strings.ToLower(name)] = true
			var err error
			if entries, err = applyHost(entries, name, resolved(pair[1]), defaultSource); err != nil {
				return nil, err
			}
		}
	}
	if len(named) == 0 {
		return nil, errors.New("it names no host")
	}
	return entries, nil
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isOff(node *yaml.Node) bool {
	return strings.EqualFold(node.Value, "off") || strings.EqualFold(node.Value, "false")
}

func applyHost(entries []entry, name string, ceilings *yaml.Node, source string) ([]entry, error) {
	ofHost := func(e entry) bool { return strings.EqualFold(e.Host, name) }
	if i := slices.IndexFunc(entries, ofHost); i >= 0 {
		name = entries[i].Host
	}
	switch {
	case isOff(ceilings) && slices.ContainsFunc(entries, ofHost):
		return slices.DeleteFunc(entries, ofHost), nil
	case isOff(ceilings):
		return nil, fmt.Errorf("line %d: there is no host %.80q to turn off", ceilings.Line, name)
	case ceilings.Kind != yaml.MappingNode:
		return nil, fmt.Errorf(`line %d: want "off" after %.80q, or indented ceilings such as "tools: 128"`,
			ceilings.Line, name)
	}
	var added []entry
	given := map[Measure]bool{}
	for pair := range slices.Chunk(ceilings.Content, 2) {
		key, value := pair[0], resolved(pair[1])
		measure := Measure(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key.Value)), "-", "_"))
		switch {
		case given[measure]:
			return nil, fmt.Errorf("line %d: %s is given twice", key.Line, measure)
		case measure == "source":
			source = cmp.Or(strings.TrimSpace(value.Value), source)
		case units[measure] == "":
			return nil, fmt.Errorf("line %d: %.80q is neither source nor one of %v", key.Line, key.Value,
				slices.Sorted(maps.Keys(units)))
		case !isOff(value):
			amount, err := parseAmount(value.Value, units[measure])
			if err != nil {
				return nil, fmt.Errorf("line %d: %s: %.40q: %w", key.Line, measure, value.Value, err)
			}
			added = append(added, entry{measure, reports.Ceiling{Host: name, Amount: amount}})
		}
		given[measure] = true
	}
	for i := range added {
		added[i].Source = source
	}
	return append(slices.DeleteFunc(entries, func(e entry) bool { return ofHost(e) && given[e.measure] }), added...), nil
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
