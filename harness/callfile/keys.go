package callfile

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// meantBy gives the key for a word that is near it in meaning, and not in spelling.
var meantBy = map[string]string{"call": "tool", "calls": "steps", "tests": "steps", "args": "arguments",
	"params": "arguments", "input": "arguments", "with": "arguments", "uri": "read", "resource": "read",
	"teardown": "cleanup", "finally": "cleanup", "after": "cleanup", "assert": "expect", "save": "capture", "id": "name",
	"regex": "pattern", "regexp": "pattern", "pattern": "matches", "jsonpath": "path", "error": "refused",
	"iserror": "refused", "fails": "refused", "ok": "succeeds"}

var keySeparators = strings.NewReplacer("-", "", "_", "", " ", "")

func ownKey(key string) string { return keySeparators.Replace(strings.ToLower(key)) }

func exactKey(key string) string { return key }

// fields returns the values of a mapping whose keys are the format's own.
func fields(mapping *yaml.Node, what string, keys ...string) (map[string]*yaml.Node, error) {
	if mapping.Kind != yaml.MappingNode {
		return nil, errorAt(mapping, `%s must be "key: value" pairs, with the keys %s`, what, strings.Join(keys, ", "))
	}
	members, err := membersOf(mapping, ownKey)
	values := map[string]*yaml.Node{}
	for _, m := range members {
		if !slices.Contains(keys, m.name) {
			return nil, errorAt(m.key, "%s has no key %.60q; %s", what, m.key.Value, advise(m.name, keys))
		}
		values[m.name] = m.value
	}
	return values, err
}

func advise(wrong string, keys []string) string {
	switch {
	case slices.Contains(keys, "expect") && slices.Contains(expectKeys, wrong):
		return `it belongs under "expect"`
	case slices.Contains(keys, "steps") && slices.Contains(stepKeys, wrong):
		return `it belongs in an entry of the list under "steps"`
	}
	meant := meantBy[wrong]
	if !slices.Contains(keys, meant) {
		meant = Nearest(wrong, keys)
	}
	if meant == "" {
		return "want one of " + strings.Join(keys, ", ")
	}
	return fmt.Sprintf("did you mean %q?", meant)
}

// Nearest returns the name that a wrong one is most likely a slip for, or "" if none is near.
func Nearest(wrong string, names []string) (nearest string) {
	const longest = 128
	least := max(2, len(wrong)/3) + 1
	for _, name := range names {
		if max(len(wrong), len(name)) <= longest {
			if edits := distance(strings.ToLower(wrong), strings.ToLower(name)); edits < least {
				nearest, least = name, edits
			}
		}
	}
	return nearest
}

// distance counts the bytes to insert, delete or replace.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			replaced := diagonal
			if a[i] != b[j] {
				replaced++
			}
			diagonal, row[j+1] = row[j+1], min(replaced, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
