package portable

import (
	"errors"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// maxSchemaBytes bounds the memory that one schema takes, which is many times its size.
const maxSchemaBytes = 1 << 20

var errTooComplex = errors.New("the schema is too large or too complex")

// The keywords whose values are schemas. Any other holds data, whatever that looks like.
var (
	byNameKeywords = []string{"properties", "patternProperties", "dependencies", "dependentSchemas", "$defs",
		"definitions"}
	inPlaceKeywords = []string{"items", "additionalProperties", "contains", "allOf", "anyOf", "oneOf", "not", "if",
		"then", "else", "prefixItems", "additionalItems", "unevaluatedItems", "unevaluatedProperties", "propertyNames",
		"contentSchema"}
	rareKeywords = []string{"prefixItems", "additionalItems", "unevaluatedItems", "unevaluatedProperties",
		"propertyNames", "contentSchema", "dependentSchemas"}
)

// schema is an input or output schema. Without a root, the tool has none.
type schema struct {
	member string
	raw    message.JSON
	root   *value
	// all holds each subschema that is an object, once.
	all     []*subschema
	byValue map[*value]*subschema
	// named holds what $id and anchors name, by URI.
	named map[string]*subschema
	// dialect is what $schema says.
	dialect string
}

type subschema struct {
	*value
	resource *resource
	// applied are the subschemas that it holds, other than definitions.
	applied []*subschema
	refs    []ref

	inDefinitions, inRareKeyword bool
	// used is set if the root leads here, and onCycle if this is where a cycle was entered.
	used, onCycle bool
}

func readSchema(tool message.JSON, member string) (*schema, error) {
	s := &schema{member: member, raw: tool.Get(member), byValue: map[*value]*subschema{}, named: map[string]*subschema{}}
	if !s.raw.Exists() {
		return s, nil
	}
	var err error
	if len(s.raw.Raw) > maxSchemaBytes {
		return nil, errTooComplex
	} else if s.root, err = parse(s.raw.Raw); err != nil {
		return nil, errTooComplex
	}
	if dialect := s.root.get("$schema"); dialect != nil {
		s.dialect = dialect.text
	}
	if err := s.walk(s.root, subschema{resource: unnamedResource()}); err != nil {
		return nil, err
	}
	return s, s.link()
}

// walk adds a subschema and those inside it. It inherits its resource and circumstances from outer.
func (s *schema) walk(v *value, outer subschema) error {
	if !v.is('{') || s.byValue[v] != nil {
		return nil
	}
	sub := &subschema{value: v, resource: outer.resource, inDefinitions: outer.inDefinitions,
		inRareKeyword: outer.inRareKeyword}
	s.all, s.byValue[v] = append(s.all, sub), sub
	if err := s.name(sub); err != nil {
		return err
	}
	for _, keyword := range v.parts {
		defines := keyword.name == "$defs" || keyword.name == "definitions"
		context := subschema{resource: sub.resource, inDefinitions: sub.inDefinitions || defines,
			inRareKeyword: sub.inRareKeyword || slices.Contains(rareKeywords, keyword.name)}
		for _, inner := range schemasIn(keyword) {
			if err := s.walk(inner, context); err != nil {
				return err
			}
			if applied := s.byValue[inner]; applied != nil && !defines {
				sub.applied = append(sub.applied, applied)
			}
		}
	}
	return nil
}

func schemasIn(keyword *value) []*value {
	switch {
	case slices.Contains(byNameKeywords, keyword.name):
		return keyword.partsOf('{')
	case !slices.Contains(inPlaceKeywords, keyword.name):
		return nil
	case keyword.is('['):
		return keyword.parts
	}
	return []*value{keyword}
}

// spot places a fault at a value of a subschema, with the circumstances that may excuse it. Both may be nil.
func (s *schema) spot(sub *subschema, at *value, what string, excuses ...hosts.Exception) spot {
	for exception, applies := range map[hosts.Exception]bool{
		hosts.InOtherDialect: s.dialect != "" && !strings.Contains(s.dialect, "2020-12"),
		hosts.InDefinitions:  sub != nil && sub.inDefinitions,
		hosts.InRareKeywords: sub != nil && sub.inRareKeyword,
		hosts.InUnused:       sub != nil && !sub.used,
	} {
		if applies {
			excuses = append(excuses, exception)
		}
	}
	return spot{place{member: s.member, at: at, what: what}, excuses}
}

// hasType reports whether the subschema has that type, alone or in a list.
func (sub *subschema) hasType(name string) bool {
	types := sub.get("type")
	return types.isText(name) || slices.ContainsFunc(types.partsOf('['), func(v *value) bool { return v.isText(name) })
}
