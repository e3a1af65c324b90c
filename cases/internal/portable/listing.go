package portable

import (
	"cmp"
	"fmt"

	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var annotationTypes = []struct{ name, want string }{{"title", "string"}, {"readOnlyHint", "boolean"},
	{"destructiveHint", "boolean"}, {"idempotentHint", "boolean"}, {"openWorldHint", "boolean"}}

func mistypedAnnotations(t *tool, rules []hosts.Rule) ([][]spot, error) {
	var spots []spot
	check := func(member string, given message.JSON, want string) {
		if given.Exists() && given.Type() != want {
			found := spot{place: place{member: member, what: fmt.Sprintf("has the type %s, not %s", given.Type(), want)}}
			if given.Type() == "null" {
				found.excuses = []hosts.Exception{hosts.WithNull}
			}
			spots = append(spots, found)
		}
	}
	annotations := t.Get("annotations")
	check("annotations", annotations, "object")
	for _, annotation := range annotationTypes {
		check("annotations/"+annotation.name, annotations.Get(annotation.name), annotation.want)
	}
	return forAll(rules, spots...), nil
}

func bothHints(t *tool, rules []hosts.Rule) ([][]spot, error) {
	if annotations := t.Get("annotations"); !annotations.Get("readOnlyHint").True() ||
		!annotations.Get("destructiveHint").True() {
		return nil, nil
	}
	return forAll(rules, spot{place: place{member: "annotations", what: "has readOnlyHint and destructiveHint both true"}}),
		nil
}

func onLaterPage(t *tool, rules []hosts.Rule) ([][]spot, error) {
	if t.onFirstPage {
		return nil, nil
	}
	return forAll(rules, spot{place: place{member: "the definition", what: "is not on the first page of tools/list"}}), nil
}

// collisions blames the later of two tools. That a very name is listed twice is a fault of the list.
func collisions(t *tool, rules []hosts.Rule) ([][]spot, error) {
	spots := make([][]spot, len(rules))
	for i, rule := range rules {
		key := hostName{rule.Host, rewritten(t.name, rule)}
		if first, taken := t.takenNames[key]; taken {
			spots[i] = []spot{{place: place{member: "the name",
				what: "collides with " + quoted(first) + " once a host has replaced characters or cut it"}}}
		} else {
			t.takenNames[key] = t.name
		}
	}
	return spots, nil
}

type hostName struct{ host, name string }

func rewritten(name string, rule hosts.Rule) string {
	if rule.Pattern != nil {
		name = rule.Pattern.ReplaceAllLiteralString(name, "_")
	}
	letters := []rune(name)
	switch {
	case rule.Longest == 0 || len(letters) <= rule.Longest:
		return name
	case rule.KeepEnd == 0:
		return string(letters[:cmp.Or(rule.KeepStart, rule.Longest)])
	}
	return string(letters[:rule.KeepStart]) + "..." + string(letters[len(letters)-rule.KeepEnd:])
}
