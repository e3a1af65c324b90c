// Package portable finds the places where tool definitions break the rules of hosts.
// Its work is linear in the size of the list, and it follows no reference out of a schema.
package portable

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	// maxShown bounds a name or value from the target, so that a finding keeps room for its consequence.
	maxShown = 80
	// MaxWorded is how many faults of a list are all worded. Past that, only the worst of each tool is.
	MaxWorded = 20
)

// Fault is one place in a definition, and what is wrong there.
type Fault struct {
	Text string
	// Rules are those that it breaks.
	Rules []hosts.Rule
}

// Worst returns the gravest consequence.
func (f Fault) Worst() (worst hosts.Consequence) {
	for _, rule := range f.Rules {
		worst = max(worst, rule.Consequence)
	}
	return worst
}

// Offender is a tool with faults.
type Offender struct {
	Name string
	// Faults are the worst of its Count faults, in that order.
	Faults []Fault
	Count  int
}

// Review is the outcome for a list of tools.
type Review struct {
	// Offenders are ordered by their worst consequence, and then as they were listed.
	Offenders []Offender
	// Unjudged names the tools with a schema that is too large or too complex.
	Unjudged []string
}

// Judge holds tools against the table's rules for some checks. The first page of the list had so many of them.
func Judge(tools []message.JSON, firstPage int, table hosts.Table, checks ...hosts.Check) (review Review) {
	rules := map[hosts.Check][]hosts.Rule{}
	for _, check := range checks {
		rules[check] = table.Rules(check)
	}
	room := MaxWorded
	seen, takenNames := map[string]bool{}, map[hostName]string{}
	for i, definition := range tools {
		t := &tool{JSON: definition, name: definition.Get("name").Text(), onFirstPage: i < firstPage,
			takenNames: takenNames, schemas: map[string]*schema{}}
		if seen[t.name] {
			continue
		}
		seen[t.name] = true
		offender, err := t.judge(checks, rules, max(room, 1))
		if room -= offender.Count; offender.Count > 0 {
			review.Offenders = append(review.Offenders, offender)
		} else if err != nil {
			review.Unjudged = append(review.Unjudged, t.name)
		}
	}
	slices.SortStableFunc(review.Offenders, func(a, b Offender) int { return worseFirst(a.Faults[0], b.Faults[0]) })
	return review
}

func worseFirst(a, b Fault) int { return cmp.Compare(b.Worst(), a.Worst()) }

type tool struct {
	message.JSON
	name        string
	onFirstPage bool
	// takenNames holds the earlier tools by what each host calls them.
	takenNames map[hostName]string
	schemas    map[string]*schema
}

func (t *tool) schema(member string) (s *schema, err error) {
	if t.schemas[member] == nil {
		if s, err = readSchema(t.JSON, member); err != nil {
			return nil, err
		}
		t.schemas[member] = s
	}
	return t.schemas[member], nil
}

// judge gives one fault for each place, however many hosts mind it.
func (t *tool) judge(checks []hosts.Check, rules map[hosts.Check][]hosts.Rule, worded int) (Offender, error) {
	var places []place
	var undecided error
	broken := map[place][]hosts.Rule{}
	for _, check := range checks {
		if len(rules[check]) == 0 {
			continue
		}
		byRule, err := finders[check](t, rules[check])
		undecided = cmp.Or(undecided, err)
		for i, spots := range byRule {
			for _, found := range spots {
				if rule := rules[check][i]; !found.excusedBy(rule) {
					if broken[found.place] == nil {
						places = append(places, found.place)
					}
					broken[found.place] = append(broken[found.place], rule)
				}
			}
		}
	}
	slices.SortStableFunc(places, func(a, b place) int {
		return worseFirst(Fault{Rules: broken[a]}, Fault{Rules: broken[b]})
	})
	offender := Offender{Name: t.name, Count: len(places)}
	for _, p := range places[:min(len(places), worded)] {
		offender.Faults = append(offender.Faults, Fault{p.member + p.at.pointer() + " " + p.what, broken[p]})
	}
	return offender, undecided
}

// place is a value under a member of a definition, or the member itself, with what is wrong there.
type place struct {
	member string
	at     *value
	what   string
}

type spot struct {
	place
	excuses []hosts.Exception
}

func (s spot) excusedBy(rule hosts.Rule) bool {
	return slices.ContainsFunc(s.excuses, func(e hosts.Exception) bool { return slices.Contains(rule.Except, e) })
}

// finder returns the spots for each of the rules.
type finder func(t *tool, rules []hosts.Rule) ([][]spot, error)

func forAll(rules []hosts.Rule, spots ...spot) [][]spot {
	return slices.Repeat([][]spot{spots}, len(rules))
}

func inSchema(member string, find func(*schema, hosts.Rule) []spot) finder {
	return func(t *tool, rules []hosts.Rule) (spots [][]spot, err error) {
		s, err := t.schema(member)
		if err != nil {
			return nil, err
		}
		for _, rule := range rules {
			spots = append(spots, find(s, rule))
		}
		return spots, nil
	}
}

func inInput(find func(*schema, hosts.Rule) []spot) finder { return inSchema("inputSchema", find) }

var finders = map[hosts.Check]finder{
	hosts.ArrayWithoutItems:       inInput(arraysWithoutItems),
	hosts.TupleItems:              inInput(tuples),
	hosts.RootKeywords:            inInput(rootKeywords),
	hosts.RootType:                inInput(rootType),
	hosts.PropertyNames:           inInput(propertyNames),
	hosts.BooleanInputProperties:  inInput(booleanProperties),
	hosts.BooleanOutputProperties: inSchema("outputSchema", booleanProperties),
	hosts.Invalid2020:             invalidIn("https://json-schema.org/draft/2020-12/schema"),
	hosts.InvalidDraft7:           invalidIn("http://json-schema.org/draft-07/schema#"),
	hosts.DanglingInputRefs:       inInput(danglingRefs),
	hosts.DanglingOutputRefs:      inSchema("outputSchema", danglingRefs),
	hosts.AnnotationTypes:         mistypedAnnotations,
	hosts.UndefinedRequired:       inInput(undefinedRequired),
	hosts.LaterPages:              onLaterPage,
	hosts.NameCollisions:          collisions,
	hosts.Keywords:                inInput(refusedKeywords),
	hosts.TypeLists:               inInput(typeLists),
	hosts.OpenObjects:             inInput(openObjects),
	hosts.OptionalProperties:      inInput(optionalProperties),
	hosts.RecursiveRefs:           inInput(recursiveRefs),
	hosts.ReadOnlyAndDestructive:  bothHints,
}

func quoted(text string) string { return strconv.Quote(message.Excerpt(text, maxShown)) }
