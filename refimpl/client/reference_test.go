package client_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// reach connects to the reference server over a transport, which is named by a URL scheme or "stdio".
func reach(ctx context.Context, transport string, options client.Options) *client.Client {
	GinkgoHelper()
	if transport == "stdio" {
		return closing(client.Launch(ctx, self(), options))
	}
	address := transport + "://127.0.0.1:0"
	if transport == "unix" {
		directory := must(os.MkdirTemp("", "mcp")) // Short enough for a socket's path.
		DeferCleanup(os.RemoveAll, directory)
		address = "unix://" + filepath.Join(directory, "s")
	}
	address, options.TLS = serve(address)
	return closing(client.Dial(ctx, regexp.MustCompile(`^sse`).ReplaceAllString(address, "http"), options))
}

func answering(options client.Options) client.Options {
	options.Elicit = func(_ context.Context, form protocol.ElicitParams) (protocol.ElicitResult, error) {
		if bytes.Contains(form.RequestedSchema, []byte(`"color"`)) {
			return protocol.ElicitResult{Action: "accept", Content: jsontext.Value(`{"color":"teal"}`)}, nil
		}
		return protocol.ElicitResult{Action: "accept", Content: jsontext.Value(`{"name":"Ada"}`)}, nil
	}
	options.Sample = func(context.Context, jsontext.Value) (protocol.SamplingResult, error) {
		return protocol.SamplingResult{Role: "assistant", Model: "m",
			Content: jsontext.Value(`{"text":"Ahoy","type":"text"}`)}, nil
	}
	options.Roots = func(context.Context) ([]protocol.Root, error) { return []protocol.Root{{URI: "file:///project"}}, nil }
	return options
}

func text(result *protocol.ToolResult, err error) string {
	GinkgoHelper()
	return *must(result, err).Content[0].Text
}

const legacy, modern = protocol.Version20251125, protocol.Version20260728

var _ = DescribeTableSubtree("with the reference server", func(transport string, pinned, expected protocol.Version) {
	var c *client.Client
	var logged chan client.Notification
	BeforeEach(func(ctx SpecContext) {
		logged = make(chan client.Notification, 16)
		heard := logged
		c = reach(ctx, transport, answering(client.Options{
			Version: pinned, LogLevel: protocol.LevelInfo, OnNotification: func(n client.Notification) { heard <- n },
		}))
	})

	It("lists, reads and calls", func(ctx SpecContext) {
		Expect(c.Server()).To(And(HaveField("Version", expected), HaveField("Info.Name", "mcp-conform-reference")))
		Expect(c.ListResources(ctx)).To(ContainElement(HaveField("URI", "conform://item/130")))
		Expect(c.ListResourceTemplates(ctx)).NotTo(BeEmpty())
		Expect(c.ListPrompts(ctx)).NotTo(BeEmpty())
		Expect(must(c.ReadResource(ctx, "conform://item/130")).Contents[0].Text).To(HaveValue(Equal("130")))
		Expect(must(c.GetPrompt(ctx, "test_simple_prompt", nil)).Messages).NotTo(BeEmpty())
		query := client.CompletionQuery{Prompt: "conform_complete", Argument: "count", Value: "2"}
		Expect(must(c.Complete(ctx, query)).Completion.Values).To(HaveLen(2))
		Expect(text(c.CallTool(ctx, "conform_emit", object{"bytes": 3 << 20}))).To(HaveLen(3 << 20))
		Expect(text(c.CallTool(ctx, "conform_echo", object{"a": strings.Repeat("x", 3<<19)}))).To(HaveLen(3<<19 + 8))
		Expect(failure(c.Request(ctx, "no/such", nil))).To(beRPCError(protocol.CodeMethodNotFound))

		By("mirroring the arguments of a tool that it has not listed")
		Expect(text(c.CallTool(ctx, "conform_headers", object{"text": " é\n", "number": 7}))).To(ContainSubstring("é"))

		By("verifying a skill")
		if expected.Modern() {
			skill := must(c.ListSkills(ctx))[0]
			Expect(c.GetSkill(ctx, skill.URI)).To(HaveField("URI", skill.URI))
			Expect(c.ReadSkillFile(ctx, skill, skill.URI)).To(HavePrefix("---"))
			Expect(c.ReadSkillFile(ctx, skill, "skill://conform-sample/assets/pixel.png")).To(HavePrefix("\x89PNG"))
		}
	})

	It("delivers progress and logs, and answers questions", func(ctx SpecContext) {
		var seen []float64
		report := client.WithProgress(func(p protocol.ProgressParams) { seen = append(seen, p.Progress) })
		must(c.CallTool(ctx, "conform_progress", object{"count": 3}, report))
		Expect(seen).To(Equal([]float64{1, 2, 3}))
		must(c.CallTool(ctx, "conform_log", object{"count": 1}))
		Eventually(logged).Should(Receive(HaveField("Method", "notifications/message")))
		Expect(text(c.CallTool(ctx, "test_input_required_result_multiple_inputs", nil))).
			To(And(ContainSubstring("Ada"), ContainSubstring("Ahoy"), ContainSubstring("file:///project")))
		Expect(text(c.CallTool(ctx, "test_input_required_result_multi_round", nil))).To(ContainSubstring("teal"))
		must(c.CallTool(ctx, "test_reconnection", nil))
	})

	It("keeps concurrent calls apart", func(ctx SpecContext) {
		var group errgroup.Group
		for n := range 200 {
			group.Go(func() error {
				result, err := c.CallTool(ctx, "conform_echo", object{"n": n})
				if err == nil && string(result.StructuredContent) != fmt.Sprintf(`{"n":%d}`, n) {
					return fmt.Errorf("call %d got %s", n, result.StructuredContent)
				}
				return err
			})
		}
		Expect(group.Wait()).To(Succeed())
	})

	It("cancels a call on the server", func(ctx SpecContext) {
		state := func() string { return text(c.CallTool(ctx, "conform_status", object{"tag": "t"})) }
		sleeping, cancel := context.WithCancel(ctx)
		ended := make(chan error, 1)
		go func() { ended <- failure(c.CallTool(sleeping, "conform_sleep", object{"ms": 600000, "tag": "t"})) }()
		Eventually(state).Should(ContainSubstring("running"))
		cancel()
		Eventually(ended).Should(Receive(MatchError(context.Canceled)))
		Eventually(state).Should(ContainSubstring("cancelled"))
	})

	It("listens until it is closed", func(ctx SpecContext) {
		changes := make(chan client.Notification, 4)
		filter := protocol.Filter{ToolsListChanged: true, ResourceSubscriptions: []string{"test://watched-resource"}}
		subscription := must(c.Listen(ctx, filter, func(n client.Notification) { changes <- n }))
		Expect(subscription.Filter()).To(Equal(filter))
		must(c.CallTool(ctx, "conform_touch", object{"uri": "test://watched-resource"}))
		Eventually(changes).Should(Receive(HaveField("Method", "notifications/resources/updated")))
		must(c.CallTool(ctx, "test_trigger_tool_change", nil))
		Eventually(changes).Should(Receive(HaveField("Method", "notifications/tools/list_changed")))
		c.Close()
		Expect(subscription.Wait()).To(MatchError(client.ErrClosed))
		Expect(failure(c.ListTools(ctx))).To(MatchError(client.ErrClosed))
	})
},
	EntryDescription("over %s, asking for %q and getting %s"),
	Entry(nil, "stdio", protocol.Version(""), modern),
	Entry(nil, "stdio", legacy, legacy),
	Entry(nil, "http", protocol.Version(""), modern),
	Entry(nil, "http", legacy, legacy),
	Entry(nil, "https", modern, modern),
	Entry(nil, "sse", protocol.Version(""), legacy),
	Entry(nil, "unix", protocol.Version(""), modern),
	Entry(nil, "ws", protocol.Version(""), modern),
	Entry(nil, "wss", legacy, legacy),
	Entry(nil, "grpc", protocol.Version(""), modern),
	Entry(nil, "grpcs", modern, modern),
)

var _ = Describe("with the reference server's typed gRPC service", func() {
	// Each call is also made through the tunnel, which carries the JSON unchanged.
	var overTyped, overTunnel *client.Client
	BeforeEach(func(ctx SpecContext) {
		overTyped = reach(ctx, "grpc", answering(client.Options{TypedGRPC: true}))
		overTunnel = reach(ctx, "grpc", answering(client.Options{}))
	})

	DescribeTable("gets what the tunnel gets", func(ctx SpecContext, method, params string) {
		Expect([]byte(must(overTyped.Request(ctx, method, jsontext.Value(params))))).
			To(MatchJSON([]byte(must(overTunnel.Request(ctx, method, jsontext.Value(params))))))
	},
		Entry(nil, "tools/call", `{"name":"test_multiple_content_types"}`),
		Entry(nil, "tools/call", `{"name":"test_audio_content"}`),
		Entry(nil, "tools/call", `{"name":"test_error_handling"}`),
		Entry(nil, "tools/call", `{"name":"test_input_required_result_multiple_inputs"}`),
		Entry(nil, "tools/call", `{"name":"conform_echo","arguments":{"a":[1,null,{"b":true}]}}`),
		Entry(nil, "prompts/list", `{}`),
		Entry(nil, "prompts/get", `{"name":"test_prompt_with_arguments","arguments":{"arg1":"a","arg2":"b"}}`),
		Entry(nil, "resources/templates/list", `{}`),
		Entry(nil, "resources/read", `{"uri":"test://static-binary"}`),
		Entry(nil, "completion/complete",
			`{"ref":{"type":"ref/prompt","name":"conform_complete"},"argument":{"name":"count","value":"150"}}`),
	)

	It("lists, fills in defaults and reports errors", func(ctx SpecContext) {
		Expect(overTyped.ListTools(ctx)).To(HaveLen(len(must(overTunnel.ListTools(ctx)))))
		for _, tool := range []string{"test_elicitation_sep1034_defaults", "test_elicitation_sep1330_enums"} {
			Expect(text(overTyped.CallTool(ctx, tool, nil))).To(HaveLen(len(text(overTunnel.CallTool(ctx, tool, nil)))))
		}
		Expect(failure(overTyped.CallTool(ctx, "no_such_tool", nil))).To(beRPCError(protocol.CodeInvalidParams))
		Expect(failure(overTyped.Listen(ctx, protocol.Filter{}, nil))).To(MatchError(client.ErrUnsupported))
	})
})

var _ = Describe("with the reference server's tasks", func() {
	It("follows one through its questions, and reports one that fails", func(ctx SpecContext) {
		c := reach(ctx, "http", answering(client.Options{Tasks: true}))
		var statuses []protocol.TaskStatus
		record := client.WithTaskStatus(func(task protocol.Task) { statuses = append(statuses, task.Status) })
		Expect(text(c.CallTool(ctx, "multi_input", nil, record))).To(ContainSubstring("Ada"))
		Expect(statuses).To(ContainElements(protocol.TaskInputRequired, protocol.TaskCompleted))
		Expect(failure(c.CallTool(ctx, "protocol_error_job", nil))).To(beRPCError(protocol.CodeInternalError))
	})

	It("cancels one whose caller gives up", func(ctx SpecContext) {
		c := reach(ctx, "http", client.Options{Tasks: true})
		waiting, cancel := context.WithCancel(ctx)
		var id string
		giveUp := client.WithTaskStatus(func(task protocol.Task) { id = task.TaskID; cancel() })
		Expect(failure(c.CallTool(waiting, "slow_compute", object{"seconds": 600}, giveUp))).
			To(MatchError(context.Canceled))
		Expect(failure(c.AwaitTask(ctx, id))).To(MatchError(client.ErrTaskCancelled))
	})
})

var _ = DescribeTable("a size row fails only the call that exceeds it",
	func(ctx SpecContext, transport string, row limits.ID) {
		c := reach(ctx, transport, client.Options{Limits: limits.Values{}.WithInt(row, 50000)})
		Expect(failure(c.CallTool(ctx, "conform_emit", object{"bytes": 50000}))).To(MatchError(client.ErrTooLarge))
		Expect(text(c.CallTool(ctx, "conform_emit", object{"bytes": 49000}))).To(HaveLen(49000))
	},
	Entry(nil, "stdio", limits.StdioMaxLineBytes),
	Entry(nil, "http", limits.HTTPMaxResponseBytes),
	Entry(nil, "sse", limits.SSEMaxEventBytes),
	Entry(nil, "ws", limits.WebSocketMaxMessageBytes),
	Entry(nil, "grpc", limits.GRPCMaxMessageBytes),
)
