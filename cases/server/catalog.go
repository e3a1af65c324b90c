// Package server holds the cases for MCP servers. A file's name starts with the first word of its cases' ids; a file
// with no cases holds what several topics share.
//
// A case reaches its target only through harness.T, as a client and as the owner of the process. It keeps no state
// between runs, and never imports the reference.
package server

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
)

// Cases returns them in the order of the report.
func Cases() []harness.Case {
	return slices.Concat(
		trafficCases,
		jsonRPCCases,
		idCases,
		malformedCases,
		valueCases,
		lifecycleCases,
		discoverCases,
		requestMetaCases,
		versioningCases,
		listCases(),
		paramsCases(),
		stdioCases,
		httpCases,
		httpVerbCases,
		httpOriginCases,
		redirectCases,
		headerCases,
		sessionCases,
		httpFramingCases,
		floodCases,
		fairnessCases,
		taskFairnessCases,
		memoryFairnessCases,
		messageLimitCases(),
		httpLimitCases(),
		featureCases(),
		streamAndExtensionCases(),
		transportCases(),
		http2AndTLSCases(),
		protectedServerCases(),
		payloadCases(),
		ownBugCases(),
	)
}

func featureCases() []harness.Case {
	return slices.Concat(
		capabilityCases,
		statelessCases,
		resultCases,
		metaKeyCases,
		extensionIDCases,
		iconCases,
		toolListCases,
		toolResultCases,
		dialectCases,
		paramHeaderCases,
		resourceCases,
		promptCases,
		completionCases,
		cachingCases,
		loggingCases,
		progressCases,
		cancellationCases,
		subscribeCases,
		listChangedCases,
		streamCases,
		samplingCases,
		samplingToolCases,
		elicitationCases,
		urlElicitationCases,
		rootsCases,
		serverRequestIDCases,
		serverRequestLifetimeCases,
		httpResponseCases,
		earlyRequestCases,
		legacyTaskCases,
		legacyTaskMessageCases,
		batchCases,
	)
}

func streamAndExtensionCases() []harness.Case {
	return slices.Concat(
		fromModernEra(subscriptionCases(), inputRequiredCases(), requestStateCases, taskCases, taskInputCases,
			taskErrorCases, skillCases, skillContentCases),
		subscriptionLimitCases(),
		notificationLimitCases,
		rateCases(),
		callerCases,
		schemaLimitCases(),
		schemaAttackCases,
		registrationLimitCases(),
		templateAttackCases,
	)
}

// fromModernEra confines cases to where their methods exist: the modern revisions, on transports that carry any method.
func fromModernEra(lists ...[]harness.Case) []harness.Case {
	all := slices.Concat(lists...)
	for i := range all {
		if all[i].Needs.Since = modern; all[i].Needs.Transports == nil {
			all[i].Needs.Transports = common.OnJSON
		}
	}
	return all
}

func transportCases() []harness.Case {
	return slices.Concat(sseCases(), unixCases, upgradeCases, webSocketFrameCases, webSocketAttackCases,
		webSocketLimitCases(),
		grpcCallCases, grpcCallLimitCases())
}

func http2AndTLSCases() []harness.Case {
	return slices.Concat(http2LimitCases(), http2WindowCases(), http2RuleCases, http2FaultCases, http2FloodCases(),
		tlsLimitCases(), tlsOverLimitCases, tlsHandshakeCases)
}

// ownBugCases need no fixture, and look for the faults of a server's author more than for those of its SDK.
func ownBugCases() []harness.Case {
	return slices.Concat(portabilityCases(), definitionCases, listedCases(), appCases,
		generatedCallCases(), isolationCases(), exposureCases(),
		growthCases())
}
