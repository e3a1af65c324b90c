package client_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/reports"
)

const callOnce = "call"

func asCommand(options *harness.Options) {
	options.Client.Contract = contract.OneShot
	options.Target.Command = append(options.Target.Command, callOnce, "{url}", "{tool}", "{arguments}")
}

// callOnce prints a result or an error, and exits with the status for it.
func (m mutant) callOnce(url, tool, arguments string, options client.Options) {
	ctx := context.Background()
	var result jsontext.Value
	connected, err := client.Dial(ctx, url, options)
	if err == nil {
		result, err = connected.Request(ctx, "tools/call", object{"name": tool, "arguments": jsontext.Value(arguments)})
		connected.Close()
	}
	if fmt.Println(chain(m.Outcomes)(string(result), nil), err); err != nil && m.Fault != exitsWithZero.Fault {
		os.Exit(1)
	}
}

var (
	exitsWithZero = mutant{Fault: "exits with 0 after an error"}

	noVersionHeader = mutant{Fault: "sends no version header, as a host or a command", At: legacy,
		HTTP: func(r *http.Request, send sendHTTP) (*http.Response, error) {
			r.Header.Del(message.HeaderVersion)
			return send(r)
		}}
	strictOnStdio = mutant{Fault: "refuses unknown members, as a host", In: when("novelty", failInstead)}
	exitsOnNoise  = mutant{Fault: "exits when a call fails, as a host", In: when("novelty", failInstead),
		ToModel: when("is_error", crash)}
	firstPageOnly = mutant{Fault: "reads one page, as a host", In: replace(`"nextCursor"`, `"ignored"`)}
	printsLatin1  = mutant{Fault: "garbles what it prints", Outcomes: replace("世", "?")}
	printsOther   = mutant{Fault: "prints nothing of a stream", HTTP: func(r *http.Request, send sendHTTP) (*http.Response, error) {
		response, err := send(r)
		if err == nil && response.Header.Get("Content-Type") == "text/event-stream" {
			os.Exit(0)
		}
		return response, err
	}}
	fewTurns = mutant{Fault: "stops after four turns", ToModel: func(line string, back func(string)) string {
		if strings.Count(line, "tool_result") == 4 {
			return crash(line, back)
		}
		return line
	}}
	shallowCall = mutant{Fault: "takes 20 levels, as a command", Limits: shallow.Limits}

	_ = register(exitsWithZero, noVersionHeader, strictOnStdio, exitsOnNoise, firstPageOnly, printsLatin1, printsOther,
		fewTurns, shallowCall)
)

func (m mutant) runAs(ctx SpecContext, as func(*harness.Options), on wire.Transport, ids ...string) reports.Target {
	GinkgoHelper()
	options := m.on(on)
	options.Revisions = []message.Revision{legacy}
	as(&options)
	var chosen []harness.Case
	for _, id := range ids {
		chosen = append(chosen, caseByID(id))
	}
	tested, err := harness.Run(ctx, options, chosen)
	Expect(err).NotTo(HaveOccurred())
	return tested
}

var _ = Describe("a case that was written for drivers", func() {
	DescribeTable("finds its fault",
		func(ctx SpecContext, m mutant, as func(*harness.Options), on wire.Transport, id, found string) {
			result := m.runAs(ctx, as, on, id).Results[0]
			Expect(string(result.Verdict) + ": " + result.Observed).To(MatchRegexp(found))
		},
		Entry("in a host's headers", noVersionHeader, asHost, wire.HTTP, "http/version-header", "^fail.*header is missing"),
		Entry("in what a host tells its model", strictOnStdio, asHost, wire.Stdio, "results/unknown-members",
			"^fail.*the model did not get the result"),
		Entry("in a host's exit", exitsOnNoise, asHost, wire.Stdio, "results/unknown-members", "^fail.*status 3"),
		Entry("in what a host lists", firstPageOnly, asHost, wire.Stdio, "paging/follows", "^warn.*1 of 3 items"),
		Entry("in a command's headers", noVersionHeader, asCommand, wire.HTTP, "http/version-header", "^fail.*is missing"),
		Entry("in what a command prints", printsOther, asCommand, wire.HTTP, "sse/plain", "^fail.*another result"),
		Entry("unless it cannot be seen", printsLatin1, asCommand, wire.HTTP, "sse/split", "^skip.*beyond ASCII"),
		Entry("unless the host has a limit on turns", fewTurns, asHost, wire.HTTP, "hostile/unknown-notification",
			"^blocked.*ends its conversation after 4 turns"),
	)

	It("measures a command's limit by its exit status", func(ctx SpecContext) {
		Expect(shallowCall.runAs(ctx, asCommand, wire.HTTP, "limits/json_max_depth/over").Limits).
			To(ConsistOf(And(HaveField("Row", string(limits.JSONMaxDepth)), HaveField("Accepted", int64(20)))))
	})

	It("judges a command that always exits with 0 by what it prints", func(ctx SpecContext) {
		results := exitsWithZero.runAs(ctx, asCommand, wire.HTTP, "results/error", "sse/crlf", "limits/json_max_depth/over").Results
		Expect(results[:2]).To(HaveEach(HaveField("Verdict", reports.Pass)))
		Expect(results[2]).To(And(HaveField("Verdict", reports.Skip), HaveField("Observed", ContainSubstring("status 0"))))
	})
})

// lightCases leave out the searches for limits, which the driver and the official contract have shown.
func lightCases() []harness.Case {
	return slices.DeleteFunc(slices.Clone(catalogue()),
		func(c harness.Case) bool { return strings.HasPrefix(c.ID, "client/limits/") })
}
