package toolschema

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

const minNumberSteps = 500

// numberSteps is the cost of a number as an exact fraction, for which the library writes out the exponent.
func numberSteps(number json.Number) int {
	digits := float64(len(number))
	if i := strings.IndexAny(string(number), "eE"); i >= 0 {
		exponent, _ := strconv.ParseFloat(strings.TrimLeft(string(number[i+1:]), "+-"), 64) // Too large is infinite.
		digits += exponent
	}
	return int(min(minNumberSteps+8*digits+digits*digits/64, maxSteps+1))
}

// compareSteps is the cost of comparing a value with another, or of hashing it.
func compareSteps(value any) int {
	steps := int64(8)
	switch value := value.(type) {
	case json.Number:
		return numberSteps(value)
	case string:
		steps += int64(len(value) / 16)
	case []any:
		for _, item := range value {
			steps += int64(compareSteps(item))
		}
	case map[string]any:
		for name, member := range value {
			steps += int64(64+len(name)/16) + int64(compareSteps(member))
		}
	}
	return int(min(steps, maxSteps+1))
}

func isComposite(value any) bool {
	switch value.(type) {
	case []any, map[string]any:
		return true
	}
	return false
}

// plainlyHasType is a short cut for the commonest subschema. Where it says no, the library decides.
func plainlyHasType(value any, types []string) bool {
	switch value := value.(type) {
	case nil:
		return slices.Contains(types, "null")
	case bool:
		return slices.Contains(types, "boolean")
	case string:
		return slices.Contains(types, "string")
	case json.Number:
		return slices.Contains(types, "number") || slices.Contains(types, "integer") && isShortInteger(value)
	}
	return false
}

func isShortInteger(number json.Number) bool {
	return len(number) <= 20 && !strings.ContainsAny(string(number), ".eE")
}

// uniqueItems stands in for the library's check, whose hashes a server can make collide to have every pair compared.
type uniqueItems struct{ budget *budget }

func (u uniqueItems) Validate(ctx *jsonschema.ValidatorContext, value any) {
	items, _ := value.([]any)
	seen := map[string]int{}
	var key []byte
	for i, item := range items {
		u.budget.charge(2, 50+compareSteps(item))
		key = appendKey(key[:0], item)
		u.budget.charge(len(key), 16)
		if first, found := seen[string(key)]; found {
			ctx.AddError(&kind.UniqueItems{Duplicates: [2]int{first, i}})
			return
		}
		seen[string(key)] = i
	}
}

// appendKey writes two values alike only if they are equal.
func appendKey(key []byte, value any) []byte {
	switch value := value.(type) {
	case bool:
		key = strconv.AppendBool(key, value)
	case json.Number:
		if isShortInteger(value) && value != "-0" {
			return append(append(key, value...), ',')
		}
		exact, _ := new(big.Rat).SetString(string(value))
		key = append(key, exact.RatString()...)
	case string:
		key = append(append(strconv.AppendInt(key, int64(len(value)), 10), '"'), value...)
	case []any:
		key = append(key, '[')
		for _, item := range value {
			key = appendKey(key, item)
		}
		key = append(key, ']')
	case map[string]any:
		key = append(key, '{')
		for _, name := range slices.Sorted(maps.Keys(value)) {
			key = appendKey(appendKey(key, name), value[name])
		}
		key = append(key, '}')
	}
	return append(key, ',')
}
