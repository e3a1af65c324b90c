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
		f.stage.Context = object{"client_id": id, "client_secret": f.identity["clientSecret"], "issuer": f.identity["issuer"]}
	}
	if report := f.await(f.stage.StartConnect(with(f.connection, "oauth", f.identity))); !report.Succeeded() {
		return report
	}
	return f.call()
}

// runUntilCall is run in a fixture that changes as the client's call arrives with a valid token.
func (f *oauthFixture) runUntilCall(change func()) message.ClientOutcome {
	f.server.atCall = change
	report := f.run()
	if f.server.atCall != nil {
		f.require(report)
		f.t.Skip("the client calls no tool in this scenario")
	}
	return report
}

func (f *oauthFixture) call() message.ClientOutcome { return f.await(f.stage.StartCall(nil)) }

// await plays the user and the browser until an order ends.
func (f *oauthFixture) await(order *contract.Command) message.ClientOutcome {
	s := f.stage
	asked := func() bool {
		return len(s.Events("authorize")) > len(f.user.logins) && len(f.user.logins) < 2*maxLogins
	}
	for !order.Concluded() {
		// Each step has its own time, so that a slow machine does not look like a client that hangs.
		steps := len(f.web.visits)
		if !s.Await(func() bool { return asked() || order.Concluded() || len(f.web.visits) > steps }) {
			break
		} else if asked() {
			response := f.user.logIn(s.Events("authorize")[len(f.user.logins)].Get("url").Text())
			s.Command("redirect", object{"url": fmt.Sprintf("%s?%s", f.identity["redirectUri"], response)})
		}
	}
	return order.AwaitFor(0)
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
func (f *oauthFixture) lastTokenRequest(grantType string) *visit {
	requests := f.issuer.tokenRequests(grantType)
	if len(requests) == 0 {
		f.t.Block("the client sent no token request with the grant_type %s, which the case builds on", grantType)
	}
	return requests[len(requests)-1]
}
