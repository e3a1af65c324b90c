package toolschema

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// estimate prices the work on a schema document before it begins, since the library has no hook in its compiler or in
// the check against the metaschema that comes first. A reference can make a schema of any object, so all count.
type estimate struct {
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

// newEstimate pays for one check against a metaschema.
func newEstimate(b *budget, document any) *estimate {
	e := &estimate{budget: b, targets: map[string]bool{}}
	e.add(document, true, 0)
	return e
}

func (e *estimate) add(value any, wantSchema bool, pathBytes int) {
	depth, key := len(e.path), e.above(0)
	failures := 3
	switch value := value.(type) {
	case map[string]any:
		e.addSchema(pathBytes)
		wantSchema = false
		for name, member := range value {
			e.addChild(name, member, holdsSchemaByName(key) || holdsSchema(name, member), pathBytes)
		}
	case bool:
		e.addSchema(pathBytes)
		wantSchema = false
	case []any:
		e.addArray(value, pathBytes)
	case json.Number:
		e.budget.charge(4, numberSteps(value))
	case string:
		e.addText(key, value)
	}
	if wantSchema {
		// Each vocabulary of the metaschema refuses it.
		failures = 16
	} else if e.above(1) == "enum" && !isComposite(value) {
		failures = 0
	}
	e.budget.hold(failures, errorBytes(depth))
	e.budget.charge(failures, errorBytes(depth))
}

func (e *estimate) addChild(name string, value any, wantSchema bool, pathBytes int) {
	e.path = append(e.path, name)
	e.add(value, wantSchema, pathBytes+len(name)+1)
	e.path = e.path[:len(e.path)-1]
}

// above returns a name of the path, counted from its end.
func (e *estimate) above(levels int) string {
	if levels >= len(e.path) {
		return ""
	}
	return e.path[len(e.path)-1-levels]
}

func (e *estimate) addSchema(pathBytes int) {
	e.schemas++
	e.locationBytes += int64(pathBytes)
	e.climbed += int64(len(e.path)) * int64(pathBytes+256)
}

func (e *estimate) addArray(items []any, pathBytes int) {
	key, composites := e.above(0), 0
	for i, item := range items {
		e.addChild(strconv.Itoa(i), item, holdsSchemasInList(key), pathBytes)
		if isComposite(item) {
			composites++
		}
	}
	// Metaschemas want these to be unique, and at worst the library compares every pair of arrays or objects.
	unique := key == "enum" || key == "required" || key == "type" || strings.HasPrefix(e.above(1), "dependen")
	if unique && composites > 0 {
		e.budget.charge(composites, compareSteps(items)/2)
	}
}

func (e *estimate) addText(key, text string) {
	switch key {
	case "$id", "id":
		e.ids++
		e.idBytes += int64(len(text))
	case "$ref", "$dynamicRef", "$recursiveRef":
		e.refs++
		e.targets[text] = true
	case "$anchor":
		e.anchors++
	case "$dynamicAnchor":
		e.anchors++
		var fragment strings.Builder
		for _, name := range e.path[:len(e.path)-1] {
			e.budget.charge(len(name)+1, 64)
			fragment.WriteString("/" + url.PathEscape(pointerEscapes.Replace(name)))
		}
		e.dynamic = append(e.dynamic, fragment.String())
	}
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// payForCompiling covers the parts of the compiler that grow faster than the document.
func (e *estimate) payForCompiling() {
	// A reference to a place that no keyword leads to makes it copy all its tables, and check that place again.
	detours := min(e.refs, int64(len(e.targets))*(1+e.ids)) + int64(len(e.dynamic))
	rechecks := min(detours, e.climbed/256/max(e.schemas, 1))
	for _, steps := range []int64{
		// It searches its queue for each subschema, and its resources for each base.
		(e.schemas + e.refs) * (2*e.schemas + e.locationBytes/128),
		(e.schemas + e.refs) * (16*e.ids + e.ids*e.idBytes/4096),
		(e.refs + e.ids) * e.idBytes * 8,
		detours * (32*(e.schemas+e.anchors+8*e.ids) + e.locationBytes/16),
		(1 + rechecks) * e.climbed / 4,
		rechecks * e.budget.steps,
		e.anchors * e.anchors * 4,
	} {
		e.budget.charge(1, int(min(steps, maxSteps+1)))
	}
	e.budget.hold(8, int(min(e.locationBytes, maxHeldBytes)))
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
