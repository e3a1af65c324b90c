package server

import (
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// askForAllLogs sets the lowest level for a session. In the modern era withLogs does so for a request.
func askForAllLogs(t *harness.T, s *asclient.Session) {
	if !t.Modern() && t.Server().Profile().Declares("logging") {
		s.Do(levelRequest(t, s, "debug"))
	}
}

func withLogs(t *harness.T, r *asclient.Request) *asclient.Request {
	if t.Modern() {
		r.Meta[logLevelKey] = "debug"
	}
	return r
}

// keepsLogsApart objects only to a message that is known to be about the call, since a server may tell all its
// clients about itself.
func keepsLogsApart(t *harness.T) {
	tools, fixture := liveTools(t), fixtureTool(t, loggingTool, nil)
	if len(tools) == 0 && !t.Server().Profile().Declares("logging") {
		t.Skip("the server does not declare the capability logging")
	}
	a, marker := openAudience(t, object{}), newMarker(t)
	for _, s := range append(slices.Clip(a.bystanders), a.caller) {
		askForAllLogs(t, s)
	}
	t.Sent("calls with a marker from one client, while two others listened")
	marked := func(m message.Message) bool { return isLogMessage(m) && holdsMarker(m, marker) }
	logged := since(isLogMessage)
	a.perform(withLogs(t, absentErrand.build(a.caller, marker)), marked)
	for _, tool := range tools {
		a.perform(withLogs(t, tool.call(a.caller, marker)), marked)
	}
	a.settle()
	leaked := len(a.overheard(marked)) > 0
	expectNoLeak(t, leaked, "a log message with what one client had sent in a call reached another client")
	if leaked {
		return
	}
	judged := slices.ContainsFunc(a.caller.Received(), marked) ||
		slices.ContainsFunc(a.caller.Received(), logged) && len(a.overheard(logged)) == 0
	for _, tool := range fixture {
		judged = a.keepsFixtureLogs(tool) || judged
	}
	if !judged {
		skipForTool(t, loggingTool, "logs its arguments")
	}
	t.Observe("only the caller got the log messages about its calls")
}

// keepsFixtureLogs reports whether the fixture has logged. It takes no argument, so its messages are known by
// coming with each call, and not without one.
func (a audience) keepsFixtureLogs(tool liveTool) bool {
	own := since(isLogMessage)
	overheard := func(r *asclient.Request) bool {
		logged := since(isLogMessage)
		a.perform(withLogs(a.t, r), func(message.Message) bool { return false })
		a.settle()
		return slices.ContainsFunc(a.bystanders,
			func(s *asclient.Session) bool { return len(keep(s.Received(), logged)) >= fixtureLogCount })
	}
	a.t.Sent("calls of %s from one client, while two others listened", tool.name)
	heard := overheard(tool.call(a.caller, ""))
	if heard {
		idle := since(isLogMessage)
		if overheard(a.caller.Control()); len(a.overheard(idle)) > 0 {
			return false
		}
		heard = overheard(tool.call(a.caller, ""))
	}
	expectNoLeak(a.t, heard, "the log messages of one client's call reached another client")
	return slices.ContainsFunc(a.caller.Received(), own)
}

func keepsProgressApart(t *harness.T) {
	tools := append(fixtureTool(t, progressTool, nil), keep(liveTools(t), func(l liveTool) bool { return l.works })...)
	if len(tools) == 0 {
		skipForTool(t, progressTool, "reports progress")
	}
	a, tokens := openAudience(t, object{}), make([]string, len(tools))
	t.Sent("calls with a progress token from one client, while two others listened")
	for i, tool := range tools {
		tokens[i] = uniqueName(t)
		a.perform(withToken(tool.call(a.caller, ""), tokens[i]), isProgressFor(tokens[i]))
	}
	a.settle()
	expectNone(t, keep(tokens, func(token string) bool { return len(a.overheard(isProgressFor(token))) > 0 }),
		func(string) string { return "the progress of one client's call reached another client" })
	for i, tool := range tools {
		if alone := keep(a.caller.Received(), isProgressFor(tokens[i])); len(alone) > 0 {
			a.shareToken(tool, alone)
			t.Observe("only the caller got its progress")
			return
		}
	}
	skipForTool(t, progressTool, "reports progress")
}

// shareToken has two clients choose one token. Reports have gone astray if one client gets some twice, and the
// other lacks some.
func (a audience) shareToken(tool liveTool, alone []message.Message) {
	token, clients := uniqueName(a.t), []*asclient.Session{a.caller, a.bystanders[1]}
	a.t.Sent("a call of %.80q from each of two clients at once, with the same progress token", tool.name)
	var calls []*asclient.Exchange
	for _, s := range clients {
		calls = append(calls, s.Start(withToken(tool.call(s, ""), token).Set("id", rareID(a.t))))
	}
	for _, x := range calls {
		tool.await(x)
	}
	var faults []string
	for i, s := range clients {
		own, others := keep(s.Received(), isProgressFor(token)), keep(clients[1-i].Received(), isProgressFor(token))
		if len(setbacks(alone)) == 0 && len(setbacks(own)) > 0 && len(own) > len(alone) && len(others) < len(alone) {
			faults = append(faults, "one client got the progress of another's call that had the same token")
		}
	}
	expectNoFaults(a.t, faults)
}

func isQuestion(m message.Message) bool {
	return m.IsRequest() &&
		slices.Contains([]string{samplingRequest.method, elicitationRequest.method, rootsRequest.method}, m.Method)
}

// asksOnlyTheCaller refuses every question, since a real server would act on an answer.
func asksOnlyTheCaller(t *harness.T) {
	var tools []liveTool
	for _, q := range []serverRequest{samplingRequest, elicitationRequest, rootsRequest} {
		tools = append(tools, fixtureTool(t, q.tool, q.arguments)...)
	}
	const quality = "asks the client something"
	if tools = append(tools, liveTools(t)...); len(tools) == 0 {
		skipForTool(t, samplingRequest.tool, quality)
	}
	a, judged := openAudience(t, answeringClient), false
	a.settle() // Many servers ask each new client for its roots.
	for _, tool := range tools {
		t.Sent("calls of %.80q from one client, while two others listened", tool.name)
		own := since(isQuestion)
		method := a.misdirected(tool)
		expectNoLeak(t, method != "", "%s for one client's call went to another client", method)
		judged = judged || slices.ContainsFunc(a.caller.Received(), own)
	}
	if !judged {
		skipForTool(t, samplingRequest.tool, quality)
	}
	t.Observe("only the caller was asked")
}

// misdirected returns the method of a question that the tool puts to a bystander, or "". A server may ask any client
// at any time, so the question must hold the call's marker, or come with each call and not without one.
func (a audience) misdirected(tool liveTool) (method string) {
	for range 3 {
		marker, asked := newMarker(a.t), since(isQuestion)
		a.perform(tool.goodCall(a.caller, marker), asked)
		questions := a.overheard(asked)
		if len(questions) == 0 {
			return ""
		}
		if method = questions[0].Method; holdsMarker(questions[0], marker) {
			return method
		}
		a.settle()
		asked = since(isQuestion)
		a.perform(a.caller.Control(), asked)
		if a.settle(); len(a.overheard(asked)) > 0 {
			return ""
		}
	}
	return method
}

func keepsTaskStatusApart(t *harness.T) {
	s := t.Open()
	a := audience{t, s, openClients(t, 1, object{})}
	if !hearEverything(t, a.bystanders[0]) {
		t.Skip("the server offers no GET stream, so it cannot notify")
	}
	id := startLegacyTask(t).Get("taskId")
	names := func(m message.Message) bool { return strings.Contains(string(m.Whole.Raw), string(id.Raw)) }
	t.Sent("a call as a task and tasks/result from one client, while another listened")
	started := time.Now()
	a.perform(s.Request("tasks/result", object{"taskId": id}), names)
	a.settle()
	expectNoLeak(t, len(a.overheard(names)) > 0, "a message about one client's task reached another client")
	if time.Since(started) > t.Timeout() {
		t.Skip("the task did not end within %s; pass a longer --timeout", t.Timeout())
	}
	t.Observe("the other client heard nothing of it")
}
