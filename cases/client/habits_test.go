package client_test

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// retriesErrors sends a call once more after an error.
func retriesErrors(m mutant) mutant {
	var call string
	m.Out = when(toolsCalled, func(line string, _ func(string)) string {
		call = line
		return line
	})
	m.In = when(`"error"`, func(line string, back func(string)) string {
		if call == "" {
			return line
		}
		back(call)
		call = ""
		return ""
	})
	return m
}

// dialsLate connects only when it has a request to send.
func dialsLate(m mutant) mutant {
	const ownID = 1_000_000
	var connect, request string
	m.Commands = func(line string, back func(string)) string {
		switch do := get(line, "do").Text(); {
		case do == "connect":
			connect = edit(line, func(command object) { command["id"] = ownID })
			back(`{"id":` + idOf(line) + `,"result":{}}`)
			return ""
		case do == "request" && connect != "":
			request, line, connect = line, connect, ""
		}
		return line
	}
	m.Outcomes = func(line string, back func(string)) string {
		if get(line, "id").Int() != ownID {
			return line
		}
		back(request)
		return ""
	}
	return m
}

// afterBackoff holds a failure for as long as a client might wait before it tries again.
func afterBackoff(_ *http.Request, response *http.Response) bool {
	if response == nil {
		time.Sleep(3 * time.Second)
	}
	return response == nil
}

var (
	retrying     = retriesErrors(mutant{Fault: "tries again after an error"})
	lateAndNaive = dialsLate(mutant{Fault: "dials late and trusts any endpoint", On: wire.SSE, At: message.V20241105,
		HTTP: trustsEndpoint})
	slowRepeater = mutant{Fault: "repeats the bytes after a backoff", HTTP: repeatWhile(1, afterBackoff)}
	_            = register(retrying, lateAndNaive, slowRepeater)
)

var _ = DescribeTable("a client's legal habit neither makes a finding nor hides one", Label(gate.Long),
	func(ctx SpecContext, m mutant, id string, verdict reports.Verdict, says string) {
		Expect(m.runAsGated(ctx, id)).To(endIn(verdict, says))
	},
	Entry("trying again after an error", retrying, "results/error", reports.Pass, gotError),
	Entry("opening with initialize", unprobing, "era/no-common-version", reports.Pass, gotError),
	Entry("dialling at the first call", lateAndNaive, "sse/foreign-endpoint", reports.Warn, "posted to it"),
	Entry("backing off before a retry", slowRepeater, "streams/reissued-with-new-id", reports.Fail, "under its old id"),
)
