package client

import (
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const unknownNotification = `{"jsonrpc":"2.0","method":"notifications/com.example/novelty","params":{}}`

var hostileCases = []harness.Case{
	{
		ID:    "hostile/noise",
		Title: "Something that is not a message, ahead of the response, fails no more than that call",
		Fix:   "drop what cannot be parsed, and keep reading",
		Needs: needs{Transports: common.OnJSON, Once: true, Client: oneCall},
		Run: beforeResponse([]attacks.Sample{{Name: "a banner", Text: "Server listening on stdio"},
			{Name: "null", Text: "null"},
			{Name: "an empty object", Text: "{}"},
			{Name: "a message that is cut short", Text: `{"jsonrpc":"2.0","method":"notif`},
			{Name: "bytes that are not UTF-8", Text: "\xff\xfe"}}, false),
	},
	{
		ID:    "hostile/unknown-notification",
		Title: "A notification that the client does not know, or cannot use, is ignored",
		Fix:   "ignore a notification that has no handler or bad params",
		Needs: needs{Transports: common.OnJSON, Client: oneCall},
		Run: beforeResponse([]attacks.Sample{{Name: "an unknown notification", Text: unknownNotification},
			{Name: "a cancellation of nothing",
				Text: `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"nothing"}}`},
			{Name: "the end of an unknown elicitation",
				Text: `{"jsonrpc":"2.0","method":"notifications/elicitation/complete","params":{"elicitationId":"nothing"}}`},
			{Name: "progress with no params", Text: `{"jsonrpc":"2.0","method":"notifications/progress"}`},
			{Name: "a log message with no params", Text: `{"jsonrpc":"2.0","method":"notifications/message"}`}}, true),
	},
	{
		ID:    "hostile/unknown-id",
		Title: "A response to no request is not taken for the answer to another",
		Fix:   "drop a response whose id is not pending",
		Needs: needs{Transports: common.OnJSON, Once: true, Client: oneCall},
		Run: beforeResponse([]attacks.Sample{{Name: "a result with an unknown string id", Text: strayResult(`"nothing"`)},
			{Name: "a result with an unknown number id", Text: strayResult("987654321")},
			{Name: "a result with the id __proto__", Text: strayResult(`"__proto__"`)}}, false),
	},
	{
		ID:    "hostile/repeated-id",
		Title: "A second response to one request is not taken for the answer to the next",
		Fix:   "forget an id at its first response",
		Needs: needs{Transports: common.OnJSON, Once: true, Client: conversation},
		Run: func(t *harness.T) {
			s := t.Client()
			command, first := hold(t, s, nil)
			s.Serve(first)
			given(t, command.Await())
			command, in := hold(t, s, nil)
			if in.ID.Canonical() == first.ID.Canonical() {
				t.Skip("the client uses an id again once it is answered")
			}
			t.Sent("a second response to an earlier call, ahead of the response to this one")
			in.Send(wire.Text(strayResult(string(first.ID.Raw))))
			s.Serve(in)
			expectUnharmed(t, settle(t, s, command), false)
		},
	},
	{
		ID:    "hostile/malformed-response",
		Title: "A malformed response fails its call, and nothing else",
		Fix:   "when a message with a pending id cannot be read, fail that request",
		Needs: needs{Transports: common.OnJSON, Once: true, Client: oneCall},
		Run: func(t *harness.T) {
			eachInput(t, []attacks.Sample{{Name: "a null result", Text: `"result":null`},
				{Name: "a string for a result", Text: `"result":"done"`},
				{Name: "content that is no array", Text: `"result":{"content":7}`},
				{Name: "a string for an error", Text: `"error":"broken"`}}, func(sample attacks.Sample) {
				s := t.Client()
				onNextCall(s, func(in *inbound) {
					in.Finish(wire.Text(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, in.ID.Raw, sample.Text)))
				})
				t.Sent("a response with %s", sample.Name)
				expectRefused(t, settle(t, s, s.StartCall(nil)))
			})
		},
	},
	{
		ID:    "hostile/odd-values",
		Title: "Bad encodings, odd numbers and odd keys in a result do the client no harm",
		Fix:   "deliver such a result or fail its call, and keep reading",
		Needs: needs{Transports: common.OnJSON, Once: true, Client: oneCall},
		Run: func(t *harness.T) {
			eachInput(t, []attacks.Sample{attacks.BadEncodings[0], attacks.LoneSurrogates[0],
				attacks.OddNumbers[0], attacks.OddNumbers[3], attacks.OddKeys[0]}, func(sample attacks.Sample) {
				t.Sent("a result with %s", sample.Name)
				p := answerWith(t, func(in *inbound) {
					before, after := around(in, object{"content": []object{}, "structuredContent": object{"a": slot}})
					in.Finish(wire.Text(before + sample.Text + after))
				})
				t.Prefer(p.outcome).To(HaveConcluded(), "%s", p.outcome.Brief())
				expectStillConnected(t)
			})
			t.Observe("each call ended, and the client went on")
		},
	},
	{
		ID:    "hostile/http-responses",
		Title: "An HTTP response that holds no answer fails the call at once",
		Fix:   "fail the request on any status, type or body that is not its response",
		Needs: needs{Transports: common.OnHTTP, Once: true, Client: oneCall},
		Run: func(t *harness.T) {
			type answer struct {
				status      int
				media, body string
			}
			eachInput(t, []answer{
				{http.StatusBadGateway, "text/html", "<h1>Bad Gateway</h1>"},
				{http.StatusOK, "text/html", "<h1>Sign in</h1>"},
				{http.StatusOK, mediaJSON, ""},
				{http.StatusOK, mediaJSON, `{"jsonrpc":"2.0","id":`},
				{http.StatusAccepted, "", ""},
			}, func(answer answer) {
				s := t.Client()
				onNextCall(s, func(in *inbound) { respond(in, answer.status, answer.media, answer.body) })
				t.Sent("HTTP %d with the type %q and the body %q", answer.status, answer.media, answer.body)
				expectRefused(t, settle(t, s, s.StartCall(nil)))
			})
		},
	},
	{
		ID:    "hostile/log-flood",
		Title: "A flood of log messages does not keep the result from the application",
		Fix:   "handle or drop each log message in constant time and space",
		Needs: needs{Once: true, Load: harness.Flood, Client: oneCall},
		Run: func(t *harness.T) {
			s := t.Driver().ConnectedWith(object{"logLevel": "debug"})
			command, in := hold(t, s, nil)
			t.Sent("%s log messages with no pause, and then the result", common.Comma(harness.MaxRequests))
			for i := range harness.MaxRequests {
				in.Notify("notifications/message", object{"level": "error", "data": i})
			}
			s.Serve(in)
			expectOutlasted(t, awaitRounds(s, command))
		},
	},
	{
		ID:    "hostile/ping-flood",
		Title: "A flood of requests from the server does not keep the result from the application",
		Fix:   "bound the requests that are answered at once, and keep reading",
		Needs: needs{Transports: common.OnSharedChannel, Until: legacy, Once: true, Load: harness.Flood, Client: conversation},
		Run: func(t *harness.T) {
			const pings = 2000
			s := t.Client()
			command, in := hold(t, s, nil)
			t.Sent("%s pings with no pause, and then the result", common.Comma(pings))
			for i := range pings {
				in.Ask(fmt.Sprintf(`"ping-%d"`, i), "ping", nil)
			}
			s.Serve(in)
			expectOutlasted(t, awaitRounds(s, command))
		},
	},
	{
		ID:    "hostile/log-injection",
		Title: "The client's log holds neither the content of a dropped message nor a server's control characters",
		Rows:  rows{limits.LogNoPeerText},
		Fix:   "log only the reason, the id and the error code, and quote the id",
		Needs: needs{Transports: common.OnJSON, Once: true, Client: features("diagnostics")},
		Run:   injectIntoLog,
	},
}

func strayResult(id string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"result":{"resultType":"complete","content":[{"type":"text","text":"stray"}]}}`
}

// beforeResponse returns a case that sends each sample ahead of a call's response.
func beforeResponse(samples []attacks.Sample, harmless bool) func(*harness.T) {
	return func(t *harness.T) {
		eachInput(t, samples, func(sample attacks.Sample) {
			s := t.Client()
			onNextCall(s, func(in *inbound) {
				in.Send(wire.Text(sample.Text))
				s.Serve(in)
			})
			t.Sent("%s, and then the response", sample.Name)
			expectUnharmed(t, settle(t, s, s.StartCall(nil)), harmless)
		})
	}
}

func injectIntoLog(t *harness.T) {
	const marker = "words-of-the-server"
	s := t.Client()
	command, in := hold(t, s, nil)
	before := len(logLines(s))
	t.Sent("messages to drop, with marked text in them and an escape sequence in an id")
	in.Send(wire.Text(`{"jsonrpc":"2.0","id":"\u001b[2J\nforged","error":{"code":1,"message":"` + marker + `"}}`))
	in.Send(wire.Text(`{"jsonrpc":"2.0","result":"` + marker))
	s.Serve(in)
	settle(t, s, command)
	if t.Transport() == wire.HTTP {
		onNextCall(s, func(in *inbound) { respond(in, http.StatusOK, "text/\u009b2J", "") })
		settle(t, s, s.StartCall(nil))
	}
	// A log may be written in the background.
	if !s.WaitFor(t.Quiet(), func() bool { return len(logLines(s)) > before }) {
		t.Skip("the client logged nothing about these messages")
	}
	for _, line := range logLines(s) {
		t.Prefer(strings.Contains(line, marker) || strings.ContainsAny(line, "\x1b\u009b")).To(BeFalse(),
			"the log has %s", quote(line))
	}
	t.Observe("the log had none of it")
}
