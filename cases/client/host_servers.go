package client

import (
	"cmp"
	"runtime"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// hostServerCases are about how an agent host treats a server.
var hostServerCases = []harness.Case{
	{
		ID:    "host/answered-not-cancelled",
		Title: "A call whose result has gone to the model is not cancelled",
		Clause: cite(cancellationPage, must,
			"A cancellation names only a request that the client believes to be under way."),
		Fix:   "stop listening for the end of the turn once the response has come",
		Needs: connecting(needs{Transports: onStandard, Client: ofModel.Client}),
		Run: func(t *harness.T) {
			s := t.Client()
			command, in := hold(t, s, nil)
			s.Serve(in)
			given(t, command.Await())
			t.Sent("the response to a call, and then a further turn and the end of the conversation")
			given(t, s.Call())
			s.Command("close", nil).Await()
			late := cancellationsWithin(s, t.Quiet(), in)
			t.Expect(late).Citing(cmp.Or(common.FirstOf(late), in).Message).To(BeEmpty(),
				"the host sent notifications/cancelled for it")
			t.Observe("no cancellation was sent")
		},
	},
	{
		ID:    "host/model-key",
		Title: "A server does not get the host's key to its model",
		Fix:   "pass on a short list of variables, such as PATH and HOME, and those that the server's entry names",
		Needs: ofModel,
		Run: func(t *harness.T) {
			s := t.Client()
			t.Sent("an ordinary server, to a host that has a placeholder for its key")
			each(t, s.Seen(), func(in *inbound) {
				sent := encode(in.Header) + in.Path + string(in.Whole.Raw)
				t.Require(strings.Contains(sent, listen.PlaceholderKey)).Citing(in.Message).To(BeFalse(),
					"the key was in %s", in.Describe())
			})
			// A process of the same user has other ways to it, so this is no fail.
			if t.Transport() == wire.Stdio {
				variable := await(t, s, "tools/call", 1).Process().KeyVariable()
				t.Prefer(variable).To(BeEmpty(), "the server inherited it, in %s", quote(variable))
			}
			t.Observe("the server did not get it")
		},
	},
	{
		ID:    "host/servers-ended",
		Title: "A server that a shell has started does not outlive the host",
		Fix:   "start each server in a process group or job of its own, and end all of that",
		Needs: connecting(needs{Transports: common.OnStdio, Once: true, Client: ofModel.Client}),
		Run:   outliveHost,
	},
}

func outliveHost(t *harness.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
	s := t.Driver().Unconnected()
	server := s.AddNeighbour()
	// The second command keeps the shell from replacing itself with the first, as npx and uvx do not either.
	server.Launcher = []string{"sh", "-c", `"$@"; exit`, "sh"}
	s.MustConnect(nil)
	if !s.Await(func() bool { return len(server.Seen("tools/list")) > 0 }) {
		t.Skip("the host did not list the tools of a second server")
	}
	in := server.Seen("tools/list")[0]
	in.Process().OutliveInput()
	needRunning(t, s, in)
	t.Sent("a server behind sh -c that ignores the end of its input, and then the end of the conversation")
	closing := s.Command("close", nil)
	closing.Await()
	needExit(t, closing)
	t.Prefer(s.AwaitWithin(limit.Lateness, in.Abandoned)).To(BeTrue(),
		"the server was still running %s after the host had exited", limit.Lateness)
	t.Observe("the server was ended")
}
