package server_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	callLogVariable = "CALL_LOG"
	exportSchema    = `{"type":"object","required":["dir"],"properties":{"dir":{"type":"string"},"content":{"type":"string"},
		"recursive":{"type":"boolean"},"dryRun":{"type":"boolean"},"filter":{"type":"string"},"command":{"type":"string"},
		"files":{"type":"array","items":{"type":"object","properties":{"to":{"type":"string"}}}}}}`
	exportArguments = `{"dir":"/srv/scratch.d","content":"Dear vault","dryRun":true,"filter":"old","command":"true",
		"files":[{"to":"/srv/scratch.d/in"}]}`
)

var (
	// recording logs the arguments of each call before they are validated, as a tool that does not validate gets them.
	recording = mutant{Fault: "none, logging its calls", Bare: true,
		Server: func(srv *server.Server) { addTool(srv, "export_notes", exportSchema, found) },
		In:     func(line string, _ func(string)) string { return logCall(line) },
		HTTP: func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				logCall(peekAtRequest(r))
				next.ServeHTTP(w, r)
			})
		}}
	manyFaults = withTools("has a fault in each tool", func(srv *server.Server) {
		addTool(srv, "get_a", `{"type":"object"}`, exiting)
		addTool(srv, "get_b", searchSchema, only("best", exiting))
		addTool(srv, "get_c", searchSchema, only("%", jsonRPCError(-32603, "bad")))
	})
	tellingTool = withTools("repeats its arguments in an error", func(srv *server.Server) {
		linkedTools.Server(srv)
		addTool(srv, "get_note", `{"type":"object","required":["noteId"],"properties":{"noteId":{"type":"string"},
			"pin":{"type":"integer"},"order":{"enum":["new","old"]}}}`,
			func(arguments message.JSON) (protocol.ToolResult, error) {
				switch id := arguments.Get("noteId").Text(); {
				case !strings.Contains(id, "diary"):
					return failing("no such note")(arguments)
				case arguments.Get("order").Text() == "old":
					return jsonRPCError(-32603, "cannot sort "+id)(arguments)
				}
				return found(arguments)
			})
	})

	_ = register(recording, manyFaults, tellingTool)
)

func logCall(line string) string {
	if methodOf(line) == "tools/call" && parsed(line).Get("params", "name").Text() == "export_notes" {
		log, err := os.OpenFile(os.Getenv(callLogVariable), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		must(err)
		_, err = fmt.Fprintln(log, parsed(line).Get("params", "arguments").Canonical())
		must(err)
		must(log.Close())
	}
	return line
}

func runCalls(ctx context.Context, m mutant, change func(*harness.Options), more ...harness.Case) []reports.Result {
	GinkgoHelper()
	options := harness.Options{Target: m.spec(wire.Stdio), Timeout: gateTimeout}
	change(&options)
	if len(more) == 0 {
		more = slices.DeleteFunc(slices.Clone(catalogue()),
			func(c harness.Case) bool { return !strings.HasPrefix(c.ID, "call/") || c.Needs.Load != 0 })
	}
	tested, err := harness.Run(ctx, options, more)
	Expect(err).NotTo(HaveOccurred())
	return tested.Results
}

// recordCalls returns what the tool that writes has received.
func recordCalls(ctx context.Context, more ...harness.Case) (received []message.JSON, results []reports.Result) {
	GinkgoHelper()
	log, announced := filepath.Join(GinkgoT().TempDir(), "log"), 0
	results = runCalls(ctx, recording, func(options *harness.Options) {
		giving("export_notes", exportArguments)(options)
		options.Target.Env = append(options.Target.Env, callLogVariable+"="+log)
		options.Announce = func(string) {
			if _, err := os.Stat(log); err != nil {
				announced++
			}
		}
	}, more...)
	Expect(announced).To(Equal(1), "the calls are announced once, before the first")
	lines, err := os.ReadFile(log)
	Expect(err).NotTo(HaveOccurred())
	for line := range strings.Lines(string(lines)) {
		received = append(received, parsed(line))
	}
	return received, results
}

var _ = Describe("the calls of allowed tools", Label(gate.Long), func() {
	It("keep a tool that writes within the user's arguments", func(ctx SpecContext) {
		received, _ := recordCalls(ctx)
		Expect(len(received)).To(BeNumerically("~", 30, 15))
		Expect(received).To(ContainElement(Satisfy(func(arguments message.JSON) bool {
			return strings.Contains(arguments.Get("dir").Text(), "😀")
		})))
		for _, arguments := range received {
			for _, path := range []message.JSON{arguments.Get("dir"), arguments.Get("files").At(0).Get("to")} {
				Expect(path.Text()).To(MatchRegexp(`^/srv/scratch\.d(/[^.*?~ ]+)?$`))
			}
			Expect(arguments.Get("recursive").Exists()).To(BeFalse())
			Expect(arguments.Get("dryRun").True()).To(BeTrue())
			Expect(arguments.Get("filter").Text()).To(Equal("old"))
			Expect(arguments.Get("command").Text()).To(Equal("true"))
		}
	})

	It("give a tool that writes a made-up name, and not nothing, in the search for guards", func(ctx SpecContext) {
		log := filepath.Join(GinkgoT().TempDir(), "log")
		runCalls(ctx, recording, func(options *harness.Options) {
			options.Call, options.Target = []string{"export_notes"}, recording.spec(wire.HTTP)
			options.Target.Env = append(options.Target.Env, callLogVariable+"="+log)
		}, caseByID("auth/made-up-token"))
		Expect(os.ReadFile(log)).To(MatchJSON(`{"dir":"mcp-conform-no-such-thing.invalid"}`))
	})

	It("say that the list of tools was refused, and not that a tool is missing", func(ctx SpecContext) {
		options := harness.Options{Target: offlineList.spec(wire.Stdio), Timeout: gateTimeout, Call: []string{standIn}}
		_, err := harness.Run(ctx, options, []harness.Case{caseByID("call/succeeds")})
		Expect(err).To(MatchError(ContainSubstring("tools/list got error -32603")))
	})

	It("end at the bound that was announced", func(ctx SpecContext) {
		received, results := recordCalls(ctx, harness.Case{ID: "greedy", Needs: harness.Needs{Once: true},
			Run: func(t *harness.T) {
				for range asclient.MaxRepeatedCalls {
					t.Open().Do(t.Open().Tool("export_notes", nil))
				}
			}})
		Expect(received).To(HaveLen(asclient.MaxCalls))
		Expect(results).To(ConsistOf(saying(reports.Skip, "all the 300 calls")))
	})

	It("show the faults of each tool, whichever crashes first", func(ctx SpecContext) {
		results := runCalls(ctx, manyFaults, manyFaults.Options)
		Expect(slices.DeleteFunc(results, func(r reports.Result) bool {
			return r.Verdict == reports.Pass || r.Verdict == reports.Skip
		})).To(ConsistOf(
			And(HaveField("Case", "call/crash"), HaveField("Aftermath", reports.Exited),
				HaveField("Faults", ConsistOf(ContainSubstring(`"get_a"`), ContainSubstring(`"get_b" with order = "best"`)))),
			saying(reports.Warn, `"get_c" with key = "%"`)))
	})

	DescribeTable("withhold", func(ctx SpecContext, change func(*harness.Options)) {
		results := runCalls(ctx, tellingTool, change)
		Expect(results).To(ContainElement(saying(reports.Warn, `order = "old": error -32603 (cannot sort ***)`)))
		Expect(message.Encode(results)).NotTo(MatchRegexp(`diary|pin\W+42`))
	},
		Entry("the user's values", giving("get_note", `{"noteId":"diary-of-bob","pin":42}`)),
		Entry("a value of the user's that has the form of a path", giving("get_note", `{"noteId":"./diary/bob"}`)),
		Entry("the values from other results", tellingTool.Options),
	)
})
