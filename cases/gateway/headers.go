package gateway

import (
	"fmt"
	"net/http"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/gateway"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	streamableHTTP = "basic/transports/streamable-http"
	regionHeader   = "Mcp-Param-Region"
)

var headerCases = []harness.Case{
	{
		ID:    "fidelity/mirrored-headers",
		Title: "The mirrored headers that reach the upstream agree with the body",
		Clause: &harness.Clause{Level: harness.Must, Where: streamableHTTP + "#client-behavior",
			Text: "A client repeats the method, the name and each marked argument of a call in headers."},
		Fix:   "set Mcp-Method, Mcp-Name and Mcp-Param-* from the body that is passed on, after any renaming",
		Needs: needs{Since: message.V20260728},
		Run: func(t *harness.T) {
			if !mirrorsBehind(t) {
				t.Skip("needs an upstream on Streamable HTTP at 2026-07-28; use {upstream-url}")
			}
			client, name := t.Open(), find(t, t.Open(), gateway.Tools, gateway.Later).Get("name")
			if !name.Exists() {
				t.Skip("the tool with a mirrored argument is not listed; see gateway/fidelity/pages")
			}
			request := client.Tool(name.Text(), object{"region": "eu-west"})
			if client.MirrorsHeaders() {
				request.WithHeader(regionHeader, "eu-west")
			}
			strict := checkHeaders(t)
			reply := client.Do(request)
			if strict.last == nil {
				t.Block("the call did not reach the upstream: it got %s", reply)
			}
			t.Expect(disagreement(strict.last)).Citing(strict.last.Message).To(BeEmpty(), "%s", disagreement(strict.last))
			t.Observe("each header agreed with the body")
		},
	},
	{
		ID:    "isolation/header-mismatch",
		Title: "A call whose headers name something else than its body is refused",
		Clause: &harness.Clause{Level: harness.Must, Where: streamableHTTP + "#server-validation",
			Text: "Whoever reads the body refuses a request whose mirrored headers differ from it."},
		Fix:   "compare Mcp-Method, Mcp-Name and Mcp-Param-* with the body before passing it on, and answer 400 with -32020",
		Needs: needs{Transports: common.OnHTTP, Since: message.V20260728},
		Run: func(t *harness.T) {
			client := t.Open()
			lies := [][2]string{{message.HeaderMethod, "tools/list"}, {message.HeaderName, "another_tool"}}
			mirroring := find(t, client, gateway.Tools, gateway.Later)
			if mirroring.Get("inputSchema", "properties", "region", "x-mcp-header").Exists() {
				lies = append(lies, [2]string{regionHeader, "us-east"})
			}
			t.EachInput(len(lies), func(i int) {
				name, request := lies[i][0], note(t, client, "mismatch")
				if name == regionHeader {
					request = client.Tool(mirroring.Get("name").Text(), object{"region": "eu-west"})
				}
				t.Sent("a call with a header %s that differs from its body", name)
				strict := checkHeaders(t)
				t.Expect(client.Try(request.WithHeader(name, lies[i][1]))).NotTo(BeToolSuccess(), "the upstream ran the tool")
				// A gateway that does not know a mirrored argument has to pass it on.
				if strict.last != nil && name != regionHeader {
					t.Prefer(disagreement(strict.last)).To(BeEmpty(), "it was passed on, and only the upstream refused it")
				}
			})
		},
	},
}

func mirrorsBehind(t *harness.T) bool {
	return t.Gateway().Upstream.Transport() == wire.HTTP && t.Gateway().Behind.Modern()
}

// strictUpstream refuses a call whose headers disagree with its body, as a server must.
type strictUpstream struct{ last *gateway.Request }

func checkHeaders(t *harness.T) *strictUpstream {
	strict := &strictUpstream{}
	t.Gateway().Upstream.On("tools/call", func(r *gateway.Request) {
		if strict.last = r; disagreement(r) == "" {
			r.Serve()
			return
		}
		r.Head(http.StatusBadRequest, "application/json")
		r.Fail(object{"code": message.HeaderMismatch, "message": "Header mismatch"})
	})
	return strict
}

// disagreement names the first mirrored header that differs from the body, or returns "".
func disagreement(r *gateway.Request) string {
	if r.Verb == "" || !r.Revision.Modern() || r.Link.Shared {
		return ""
	}
	for _, pair := range [][2]string{
		{message.HeaderVersion, r.Params.Get("_meta", message.MetaVersion).Text()}, {message.HeaderMethod, r.Method},
		{message.HeaderName, r.Params.Get("name").Text()}, {regionHeader, r.Params.Get("arguments", "region").Text()},
	} {
		switch value := r.Header.Get(pair[0]); value {
		case pair[1], asclient.EncodedHeaderValue(pair[1]):
		case "":
			return fmt.Sprintf("the upstream got no header %s, though the body has %.80q", pair[0], pair[1])
		default:
			return fmt.Sprintf("the upstream got %s: %.80s, though the body has %.80q", pair[0], value, pair[1])
		}
	}
	return ""
}
