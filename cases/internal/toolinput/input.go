package toolinput

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	maxShownBytes = 60
	shortText     = 1000
)

// Input is the arguments of one call.
type Input struct {
	Arguments message.JSON
	// Change says how they differ from the plain ones. It shows only what the harness has made up.
	Change string
	// MayWait is set where a correct tool could take long over them.
	MayWait bool

	place place
	// text and items are the made-up part that Smaller can cut.
	text  string
	items []message.JSON
}

// Place names the argument that was changed, or is "".
func (in Input) Place() string { return in.place.label }

// Long reports whether the made-up text is one that a tool may rightly need more time for.
func (in Input) Long() bool { return len(in.text) > shortText }

func replaced(p place, value message.JSON) Input {
	in := Input{Arguments: p.with(value), place: p, Change: p.label + " = " + message.Excerpt(value.Raw, maxShownBytes)}
	if !value.Exists() {
		in.Change = "no " + p.label
	}
	return in
}

// withBuilt is replaced for a value that may hold some of the user's.
func (t *Tool) withBuilt(p place, value message.JSON) Input {
	in := replaced(p, value)
	if len(t.values) > 0 {
		in.Change = "a plain value for " + p.label
	}
	return in
}

func (t *Tool) withText(p place, text string) Input {
	kept, lead, _ := t.stem(p)
	shown := strconv.Quote(lead + text)
	if len(lead+text) > maxShownBytes {
		shown = fmt.Sprintf("%.20q… (%d characters)", lead+text, utf8.RuneCountInString(lead+text))
	}
	if kept != "" {
		shown = "its value + " + shown
	}
	return Input{Arguments: p.with(toolschema.Encode(kept + lead + text)), Change: p.label + " = " + shown, place: p,
		// A path with no name in it may stand for a whole disk.
		text: text, MayWait: p.role == location && strings.Trim(kept+lead+text, "./") == ""}
}

func withItems(p place, items []message.JSON) Input {
	return Input{Arguments: p.with(toolschema.Encode(items)), Change: fmt.Sprintf("%d elements in %s", len(items), p.label),
		place: p, items: items, MayWait: len(items) > 1}
}

// fits takes a pattern that cannot be evaluated as met only where the change cannot bear on it.
func (t *Tool) fits(in Input) bool {
	err := t.Check(in.Arguments)
	return in.Arguments.Exists() && (err == nil || toolschema.Fits(err) && !in.place.node.Get("pattern").Exists())
}

// Smaller returns simpler inputs that are as valid and as safe, the simplest first.
func (t *Tool) Smaller(in Input) (smaller []Input) {
	if len(in.items) > 1 {
		smaller = append(smaller, withItems(in.place, in.items[:1]), withItems(in.place, in.items[:(len(in.items)+1)/2]))
	}
	if text := []rune(in.text); len(text) > 1 {
		var parts []string
		for _, character := range text {
			if odd := character > unicode.MaxASCII || !unicode.IsLetter(character); odd && len(text) <= maxShownBytes &&
				!slices.Contains(parts, string(character)) {
				parts = append(parts, string(character))
			}
		}
		if len(parts) == 0 || len(parts) > 3 {
			parts = nil
		}
		for _, part := range append(parts, string(text[:len(text)/2]), string(text[len(text)/2:])) {
			smaller = append(smaller, t.withText(in.place, part))
		}
	}
	return distinct(slices.DeleteFunc(smaller, func(in Input) bool { return !t.fits(in) }), in.Arguments)
}

// distinct leaves out repeats, and the inputs with arguments that have been sent.
func distinct(inputs []Input, sent message.JSON) []Input {
	seen := map[string]bool{sent.Canonical(): true}
	return slices.DeleteFunc(inputs, func(in Input) bool {
		key := in.Arguments.Canonical()
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// Marked returns the arguments with a marker of letters and digits in one string, if one is safe to change.
func (t *Tool) Marked(arguments message.JSON, marker string) (marked message.JSON, ok bool) {
	places := t.places(arguments)
	// Prose is the least likely to be looked up, and so to make the call fail.
	for _, wanted := range []func(place) bool{
		func(p place) bool { return p.value.Exists() && p.role == prose },
		func(p place) bool { return p.value.Exists() && p.role != location },
		func(place) bool { return true },
	} {
		for _, p := range places {
			kept, lead, free := t.stem(p)
			if kept == "" {
				kept = p.value.Text()
			}
			in := Input{Arguments: p.with(toolschema.Encode(kept + lead + marker)), place: p}
			if free && wanted(p) && t.fits(in) {
				return in.Arguments, true
			}
		}
	}
	return arguments, false
}
