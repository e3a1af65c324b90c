package server

import (
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
)

var (
	dialectRules = clauseAt(must, "basic/index#implementation-requirements",
		"A schema is applied in the dialect that it names, or else in 2020-12; a dialect that is not supported "+
			"gets an error.")
	needsDialects = needs{Since: legacy, Transports: common.OnJSON, Tools: schemaFixtures}
)

// The dialects differ in how they spell a tuple, which shows the one that a server applies.
var dialectCases = []harness.Case{
	{
		ID:     "tools/dialect/default",
		Title:  "A schema that names no dialect is applied as 2020-12",
		Clause: dialectRules,
		Fix:    "use a validator for 2020-12, and make that its default",
		Needs:  needsDialects,
		Run: func(t *harness.T) {
			const schema = `{"type":"object","properties":{"v":{"prefixItems":[{"type":"string"}],"items":false}}}`
			t.Expect(validateAgainst(t, "a tuple that fits prefixItems", schema, `["a"]`)).To(BeToolSuccess())
			t.Expect(validateAgainst(t, "a tuple that breaks prefixItems", schema, `[[]]`)).To(beTurnedDown())
		},
	},
	{
		ID:     "tools/dialect/declared",
		Title:  "A schema in draft-07 is applied as draft-07, or refused",
		Clause: dialectRules,
		Fix:    "choose the validator by $schema, or refuse the schema",
		Needs:  needsDialects,
		Run: func(t *harness.T) {
			const schema = `{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"v":{"items":[{"type":"string"}]}}}`
			t.Expect(validateAgainst(t, "a tuple that breaks the items of draft-07", schema, `[[]]`)).To(beTurnedDown())
		},
	},
	{
		ID:     "tools/dialect/unknown",
		Title:  "A schema in an unknown dialect gets an error",
		Clause: dialectRules,
		Fix:    "refuse a $schema that you do not know, and say so",
		Needs:  needsDialects,
		Run: func(t *harness.T) {
			const schema = `{"$schema":"urn:mcp-conform:no-such-dialect","type":"object"}`
			t.Expect(validateAgainst(t, "a value under a schema in an unknown dialect", schema, "1")).To(beTurnedDown())
		},
	},
}
