package gateway

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/gateway"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// A gateway speaks for itself when it greets a client, so to leave something out there is only a warning.
var greetingCases = []harness.Case{
	{
		ID:    "fidelity/instructions",
		Title: "The upstream's instructions reach the client",
		Fix:   "put the upstream's instructions into the gateway's own",
		Run: func(t *harness.T) {
			t.Sent("the first request of a client")
			preferIntact(t, compare("the greeting", object{"instructions": gateway.Instructions},
				t.Server().Profile().Hello, message.Message{}))
			t.Observe("the instructions arrived")
		},
	},
	{
		ID:    "fidelity/capabilities",
		Title: "The upstream's capabilities reach the client, and so do the lists behind them",
		Fix:   "declare what the upstream declares, and pass its lists on",
		Run: func(t *harness.T) {
			t.Sent("the first request of a client, and each list")
			changes := compare("the greeting", object{"capabilities": gateway.Capabilities(t.Gateway().Shared())},
				t.Server().Profile().Hello, message.Message{})
			for _, list := range gateway.Lists {
				if listing, offered := listed(t, t.Open(), list); offered && !slices.ContainsFunc(listing.Items, gateway.IsOwn) {
					changes = append(changes, lost(listing.Pages[0].Message, "%s got %s, and none of the upstream's items",
						list.Method, listing.Pages[0].Brief())...)
				}
			}
			preferIntact(t, changes)
			t.Observe("each capability arrived")
		},
	},
}
