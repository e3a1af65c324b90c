package limits_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

func TestLimits(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Limits")
}

const (
	size    = limits.HTTPMaxBodyBytes
	count   = limits.PageSize
	timeout = limits.RequestTimeout
	idle    = limits.HTTPIdleTimeout
	rate    = limits.RateLimitsToolCalls
)

var none limits.Values

func example() limits.Values {
	return none.WithInt(size, 1<<20).WithDuration(idle, 0).WithInt(count, 5).WithDuration(timeout, 1500*time.Millisecond).
		WithRate(rate, limits.Rate{Count: 5, Period: time.Second, Burst: 10})
}

var _ = Describe("Values", func() {
	It("read as the defaults where they declare nothing", func() {
		Expect(none.Has(count)).To(BeFalse())
		Expect(none.Int(count)).To(Equal(100))
		Expect(none.Rate(rate).Off()).To(BeTrue())
		Expect(none.WithInt(limits.MaxInFlightRequests, 9).Int(limits.GRPCMaxConcurrentStreams)).To(Equal(9))
	})

	It("merge into a copy", func() {
		base := example()
		merged := base.Merge(none.WithInt(count, 6))
		Expect([]int{base.Int(count), merged.Int(count), merged.Int(size)}).To(Equal([]int{5, 6, 1 << 20}))
		Expect(merged.Covers(none.WithInt(count, 6))).To(BeTrue())
		Expect(merged.Covers(base)).To(BeFalse())
		Expect(none.Covers(none.WithInt(count, 100))).To(BeFalse(), "a default confirms nothing")
	})
})

var _ = DescribeTable("Format",
	func(id limits.ID, amount int, want string) { Expect(id.Format(int64(amount))).To(Equal(want)) },
	Entry(nil, size, 10485759, "10,485,759 bytes"),
	Entry(nil, count, 1024, "1,024"),
	Entry(nil, timeout, int(4*time.Millisecond), "4ms"),
	Entry(nil, timeout, int(2004*time.Millisecond), "2s"),
)

var _ = Describe("Set", func() {
	DescribeTable("reads amounts",
		func(id limits.ID, want int64, texts ...string) {
			for _, text := range texts {
				values, err := none.Set(" "+strings.ToUpper(string(id)), text)
				Expect(err).NotTo(HaveOccurred())
				Expect(values.IDs()).To(Equal([]limits.ID{id}))
				Expect(values.Amount(id)).To(Equal(want), text)
			}
		},
		Entry(nil, size, int64(4<<20), "4 MiB", "4mib", "4Mi", "4\u00a0MiB", "4194304", "4,194,304 bytes", "4_194_304",
			"4,096 KiB"),
		Entry(nil, size, int64(1500000), "1.5 MB", "1500 kB"),
		Entry(nil, count, int64(1024), "1024", "1,024", " 01024 "),
		Entry(nil, timeout, int64(90*time.Second), "90s", "90 Seconds", "1.5 min", "1m 30s", "90000 ms"),
		Entry(nil, idle, int64(0), "off", "0", "0 s"),
	)

	DescribeTable("reads rates",
		func(text string, want limits.Rate) {
			values, err := none.Set(string(rate), text)
			Expect(err).NotTo(HaveOccurred())
			Expect(values.Rate(rate)).To(Equal(want))
		},
		Entry(nil, "5/s", limits.Rate{Count: 5, Period: time.Second, Burst: 5}),
		Entry(nil, "100 / 10 min, burst 20", limits.Rate{Count: 100, Period: 10 * time.Minute, Burst: 20}),
		Entry(nil, "OFF", limits.Rate{}),
	)

	DescribeTable("refuses what is wrong or ambiguous",
		func(id limits.ID, want string, texts ...string) {
			for _, text := range texts {
				Expect(none.Set(string(id), text)).Error().
					To(MatchError(And(ContainSubstring(string(id)), ContainSubstring(want))), text)
			}
		},
		Entry(nil, limits.ID("page_sise"), "no row is called", "1"),
		Entry(nil, limits.HTTPMethods, "takes no value", "1"),
		Entry(nil, size, "want a size", "", "1,5 MiB", "0,500 MiB", "4.194.304", "-1", "4 megs", "off"),
		Entry(nil, size, "whole number of bytes", "4.096", "1.5 bytes"),
		Entry(nil, size, "write MiB for powers of 1024", "4m", "4 M"),
		Entry(nil, size, "between 1 and 2,147,483,647", "0", "2 GiB", "9 EiB"),
		Entry(nil, count, "want a whole number", "1.5", "1,5", "4 KiB", "0x10"),
		Entry(nil, timeout, "want a time with its unit", "10", "1 5 s", "1,5 s", "-1 s", "off"),
		Entry(nil, timeout, "whole milliseconds", "0", "1.5 ms", "169 h"),
		Entry(nil, rate, "want a rate", "5", "5/", "5/fortnight", "1.5/s"),
		Entry(nil, rate, "must", "0/s", "5/s burst 0", "5/0s", "5/200h", "3000000000/s"),
	)
})

var _ = Describe("The JSON form", func() {
	It("has bytes, milliseconds and rates", func() {
		Expect(json.Marshal(example())).To(MatchJSON(`{"http.idle_timeout":0,"http.max_body_bytes":1048576,"page_size":5,
			"rate_limits.tool_calls":{"count":5,"periodMs":1000,"burst":10},"request_timeout":1500}`))
	})

	It("reads back the same", func() {
		for _, values := range []limits.Values{example(), limits.Reference()} {
			data, err := json.Marshal(values)
			Expect(err).NotTo(HaveOccurred())
			var read limits.Values
			Expect(json.Unmarshal(data, &read)).To(Succeed())
			Expect(read).To(Equal(values))
		}
	})

	It("leaves out rows of another release", func() {
		var read limits.Values
		Expect(json.Unmarshal([]byte(`{"later":[1],"page_size":5}`), &read)).To(Succeed())
		Expect(read).To(Equal(none.WithInt(count, 5)))
	})

	DescribeTable("names the row of a bad value",
		func(id limits.ID, value string) {
			Expect(json.Unmarshal([]byte(`{"`+string(id)+`":`+value+`}`), new(limits.Values))).
				To(MatchError(ContainSubstring(string(id))))
		},
		Entry(nil, count, `0`),
		Entry(nil, size, `"4 MiB"`),
		Entry(nil, idle, `null`),
		Entry(nil, rate, `{"count":1,"burst":1,"periodMs":18446744073711}`),
	)
})

func load(text string) (limits.Values, error) {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "limits.yaml")
	Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return limits.Load(path)
}

var _ = Describe("Load", func() {
	const others = "page_size: 5\nrequest_timeout: 1.5 s\nrate_limits.tool_calls: 5/s burst 10\n"
	const flat = "http.max_body_bytes: 1 MiB\nhttp.idle_timeout: off\n" + others

	DescribeTable("gives the same values",
		func(text string) { Expect(load(text)).To(Equal(example())) },
		Entry("flat", flat),
		Entry("with a BOM, CRLF, comments and capitals",
			"\uFEFF# ours\r\n---\r\n"+strings.ReplaceAll(strings.ToUpper(flat), "\n", " # why\r\n")+"---\r\n"),
		Entry("nested", "http:\n  max_body_bytes: 1048576\n  idle_timeout: 0\nstdio:\n  # max_line_bytes: 1\n"+others),
		Entry("as JSON with tabs",
			"{\n\t\"http\": {\"max_body_bytes\": 1048576, \"idle_timeout\": \"off\"},\n\t\"page_size\": 5,\n"+
				"\t\"request_timeout\": \"1500ms\", \"rate_limits.tool_calls\": \"5/s burst 10\"\n}"),
	)

	DescribeTable("names the cause and the place of a fault",
		func(text, want string) {
			Expect(load(text)).Error().To(MatchError(And(ContainSubstring("limits.yaml: "), ContainSubstring(want))))
		},
		Entry("empty", "# nothing\n", "it declares no limit"),
		Entry("not pairs", "page_size=5\n", `line 1: want "row: value" pairs`),
		Entry("an unknown row", "page_size: 5\nhttp:\n  max_body: 1\n", `line 3: no row is called "http.max_body"`),
		Entry("an unknown group", "page_size: 5\nhtp: {}\n", `line 2: no row is called "htp"`),
		Entry("a group inside itself", "http: &a {http: *a}\n", `line 1: no row is called "http.http"`),
		Entry("a row twice", "http.max_body_bytes: 1\nHTTP: {max_body_bytes: 2}\n",
			"line 2: http.max_body_bytes is given twice"),
		Entry("a list", "page_size: [5]\n", "line 1: page_size"),
		Entry("broken YAML", "page_size: 5\nhttp: a: b\n", "line 2"),
		Entry("a tab as indent", "http:\n\tmax_body_bytes: 1\n",
			"line 2: found character that cannot start any token; look for a tab"),
		Entry("too large", flat+strings.Repeat("#", 1<<20), "larger than 1 MiB"),
	)

	It("reports a missing file", func() {
		Expect(limits.Load(filepath.Join(GinkgoT().TempDir(), "absent"))).Error().To(MatchError(os.ErrNotExist))
	})
})
