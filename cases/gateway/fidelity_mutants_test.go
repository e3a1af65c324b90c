package gateway_test

import (
	"context"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

var fidelityMutants = []mutant{
	{Case: "fidelity/definitions", Fault: "leaves false out", Out: replace(`"destructiveHint":false,`, ""),
		Says: "annotations.destructiveHint was sent as false and did not arrive"},
	{Case: "fidelity/definitions", Fault: "drops the definitions of a schema", Out: replace(`"\$defs"`, `"x"`),
		Says: "inputSchema.$defs was sent"},
	{Case: "fidelity/definitions", Fault: "has no size for a resource", Out: replace(`"size":7,`, ""),
		Says: "in an item of resources/list, size"},
	{Case: "fidelity/pages", Fault: "reads one page", Out: replace(`"nextCursor"`, `"x"`),
		Says: "tools/list lacks the item on the upstream's second page"},
	{Case: "fidelity/params", Fault: "drops the context of a completion", In: replace(`"context"`, `"x"`),
		Says: "in the params of completion/complete, context"},
	{Case: "fidelity/params", Fault: "leaves its prefix on a URI", In: replace(`"uri":"conform`, `"uri":"up+conform`),
		Says: "in the params of resources/read, uri"},
	{Case: "fidelity/results", Fault: "knows no audio", Out: replace(`"type":"audio"`, `"type":"text"`),
		Says: "in the result of tools/call, content[0] (audio) was sent"},
	{Case: "fidelity/results", Fault: "drops structured content", Revision: "2026-07-28",
		Out: replace(`"structuredContent"`, `"x"`), Says: "structuredContent was sent"},
	{Case: "fidelity/notifications", Fault: "drops the text of progress", Out: replace(`"message":"some message",`, ""),
		Says: "in notifications/progress, message"},
	{Case: "fidelity/tool-errors", Fault: "drops the mark", Out: replace(`,"isError":true`, ""),
		Says: "isError was sent as true and did not arrive"},
	{Case: "fidelity/errors", Fault: "makes every error internal", Out: replace(`"code":4711`, `"code":-32603`),
		Says: "code was sent as 4711 and arrived as -32603"},
	{Case: "fidelity/meta", Fault: "drops keys of requests", In: replace(`org.mcp-conform/note`, "x"),
		Says: `in the params of tools/call, _meta["org.mcp-conform/note"]`},
	{Case: "fidelity/meta", Fault: "drops keys of content", Out: replace(`\[\{"_meta"`, `[{"x"`),
		Says: "content[0]._meta"},
	{Case: "fidelity/unknown-members", Fault: "decodes into narrow types", Out: replace(`mcpConformNovelty`, "x"),
		Says: "mcpConformNovelty was sent", Warns: true},
	{Case: "fidelity/unknown-members", Fault: "refuses them", Warns: true,
		Around: func(ctx context.Context, r *server.Request, next forward) (jsontext.Value, error) {
			if mentions(r, "mcpConformNovelty") {
				return nil, errFailed
			}
			return next(ctx)
		}, Says: "with mcpConformNovelty, tools/call did not reach the upstream"},
	{Case: "fidelity/values", Fault: "drops nulls", In: replace(`"nothing":null,`, ""),
		Says: "arguments.nothing was sent as null and did not arrive"},
	{Case: "fidelity/values", Fault: "breaks characters beyond the BMP", Out: replace("😀", "??"),
		Says: "in the result of tools/call"},
	{Case: "fidelity/numbers", Fault: "reads doubles", In: replace("9007199254740993", "9.007199254740992e15"),
		Says: "arguments.aboveDouble was sent as 9007199254740993"},
	{Case: "fidelity/instructions", Fault: "has none", Out: replace(`"instructions"`, `"x"`),
		Says: "instructions was sent", Warns: true},
	{Case: "fidelity/capabilities", Fault: "offers no completions", Out: replace(`"completions":\{\},`, ""),
		Says: "capabilities.completions", Warns: true},
	{Case: "fidelity/mirrored-headers", Fault: "drops mirrored arguments",
		Options: behind(func(r *http.Request) { r.Header.Del("Mcp-Param-Region") }), Says: "no header Mcp-Param-Region"},
	{Case: "fidelity/mirrored-headers", Fault: "keeps its own name for a tool in the header",
		Options: behind(func(r *http.Request) { r.Header.Set("Mcp-Name", "up_"+r.Header.Get("Mcp-Name")) }),
		Says:    "Mcp-Name: up_mcpconformlater"},
}
