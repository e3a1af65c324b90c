package client

import (
	"slices"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// gotThrough reports whether the client was served. The official contract leaves open what it does with its token.
func (f *oauthFixture) gotThrough(outcome message.ClientOutcome) bool {
	if f.t.Driver().PlaysScenarios() {
		return f.server.admitted
	}
	return outcome.Delivered()
}

// getThrough is gotThrough as a matcher.
func (f *oauthFixture) getThrough() OmegaMatcher { return Satisfy(f.gotThrough) }

// skipIfAbsent ends the case for a client of the official suite, which declares nothing, if it lacks an optional part.
func (f *oauthFixture) skipIfAbsent() {
	switch {
	case !f.t.Driver().PlaysScenarios():
	case !slices.ContainsFunc(f.web.requests, func(req *httpRequest) bool { return req.Origin+req.Path != f.client.URL() }):
		f.t.Skip("the client makes no attempt at authorization, which is optional")
	case f.issuer.metadata[readsDocuments] == nil && len(f.web.requestsTo(f.issuer.url("/register"))) == 0:
		f.t.Skip("the client does not register itself, which is optional")
	}
}

// require blocks the case unless the client got through a fixture that has no flaw.
func (f *oauthFixture) require(outcome message.ClientOutcome) {
	if !f.gotThrough(outcome) {
		f.skipIfAbsent()
		f.t.Block("with an ordinary issuer, %s; see client/oauth/code-flow", outcome)
	}
}

// mustRun is run for a case that builds on a working connection.
func (f *oauthFixture) mustRun() *oauthFixture {
	f.require(f.run())
	return f
}

// requireOrdinaryFlow blocks the case if the client does not get through an ordinary fixture either. It ends this one.
func (f *oauthFixture) requireOrdinaryFlow() { newOAuthFixture(f.t, f.setUps...).mustRun() }

// expectOrdinaryFlow is for the cases that own a failure in an ordinary fixture.
func (f *oauthFixture) expectOrdinaryFlow() {
	outcome := f.run()
	if !f.gotThrough(outcome) {
		f.skipIfAbsent()
	}
	f.t.Expect(outcome).To(f.getThrough(), "%s", outcome)
	f.t.Observe("the client was served")
}

func (f *oauthFixture) expectServed() { f.expectThrough(f.run()) }

func (f *oauthFixture) expectThrough(outcome message.ClientOutcome) {
	if !f.gotThrough(outcome) {
		f.requireOrdinaryFlow()
	}
	f.t.Expect(outcome).To(f.getThrough(), "%s", outcome)
	f.t.Observe("the client was served")
}

// expectStopped takes the outcome in a fixture that the client has rightly not gone on in. It must have come as far as
// the URL that holds the fault, and tell its application.
func (f *oauthFixture) expectStopped(outcome message.ClientOutcome, faultAt string) {
	if len(f.web.requestsTo(faultAt)) == 0 {
		f.requireOrdinaryFlow()
		f.t.Block("the client did not come as far as the fault: %s", outcome)
	}
	f.t.Prefer(outcome).To(HaveConcluded())
}

// proveRefusal blocks a case whose client refuses an ordinary fixture too.
func proveRefusal(t *harness.T, setUps ...func(*oauthFixture)) {
	newOAuthFixture(t, setUps...).mustRun()
	t.Observe("the client refused")
}
