package gateway_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	cases "github.com/mcp-conform/mcp-conform/cases/gateway"
	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

func chain(filters ...filter) filter {
	return func(message string) string {
		for _, change := range filters {
			message = change(message)
		}
		return message
	}
}

var legalHabits = []mutant{
	{Fault: "renames, decorates and respells all that it may",
		In: chain(replace(`"up/TOOL-`, `"mcpconform`), replace(`up\+conform:`, "conform:"), replace(`"own-page `, `"page `),
			replace(`"method":"tools/call","params":\{`, `$0"tenant":1,`)),
		Out: chain(replace(`"name":"mcpconform`, `"name":"up/TOOL-`), replace(`"conform:`, `"up+conform:`),
			replace(`"nextCursor":"`, `${0}own-`), replace(`"(description|instructions|logger)":"`, `$0[up] `),
			replace(`"million":1234567`, `"million":1.234567e6`), replace(`世`, `\u4e16`),
			replace(`"content":\[(\{"annotations)`, `"content":[{"type":"text","text":"Passed on by us."},$1`),
			replace(`\{"\$ref":"#/\$defs/place"\}`,
				`{"description":"Where to look","properties":{"city":{"minLength":1,"type":"string"}},`+
					`"required":["city"],"type":"object"}`)),
		Middleware: tamper.Repair(func(r *http.Request) {
			if name := r.Header.Get(message.HeaderName); name != "" {
				r.Header.Set(message.HeaderName, strings.NewReplacer("up/TOOL-", "mcpconform", "up+", "").Replace(name))
			}
		})},
	{Fault: "has a tool of its own that names the upstream's",
		Out: replace(`"tools":\[`, `$0{"name":"disable","inputSchema":{"type":"object",`+
			`"properties":{"tool":{"enum":["mcpconformplain","mcpconformlater"]}}}},`)},
	{Fault: "is slow, logs by itself and thins progress out", Out: drop(`"progress":3,`),
		Around: func(ctx context.Context, r *server.Request, next forward) (jsontext.Value, error) {
			time.Sleep(30 * time.Millisecond)
			if r.Message().Method == "tools/call" {
				_ = r.Send([]byte(`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"debug","data":"on"}}`))
			}
			return next(ctx)
		}},
}

// describeLegal leaves the standard transports on both sides to the command self.
func describeLegal() {
	all := cases.Cases()
	light := slices.DeleteFunc(cases.Cases(), func(c harness.Case) bool { return c.Needs.Load&harness.HugeInput != 0 })
	runs := []gate.Run{{Name: "from HTTP to stdio", Options: pristine.options(wire.HTTP, wire.Stdio), Cases: all}}
	for _, habit := range legalHabits {
		runs = append(runs, gate.Run{Name: "when it " + habit.Fault, Options: habit.options(wire.HTTP, wire.HTTP), Cases: light})
	}
	for _, way := range []struct {
		front, behind wire.Transport
		revision      message.Revision
	}{
		{wire.WebSocket, wire.WebSocket, message.V20260728}, {wire.SSE, wire.SSE, message.V20241105},
		{wire.Stdio, wire.HTTP, message.V20250326}, {wire.HTTP, wire.Stdio, message.V20250618},
	} {
		options := pristine.options(way.front, way.behind)
		options.Gateway.Revision = way.revision
		runs = append(runs, gate.Run{Options: options, Cases: light,
			Name: "from " + string(way.front) + " to " + string(way.behind) + " at " + string(way.revision)})
	}
	gate.Reference{Cases: all, Runs: runs}.Describe()
}
