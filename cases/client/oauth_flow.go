package client

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// run has the client connect and call a tool. A client may put off authorization until the call.
func (f *oauthFixture) run() message.ClientOutcome {
	if id := f.identity["clientId"]; id != nil {
		f.client.Context = message.With(f.client.Context,
			object{"client_id": id, "client_secret": f.identity["clientSecret"], "issuer": f.identity["issuer"]})
	}
	if outcome := f.await(f.client.StartConnect(message.With(f.connection,
		object{"oauth": f.identity}))); !outcome.Succeeded() {
		return outcome
	}
	return f.call()
}

// runUntilCall is run in a fixture that changes as the client's call arrives with a valid token.
func (f *oauthFixture) runUntilCall(change func()) message.ClientOutcome {
	f.server.atCall = change
	outcome := f.run()
	if f.server.atCall != nil {
		f.require(outcome)
		f.t.Skip("the client calls no tool in this scenario")
	}
	return outcome
}

func (f *oauthFixture) call() message.ClientOutcome { return f.await(f.client.StartCall(nil)) }

// useAndClose has the client make another request, and end its connection.
func (f *oauthFixture) useAndClose() {
	f.await(f.client.Command("request", object{"method": "tools/list", "params": object{}}))
	f.await(f.client.Command("close", nil))
}

// await plays the user and the browser until a command ends.
func (f *oauthFixture) await(command *contract.Command) message.ClientOutcome {
	s := f.client
	asked := func() bool {
		return len(s.Events("authorize")) > len(f.user.logins) && len(f.user.logins) < 2*maxLogins
	}
	for !command.Concluded() {
		// Each step has its own time, so that a slow machine does not look like a client that hangs.
		steps := len(f.web.requests)
		if !s.Await(func() bool { return asked() || command.Concluded() || len(f.web.requests) > steps }) {
			break
		} else if asked() {
			response := f.user.logIn(s.Events("authorize")[len(f.user.logins)].Get("url").Text())
			s.Command("redirect", object{"url": fmt.Sprintf("%s?%s", f.identity["redirectUri"], response)})
		}
	}
	return command.AwaitFor(0)
}

// lastLogin returns the parameters of the latest authorization request.
func (f *oauthFixture) lastLogin() url.Values {
	if len(f.user.logins) == 0 {
		f.requireOrdinaryFlow()
		f.t.Block("the client sent the user to no page, which the case builds on")
	}
	return f.user.lastRequest()
}

func (f *oauthFixture) scopesAsked() []string { return strings.Fields(f.lastLogin().Get("scope")) }

// lastTokenRequest returns the latest with a grant type, which the case builds on.
func (f *oauthFixture) lastTokenRequest(grantType string) *httpRequest {
	requests := f.issuer.tokenRequests(grantType)
	if len(requests) == 0 {
		f.t.Block("the client sent no token request with the grant_type %s, which the case builds on", grantType)
	}
	return requests[len(requests)-1]
}
