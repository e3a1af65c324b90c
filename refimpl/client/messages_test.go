package client_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

var _ = Describe("era detection", func() {
	refusing := func(code int, data string) func(*turn) { return func(t *turn) { t.refuse(code, data) } }
	peerThat := func(onProbe func(*turn)) *script {
		return &script{handle: func(t *turn) {
			switch t.Method {
			case "server/discover":
				onProbe(t)
			case "initialize":
				t.reply(initialized)
			}
		}}
	}

	DescribeTable("falls back to initialize", func(ctx SpecContext, onProbe func(*turn)) {
		Expect(closing(peerThat(onProbe).connect(ctx, client.Options{})).Server().Version).To(Equal(legacy))
	},
		Entry("after any other error", refusing(-32000, "")),
		Entry("after an empty result", func(t *turn) { t.reply(`{}`) }),
		Entry("on a new connection after a hang-up", func(t *turn) { _ = t.conn.Close() }),
		Entry("if only legacy revisions are shared",
			refusing(protocol.CodeUnsupportedVersion, `{"supported":["2099-01-01","2025-11-25"]}`)),
	)

	It("does not fall back from a server that is newer than it", func(ctx SpecContext) {
		peer := peerThat(refusing(protocol.CodeUnsupportedVersion, `{"supported":["2099-01-01"]}`))
		Expect(failure(peer.connect(ctx, client.Options{}))).To(beRPCError(protocol.CodeUnsupportedVersion))
		Expect(peer.got("initialize")).To(BeEmpty())
	})
})

var _ = Describe("a frame from the server", func() {
	nested := func(depth int) string { return strings.Repeat(`{"a":`, depth) + "0" + strings.Repeat("}", depth) }

	DescribeTable("fails no more than its own request", func(ctx SpecContext, line string, want error) {
		c := closing(greeting(func(t *turn) {
			if t.Method == "odd" {
				t.say(strings.ReplaceAll(line, "ID", string(t.ID)))
			}
			t.reply(`{}`)
		}).connect(ctx, with(limits.StdioMaxLineBytes, 100000)))
		Expect(errors.Is(failure(c.Request(ctx, "odd", nil)), want)).To(BeTrue())
		must(c.Request(ctx, "next", nil))
	},
		Entry("a banner", "Server started\r\n", nil),
		Entry("an unknown id", response("99", "7"), nil),
		Entry("at the depth limit", response("ID", nested(63)), nil),
		Entry("over the depth limit", response("ID", nested(64)), client.ErrInvalidResponse),
		Entry("cut short", `{"jsonrpc":"2.0","id":ID,"result":{"a`, client.ErrInvalidResponse),
		Entry("an unknown resultType", response("ID", `{"resultType":"later"}`), client.ErrInvalidResponse),
		Entry("a task that was not offered", response("ID", `{"resultType":"task"}`), client.ErrInvalidResponse),
		Entry("at the line limit", response("ID", `{}`)+strings.Repeat(" ", 100000-36), nil),
		Entry("over the line limit", response("ID", `{}`)+strings.Repeat(" ", 100001-36), client.ErrTooLarge),
		Entry("long, with its id last", `{"result":{"id":0,"a":"\"}`+strings.Repeat("x", 1<<20)+`"},"id":ID}`,
			client.ErrTooLarge),
		Entry("a long request with the same id", `{"id":ID,"params":"`+strings.Repeat("x", 1<<20)+`","method":"m"}`, nil),
	)

	It("fails and cancels a request before its line ends, and logs nothing of it", func(ctx SpecContext) {
		peer := greeting(func(t *turn) {
			_, _ = io.WriteString(t.conn, `{"id":`+string(t.ID)+`,"result":"`+strings.Repeat("secret", 1<<16))
		})
		output, options := gbytes.NewBuffer(), with(limits.StdioMaxLineBytes, 1000)
		options.Logger = slog.New(slog.NewTextHandler(output, nil))
		Expect(failure(closing(peer.connect(ctx, options)).Request(ctx, "m", nil))).To(MatchError(client.ErrTooLarge))
		Eventually(peer.got).WithArguments("notifications/cancelled").Should(HaveLen(1))
		Expect(string(output.Contents())).To(And(ContainSubstring("stdio.max_line_bytes"), Not(ContainSubstring("secret"))))
	})
})

var _ = Describe("a call", func() {
	It("sends nothing with a _meta key that the client owns, or for a capability that a legacy server lacks",
		func(ctx SpecContext) {
			peer := greeting(func(t *turn) { t.reply(`{}`) })
			c := closing(peer.connect(ctx, client.Options{Version: legacy}))
			Expect(failure(c.Request(ctx, "m", object{"_meta": object{"progressToken": 1}}))).
				To(MatchError(client.ErrInvalidRequest))
			Expect(failure(c.ListPrompts(ctx))).To(MatchError(client.ErrUnsupported))
			must(c.Request(ctx, "m", nil, client.WithMeta(map[string]jsontext.Value{"com.example/a": jsontext.Value("1")})))
			Expect(peer.got("m")).To(ConsistOf(HaveField("Params", BeEquivalentTo(`{"_meta":{"com.example/a":1}}`))))
		})

	It("follows an empty cursor, and stops at max_auto_pages", func(ctx SpecContext) {
		peer := greeting(func(t *turn) { t.reply(`{"tools":[{"name":7},{"name":"t","inputSchema":{}}],"nextCursor":""}`) })
		tools, err := closing(peer.connect(ctx, client.Options{})).ListTools(ctx)
		Expect(err).To(MatchError(client.ErrTooManyPages))
		Expect(tools).To(HaveLen(64))
		Expect(peer.got("tools/list")[63].Params).To(ContainSubstring(`"cursor":""`))
	})

	It("echoes request state, and stops at mrtr_max_rounds_client", func(ctx SpecContext) {
		peer := greeting(func(t *turn) { t.reply(`{"resultType":"input_required","requestState":""}`) })
		Expect(failure(closing(peer.connect(ctx, client.Options{})).CallTool(ctx, "t", nil))).
			To(MatchError(client.ErrTooManyRounds))
		Expect(peer.got("tools/call")).To(HaveLen(11))
		Expect(peer.got("tools/call")[1].Params).To(ContainSubstring(`"requestState":""`))
	})

	DescribeTable("holds a result to the tool's output schema",
		func(ctx SpecContext, outputSchema, rest string, want error) {
			c := closing(greeting(func(t *turn) {
				t.reply(`{"tools":[{"name":"t","inputSchema":{},"outputSchema":` + outputSchema +
					`}],"content":[]` + rest + `}`)
			}).connect(ctx, client.Options{}))
			Expect(c.ListTools(ctx)).To(HaveLen(1))
			Expect(errors.Is(failure(c.CallTool(ctx, "t", nil)), want)).To(BeTrue())
		},
		Entry("fitting", `{"required":["a"]}`, `,"structuredContent":{"a":1}`, nil),
		Entry("an error", `{"required":["a"]}`, `,"isError":true`, nil),
		Entry("not fitting", `{"required":["a"]}`, `,"structuredContent":{}`, client.ErrInvalidResponse),
		Entry("absent", `{}`, ``, client.ErrInvalidResponse),
		Entry("an endless reference", `{"$ref":"#"}`, `,"structuredContent":{}`, client.ErrInvalidResponse),
	)
})

var _ = DescribeTableSubtree("a question from the server", func(method, params, answer string, code int) {
	options := answering(client.Options{ElicitURLs: true, SamplingTools: true})

	It("in a modern result", func(ctx SpecContext) {
		peer := greeting(func(t *turn) {
			if bytes.Contains(t.Params, []byte("inputResponses")) {
				t.reply(noContent)
			} else {
				t.reply(`{"resultType":"input_required","inputRequests":{"k":{"method":"` + method + `","params":` +
					params + `}}}`)
			}
		})
		_, err := closing(peer.connect(ctx, options)).CallTool(ctx, "t", nil)
		if code != 0 {
			Expect(err).To(MatchError(client.ErrInputRefused))
			Expect(peer.got("tools/call")).To(HaveLen(1))
		} else {
			Expect(peer.got("tools/call")[1].Params).
				To(And(ContainSubstring(answer), Not(ContainSubstring("requestState"))))
		}
	})

	It("in a legacy request", func(ctx SpecContext) {
		peer := greeting(func(t *turn) {
			t.say(`{"jsonrpc":"2.0","id":9007199254740993,"method":"` + method + `","params":` + params + `}`)
			t.reply(noContent)
		})
		pinned := options
		pinned.Version = legacy
		must(closing(peer.connect(ctx, pinned)).CallTool(ctx, "t", nil))
		Eventually(peer.got).WithArguments("").Should(ConsistOf(And(
			HaveField("ID", BeEquivalentTo("9007199254740993")),
			Or(HaveField("Result", And(Not(BeEmpty()), BeEquivalentTo(answer))),
				HaveField("Error", And(Not(BeNil()), HaveField("Code", code)))),
		)))
	})
},
	Entry("a form with a default", elicit, `{"message":"","requestedSchema":{"properties":{"n":{"default":3}}}}`,
		`{"action":"accept","content":{"n":3,"name":"Ada"}}`, 0),
	Entry("a form that the answer does not fit", elicit, `{"message":"","requestedSchema":{"required":["n"]}}`, "",
		protocol.CodeInternalError),
	Entry("a URL", elicit, `{"message":"","mode":"url","url":"https://example.invalid/"}`, `{"action":"accept"}`, 0),
	Entry("a relative URL", elicit, `{"message":"","mode":"url","url":"/login"}`, "", protocol.CodeInvalidParams),
	Entry("a script URL", elicit, `{"message":"","mode":"url","url":"javascript://a/%0aalert(1)"}`, "",
		protocol.CodeInvalidParams),
	Entry("a tool use with its result", sample, conversation(`{"type":"tool_result","toolUseId":"u"}`),
		`{"role":"assistant","content":{"text":"Ahoy","type":"text"},"model":"m"}`, 0),
	Entry("a tool use without one", sample, conversation(`{"type":"text"}`), "", protocol.CodeInvalidParams),
	Entry("a tool result among other content", sample,
		conversation(`[{"type":"tool_result","toolUseId":"u"},{"type":"text"}]`), "", protocol.CodeInvalidParams),
	Entry("an unknown method", "no/such", `{}`, "", protocol.CodeMethodNotFound),
)

const elicit, sample = "elicitation/create", "sampling/createMessage"

func conversation(last string) string {
	return `{"maxTokens":1,"messages":[{"role":"assistant","content":{"type":"tool_use","id":"u"}},{"role":"user","content":` + last + `}]}`
}

var _ = Describe("a skill", func() {
	const uri, file = "skill://s/SKILL.md", "---\nname: s\ndescription: d\nsince: 2026-01-02\n---\nBody"
	entry := func(content string, extra ...protocol.SkillFile) protocol.Skill {
		files := append(extra, protocol.SkillFile{URI: uri, Size: int64(len(content)),
			Digest: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content)))})
		return protocol.Skill{URI: uri,
			Frontmatter: jsontext.Value(`{"since":"2026-01-02","description":"d","name":"s"}`),
			Resources:   must(json.Marshal(files))}
	}
	others := func(count int, size int64, directory string) (files []protocol.SkillFile) {
		for i := range count {
			files = append(files, protocol.SkillFile{URI: fmt.Sprint("skill://s/", directory, i), Size: size,
				Digest: "sha256:" + strings.Repeat("0", 64)})
		}
		return files
	}
	const room = 16<<20 - int64(len(file))
	renamed := strings.Replace(file, "d\n", "e\n", 1)

	DescribeTable("is read only if it agrees with its entry",
		func(ctx SpecContext, served, promised string, extra []protocol.SkillFile, want error) {
			peer := greeting(func(t *turn) { t.reply(fmt.Sprintf(`{"contents":[{"uri":%q,"text":%q}]}`, uri, served)) })
			c := closing(peer.connect(ctx, with(limits.SkillsMaxFiles, 1)))
			Expect(errors.Is(failure(c.ReadSkillFile(ctx, entry(promised, extra...), uri)), want)).To(BeTrue())
			Expect(failure(c.ReadSkillFile(ctx, entry(promised), "skill://s/unlisted"))).
				To(MatchError(client.ErrUnverified))
		},
		Entry("the most files", file, file, others(511, 0, ""), nil),
		Entry("one file more", file, file, others(512, 0, ""), client.ErrTooLarge),
		Entry("the most bytes", file, file, others(1, room, ""), nil),
		Entry("one byte more", file, file, others(1, room+1, ""), client.ErrTooLarge),
		Entry("a file outside it", file, file, others(1, 0, "%2e%2e/"), client.ErrInvalidResponse),
		Entry("another size", file+"!", file, nil, client.ErrUnverified),
		Entry("another digest", file+"!", file+"?", nil, client.ErrUnverified),
		Entry("other front matter", renamed, renamed, nil, client.ErrUnverified),
	)
})
