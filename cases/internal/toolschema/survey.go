package toolschema

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// survey prices the work on a schema document before it begins, since the library has no hook in its compiler or in
// the check against the metaschema that comes first. A reference can make a schema of any object, so all count.
type survey struct {
	budget *budget
	path   []string
	// schemas counts what could be one, and locationBytes adds up their paths.
	schemas, locationBytes int64
	// climbed is the bytes that the library copies as it builds each path name by name.
	climbed            int64
	ids, idBytes, refs int64
	targets            map[string]bool
	anchors            int64
	// dynamic holds the fragments of the schemas that a $dynamicRef might lead to.
	dynamic []string
}

// newSurvey pays for one check against a metaschema.
func newSurvey(b *budget, document any) *survey {
	s := &survey{budget: b, targets: map[string]bool{}}
	s.add(document, true, 0)
	return s
}

func (s *survey) add(value any, wantSchema bool, pathBytes int) {
	depth, key := len(s.path), s.above(0)
	failures := 3
	switch value := value.(type) {
	case map[string]any:
		s.addSchema(pathBytes)
		wantSchema = false
		for name, member := range value {
			s.addChild(name, member, holdsSchemaByName(key) || holdsSchema(name, member), pathBytes)
		}
	case bool:
		s.addSchema(pathBytes)
		wantSchema = false
	case []any:
		s.addArray(value, pathBytes)
	case json.Number:
		s.budget.spend(4, numberSteps(value))
	case string:
		s.addText(key, value)
	}
	if wantSchema {
		// Each vocabulary of the metaschema refuses it.
		failures = 16
	} else if s.above(1) == "enum" && !isComposite(value) {
		failures = 0
	}
	s.budget.hold(failures, errorBytes(depth))
	s.budget.spend(failures, errorBytes(depth))
}

func (s *survey) addChild(name string, value any, wantSchema bool, pathBytes int) {
	s.path = append(s.path, name)
	s.add(value, wantSchema, pathBytes+len(name)+1)
	s.path = s.path[:len(s.path)-1]
}

// above returns a name of the path, counted from its end.
func (s *survey) above(levels int) string {
	if levels >= len(s.path) {
		return ""
	}
	return s.path[len(s.path)-1-levels]
}

func (s *survey) addSchema(pathBytes int) {
	s.schemas++
	s.locationBytes += int64(pathBytes)
	s.climbed += int64(len(s.path)) * int64(pathBytes+256)
}

func (s *survey) addArray(items []any, pathBytes int) {
	key, composites := s.above(0), 0
	for i, item := range items {
		s.addChild(strconv.Itoa(i), item, holdsSchemasInList(key), pathBytes)
		if isComposite(item) {
			composites++
		}
	}
	// Metaschemas want these to be unique, and at worst the library compares every pair of arrays or objects.
	unique := key == "enum" || key == "required" || key == "type" || strings.HasPrefix(s.above(1), "dependen")
	if unique && composites > 0 {
		s.budget.spend(composites, compareSteps(items)/2)
	}
}

func (s *survey) addText(key, text string) {
	switch key {
	case "$id", "id":
		s.ids++
		s.idBytes += int64(len(text))
	case "$ref", "$dynamicRef", "$recursiveRef":
		s.refs++
		s.targets[text] = true
	case "$anchor":
		s.anchors++
	case "$dynamicAnchor":
		s.anchors++
		var fragment strings.Builder
		for _, name := range s.path[:len(s.path)-1] {
			s.budget.spend(len(name)+1, 64)
			fragment.WriteString("/" + url.PathEscape(pointerEscapes.Replace(name)))
		}
		s.dynamic = append(s.dynamic, fragment.String())
	}
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// payForCompiling covers the parts of the compiler that grow faster than the document.
func (s *survey) payForCompiling() {
	// A reference to a place that no keyword leads to makes it copy all its tables, and check that place again.
	detours := min(s.refs, int64(len(s.targets))*(1+s.ids)) + int64(len(s.dynamic))
	rechecks := min(detours, s.climbed/256/max(s.schemas, 1))
	for _, steps := range []int64{
		// It searches its queue for each subschema, and its resources for each base.
		(s.schemas + s.refs) * (2*s.schemas + s.locationBytes/128),
		(s.schemas + s.refs) * (16*s.ids + s.ids*s.idBytes/4096),
		(s.refs + s.ids) * s.idBytes * 8,
		detours * (32*(s.schemas+s.anchors+8*s.ids) + s.locationBytes/16),
		(1 + rechecks) * s.climbed / 4,
		rechecks * s.budget.steps,
		s.anchors * s.anchors * 4,
	} {
		s.budget.spend(1, int(min(steps, maxSteps+1)))
	}
	s.budget.hold(8, int(min(s.locationBytes, maxHeldBytes)))
}

func holdsSchemaByName(keyword string) bool {
	return slices.Contains([]string{"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs",
		"definitions"}, keyword)
}

func holdsSchemasInList(keyword string) bool {
	return slices.Contains([]string{"allOf", "anyOf", "oneOf", "prefixItems", "items"}, keyword)
}

func holdsSchema(keyword string, value any) bool {
	_, list := value.([]any)
	return keyword == "items" && !list || slices.Contains([]string{"not", "if", "then", "else", "contains",
		"propertyNames", "additionalProperties", "additionalItems", "unevaluatedProperties", "unevaluatedItems",
		"contentSchema"}, keyword)
}
