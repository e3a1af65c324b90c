package lock_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/reports/lock"
)

type (
	doc = map[string]any
	// set is a list whose order means nothing, and tuple one whose order does.
	set   struct{ items []any }
	tuple []any
)

// surface makes up what a server offers, and each edit that can be made to it.
type surface struct {
	*rand.Rand
	words int
	edits []func()

	top                       doc
	tools, prompts, templates *set
}

func (s *surface) word() string {
	s.words++
	return fmt.Sprint("w", s.IntN(1000), "_", s.words)
}

// member gives an object a member half of the time, and the edits that add, change and remove it.
func (s *surface) member(of doc, name string, value func() any) {
	if s.IntN(2) == 0 {
		of[name] = value()
		s.edits = append(s.edits, func() { delete(of, name) })
	}
	s.edits = append(s.edits, func() { of[name] = value() })
}

func (s *surface) text() any { return s.word() }

func (s *surface) count() any {
	s.words++
	return s.words
}

func (s *surface) hint(of doc, name string) {
	s.member(of, name, func() any { return of[name] != any(true) })
}

func (s *surface) list(least int, item func() any) *set {
	list := &set{}
	for range least + s.IntN(3) {
		at := len(list.items)
		list.items = append(list.items, item())
		s.edits = append(s.edits, func() { list.items = slices.Delete(list.items, at, at+1) })
	}
	s.edits = append(s.edits, func() { list.items = append(list.items, item()) })
	return list
}

func (s *surface) schema(depth int) any {
	schema := doc{}
	s.member(schema, "description", s.text)
	switch kind := s.IntN(5); {
	case depth == 0 || kind == 0:
		schema["type"], schema["enum"] = s.list(2, s.text), s.list(2, s.text)
		s.member(schema, "maximum", s.count)
		s.member(schema, "default", func() any { return tuple{s.word(), s.word()} })
	case kind == 1:
		schema["items"], schema["prefixItems"] = s.schema(depth-1), tuple{s.schema(0), s.schema(0)}
	case kind == 2:
		schema[[]string{"anyOf", "oneOf", "allOf"}[s.IntN(3)]] = s.list(2, func() any { return s.schema(depth - 1) })
	default:
		s.properties(schema, depth)
	}
	return schema
}

func (s *surface) properties(schema doc, depth int) {
	properties, required := doc{}, &set{}
	schema["properties"], schema["required"] = properties, required
	require := func(name string, wanted bool) {
		if required.items = slices.DeleteFunc(required.items, func(other any) bool { return other == any(name) }); wanted {
			required.items = append(required.items, name)
		}
	}
	// A property may have the name of a keyword.
	for _, name := range []string{"required", s.word(), s.word()} {
		needed := s.IntN(2) == 0
		properties[name] = s.schema(depth - 1)
		require(name, needed)
		s.edits = append(s.edits, func() { require(name, !needed) },
			func() { delete(properties, name); require(name, false) },
			func() { properties["new"] = s.schema(0); require("new", needed) },
			func() {
				properties["new"] = properties[name]
				delete(properties, name)
				require(name, false)
				require("new", needed)
			})
	}
}

func (s *surface) item(key string) doc {
	item := doc{key: s.word()}
	s.edits = append(s.edits, func() { item[key] = s.word() })
	s.member(item, "description", s.text)
	s.member(item, "title", s.text)
	return item
}

func newSurface(seed uint64) *surface {
	s := &surface{Rand: rand.New(rand.NewPCG(seed, 0)), top: doc{"capabilities": doc{"tools": doc{}}}}
	s.member(s.top, "instructions", s.text)
	s.member(s.top["capabilities"].(doc), "logging", func() any { return doc{s.word(): true} })
	s.edits = s.edits[:len(s.edits)-1] // Another object in its place would be two edits.
	s.hint(s.top["capabilities"].(doc)["tools"].(doc), "listChanged")
	s.tools = s.list(1, func() any {
		tool, hints := s.item("name"), doc{}
		tool["inputSchema"], tool["outputSchema"], tool["annotations"] = s.schema(2), s.schema(1), hints
		s.hint(hints, "readOnlyHint")
		s.hint(hints, "destructiveHint")
		return tool
	})
	s.prompts = s.list(0, func() any {
		prompt := s.item("name")
		prompt["arguments"] = s.list(0, func() any {
			argument := s.item("name")
			s.hint(argument, "required")
			return argument
		})
		return prompt
	})
	s.templates = s.list(0, func() any { return s.item("uriTemplate") })
	return s
}

// spell writes a value with all that has no order in a new one.
func (s *surface) spell(v any) string {
	var parts []string
	shuffled := func(open, end string) string {
		s.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		return open + strings.Join(parts, ",") + end
	}
	switch v := v.(type) {
	case doc:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, fmt.Sprintf("%q:%s", name, s.spell(v[name])))
		}
		return shuffled("{", "}")
	case *set:
		for _, item := range v.items {
			parts = append(parts, s.spell(item))
		}
		return shuffled("[", "]")
	case tuple:
		return "[" + s.spell(v[0]) + "," + s.spell(v[1]) + "]"
	}
	return fmt.Sprintf("%#v", v)
}

func (s *surface) locked() lock.Server {
	list := func(of *set) (all []jsontext.Value) {
		for _, i := range s.Perm(len(of.items)) {
			all = append(all, jsontext.Value(s.spell(of.items[i])))
		}
		return all
	}
	listed := reports.Definitions{Capabilities: jsontext.Value(s.spell(s.top["capabilities"])),
		Tools: list(s.tools), Prompts: list(s.prompts), Templates: list(s.templates)}
	if text, has := s.top["instructions"]; has {
		listed.Instructions = jsontext.Value(s.spell(text))
	}
	server, err := lock.Of(listed)
	Expect(err).NotTo(HaveOccurred())
	return server
}

var _ = Describe("Over servers that are made up from a seed", func() {
	It("any reordering is no change, and gives the same bytes", func() {
		for seed := range uint64(200) {
			s := newSurface(seed)
			first, second := s.locked(), s.locked()
			Expect(lock.Compare("notes", first, second)).To(BeEmpty(), "seed %d", seed)
			Expect(textOf(second)).To(Equal(textOf(first)), "seed %d", seed)
		}
	})

	It("any one edit is exactly one change, there and back", func() {
		for seed := range uint64(12) {
			before := newSurface(seed).locked()
			for edit := range newSurface(seed).edits {
				s := newSurface(seed)
				s.edits[edit]()
				after := s.locked()
				Expect(lock.Compare("notes", before, after)).To(HaveLen(1), "seed %d, edit %d", seed, edit)
				Expect(lock.Compare("notes", after, before)).To(HaveLen(1), "seed %d, edit %d, back", seed, edit)
			}
		}
	})
})
