package server_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

const legacyRevision = message.V20251125

func hasNoID(line string) bool { return idOf(line) == "" }

func idIsOneOf(ids ...string) test {
	return func(line string) bool { return slices.Contains(ids, idOf(line)) }
}

// rewriteID is an Out that changes the id of each response.
func rewriteID(change func(id message.JSON) string) func(string, string) string {
	return func(_, line string) string {
		id := parsed(line).Get("id")
		return strings.Replace(line, `"id":`+string(id.Raw), `"id":`+change(id), 1)
	}
}

func throughFloat(id message.JSON) string { return strconv.FormatFloat(id.Number(), 'f', 0, 64) }

var _ = register(
	mutant{Case: "jsonrpc/unknown-method", Fault: "says invalid params", Says: "error -32602", Out: replaceOut("-32601", "-32602")},
	mutant{Case: "jsonrpc/runtime-names-as-methods", Fault: "calls the constructor", Says: "a result",
		Sent: "constructor", Warns: true, In: answerOn(containing(`"constructor"`), anyResult)},
	mutant{Case: "jsonrpc/unknown-notification", Fault: "answers it", Says: "error -32603", In: answerOn(containing("notifications/"+absentName), internalError)},
	mutant{Case: "jsonrpc/request-without-id", Fault: "answers it", Says: "a result", Sent: `"2.0","method"`,
		In: answerOn(hasNoID, anyResult)},
	mutant{Case: "jsonrpc/member-order-and-spacing", Fault: "matches text", Says: "no response",
		Sent: "spaces and tabs", In: dropOn(containing(`"jsonrpc" :`))},
	mutant{Case: "jsonrpc/escaped-names", Fault: "does not unescape", Says: "error -32600", In: replaceIn(`\u006d`, `\\u006d`)},
	mutant{Case: "jsonrpc/unknown-member", Fault: "drops it", Says: "no response", Sent: `"trace"`, Warns: true,
		In: dropOn(containing(`"trace"`))},
	mutant{Case: "jsonrpc/case-of-member-names", Fault: "folds case", Says: "a result", Sent: `a known "Method"`,
		Warns: true,
		In: func(line string, _ func(string)) string {
			return strings.NewReplacer(`"method":"`+absentName+`",`, "", `"Method"`, `"method"`).Replace(line)
		}},
	mutant{Case: "jsonrpc/duplicate-members", Fault: "drops it", Says: "no response", Sent: `"method" twice`,
		Warns: true, In: dropOn(notJSON)},
	mutant{Case: "jsonrpc/stray-response", Fault: "crashes", Says: crashed, In: crashOn(containing(`"stray"`))},
	mutant{Case: "jsonrpc/stray-response", Fault: "takes it for a request", Says: "a result", Sent: `"id":"stray"`,
		Warns: true,
		In:    answerOn(containing(`"stray"`), anyResult)},

	mutant{Case: "ids/string", Fault: "parses digits", Says: "under the id 7", Out: replaceOut(`"id":"007"`, `"id":7`)},
	mutant{Case: "ids/falsy", Fault: "takes 0 for no id", Says: "no response", Sent: `"id":0,`, In: dropOn(idIsOneOf("0"))},
	mutant{Case: "ids/integer", Fault: "32 bits", Says: "under the id 0", Out: rewriteID(func(id message.JSON) string { return strconv.Itoa(int(int32(id.Int()))) })},
	mutant{Case: "ids/beyond-double-precision", Fault: "rounds", Says: "under the id 9007199254740992", Out: rewriteID(throughFloat)},
	mutant{Case: "ids/beyond-double-precision", Fault: "drops it", Says: "no response", Sent: "9007199254740993",
		Warns: true, In: dropOn(containing("9007199254740993"))},
	mutant{Case: "ids/same-digits", Fault: "loses one", Says: "no response", Sent: `"700001"`,
		In: dropOn(idIsOneOf(`"700001"`))},
	mutant{Case: "ids/null", Fault: "serves it", Says: "a result", Sent: `"id":null`, Warns: true,
		In: answerOn(idIsOneOf("null"), anyResult)},
	mutant{Case: "ids/wrong-type", Fault: "truncates", Says: "under the id 800001", Warns: true, In: func(line string, answer func(string)) string {
		return answerOn(idIsOneOf("800001"), anyResult)(strings.Replace(line, "800001.5", "800001", 1), answer)
	}},

	mutant{Case: "malformed/not-json", Fault: "exits", Says: crashed, In: crashOn(notJSON)},
	mutant{Case: "malformed/not-json", Fault: "serves it", Says: "a result", Sent: "this is not JSON", Warns: true,
		In: answerOn(notJSON, anyResult)},
	mutant{Case: "malformed/cut-off", Fault: "waits for the rest", Says: "stopped serving", In: joinLines()},
	mutant{Case: "malformed/cut-off", Fault: "serves it", Says: "a result", Sent: "{", Warns: true,
		In: answerOn(notJSON, anyResult)},
	mutant{Case: "malformed/not-an-object", Fault: "exits on null", Says: crashed, In: crashOn(func(line string) bool { return line == "null" })},
	mutant{Case: "malformed/not-an-object", Fault: "serves a number", Says: "a result", Sent: "42", Warns: true,
		In: answerOn(func(line string) bool { return line == "42" }, anyResult)},
	mutant{Case: "malformed/byte-order-mark", Fault: "exits", Says: crashed, In: crashOn(containing("\xef\xbb\xbf"))},
	throwing("malformed/byte-order-mark", containing("\xef\xbb\xbf")),
	mutant{Case: "malformed/trailing-data", Fault: "exits", Says: crashed, In: crashOn(containing("} trailing"))},
	throwing("malformed/trailing-data", containing("} trailing")),
	mutant{Case: "malformed/lax-json", Fault: "exits on NUL", Says: crashed, In: crashOn(containing("\x00"))},
	throwing("malformed/lax-json", containing("\x00")),
	mutant{Case: "malformed/bad-utf-8", Fault: "exits", Says: crashed, In: crashOn(func(line string) bool { return !utf8.ValidString(line) })},
	throwing("malformed/bad-utf-8", func(body string) bool { return !utf8.ValidString(body) }),
	mutant{Case: "malformed/unclosed-nesting", Fault: "overflows its stack", Says: crashed, In: crashOn(containing(strings.Repeat(`{"a":`, 5000)))},
	mutant{Case: "malformed/unclosed-nesting", Fault: "serves what it has read", Says: "a result",
		Sent: "100,000 objects", Warns: true,
		In: answerOn(containing(strings.Repeat(`{"a":`, 5000)), anyResult)},
	mutant{Case: "malformed/no-method", Fault: "drops it", Says: "no response", Sent: `"id":1}`, Warns: true,
		In: dropOn(func(line string) bool { return methodOf(line) == "" })},
	mutant{Case: "malformed/wrong-version", Fault: "serves it", Says: "a result", Sent: `"jsonrpc":"1.0"`, Warns: true,
		In: replaceIn(`"1.0"`, `"2.0"`)},
	mutant{Case: "malformed/scalar-params", Fault: "exits after a silence", Says: crashed, In: func(line string, answer func(string)) string {
		return dropOn(containing(`"params":"text"`))(crashOn(containing(`"params":42`))(line, answer), answer)
	}},
	mutant{Case: "malformed/scalar-params", Fault: "serves a number", Says: "a result", Sent: `"params":42`, Warns: true,
		In: answerOn(containing(`"params":42`), anyResult)},
	mutant{Case: "malformed/batch", Fault: "exits", Says: crashed, In: crashOn(regexp.MustCompile(`^\[`).MatchString)},
	throwing("malformed/batch", regexp.MustCompile(`^\[`).MatchString),

	mutant{Case: "values/lone-surrogate", Fault: "drops it", Says: "no response", Sent: "a lone low surrogate",
		Warns: true, In: dropOn(containing(`\udc00`))},
	mutant{Case: "values/odd-numbers", Fault: "exits", Says: crashed, In: crashOn(containing("1e999999999"))},
	mutant{Case: "values/odd-numbers", Fault: "drops it", Says: "no response", Sent: "nine-digit exponent", Warns: true,
		In: dropOn(containing("1e999999999"))},
	mutant{Case: "values/odd-keys", Fault: "exits", Says: crashed, In: crashOn(containing("__proto__"))},
	mutant{Case: "values/odd-keys", Fault: "drops it", Says: "no response", Sent: "__proto__", Warns: true,
		In: dropOn(containing("__proto__"))},
	mutant{Case: "values/unicode", Fault: "splits at U+2028", Says: "error -32700", In: replaceIn("\u2028", "\n")},
)

// joinLines reads as a streaming parser does: after a message that is cut off, nothing parses again.
func joinLines() func(string, func(string)) string {
	stuck := false
	return func(line string, _ func(string)) string {
		if stuck = stuck || notJSON(line); stuck {
			return ""
		}
		return line
	}
}
