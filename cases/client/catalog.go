// Package client holds the cases for MCP clients. A file's name starts with the word that follows "client/" in its
// cases' ids; a file with no cases holds what several topics share.
//
// A case reaches its target only through harness.T, by commands to the driver and by the servers that it plays. It
// keeps no state between runs, and never imports the reference.
package client

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
)

// Cases returns them in the order of the report. Each id begins with "client/".
func Cases() []harness.Case {
	all := slices.Concat(
		trafficCases,
		resultCases,
		lifecycleCases,
		negotiationCases,
		metaCases, traceCases,
		eraCases,
		stdioCases,
		headerCases,
		endpointCases,
		mirroringCases,
		sessionCases,
		originCases,
		eventStreamCases(),
		streamCases,
		cancellationCases,
		progressCases,
		pagingCases,
		cachingCases,
		listenCases,
		elicitationCases,
		samplingCases,
		rootsCases,
		inputCases,
		roundCases,
		taskCases, legacyTaskCases, legacyReceiverCases,
		hostileCases,
		payloadCases,
		messageLimitCases(),
		webSocketCases, webSocketLimitCases(),
		grpcCases, http2Cases, http2FloodCases, grpcLimitCases(),
		tlsCases, tlsLimitCases(),
		iconCases, iconLimitCases(),
		schemaCases, schemaLimitCases(),
		skillCases, skillLimitCases(),
		oauthCases(),
		proxyCases,
		hostToolCases, hostResultCases, hostServerCases,
	)
	for i := range all {
		all[i].ID, all[i].Role = "client/"+all[i].ID, harness.ClientRole
	}
	return all
}
