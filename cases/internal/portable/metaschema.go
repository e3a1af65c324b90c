package portable

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// invalidIn holds the input schema against one meta-schema, whatever dialect it names, as some hosts do.
func invalidIn(dialect string) finder {
	return func(t *tool, rules []hosts.Rule) ([][]spot, error) {
		s, err := t.schema("inputSchema")
		if err != nil || len(s.root.partsOf('{')) == 0 {
			return nil, err
		}
		switch err := toolschema.Valid(s.relabelled(dialect), message.V20251125); {
		case err == nil:
			return nil, nil
		case toolschema.Broken(err):
			// The dialect goes unnamed, so that a mistake in both is one fault.
			what := "fails the meta-schema " + message.Excerpt(err.Error(), 2*maxShown)
			return forAll(rules, s.spot(nil, nil, what)), nil
		}
		return nil, errTooComplex
	}
}

// relabelled returns the schema in another dialect. Its tuples are blanked, since they have a check of their own.
func (s *schema) relabelled(dialect string) message.JSON {
	var lists []*value
	for _, tuple := range tuples(s, hosts.Rule{}) {
		lists = append(lists, tuple.at)
	}
	slices.SortFunc(lists, func(a, b *value) int { return cmp.Compare(a.start, b.start) })
	var text bytes.Buffer
	done := 0
	for _, list := range lists {
		if list.start >= done {
			text.Write(s.raw.Raw[done:list.start])
			text.WriteString("{}")
			done = list.end
		}
	}
	text.Write(s.raw.Raw[done : s.root.end-1])
	// Of two members with one name, the last counts.
	text.WriteString(`,"$schema":"` + dialect + `"}`)
	return message.JSON{Raw: text.Bytes()}
}
