package toolinput

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// MaxInvalid is the most inputs that Invalid returns.
const MaxInvalid = 8

// Invalid is an input that the schema rules out.
type Invalid struct {
	Input
	// Flaw names the rule, and no value.
	Flaw error
	// Mendable is set where a lenient tool may convert the value, or take the nearest that is allowed.
	Mendable bool
}

// Invalid returns a few inputs that each differ from good arguments in one place.
func (t *Tool) Invalid(good message.JSON) (inputs []Invalid) {
	places := slices.DeleteFunc(t.places(good), func(p place) bool { return !t.mayBreak(p) })
	add := func(most int, mendable bool, value func(place) (message.JSON, bool)) {
		for _, p := range places[:min(len(places), 2*MaxInvalid)] {
			wrong, applies := value(p)
			if !applies || most == 0 {
				continue
			}
			in := replaced(p, wrong)
			if flaw := t.Check(in.Arguments); toolschema.Broken(flaw) && in.Arguments.Exists() {
				inputs, most = append(inputs, Invalid{in, toolschema.WithoutValue(flaw), mendable}), most-1
			}
		}
	}
	add(2, false, func(p place) (message.JSON, bool) {
		// A server may fill in a default before it validates.
		return message.JSON{}, p.member && p.mandatory && !p.node.Get("default").Exists() && t.mayOmit(p)
	})
	// A scalar for a scalar might be converted.
	add(2, false, func(p place) (message.JSON, bool) {
		return toolschema.Encode([]any{[]any{message.Object{}}}), p.member
	})
	add(1, true, func(p place) (message.JSON, bool) { return toolschema.Encode(madeUpName), p.isChoice() })
	add(1, true, func(p place) (message.JSON, bool) { return toolschema.Encode(nil), t.mayReplace(p) })
	add(2, true, func(p place) (message.JSON, bool) {
		return toolschema.Encode(p.node.Number(-largeNumber) - 1), p.kind() == "number" && p.role != amount && t.mayReplace(p)
	})
	return inputs
}

// Bulky returns a function that gives invalid arguments with so many wrong elements, or nil if the tool may write or
// takes anything. It prefers a place where each element is a flaw of its own, and reports whether it found one.
func (t *Tool) Bulky(good message.JSON) (build func(elements int) Input, eachWrong bool) {
	for _, p := range t.places(good) {
		if t.effect > reading || !t.mayBreak(p) || p.kind() != "array" && build != nil {
			continue
		}
		element := "0"
		if kind := t.reader.Node(p.node.Item(0)).Type(); kind == "number" || kind == "integer" {
			element = "[]"
		}
		candidate := func(elements int) Input {
			wrong := message.JSON{Raw: []byte("[" + strings.Repeat(element+",", elements-1) + element + "]")}
			return Input{Arguments: p.with(wrong), Change: fmt.Sprintf("%d wrong elements in %s", elements, p.label), place: p}
		}
		if toolschema.Broken(t.Check(candidate(2).Arguments)) {
			if build = candidate; p.kind() == "array" {
				return build, true
			}
		}
	}
	return build, false
}
