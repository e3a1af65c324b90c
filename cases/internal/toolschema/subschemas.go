package toolschema

import (
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func onSameValue(s *jsonschema.Schema) []*jsonschema.Schema {
	found := slices.Concat(s.AllOf, s.AnyOf, s.OneOf)
	found = appendSchemas(found, s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else)
	if s.DynamicRef != nil {
		found = append(found, s.DynamicRef.Ref)
	}
	for _, dependency := range s.Dependencies {
		found = appendSchemas(found, dependency)
	}
	return slices.AppendSeq(found, maps.Values(s.DependentSchemas))
}

func onParts(s *jsonschema.Schema) []*jsonschema.Schema {
	found := appendSchemas(nil, s.PropertyNames, s.AdditionalProperties, s.UnevaluatedProperties, s.Contains, s.Items,
		s.AdditionalItems, s.PrefixItems, s.Items2020, s.UnevaluatedItems, s.ContentSchema)
	return slices.AppendSeq(slices.AppendSeq(found, maps.Values(s.Properties)), maps.Values(s.PatternProperties))
}

// appendSchemas takes fields as the library has them: a schema, a list of them, or something else.
func appendSchemas(found []*jsonschema.Schema, fields ...any) []*jsonschema.Schema {
	for _, field := range fields {
		switch field := field.(type) {
		case *jsonschema.Schema:
			if field != nil {
				found = append(found, field)
			}
		case []*jsonschema.Schema:
			found = append(found, field...)
		}
	}
	return found
}
