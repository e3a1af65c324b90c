package server

import (
	"slices"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// requireAlive ends the case if the input that got this reply has damaged the target, so that the finding names that
// input.
func requireAlive(t *harness.T, reply message.Reply) message.Reply {
	t.Require(t.Instance().Checkup()).To(BeAlive(), "%s", reply)
	return reply
}

// each runs a check on each item. A finding ends only the check of its own item.
func each[Item any](t *harness.T, items []Item, check func(Item)) {
	t.Each(len(items), func(index int) { check(items[index]) })
}

// expectNoFaults asserts that the list is empty, and makes each entry a finding of its own.
func expectNoFaults(t *harness.T, faults []string) {
	if len(faults) > 1 {
		each(t, faults, func(fault string) { expectNoFaults(t, []string{fault}) })
	}
	t.Expect(faults).To(BeEmpty(), "%s", common.FirstOf(faults))
}

// keep returns the items that pass the test, in a new slice.
func keep[Item any](items []Item, test func(Item) bool) []Item {
	return slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return !test(item) })
}
