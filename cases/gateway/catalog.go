// Package gateway holds the cases for gateways, proxies and bridges. Each plays the client in front and the server
// behind, and compares what one end has sent with what the other has got.
package gateway

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/gateway"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

type (
	object = message.Object
	needs  = harness.Needs
)

// forSeveral are the transports on which one gateway has several clients.
var forSeveral = []wire.Transport{wire.HTTP, wire.SSE, wire.WebSocket, wire.Unix}

// Cases returns them in the order of the report. Those that may leave a gateway without its upstream come last.
func Cases() []harness.Case {
	all := slices.Concat(fidelityCases, greetingCases, headerCases, flowCases, questionCases, isolationCases,
		ambiguityCases, limitCases, upstreamCases)
	for i := range all {
		all[i].ID, all[i].Role = "gateway/"+all[i].ID, harness.GatewayRole
		if all[i].Needs.Transports == nil {
			all[i].Needs.Transports = gateway.FrontTransports
		}
	}
	return all
}
