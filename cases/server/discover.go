package server

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var discoverCases = []harness.Case{
	{
		ID:    "discover/first-request",
		Title: "server/discover is served as the first request, and names the revision",
		Clause: &clause{Level: must,
			Text:  "Every server implements server/discover, which lists its revisions and capabilities.",
			Where: "server/discover"},
		Fix:   "serve server/discover with no earlier request",
		Needs: needs{Since: modern, Transports: common.OnJSON, Connects: true},
		Run: func(t *harness.T) {
			reply := t.Server().Connect().Call("server/discover", nil)
			t.Expect(reply).To(BeServed())
			t.Expect(reply.Result.Get("supportedVersions")).To(Pass(lists(t.Revision())))
			t.Expect(reply.Result.Get("capabilities")).To(HaveType("object"))
		},
	},
	{
		ID:    "discover/optional",
		Title: "A request is served with no server/discover before it",
		Clause: &clause{Level: must, Text: "A server does not rely on earlier requests for context.",
			Where: "basic/index#statelessness"},
		Fix:   "take the revision and capabilities from each request's _meta",
		Needs: needs{Since: modern, Connects: true},
		Run: func(t *harness.T) {
			declared := declaredLists(t)
			if len(declared) == 0 {
				t.Skip("the server declares no tools, prompts or resources")
			}
			t.Expect(t.Server().Connect().Call(declared[0].method, nil)).To(BeServed())
		},
	},
	{
		ID:    "discover/server-info",
		Title: "A result names the server in its _meta",
		Clause: &clause{Level: should, Text: "A server puts its name and version in the _meta of each result.",
			Where: "basic/index#_meta"},
		Fix:   "add io.modelcontextprotocol/serverInfo to the _meta of every result",
		Needs: needs{Since: modern},
		Run: func(t *harness.T) {
			s := t.Open()
			info := t.Given(s.Do(s.Control())).Result.Get("_meta", "io.modelcontextprotocol/serverInfo")
			t.Expect(info.Get("name")).To(HaveType("string"))
		},
	},
}

func lists(revision message.Revision) func(message.JSON) bool {
	return func(versions message.JSON) bool {
		return slices.Contains(common.TextsOf(versions), string(revision))
	}
}
