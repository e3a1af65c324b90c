package shape

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

var (
	anything  = &shape{want: "a value", kinds: `{["0tfn`, examples: freeExamples}
	anyObject = &shape{want: "an object", kinds: "{", examples: freeExamples}
	text      = &shape{want: "a string", kinds: `"`, examples: textExamples}
	boolean   = &shape{want: "a boolean", kinds: "tf", examples: constants(true)}
	null      = &shape{want: "null", kinds: "n", examples: constants(nil)}
	number    = &shape{want: "a number", kinds: "0", examples: constants(1.5)}
	integer   = numberWhere("an integer", 7, isWhole)
	natural   = numberWhere("an integer of at least 0", 7, func(n float64) bool { return isWhole(n) && n >= 0 })
	fraction  = numberWhere("a number from 0 to 1", 0.25, func(n float64) bool { return 0 <= n && n <= 1 })
	texts     = arrayOf(text)
	requestID = either(text, integer)
)

func isWhole(n float64) bool { return n == math.Trunc(n) }

func numberWhere(want string, example float64, holds func(float64) bool) *shape {
	return &shape{want, "0", constants(example), func(w *walk, at *path, value jsontext.Value) {
		// A number out of range reads as an infinity, which is whole and keeps its sign.
		if n, _ := strconv.ParseFloat(string(value), 64); !holds(n) {
			w.mismatch(at, want, value)
		}
	}}
}

// word is a string from a fixed set.
func word(words ...string) *shape {
	want := `"` + strings.Join(words, `" or "`) + `"`
	return &shape{want, `"`, wordExamples(words), func(w *walk, at *path, value jsontext.Value) {
		if !slices.Contains(words, unquote(value)) {
			w.mismatch(at, want, value)
		}
	}}
}

func arrayOf(element *shape) *shape { return arrayUpTo(math.MaxInt, element) }

func arrayUpTo(most int, element *shape) *shape {
	return &shape{"an array", "[", arrayExamples(element), func(w *walk, at *path, value jsontext.Value) {
		length := 0
		for _, child := range children(value, new(bool)) {
			if w.check(element, &path{parent: at, index: length}, child); w.full() {
				return
			}
			length++
		}
		if length > most {
			w.report(at, "want at most %d elements, got %d", most, length)
		}
	}}
}

// mapOf is an object with any names and values of one shape.
func mapOf(element *shape) *shape {
	return &shape{"an object", "{", mapExamples(element), func(w *walk, at *path, value jsontext.Value) {
		for name, child := range children(value, new(bool)) {
			if w.check(element, at.member(name), child); w.full() {
				return
			}
		}
	}}
}

// members maps names to shapes. A name that ends in "?" is optional.
type members map[string]*shape

func merged(groups ...members) members {
	all := members{}
	for _, group := range groups {
		maps.Copy(all, group)
	}
	return all
}

// object has the members of all the groups. A later group overrides an earlier one.
func object(groups ...members) *shape {
	shapes, required := members{}, map[string]bool{}
	for _, group := range groups {
		for key, member := range group {
			name, optional := strings.CutSuffix(key, "?")
			shapes[name], required[name] = member, !optional
		}
	}
	names := slices.Sorted(maps.Keys(shapes))
	return &shape{"an object", "{", objectExamples(shapes, required), func(w *walk, at *path, value jsontext.Value) {
		for i, child := range pick(value, names...) {
			if name := names[i]; child != nil {
				w.check(shapes[name], at.member(name), child)
			} else if required[name] {
				w.report(at.member(name), "missing")
			}
		}
	}}
}

// pick returns the last value of each name, or nil for an absent one. An object that cannot be read to its end,
// such as one nested too deeply, gives an empty list: nothing can be said to be missing from it.
func pick(value jsontext.Value, names ...string) []jsontext.Value {
	found, unreadable := make([]jsontext.Value, len(names)), false
	for name, child := range children(value, &unreadable) {
		if i := slices.Index(names, name); i >= 0 {
			found[i] = child
		}
	}
	if unreadable {
		return nil
	}
	return found
}

// either passes a value that fits any alternative, and otherwise reports on the one that it comes nearest to.
func either(alternatives ...*shape) *shape {
	var wants []string
	kinds := ""
	for _, alternative := range alternatives {
		wants = append(wants, alternative.want)
		kinds += alternative.kinds
	}
	want := strings.Join(slices.Compact(wants), " or ")
	return &shape{want, kinds, eitherExamples(alternatives), func(w *walk, at *path, value jsontext.Value) {
		var nearest []Problem
		for _, alternative := range alternatives {
			if !alternative.admits(value) {
				continue
			}
			var trial walk
			if trial.check(alternative, at, value); len(trial.problems) == 0 {
				return
			}
			if nearest == nil || len(trial.problems) < len(nearest) {
				nearest = trial.problems
			}
		}
		w.problems = append(w.problems, nearest[:min(len(nearest), maxProblems-len(w.problems))]...)
	}}
}

// switchOn is an object whose shape the string in one member selects. If that member is absent or not a string,
// the variant named "" applies; where there is no such variant, the shape is other.
func switchOn(tag string, variants members, other *shape) *shape {
	return &shape{"an object", "{", variantExamples(tag, variants), func(w *walk, at *path, value jsontext.Value) {
		for _, selector := range pick(value, tag) {
			name := ""
			if selector.Kind() == '"' {
				name = unquote(selector)
			}
			if variant := variants[name]; variant != nil {
				w.check(variant, at, value)
			} else {
				w.check(other, at, value)
			}
		}
	}}
}

// tagged is an object that must name one of the variants in its tag.
func tagged(tag string, groups ...members) *shape {
	variants := merged(groups...)
	return switchOn(tag, variants, object(members{tag: word(slices.Sorted(maps.Keys(variants))...)}))
}
