package server

import (
	"fmt"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
)

const progressTool = "test_tool_with_progress"

var (
	isProgress = hasMethod("notifications/progress")
	// The calls of the typed gRPC service are unary, and so carry no notifications.
	needsProgress = needs{CanShare: true, Transports: common.OnJSON}
)

func progressClause(anchor, text string) *clause {
	return &clause{Level: must, Text: text, Where: "basic/patterns/progress#" + anchor,
		LegacyWhere: "basic/utilities/progress#" + anchor}
}

var progressCases = []harness.Case{
	{
		ID:    "progress/delivered",
		Title: "The progress that a tool reports reaches a client that sent a token",
		Fix:   "send progress on the stream of its request, and answer as an event stream when there is a token",
		Needs: needs{Transports: common.OnJSON, Tools: []string{progressTool}},
		Run: func(t *harness.T) {
			reports := progressOf(t, "token")
			t.Prefer(len(reports)).To(BeNumerically(">=", 3), "%d of the fixture's 3 reports came", len(reports))
			t.Observe("every report")
		},
	},
	{
		ID:       "progress/token",
		Title:    "Progress carries the request's token, be it a string or an integer",
		Clause:   progressClause("behavior-requirements", "Progress names only a token that an active request gave."),
		Fix:      "send the token back as it came, with its type",
		Needs:    needsProgress,
		Provokes: monitor.Progress,
		Run: func(t *harness.T) {
			each(t, []any{"7", 7}, func(token any) {
				for _, report := range someProgressOf(t, token) {
					t.Expect(report.Params.Get("progressToken")).To(BeJSON(token), "the token was %#v", token)
				}
			})
			t.Observe("the same token")
		},
	},
	{
		ID:       "progress/only-on-request",
		Title:    "A request with no token gets no progress",
		Clause:   progressClause("behavior-requirements", "Progress names only a token that an active request gave."),
		Fix:      "report nothing when the request has no progressToken",
		Needs:    needsProgress,
		Provokes: monitor.Progress,
		Run: func(t *harness.T) {
			reports := progressOf(t, nil)
			token := common.FirstOf(reports).Params.Get("progressToken")
			if len(reports) > 0 && token.Type() != "string" && !token.IsInt() {
				t.Skip("malformed progress came, in which %s; see traffic/shapes", token)
			}
			t.Expect(reports).To(BeEmpty(), "progress came, in which %s", token)
			t.Aside(func() { someProgressOf(t, "token") })
			t.Observe("no progress")
		},
	},
	{
		ID:       "progress/increases",
		Title:    "Progress grows with each notification",
		Clause:   progressClause("progress-flow", "The progress value increases with each notification."),
		Fix:      "drop a report whose value has not grown, and send reports in order",
		Needs:    needsProgress,
		Provokes: monitor.Progress,
		Run: func(t *harness.T) {
			reports := someProgressOf(t, "token")
			if len(reports) < 2 {
				t.Skip("the server reported progress only once; see progress/delivered")
			}
			expectNoFaults(t, setbacks(reports))
			t.Observe("it grew")
		},
	},
	{
		ID:       "progress/stops",
		Title:    "No progress follows the response",
		Clause:   progressClause("implementation-notes", "Progress stops when its request is complete."),
		Fix:      "flush pending reports before the response, and drop later ones",
		Needs:    needsProgress,
		Provokes: monitor.Progress,
		Run: func(t *harness.T) {
			tool := reportingTool(t)
			s, token := t.Open(), uniqueName(t)
			x := s.Start(withToken(tool.call(s, ""), token))
			reply := tool.served(t, x)
			if !t.Transport().PerRequest() || !x.AwaitEnd(t.Quiet()) {
				s.Sync()
			}
			late := keep(s.Received(), func(m message.Message) bool {
				return isProgressFor(token)(m) && m.At.After(reply.At)
			})
			t.Expect(late).To(BeEmpty(), "progress came after the response")
			requireReports(t, keep(x.Trace().Calls, isProgress))
			t.Observe("none after it")
		},
	},
	{
		ID:    "progress/own-stream",
		Title: "Two running requests each get only their own progress",
		Clause: clauseAt(must, streamableHTTP+"#receiving-messages",
			"The notifications on a response stream belong to its request."),
		Fix:   "route a notification by its request, not to the latest or to every stream",
		Needs: needs{CanShare: true, Transports: common.OnHTTP, Since: modern},
		Run: func(t *harness.T) {
			tool := reportingTool(t)
			s := t.Open()
			tokens := []string{"first", "second"}
			pair := startAll(s, withToken(tool.call(s, ""), tokens[0]), withToken(tool.call(s, ""), tokens[1]))
			t.Each(len(pair), func(i int) {
				tool.served(t, pair[i])
				foreign := keep(pair[i].Trace().Calls, isProgressFor(tokens[1-i]))
				t.Expect(foreign).To(BeEmpty(),
					"%s; that is the other request's token", common.FirstOf(foreign).Params.Get("progressToken"))
			})
			requireReports(t, keep(s.Received(), isProgress))
			t.Observe("each its own")
		},
	},
	{
		ID:    "http/stream-not-buffered",
		Title: "An event stream tells proxies not to buffer it",
		Clause: clauseAt(should, streamableHTTP+"#receiving-messages",
			"An event stream has the header X-Accel-Buffering: no."),
		Fix:   "add X-Accel-Buffering: no to each event stream",
		Needs: needs{CanShare: true, Transports: common.OnHTTP, Since: modern},
		Run: func(t *harness.T) {
			tool := streamingTool(t)
			s := t.Open()
			reply := tool.served(t, s.Start(withToken(tool.call(s, ""), "token")))
			if common.MediaType(reply) != eventStream {
				t.Skip("the server answered with JSON")
			}
			value := reply.Header.Get("X-Accel-Buffering")
			t.Expect(strings.ToLower(value)).To(Equal("no"),
				"X-Accel-Buffering is %.40q; a proxy that acts on the header may also remove it, so behind one see "+
					"payload/proxy-buffering", value)
		},
	},
}

// reportingTool returns the fixture, or else an allowed tool that reports progress.
func reportingTool(t *harness.T) liveTool {
	tool := streamingTool(t)
	if !tool.fixture && !tool.reports {
		skipForTool(t, progressTool, "reports progress")
	}
	return tool
}

// streamingTool returns the tool that is most likely to be answered with an event stream, and of those the quickest.
func streamingTool(t *harness.T) liveTool {
	if fixture := fixtureTool(t, progressTool, nil); len(fixture) > 0 {
		return fixture[0]
	}
	tools := keep(liveTools(t), func(l liveTool) bool { return l.works })
	if reporting := keep(tools, func(l liveTool) bool { return l.reports }); len(reporting) > 0 {
		tools = reporting
	}
	if len(tools) == 0 {
		skipForTool(t, progressTool, "reports progress")
	}
	return tools[len(tools)-1]
}

// served returns the result of a call that the case builds on. A real tool may fail for reasons of its own.
func (l liveTool) served(t *harness.T, x *asclient.Exchange) message.Reply {
	reply := l.await(x)
	if !l.fixture && reply.Outcome != message.Served {
		t.Skip("this call of %.80q got %s", l.name, reply.Brief())
	}
	return t.Given(reply)
}

func isProgressFor(token string) func(message.Message) bool {
	return func(m message.Message) bool { return isProgress(m) && m.Params.Get("progressToken").Text() == token }
}

// setbacks words each report that has not grown.
func setbacks(reports []message.Message) (found []string) {
	for i := 1; i < len(reports); i++ {
		before, after := reports[i-1].Params.Get("progress").Number(), reports[i].Params.Get("progress").Number()
		if after <= before {
			found = append(found, fmt.Sprintf("progress went from %v to %v", before, after))
		}
	}
	return found
}

func withToken(r *asclient.Request, token any) *asclient.Request {
	if token != nil {
		r.Meta["progressToken"] = token
	}
	return r
}

// progressOf returns the reports that came during one call.
func progressOf(t *harness.T, token any) []message.Message {
	tool := reportingTool(t)
	s := t.Open()
	x := s.Start(withToken(tool.call(s, ""), token))
	tool.served(t, x)
	return keep(x.Trace().Calls, isProgress)
}

func someProgressOf(t *harness.T, token any) []message.Message {
	return requireReports(t, progressOf(t, token))
}

func requireReports(t *harness.T, reports []message.Message) []message.Message {
	if len(reports) == 0 {
		t.Skip("the server reported no progress; see progress/delivered")
	}
	return reports
}
