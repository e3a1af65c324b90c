package gate

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
)

// Exemption frees some cases from one rule. The rule's spec fails for each of them that has no need of that.
type Exemption struct {
	Why string
	// Cases are ids, or patterns for path.Match.
	Cases []string
}

// Exemptions are all those from one rule.
type Exemptions []Exemption

func matches(pattern, id string) bool {
	matched, _ := path.Match(pattern, id) // A bad pattern matches nothing, which check reports.
	return matched
}

func (all Exemptions) has(id string) bool {
	return slices.ContainsFunc(all, func(e Exemption) bool {
		return slices.ContainsFunc(e.Cases, func(pattern string) bool { return matches(pattern, id) })
	})
}

func (all Exemptions) check(cases []harness.Case) error {
	var faults []error
	for _, e := range all {
		if e.Why == "" {
			faults = append(faults, fmt.Errorf("no reason is given for %v", e.Cases))
		}
		for _, pattern := range e.Cases {
			if !slices.ContainsFunc(cases, func(c harness.Case) bool { return matches(pattern, c.ID) }) {
				faults = append(faults, fmt.Errorf("%s names no case", pattern))
			}
		}
	}
	return errors.Join(faults...)
}
