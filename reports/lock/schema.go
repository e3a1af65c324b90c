package lock

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// side says who makes the values that a schema describes. What is safe to change is the opposite for each.
type side int

// The sides. Under a keyword such as not, a change cannot be placed.
const (
	neither side = iota
	input
	output
)

// reach is how a change moves the set of values that a schema allows.
type reach int

const (
	narrower reach = 1 << iota
	wider
)

var (
	// A word is too short to give a model an order.
	word    = lazy.Regexp(`^[\w$#/.:+-]{0,32}$`)
	dialect = lazy.Regexp(`^https?://json-schema\.org/[\w/-]{1,24}#?$`)

	lowerBounds = strings.Fields("exclusiveMinimum minContains minItems minLength minProperties minimum")
	upperBounds = strings.Fields("exclusiveMaximum maxContains maxItems maxLength maxProperties maximum")
	counts      = strings.Fields("minItems minLength minProperties")
	// Each of these only ever takes values away.
	constraints = strings.Fields("format multipleOf pattern")
	// A schema under one of these allows more if the schema around it does.
	sameWayKeywords = strings.Fields(`additionalItems additionalProperties items propertyNames unevaluatedItems
		unevaluatedProperties`)
)

// moved grades a change of reach. What is harmless to a caller is still to review if it brings text for a model.
func (p place) moved(by reach, what string, old, now any) {
	rule, breaks := "input", narrower
	if p.side == output {
		rule, breaks = "output", wider
	}
	rule += [...]string{"-changed", "-narrowed", "-widened", "-replaced"}[by]
	switch {
	case by == 0 || p.side == neither:
		p.note("schema-changed", review, what, old, now)
	case by&breaks != 0:
		p.note(rule, breaking, what, old, now)
	case len(without(textsOf(now), textsOf(old))) > 0 || isAbsent(old) && !word().MatchString(p.name):
		p.note(rule, review, what+", with new text for the model", old, now)
	case len(without(textsOf(old), textsOf(now))) > 0:
		p.note(rule, review, what+", with less text for the model", old, now)
	default:
		p.note(rule, harmless, what, old, now)
	}
}

// textsOf returns the descriptions and titles at any depth, and each other text or name that is more than a word.
func textsOf(v any) (texts []any) {
	var walk func(name string, v any)
	walk = func(name string, v any) {
		switch v := v.(type) {
		case string:
			if name == "description" || name == "title" || !word().MatchString(v) && (name != "$schema" || !dialect().MatchString(v)) {
				texts = append(texts, v)
			}
		case []any:
			for _, item := range v {
				walk(name, item)
			}
		case object:
			for name, inner := range v {
				walk("", name)
				walk(name, inner)
			}
		}
	}
	walk("", v)
	return texts
}

func (p place) reaches(by reach, old, now any) {
	p.moved(by, [...]string{verb(old, now), "allows less", "allows more", "allows other values"}[by], old, now)
}

func (p place) respelled(old, now any) {
	p.note("schema-respelled", harmless, "allows the same", old, now)
}

// schema compares two that differ.
func (p place) schema(old, now any) {
	allowsAll := func(v any) bool { return isAbsent(v) || v == any(true) || reflect.DeepEqual(v, object{}) }
	visit := func(name string, before, after any) {
		if name != "properties" && name != "required" {
			p.at(name).keyword(name, before, after)
		}
	}
	// What a keyword says may have moved to another, so that each alone would seem to break callers.
	swaps := func(a, b string) bool {
		return member(old, a) != nil && member(now, a) == nil && member(old, b) == nil && member(now, b) != nil
	}
	_, wasObject := old.(object)
	_, isObject := now.(object)
	switch {
	case wasObject && isObject && (member(old, "$ref") == nil) != (member(now, "$ref") == nil),
		swaps("const", "enum"), swaps("enum", "const"), swaps("type", "anyOf"), swaps("anyOf", "type"):
		p.reaches(0, old, now)
	case eachDifference(old, now, visit):
		p.properties(old.(object), now.(object))
	case allowsAll(old) && allowsAll(now):
		p.respelled(old, now)
	case allowsAll(old) || now == any(false):
		p.reaches(narrower, old, now)
	case allowsAll(now) || old == any(false):
		p.reaches(wider, old, now)
	default:
		p.reaches(0, old, now)
	}
}

func (p place) keyword(name string, old, now any) {
	switch {
	case slices.Contains(sameWayKeywords, name):
		p.schema(old, now)
	case slices.Contains(choiceKeywords, name):
		p.choices(name, old, now)
	case name == "$defs" || name == "definitions":
		if !eachDifference(old, now, p.definedSchema) {
			p.reaches(0, old, now)
		}
	case name == "type" && reachOfSet(name, old, now) == 0,
		slices.Contains(counts, name) && or(old, number("0")) == any(number("0")) && or(now, number("0")) == any(number("0")):
		p.respelled(old, now)
	case name == "type" || name == "enum" || name == "const":
		p.reaches(reachOfSet(name, old, now), old, now)
	case slices.Contains(lowerBounds, name) || slices.Contains(upperBounds, name):
		p.reaches(reachOfBound(name, old, now), old, now)
	case slices.Contains(constraints, name) && isAbsent(old), name == "uniqueItems" && now == any(true):
		p.reaches(narrower, old, now)
	case slices.Contains(constraints, name) && isAbsent(now), name == "uniqueItems" && old == any(true):
		p.reaches(wider, old, now)
	case name == "description" || name == "title":
		p.other(name, old, now)
	default:
		p.reaches(0, old, now)
	}
}

// definedSchema takes one that is added or removed for a change that only its $ref can place.
func (p place) definedSchema(name string, old, now any) {
	if p.negates {
		p.side = neither
	}
	if isAbsent(old) || isAbsent(now) {
		p.at(name).reaches(0, old, now)
	} else {
		p.at(name).schema(old, now)
	}
}

func reachOfSet(keyword string, old, now any) (by reach) {
	members := func(v any) map[string]bool {
		list, isList := v.([]any)
		if !isList || keyword == "const" {
			list = []any{v}
		}
		set := map[string]bool{}
		for _, item := range list {
			set[key(item)] = true
		}
		if keyword == "type" && set[`"number"`] {
			set[`"integer"`] = true
		}
		return set
	}
	switch {
	case isAbsent(old):
		return narrower
	case isAbsent(now):
		return wider
	}
	before, after := members(old), members(now)
	for item := range before {
		if !after[item] {
			by |= narrower
		}
	}
	for item := range after {
		if !before[item] {
			by |= wider
		}
	}
	return by
}

func reachOfBound(keyword string, old, now any) reach {
	before, wasNumber := old.(number)
	after, isNumber := now.(number)
	switch order, ok := before.compare(after); {
	case isAbsent(old) && isNumber:
		return narrower
	case isAbsent(now) && wasNumber:
		return wider
	case !ok || order == 0:
		return 0
	case order < 0 == slices.Contains(lowerBounds, keyword):
		return narrower
	}
	return wider
}

// choices looks into a branch if it is the only one that differs.
func (p place) choices(keyword string, old, now any) {
	before, wasList := old.([]any)
	after, isList := now.([]any)
	gone, added := without(before, after), without(after, before)
	more, fewer := wider, narrower
	switch keyword {
	case "allOf":
		more, fewer = narrower, wider
	case "oneOf":
		p.side = neither // A branch that allows more may now match together with another.
	}
	switch {
	case !wasList || !isList || len(gone) > 0 && len(added) > 0 && len(gone)+len(added) > 2:
		p.reaches(0, old, now)
	case len(gone) == 0:
		p.reaches(more, old, now)
	case len(added) == 0:
		p.reaches(fewer, old, now)
	default:
		p.schema(gone[0], added[0])
	}
}

func without(items, others []any) []any {
	count := map[string]int{}
	for _, other := range others {
		count[key(other)]++
	}
	return slices.DeleteFunc(slices.Clone(items), func(item any) bool {
		count[key(item)]--
		return count[key(item)] >= 0
	})
}

// properties takes them together with the required names, since one edit changes both.
func (p place) properties(old, now object) {
	items := func(schema object) (all []named) {
		defined, _ := schema["properties"].(object)
		names, _ := schema["required"].([]any)
		required := map[string]bool{}
		for _, name := range names {
			if required[show(name)] = true; isAbsent(get(defined, show(name))) {
				all = append(all, named{show(name), []any{true, true}, "required"})
			}
		}
		for _, name := range slices.Sorted(maps.Keys(defined)) {
			all = append(all, named{name, []any{defined[name], required[name]}, defined[name]})
		}
		return all
	}
	before, inner := len(*p.changes), p.at("properties")
	// A new member may now be held to other rules than it was, or be more than a caller's copy of the schema allows.
	others, isSchema := old["additionalProperties"].(object)
	ruled := isSchema && len(others) > 0 || old["patternProperties"] != nil ||
		p.side == output && old["additionalProperties"] == any(false)
	pair(items(old), items(now), func(old, now *named) {
		inner := inner
		if old == nil && ruled && (p.side == output || now.rest.([]any)[1] == any(false)) {
			inner.side = neither
		}
		if inner.presence(old, now, now != nil && now.rest.([]any)[1] == any(true)) {
			return
		}
		was, is := old.rest.([]any), now.rest.([]any)
		if was[1] != is[1] {
			inner.at(old.name).requirement(is[1] == any(true), absent{}, absent{})
		}
		if !reflect.DeepEqual(was[0], is[0]) {
			inner.at(old.name).schema(was[0], is[0])
		}
	})
	// What is left is an empty or a malformed value.
	for _, name := range []string{"properties", "required"} {
		if a, b := get(old, name), get(now, name); len(*p.changes) == before && !reflect.DeepEqual(a, b) {
			p.at(name).reaches(0, a, b)
		}
	}
}

// presence notes an argument or a member that is added, removed or renamed, and reports whether it is.
func (p place) presence(old, now *named, required bool) bool {
	// A caller neither sends nor reads what is new, unless it must send it.
	costless := wider
	if p.side == output {
		costless = narrower
	}
	switch {
	case old == nil && required:
		p.at(now.name).moved(narrower, "added, and required", absent{}, now.whole)
	case old == nil:
		p.at(now.name).moved(costless, "added", absent{}, now.whole)
	case now == nil:
		p.at(old.name).moved(narrower|wider, "removed", old.whole, absent{})
	case old.name != now.name:
		p.at(old.name).moved(narrower|wider, "renamed", old.name, now.name)
	default:
		return false
	}
	return true
}

func (p place) requirement(required bool, old, now any) {
	if required {
		p.moved(narrower, "now required", old, now)
	} else {
		p.moved(wider, "now optional", old, now)
	}
}
