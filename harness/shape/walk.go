package shape

import (
	"bytes"
	"fmt"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	maxProblems = 20
	maxQuoted   = 40
)

// Repeated names and bad encodings are faults of the JSON, which are judged apart from its shape.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// shape describes a JSON value. No shape contains itself, so each byte is scanned a bounded number of times,
// and no tree of the value is built.
type shape struct {
	// want names the shape in a problem, as in "a string".
	want string
	// kinds holds the jsontext.Kind of each type that the value may have.
	kinds    string
	examples examples
	// inspect, if set, looks further into a value of one of those kinds.
	inspect func(w *walk, at *path, value jsontext.Value)
}

func (s *shape) problems(value jsontext.Value) []Problem {
	if s == nil {
		return nil
	}
	var w walk
	w.check(s, nil, bytes.TrimSpace(value))
	return w.problems
}

func (s *shape) admits(value jsontext.Value) bool {
	return strings.IndexByte(s.kinds, byte(value.Kind())) >= 0
}

type walk struct{ problems []Problem }

func (w *walk) full() bool { return len(w.problems) >= maxProblems }

func (w *walk) report(at *path, format string, values ...any) {
	if !w.full() {
		w.problems = append(w.problems, Problem{Path: at.String(), Text: fmt.Sprintf(format, values...)})
	}
}

func (w *walk) mismatch(at *path, want string, value jsontext.Value) {
	if w.full() {
		return
	}
	w.report(at, "want %s, got %s", want, describe(value))
	if kind := map[jsontext.Kind]string{'"': "string", '0': "number"}[value.Kind()]; kind != "" {
		w.problems[len(w.problems)-1].vague = fmt.Sprintf("want %s, got a %s that is withheld", want, kind)
	}
}

func (w *walk) check(s *shape, at *path, value jsontext.Value) {
	switch {
	case w.full():
	case !s.admits(value):
		w.mismatch(at, s.want, value)
	case s.inspect != nil:
		s.inspect(w, at, value)
	}
}

func describe(value jsontext.Value) string {
	switch value.Kind() {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case '"':
		return fmt.Sprintf("%.*q", maxQuoted, unquote(value))
	case '0', 't', 'f', 'n':
		return fmt.Sprintf("%.*s", maxQuoted, value)
	}
	return "no JSON value"
}

func unquote(value jsontext.Value) string {
	// On bad UTF-8 the text still comes back, with U+FFFD in its place.
	text, _ := jsontext.AppendUnquote(nil, value)
	return string(text)
}

// children yields an object's members or, with empty names, an array's elements, as slices of the value.
// It ends early at JSON that cannot be read, and then sets unreadable.
func children(value jsontext.Value, unreadable *bool) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(value), lenient...)
		_, err := decoder.ReadToken()
		for err == nil && decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
			var name string
			var child jsontext.Value
			if name, child, err = readChild(decoder, value); err == nil && !yield(name, child) {
				return
			}
		}
		*unreadable = err != nil
	}
}

func readChild(decoder *jsontext.Decoder, parent jsontext.Value) (name string, child jsontext.Value, err error) {
	if parent.Kind() == '{' {
		token, err := decoder.ReadToken()
		if err != nil {
			return "", nil, err
		}
		name = token.String()
	}
	// The decoder reuses what it returns, so the child is cut from the parent.
	child, err = decoder.ReadValue()
	end := int(decoder.InputOffset())
	return name, parent[end-len(child) : end], err
}

// path is a chain of steps, spelled out only when there is a problem. The nil path is the value itself.
type path struct {
	parent *path
	name   string
	// index is negative for a member.
	index int
}

func (p *path) member(name string) *path { return &path{p, name, -1} }

var plainName = lazy.Regexp(`^[\w$-]{1,40}$`)

func (p *path) String() string {
	switch {
	case p == nil:
		return ""
	case p.index >= 0:
		return fmt.Sprintf("%s[%d]", p.parent, p.index)
	case !plainName().MatchString(p.name):
		return fmt.Sprintf("%s[%.*q]", p.parent, 2*maxQuoted, p.name)
	case p.parent == nil:
		return p.name
	}
	return p.parent.String() + "." + p.name
}
