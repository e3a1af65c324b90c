package causes

import (
	"cmp"
	"slices"

	"github.com/mcp-conform/mcp-conform/reports"
)

// trigger is what some cases send, as the title of an exit or a hang names it.
type trigger struct {
	// ID and Fix make one cause of the damage in all the cases. Without them it is split as their other findings are.
	ID, Fix     string
	Cases, Name string
}

var triggers = []trigger{
	{ID: "deep-nesting", Cases: deepNesting, Name: "Deeply nested JSON",
		Fix: "count open brackets before parsing, answer -32700 past a limit, and keep reading"},
	{ID: "bad-input", Name: "A message that the server cannot read",
		Cases: badMessages + " jsonrpc/member-order-and-spacing jsonrpc/stray-response jsonrpc/*response-unanswered " +
			"batches/huge payload/truncated-message",
		Fix: "catch the error for that one message, answer -32700 or -32600 if it is a request, and keep reading"},
	{ID: "bad-params", Cases: badParams, Name: "A request with malformed params",
		Fix: "validate the params before using them, and answer -32602"},
	{ID: "long-line", Name: "A long line",
		Cases: "stdio/endless-line limits/stdio.max_line_bytes/* limits/stdio.read_buffer/over",
		Fix:   "let a line grow to a generous limit; past it, discard input up to the next newline and keep reading"},
	{ID: "large-body", Name: "A large body", Cases: "http/endless-body limits/http.max_body_bytes/* payload/proxy-body",
		Fix: "count bytes while reading the body, and answer 413 at a limit"},
	{ID: "bad-message-in-client", Name: "A message that the client cannot read",
		Cases: "client/hostile/noise client/hostile/malformed-response client/hostile/odd-values " +
			"client/payload/truncated-message",
		Fix: "catch the error for that one message, fail its call if it has one, and keep reading"},
	{ID: "long-line-in-client", Name: "A long line",
		Cases: "client/stdio/long-line client/payload/huge-line client/limits/stdio.max_line_bytes/*",
		Fix:   "let a line grow to a generous limit; past it, discard input up to the next newline and keep reading"},
	{Cases: "call/* calls/* tools/* legacy-tasks/*", Name: "A call of a tool"},
	{Cases: "prompts/* listed/prompt*", Name: "A request for a prompt"},
	{Cases: "resources/* listed/* template-attacks/*", Name: "A read of a resource"},
	{Cases: "cancellation/* client/cancellation/*", Name: "A cancellation"},
	{Cases: "lifecycle/* discover/* versioning/* client/lifecycle/* client/era/*", Name: "An unusual handshake"},
	{Cases: "sessions/* isolation/*", Name: "The use of several sessions or clients"},
	{Cases: "limits/* client/limits/* payload/* client/payload/*", Name: "Input or load near a limit"},
	{Cases: "flood/* fairness/* growth/* *flood *floods", Name: "A burst of traffic"},
	{Cases: "http/* headers/* exposure/* sse/*", Name: "An unusual HTTP request"},
	{Cases: "websocket/* http2/* grpc/* tls/* client/websocket/* client/http2/* client/grpc/*", Name: "An unusual frame"},
	{Cases: "auth/* auth-server/* client/oauth/*", Name: "A step of authorization"},
	{Cases: "gateway/upstream/restart gateway/upstream/dead", Name: "The death of the upstream"},
	{Cases: "gateway/upstream/oversized gateway/limits/*", Name: "A very large or deep message"},
	{Cases: "gateway/*", Name: "A message that passes through the gateway"},
	{Cases: "client/*", Name: "A server's message"},
	{Cases: "*", Name: "A client's message"},
}

func damaged(result *reports.Result) bool {
	return result.Symptom == reports.Exit || result.Symptom == reports.Hang
}

func triggerOf(caseID string) trigger {
	return triggers[slices.IndexFunc(triggers, func(t trigger) bool { return among(t.Cases, caseID) })]
}

// ofDamage returns the cause of an exit or a hang. It takes the cause of the case's other findings, and a case that is
// typical of that one.
func ofDamage(result *reports.Result, typical string, other reports.Cause) reports.Cause {
	verb, effect, remedy := "exits", " ends the process, and all its work with it", "keep an error from ending the process"
	if result.Symptom == reports.Hang {
		verb, effect, remedy = "hangs", " makes it stop answering, so every later request waits",
			"keep one request from holding up the others"
	}
	t := triggerOf(result.Case)
	cause := reports.Cause{ID: reports.CauseID(verb, "on", t.ID), Title: t.Name + effect, Severity: high,
		Layer: protocol, Fix: t.Fix}
	if t.ID == "" {
		cause.ID, cause.Title, cause.Layer = reports.CauseID(verb, "in", other.ID),
			triggerOf(typical).Name+effect, other.Layer
		cause.Fix = remedy + "; " + cmp.Or(other.Fix, "run the case again to see what leads to it")
	}
	return cause
}
