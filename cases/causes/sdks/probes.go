package sdks

import (
	"path"
	"slices"
)

// The probes are the cases that an SDK answers before any code of the author's runs, and on which SDKs differ.
var (
	// readerProbes are answered by the code that reads a message.
	readerProbes = []string{"jsonrpc/request-without-id", "jsonrpc/member-order-and-spacing", "jsonrpc/unknown-member",
		"jsonrpc/case-of-member-names", "jsonrpc/duplicate-members", "jsonrpc/stray-response",
		"jsonrpc/response-unanswered", "jsonrpc/malformed-response-unanswered", "ids/beyond-double-precision",
		"ids/same-digits", "ids/null", "ids/wrong-type", "malformed/not-json",
		"malformed/not-an-object", "malformed/byte-order-mark", "malformed/trailing-data", "malformed/bad-utf-8",
		"malformed/no-method", "malformed/wrong-version", "malformed/scalar-params", "malformed/batch",
		"values/lone-surrogate", "values/long-numbers", "params/not-an-object", "params/ping", "stdio/blank-lines",
		"http/empty-body", "headers/missing-media-types"}
	// dispatchProbes are answered by the code that picks a handler. Behind a gateway that is another program's.
	dispatchProbes = []string{"jsonrpc/unknown-method", "jsonrpc/runtime-names-as-methods", "params/tools-list",
		"params/tools-call", "params/prompts-list", "params/prompts-get", "params/resources-list",
		"params/resources-read"}
)

// unsteady are the cases whose findings depend on the speed of the machine or on a race.
var unsteady = []string{"values/huge-numbers", "payload/startup-time", "payload/memory-amplification",
	"growth/memory", "fairness/large-results"}

func isProbe(caseID string) bool {
	return slices.Contains(readerProbes, caseID) || slices.Contains(dispatchProbes, caseID)
}

// among takes patterns in which * stands for any text but a slash.
func among(patterns []string, caseID string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, caseID)
		return matched
	})
}
