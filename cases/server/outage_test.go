package server_test

import (
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	databaseDown = `"error":{"code":-32603,"message":"connect ECONNREFUSED 127.0.0.1:5432"}`
	apiDown      = `"result":{"resultType":"complete","isError":true,"content":[{"type":"text","text":"fetch failed"}]}`
)

func answering(text string) handler {
	return func(message.JSON) (protocol.ToolResult, error) { return server.TextResult(text), nil }
}

var (
	offlineTool = searching("none, with an API that is down", failing("getaddrinfo EAI_AGAIN api.example.invalid")).
			with(giving(standIn, `{"key":"first"}`))
	// offlineProxy leaves validation to its API.
	offlineProxy = searching("none, passing each call to an API that is down", found).
			reading(answerOn(calls("tools/call"), apiDown))
	offlineStore = mutant{Fault: "none, with a database that is down", Options: givingValue("who", "ada"), Bare: true,
		Server: func(srv *server.Server) {
			withPrompt(alwaysThrowing)(srv)
			withResource("notes://all", "text/plain", textAs("text/plain", ""))(srv)
			withTemplates(func(namedValues) error { return nil }, "users://{who}/profile")(srv)
		},
		In: answerOn(func(line string) bool { return calls("resources/read")(line) || calls("prompts/get")(line) },
			databaseDown)}
	offlineLookup = mutant{Fault: "none, with a template whose database is down", Bare: true, Server: sparseTemplate.Server,
		In: answerOn(asksFor("resources/read", "users://"), databaseDown)}
	offlinePrompt = mutant{Fault: "none, with a prompt whose database is down", Bare: true,
		Server: withPrompt(alwaysThrowing, "project"), In: answerOn(calls("prompts/get"), databaseDown)}
	offlineList = withTools("none, with a list of tools that comes from an API", soundSearch.Server).
			reading(answerOn(calls("tools/list"), databaseDown))
	wordyOutage = searching("none, telling of an outage in its own words",
		failing("Unable to connect to https://api.example.invalid/ - check your connection")).
		with(giving(standIn, `{"key":"first"}`))
	unlinkable = searching("refuses in words of connecting", failing("cannot connect to a leaf node")).
			with(giving(standIn, `{"key":"first"}`)).warns("call/succeeds", "the arguments that you gave")
	unmarkedOutage = searching("leaves isError out while its API is down", answering(`{"error":"fetch failed"}`))
	errorReader    = searching("none, with a tool that reads errors", answering("Error: the disk was full")).
			with(giving(standIn, `{"key":"last"}`))
	// emptyShelf looks for the item first, and so may or may not check the other arguments.
	emptyShelf = searching("finds nothing, with no isError", found).reading(answerOn(calls("tools/call"),
		`"result":{"resultType":"complete","content":[{"type":"text","text":"Error: no such item"}]}`))
	uncheckedProxy = searching("passes wrong arguments on, with no isError", found).reading(answerOn(calls("tools/call"),
		`"result":{"resultType":"complete","content":[{"type":"text","text":"Error: fetch failed"}]}`)).
		fails("call/invalid-arguments", "missing property 'key'")
	noError = searching("none, with an empty member for errors", answering(`{"error":null,"hits":[]}`))

	_ = register(offlineTool, offlineProxy, offlineStore, offlineLookup, offlinePrompt, unmarkedOutage, errorReader,
		noError, offlineList, wordyOutage, unlinkable, emptyShelf, uncheckedProxy)
	_ = spare(
		variant{"an outage behind a tool", offlineTool, "call/succeeds", reports.Skip, "a connection of its own failed"},
		variant{"an outage that it tells with isError", offlineTool, "call/tool-errors", reports.Pass, "held for 1"},
		variant{"an outage in its own words", wordyOutage, "call/succeeds", reports.Skip, "a connection of its own"},
		variant{"an outage behind its tool list", offlineList, "call/succeeds", reports.Skip, "list is not served"},
		variant{"an outage behind its schemas", offlineList, "portability/array-items", reports.Skip, "is not served"},
		variant{"an outage in place of a refusal", offlineProxy, "call/refusal-cost", reports.Skip, "no allowed tool"},
		variant{"an outage behind a resource", offlineStore, "resources/read-listed", reports.Skip, "reachable"},
		variant{"an outage behind a prompt", offlineStore, "listed/prompts", reports.Skip, "reachable"},
		variant{"an outage behind a template", offlineStore, "listed/templates", reports.Skip, "reachable"},
		variant{"an outage behind a template's values", offlineLookup, "listed/template-values", reports.Skip, "reachable"},
		variant{"an outage behind a prompt's values", offlinePrompt, "listed/prompt-values", reports.Skip, "plain values"},
		variant{"an outage that it tells in a plain result", unmarkedOutage, "call/succeeds", reports.Skip, "no isError"},
		variant{"a result that reads like an error", errorReader, "call/succeeds", reports.Skip, "no isError"},
		variant{"running on bad input, by an error that good input gets too", emptyShelf, "call/invalid-arguments",
			reports.Warn, "has no isError"},
		variant{"a result with no error in it", noError, "call/succeeds", reports.Pass, "held for 1"},
	)
)
