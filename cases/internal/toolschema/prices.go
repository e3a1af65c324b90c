package toolschema

import (
	"encoding/json"
	"math/big"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// metered is a subschema with the prices of its own keywords.
type metered struct {
	*meter
	keywords *jsonschema.Schema
	// branches counts its subschemas for the same value, and names those that it looks up in an object.
	branches, names, nameBytes int
	// constantSteps is for comparing with const and enum, of which so many are numbers, and arrays or objects.
	constantSteps, numbers, composites int
	// bounds counts the keywords that compute with a number.
	bounds, boundSteps int
	// count is the number of its keywords, and onlyTypes is set if "type" is the one.
	count     int
	onlyTypes []string
	// A leaf has no subschema and no list of names. leaves holds those among its properties that it pays for.
	leaf   bool
	leaves map[string]*metered
}

func newMetered(m *meter, s *jsonschema.Schema) *metered {
	p := &metered{meter: m, keywords: s, branches: len(onSameValue(s))}
	var constants []any
	if s.Enum != nil {
		constants = slices.Clip(s.Enum.Values)
	}
	if s.Const != nil {
		constants = append(constants, *s.Const)
	}
	p.constantSteps = compareSteps(constants)
	for _, constant := range constants {
		if _, number := constant.(json.Number); number {
			p.numbers++
		} else if isComposite(constant) {
			p.composites++
		}
	}
	if s.Types != nil && slices.Contains(s.Types.ToStrings(), "integer") {
		p.bounds++
	}
	for _, bound := range []*big.Rat{s.Minimum, s.Maximum, s.ExclusiveMinimum, s.ExclusiveMaximum, s.MultipleOf} {
		if bound != nil {
			words := len(bound.Num().Bits()) + len(bound.Denom().Bits())
			p.bounds, p.boundSteps = p.bounds+1, p.boundSteps+words*(8+words)
		}
	}
	p.addNames(s.Required...)
	for name, required := range s.DependentRequired {
		p.addNames(name)
		p.addNames(required...)
	}
	for name, dependency := range s.Dependencies {
		required, _ := dependency.([]string)
		p.addNames(name)
		p.addNames(required...)
	}
	for name := range s.DependentSchemas {
		p.addNames(name)
	}
	p.leaf = p.branches+p.names+len(onParts(s)) == 0 && s.AdditionalProperties == nil
	return p
}

func (p *metered) addNames(names ...string) {
	for _, name := range names {
		p.names, p.nameBytes = p.names+1, p.nameBytes+len(name)
	}
}

// payForValue returns the number of members or items, and the most errors that its leaves can give.
// Other subschemas, and patterns, pay for themselves.
func (p *metered) payForValue(value any) (members, leafErrors int) {
	switch value := value.(type) {
	case string:
		p.budget.charge(1, p.constantSteps-minNumberSteps*p.numbers)
		if p.keywords.MinLength != nil || p.keywords.MaxLength != nil {
			p.budget.charge(len(value), 2)
		}
		// The library copies each string that it visits.
		p.budget.charge(1, len(value)/4)
		return 0, 0
	case json.Number:
		p.budget.charge(p.bounds+p.numbers, numberSteps(value))
		p.budget.charge(1, p.boundSteps)
	case []any:
		members = len(value)
	case map[string]any:
		members = len(value)
		bytes := p.nameBytes
		for name, member := range value {
			bytes += len(name)
			if leaf := p.leaves[name]; leaf != nil {
				p.budget.charge(1, visitSteps/2+8*p.nesting)
				leaf.payForValue(member)
				leafErrors += leaf.count + 1
			}
		}
		p.budget.charge(members+p.names, 40)
		p.budget.charge(1, bytes/8)
	}
	p.budget.charge(1, p.constantSteps)
	if p.composites > 0 && members > 0 {
		p.budget.charge(p.composites, compareSteps(value))
	}
	return members, leafErrors
}
