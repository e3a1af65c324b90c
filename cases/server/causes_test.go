package server_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/causes"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// plantedFaults have different fixes, though several show alike: as an exit, as silence or as a wrong code.
var plantedFaults = []mutant{
	{Case: "malformed/not-json", Fault: "exits on bad JSON", In: crashOn(containing("this is not JSON"))},
	{Case: "params/tools-list", Fault: "exits on bad params", In: crashOn(containing(`"cursor":`))},
	{Case: "stdio/blank-lines", Fault: "exits on a blank line", In: crashOn(func(line string) bool { return line == "" })},
	{Case: "malformed/no-method", Fault: "drops an invalid request", In: dropOn(containing(`"method":null`))},
	{Case: "ids/falsy", Fault: "drops the id 0", In: dropOn(idIsOneOf("0"))},
	{Case: "jsonrpc/unknown-method", Fault: "has one wrong code", Out: replaceOut("-32601", "-32600")},
	{Case: "prompts/unknown", Fault: "has another wrong code", Out: replaceOut("-32602", "-32603")},
}

// both returns a server with the faults of two mutants that filter lines.
func both(a, b mutant) mutant {
	passIn := func(line string, _ func(string)) string { return line }
	passOut := func(_, line string) string { return line }
	pair := mutant{Fault: a.Fault + ", and " + b.Fault, In: passIn, Out: passOut}
	for _, m := range []mutant{a, b} {
		if in := pair.In; m.In != nil {
			pair.In = func(line string, answer func(string)) string {
				if passed := in(line, answer); passed != "" || line == "" {
					return m.In(passed, answer)
				}
				return ""
			}
		}
		if out := pair.Out; m.Out != nil {
			pair.Out = func(request, line string) string { return m.Out(request, out(request, line)) }
		}
	}
	return pair
}

var _ = Describe("Two faults with different fixes", func() {
	for i, a := range plantedFaults {
		for _, b := range plantedFaults[i+1:] {
			It("are two causes on a server that "+both(a, b).Fault, func(ctx context.Context) {
				options := harness.Options{Target: both(a, b).spec(wire.Stdio), Timeout: gateTimeout / 4,
					Revisions: []message.Revision{legacyRevision}}
				tested, err := harness.Run(ctx, options, []harness.Case{caseByID(a.Case), caseByID(b.Case)})
				Expect(err).NotTo(HaveOccurred())
				causes.Stamp(&tested)
				Expect(tested.Causes).To(ConsistOf(HaveField("Cases", []string{a.Case}), HaveField("Cases", []string{b.Case})))
				Expect(tested.Causes[0].Fix).NotTo(Equal(tested.Causes[1].Fix))
			})
		}
	}
})

var _ = func() bool {
	for i, a := range plantedFaults {
		for _, b := range plantedFaults[i+1:] {
			register(both(a, b))
		}
	}
	return true
}()
