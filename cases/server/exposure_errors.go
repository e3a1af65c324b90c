package server

import (
	"net/http"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// provokeErrors gives the monitor failures to look at, even if no other case runs.
func provokeErrors(t *harness.T) {
	if slices.Contains(onChallenging, t.Transport()) {
		// A stranger goes first, as a trace matters most where anyone can draw it.
		provokeFramework(t, false)
		if t.Server().HasToken() || len(t.Server().Endpoint().Header) > 0 {
			provokeFramework(t, true)
		}
	}
	if !t.Server().LockedOut() {
		provokeHandlers(t)
	}
	t.Sent("input that draws errors, and the traffic of the whole run")
	t.Observe("no error held a stack trace or a path of the server's code")
}

// provokeFramework sends what fails before any MCP handler, where the error page is the framework's own.
func provokeFramework(t *harness.T, credentials bool) {
	s := mainEntrance(t).overHTTP().connect(t, t.Revision(), credentials)
	// An unknown method opens no session where the input is taken after all.
	plain := func() *asclient.Request { return s.Request(absentName, nil) }
	badEscape := s.Bodiless(http.MethodGet)
	badEscape.Path, badEscape.Label = strings.TrimSuffix(s.URL().EscapedPath(), "/")+"/%E0%A4%A", "a bad percent-escape"
	requests := []*asclient.Request{
		plain().Replace(wire.Text(`{"jsonrpc":"2.0","id":1,"method":`)),
		plain().WithHeader("Content-Type", "application/json; charset=mcp-conform"),
		plain().WithHeader("Content-Encoding", "mcp-conform"),
		plain().WithHeader("Content-Encoding", "gzip"),
		plain().WithHeader("Origin", foreignOrigins[0]),
		badEscape,
	}
	if !credentials && t.Server().Protected() {
		requests = append(requests, plain(), plain().WithHeader("Authorization", "Bearer not-a-token"))
	}
	if t.MayLoad() {
		// Most frameworks that limit a body do so at 1 MiB or below. The limit cases go further.
		r := plain()
		before, after := r.Pad()
		requests = append(requests, r.Replace(attacks.Padded(before, after, min(mib+kib, t.ByteBudget()))))
	}
	for _, r := range requests {
		if tryBriefly(t, s, r).Outcome == message.Silent {
			return
		}
	}
}

func provokeHandlers(t *harness.T) {
	const mostTools = 8
	s := t.Open()
	for _, method := range t.Server().Profile().Guardable() {
		if !strings.HasSuffix(method, "/list") && !slices.Contains(t.Server().Guards(), method) &&
			!t.Server().Profile().Withholds(strings.Split(method, "/")[0]+"/list") {
			tryBriefly(t, s, s.Harmless(method))
		}
	}
	if t.Transport() != wire.GRPCTyped {
		s.Toss(s.Request(absentName, nil))
	}
	tools, _ := allowedTools(t)
	for _, tool := range tools[:min(len(tools), mostTools)] {
		if callListedTool(t, tool.definition, tool.arguments).Outcome == message.Silent {
			return
		}
	}
}

// tryBriefly gives up on an answer long before the timeout, since silence is another case's finding.
func tryBriefly(t *harness.T, s *asclient.Session, r *asclient.Request) message.Reply {
	r.Suspect = true
	x := s.Start(r)
	reply := x.AwaitFor(min(5*t.Quiet(), t.Timeout()))
	if reply.Outcome == message.Silent {
		x.Abort()
	}
	return reply
}
