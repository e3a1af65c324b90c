package lock

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/reports"
)

const breaking, review, harmless = reports.Breaking, reports.ToReview, reports.Harmless

// absent stands for a member that is not there, which differs from null.
type absent struct{}

// place is where a comparison has got to.
type place struct {
	changes               *[]reports.Change
	server, subject, path string
	// name is the last of the path.
	name string
	side side
	// negates is set in a schema whose definitions may be used under not or if.
	negates bool
}

func (p place) at(name string) place {
	p.path, p.name = strings.TrimPrefix(fmt.Sprintf("%s.%.100s", p.path, name), "."), name
	return p
}

func (p place) of(subject string) place {
	p.subject = subject
	return p
}

func (p place) note(rule string, grade reports.Grade, what string, old, now any) {
	text := func(v any) string {
		if isAbsent(v) {
			return ""
		}
		return show(v)
	}
	change := reports.Change{Server: p.server, Rule: rule, Grade: grade, Subject: p.subject, Path: p.path, What: what,
		Old: text(old), New: text(now)}
	if change.Old == change.New && !isAbsent(old) {
		change.Old, change.New = key(old), key(now) // A text has become the value that it spelled.
	}
	*p.changes = append(*p.changes, change)
}

func isAbsent(v any) bool { return v == absent{} }

func verb(old, now any) string {
	switch {
	case isAbsent(old):
		return "added"
	case isAbsent(now):
		return "removed"
	}
	return "changed"
}

func get(members object, name string) any {
	if v, has := members[name]; has {
		return v
	}
	return absent{}
}

// eachDifference visits the members in which two objects differ, and reports whether both are objects.
func eachDifference(old, now any, visit func(name string, old, now any)) bool {
	before, wasObject := old.(object)
	after, isObject := now.(object)
	if !wasObject || !isObject {
		return false
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if a, b := get(before, name), get(after, name); !reflect.DeepEqual(a, b) {
			visit(name, a, b)
		}
	}
	return true
}

// Added is the change for a server that the lock lacks.
func Added(name string, s Server) reports.Change {
	return reports.Change{Server: name, Rule: "server-added", Grade: review, Subject: fmt.Sprintf("server %.100q", name),
		What: "not in the lock", New: s.summary()}
}

// Removed is the change for a server of the lock that the config lacks.
func Removed(name string, s Server) reports.Change {
	return reports.Change{Server: name, Rule: "server-removed", Grade: breaking, Subject: fmt.Sprintf("server %.100q", name),
		What: "no longer in the config", Old: s.summary()}
}

func (s Server) summary() string {
	var names []string
	for _, tool := range s.Tools {
		names = append(names, show(member(tool.any, "name")))
	}
	return strings.TrimSpace(fmt.Sprintf("%s with %d tool(s): %s", s.Package, len(names), strings.Join(names, ", ")))
}

// Compare returns what has changed in one server.
func Compare(name string, old, now Server) (changes []reports.Change) {
	p := place{changes: &changes, server: name}
	text := func(subject, old, now string) {
		if a, b := orAbsent(old), orAbsent(now); old != now {
			p.of(subject).note(subject+"-changed", review, verb(a, b), a, b)
		}
	}
	text("package", old.Package, now.Package)
	text("instructions", old.Instructions, now.Instructions)
	if !reflect.DeepEqual(old.Capabilities, now.Capabilities) {
		p.of("capabilities").capability(old.Capabilities.any, now.Capabilities.any)
	}
	p.list("tool", "name", old.Tools, now.Tools)
	p.list("prompt", "name", old.Prompts, now.Prompts)
	p.list("template", "uriTemplate", old.Templates, now.Templates)
	p.steps(old.Steps, now.Steps)
	return changes
}

func orAbsent(text string) any {
	if text == "" {
		return absent{}
	}
	return text
}

func (p place) capability(old, now any) {
	switch {
	case eachDifference(old, now, func(name string, old, now any) { p.at(name).capability(old, now) }):
	case old != any(false) && old != nil && !isAbsent(old) && (isAbsent(now) || now == any(false)):
		p.note("capability-removed", breaking, "no longer declared", old, now)
	default:
		p.note("capability-changed", review, verb(old, now), old, now)
	}
}

// AsExpected ends the outcome of a step that gave what its file expects.
const AsExpected = ", as expected"

func (p place) steps(old, now map[string]string) {
	ids := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(now))
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		step, before, after := p.of("step "+id), orAbsent(old[id]), orAbsent(now[id])
		switch worked, works := strings.HasSuffix(old[id], AsExpected), strings.HasSuffix(now[id], AsExpected); {
		case before == after:
		case isAbsent(before) || isAbsent(after):
			step.note("step-"+verb(before, after), harmless, verb(before, after), before, after)
		case worked && !works:
			step.note("step-broken", breaking, "has stopped working", before, after)
		case works && !worked:
			step.note("step-changed", review, "has started to work", before, after)
		default:
			step.note("step-changed", review, "has another outcome", before, after)
		}
	}
}

// named is a definition, an argument or a property.
type named struct {
	name string
	// rest is all but its name, and whole what is shown of it.
	rest, whole any
}

// pair matches items that are equal, then those of one name, and then those that differ only in their names.
// It visits each pair but the first kind, and each item that is left over beside nil.
func pair(old, now []named, visit func(old, now *named)) {
	for pass, keyOf := range []func(named) string{
		func(n named) string { return key([]any{n.name, n.rest}) },
		func(n named) string { return n.name },
		func(n named) string { return key(n.rest) },
	} {
		waiting := map[string][]int{}
		for i, item := range old {
			waiting[keyOf(item)] = append(waiting[keyOf(item)], i)
		}
		taken := make([]bool, len(old))
		now = slices.DeleteFunc(now, func(item named) bool {
			k := keyOf(item)
			queue := waiting[k]
			if len(queue) == 0 {
				return false
			}
			if taken[queue[0]], waiting[k] = true, queue[1:]; pass > 0 {
				visit(&old[queue[0]], &item)
			}
			return true
		})
		var left []named
		for i, item := range old {
			if !taken[i] {
				left = append(left, item)
			}
		}
		old = left
	}
	for i := range old {
		visit(&old[i], nil)
	}
	for i := range now {
		visit(nil, &now[i])
	}
}

func withName(item any, nameMember string) named {
	members, isObject := item.(object)
	if !isObject {
		return named{key(item), item, item}
	}
	rest := maps.Clone(members)
	if name, isText := members[nameMember].(string); isText {
		delete(rest, nameMember)
		return named{name, rest, item}
	}
	return named{key(members[nameMember]), rest, item}
}

func (p place) list(noun, nameMember string, old, now []definition) {
	items := func(list []definition) (all []named) {
		for _, item := range list {
			all = append(all, withName(item.any, nameMember))
		}
		return all
	}
	about := func(item *named) place { return p.of(fmt.Sprintf("%s %.100q", noun, item.name)) }
	pair(items(old), items(now), func(old, now *named) {
		switch {
		case old == nil:
			about(now).note(noun+"-added", review, "added"+destructive(now.whole), absent{}, now.whole)
		case now == nil:
			about(old).note(noun+"-removed", breaking, "removed", old.whole, absent{})
		case old.name != now.name:
			about(old).note(noun+"-renamed", breaking, "renamed", old.name, now.name)
		case !eachDifference(old.rest, now.rest, about(old).definitionMember):
			about(old).note("definition-changed", review, "changed", old.whole, now.whole)
		}
	})
}

func destructive(tool any) string {
	if member(member(tool, "annotations"), "destructiveHint") == any(true) {
		return ", with the destructive hint"
	}
	return ""
}

func (p place) definitionMember(name string, old, now any) {
	p = p.at(name)
	if strings.HasSuffix(name, "Schema") {
		text := key(now)
		p.negates = strings.Contains(text, `"not":`) || strings.Contains(text, `"if":`)
	}
	switch {
	case name == "inputSchema":
		p.side = input
		p.schema(old, now)
	case name == "outputSchema" && isAbsent(now):
		p.note("output-schema-removed", breaking, "removed", old, now)
	case name == "outputSchema":
		p.side = output
		p.schema(old, now)
	case name == "annotations" && p.hints(old, now):
	case name == "arguments" && p.arguments(old, now):
	case name == "execution" && member(now, "taskSupport") == any("required") && member(old, "taskSupport") != any("required"):
		p.note("task-required", breaking, "the tool now runs only as a task", old, now)
	default:
		p.other(name, old, now)
	}
}

// other is for a member of which only a person can say what it means.
func (p place) other(name string, old, now any) {
	switch {
	case name == "description" || name == "title":
		p.note("text-changed", review, verb(old, now), old, now)
	case !eachDifference(old, now, func(name string, old, now any) { p.at(name).other("", old, now) }):
		p.note("definition-changed", review, verb(old, now), old, now)
	}
}

// hints reports whether it has found the difference in single members.
func (p place) hints(old, now any) (found bool) {
	eachDifference(or(old, object{}), or(now, object{}), func(name string, old, now any) {
		if found = true; name == "title" {
			p.at(name).other(name, old, now)
		} else {
			p.at(name).note("hint-changed", review, verb(old, now), old, now)
		}
	})
	return found
}

func or(v, otherwise any) any {
	if isAbsent(v) {
		return otherwise
	}
	return v
}

// arguments is hints for those of a prompt.
func (p place) arguments(old, now any) (found bool) {
	items := func(v any) (all []named) {
		list, _ := v.([]any)
		for _, item := range list {
			all = append(all, withName(item, "name"))
		}
		return all
	}
	p.side = input
	pair(items(old), items(now), func(old, now *named) {
		if found = true; p.presence(old, now, now != nil && member(now.rest, "required") == any(true)) {
			return
		}
		eachDifference(old.rest, now.rest, func(name string, before, after any) {
			if at := p.at(old.name).at(name); name == "required" && (before == any(true) || after == any(true)) {
				at.requirement(after == any(true), before, after)
			} else {
				at.other(name, before, after)
			}
		})
	})
	return found
}
