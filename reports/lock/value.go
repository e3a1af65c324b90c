package lock

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth bounds the indentation of a file, and the work of sorting what is nested.
const maxDepth = 100

var (
	errTooDeep = fmt.Errorf("a definition is nested more than %d levels deep", maxDepth)
	// asHostsRead keeps the last of repeated members.
	asHostsRead = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

	// The keywords whose value is a schema, a list of them in any order, and schemas by name.
	schemaKeywords = strings.Fields(`additionalItems additionalProperties contains contentSchema else if inputSchema items
		not outputSchema prefixItems propertyNames then unevaluatedItems unevaluatedProperties`)
	choiceKeywords = []string{"allOf", "anyOf", "oneOf"}
	namedKeywords  = strings.Fields(`$defs definitions dependencies dependentRequired dependentSchemas patternProperties
		properties`)
	// The members whose value is a list in any order.
	setMembers = strings.Fields(`arguments audience enum examples icons required sizes type`)
	// leadingMembers come first in an object, where a reviewer looks for them.
	leadingMembers = []string{"uriTemplate", "name", "title", "description", "type"}
)

type (
	object = map[string]any
	// number is spelled in one way, and keeps all the digits of an integer.
	number string
	// value is free-form JSON, and definition one whose lists are sorted where their order means nothing.
	value      struct{ any }
	definition struct{ value }
)

func (v *value) UnmarshalJSONFrom(decoder *jsontext.Decoder) (err error) {
	v.any, err = decode(decoder, 0)
	return err
}

func (d *definition) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	err := d.value.UnmarshalJSONFrom(decoder)
	sortSets(d.any)
	return err
}

func (v value) MarshalJSONTo(encoder *jsontext.Encoder) error {
	return encoder.WriteValue(encode(nil, v.any))
}

func decode(decoder *jsontext.Decoder, depth int) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil || depth > maxDepth {
		return nil, cmp.Or(err, errTooDeep)
	}
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case '0':
		return spell(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	case 'n':
		return nil, nil
	}
	end, items := jsontext.Kind(']'), []any{}
	if token.Kind() == '{' {
		end = '}'
	}
	for decoder.PeekKind() != end {
		item, err := decode(decoder, depth+1)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if _, err := decoder.ReadToken(); err != nil || end == ']' {
		return items, err
	}
	members := make(object, len(items)/2)
	for pair := range slices.Chunk(items, 2) {
		members[pair[0].(string)] = pair[1]
	}
	return members, nil
}

func spell(text string) number {
	parsed, err := strconv.ParseFloat(text, 64)
	if err != nil || !strings.ContainsAny(text, ".eE") {
		return number(text)
	}
	return number(jsontext.Float(parsed).String())
}

// compare orders numbers of any size.
func (n number) compare(other number) (order int, ok bool) {
	const mostDigits = 400
	a, _, errA := big.ParseFloat(string(n[:min(len(n), mostDigits)]), 10, 4*mostDigits, big.ToNearestEven)
	b, _, errB := big.ParseFloat(string(other[:min(len(other), mostDigits)]), 10, 4*mostDigits, big.ToNearestEven)
	if errA != nil || errB != nil || max(len(n), len(other)) > mostDigits {
		return 0, false
	}
	return a.Cmp(b), true
}

func encode(out []byte, v any) []byte {
	switch v := v.(type) {
	case string:
		out, _ = jsontext.AppendQuote(out, v) // The decoder has mended what is not UTF-8.
	case number:
		out = append(out, v...)
	case bool:
		out = strconv.AppendBool(out, v)
	case []any:
		out = append(out, '[')
		for i, item := range v {
			out = encode(append(out, ","[:min(i, 1)]...), item)
		}
		out = append(out, ']')
	case object:
		out = append(out, '{')
		for i, name := range slices.SortedFunc(maps.Keys(v), inReadingOrder) {
			out = encode(append(encode(append(out, ","[:min(i, 1)]...), name), ':'), v[name])
		}
		out = append(out, '}')
	default:
		out = append(out, "null"...)
	}
	return out
}

func inReadingOrder(a, b string) int {
	// As unsigned, the index of a name that is not there comes last.
	return cmp.Or(cmp.Compare(uint(slices.Index(leadingMembers, a)), uint(slices.Index(leadingMembers, b))), cmp.Compare(a, b))
}

func key(v any) string { return string(encode(nil, v)) }

// show gives a text as it is, and all else as JSON.
func show(v any) string {
	if text, ok := v.(string); ok && text != "" {
		return text
	}
	return key(v)
}

func member(v any, name string) any {
	members, _ := v.(object)
	return members[name]
}

// sortSets takes a definition or a schema. It leaves data alone, such as a default, and the items of a tuple.
func sortSets(v any) {
	members, _ := v.(object)
	for name, inner := range members {
		list, _ := inner.([]any)
		switch {
		case slices.Contains(namedKeywords, name):
			named, _ := inner.(object)
			for schema := range maps.Values(named) {
				names, _ := schema.([]any)
				sortList(names)
				sortSets(schema)
			}
		case slices.Contains(schemaKeywords, name), slices.Contains(choiceKeywords, name), name == "annotations", name == "icons":
			sortSets(inner)
			for _, schema := range list {
				sortSets(schema)
			}
		}
		// The labels in enumNames go by the order of the values.
		if slices.Contains(setMembers, name) && (name != "enum" || members["enumNames"] == nil) || slices.Contains(choiceKeywords, name) {
			sortList(list)
		}
	}
}

func sortList(list []any) { sortOn(list, key) }

func sortBy(list []definition, name string) {
	sortOn(list, func(d definition) string { return show(member(d.any, name)) + "\x00" + key(d.any) })
}

// sortOn works out the key of each item once.
func sortOn[Item any](list []Item, keyOf func(Item) string) {
	type keyed struct {
		key  string
		item Item
	}
	if len(list) < 2 {
		return
	}
	all := make([]keyed, len(list))
	for i, item := range list {
		all[i] = keyed{keyOf(item), item}
	}
	slices.SortFunc(all, func(a, b keyed) int { return cmp.Compare(a.key, b.key) })
	for i := range all {
		list[i] = all[i].item
	}
}
