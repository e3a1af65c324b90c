package server_test

import (
	"context"
	"maps"
	"os"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/callfile"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

const stepsOnFixtures = `
- {name: succeeds, tool: conform_echo, arguments: {id: 4711, word: pear}, capture: {id: id}}
- {name: contains, tool: conform_echo, arguments: {fruit: "plum {{id}}"}, expect: {contains: "plum 4711"}}
- {name: matches, tool: conform_echo, arguments: {n: "{{id}}"}, expect: {matches: '"n":\d{4}\b'}}
- {name: refused, tool: conform_emit, arguments: {bytes: many}, expect: refused}
- {name: schema, tool: conform_status, arguments: {tag: none}}
- {name: prompt, prompt: test_prompt_with_arguments, arguments: {arg1: "{{id}}", arg2: fig}, expect: {contains: fig}}
- {name: read, read: "conform://item/007", expect: {matches: '^0*7$'}}
`

// stepMutants each have a fault that one step catches. They have no Case, since the steps are in no catalogue.
var stepMutants = map[string]mutant{
	"succeeds": {Fault: "fails a step", Says: "error -32603, where success was expected",
		In: answerOn(containing("pear"), internalError)},
	"contains": {Fault: "changes a step's text", Says: `does not contain "plum 4711"`, Out: replaceOut("plum", "prune")},
	"matches": {Fault: "makes a text of a step's number", Says: "does not match",
		In: replaceIn(`"n":4711`, `"n":"4711"`)},
	"refused": {Fault: "takes a step's bad input", Says: "where a refusal was expected",
		In: answerOn(containing("many"), toolSuccess)},
	"schema": {Fault: "breaks the output schema in a step", Says: "does not fit the outputSchema",
		Out: replaceOut(`"state":"unknown"`, `"state":1`)},
	"prompt": {Fault: "drops the argument of a step's prompt", Says: `does not contain "fig"`, In: replaceIn("fig", "x")},
	"read":   {Fault: "reads another resource in a step", Says: "does not match", In: replaceIn("item/007", "item/008")},
}

var _ = func() bool {
	for _, m := range stepMutants {
		register(m)
	}
	return true
}()

func runSteps(ctx context.Context, options harness.Options) []reports.Result {
	GinkgoHelper()
	file, err := callfile.Parse([]byte(stepsOnFixtures), os.Getenv)
	Expect(err).NotTo(HaveOccurred())
	tested, err := harness.Run(ctx, options, cases.Steps(file.Steps))
	Expect(err).NotTo(HaveOccurred())
	Expect(tested.Results).To(HaveLen(len(file.Steps)))
	return tested.Results
}

var _ = Describe("the steps of a calls file", func() {
	for _, name := range slices.Sorted(maps.Keys(stepMutants)) {
		m := stepMutants[name]
		It("catch a server that "+m.Fault, func(ctx SpecContext) {
			results := runSteps(ctx, harness.Options{Target: m.spec(wire.Stdio)})
			Expect(results).To(ContainElement(And(HaveField("Case", "calls/"+name), HaveField("Verdict", reports.Fail),
				HaveField("Observed", ContainSubstring(m.Says)))))
			Expect(results).NotTo(ContainElement(And(HaveField("Case", Not(Equal("calls/"+name))),
				HaveField("Verdict", reports.Fail))))
		})
	}
	for _, transport := range target.Transports() {
		It("pass on the reference over "+string(transport), func(ctx SpecContext) {
			Expect(runSteps(ctx, harness.Options{Target: unmutated.spec(transport)})).
				To(HaveEach(HaveField("Verdict", reports.Pass)))
		})
	}
})
