package server

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

var (
	// onShared are the transports on which one server has several clients.
	onShared     = append(slices.Clip(onSharedJSON), wire.GRPCTyped)
	onSharedJSON = keep(common.OnJSON, func(transport wire.Transport) bool { return transport != wire.Stdio })
)

const fixOwnObjects = "make a new server object and a new transport for each session, or without sessions for each request"

func isolationCases() []harness.Case {
	tasks := needsLegacyTasks("requests", "tools", "call")
	tasks.Transports = onSharedJSON
	return []harness.Case{
		{
			ID:    asclient.SecondRequestCase,
			Title: "The server goes on serving after its first request",
			Fix:   "without sessions, make a new transport and a new server object for each request",
			Needs: needs{Transports: common.OnHTTP},
			Run:   servesSecondRequest,
		},
		{
			ID:    asclient.SecondSessionCase,
			Title: "A second client can open a session",
			Fix:   fixOwnObjects,
			Needs: needs{Transports: onSharedJSON, Until: legacy},
			Run:   servesSecondSession,
		},
		{
			ID:    asclient.OlderSessionCase,
			Title: "A session goes on while others begin and end",
			Fix:   "make a new server object for each session, and close only that one when the session ends",
			Needs: needs{Transports: onSharedJSON},
			Run:   keepsOlderSession,
		},
		{
			ID:    "isolation/answers",
			Title: "When the requests of two clients overlap, each client gets its own answer",
			Fix:   fixOwnObjects + ", and keep nothing of a request in a variable or a table that clients share",
			Needs: needs{Transports: onShared},
			Run:   keepsAnswersApart,
		},
		{
			ID:    "isolation/logs",
			Title: "What is logged about one client's call does not reach another",
			Fix:   "send a log message only to the client whose request it is about; give each client its own upstream",
			Needs: needs{Transports: onSharedJSON},
			// A log message that nobody asked for is what this case reports.
			Provokes: monitor.Unrequested,
			Run:      keepsLogsApart,
		},
		{
			ID:       "isolation/progress",
			Title:    "The progress of one client's call does not reach another",
			Fix:      "send progress through the request that it belongs to; two clients may choose the same token",
			Needs:    needs{Transports: onSharedJSON},
			Provokes: monitor.Progress,
			Run:      keepsProgressApart,
		},
		{
			ID:    "isolation/server-requests",
			Title: "Sampling, elicitation and roots are asked of the client that made the call",
			Fix:   "ask through the request that is being served, not through the latest or every session",
			Needs: needs{Transports: onSharedJSON, Until: legacy},
			Run:   asksOnlyTheCaller,
		},
		{
			ID:    "isolation/tasks",
			Title: "The status of one client's task of a named tool is not announced to another",
			Fix:   "keep the session with each task, and send its notifications only there",
			Needs: tasks,
			Run:   keepsTaskStatusApart,
		},
		{
			ID:    "isolation/cancellation",
			Title: "One client cannot cancel another's call",
			Fix:   "look the id of a cancellation up among the requests of its own session",
			Needs: needs{Transports: onSharedJSON},
			Run:   keepsCancellationsApart,
		},
		{
			ID:    "isolation/log-level",
			Title: "One client's log level does not change another's",
			Fix:   "keep the log level with the session",
			Needs: needs{Transports: onSharedJSON, Until: legacy, Capability: []string{"logging"}},
			Run:   keepsLogLevelsApart,
		},
	}
}
