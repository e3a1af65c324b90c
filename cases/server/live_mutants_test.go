package server_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
	"github.com/mcp-conform/mcp-conform/reports"
)

const toolTakes = 400 * time.Millisecond

type textArgument struct {
	Text string `json:"text"`
}

// toolBody gets the text of a call, and calls work for what takes time.
type toolBody func(text string, work func()) (answer string, err error)

func repeatText(text string, work func()) (string, error) {
	work()
	return text, nil
}

// withOwnTool makes a server with no fixture and one allowed tool, which logs its argument and reports progress.
func withOwnTool(m mutant, name string, hints protocol.ToolAnnotations, body toolBody) mutant {
	m.Bare, m.Options = true, callingTools(name)
	m.Server = func(srv *server.Server) {
		must(srv.AddTool(server.Tool{
			Tool: protocol.Tool{Name: name, Annotations: &hints, InputSchema: jsontext.Value(
				`{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`)},
			Handler: server.Typed(func(ctx context.Context, r *server.Request, a textArgument) (protocol.ToolResult, error) {
				r.Log("info", name, a.Text)
				answer, err := body(a.Text, func() {
					for step := 1.0; step <= 2 && ctx.Err() == nil; step++ {
						r.Progress(step, 2, "")
						time.Sleep(toolTakes / 2)
					}
				})
				return server.TextResult(answer), err
			})}))
	}
	return m
}

var readOnly = protocol.ToolAnnotations{ReadOnlyHint: new(true)}

// ownTool has the name of a fixture that is no slow one, so that the server with only the control request lists it too.
const ownTool = "conform_echo"

func live(m mutant) mutant {
	m.Twin = &soundOwnTool
	return withOwnTool(m, ownTool, readOnly, repeatText)
}

// failingAfter is a tool that works that many times.
func failingAfter(calls int32) toolBody {
	var made atomic.Int32
	return func(text string, work func()) (string, error) {
		if work(); made.Add(1) > calls {
			return "", errors.New("the quota is spent")
		}
		return text, nil
	}
}

// cancelEveryCall takes one cancellation for all, and says so.
func cancelEveryCall() func(string, func(string)) string {
	var mu sync.Mutex
	var calls []string
	return func(line string, answer func(string)) string {
		mu.Lock()
		defer mu.Unlock()
		switch methodOf(line) {
		case "tools/call":
			calls = append(calls, line)
		case "notifications/cancelled":
			answer(response(calls[len(calls)-2], internalError))
		}
		return line
	}
}

// losingEarlierCalls answers only the latest request.
func losingEarlierCalls(m mutant) mutant {
	var latest atomic.Value
	m.In = func(line string, _ func(string)) string {
		latest.Store(idOf(line))
		return line
	}
	m.Out = func(request, line string) string {
		if methodOf(request) == "tools/call" && idOf(request) != latest.Load() {
			return ""
		}
		return line
	}
	return live(m)
}

var (
	soundOwnTool  = withOwnTool(mutant{Fault: "none, with a tool of its own"}, ownTool, readOnly, repeatText)
	uncancellable = live(mutant{Fault: "none, with a tool that cannot be cancelled",
		In: dropOn(containing("notifications/cancelled"))})
	unhintedTool = withOwnTool(mutant{Fault: "none, with a tool that may write",
		In: crashOn(containing("notifications/cancelled"))}, "run", protocol.ToolAnnotations{}, repeatText)
	destructiveTool = withOwnTool(mutant{Fault: "none, with a destructive tool", In: crashOn(calls("tools/call"))},
		"purge", protocol.ToolAnnotations{DestructiveHint: new(true)}, repeatText)
	spentQuota = withOwnTool(mutant{Fault: "none, with a tool that works once",
		In: dropOn(containing("notifications/cancelled"))}, "search", readOnly, failingAfter(1))
)

var _ = register(soundOwnTool, uncancellable, unhintedTool, destructiveTool, spentQuota,
	live(mutant{Case: "cancellation/stops-work", Fault: "cancels another call of its own tool", Says: "cancelled too",
		In: cancelEveryCall()}),
	live(mutant{Case: "cancellation/nothing-follows", Fault: "an error for its own tool", Says: "-32603",
		In: answerCancelled}),
	live(mutant{Case: "progress/increases", Fault: "its own tool stands still", Says: "from 1 to 1",
		Out: replaceOut(`"progress":2`, `"progress":1`)}),
	live(mutant{Case: "progress/token", Fault: "its own tool makes it a string", Says: "the token was 7",
		Out: func(_, line string) string {
			return strings.Replace(line, `"progressToken":7`, `"progressToken":"7"`, 1)
		}}),
	losingEarlierCalls(mutant{Case: "streams/concurrent-requests", Fault: "loses a slow call", Says: "this was the call"}),
	losingEarlierCalls(mutant{Case: "flood/calls-ending-together", Fault: "loses calls of its own tool",
		Says: "5 in all got no answer"}),
)

var _ = spare(
	variant{"finishing a cancelled call", uncancellable, "cancellation/nothing-follows", reports.Skip, "ran to its end"},
	variant{"finishing two calls", uncancellable, "cancellation/stops-work", reports.Skip, "ran to its end"},
	variant{"failing by itself", spentQuota, "cancellation/nothing-follows", reports.Skip, "may have done so before"},
	variant{"a call that must not be cut short", unhintedTool, "cancellation/stops-work", reports.Skip, "--call"},
	variant{"a call that must not be repeated", destructiveTool, "flood/calls-ending-together", reports.Skip, "--call"},
)
