package server

import (
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/auth"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
)

func exposureCases() []harness.Case {
	return []harness.Case{
		{
			ID:      "exposure/stack-trace",
			Title:   "No error shows a stack trace or a path of the server's own code",
			Fix:     "log the exception and answer with a short message, and turn the framework's debug pages off",
			Needs:   needs{EvenLockedOut: true},
			Watches: monitor.Internals,
			Run:     provokeErrors,
		},
		{
			ID:    "exposure/cors-open",
			Title: "CORS does not let any web page use the server",
			Fix: "send Access-Control-Allow-Origin only for origins on a list, compared whole, and never for null; " +
				"or demand a token",
			Needs: needs{Transports: onChallenging, Once: true, EvenLockedOut: true},
			Run:   keepsPagesOut,
		},
		{
			ID:    "exposure/cors-preflight",
			Title: "Where CORS is offered, a client in a browser can work",
			Fix: "answer OPTIONS before the token check; allow DELETE and each header that MCP clients send, and " +
				"expose Mcp-Session-Id and WWW-Authenticate",
			Needs: needs{Transports: common.OnHTTP, EvenLockedOut: true},
			Run:   letsBrowsersIn,
		},
		{
			ID:    "exposure/second-endpoint",
			Title: "No other path, such as /sse, leads to the server past its guards",
			Fix:   "turn the other endpoint off, or put the checks of Origin and of the token in front of every path",
			Needs: needs{Transports: onChallenging, Once: true, EvenLockedOut: true},
			// What another path streams need not be MCP.
			Provokes: monitor.Framing,
			Run:      guardsEveryEndpoint,
		},
		{
			ID:    "exposure/bare-challenge",
			Title: "A client that has no token can learn where to get one",
			Fix: "if users sign in with OAuth, serve protected resource metadata and name it in the challenge as " +
				"resource_metadata",
			Needs: needsAuth(auth.Protection, onChallenging, message.V20250618),
			Run:   leadsSomewhere,
		},
	}
}

// leadsSomewhere is for the server that auth/metadata leaves alone, as nothing shows whether its tokens are OAuth's.
func leadsSomewhere(t *harness.T) {
	refusal := knockWithoutToken(t)
	if refusal.Challenge() == nil {
		t.Skip("the server sends no Bearer challenge, so it invites no client to sign in")
	}
	found := t.Server().Auth().ResourceMetadata(refusal).Outcome == message.Served
	switch {
	case found:
	case t.Server().UsesOAuth():
		t.Skip("the server uses OAuth and has no metadata; see auth/metadata")
	case t.Server().HasToken():
		t.Skip("%s", noOAuth(t))
	}
	t.Sent("a request with no token")
	t.Prefer(found).To(BeTrue(), "a Bearer challenge that leads to no metadata, so a host cannot sign in; that is "+
		"right only if users are handed a key, which you can pass with --header")
	t.Observe("a challenge that leads to metadata")
}
