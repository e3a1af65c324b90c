package server_test

import (
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/cases"
	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

func describeReference() {
	all := cases.Server()
	reference := gate.Reference{Cases: all, Lacks: referenceLacks}
	add := func(name string, options harness.Options, chosen []harness.Case) {
		if len(chosen) > 0 {
			reference.Runs = append(reference.Runs, gate.Run{Name: name, Options: options, Cases: chosen})
		}
	}
	// A short patience has the long time limits tested at small values. `self` waits for the real ones.
	enforcing := func(spec target.Spec) harness.Options {
		return harness.Options{Target: spec, Limits: limits.Reference(), Patience: 2 * time.Second}
	}
	for _, transport := range target.Transports() {
		on, spec := "on "+string(transport), pristine.spec(transport)
		add(on, enforcing(spec), all)
		if secure := spec.OverTLS(); secure.Secure() {
			add(on+" over TLS", enforcing(secure), cases.OverTLS(transport, all))
		}
		add(on+" behind a token", harness.Options{Target: spec, Access: ownIssuer}, cases.BehindToken(transport, all))
	}
	add("at the revision with batches", harness.Options{Target: pristine.spec(wire.Stdio),
		Revisions: []message.Revision{message.V20250326}},
		slices.DeleteFunc(cases.Server(), func(c harness.Case) bool { return c.Needs.Until != message.V20250326 }))
	add("with tools that may be called",
		harness.Options{Target: pristine.spec(wire.Stdio), Call: []string{"conform_echo", "conform_sleep"}},
		slices.DeleteFunc(cases.Server(), func(c harness.Case) bool { return !c.Needs.Called }))
	add("with a tool that may be called as a task",
		harness.Options{Target: pristine.spec(wire.HTTP), Call: []string{"conform_task"}},
		slices.DeleteFunc(cases.Server(), func(c harness.Case) bool { return !usesLegacyTask(c) }))
	add("with such a tool, behind a token",
		harness.Options{Target: pristine.spec(wire.HTTP), Call: []string{"conform_task"}, Access: ownIssuer},
		[]harness.Case{caseByID(legacyTaskBinding)})
	reference.Describe()
}

func usesLegacyTask(c harness.Case) bool {
	return c.Needs.Called && slices.Contains(c.Needs.Capability, "tasks")
}
