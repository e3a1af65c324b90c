package toolschema

import (
	"math"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	maxValues = 500
	maxLength = 1000
)

// Guide steers the building of a value. A path holds the member names that lead to a node. Any function may be nil.
type Guide struct {
	// Value gives the value for a node, or nil to have one built.
	Value func(path []string, n Node) any
	// Wants reports whether an optional member is to be present.
	Wants func(path []string, n Node) bool
	// Trusts reports whether an example or a default may be used.
	Trusts func(path []string, n Node, example message.JSON) bool
	// FillsArrays leaves no array empty, and FillsObjects no inner object.
	FillsArrays, FillsObjects bool
}

// Arguments returns arguments that fit an input schema: the required ones if they are enough, otherwise all.
// They may break a pattern that cannot be evaluated, which Check tells.
func Arguments(schema message.JSON) (arguments message.Object, ok bool) {
	return Guide{}.Arguments(NewChecker(schema), schema)
}

// Arguments is the function of that name under a guide, with the checker of the schema.
func (g Guide) Arguments(checker *Checker, schema message.JSON) (arguments message.Object, ok bool) {
	// An example or a default may break its own schema.
	plain, everything := g, g
	plain.Trusts = func([]string, Node, message.JSON) bool { return false }
	everything.Wants = func([]string, Node) bool { return true }
	for _, guide := range []Guide{g, plain, everything} {
		if checker.schema == nil {
			break
		}
		b := builder{Guide: guide, Reader: NewReader(schema)}
		if arguments = b.object(nil, b.Node(schema)); b.within() && Fits(checker.Check(Encode(arguments))) {
			return arguments, true
		}
	}
	return nil, false
}

// Build returns a value for the subschema at a path. It is likely to fit.
func (g Guide) Build(r *Reader, path []string, schema message.JSON) message.JSON {
	b := builder{Guide: g, Reader: r}
	if value := b.value(path, schema, 0); b.within() {
		return Encode(value)
	}
	return message.JSON{}
}

// Encode returns a value that a case has built as JSON.
func Encode(value any) message.JSON {
	// Text that is not UTF-8 leaves it absent, which fits no schema.
	raw, _ := json.Marshal(value, json.Deterministic(true))
	return message.JSON{Raw: raw}
}

type builder struct {
	Guide
	*Reader
	built, copied int
}

func (b *builder) within() bool { return b.read <= maxRead && b.copied <= maxBytes }

// value gives another one for each turn, where it can, as the elements of an array may have to differ.
func (b *builder) value(path []string, schema message.JSON, turn int) any {
	if b.built++; b.built > maxValues || len(path) > maxDepth || !b.within() {
		return nil
	}
	n := b.Node(schema)
	if b.Value != nil {
		if value := b.Value(path, n); value != nil {
			return value
		}
	}
	examples := slices.DeleteFunc(n.Examples(), func(example message.JSON) bool {
		return n.Type() == "object" || b.Trusts != nil && !b.Trusts(path, n, example)
	})
	given := slices.DeleteFunc(slices.Concat([]message.JSON{n.Get("const")}, examples, n.Get("enum").Items()),
		func(value message.JSON) bool { return !value.Exists() || value.Type() == "null" })
	if turn < len(given) {
		b.copied += len(given[turn].Raw)
		return given[turn]
	}
	switch n.Type() {
	case "object":
		return b.object(path, n)
	case "array":
		return b.array(path, n)
	case "integer", "number":
		return n.Number(float64(1 + turn))
	case "boolean":
		return false
	case "null":
		return nil
	}
	return n.Text(turn)
}

func (b *builder) array(path []string, n Node) []any {
	count := bounded(n.Get("minItems"))
	if most := n.Get("maxItems"); b.FillsArrays && (!most.Exists() || most.Int() > 0) {
		count = max(count, 1)
	}
	items := make([]any, count)
	for i := 0; i < count && b.built < maxValues && b.within(); i++ {
		turn := 0
		if n.Get("uniqueItems").True() {
			turn = i
		}
		items[i] = b.value(path, n.Item(i), turn)
	}
	return items
}

func (b *builder) object(path []string, n Node) message.Object {
	names := slices.Clone(n.Required)
	for _, name := range n.Names[:min(len(n.Names), maxValues)] {
		if b.Wants != nil && b.Wants(append(slices.Clip(path), name), b.Node(n.Properties[name])) {
			names = append(names, name)
		}
	}
	if len(names) == 0 && (b.FillsObjects && len(path) > 0 || n.Get("minProperties").Int() > 0) {
		names = append(slices.Clip(n.Names), Word)[:1]
	}
	members := message.Object{}
	for _, name := range names {
		schema, listed := n.Properties[name]
		if !listed {
			schema = n.Get("additionalProperties")
		}
		if _, done := members[name]; !done && b.built < maxValues {
			members[name] = b.value(append(slices.Clip(path), name), schema, 0)
		}
	}
	return members
}

func bounded(count message.JSON) int { return min(max(count.Int(), 0), maxLength) }

// Number returns the number within the node's bounds that is nearest to the wanted one.
func (n Node) Number(wanted float64) float64 {
	step := n.Get("multipleOf").Number()
	if step <= 0 && n.Type() == "integer" {
		step = 1
	}
	bound := func(keyword string, otherwise float64) float64 {
		if value := n.Get(keyword); value.Type() == "number" {
			return value.Number()
		}
		return otherwise
	}
	above, below := bound("exclusiveMinimum", math.Inf(-1)), bound("exclusiveMaximum", math.Inf(1))
	margin := min(1, (below-above)/2, bound("maximum", math.Inf(1))-above, below-bound("minimum", math.Inf(-1)))
	low, high := max(bound("minimum", above), above+margin), min(bound("maximum", below), below-margin)
	if step <= 0 {
		return min(max(wanted, low), high)
	}
	return min(max(math.Ceil(wanted/step), math.Ceil(low/step)), math.Floor(high/step)) * step
}
