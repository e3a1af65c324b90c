// Package cases is the catalogue of what mcp-conform checks. Each file holds one topic.
package cases

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/cases/client"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// All returns every case, for every role.
func All() []harness.Case { return slices.Concat(Server(), Client(), AuthServer()) }

// Client returns the cases for clients, in the order of the report.
func Client() []harness.Case { return client.Cases() }

// Server returns the cases for servers, in the order of the report.
func Server() []harness.Case {
	return slices.Concat(
		trafficCases,
		envelopeCases,
		idCases,
		malformedCases,
		oddValueCases,
		lifecycleCases,
		discoveryCases,
		listCases(),
		paramsCases(),
		stdioCases,
		httpCases,
		httpOriginCases,
		httpHeaderCases,
		httpSessionCases,
		httpFramingCases,
		floodCases,
		messageLimitCases(),
		httpLimitCases(),
		featureCases(),
		streamAndExtensionCases(),
		transportCases(),
		http2AndTLSCases(),
		protectedServerCases(),
		payloadCases(),
	)
}

// OverTLS returns those of the cases that add something on the TLS form of a transport whose cleartext form is
// tested too: one ordinary conversation and, once for each kind of listener, the cases that need TLS.
func OverTLS(transport wire.Transport, all []harness.Case) []harness.Case {
	ownListener := transport == wire.HTTP || transport == wire.WebSocket || transport == wire.GRPC
	return slices.DeleteFunc(slices.Clone(all), func(c harness.Case) bool {
		// The reference speaks HTTP/2 for Streamable HTTP only under TLS.
		onlyHere := c.Needs.TLS && ownListener || transport == wire.HTTP && strings.HasPrefix(c.ID, "http2/")
		return c.Watches != monitor.Stability && !onlyHere
	})
}

func featureCases() []harness.Case {
	return slices.Concat(
		capabilityCases,
		statelessCases,
		metadataCases,
		toolListCases,
		toolResultCases,
		dialectCases,
		toolHeaderCases,
		calledToolCases,
		resourceCases,
		promptCases,
		completionCases,
		cachingCases,
		loggingCases,
		progressCases,
		cancellationCases,
		legacyChangeCases,
		legacyStreamCases,
		legacyAskingCases,
		legacyTaskCases,
		batchCases,
	)
}

func streamAndExtensionCases() []harness.Case {
	return slices.Concat(
		fromModernEra(listenCases(), inputRoundCases(), requestStateCases, taskCases, taskInputCases, taskErrorCases, skillCases, skillContentCases),
		listenLimitCases(),
		notificationLimitCases,
		rateCases(),
		callerCases,
		schemaLimitCases(),
		schemaBombCases,
		registrationLimitCases(),
		templateBombCases,
	)
}

// fromModernEra confines cases to where their methods exist: the modern revisions, on transports that carry any method.
func fromModernEra(lists ...[]harness.Case) []harness.Case {
	all := slices.Concat(lists...)
	for i := range all {
		if all[i].Needs.Since = modern; all[i].Needs.Transports == nil {
			all[i].Needs.Transports = onJSON
		}
	}
	return all
}

func transportCases() []harness.Case {
	return slices.Concat(oldSSECases(), unixCases, upgradeCases, webSocketFrameCases, webSocketAttackCases, webSocketLimitCases(),
		grpcCallCases, grpcCallLimitCases())
}

func http2AndTLSCases() []harness.Case {
	return slices.Concat(http2LimitCases(), http2WindowCases(), http2RuleCases, http2FaultCases, http2FloodCases(), tlsLimitCases(), tlsCases)
}
