package portable

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/hosts"
)

func arraysWithoutItems(s *schema, _ hosts.Rule) (spots []spot) {
	for _, sub := range s.all {
		if !sub.hasType("array") {
			continue
		}
		var excuses []hosts.Exception
		if sub.get("type").is('[') {
			excuses = append(excuses, hosts.WithTypeList)
		}
		switch items := sub.get("items"); {
		case items.is('f'):
			spots = append(spots, s.spot(sub, sub.value, "is an array whose items is false, which counts as none",
				append(excuses, hosts.WithFalseItems)...))
		case items == nil && sub.get("prefixItems") != nil:
			spots = append(spots, s.spot(sub, sub.value, "is an array with prefixItems but without items", excuses...))
		case items == nil:
			spots = append(spots, s.spot(sub, sub.value, "is an array without items", excuses...))
		}
	}
	return spots
}

func tuples(s *schema, _ hosts.Rule) (spots []spot) {
	for _, sub := range s.all {
		if items := sub.get("items"); items.is('[') {
			spots = append(spots, s.spot(sub, items, "is a list, the old spelling of a tuple"))
		}
	}
	return spots
}

func rootKeywords(s *schema, rule hosts.Rule) (spots []spot) {
	for _, keyword := range s.root.partsOf('{') {
		if slices.Contains(rule.Keywords, keyword.name) {
			spots = append(spots, s.spot(nil, keyword, "stands at the root"))
		}
	}
	return spots
}

func rootType(s *schema, _ hosts.Rule) []spot {
	switch {
	case s.root == nil:
		return []spot{s.spot(nil, nil, "is missing")}
	case !s.root.get("type").isText("object"):
		return []spot{s.spot(nil, s.root, `lacks "type": "object"`)}
	}
	return nil
}

func propertyNames(s *schema, rule hosts.Rule) (spots []spot) {
	for _, property := range s.root.get("properties").partsOf('{') {
		if !rule.Pattern.MatchString(property.name) {
			spots = append(spots, s.spot(nil, property, "has a name that does not match "+rule.Pattern.String()))
		}
	}
	return spots
}

// booleanProperties looks only at the top level, which is all that the clients in question check.
func booleanProperties(s *schema, _ hosts.Rule) (spots []spot) {
	for _, property := range s.root.get("properties").partsOf('{') {
		if property.isBoolean() {
			spots = append(spots, s.spot(nil, property, "is a boolean in place of a schema object"))
		}
	}
	return spots
}

// undefinedRequired leaves alone a subschema that only adds demands to the properties of another.
func undefinedRequired(s *schema, _ hosts.Rule) (spots []spot) {
	for _, sub := range s.all {
		properties := sub.get("properties")
		if !sub.hasType("object") || !properties.is('{') {
			continue
		}
		for _, name := range sub.get("required").partsOf('[') {
			if name.is('"') && properties.get(name.text) == nil {
				spots = append(spots, s.spot(sub, name, "is "+quoted(name.text)+", which is not among the properties"))
			}
		}
	}
	return spots
}

func refusedKeywords(s *schema, rule hosts.Rule) (spots []spot) {
	for _, sub := range s.all {
		for _, keyword := range sub.parts {
			if slices.Contains(rule.Keywords, keyword.name) {
				spots = append(spots, s.spot(sub, keyword, "is an unsupported keyword"))
			}
		}
	}
	return spots
}

func typeLists(s *schema, _ hosts.Rule) (spots []spot) {
	for _, sub := range s.all {
		if types := sub.get("type"); types.is('[') {
			spots = append(spots, s.spot(sub, types, "is a list of types"))
		}
	}
	return spots
}

func openObjects(s *schema, _ hosts.Rule) (spots []spot) {
	for _, sub := range s.all {
		if sub.hasType("object") && !sub.get("additionalProperties").is('f') {
			spots = append(spots, s.spot(sub, sub.value, `is an object without "additionalProperties": false`))
		}
	}
	return spots
}

func optionalProperties(s *schema, _ hosts.Rule) (spots []spot) {
	for _, sub := range s.all {
		required := map[string]bool{}
		for _, name := range sub.get("required").partsOf('[') {
			required[name.text] = true
		}
		for _, property := range sub.get("properties").partsOf('{') {
			if !required[property.name] {
				spots = append(spots, s.spot(sub, property, "is not required"))
			}
		}
	}
	return spots
}
