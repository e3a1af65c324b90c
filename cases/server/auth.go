package server

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/auth"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// onChallenging are the transports that MCP's authorization pages bind, statuses and all.
var onChallenging = []wire.Transport{wire.HTTP, wire.SSE}

func protectedServerCases() []harness.Case {
	return slices.Concat(authChallengeCases, authTokenCases(), authPrincipalCases)
}

func needsAuth(auth auth.Need, transports []wire.Transport, since message.Revision) needs {
	return needs{Auth: auth, Transports: transports, Since: since, Once: true}
}

// greetAs opens a new connection with that Authorization line, or with none.
func greetAs(t *harness.T, authorization, what string) message.Reply {
	s := t.Server().ConnectAs(authorization, nil)
	r := s.Greeting()
	r.Label = "a first request with " + what
	reply := s.Try(r)
	if reply.Outcome == message.Served && !t.Modern() {
		s.Adopt(reply) // So that the session is ended with the case.
	}
	return reply
}

func greetWithToken(t *harness.T, token, what string) message.Reply {
	return greetAs(t, "Bearer "+t.Secret(token), what)
}

func greetWithoutToken(t *harness.T) message.Reply { return greetAs(t, "", "no token") }

// bearerChallenge skips the case if there is none, which is the finding of auth/challenge.
func bearerChallenge(t *harness.T, reply message.Reply) map[string]string {
	if reply.Challenge() == nil {
		t.Skip("the server sent no Bearer challenge; see auth/challenge")
	}
	return reply.Challenge()
}

// resourceMetadata skips the case if there is none, which is the finding of auth/metadata.
func resourceMetadata(t *harness.T) message.JSON {
	reply := t.Server().Auth().ResourceMetadata(greetWithoutToken(t))
	if reply.Outcome != message.Served {
		t.Skip("the server has no protected resource metadata; see auth/metadata")
	}
	return reply.Result
}

// demandIfOAuth only warns a server with a plain API key, which misses no more than the advice to use OAuth.
func demandIfOAuth(t *harness.T, refusal message.Reply, actual any, wanted OmegaMatcher, finding string) bool {
	if access := t.Server().Auth().Access(); access.ActAsIssuer != "" || access.ClientID != "" || access.Login != nil ||
		refusal.Challenge()["resource_metadata"] != "" {
		return t.Require(actual).To(wanted, "%s", finding)
	}
	return t.Prefer(actual).To(wanted,
		"%s; that breaks the clause if this server takes OAuth tokens, as one on HTTP should", finding)
}

// beAbsoluteURL takes what url.Parse returns, which is nil for text that it refuses.
func beAbsoluteURL() OmegaMatcher {
	return Satisfy(func(parsed *url.URL) bool { return parsed != nil && parsed.Host != "" })
}

var authChallengeCases = []harness.Case{
	{
		ID:    "auth/token-required",
		Title: "A first request without a token is turned away",
		Rows:  rows{limits.AuthBearerRequired},
		Fix:   "check the token before any MCP handling, and on WebSocket at the upgrade",
		Needs: needsAuth(auth.AnyToken, common.OnNetwork, ""),
		Run: func(t *harness.T) {
			t.Prefer(greetWithoutToken(t)).NotTo(BeServed(),
				"that is right only if this much of the server is meant to be public")
		},
	},
	{
		ID:    "auth/every-request",
		Title: "A token is needed on every request, and a session does not stand in for one",
		Clause: common.AuthClause(must, "", "token-handling",
			"A server validates the access token, which a client sends with every HTTP request."),
		Rows:  rows{limits.AuthBearerRequired},
		Fix:   "put the token check in front of every verb and method of the endpoint",
		Needs: needs{Auth: auth.ValidToken, Transports: onChallenging},
		Run: func(t *harness.T) {
			s := t.Open()
			requests := []*asclient.Request{s.Control()}
			if t.Server().Profile().Declares("tools") {
				requests[0] = s.Request("tools/list", nil)
			}
			if s.ID != "" {
				requests = append(requests, s.Bodiless(http.MethodGet), s.Bodiless(http.MethodDelete))
			}
			for _, r := range requests {
				r.Suspect = true
				reply := s.Start(r.WithHeader("Authorization", "")).AwaitHead()
				t.Expect(reply).NotTo(Or(BeServed(), And(HaveStatusClass(2), Not(BeError()))))
			}
		},
	},
	{
		ID:    "auth/challenge",
		Title: "A request without a token gets 401 with a Bearer challenge",
		Clause: &clause{Level: must, Where: common.OAuth21 + "5.3.1",
			Text: "A request that lacks credentials is answered with a WWW-Authenticate header of the scheme " +
				"Bearer. MCP gives it the status 401."},
		Rows:  rows{limits.AuthBearerRequired},
		Fix:   `answer 401 with WWW-Authenticate: Bearer resource_metadata="URL"`,
		Needs: needsAuth(auth.Protection, onChallenging, ""),
		Run: func(t *harness.T) {
			reply := greetWithoutToken(t)
			if demandIfOAuth(t, reply, reply.Status, Equal(http.StatusUnauthorized), reply.String()) {
				demandIfOAuth(t, reply, reply.Challenge(), Not(BeNil()), "HTTP 401 with no Bearer challenge")
			}
		},
	},
	{
		ID:    "auth/challenge-scope",
		Title: "The challenge names the scopes that are needed",
		Clause: common.AuthClause(should, "", "scope-selection-strategy",
			"The WWW-Authenticate header has a scope parameter with the scopes that the resource needs."),
		Fix:   `add scope="..." to the challenge`,
		Needs: needsAuth(auth.Protection, onChallenging, legacy),
		Run: func(t *harness.T) {
			scope := bearerChallenge(t, greetWithoutToken(t))["scope"]
			if scope == "" && len(resourceMetadata(t).Get("scopes_supported").Items()) == 0 {
				t.Skip("the server names no scopes in its metadata either, so it may need none")
			}
			t.Sent("a first request with no token")
			t.Expect(scope).NotTo(BeEmpty(), "the challenge has no scope, though the metadata lists some")
		},
	},
	{
		ID:    "auth/metadata",
		Title: "Protected resource metadata can be found, and names an authorization server",
		Clause: common.AuthClause(must, "/authorization-server-discovery", "authorization-server-location",
			"A server has protected resource metadata with at least one entry in authorization_servers, and leads "+
				"clients to it."),
		Fix: "serve the document at /.well-known/oauth-protected-resource followed by the endpoint's path, and " +
			"name it in the challenge",
		Needs: needsAuth(auth.Protection, onChallenging, message.V20250618),
		Run: func(t *harness.T) {
			refusal := greetWithoutToken(t)
			reply := t.Server().Auth().ResourceMetadata(refusal)
			if !demandIfOAuth(t, refusal, reply.Outcome, Equal(message.Served), "no metadata: "+reply.String()) {
				return
			}
			issuers := reply.Result.Get("authorization_servers")
			t.Expect(issuers.At(0)).To(HaveType("string"))
			if t.Revision() == message.V20250618 {
				t.Require(bearerChallenge(t, refusal)["resource_metadata"]).NotTo(BeEmpty(),
					"the challenge has no resource_metadata, which this revision requires")
			}
			t.Observe("metadata that names an authorization server")
		},
	},
	{
		ID:    "auth/metadata-resource",
		Title: "The metadata is about this endpoint",
		Clause: &clause{Level: must, Where: "https://www.rfc-editor.org/rfc/rfc9728#section-3.3",
			Text: "The resource in the metadata is the URL that the client used. Otherwise the client has to " +
				"discard the document."},
		Fix:   "set resource to the exact URL that clients are given",
		Needs: needsAuth(auth.Protection, onChallenging, message.V20250618),
		Run:   namesItsResource,
	},
	{
		ID:    "auth/offline-access",
		Title: "The server does not ask for the scope offline_access",
		Clause: common.AuthClause(should, "", "refresh-tokens",
			"Neither the challenge nor scopes_supported holds offline_access, since a resource has no need of "+
				"refresh tokens."),
		Fix:   "leave offline_access to the client and the authorization server",
		Needs: needsAuth(auth.Protection, onChallenging, modern),
		Run: func(t *harness.T) {
			t.Expect(strings.Fields(greetWithoutToken(t).Challenge()["scope"])).NotTo(ContainElement("offline_access"),
				"the challenge asks for it")
			t.Expect(common.TextsOf(resourceMetadata(t).Get("scopes_supported"))).
				NotTo(ContainElement("offline_access"), "scopes_supported lists it")
			t.Observe("neither the challenge nor the metadata names it")
		},
	},
	{
		ID:    "auth/issuer",
		Title: "The first authorization server in the metadata goes by that very name",
		Clause: &clause{Level: must, Where: "https://www.rfc-editor.org/rfc/rfc8414#section-3.3",
			Text: "The issuer in an authorization server's metadata is identical to the identifier by which it was " +
				"found. Otherwise the client has to discard the document."},
		Fix:   "copy the issuer from the authorization server's own metadata, with or without its final slash",
		Needs: needsAuth(auth.Protection, onChallenging, message.V20250618),
		Run: func(t *harness.T) {
			named := resourceMetadata(t).Get("authorization_servers").At(0)
			if named.Type() != "string" {
				t.Skip("the metadata names no authorization server; see auth/metadata")
			}
			issuer, _ := url.Parse(named.Text())
			t.Require(issuer).To(beAbsoluteURL(), "%s, which is not a URL", named)
			reply := t.Server().Auth().IssuerMetadata(issuer)
			if reply.Status == 0 || reply.Status >= http.StatusInternalServerError {
				t.Skip("the authorization server is not available: %s", reply)
			}
			t.Expect(reply).To(BeServed(), "it has no metadata")
			t.Expect(reply.Result.Get("issuer")).To(BeJSON(named.Text()), "the server's %s", named)
			t.Observe("the same name")
		},
	},
}

func namesItsResource(t *harness.T) {
	named, endpoint := resourceMetadata(t).Get("resource"), t.Server().Auth().Resource()
	t.Expect(named).To(HaveType("string"))
	resource, _ := url.Parse(named.Text())
	t.Require(resource).To(And(beAbsoluteURL(), HaveField("Fragment", "")),
		"%s, which is not an absolute URL without a fragment", named)
	origin := func(u *url.URL) string {
		return u.Scheme + "://" + strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(u.Host), ":443"), ":80")
	}
	if t.Instance().Target().Loopback() && !t.Prefer(origin(resource)).To(Equal(origin(endpoint)),
		"%s, which is right only if clients reach the server by that URL and not by the one tested", named) {
		return
	}
	t.Require(origin(resource)).To(Equal(origin(endpoint)), "%s", named)
	t.Require(endpoint.Path+"/").To(HavePrefix(strings.TrimSuffix(resource.Path, "/")+"/"), "%s", named)
	// MCP lets the document stand at the root, where it is about the origin.
	t.Prefer(resource.Path).To(BeElementOf(endpoint.Path, "", "/"),
		"%s, which a client that compares exactly does not take for this endpoint", named)
	t.Observe("this endpoint, or its origin")
}
