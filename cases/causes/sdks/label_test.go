package sdks_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/causes"
	"github.com/mcp-conform/mcp-conform/cases/causes/sdks"
	"github.com/mcp-conform/mcp-conform/reports"
)

var _ = Describe("labels", func() {
	served := func(id string, faults ...string) reports.Result {
		return found(id, reports.Served, "a result", faults...)
	}
	exit := func(id string) reports.Result { return found(id, reports.Exit, "the process exited with status 1") }
	anyOrigin := served("http/foreign-origin", "a result", "a result; the input was a", "a result; the input was b")
	undeclaredLog := found("traffic/undeclared-logs", "", "a log message came, and the capability logging is not declared")
	cause := func(sdk string, layer reports.Layer, fix string) OmegaMatcher {
		return And(HaveField("SDK", sdk), HaveField("Layer", layer), HaveField("Fix", MatchRegexp(fix)))
	}

	DescribeTable("go by the stock server",
		func(sdk, transport string, want OmegaMatcher, results ...reports.Result) {
			Expect(onlyCause(like(sdk, transport, results...))).To(want)
		},
		Entry("a shared fault with no setting", python, "stdio",
			cause(python, reports.Protocol, "^this is for the SDK to fix: .+"), undeclaredLog),
		Entry("a shared fault with a setting", mcpGo, "http", cause(mcpGo, reports.Protocol, "WithStateful"),
			served("sessions/ended")),
		Entry("a shared fault of the deployment", goSDK, "http",
			cause(goSDK, reports.Deployment, "NewCrossOriginProtection"), anyOrigin),
		Entry("the same fault in a feature that the stock server lacks", goSDK, "stdio",
			HaveField("SDK", goSDK), exit("malformed/not-json"), exit("values/huge-numbers")),
		Entry("a fault that a later release has fixed", typescript1, "http",
			cause("", reports.Deployment, `1\.30\.1`), found("http/endless-body", reports.NoBound, "no bound found: served")),
		Entry("another SDK's fault", typescript1, "stdio", HaveField("SDK", ""), undeclaredLog),
		Entry("a check of Origin that the author got wrong", goSDK, "http", HaveField("SDK", ""),
			served("http/foreign-origin")),
		Entry("an error in the author's words", typescript1, "stdio", cause("", reports.Protocol, "^answer"),
			found("resources/not-found-legacy", "", "error -32602 (No such file)")),
		Entry("a tool error in the author's words", typescript1, "stdio", HaveField("SDK", ""),
			found("tools/unknown", reports.Served, `a tool error; the result was {"text":"Unknown"}`, "a tool error")),
		Entry("a tool error in a report that does not quote it", typescript1, "stdio", HaveField("SDK", typescript1),
			found("tools/unknown", "", "a tool error")),
		Entry("a fault where the stock server passes, beside a shared one", goSDK, "stdio", HaveField("SDK", ""),
			exit("malformed/not-json"), exit("ids/null")),
		Entry("a fault of the SDK's own test server", goSDK, "stdio", cause("", reports.Application, "^the general fix$"),
			found("traffic/shapes", "", "in the params of notifications/progress, progressToken: want a string, got null")),
	)

	It("change no result, severity or exit code", func() {
		report := func(finish func(*reports.Target) *reports.Target, failOn reports.Severity) *reports.Report {
			target := like(goSDK, "http", anyOrigin, served("logging/invalid-level"), exit("prompts/get-listed"))
			return &reports.Report{FailOn: failOn, Targets: []reports.Target{*finish(target)}}
		}
		for _, failOn := range append(reports.Severities(), "") {
			bare, labelled := report(group, failOn), report(label, failOn)
			Expect(labelled.Targets[0].Causes).To(ContainElement(HaveField("SDK", goSDK)))
			Expect(labelled.Targets[0].Results).To(Equal(bare.Targets[0].Results))
			Expect(labelled.ExitCode(false)).To(Equal(bare.ExitCode(false)))
			for _, c := range bare.Targets[0].Causes {
				Expect(labelled.Targets[0].Causes).To(ContainElement(And(HaveField("ID", c.ID), HaveField("Severity", c.Severity))))
			}
		}
	})

	Describe("of a saved report", func() {
		var target *reports.Target
		var saved reports.Cause
		BeforeEach(func() {
			target = like(python, "stdio", undeclaredLog)
			saved = onlyCause(target)
		})

		It("are the same when it is read again", func() {
			Expect(onlyCause(target)).To(Equal(saved))
		})

		It("stay in an extract", func() {
			target.Results = slices.DeleteFunc(target.Results, func(r reports.Result) bool { return !r.HasCause() })
			Expect(onlyCause(target)).To(Equal(saved))
		})

		It("go when a merge adds a finding of an unknown server to the cause", func() {
			further := undeclaredLog
			further.Transport = "websocket"
			target.Results = append(target.Results, further)
			Expect(onlyCause(target)).To(And(HaveField("SDK", ""), HaveField("Layer", reports.Application)))
		})
	})

	It("come once the shards are merged", func() {
		whole := like(python, "stdio", undeclaredLog)
		var shards []*reports.Report
		for i, shard := range []string{"1/2", "2/2"} {
			part := &reports.Target{Name: "server", Role: "server"}
			for j := i; j < len(whole.Results); j += 2 {
				part.Results = append(part.Results, whole.Results[j])
			}
			Expect(label(part).Causes).NotTo(ContainElement(HaveField("SDK", python)))
			shards = append(shards, &reports.Report{Shard: shard, Targets: []reports.Target{*part}})
		}
		merged, err := reports.Merge(shards, nil)
		Expect(err).NotTo(HaveOccurred())
		sdks.Label(&merged.Targets[0], causes.Of)
		Expect(merged.Targets[0].Causes).To(ConsistOf(HaveField("SDK", python)))
	})
})
