package server_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

func toolOf(name, inputSchema string, run func() (protocol.ToolResult, error)) server.Tool {
	return server.Tool{
		Tool:    protocol.Tool{Name: name, InputSchema: jsontext.Value(inputSchema)},
		Handler: func(context.Context, *server.Request, jsontext.Value) (protocol.ToolResult, error) { return run() },
	}
}

func succeed() (protocol.ToolResult, error) { return server.TextResult("ok"), nil }

var _ = Describe("Server", func() {
	var srv *server.Server
	call := func(request string) message { return callAs(Default, srv, "alice", request) }

	Describe("with features of the application", func() {
		BeforeEach(func() { srv = server.New(server.Options{Limits: defaults.WithInt(limits.PageSize, 2)}) })

		It("offers only what was added", func() {
			Expect(srv.AddTool(toolOf("a", `{"type":"object"}`, succeed))).To(Succeed())
			Expect(call(modern(1, "server/discover", "")).Result["capabilities"]).
				To(And(HaveKey("tools"), Not(HaveKey("prompts")), Not(HaveKey("extensions"))))
			Expect(call(modern(2, "prompts/list", "")).Error.Code).To(Equal(-32601))
		})

		It("keeps a cursor valid while the list changes", func() {
			for _, name := range []string{"a", "b", "c", "d"} {
				Expect(srv.AddTool(toolOf(name, `{"type":"object"}`, succeed))).To(Succeed())
			}
			cursor := fmt.Sprintf(`"cursor":%q`, call(modern(1, "tools/list", "")).Result["nextCursor"])
			Expect(srv.RemoveTool("b")).To(BeTrue())
			second := call(modern(2, "tools/list", cursor)).Result
			Expect(second["tools"]).To(HaveExactElements(HaveKeyWithValue("name", "c"), HaveKeyWithValue("name", "d")))
			Expect(second).NotTo(HaveKey("nextCursor"))
		})

		It("contains a panic, and a result that breaks its schema", func() {
			promising := toolOf("promising", `{"type":"object"}`, succeed)
			promising.OutputSchema = jsontext.Value(`{"type":"object"}`)
			Expect(srv.AddTool(promising)).To(Succeed())
			Expect(srv.AddTool(toolOf("panicking", `{"type":"object"}`,
				func() (protocol.ToolResult, error) { panic(errors.New("boom")) }))).To(Succeed())
			Expect(call(toolCall(1, "promising", `{}`)).Error.Code).To(Equal(-32603))
			Expect(call(toolCall(2, "panicking", `{}`)).Error.Code).To(Equal(-32603))
		})

		DescribeTable("refuses an x-mcp-header that clients would", func(properties, reason string) {
			Expect(srv.AddTool(toolOf("t", `{"type":"object","properties":`+properties+`}`, succeed))).
				To(MatchError(ContainSubstring(reason)))
		},
			Entry("with a line break", `{"a":{"type":"string","x-mcp-header":"A\nB"}}`, "token"),
			Entry("on a number", `{"a":{"type":"number","x-mcp-header":"A"}}`, "integer"),
			Entry("under items", `{"a":{"items":{"properties":{"b":{"type":"string","x-mcp-header":"B"}}}}}`, "reached"),
			Entry("under a dependency named like a keyword",
				`{"a":{"dependencies":{"default":{"type":"string","x-mcp-header":"B"}}}}`, "reached"),
			Entry("twice", `{"a":{"type":"string","x-mcp-header":"A"},"b":{"type":"string","x-mcp-header":"a"}}`, "twice"),
		)

		DescribeTable("lists the front matter of a skill as it is written", func(manifest, description string) {
			Expect(srv.AddSkill(server.Skill{Name: "s", Files: map[string][]byte{"SKILL.md": []byte(manifest)}})).
				To(Succeed())
			Expect(call(modern(1, "skills/get", `"uri":"skill://s/SKILL.md"`)).Result["skill"]).To(
				HaveKeyWithValue("frontmatter", map[string]any{"name": "s", "description": description}))
		},
			Entry("with a date", "---\nname: s\ndescription: 2026-01-02\n---\n", "2026-01-02"),
			Entry("with a block at its end", "---\nname: s\ndescription: |\n  d\n---\n", "d\n"),
			Entry("with a byte order mark, CRLF and a blank after a fence",
				"\uFEFF--- \r\nname: s\r\ndescription: |\r\n  d\r\n---", "d\n"),
		)

		DescribeTable("refuses a skill", func(file, manifest, reason string) {
			files := map[string][]byte{"SKILL.md": []byte(manifest), "docs/a": nil, file: nil}
			Expect(srv.AddSkill(server.Skill{Name: "s", Files: files})).To(MatchError(ContainSubstring(reason)))
		},
			Entry("that leaves its directory", "../x", "---\nname: s\ndescription: d\n---\n", "inside the skill"),
			Entry("with a file under a file", "docs", "---\nname: s\ndescription: d\n---\n", "both a file and a directory"),
			Entry("of another name", "x", "---\nname: t\ndescription: d\n---\n", "skill's name"),
			Entry("without front matter", "x", "# s\n", "front matter"),
		)
	})

	Describe("among principals", func() {
		BeforeEach(func() { srv = withFixtures(Default, defaults) })

		It("carries answers from round to round, for the same principal and arguments only", func() {
			round := func(state any, arguments, responses string) string {
				return modern(1, "tools/call",
					fmt.Sprintf(
						`"name":"test_input_required_result_multi_round","arguments":%s,"requestState":%q,"inputResponses":%s`, arguments, state, responses))
			}
			first := call(toolCall(1, "test_input_required_result_multi_round", `{}`)).Result["requestState"]
			second := call(round(first, `{}`,
				`{"step1":{"action":"accept","content":{"name":"Ada"}}}`)).Result["requestState"]
			last := `{"step1":{"action":"accept","content":{"name":"Eve"}},"step2":{"action":"decline"}}`
			Expect(callAs(Default, srv, "bob", round(second, `{}`, last)).Error.Code).To(Equal(-32602))
			Expect(call(round(second, `{"a":1}`, last)).Error.Code).To(Equal(-32602))
			Expect(call(round(second, `{}`, last)).Result["content"]).
				To(ContainElement(HaveKeyWithValue("text", ContainSubstring("Ada"))))
		})

		It("hides a task from all but its owner", func() {
			named := fmt.Sprintf(`"taskId":%q`, call(toolCall(1, "confirm_delete", `{}`)).Result["taskId"])
			Expect(callAs(Default, srv, "bob", modern(2, "tasks/cancel", named)).Error.Code).To(Equal(-32602))
			Expect(call(modern(3, "tasks/cancel", named)).Result).To(HaveKeyWithValue("resultType", "complete"))
			Expect(call(modern(4, "tasks/get", named)).Result).To(HaveKeyWithValue("status", "cancelled"))
		})

		It("gives each a bucket, and charges nothing for an unknown tool", func() {
			srv = withFixtures(Default,
				defaults.WithRate(limits.RateLimitsToolCalls, limits.Rate{Count: 1, Period: time.Hour, Burst: 1}))
			Expect(call(toolCall(1, "unknown", `{}`)).Error.Code).To(Equal(-32602))
			Expect(call(toolCall(2, "conform_emit", `{}`)).Result).To(HaveKeyWithValue("isError", true))
			Expect(call(toolCall(3, "conform_echo", `{}`)).Error.Data).To(HaveKeyWithValue("limit", "caller"))
			Expect(callAs(Default, srv, "bob", toolCall(4, "conform_echo", `{}`)).Result).To(HaveKey("content"))
		})

		It("refuses tasks once their requests fill the store", func() {
			large := toolCall(1, "confirm_delete", `{"pad":"`+strings.Repeat("x", 22<<20)+`"}`)
			Expect(call(large).Result).To(HaveKey("taskId"))
			Expect(call(large).Result).To(HaveKey("taskId"))
			Expect(call(large).Error.Code).To(Equal(-32603))
		})

		DescribeTable("registers a skill exactly up to its limits", func(files, bytes int, refused bool) {
			srv = withFixtures(Default, defaults.WithInt(limits.SkillsMaxFiles, 4).WithInt(limits.SkillsMaxBytes, 1000))
			result := call(toolCall(1, "conform_register_skill",
				fmt.Sprintf(`{"name":"s","files":%d,"bytes":%d}`, files, bytes))).Result
			Expect(result["isError"] != nil).To(Equal(refused))
			Expect(call(modern(2, "skills/get", `"uri":"skill://s/SKILL.md"`)).Result == nil).To(Equal(refused))
		}, Entry(nil, 4, 1000, false), Entry(nil, 5, 1000, true), Entry(nil, 4, 1001, true))
	})
})
