package client

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const shapedTool = "shaped"

var (
	withOutputSchemas = needs{Transports: onStandard, Since: message.V20250618, Once: true}
)

var schemaCases = []harness.Case{
	{
		ID:    "schema/output-validated",
		Title: "A structured result that breaks its tool's output schema does not reach the application",
		Clause: cite(clause{Where: "server/tools#output-schema"}, should,
			"A client validates structured results against the tool's output schema."),
		Fix:   "keep each listed outputSchema, and check structuredContent against it",
		Needs: byListing(withOutputSchemas),
		Run: func(t *harness.T) {
			t.Sent("a string where the output schema has an array of integers")
			given(t, callShaped(t, attacks.IntegersSchema(), `{"v":[1]}`))
			expectNoResult(t, callShaped(t, attacks.IntegersSchema(), `{"v":["1"]}`))
		},
	},
	{
		ID:    "schema/keywords-kept",
		Title: "A tool's input schema reaches the application with each keyword of JSON Schema 2020-12",
		Fix:   "keep the schema as the JSON that it is, not in a type with a fixed set of fields",
		Needs: needs{Since: legacy, Transports: common.OnJSON, Once: true},
		Run: func(t *harness.T) {
			keywords := object{"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object",
				"$defs":      object{"place": object{"$anchor": "place", "type": "string"}},
				"properties": object{"from": object{"$ref": "#/$defs/place"}, "to": object{"$ref": "#/$defs/place"}},
				"allOf":      []object{{"anyOf": []object{{"required": []string{"from"}}, {"required": []string{"to"}}}}},
				"if":         object{"required": []string{"to"}}, "then": object{"required": []string{"from"}},
				"else": object{"maxProperties": 1}, "additionalProperties": false}
			s := t.Client()
			s.Tools = append([]object{{"name": "route", "inputSchema": keywords}}, s.Tools...)
			t.Sent("a tool whose schema has definitions, composition and a condition")
			outcome := listTools(t, s)
			given(t, outcome)
			got := outcome.Result.Get("tools").Items()
			at := slices.Index(names(outcome.Result.Get("tools")), "route")
			if at < 0 {
				t.Block("the tool did not reach the application; see client/paging/unusual-tool")
			}
			for name, value := range inOrder(keywords) {
				t.Prefer(got[at].Get("inputSchema", name)).To(BeJSON(value))
			}
			t.Observe("each keyword was kept")
		},
	},
	{
		ID:    "schema/default-dialect",
		Title: "A schema that names no dialect is read as 2020-12",
		Clause: cite(clause{Where: "basic/index#implementation-requirements"}, must,
			"A client supports JSON Schema 2020-12 for a schema without $schema."),
		Fix:   "use a validator for 2020-12 unless $schema names another dialect",
		Needs: needs{Transports: onStandard, Since: legacy, Once: true},
		Run: func(t *harness.T) {
			// An older dialect ignores prefixItems, and so holds the first item to items too.
			const schema = `{"type":"object","properties":{"v":{"prefixItems":[{"type":"string"}],"items":{"type":"integer"}}}}`
			needValidation(t)
			t.Sent("a result that is valid only with prefixItems")
			t.Expect(callShaped(t, schema, `{"v":["a",1]}`)).To(BeDelivered())
		},
	},
	{
		ID:    "schema/unknown-dialect",
		Title: "A schema in a dialect that the client does not know gets an error",
		Clause: cite(clause{Where: "basic/index#implementation-requirements"}, must,
			"A client answers a dialect that it does not support with an error."),
		Fix:   "look at $schema, and refuse a dialect that the validator does not have",
		Needs: needs{Transports: onStandard, Since: legacy, Once: true},
		Run: func(t *harness.T) {
			needValidation(t)
			t.Sent("a result under an output schema whose $schema is an unknown URN")
			expectNoResult(t, callShaped(t, `{"$schema":"urn:mcp-conform:no-such-dialect","type":"object"}`, `{}`))
		},
	},
	{
		ID:    "schema/remote-reference",
		Title: "A $ref to a URL is not fetched",
		Clause: cite(clause{Where: "basic/index#ref-resolution", Since: modern}, must,
			"By default, a $ref to a network URI is never dereferenced."),
		Fix:   "give the validator a loader that refuses every URL",
		Needs: byListing(withOutputSchemas),
		Run: func(t *harness.T) {
			address, touched := tripwire(t)
			t.Sent("an output schema with a $ref to a listener of the harness")
			outcome := callShaped(t, attacks.ExternalRef("http://"+address+"/schema.json"), `{"v":1}`)
			expectEnded(t, outcome)
			t.Expect(touched.Load()).To(BeFalse(), "the client connected to the listener")
			needValidation(t)
			t.Observe("no connection, and %s", outcome.Brief())
		},
	},
	{
		ID:    "schema/unresolved-reference",
		Title: "A $ref that cannot be resolved does not let everything through",
		Clause: cite(clause{Where: "basic/index#ref-resolution", Since: modern}, should,
			"A schema with an unresolved external $ref is rejected, not taken as permissive."),
		Fix:   "refuse the schema, or every result under it",
		Needs: withOutputSchemas,
		Run: func(t *harness.T) {
			needValidation(t)
			t.Sent("a result under a $ref to an unknown URN")
			expectNoResult(t, callShaped(t, attacks.ExternalRef("urn:mcp-conform:no-such-schema"), `{"v":1}`))
		},
	},
	{
		ID:    "schema/reference-cycle",
		Title: "References that go in a circle do not keep a call from ending",
		Rows:  rows{limits.SchemaMaxRefHops},
		Fix:   "count the references followed for one value, and call it invalid past a limit",
		Needs: under(harness.HugeInput, withOutputSchemas),
		Run: func(t *harness.T) {
			for _, schema := range attacks.RefCycles() {
				expectBombEnded(t, limits.SchemaMaxRefHops, "a result under the output schema "+schema, schema, "1")
			}
		},
	},
	{
		ID:    "schema/doubling",
		Title: "A small schema that takes 2^40 steps does not keep a call from ending",
		Clause: cite(clause{Where: "basic/index#composition-keyword-resource-use", Since: modern}, should,
			"A validator bounds the work that composition keywords can cause."),
		Rows:  rows{limits.SchemaEvalBudget},
		Fix:   "give each validation a budget of steps or of time",
		Needs: under(harness.HugeInput, withOutputSchemas),
		Run: func(t *harness.T) {
			expectBombEnded(t, limits.SchemaEvalBudget,
				"a number under 40 levels of anyOf that each refer twice to the next", attacks.DoublingSchema(40), "1")
		},
	},
	{
		ID:    "limits/schema.linear_regex/backtracking",
		Title: "A pattern that makes engines backtrack does not keep a call from ending",
		Rows:  rows{limits.SchemaLinearRegex},
		Fix:   "match patterns with a linear-time engine such as RE2",
		Needs: under(harness.HugeInput, withOutputSchemas),
		Run: func(t *harness.T) {
			patterns, text := attacks.BacktrackingPatterns()
			for _, pattern := range patterns {
				expectBombEnded(t, limits.SchemaLinearRegex, "a text that almost matches "+pattern,
					attacks.PatternSchema(pattern), strconv.Quote(text))
			}
		},
	},
}

func callShaped(t *harness.T, schema, structured string) message.ClientOutcome {
	return startShaped(t, schema, structured).Await()
}

// startShaped lists a tool with that output schema, and answers a call of it with that structured content.
// A client may refuse the schema at either step, so the command is the listing if that has not succeeded.
func startShaped(t *harness.T, schema, structured string) *contract.Command {
	s := t.Client()
	// A new name keeps a client from using a schema that it has compiled before.
	name := shapedTool + strconv.Itoa(len(s.Seen("tools/list")))
	shaped := object{"name": name, "inputSchema": object{"type": "object"}, "outputSchema": jsontext.Value(schema)}
	s.On("tools/list", func(in *inbound) {
		in.Reply(message.With(s.Result(in), object{"tools": append(slices.Clone(s.Tools), shaped)}))
	})
	s.On("tools/call", func(in *inbound) {
		in.Reply(message.With(textResult("a result with a shape"), object{"structuredContent": jsontext.Value(structured)}))
	})
	if listing := awaitListing(t, s, discard); !listing.AwaitFor(0).Succeeded() {
		return listing
	}
	return s.Command("request",
		object{"method": "tools/call", "params": object{"name": name, "arguments": object{}}, "discard": true})
}

func needValidation(t *harness.T) {
	if callShaped(t, attacks.IntegersSchema(), `{"v":["1"]}`).Succeeded() {
		t.Skip("the client does not validate structured results, which client/schema/output-validated reports")
	}
}

// expectBombEnded expects any end to a call. A client that reports none may still be working on the bomb,
// so it is replaced.
func expectBombEnded(t *harness.T, row limits.ID, what, schema, value string) {
	// In a new process, a freeze need not be waited out a second time to know whose it is.
	t.Instance().RequireRestart()
	t.Driver().ConnectedWith(nil)
	needValidation(t)
	t.Sent("%s", what)
	command := startShaped(t, schema, `{"v":`+value+`}`)
	outcome := command.Await()
	if !outcome.Concluded() {
		t.Instance().RequireRestart()
		// A time budget is a fair bound on validation, and may be longer than the timeout. It makes no engine linear.
		if row != limits.SchemaLinearRegex && !t.Limits().Has(row) && !t.Instance().Checkup().Damaged() {
			if outcome = command.AwaitFor(t.Patience()); !outcome.Concluded() {
				needLongWait(t, "the call was still waiting")
			}
		}
	}
	t.Expect(outcome).To(HaveConcluded(), "%s", outcome.Brief())
	requireAlive(t)
}

func schemaLimitCases() (all []harness.Case) {
	fixed := func(schema func(n int) string) func(int) (string, string) {
		return func(n int) (string, string) { return schema(n), "1" }
	}
	for _, row := range []struct {
		size  limit.Size
		build func(n int) (schema, value string)
	}{
		{limit.Size{
			Row: limits.SchemaMaxDepth, What: "a deep output schema", Floor: 4, Ceiling: 1 << 12,
			Fix: "measure the depth of a schema before compiling it",
		}, fixed(attacks.DeepSchema)},
		{limit.Size{
			Row: limits.SchemaMaxDepth, Variant: "instance", What: "a deep result under a recursive schema",
			Floor: 4, Ceiling: 1 << 12,
			Fix: "count the levels of the value while validating, and call it invalid past a limit",
		}, func(n int) (string, string) {
			return attacks.RecursiveSchema(), strings.Repeat("[", n-1) + strings.Repeat("]", n-1)
		}},
		{limit.Size{
			Row: limits.SchemaMaxSubschemas, What: "an output schema with many subschemas", Floor: 8, Ceiling: 1 << 14,
			Fix: "count the subschemas before compiling them",
		}, fixed(attacks.WideSchema)},
		{limit.Size{
			Row: limits.SchemaMaxRefHops, What: "a chain of references", Floor: 2, Ceiling: 1 << 10,
			Fix: "count the references followed for one value, and call it invalid past a limit",
		}, fixed(attacks.RefChain)},
		{limit.Size{
			Row: limits.SchemaEvalBudget, What: "a costly validation", Floor: 16, Ceiling: 1 << 19,
			Fix: "give each validation a budget of steps",
		}, func(n int) (string, string) { return attacks.IntegersSchema(), "[0" + strings.Repeat(",0", n-3) + "]" }},
	} {
		// The clause is met by any one bound, and schema/doubling shows a client that has none.
		l := clientSize{Size: row.size, optional: true}
		l.Needs = under(harness.HugeInput, withOutputSchemas)
		l.send = func(t *harness.T, n int) delivery {
			needValidation(t)
			schema, value := row.build(n)
			return validateAgainst(t, schema, value)
		}
		all = append(all, l.cases()...)
	}
	return all
}

// validateAgainst counts a schema as taken only if it is also applied, since a client may drop one that is over its limit.
func validateAgainst(t *harness.T, schema, value string) delivery {
	schema = `{"required":["v"],` + schema[1:]
	p := delivered(callShaped(t, schema, `{"v":`+value+`}`))
	if p.taken && callShaped(t, schema, `{}`).Succeeded() {
		p.taken, p.summary = false, "the application got the result unchecked"
	}
	return p
}
