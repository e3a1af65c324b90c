package shape_test

import (
	"runtime"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/shape"
)

const (
	legacy = "2025-11-25"
	modern = "2026-07-28"

	task  = `"taskId":"t","createdAt":"c","lastUpdatedAt":"u"`
	cache = `"resultType":"complete","ttlMs":0,"cacheScope":"public"`
	skill = `"uri":"skill://a/SKILL.md","frontmatter":{"name":"a","description":"d"}`
	meta  = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
)

func spelled(problems []shape.Problem) string {
	var lines []string
	for _, problem := range problems {
		lines = append(lines, problem.String())
	}
	return strings.Join(lines, "; ")
}

var _ = DescribeTable("Result",
	func(revision, method, result, want string) {
		value := jsontext.Value(result)
		Expect(spelled(shape.Result(revision, method, value))).To(Equal(want))
		Expect(string(value)).To(Equal(result), "the input is left as it was")
	},
	Entry("names the place", legacy, "tools/list",
		`{"tools":[{"name":"a","inputSchema":{"type":"object"}},{"name":"b"}]}`, "tools[1].inputSchema: missing"),
	Entry("names a wrong type", legacy, "tools/list", ` { "tools" : null } `, "tools: want an array, got null"),
	Entry("has no path for the result itself", legacy, "ping", `[]`, "want an object, got an array"),
	Entry("minds letter case", legacy, "tools/list", `{"Tools":[]}`, "tools: missing"),
	Entry("reads escapes", legacy, "tools/call", `{"c\u006fntent":[{"type":"t\u0065xt","text":""}]}`, ""),
	Entry("reports on the variant that the tag names", legacy, "tools/call", `{"content":[{"type":"image","data":""}]}`,
		"content[0].mimeType: missing"),
	Entry("lists the variants of the revision", "2024-11-05", "tools/call", `{"content":[{"type":"audio"}]}`,
		`content[0].type: want "image" or "resource" or "text", got "audio"`),
	Entry("takes any spelling of an integer", legacy, "completion/complete",
		`{"completion":{"values":[],"total":1.0e999999999}}`, ""),
	Entry("counts completions", modern, "completion/complete",
		`{"resultType":"complete","completion":{"values":[`+strings.Repeat(`"",`, 100)+`""]}}`,
		"completion.values: want at most 100 elements, got 101"),
	Entry("takes a hundred completions", modern, "completion/complete",
		`{"resultType":"complete","completion":{"values":[`+strings.Repeat(`"",`, 99)+`""]}}`, ""),
	Entry("leaves repeated names and bad encodings to others", legacy, "tools/call",
		"{\"x\":\"\xff\",\"x\":1,\"content\":[]}", ""),
	Entry("accuses nothing that is too deep to read", legacy, "tools/call",
		`{"x":`+strings.Repeat("[", 20000)+strings.Repeat("]", 20000)+`,"content":[]}`, ""),
	Entry("passes an unknown method", legacy, "vendor/thing", `7`, ""),
	Entry("passes an unknown revision", "2099-01-01", "tools/list", `7`, ""),

	Entry("takes a task in 2025-11-25", legacy, "tools/call", `{"task":{`+task+`,"status":"working","ttl":null}}`, ""),
	Entry("wants a resultType", modern, "tools/call", `{"content":[]}`, "resultType: missing"),
	Entry("wants content when complete", modern, "tools/call", `{"resultType":"complete"}`, "content: missing"),
	Entry("takes input_required on a read", modern, "resources/read",
		`{"resultType":"input_required","requestState":"s"}`, ""),
	Entry("refuses input_required on a list", modern, "tools/list",
		`{"resultType":"input_required","ttlMs":0,"cacheScope":"public"}`, "tools: missing"),
	Entry("takes a task of the extension", modern, "tools/call",
		`{"resultType":"task",`+task+`,"status":"working","ttlMs":null}`, ""),
	Entry("checks a task of the extension", modern, "tools/call", `{"resultType":"task",`+task+`,"status":"working"}`,
		"ttlMs: missing"),
	Entry("wants a completed task's result", modern, "tasks/get",
		`{"resultType":"complete",`+task+`,"status":"completed","ttlMs":1}`, "result: missing"),
	Entry("wants a failed task's error", modern, "tasks/get",
		`{"resultType":"complete",`+task+`,"status":"failed","ttlMs":1}`, "error: missing"),
	Entry("takes a dynamic skill", modern, "skills/get", `{`+cache+`,"skill":{`+skill+`,"resources":"dynamic"}}`, ""),
	Entry("checks a skill's files", modern, "skills/list",
		`{`+cache+`,"skills":[{`+skill+`,"resources":[{"uri":"u","digest":"d"}]}]}`,
		"skills[0].resources[0].size: missing"),
	Entry("wants no cache members of a legacy skill list", legacy, "skills/list", `{"skills":[]}`, ""),
	Entry("checks a directory", modern, "resources/directory/read",
		`{"resultType":"complete","resources":[{"uri":"u"}]}`, "resources[0].name: missing"),
)

var _ = DescribeTable("Params",
	func(revision, method, params, want string) {
		Expect(spelled(shape.Params(revision, method, jsontext.Value(params)))).To(Equal(want))
	},
	Entry("may be absent", legacy, "tools/list", ``, ""),
	Entry("may not be null", legacy, "tools/list", `null`, "want an object, got null"),
	Entry("names what absent params lack", modern, "tools/list", ``, "_meta: missing"),
	Entry("quotes and cuts a peer's text", legacy, "prompts/get",
		`{"name":"p","arguments":{"\u001b`+strings.Repeat("k", 500)+`":1}}`,
		`arguments["\x1b`+strings.Repeat("k", 79)+`"]: want a string, got 1`),
	Entry("checks a task update", modern, "tasks/update", `{`+meta+`,"taskId":"t"}`, "inputResponses: missing"),
	Entry("checks a task notification", modern, "notifications/tasks", `{`+task+`,"status":"input_required","ttlMs":1}`,
		"inputRequests: missing"),
)

var _ = DescribeTable("Sender",
	func(revision, method string, want ...bool) {
		client, server := shape.Sender(revision, method)
		Expect([]bool{client, server}).To(Equal(want))
	},
	Entry(nil, legacy, "ping", true, true),
	Entry(nil, legacy, "roots/list", false, true),
	Entry(nil, modern, "roots/list", false, false),
	Entry(nil, modern, "tasks/get", true, false),
	Entry(nil, modern, "notifications/tasks", false, true),
	Entry(nil, modern, "skills/list", true, false),
	Entry(nil, legacy, "vendor/thing", false, false),
)

var _ = Describe("A large result", func() {
	It("gives at most 20 problems", func() {
		result := `{"content":[` + strings.Repeat(`{"type":"image"},`, 1000) + `{}]}`
		Expect(shape.Result(modern, "tools/call", jsontext.Value(result))).To(HaveLen(20))
	})

	It("is not copied or built into a tree", func() {
		result := jsontext.Value(`{"content":[],"structuredContent":{"a":[` + strings.Repeat("[0],", 1<<20) + `0]}}`)
		Expect(shape.Result(legacy, "ping", jsontext.Value(`{}`))).To(BeEmpty())
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		Expect(shape.Result(legacy, "tools/call", result)).To(BeEmpty())
		runtime.ReadMemStats(&after)
		Expect(after.TotalAlloc - before.TotalAlloc).To(BeNumerically("<", len(result)/4))
	})
})
