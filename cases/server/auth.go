package server

import (
	"cmp"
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
	return slices.Concat(authChallengeCases, authTokenCases(), authPrincipalCases, authDPoPCases)
}

func needsAuth(auth auth.Need, transports []wire.Transport, since message.Revision) needs {
	return needs{Auth: auth, Transports: transports, Since: since, Once: true}
}

// firstGuard is the first request for which the server wants a token: its greeting, or else a method.
func firstGuard(t *harness.T) string { return t.Server().Guards()[0] }

// knock makes that request on a new connection, with that Authorization line or with none.
func knock(t *harness.T, authorization, what string) message.Reply {
	return t.Server().Knock(firstGuard(t), authorization, nil, what)
}

// beAdmittedTo matches the reply to a harmless request that has got past authorization.
func beAdmittedTo(method string) OmegaMatcher {
	return Satisfy(func(reply message.Reply) bool { return asclient.Admitted(method, reply) })
}

func beAdmitted(t *harness.T) OmegaMatcher { return beAdmittedTo(firstGuard(t)) }

func admitted(t *harness.T, reply message.Reply) bool { return asclient.Admitted(firstGuard(t), reply) }

// noOAuth says why no clause of OAuth binds the server, or returns "".
func noOAuth(t *harness.T) string {
	switch {
	case t.Revision() < message.V20250326:
		return "this revision leaves authorization to each implementation"
	case !t.Server().UsesOAuth():
		return "the server shows no sign of OAuth, so its tokens count as static keys; if it does take OAuth tokens, " +
			"name their issuer with --issuer"
	}
	return ""
}

// ofOAuth is for a case that makes sense only under OAuth.
func ofOAuth(run func(*harness.T)) func(*harness.T) {
	return func(t *harness.T) {
		if reason := noOAuth(t); reason != "" {
			t.Skip("%s", reason)
		}
		run(t)
	}
}

// ofAnyKey is for a way past authorization, which is as bad under a static key, but breaks no clause there.
func ofAnyKey(run func(*harness.T)) func(*harness.T) {
	return func(t *harness.T) {
		if noOAuth(t) != "" {
			t.DropClause()
		}
		run(t)
	}
}

func knockWithToken(t *harness.T, token, what string) message.Reply {
	return knock(t, "Bearer "+t.Secret(token), what)
}

func knockWithoutToken(t *harness.T) message.Reply { return knock(t, "", "no token") }

// bearerChallenge skips the case if there is none, which is the finding of auth/challenge.
func bearerChallenge(t *harness.T, reply message.Reply) map[string]string {
	if reply.Challenge() == nil {
		t.Skip("the server sent no Bearer challenge; see auth/challenge")
	}
	return reply.Challenge()
}

// metadataAfter skips the case if there is none, which is the finding of auth/metadata.
func metadataAfter(t *harness.T, refusal message.Reply) message.Reply {
	reply := t.Server().Auth().ResourceMetadata(refusal)
	if reply.Outcome != message.Served {
		t.Skip("the server has no protected resource metadata; see auth/metadata")
	}
	return reply
}

func resourceMetadata(t *harness.T) message.JSON {
	return metadataAfter(t, knockWithoutToken(t)).Result
}

// beAbsoluteURL takes what url.Parse returns, which is nil for text that it refuses.
func beAbsoluteURL() OmegaMatcher {
	return Satisfy(func(parsed *url.URL) bool { return parsed != nil && parsed.Host != "" })
}

var authChallengeCases = []harness.Case{
	{
		ID:    "auth/token-required",
		Title: "A request without a token is turned away",
		Rows:  rows{limits.AuthBearerRequired},
		Fix:   "check the token before any MCP handling, and on WebSocket at the upgrade",
		Needs: needsAuth(auth.AnyToken, common.OnNetwork, ""),
		Run: func(t *harness.T) {
			t.Prefer(knockWithoutToken(t)).NotTo(beAdmitted(t),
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
		Run:   ofAnyKey(needsTokenEachTime),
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
		Run: ofOAuth(func(t *harness.T) {
			reply := knockWithoutToken(t)
			t.Expect(reply).To(HaveStatus(http.StatusUnauthorized))
			if !t.Server().OnlyDPoP() {
				t.Expect(reply.ChallengeOf("Bearer")).NotTo(BeNil(), "HTTP 401 with no Bearer challenge")
			}
		}),
	},
	{
		ID:    "auth/challenge-scope",
		Title: "The challenge names the scopes that are needed",
		Clause: common.AuthClause(should, "", "scope-selection-strategy",
			"The WWW-Authenticate header has a scope parameter with the scopes that the resource needs."),
		Fix:   `add scope="..." to the challenge`,
		Needs: needsAuth(auth.Protection, onChallenging, legacy),
		Run: ofOAuth(func(t *harness.T) {
			scope := bearerChallenge(t, knockWithoutToken(t))["scope"]
			if scope == "" && len(resourceMetadata(t).Get("scopes_supported").Items()) == 0 {
				t.Skip("the server names no scopes in its metadata either, so it may need none")
			}
			t.Sent("a request with no token")
			t.Expect(scope).NotTo(BeEmpty(), "the challenge has no scope, though the metadata lists some")
		}),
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
		Run: ofOAuth(func(t *harness.T) {
			refusal := knockWithoutToken(t)
			reply := t.Server().Auth().ResourceMetadata(refusal)
			t.Expect(reply.Outcome).To(Equal(message.Served), "no metadata: %s", reply)
			issuers := reply.Result.Get("authorization_servers")
			t.Expect(issuers.At(0)).To(HaveType("string"))
			if t.Revision() == message.V20250618 {
				t.Require(bearerChallenge(t, refusal)["resource_metadata"]).NotTo(BeEmpty(),
					"the challenge has no resource_metadata, which this revision requires")
			}
			t.Observe("metadata that names an authorization server")
		}),
	},
	{
		ID:    "auth/metadata-resource",
		Title: "The metadata is about this endpoint",
		Clause: &clause{Level: must, Where: "https://www.rfc-editor.org/rfc/rfc9728#section-3.3",
			Text: "The resource in the metadata is the URL that the client used. Otherwise the client has to " +
				"discard the document."},
		Fix:   "set resource to the exact URL that clients are given",
		Needs: needsAuth(auth.Protection, onChallenging, message.V20250618),
		Run:   ofOAuth(namesItsResource),
	},
	{
		ID:    "auth/offline-access",
		Title: "The server does not ask for the scope offline_access",
		Clause: common.AuthClause(should, "", "refresh-tokens",
			"Neither the challenge nor scopes_supported holds offline_access, since a resource has no need of "+
				"refresh tokens."),
		Fix:   "leave offline_access to the client and the authorization server",
		Needs: needsAuth(auth.Protection, onChallenging, modern),
		Run: ofOAuth(func(t *harness.T) {
			t.Expect(strings.Fields(knockWithoutToken(t).Challenge()["scope"])).NotTo(ContainElement("offline_access"),
				"the challenge asks for it")
			t.Expect(common.TextsOf(resourceMetadata(t).Get("scopes_supported"))).
				NotTo(ContainElement("offline_access"), "scopes_supported lists it")
			t.Observe("neither the challenge nor the metadata names it")
		}),
	},
	{
		ID:    "auth/issuer",
		Title: "The first authorization server in the metadata goes by that very name",
		Clause: &clause{Level: must, Where: "https://www.rfc-editor.org/rfc/rfc8414#section-3.3",
			Text: "The issuer in an authorization server's metadata is identical to the identifier by which it was " +
				"found. Otherwise the client has to discard the document."},
		Fix:   "copy the issuer from the authorization server's own metadata, with or without its final slash",
		Needs: needsAuth(auth.Protection, onChallenging, message.V20250618),
		Run: ofOAuth(func(t *harness.T) {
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
		}),
	},
}

func namesItsResource(t *harness.T) {
	refusal := knockWithoutToken(t)
	metadata := metadataAfter(t, refusal)
	named, endpoint := metadata.Result.Get("resource"), t.Server().Auth().Resource()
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
	paths := []string{cmp.Or(endpoint.Path, "/")}
	// MCP lets a client fall back on the document at the root, which is about the origin.
	if refusal.Challenge()["resource_metadata"] == "" && strings.HasSuffix(metadata.Sent, "/oauth-protected-resource") {
		paths = append(paths, "/")
	}
	for _, redirect := range t.Server().Redirects() {
		paths = append(paths, redirect.From.Path)
	}
	t.Prefer(cmp.Or(resource.Path, "/")).To(BeElementOf(paths),
		"%s, which a client that compares exactly does not take for this endpoint", named)
	t.Observe("this endpoint, or its origin")
}

func needsTokenEachTime(t *harness.T) {
	s, methods := t.Open(), t.Server().Guards()
	var bodiless []string
	if firstGuard(t) == asclient.Greeting {
		if methods = t.Server().Profile().Guardable(); len(methods) == 0 {
			methods = []string{t.Server().Profile().Control}
		}
		if s.ID != "" {
			bodiless = []string{http.MethodGet, http.MethodDelete}
		}
	}
	t.Each(len(methods)+len(bodiless), func(i int) {
		var r *asclient.Request
		wrong := HaveStatusClass(2)
		if i < len(methods) {
			r, wrong = s.Harmless(methods[i]), beAdmittedTo(methods[i])
		} else {
			r = s.Bodiless(bodiless[i-len(methods)])
		}
		r.Suspect = true
		x := s.Start(r.WithHeader("Authorization", ""))
		defer x.Abort()
		reply := x.AwaitHead()
		if r.Verb == "" {
			reply = x.Await()
		}
		t.Expect(reply).NotTo(wrong, "%s needed no token", cmp.Or(r.Verb, r.Method))
	})
}
