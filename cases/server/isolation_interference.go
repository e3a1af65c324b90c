package server

import (
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

func keepsCancellationsApart(t *harness.T) {
	tool := toolToCancel(t, sleepTool)
	clients := openClients(t, 2, object{})
	caller, other := clients[0], clients[1]
	inTime := false
	disturbed := func() message.Reply {
		id := rareID(t)
		x := tool.startRunning(t, caller, tool.call(caller, "").Set("id", id))
		cancellation := other.Notification("notifications/cancelled", object{"requestId": message.JSON{Raw: []byte(id)}})
		cancellation.Suspect = true
		other.Start(cancellation).AwaitWritten(t.Timeout())
		written := time.Now()
		reply := tool.await(x)
		inTime = outlasted(reply, written)
		return reply
	}
	t.Sent("a call of %.80q, and a cancellation of its id from another client", tool.name)
	reply := disturbed()
	if toolSucceeded(reply) && !inTime {
		if reply = disturbed(); toolSucceeded(reply) && !inTime {
			t.Skip("the call ended before the cancellation came; allow a slower tool with --call")
		}
	}
	if !toolSucceeded(reply) && !failsOnlyWhenDisturbed(caller, tool, reply, disturbed) {
		t.Skip("%.80q fails now and then by itself", tool.name)
	}
	judge := t.Expect
	// Without sessions, the legacy era gives a server no way to tell whose request a cancellation means.
	if !t.Modern() && !hasSession(t, caller) {
		judge = t.Prefer
	}
	judge(toolSucceeded(reply)).To(BeTrue(), "another client cancelled the call: it got %s", reply.Brief())
	t.Observe("the call went on")
}

func keepsLogLevelsApart(t *harness.T) {
	if !hasSession(t, t.Open()) {
		t.Skip("the server gives out no session in which to keep a log level")
	}
	tools := append(fixtureTool(t, loggingTool, nil), liveTools(t)...)
	if len(tools) == 0 {
		skipForTool(t, loggingTool, "logs")
	}
	clients := openClients(t, 2, object{})
	caller, other := clients[0], clients[1]
	listenToAll(t, caller)
	askForAllLogs(t, caller)
	highest := severities[len(severities)-1]
	logs := func(tool liveTool, wait time.Duration) bool {
		below := since(func(m message.Message) bool { return isLogMessage(m) && m.Params.Get("level").Text() != highest })
		tool.await(caller.Start(tool.call(caller, "")))
		_, logged := caller.WaitFor(wait, below)
		return logged
	}
	for _, tool := range tools {
		if !logs(tool, t.Quiet()/4) {
			continue
		}
		t.Pause(t.Quiet() / 4) // The rest of that call's messages must not count for the next.
		t.Sent("the level debug from one client, %s from another, then a call of %.80q from the first", highest, tool.name)
		if other.Do(levelRequest(t, other, highest)).Outcome != message.Served {
			t.Skip("logging/setLevel is not served; see logging/levels")
		}
		kept := logs(tool, t.Quiet())
		// This also undoes the harm to a server that has one level for all.
		if askForAllLogs(t, other); !kept && !logs(tool, t.Quiet()) {
			continue
		}
		t.Expect(kept).To(BeTrue(), "one client's log messages stopped and came back as another changed its level")
		t.Observe("its messages still came")
		return
	}
	skipForTool(t, loggingTool, "logs")
}
