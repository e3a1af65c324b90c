package server_test

import (
	"strings"
)

func hasNoID(line string) bool { return idOf(line) == "" }

var _ = register(
	mutant{Case: "jsonrpc/unknown-method", Fault: "says invalid params", Says: "error -32602",
		Out: replaceOut("-32601", "-32602")},
	mutant{Case: "jsonrpc/runtime-names-as-methods", Fault: "calls the constructor", Says: "a result",
		Sent: "constructor", Warns: true, In: answerOn(containing(`"constructor"`), anyResult)},
	mutant{Case: "jsonrpc/unknown-notification", Fault: "answers it", Says: "error -32603",
		In: answerOn(containing("notifications/"+absentName), internalError)},
	mutant{Case: "jsonrpc/request-without-id", Fault: "answers it", Says: "a result", Sent: `"2.0","method"`,
		In: answerOn(hasNoID, anyResult)},
	mutant{Case: "jsonrpc/member-order-and-spacing", Fault: "matches text", Says: "no response",
		Sent: "spaces and tabs", In: dropOn(containing(`"jsonrpc" :`))},
	mutant{Case: "jsonrpc/escaped-names", Fault: "does not unescape", Says: "error -32600",
		In: replaceIn(`\u006d`, `\\u006d`)},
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
)
