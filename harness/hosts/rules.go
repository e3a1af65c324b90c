package hosts

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Check names a feature of tool definitions that a host may not take. The name of a Measure is a Check too: its rule
// says what happens over the host's ceiling.
type Check string

// The checks. docs/portability.md says what each looks for.
const (
	ArrayWithoutItems       Check = "array_without_items"
	TupleItems              Check = "tuple_items"
	RootKeywords            Check = "root_keywords"
	RootType                Check = "root_type"
	PropertyNames           Check = "property_names"
	BooleanInputProperties  Check = "boolean_input_properties"
	BooleanOutputProperties Check = "boolean_output_properties"
	Invalid2020             Check = "invalid_2020_12"
	InvalidDraft7           Check = "invalid_draft_07"
	DanglingInputRefs       Check = "dangling_input_refs"
	DanglingOutputRefs      Check = "dangling_output_refs"
	AnnotationTypes         Check = "annotation_types"
	UndefinedRequired       Check = "undefined_required"
	LaterPages              Check = "later_pages"
	NameCollisions          Check = "name_collisions"
	Keywords                Check = "keywords"
	TypeLists               Check = "type_lists"
	OpenObjects             Check = "open_objects"
	OptionalProperties      Check = "optional_properties"
	RecursiveRefs           Check = "recursive_refs"
	ReadOnlyAndDestructive  Check = "read_only_and_destructive"
)

// Checks returns all that are not measures.
func Checks() []Check {
	return []Check{ArrayWithoutItems, TupleItems, RootKeywords, RootType, PropertyNames, BooleanInputProperties,
		BooleanOutputProperties, Invalid2020, InvalidDraft7, DanglingInputRefs, DanglingOutputRefs, AnnotationTypes,
		UndefinedRequired, LaterPages, NameCollisions, Keywords, TypeLists, OpenObjects, OptionalProperties,
		RecursiveRefs, ReadOnlyAndDestructive}
}

// Consequence is what a broken rule costs. A worse one is greater.
type Consequence int

// The consequences.
const (
	// Harmless records that a host takes the feature, against an earlier entry.
	Harmless Consequence = iota
	ListingRefused
	ToolAltered
	ToolDropped
	ServerLost
	RequestFails
)

var consequenceNames = []string{"none", "review", "altered", "dropped", "server", "request"}

// Name gives the word for it in a hosts file.
func (c Consequence) Name() string { return consequenceNames[c] }

func (c Consequence) String() string {
	return [...]string{"nothing happens", "a directory refuses the listing", "the model sees an altered tool",
		"the tool is dropped", "all tools of the server are lost", "the whole model request fails"}[c]
}

// Exception names a circumstance in which a host lets the feature pass.
type Exception string

// The exceptions.
const (
	InDefinitions  Exception = "definitions"
	InUnused       Exception = "unused_definitions"
	InRareKeywords Exception = "rare_keywords"
	InOtherDialect Exception = "other_dialects"
	WithTypeList   Exception = "type_lists"
	WithFalseItems Exception = "false_items"
	WithNull       Exception = "nulls"
)

var exceptions = []Exception{InDefinitions, InUnused, InRareKeywords, InOtherDialect, WithTypeList, WithFalseItems,
	WithNull}

// Rule is what one host does about one Check.
type Rule struct {
	Host        string
	Check       Check
	Consequence Consequence
	// Note qualifies the consequence in a finding.
	Note   string
	Except []Exception
	// Keywords are those that the host does not take.
	Keywords []string
	// Pattern matches a good property name, or a character of a tool's name that the host turns into _.
	Pattern *regexp.Regexp
	// Of a tool's name that is longer than Longest, the host keeps the first KeepStart and last KeepEnd characters.
	Longest, KeepStart, KeepEnd int
	Evidence

	reported bool
}

// Evidence says how a rule is known.
type Evidence struct {
	Source, Version, Date string
	// Known is "read" or "measured".
	Known string
}

func (e Evidence) String() string {
	return strings.Join(slices.DeleteFunc([]string{e.Version, e.Known, e.Date, e.Source},
		func(part string) bool { return part == "" }), ", ")
}

// Rules returns those for a check that give findings.
func (t Table) Rules(check Check) []Rule {
	return slices.DeleteFunc(slices.Clone(t.orBuiltIn().rules),
		func(r Rule) bool { return r.Check != check || !r.reported || r.Consequence == Harmless })
}

// Cost words what breaking the rules costs, and with which hosts, worst first.
func Cost(rules []Rule) string {
	rules = slices.Clone(rules)
	slices.SortStableFunc(rules, func(a, b Rule) int {
		return cmp.Or(cmp.Compare(b.Consequence, a.Consequence), cmp.Compare(a.Host, b.Host))
	})
	var parts, names []string
	for i, rule := range rules {
		names = append(names, strings.TrimSuffix(rule.Host+", "+rule.Note, ", "))
		if i == len(rules)-1 || rules[i+1].Consequence != rule.Consequence {
			parts = append(parts, rule.Consequence.String()+" ("+strings.Join(slices.Compact(names), "; ")+")")
			names = nil
		}
	}
	return strings.Join(parts, ", and ")
}
