package reports_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// accepts reports whether the baseline of a run that saw one text accepts a run that saw the other.
func accepts(written, seen string) bool {
	GinkgoHelper()
	baseline := loaded(asBaseline(reportOf(result("a fail", observed(written))), nil, false))
	return reasons(baseline, result("a fail", observed(seen)))[0] != ""
}

var _ = DescribeTable("One fault in two runs",
	func(text, one, other string) {
		one, other = fmt.Sprintf(text, one), fmt.Sprintf(text, other)
		Expect([]bool{accepts(one, other), accepts(other, one)}).To(HaveEach(true))
	},
	Entry("a duration", "the application was told nothing within %s", "5.2s", "1m0.5s"),
	Entry("a duration after an error", "an error: %s passed", "5.2s", "900ms"),
	Entry("a count", "only %s were served, where 1,024 is declared", "987", "1,003"),
	Entry("a plural", "it sent %s", "1 request", "2 requests"),
	Entry("a size", "the client grew by %s, before it closed", "900 KiB", "1.2 MiB"),
	Entry("a count after a status", "HTTP 400 (%s items)", "12", "13"),
	Entry("a port", "dial tcp 127.0.0.1:%s: connection refused", "40123", "5555"),
	Entry("a request id", `a second response to the id %[1]s: {"id":%[1]s,"result":{}}`, "9", "10"),
	Entry("a request id as text", `a result under the id "%s"`, "abc", "x-17"),
	Entry("a session id", "failed to connect (session ID: session-%s): session not found", "M7MEXDXH", "ABCDEFGH"),
	Entry("a UUID", "no task %s", "123e4567-e89b-12d3-a456-426614174000", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
	Entry("a random name", `the client logged in as "client-%s"`, "M7MEXDXH", "ABCDEFGH"),
	Entry("a skill", "the application got other bytes for skill://s%s/SKILL.md", "m7mexdxh", "abcdefgh"),
	Entry("an index", "in the result of tools/list, tools%s.name: want a string, got null", "[3]", "[12]"),
	Entry("an index in a dotted path", "content.%s.text is missing", "0", "1"),
	Entry("a temporary path", "dial unix %s: refused", "/tmp/mcp-conform-123/s.sock", "/var/folders/ab/x_y/T/m9/s.sock"),
	Entry("a temporary path on Windows", "open %s: denied", `C:\Users\a\AppData\Local\Temp\x1\f`, `D:\a\_temp\y\f`),
	Entry("a time in a log line", "this is not a JSON-RPC message: %s INFO ready", "2026-08-01T12:00:00.123Z",
		"2026-08-02T01:02:03.9Z"),
	Entry("a space that was pasted", "no%sresponse", " ", "\u00a0"),
	Entry("a masked value", "error -32603 (no access to %s here)", "***", "staging"),
	Entry("a cut that moved", `a result is not an object: {"id":%s…; it went on`, `9,"result":["one","two","th`,
		`1000,"result":["one","two"`),
	Entry("a text that is cut only once", `error 0 (id %s)`, `9 is not known here`, `10 is not known her…`),
)

var _ = DescribeTable("Two faults",
	func(text, one, other string) {
		one, other = fmt.Sprintf(text, one), fmt.Sprintf(text, other)
		Expect([]bool{accepts(one, other), accepts(other, one)}).To(HaveEach(false))
	},
	Entry("error codes", "error %s (Resource not found)", "-32602", "-32603"),
	Entry("positive error codes", "error %s (Unknown prompt)", "0", "1"),
	Entry("error codes in JSON", `a bad error: {"code":%s}`, "1", "2"),
	Entry("HTTP statuses", "HTTP %s with error -32600", "400", "500"),
	Entry("status lines", "it sent %s", "HTTP/1.1 400", "HTTP/1.1 431"),
	Entry("statuses with a phrase", "the client got (%s Error)", "500", "502"),
	Entry("lists of statuses", "closed after the statuses [200 %s]", "400", "431"),
	Entry("exit statuses", "the process exited with status %s", "0", "1"),
	Entry("close codes", "close code %s", "1009", "1002"),
	Entry("revisions", "it agreed on %s", "2025-06-18", "2025-11-25"),
	Entry("members", "tools[0].%s: want a string, got null", "name", "title"),
	Entry("members below a random key", "jobs.0123456789abcdef.%s is missing", "name", "title"),
	Entry("types", "name: want a string, got %s", "null", "5"),
	Entry("tools", `the tool "%s" is listed twice`, "tool_1", "tool_2"),
	Entry("tools with digits", `%s gave too much text`, "listS3BucketsV2", "listS3ObjectsV2"),
	Entry("types of id", "a result under the id %s", `"7"`, "7"),
	Entry("an id and none", `a response to no request: {"id":%s}`, "null", "7"),
	Entry("words after an id", "the id was %s", "changed", "dropped"),
	Entry("words beside a mask", "*** is %s", "missing", "repeated"),
	Entry("words before a cut", "%s in a long te…", "one fault", "another fault"),
	Entry("words after a cut", "error 0 (a long te…); %s", "it exited", "it froze"),
	Entry("one and two", "no response%s", "", "; the process exited with status 1"),
)
