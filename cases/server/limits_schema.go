package server

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const handlerRunsTool = "conform_runs"

// fixtureLimit fills in what the rows share that a tool enforces: its success, and a refusal of either kind.
func fixtureLimit(l limit.ServerSize, fixtures ...string) []harness.Case {
	l.Needs = needs{Transports: common.OnJSON, Tools: fixtures, Load: harness.HugeInput}
	l.Taken, l.Refusal = BeToolSuccess, "is refused"
	l.Refused = func() OmegaMatcher { return Or(BeToolError(), BeError()) }
	return l.Cases()
}

// registering sends the schema that measures n, which the label words with a %s for n.
func registering(label string, build func(n int) string) func(*harness.T, int) message.Reply {
	return func(t *harness.T, n int) message.Reply {
		return registerSchema(t, fmt.Sprintf(label, common.Comma(n)), build(n))
	}
}

func schemaLimitCases() (all []harness.Case) {
	for _, l := range []limit.ServerSize{
		{
			Size: limit.Size{
				Row: limits.SchemaMaxDepth, What: "a deep schema", Floor: 4, Ceiling: 1 << 12,
				Fix: "measure the depth of a schema before compiling it",
			},
			Send: registering("a schema %s levels deep", attacks.DeepSchema),
		},
		{
			Size: limit.Size{
				Row: limits.SchemaMaxDepth, Variant: "instance", What: "a deep value under a recursive schema",
				Floor: 4, Ceiling: 1 << 12,
				Fix: "count the levels of the value while validating, and call it invalid past a limit",
			},
			Send: func(t *harness.T, n int) message.Reply {
				return validateAgainst(t, fmt.Sprintf("arguments %s levels deep", common.Comma(n)),
					attacks.RecursiveSchema(), strings.Repeat("[", n-1)+strings.Repeat("]", n-1))
			},
		},
		{
			Size: limit.Size{
				Row: limits.SchemaMaxSubschemas, What: "a schema with many subschemas", Floor: 8, Ceiling: 1 << 15,
				Fix: "count the subschemas before compiling them", Hidden: hiddenBySize(len(",true")),
			},
			Send: registering("a schema with %s subschemas", attacks.WideSchema),
		},
		{
			Size: limit.Size{
				Row: limits.SchemaMaxRefHops, What: "a chain of references", Floor: 2, Ceiling: 1 << 10,
				Fix: "count the references followed for one value, and call it invalid past a limit",
			},
			Send: func(t *harness.T, n int) message.Reply {
				return validateAgainst(t, fmt.Sprintf("a value behind %s references", common.Comma(n)),
					attacks.RefChain(n), "1")
			},
		},
		{
			Size: limit.Size{
				Row: limits.SchemaEvalBudget, What: "a costly validation", Floor: 16, Ceiling: belowMessageLimits / 2,
				Fix: "give each validation a budget of steps", Hidden: hiddenBySize(len(",0")),
			},
			Send: func(t *harness.T, n int) message.Reply {
				return validateAgainst(t, fmt.Sprintf("arguments that take %s steps to validate", common.Comma(n)),
					attacks.IntegersSchema(), "[0"+strings.Repeat(",0", n-3)+"]")
			},
		},
		{
			Size: limit.Size{
				Row: limits.SchemaMaxPatternBytes, What: "a long pattern", Floor: 16, Ceiling: 1 << 17,
				Fix: "bound the length of a pattern before compiling it", Hidden: hiddenBySize(1),
			},
			Send: registering("a schema with a pattern of %s bytes",
				func(n int) string { return attacks.PatternSchema(attacks.LongPattern(n)) }),
		},
		{
			Size: limit.Size{
				Row: limits.SchemaMaxRegexStates, What: "a pattern with much repetition", Floor: 16, Ceiling: 1 << 16,
				Fix: "bound the size of a compiled pattern",
			},
			Send: registering("a schema with a pattern of %s instructions",
				func(n int) string { return attacks.PatternSchema(attacks.RepeatingPattern(n)) }),
		},
	} {
		all = append(all, fixtureLimit(l, schemaFixtures...)...)
	}
	return append(all, validationCases...)
}

var validationCases = []harness.Case{
	{
		ID:    limit.CaseID(limits.SchemaMaxErrors, "at", ""),
		Title: "Faults up to the declared limit are all reported",
		Rows:  rows{limits.SchemaMaxErrors},
		Fix:   "raise the limit, or declare the one that you have",
		Needs: needs{Transports: common.OnJSON, Once: true, Tools: schemaFixtures, Declared: limits.SchemaMaxErrors},
		Run: func(t *harness.T) {
			declared := declaredItems(t, limits.SchemaMaxErrors)
			reported := reportedFaults(t, declared)
			t.Expect(reported).To(Equal(declared), "%d faults reported, where %d is declared", reported, declared)
		},
	},
	{
		ID:    limit.CaseID(limits.SchemaMaxErrors, "over", ""),
		Title: "The report of invalid arguments stops at a limit",
		Rows:  rows{limits.SchemaMaxErrors},
		Fix:   "report only the first faults, so that a small request cannot draw a huge answer",
		Needs: needs{Transports: common.OnJSON, Once: true, Tools: schemaFixtures},
		Run: func(t *harness.T) {
			offered := offeredOver(t, limits.SchemaMaxErrors)
			judgeCut(t, limits.SchemaMaxErrors, offered, reportedFaults(t, offered), "faults reported")
		},
	},
	{
		ID:    "limits/tools.arguments_validated/before-handler",
		Title: "A handler does not run on arguments that break its schema",
		Rows:  rows{limits.ToolsArgumentsValidated},
		Fix:   "validate the arguments against inputSchema before calling the handler",
		Needs: needs{Transports: common.OnJSON, Tools: append([]string{handlerRunsTool}, schemaFixtures...)},
		Run: func(t *harness.T) {
			s := givenSchema(t,
				`{"type":"object","properties":{"v":{"type":"integer","maximum":9}},"required":["v"],"additionalProperties":false}`)
			each(t, []object{{}, {"v": "1"}, {"v": 10}, {"v": 1, "w": 1}}, func(arguments object) {
				t.Expect(doHeard(t, s, s.Tool(probeName, arguments))).To(Or(BeToolError(), BeError()),
					"the arguments were %s", message.Encode(arguments))
			})
			t.Expect(s.Do(s.Tool(probeName, object{"v": 9}))).To(BeToolSuccess())
			runs := structured(useFixture(t, s, handlerRunsTool, object{"name": probeName})).Get("runs")
			t.Sent("four calls with invalid arguments, and one with valid ones")
			t.Expect(runs).To(BeJSON(1))
			t.Observe("the handler ran once")
		},
	},
}

// givenSchema registers a harmless schema that the case builds on.
func givenSchema(t *harness.T, schema string) *asclient.Session {
	if reply := registerSchema(t, "a plain schema", schema); !toolSucceeded(reply) {
		t.Block("%s refused a plain schema: %s %.200s", registerToolTool, reply, resultText(reply.Result))
	}
	return t.Open()
}

var faultName = lazy.Regexp(`fault\d{4}`)

// reportedFaults counts the faulty members that the answer names, however it words them.
func reportedFaults(t *harness.T, faults int) int {
	s, arguments := givenSchema(t, `{"type":"object","additionalProperties":{"type":"string"}}`), object{}
	for i := range faults {
		arguments[fmt.Sprintf("fault%04d", i)] = 0
	}
	r := s.Tool(probeName, arguments)
	r.Label = fmt.Sprintf("arguments with %s members of the wrong type", common.Comma(faults))
	reply := doHeard(t, s, r)
	if toolSucceeded(reply) {
		t.Skip("the arguments were not validated; see limits/%s/before-handler", limits.ToolsArgumentsValidated)
	}
	t.Expect(reply).To(BeAnswered())
	named := faultName().FindAllString(string(reply.Whole.Raw), -1)
	slices.Sort(named)
	return len(slices.Compact(named))
}
