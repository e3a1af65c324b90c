package gateway_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

// ignoreCancellation lets each request run on at the upstream.
func ignoreCancellation(ctx context.Context, _ *server.Request, next forward) (jsontext.Value, error) {
	return next(context.WithoutCancel(ctx))
}

var flowMutants = []mutant{
	{Case: "flow/progress", Fault: "drops it", Out: drop("notifications/progress"), Warns: true, Says: "and none arrived"},
	{Case: "flow/once", Fault: "sends each call twice", Says: "more than once",
		Around: func(ctx context.Context, r *server.Request, next forward) (jsontext.Value, error) {
			if r.Message().Method == "tools/call" {
				_, _ = next(ctx)
			}
			return next(ctx)
		}},
	{Case: "flow/progress", Fault: "buffers each response", Revision: "2026-07-28", Warns: true, Says: "held back",
		Middleware: tamper.Corrupt(func(*http.Request, string, *httptest.ResponseRecorder) {})},
	{Case: "flow/progress", Fault: "leaves its own token in", Out: replace(`"conform-progress"`, "17"),
		Says: "a token that is not the client's"},
	{Case: "flow/progress", Fault: "strips the token", In: replace(`"progressToken"`, `"x"`), Warns: true,
		Says: "got no progress token"},
	{Case: "flow/logs", Fault: "loses one", Out: drop(`"conformStep":4`), Says: "and 4 arrived"},
	{Case: "flow/logs", Fault: "reorders them", Says: "arrived as [1 3 2 4 5]",
		Out: strings.NewReplacer(`Step":2`, `Step":3`, `Step":3`, `Step":2`).Replace},
	{Case: "flow/logs", Fault: "does not ask for them", Revision: "2026-07-28", In: replace(`/logLevel`, "/x"),
		Says: "was not asked for logs"},
	{Case: "flow/list-changes", Fault: "announces none", Out: drop("list_changed"), Says: "it did not arrive"},
	{Case: "flow/list-changes", Fault: "keeps its first list", Revision: "2026-07-28", Out: replace("mcpconformnew", "x"),
		Says: "the next lists lack the new tool"},
	{Case: "flow/resource-updates", Fault: "drops them", Out: drop("resources/updated"), Says: "it did not arrive"},
	{Case: "flow/resource-updates", Fault: "names another URI", Revision: "2026-07-28",
		Out: replace(`"uri":"conform://gateway/mcpconformplain"\}\}$`, `"uri":"up://x"}}`), Says: `names "up://x"`},
	{Case: "flow/cancellation", Fault: "works on", Around: ignoreCancellation, Warns: true, Says: "not told of the cancellation"},
	{Case: "flow/disconnect", Fault: "works on", Around: ignoreCancellation, Clings: true, Warns: true,
		Says: "not told that the client has left"},
	{Case: "flow/questions", Fault: "declares no capability", In: replace(`"elicitation":\{\},`, ""), Warns: true,
		Says: "has the capability elicitation"},
	{Case: "flow/questions", Fault: "refuses them", Says: "the upstream sent elicitation/create, and it did not arrive",
		Options: func(options *client.Options) {
			options.Relay.Answer = func(context.Context, string, jsontext.Value) (jsontext.Value, error) { return nil, errFailed }
		}},
	{Case: "flow/questions", Fault: "drops the system prompt", Out: replace(`"systemPrompt"`, `"x"`),
		Says: "in sampling/createMessage, systemPrompt"},
	{Case: "flow/questions", Fault: "drops the state of a retry", Revision: "2026-07-28", In: replace(`"requestState"`, `"x"`),
		Says: "the client answered elicitation/create, and that did not arrive"},
}
