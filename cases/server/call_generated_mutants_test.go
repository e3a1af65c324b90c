package server_test

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
	"github.com/mcp-conform/mcp-conform/reports"
)

var soundSearch = searching("none, with a tool that searches", found)

// fails and warns make the mutant of a server from searching.
func (m mutant) fails(id, says string) mutant {
	m.Twin = &soundSearch
	return m.caughtBy(id, says)
}

func (m mutant) warns(id, says string) mutant {
	m.Warns = true
	return m.fails(id, says)
}

func withImage(mediaType, data string) handler {
	return func(message.JSON) (protocol.ToolResult, error) {
		return protocol.ToolResult{Content: []protocol.Content{{Type: "image", MIMEType: mediaType, Data: []byte(data)}}}, nil
	}
}

func jsonRPCError(code int, text string) handler {
	return func(message.JSON) (protocol.ToolResult, error) {
		return protocol.ToolResult{}, protocol.Errorf(code, "%s", text)
	}
}

// listingEachFlaw answers a call with wrong tags as Zod does, with a line for each.
func listingEachFlaw(line string, answer func(string)) string {
	tags := parsed(line).Get("params", "arguments", "tags").Items()
	if len(tags) == 0 || tags[0].Type() == "string" {
		return line
	}
	answer(response(line, `"result":{"resultType":"complete","isError":true,"content":[{"type":"text","text":"`+
		strings.Repeat("expected a string, but received a number. ", len(tags))+`"}]}`))
	return ""
}

// dyingLater answers, and exits as a rejected promise would make it.
func dyingLater(arguments message.JSON) (protocol.ToolResult, error) {
	time.AfterFunc(time.Millisecond, func() { os.Exit(3) })
	return found(arguments)
}

// dyingCallsLater exits at the fifth call after the one with that text, or sooner if no calls come.
func dyingCallsLater(text string) handler {
	var since atomic.Int32
	return func(arguments message.JSON) (protocol.ToolResult, error) {
		if since.Load() > 0 || strings.Contains(string(arguments.Raw), text) {
			time.AfterFunc(50*time.Millisecond, func() { os.Exit(3) })
			if since.Add(1) > 5 {
				os.Exit(3)
			}
		}
		return found(arguments)
	}
}

var _ = register(soundSearch,
	searching("exits on a slash", only("/", exiting)).fails("call/crash", `"conform_echo" with key = "/": the process exited`),
	searching("exits on one member of an enum", only("best", exiting)).fails("call/crash", `order = "best"`),
	searching("exits after its answer", only("😀", dyingLater)).fails("call/crash", `😀": the process exited`),
	searching("exits some calls after the one to blame", dyingCallsLater("😀")).fails("call/crash", `😀": the process exited`),
	searching("never answers an empty key", only(`"key":""`, sleeping(time.Hour))).fails("call/hang", `key = "": no response`),

	searching("only errors, of its own", failing("Cannot read properties of undefined (reading 'id')")).
		fails("call/succeeds", "never succeeded"),
	searching("uses a name that it lacks", failing("ReferenceError: key is not defined")).
		fails("call/succeeds", "the words of an exception"),
	searching("refuses the user's arguments", failing("no")).with(giving(standIn, `{"key":"first"}`)).
		warns("call/succeeds", "the arguments that you gave"),

	searching("lets an error escape", only("%", jsonRPCError(-32603, "URI malformed"))).
		warns("call/internal-errors", `key = "%": error -32603`),
	searching("uses null", only(`"tags":[]`, failing("'NoneType' object is not subscriptable"))).
		warns("call/internal-errors", "0 elements in tags: a tool error with the words of an exception"),

	searching("calls a GIF a PNG", withImage("image/png", "GIF89a")).warns("call/content-blocks", "the data is image/gif"),
	searching("has its blocks refused by the SDK", only("old", jsonRPCError(-32602, "Invalid tools/call result: [...]"))).
		warns("call/content-blocks", "malformed"),

	searching("is stopped by the TypeScript SDK", failing("MCP error -32602: Output validation error: Invalid structured")).
		caughtBy("call/structured-content", "broke its own output schema").withOutputTwin(),
	searching("is stopped by the Go SDK", only("old", jsonRPCError(0, "validating tool output: validating root"))).
		caughtBy("call/structured-content", `order = "old"`).withOutputTwin(),

	searching("exits on a missing key", found).exitingOn(containing(`"arguments":{}`)).
		fails("call/invalid-arguments", "with no key, which its schema rules out"),
	searching("refuses with no isError", found).reading(answerOn(containing(`"arguments":{}`),
		`"result":{"resultType":"complete","content":[{"type":"text","text":"Error: key is required"}]}`)).
		warns("call/invalid-arguments", "has no isError"),
	searching("lists each flaw", found).reading(listingEachFlaw).warns("call/refusal-cost", "an error of 840 kB for 40 kB"),
)

func (m mutant) reading(in func(string, func(string)) string) mutant {
	m.In = in
	return m
}

func (m mutant) exitingOn(picked test) mutant { return m.reading(crashOn(picked)) }

// soundOutput has an output schema, without which the case has nothing to pass.
var soundOutput = mutant{Fault: "none, with an output schema", Out: func(request, line string) string {
	return editResult("tools/", func(result doc) {
		tools, listing := result["tools"].([]any)
		for _, tool := range tools {
			tool.(doc)["outputSchema"] = doc{"type": "object"}
		}
		if !listing {
			result["structuredContent"] = doc{}
		}
	})(request, line)
}, Server: soundSearch.Server}

func (m mutant) withOutputTwin() mutant {
	m.Twin = &soundOutput
	return m
}

var (
	fussySearch = searching("none, refusing all but plain keys", func(arguments message.JSON) (protocol.ToolResult, error) {
		if arguments.Get("key").Text() != "conform" {
			return failing("no such note; the log says: Output validation error")(arguments)
		}
		return found(arguments)
	})
	emptyStore = withTools("none, with one tool that finds nothing", func(srv *server.Server) {
		addTool(srv, "get_status", `{"type":"object"}`, found)
		addTool(srv, "get_note", searchSchema, failing("no such note"))
	})
	patientTool = withTools("none, waiting as long as it is asked to", func(srv *server.Server) {
		addTool(srv, "watch", `{"type":"object","properties":{"duration":{"type":"integer","default":600,"maximum":3600}}}`,
			func(arguments message.JSON) (protocol.ToolResult, error) {
				if duration := arguments.Get("duration"); !duration.Exists() || duration.Int() > 1 {
					return sleeping(time.Hour)(arguments)
				}
				return found(arguments)
			})
	})
	// Only a value from the list reaches the second tool's own code.
	linkedTools = withTools("none, with ids that a list gives", func(srv *server.Server) {
		addTool(srv, "list_notes", `{"type":"object"}`, func(message.JSON) (protocol.ToolResult, error) {
			return server.TextResult(`[{"id":"diary-of-ada"}]`), nil
		})
		addTool(srv, "get_note", `{"type":"object","required":["noteId"],"properties":{"noteId":{"type":"string"}}}`,
			func(arguments message.JSON) (protocol.ToolResult, error) {
				if arguments.Get("noteId").Text() != "diary-of-ada" {
					return failing("no such note")(arguments)
				}
				return found(arguments)
			})
	})
	toolFinder = withTools("none, with a tool that names the others", func(srv *server.Server) {
		addTool(srv, "find_tools", `{"type":"object"}`, answering(`[{"name":"get_project"}]`))
		addTool(srv, "get_project", `{"type":"object","required":["name"],"properties":{"name":{"type":"string"}}}`,
			failing("no such project"))
	})
	slowForMany  = searching("none, slow over many tags", only(`"conform","conform"`, sleeping(time.Hour)))
	cachedSearch = searching("none, slow over all that is not in its cache", func(arguments message.JSON) (protocol.ToolResult, error) {
		if arguments.Get("key").Text() != "conform" {
			return sleeping(time.Hour)(arguments)
		}
		return found(arguments)
	})
	calculator  = searching("none, knowing no such name", failing("conform is not defined"))
	errorQuoter = withTools("none, with a tool that quotes a log", func(srv *server.Server) {
		addTool(srv, "get_last_error", `{"type":"object"}`, failing("TypeError: Cannot read properties of null"))
	})
	truePicture  = searching("none, with a GIF", withImage("image/gif", "GIF89a"))
	wronglyGiven = searching("none, with wrong arguments from the user", found).with(giving(standIn, `{"key":5}`))
	misnamed     = withTools("none, with a read-only hint that its name contradicts", func(srv *server.Server) {
		addTool(srv, "delete_notes", `{"type":"object"}`, exiting)
	})
	crowdOfReaders = withTools("none, with a hundred tools", func(srv *server.Server) {
		for i := range 100 {
			addTool(srv, fmt.Sprint("get_", i), `{"type":"object","properties":{"all":{"type":"boolean"}}}`, found)
		}
	})

	_ = register(soundOutput, fussySearch, emptyStore, patientTool, linkedTools, truePicture, wronglyGiven, misnamed,
		crowdOfReaders, slowForMany, cachedSearch, calculator, errorQuoter, toolFinder)
	_ = spare(
		variant{"tool errors for awkward values", fussySearch, "call/internal-errors", reports.Pass, "held for 1"},
		variant{"tool errors in place of a crash", fussySearch, "call/crash", reports.Pass, "held for 1"},
		variant{"a tool error that quotes an SDK", fussySearch, "call/structured-content", reports.Skip, "no allowed tool"},
		variant{"a tool that finds nothing", emptyStore, "call/succeeds", reports.Skip, `"get_note" never succeeded; give`},
		variant{"a tool that only errors beside one that works", emptyStore, "call/valid-arguments", reports.Skip, "get_note"},
		variant{"a tool that waits when asked to", patientTool, "call/hang", reports.Pass, "held for 1"},
		variant{"a tool that is slow over many elements", slowForMany, "call/hang", reports.Skip, "may be slow work"},
		variant{"a slow tool with a cache", cachedSearch, "call/hang", reports.Skip, "may be slow work"},
		variant{"a tool error about the value", calculator, "call/succeeds", reports.Skip, "never succeeded; give"},
		variant{"a tool error from a log", errorQuoter, "call/succeeds", reports.Skip, "never succeeded; give"},
		variant{"a tool that needs a real id", linkedTools, "call/succeeds", reports.Pass, "held for 2"},
		variant{"a tool that another one names", toolFinder, "call/succeeds", reports.Skip, `"get_project" never`},
		variant{"a tool with a true image", truePicture, "call/content-blocks", reports.Pass, "held for 1"},
		variant{"a tool with a short refusal", soundSearch.unhurried(), "call/refusal-cost", reports.Pass, "500,000"},
		variant{"a tool that the user got wrong", wronglyGiven, "call/valid-arguments", reports.Blocked,
			"break its inputSchema (under #/properties/key: got number, want string)"},
		variant{"a tool that is left out", misnamed, "call/succeeds", reports.Skip, `"delete_notes"; allow one with --call`},
		variant{"a tool among a hundred", crowdOfReaders, "call/succeeds", reports.Pass, "held for 100"},
	)
)
