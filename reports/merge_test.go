package reports_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports"
)

func shardOf(shard string, change func(*reports.Report), results ...reports.Result) *reports.Report {
	report := reportOf(results...)
	if report.Shard = shard; change != nil {
		change(report)
	}
	return report
}

func renamed(report *reports.Report) { report.Targets[0].Name = "other" }

func being(identity, implementation, directory string) func(*reports.Report) {
	return func(report *reports.Report) {
		target := &report.Targets[0]
		target.Identity, target.Implementation, target.Directory = identity, implementation, directory
	}
}

// ofConfig gives each of the servers the report's results.
func ofConfig(names ...string) func(*reports.Report) {
	return func(report *reports.Report) {
		results := report.Targets[0].Results
		report.Config, report.Targets = "mcp.json", nil
		for _, name := range names {
			report.Targets = append(report.Targets, reports.Target{Name: name, Results: results})
		}
	}
}

// randomReports draws each member from so few values that most of them tie or clash.
func randomReports(random *rand.Rand) (all []*reports.Report) {
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	shards := random.IntN(3)
	for i := range shards + 2 + random.IntN(2) {
		report := shardOf("", withLimit(random.Int64N(3), "count", random.IntN(2) == 0))
		report.Started = report.Started.Add(time.Duration(random.IntN(2)) * time.Hour)
		report.Config, report.Strict = pick("", "mcp.json"), random.IntN(4) == 0
		report.Stale = []reports.BaselineEntry{{Case: pick("a", "b"), Reason: pick("r", "s")}}
		if i < shards {
			report.Shard = fmt.Sprint(i+1, "/", shards)
		} else {
			report.Version, report.Seed = pick("1", "2"), random.Uint32N(2)
		}
		target := report.Targets[0]
		report.Targets = nil
		for _, name := range random.Perm(3)[:2+random.IntN(2)] {
			target.Name, target.Results, target.Unreachable = fmt.Sprint(name), nil, pick("", "", "", "gone", "hung")
			target.Identity, target.Implementation, target.Directory = pick("", "", "i", "j"), pick("", "x"),
				pick("", "d", "e")
			for _, id := range []string{"a", "b"} {
				target.Results = append(target.Results, result(id+pick(" pass", " fail", " fail", " warn", " blocked"),
					observed(pick("x", "y")), func(r *reports.Result) { r.Known = pick("", "r", "s") }))
			}
			report.Targets = append(report.Targets, target)
		}
		all = append(all, report)
	}
	return all
}

func withLimit(accepted int64, unit string, bounded bool) func(*reports.Report) {
	return func(report *reports.Report) {
		limit := reports.Limit{Row: "row", Transport: "stdio", Unit: unit, Accepted: accepted}
		if bounded {
			limit.Refused = new(accepted + 1)
		}
		report.Targets[0].Limits = []reports.Limit{limit}
	}
}

func withRange(report *reports.Report) {
	withLimit(99, "count", true)(report)
	report.Targets[0].Limits[0].Accepted = 50
}

func merged(all ...*reports.Report) *reports.Report {
	GinkgoHelper()
	report, err := reports.Merge(all, []string{"c", "b", "a"})
	Expect(err).NotTo(HaveOccurred())
	return report
}

var _ = Describe("Merge", func() {
	It("puts results in the order of the catalogue, and keeps the worst of a case that every shard ran", func() {
		one := shardOf("1/2", withLimit(9, "count", false), result("c pass"), result("a pass stdio r2"),
			result("a warn stdio r1"))
		two := shardOf("2/2", withLimit(5, "count", true), result("later pass"), result("c fail"), result("b skip"))
		want := shardOf("", withLimit(5, "count", true), result("c fail"), result("b skip"), result("a pass stdio r2"),
			result("a warn stdio r1"), result("later pass"))
		want.Targets[0].SettleCauses()
		Expect(merged(one, two)).To(Equal(want))
		Expect(merged(two, one, two)).To(Equal(want))
	})

	It("keeps targets of different names apart", func() {
		Expect(merged(reportOf(result("a fail")), shardOf("", renamed, result("a pass"))).Targets).To(HaveExactElements(
			HaveField("Results", ConsistOf(HaveField("Verdict", reports.Fail))),
			HaveField("Results", ConsistOf(result("a pass")))))
	})

	It("is incomplete if any part is", func() {
		for _, change := range []func(*reports.Report){
			func(r *reports.Report) { r.Partial = true },
			func(r *reports.Report) { r.Targets[0].Unreachable = "it did not start" },
		} {
			Expect(merged(shardOf("1/2", nil, result("a pass")), shardOf("2/2", change)).ExitCode(false)).To(Equal(2))
		}
	})

	DescribeTable("refuses shards that do not make up a run",
		func(want string, others ...*reports.Report) {
			Expect(reports.Merge(append(others, shardOf("1/2", nil)), nil)).Error().To(MatchError(ContainSubstring(want)))
		},
		Entry("one alone", "shard 2/2 is missing from the run of node server.js, seed 7, mcp-conform 1.2.3"),
		Entry("one twice", "shard 2/2 is missing", shardOf("1/2", nil)),
		Entry("another selection", "different selections",
			shardOf("2/2", func(r *reports.Report) { r.Selection = "other" })),
		Entry("one twice, from two runs",
			"shard 1/2 of the run of node server.js, seed 7, mcp-conform 1.2.3 is there twice",
			shardOf("2/2", nil), shardOf("1/2", func(r *reports.Report) { r.DurationMs++ })),
		Entry("another count", " is missing", shardOf("2/3", nil)),
		Entry("another seed", "is missing", shardOf("2/2", func(r *reports.Report) { r.Seed = 8 })),
		Entry("another release", "is missing", shardOf("2/2", func(r *reports.Report) { r.Version = "2.0.0" })),
		Entry("one lost of a second target", "shard 2/2 is missing from the run of other", shardOf("2/2", nil),
			shardOf("1/2", renamed)),
		Entry("a malformed one", `"3/2" is not of the form I/N`, shardOf("3/2", nil)),
	)

	DescribeTable("refuses shards that show, without a record of it, that they are of different runs",
		func(want string, all ...*reports.Report) {
			Expect(reports.Merge(all, nil)).Error().To(MatchError(ContainSubstring(want)))
		},
		Entry("a case in two of three", "a [stdio 2025-11-25] of node server.js is in shard 1/3, but not in all",
			shardOf("1/3", nil, result("a pass")), shardOf("2/3", nil, result("a pass")),
			shardOf("3/3", nil, result("b pass"))),
		Entry("other revisions", "different selections",
			shardOf("1/2", nil, result("a pass"), result("a pass stdio 2026-07-28")),
			shardOf("2/2", nil, result("a pass"))),
		Entry("a case that watches the traffic of only one", "different selections", shardOf("2/2", nil, result("b pass")),
			shardOf("1/2", nil, result("a pass", func(r *reports.Result) { r.Sent = "the traffic of the whole run" }))),
		Entry("two servers with one command", "is missing", shardOf("1/2", being("", "a 1", "")),
			shardOf("2/2", being("", "b 1", ""))),
		Entry("two servers with one name", "is missing", shardOf("1/2", being("a", "", "")),
			shardOf("2/2", being("b", "", ""))),
		Entry("two configs", "different selections or targets", shardOf("1/2", ofConfig("a", "b"), result("a pass")),
			shardOf("2/2", ofConfig("c", "d"), result("a pass"))),
		Entry("a config in which a server changed", "different servers called a",
			shardOf("1/2", func(r *reports.Report) { ofConfig("a", "b")(r); being("x", "", "")(r) }),
			shardOf("2/2", func(r *reports.Report) { ofConfig("a", "b")(r); being("y", "", "")(r) })),
	)

	It("keeps the order of a config's servers, though each shard lacks some", func() {
		report := merged(shardOf("3/3", ofConfig("w"), result("c pass")),
			shardOf("1/3", ofConfig("z", "a"), result("a pass")),
			shardOf("2/3", ofConfig("z", "m", "a"), result("b pass")))
		Expect(report.Targets).To(HaveExactElements(HaveField("Name", "z"), HaveField("Name", "m"),
			HaveField("Name", "a"), HaveField("Name", "w")))
	})

	DescribeTable("joins only targets that are the same server",
		func(targets int, all ...*reports.Report) { Expect(merged(all...).Targets).To(HaveLen(targets)) },
		Entry("another identity", 2, shardOf("", being("a", "", "")), shardOf("", being("b", "", ""))),
		Entry("another implementation", 2, shardOf("", being("a", "x", "")), shardOf("", being("a", "y", ""))),
		Entry("another directory", 2, shardOf("", being("a", "x", "1")), shardOf("", being("a", "x", "2"))),
		Entry("shards in two directories", 1, shardOf("1/2", being("a", "x", "1")), shardOf("2/2", being("a", "x", "2"))),
		Entry("the shards of two servers", 2, shardOf("1/2", being("a", "x", "")), shardOf("2/2", being("a", "x", "")),
			shardOf("1/2", being("a", "y", "")), shardOf("2/2", being("a", "y", ""))),
		Entry("an earlier release's report", 1, shardOf("", being("a", "x", "1")),
			shardOf("", being("", "x", "")), reportOf()),
		Entry("one that could be either", 3, shardOf("", being("a", "", "")), reportOf(), shardOf("", being("b", "", ""))),
	)

	It("tells servers of one name apart in every format, and in a baseline", func() {
		for _, name := range []string{"node server.js", strings.Repeat("long ", 300)} {
			report := merged(shardOf("", being("a", "x", "11"), result("a fail")),
				shardOf("", being("a", "x", "22"), result("a fail")))
			report.Targets[0].Name, report.Targets[1].Name = name, name
			for format, write := range formatsForPeople {
				Expect(write.of(report)).To(And(ContainSubstring("directory 11"), ContainSubstring("directory 22")), format)
			}
			_, values := markup(asHTML(report))
			Expect(slices.Compact(slices.Sorted(slices.Values(values["id"])))).To(HaveLen(len(values["id"])))
			report.Targets[1].Results[0].Verdict = reports.Pass
			baseline := loaded(asBaseline(report, nil, false))
			report.Targets[1].Results[0].Verdict = reports.Fail
			baseline.Apply(report, false)
			Expect([]string{report.Targets[0].Results[0].Known, report.Targets[1].Results[0].Known}).
				To(Equal([]string{"saw fail", ""}))
		}
	})

	It("lets no known finding hide one that fails the run", func() {
		for _, other := range []reports.Result{result("a fail"), result("a blocked", targetDown)} {
			Expect(merged(reportOf(result("a fail", known), result("b pass")),
				reportOf(other)).ExitCode(false)).To(Equal(1))
		}
	})

	It("keeps the faults that each shard saw under one case", func() {
		report := merged(shardOf("1/2", nil, result("a fail", observed("x at id 1"))),
			shardOf("2/2", nil, result("a fail", faults("x at id 2", "y"))))
		Expect(report.Targets[0].Results[0].Faults).To(Equal([]string{"x at id 1", "y"}))
	})

	It("gives the same bytes, or the same refusal, for any order of the files", func() {
		random, refused := rand.New(rand.NewPCG(3, 4)), 0
		outcome := func(all []*reports.Report) string {
			report, err := reports.Merge(all, []string{"b", "a"})
			if err != nil {
				return err.Error()
			}
			return asJSON(report)
		}
		for range 200 {
			all := randomReports(random)
			want := outcome(all)
			if !strings.HasPrefix(want, "{") {
				refused++
			}
			for range 4 {
				random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
				Expect(outcome(all)).To(Equal(want))
			}
		}
		Expect(refused).To(BeNumerically("~", 60, 55), "both outcomes are tried")
	})
})
