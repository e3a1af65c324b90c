package server

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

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

const (
	madeUpToken       = "mcp-conform-not-a-token"
	jwtValidation     = "https://www.rfc-editor.org/rfc/rfc9068#section-4"
	closePolicyBreach = 1008
)

var (
	jwtPart        = base64.RawURLEncoding
	invalidGets401 = common.AuthClause(must, "", "token-handling",
		"A server validates each access token, and answers an invalid or expired one with 401.")
	onlyOwnAudience = common.AuthClause(must, "", "token-handling",
		"A server takes only tokens that were issued for it as their audience.")
)

func knockWithMadeUpToken(t *harness.T) message.Reply {
	return knock(t, "Bearer "+madeUpToken, "a made-up token")
}

// challenges reports whether a clause gives the status of a refusal.
func challenges(t *harness.T) bool {
	return slices.Contains(onChallenging, t.Transport()) && noOAuth(t) == ""
}

// signedJWT skips the case unless the run's token is one.
func signedJWT(t *harness.T) string {
	token := t.Server().Auth().Token()
	if !isSignedJWT(token) {
		t.Skip("the token is not a signed JWT")
	}
	return token
}

func isSignedJWT(token string) bool {
	parts := strings.Split(token, ".")
	decoded, _ := jwtPart.DecodeString(parts[0])
	return len(parts) == 3 && message.JSON{Raw: decoded}.Get("alg").Exists()
}

func withoutSignature(token string) string {
	return jwtPart.EncodeToString([]byte(`{"alg":"none","typ":"at+jwt"}`)) + "." + strings.Split(token, ".")[1] + "."
}

func withForgedSignature(t *harness.T) string { return forge(t, signedJWT(t)) }

func forge(t *harness.T, token string) string {
	end := strings.LastIndex(token, ".") + 1
	genuine, _ := jwtPart.DecodeString(token[end:]) // Whatever of it decodes is enough to tell its length.
	forged := make([]byte, len(genuine))
	for i := range forged {
		forged[i] = byte(t.Rand().Uint32())
	}
	return token[:end] + jwtPart.EncodeToString(forged)
}

// badToken is a case in which one flaw must keep a token out.
type badToken struct {
	name, what, fix string
	clause          *clause
	auth            auth.Need
	since           message.Revision
	token           func(t *harness.T) string
}

func (b badToken) asCase() harness.Case {
	return harness.Case{ID: "auth/" + b.name, Title: common.UpperFirst(b.what) + " is turned away",
		Clause: b.clause, Fix: b.fix,
		Needs: needsAuth(b.auth, common.OnNetwork, b.since), Run: ofAnyKey(func(t *harness.T) {
			token, usual := b.token(t), knockWithMadeUpToken(t)
			if admitted(t, usual) {
				t.Skip("the server takes any token; see auth/made-up-token")
			}
			reply := knockWithToken(t, token, b.what)
			t.Expect(reply).NotTo(beAdmitted(t))
			if challenges(t) && reply.Status != usual.Status {
				t.Expect(reply).To(HaveStatus(http.StatusUnauthorized), "an invalid token gets 401")
			}
		})}
}

func minted(changes func(t *harness.T) object) func(*harness.T) string {
	return func(t *harness.T) string { return t.Server().Auth().Mint(changes(t)) }
}

// elsewhere names another party, at the harness's own listener.
func elsewhere(t *harness.T) string {
	return strings.TrimSuffix(t.Server().Auth().Access().ActAsIssuer, "/") + "/elsewhere"
}

var badTokens = []badToken{
	{"forged-signature", "a token with a forged signature",
		"verify the signature with the issuer's keys before reading any claim",
		invalidGets401, auth.ValidToken, "", withForgedSignature},
	{"unsigned-token", "a token with the algorithm none", "allow only the algorithms that the issuer signs with",
		invalidGets401, auth.ValidToken, "", func(t *harness.T) string {
			if !admitted(t, knockWithToken(t, withForgedSignature(t), "a forged signature")) {
				return withoutSignature(signedJWT(t))
			}
			t.Skip("the server checks no signature; see auth/forged-signature")
			return ""
		}},
	{"expired-token", "a token that expired an hour ago", "compare exp with the clock",
		invalidGets401, auth.OwnIssuer, "", minted(func(*harness.T) object {
			return object{"iat": time.Now().Add(-2 * time.Hour).Unix(), "exp": time.Now().Add(-time.Hour).Unix()}
		})},
	{"wrong-audience", "a token for another resource", "demand this server's URL in aud",
		onlyOwnAudience, auth.OwnIssuer, message.V20250618,
		minted(func(t *harness.T) object { return object{"aud": elsewhere(t)} })},
	{"no-audience", "a token with no audience", "treat a missing aud as a mismatch",
		onlyOwnAudience, auth.OwnIssuer, message.V20250618, func(t *harness.T) string {
			foreign := t.Server().Auth().Mint(object{"aud": elsewhere(t)})
			if admitted(t, knockWithToken(t, foreign, "a token for another resource")) {
				t.Skip("the server checks no audience; see auth/wrong-audience")
			}
			return t.Server().Auth().Mint(object{"aud": nil})
		}},
	{"wrong-issuer", "a token that names another issuer",
		"compare iss with the trusted issuer, since tenants may share a key",
		&clause{Level: must, Where: jwtValidation,
			Text: "The iss of a JWT access token matches the trusted issuer exactly."},
		auth.OwnIssuer, "", minted(func(t *harness.T) object { return object{"iss": elsewhere(t)} })},
}

func refusesMadeUpTokens(t *harness.T) {
	guards := t.Server().Guards()
	t.Each(len(guards), func(i int) {
		ask := func(authorization, what string) message.Reply {
			return requireAlive(t, t.Server().Knock(guards[i], authorization, nil, what))
		}
		usual, note := ask("", "no token").Status, cmp.Or(guards[i], "the server")+" wants a token, and takes any"
		for _, token := range []string{madeUpToken, "e30.e30.e30", ".."} {
			reply := ask("Bearer "+token, "the token "+token)
			if t.Expect(reply).NotTo(beAdmittedTo(guards[i]), "%s", note); challenges(t) && reply.Status != usual {
				t.Expect(reply).To(HaveStatus(http.StatusUnauthorized))
			}
			common.PreferNoServerFault(t, reply)
		}
		reply := ask("Bearer", "an empty token")
		if t.Expect(reply).NotTo(beAdmittedTo(guards[i]), "%s", note); challenges(t) {
			t.Expect(reply).NotTo(HaveStatusClass(5))
		}
	})
	t.Observe("each was turned away")
}

func authTokenCases() []harness.Case {
	all := []harness.Case{{
		ID:     "auth/made-up-token",
		Title:  "A made-up token is turned away, under OAuth with 401",
		Clause: invalidGets401,
		Rows:   rows{limits.AuthBearerRequired},
		Fix:    "answer 401 for any token that cannot be parsed or verified",
		Needs:  needsAuth(auth.Protection, common.OnNetwork, ""),
		Run:    ofAnyKey(refusesMadeUpTokens),
	}}
	for _, bad := range badTokens {
		all = append(all, bad.asCase())
	}
	return append(all, tokenUseCases...)
}

var tokenUseCases = []harness.Case{
	{
		ID:    "auth/invalid-token-error",
		Title: "The challenge says that a token was invalid",
		Clause: &clause{Level: should, Where: common.OAuth21 + "5.3.1",
			Text: "When a token fails, the challenge gives the reason in its error parameter."},
		Fix:   `add error="invalid_token" to the challenge, so that a client knows to get a new token`,
		Needs: needsAuth(auth.Protection, onChallenging, ""),
		Run: ofOAuth(func(t *harness.T) {
			if t.Server().OnlyDPoP() {
				t.Skip("the server takes no bearer tokens, and so need not say what is wrong with one")
			}
			bearerChallenge(t, knockWithoutToken(t))
			reply := knockWithMadeUpToken(t)
			if reply.Status != http.StatusUnauthorized {
				t.Skip("a made-up token got %s; see auth/made-up-token", reply.Brief())
			}
			t.Expect(reply.Challenge()["error"]).To(Equal("invalid_token"),
				"HTTP 401 with no invalid_token error in the challenge")
		}),
	},
	{
		ID:    "auth/insufficient-scope",
		Title: "A token that lacks a needed scope gets 403, with the scopes to ask for",
		Clause: common.AuthClause(should, "", "runtime-insufficient-scope-errors",
			"A token with too few scopes gets 403, and a Bearer challenge with insufficient_scope, the needed "+
				"scopes and the metadata URL."),
		Fix:   `answer 403 with WWW-Authenticate: Bearer error="insufficient_scope", scope="...", resource_metadata="..."`,
		Needs: needsAuth(auth.OwnIssuer, common.OnNetwork, legacy),
		Run: ofOAuth(func(t *harness.T) {
			asked := knockWithoutToken(t).Challenge()["scope"]
			reply := knockWithToken(t, t.Server().Auth().Mint(object{"scope": "mcp-conform:nothing"}),
				"a token whose one scope is made up")
			if admitted(t, reply) && asked == "" {
				t.Skip("the server needs no scope for this request")
			}
			if t.Expect(reply).NotTo(beAdmitted(t), "the challenge to the same request asks for scopes"); !challenges(t) {
				return
			}
			t.Expect(reply).To(HaveStatus(http.StatusForbidden))
			t.Expect(reply.Challenge()["error"]).To(Equal("insufficient_scope"),
				"HTTP 403 with no insufficient_scope error in a challenge")
			for _, name := range []string{"scope", "resource_metadata"} {
				t.Expect(reply.Challenge()[name]).NotTo(BeEmpty(), "the challenge has no %s", name)
			}
		}),
	},
	{
		ID:    "auth/token-in-query",
		Title: "A token in the URL's query is ignored",
		Clause: &clause{Level: must, Where: common.OAuth21 + "5.1",
			Text: "A resource server ignores an access token in a query parameter."},
		Fix:   "read the token from the Authorization header alone",
		Needs: needsAuth(auth.ValidToken, onChallenging, ""),
		Run: ofOAuth(func(t *harness.T) {
			if !t.Instance().Target().Loopback() && t.Server().Auth().Access().ActAsIssuer == "" {
				t.Skip("would leave a real token in the access logs of another host; test on loopback, or pass " +
					"--act-as-issuer")
			}
			query := url.Values{"access_token": {t.Server().Auth().Token()}}
			t.Expect(t.Server().Knock(firstGuard(t), "", query, "its token in the query")).NotTo(beAdmitted(t))
		}),
	},
	{
		ID:    "auth/scheme-case",
		Title: "The word Bearer is taken in any letter case",
		Fix:   "compare the scheme without regard to case, as HTTP defines it",
		Needs: needsAuth(auth.ValidToken, common.OnNetwork, ""),
		Run: ofOAuth(func(t *harness.T) {
			t.Prefer(knock(t, "bearer "+t.Server().Auth().Token(), "the scheme in lower case")).To(beAdmitted(t))
		}),
	},
	{
		ID:    "auth/huge-token",
		Title: "A huge or deeply nested token is turned away, and the server goes on",
		Fix:   "bound the token's size before decoding it",
		Needs: needs{Auth: auth.Protection, Transports: onChallenging, Once: true, Load: harness.HugeInput},
		Run: func(t *harness.T) {
			if admitted(t, knockWithMadeUpToken(t)) {
				t.Skip("the server takes any token; see auth/made-up-token")
			}
			for _, depth := range []int{2500, 400_000} {
				header := `{"alg":"RS256","x":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}"
				token := jwtPart.EncodeToString([]byte(header)) + ".e30.e30"
				what := "a token whose header is " + common.Comma(depth) + " levels deep"
				reply := requireAlive(t, knock(t, "Bearer "+token, what))
				t.Expect(reply).NotTo(beAdmitted(t))
				t.Prefer(reply).NotTo(Or(HaveStatusClass(5), BeIgnored()))
			}
		},
	},
	{
		ID:    "auth/unread-body",
		Title: "A request without a token is turned away before its body is read",
		Fix:   "check the token before the body parser runs, so that strangers cannot make the server buffer anything",
		Needs: needs{Auth: auth.Protection, Transports: common.OnHTTP, Once: true, Load: harness.SlowInput},
		Run: func(t *harness.T) {
			if firstGuard(t) != asclient.Greeting {
				t.Skip("only some methods need a token, so the server must read a body to know")
			}
			s := t.Server().ConnectAs("", nil)
			r := s.Greeting().WithHeader("Content-Length", "1000000")
			r.Label, r.Suspect = "no token, and only the start of a body of 1,000,000 bytes", true
			t.Prefer(s.Start(r).AwaitFor(min(t.Timeout(), t.Patience()))).NotTo(BeIgnored(),
				"the server, or a proxy before it, waits for the body")
		},
	},
	{
		ID:    "auth/websocket-expiry",
		Title: "A WebSocket closes with 1008 when its token expires",
		Rows:  rows{limits.AuthWebSocketExpiry},
		Fix:   "set a timer for the token's exp at the upgrade",
		Needs: needsAuth(auth.OwnIssuer, []wire.Transport{wire.WebSocket}, ""),
		Run:   closesAtExpiry,
	},
}

func closesAtExpiry(t *harness.T) {
	// On a busy machine the shorter life may be over before the upgrade.
	for _, life := range []time.Duration{1500 * time.Millisecond, 6 * time.Second} {
		expiry := time.Now().Add(life).Truncate(time.Second)
		s := t.Server().ConnectAs("Bearer "+t.Server().Auth().Mint(object{"exp": expiry.Unix()}), nil)
		if s.Try(s.Greeting()).Outcome != message.Served {
			continue
		}
		s.WaitFor(time.Until(expiry)+t.Patience(), func(message.Message) bool { return false })
		reply := s.Try(s.Control())
		t.Sent("a request after the token of the upgrade had expired")
		if t.Prefer(reply).NotTo(BeServed(), "the connection outlived its token by %s", t.Patience()) {
			t.Prefer(reply.TransportCode).To(Equal(closePolicyBreach), "%s", reply)
		}
		return
	}
	t.Skip("the server takes no token that is about to expire")
}
