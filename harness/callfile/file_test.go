package callfile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/callfile"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

func TestCallFile(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "callfile")
}

func getenv(name string) string { return map[string]string{"KEY": `s"{{id}}`}[name] }

func parsed(text string) *callfile.File {
	GinkgoHelper()
	file, err := callfile.Parse([]byte(text), getenv)
	Expect(err).NotTo(HaveOccurred())
	return file
}

func served(result string) message.Reply {
	return message.Reply{Outcome: message.Served, Message: message.Parse([]byte(`{"id":1,"result":` + result + `}`))}
}

func inText(text string) message.Reply {
	return served(`{"content":[{"type":"text","text":` + message.Encode(text) + `}]}`)
}

// play answers each step alike, and returns the last one's request and misses.
func play(text string, reply message.Reply) (request callfile.Request, missed []string) {
	GinkgoHelper()
	progress := callfile.NewProgress()
	for _, step := range parsed(text).Steps {
		var err error
		request, err = progress.Begin(step)
		Expect(err).NotTo(HaveOccurred())
		_, missed = progress.End(request, reply)
	}
	return request, missed
}

func aliasBomb() string {
	text := "values:\n  a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 20; i++ {
		text += fmt.Sprintf("  a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	return text
}

var _ = DescribeTable("a fault in the file has a place and a cause", func(text, place, cause string) {
	_, err := callfile.Parse([]byte(text), getenv)
	Expect(err).To(MatchError(And(HavePrefix(place), ContainSubstring(cause))))
},
	Entry(nil, "# nothing\n", "1:1:", "empty"),
	Entry(nil, "steps: []", "1:1:", "no step"),
	Entry(nil, "step:\n- tool: a", "1:1:", `did you mean "steps"`),
	Entry(nil, "steps:\n- tool: a\n  argumets: {}", "3:3:", `did you mean "arguments"`),
	Entry(nil, "- tool: a\n  args: {}", "2:3:", `did you mean "arguments"`),
	Entry(nil, "- tool: a\n  contains: b", "2:3:", `under "expect"`),
	Entry(nil, "{\"steps\": [\n\t{\"é\": 1, \"tool\": \"a\"}]}", "2:3:", "want one of"),
	Entry(nil, `[{"tool": "é", "tool": "b"}]`, "1:16:", "already given"),
	Entry(nil, "- tool: a\n  Tool: b", "2:3:", "already given on line 1"),
	Entry(nil, "- tool: a\n  arguments: {x: {y: 1, y: 2}}", "2:25:", "already given"),
	Entry(nil, "- {tool: a, name: A b}\n- {tool: b, name: a-b}", "2:19:", `line 1 is already called "a-b"`),
	Entry(nil, "- tool: a\n  read: b", "1:3:", "exactly one"),
	Entry(nil, "- tool: [a]", "1:9:", "needs a text"),
	Entry(nil, "steps: {tool: a}", "1:8:", "a list"),
	Entry(nil, "- tool: a\n  arguments: [1]", "2:14:", "pairs"),
	Entry(nil, "- prompt: a\n  arguments: {x: [1]}", "2:18:", "must be a text"),
	Entry(nil, "- read: a\n  arguments: {x: 1}", "2:14:", "no arguments"),
	Entry(nil, "- {tool: a, capture: {id: id}}\n- read: x{{idd}}", "2:9:", `did you mean "id"`),
	Entry(nil, "- {tool: a, capture: {id: id}, arguments: {x: '{{id}}'}}", "1:47:", "no earlier step"),
	Entry(nil, "- {tool: a, capture: {id: id}}\n- {tool: b, capture: {id: id}}", "2:23:", "already captures"),
	Entry(nil, "values: {x: '{{id}}'}", "1:13:", "cannot hold"),
	Entry(nil, "- read: ${UNSET}", "1:9:", "UNSET is empty or not set"),
	Entry(nil, "- tool: a\n  expect: {matches: '${KEY}('}", "2:21:", `bad pattern: missing closing ) at "(?:x)("`),
	Entry(nil, "- tool: a\n  expect: {matches: '"+strings.Repeat("x{1000}", 200)+"'}", "2:21:", "repeats"),
	Entry(nil, "- tool: a\n  expect: refuse", "2:11:", `did you mean "refused"`),
	Entry(nil, "- tool: a\n  expect: [succeeds, refused]", "2:11:", "both"),
	Entry(nil, "- tool: a\n  expect: {contains: ''}", "2:22:", "needs a text"),
	Entry(nil, "- tool: a\n  capture: {id: 'id=(\\d+)'}", "2:17:", "pattern:"),
	Entry(nil, "- tool: a\n  capture: {id: {pattern: (a)(b)}}", "2:27:", "one group"),
	Entry(nil, "values: {x: !!binary aGk=}", "1:13:", "tag"),
	Entry(nil, "- tool: a\n  name: b\n  expect: c: d", "3:12:", "mapping values are not allowed"),
	Entry(nil, "- tool: a\n- tool: *b", "2:9:", "unknown anchor"),
	Entry(nil, "- tool: a\n- tool: \xe9 b", "2:", "UTF-8"),
	Entry(nil, "- tool: a\n---\n- tool: b", "2:1:", "second YAML document"),
	Entry(nil, "values: &a {x: *a}", "1:16:", "its own anchor"),
	Entry(nil, "values:\n  a:\u00a0b", "2:3:", "no-break space"),
	Entry(nil, "values: {text: milk, eggs}", "1:22:", "no value"),
	Entry(nil, "values: {id:7}", "1:10:", "no value"),
	Entry(nil, `[{"tool": "a", "name": null}]`, "1:24:", "needs a text"),
	Entry("an alias bomb", aliasBomb(), "8:", "larger than 4 MiB"),
)

var _ = DescribeTable("an argument is sent as it is written", func(written, sent string) {
	request, _ := play("- {tool: a, capture: {id: id, who: who}}\n- tool: b\n  arguments:\n    x: "+written,
		served(`{"structuredContent":{"id":9007199254740993,"who":"a\"${KEY}"}}`))
	Expect(message.Encode(request.Arguments)).To(Equal(`{"x":` + sent + `}`))
},
	Entry(nil, "[no, on, 0123, 0x1F, 1_000, 12:30, 2026-01-31, .inf]",
		`["no","on","0123","0x1F","1_000","12:30","2026-01-31",".inf"]`),
	Entry(nil, "[1.10, 9007199254740993, -0, True, ~, '1', !!str 2]", `[1.10,9007199254740993,-0,true,null,"1","2"]`),
	Entry(nil, "{1: a, Null: b, <<: {1: c, d: e}}", `{"1":"a","Null":"b","d":"e"}`),
	Entry(nil, "'{{id}}'", "9007199254740993"),
	Entry(nil, "{{ id }}", "9007199254740993"),
	Entry(nil, "n {{id}} {{who}}", `"n 9007199254740993 a\"${KEY}"`),
	Entry(nil, "${KEY}", `"s\"{{id}}"`),
	Entry(nil, "$${KEY} {{{{id}}}}", `"${KEY} {{id}}"`),
)

var _ = It("reads JSON as Python writes it, and keys in any letter case", func() {
	file := parsed(`{"VALUES": {"Face": "\ud83d\ude00\/", "k": "${KEY}"}, "Clean-Up": [{"Tool": "Drop"}]}`)
	Expect(file.Values["Face"].Text()).To(Equal("😀/"))
	Expect(file.Secrets).To(ConsistOf(getenv("KEY")))
	Expect(file.Steps).To(ConsistOf(And(HaveField("ID()", "calls/drop"), HaveField("Target", "Drop"),
		HaveField("Cleanup", true))))
})

var _ = DescribeTable("a step", func(rest string, reply message.Reply, miss string) {
	_, missed := play("- tool: a\n  "+rest, reply)
	if miss == "" {
		Expect(missed).To(BeEmpty())
	} else {
		Expect(missed).To(ConsistOf(ContainSubstring(miss)))
	}
},
	Entry("sees through escapes", `expect: {contains: ['café "x"', '"a":1']}`, inText(`{"a": 1, "b": "caf\u00e9 \"x\""}`), ""),
	Entry("does not see the wrapping", "expect: {contains: text}", inText("a"), `does not contain "text"`),
	Entry("reads a blob", "expect: {matches: ^hi$}", served(`{"contents":[{"blob":"aGk="}]}`), ""),
	Entry("takes a value in a pattern as text", "capture: {v: {pattern: 'a.c'}}\n- {tool: b, expect: {matches: 'x{{v}}'}}",
		inText("a.c xabc"), `does not match "x{{v}}"`),
	Entry("follows a path into text", `capture: {v: '$[-1]["a b"].0'}`, inText(`[1, {"a b": [false]}]`), ""),
	Entry("captures no null", "capture: {v: id}", inText(`{"id": null}`), "null or empty"),
	Entry("captures nothing beyond a list", "capture: {v: '[2]'}", inText(`[1]`), "has nothing at [2]"),
	Entry("takes no crash for a refusal", "expect: refused", message.RawReply(message.Closed, "", "closed"), "a refusal was"),
	Entry("takes no HTTP 502 for a refusal", "expect: refused", message.Reply{Outcome: message.Rejected, Status: 502},
		"HTTP 502"),
	Entry("takes no broken output for a refusal", "expect: refused",
		served(`{"isError":true,"content":[{"text":"MCP error -32602: Output validation error: x"}]}`), "outputSchema"),
)

var _ = DescribeTable("the outcome of a step is kept", func(member string, outcome callfile.Outcome) {
	step, progress := parsed("- tool: a").Steps[0], callfile.NewProgress()
	request, err := progress.Begin(step)
	Expect(err).NotTo(HaveOccurred())
	reply := message.Reply{Outcome: message.Served, Message: message.Parse([]byte(`{"id":1,` + member + `}`))}
	if reply.IsError() {
		reply.Outcome = message.Errored
	}
	progress.End(request, reply)
	Expect(progress.Outcome(step)).To(Equal(outcome))
},
	Entry(nil, `"result":{}`, callfile.Outcome{Kind: callfile.Succeeded}),
	Entry(nil, `"result":{"isError":true}`, callfile.Outcome{Kind: callfile.ToolError}),
	Entry(nil, `"result":{"resultType":"input_required"}`, callfile.Outcome{Kind: callfile.Deferred}),
	Entry(nil, `"error":{"code":-32602}`, callfile.Outcome{Kind: callfile.ProtocolError, Code: -32602}),
	Entry(nil, `"error":{"code":-32021}`, callfile.Outcome{Kind: callfile.Deferred}),
)

var _ = DescribeTable("a selection", func(wanted, unwanted, taken string) {
	among := func(names string) func(*callfile.Step) bool {
		return func(step *callfile.Step) bool { return slices.Contains(strings.Fields(names), step.Name) }
	}
	file := parsed(`{steps: [{tool: a, capture: {v: v}}, {tool: b}, {tool: c, arguments: {x: "{{v}}"}}, {tool: d}],
		cleanup: [{tool: z, arguments: {x: "{{v}}"}}]}`)
	var names []string
	for _, step := range file.Select(among(wanted), among(unwanted)) {
		names = append(names, step.Name)
	}
	Expect(strings.Join(names, " ")).To(Equal(taken))
},
	Entry("of nothing has no clean-up", "", "", ""),
	Entry("brings the earlier steps", "b", "", "a b z"),
	Entry("brings an unwanted step only for its capture", "c", "a b z", "a c z"),
	Entry("brings none for the clean-up", "b z", "a c d", "b z"),
)
