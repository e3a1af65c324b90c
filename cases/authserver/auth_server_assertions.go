package authserver

import (
	"crypto/rand"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	identityGrantType = "oauth-id-jag+jwt"
	fixAssertions     = "verify the signature with the keys of a trusted issuer, then check iss, sub, aud and exp"
)

var assertionsChecked = &clause{Level: must, Where: "https://www.rfc-editor.org/rfc/rfc7523#section-3",
	Text: "A grant is rejected unless a trusted issuer has signed it, it has a subject, its audience is this " +
		"server, and it has an expiry that has not passed."}

var issuerEnterpriseCases = []harness.Case{
	{
		ID:     "auth-server/enterprise/assertion-checks",
		Title:  "An identity provider's grant that is forged, expired or meant for another server is refused",
		Clause: assertionsChecked,
		Fix:    fixAssertions,
		Needs:  makesRecords,
		Run:    func(t *harness.T) { newIdentityGrants(t).expectChecks() },
	},
	{
		ID:    "auth-server/enterprise/client",
		Title: "An identity provider's grant works only for the client that it names",
		Clause: &clause{Level: must, Where: common.IdentityGrant + "4.4.1",
			Text: "The client_id of the grant is the client that has authenticated."},
		Fix:   "compare the grant's client_id with the client of the request",
		Needs: makesRecords,
		Run: func(t *harness.T) {
			g := newIdentityGrants(t)
			expectNoToken(t, g.present("a grant for another client", g.sign(object{"client_id": "mcp-conform-another"})))
		},
	},
	{
		ID:    "auth-server/enterprise/type",
		Title: "A JWT of another type does not pass for an identity provider's grant",
		Clause: &clause{Level: must, Where: common.IdentityGrant + "4.4.1",
			Text: "The server checks that the typ of the grant is " + identityGrantType + "."},
		Fix:   "demand the typ " + identityGrantType,
		Needs: makesRecords,
		Run: func(t *harness.T) {
			g := newIdentityGrants(t)
			g.kind = "id_token+jwt"
			reply := g.present("a grant of another type", g.sign(nil))
			// A server that also takes workloads may see one in any JWT.
			if givesToken(reply) && givesToken(g.present("a JWT that names no client", g.sign(object{"client_id": nil}))) {
				t.Skip("the server takes other JWTs of this issuer too, as it may for workloads")
			}
			t.Sent("a grant of another type")
			expectNoToken(t, reply)
		},
	},
	{
		ID:    "auth-server/enterprise/audience",
		Title: "The token is restricted to the resource that the identity provider has named",
		Clause: &clause{Level: must, Where: common.EnterpriseExtension + "51-processing-rules",
			Text: "The access token has as its audience the MCP server in the resource claim of the grant."},
		Fix:   "take the audience from the grant's resource, and refuse a request for another",
		Needs: makesRecords,
		Run:   keepsToGrantedResource,
	},
}

var issuerWorkloadCases = common.Experimental([]harness.Case{
	{
		ID:     "auth-server/workload/assertion-checks",
		Title:  "A workload's JWT that is forged, expired or meant for another server is refused",
		Clause: assertionsChecked,
		Fix:    fixAssertions,
		Needs:  makesRecords,
		Run:    func(t *harness.T) { newWorkloadGrants(t).expectChecks() },
	},
	{
		ID:    "auth-server/workload/replay",
		Title: "A workload's JWT works once",
		Rows:  rows{limits.AuthMaxJTI},
		Fix:   "record each jti until its JWT expires",
		Needs: makesRecords,
		Run: func(t *harness.T) {
			g := newWorkloadGrants(t)
			used := g.sign(nil)
			g.present("a valid grant", used)
			t.Prefer(givesToken(g.present("a grant that has been used", used))).To(BeFalse(),
				"the server gave a token, which RFC 7523 allows, but which lets a stolen JWT be used")
		},
	},
}...)

// grants are the assertions that the harness signs as an identity provider, for a client to present.
type grants struct {
	oauthClient
	kind   string
	claims object
}

func providerName(t *harness.T) string {
	name := t.Server().Auth().Access().ActAsIssuer
	if name == "" {
		t.Skip("needs a grant that only an identity provider can make; have the server trust the harness as one, " +
			"and pass --act-as-issuer URL")
	}
	return name
}

// newIdentityGrants skips the case unless the server declares such grants, and takes a valid one.
func newIdentityGrants(t *harness.T) grants {
	if !issuerOffers(t, "authorization_grant_profiles_supported", "urn:ietf:params:oauth:grant-profile:id-jag") {
		t.Skip("the server does not declare enterprise-managed authorization")
	}
	provider, c := providerName(t), givenClient(t)
	if c.id == "" {
		c = registerClient(t, oauthClient{method: secretMethod(t), onlyGrant: common.AssertionGrant})
	}
	g := grants{c, identityGrantType, object{"iss": provider, "sub": "mcp-conform-user", "client_id": c.id,
		"aud": t.AuthServer().Metadata().Result.Get("issuer").Text(), "resource": c.audience(),
		"scope": t.Server().Auth().Access().Scope}}
	if reply := g.present("a valid grant", g.sign(nil)); !givesToken(reply) {
		t.Skip("a valid grant got %s; the server has to trust the harness, and know its user mcp-conform-user", reply)
	}
	return g
}

// newWorkloadGrants tries both audiences that are in use: the extension's text has the first, the official suite the second.
func newWorkloadGrants(t *harness.T) grants {
	if !issuerOffers(t, "grant_types_supported", common.AssertionGrant) {
		t.Skip("the server does not declare the JWT bearer grant")
	}
	g := grants{givenClient(t), "JWT", object{"iss": providerName(t), "sub": "mcp-conform-workload"}}
	var reply message.Reply
	for _, audience := range []string{"token_endpoint", "issuer"} {
		g.claims["aud"] = issuerEndpoint(t, audience)
		if reply = g.present("a valid grant", g.sign(nil)); givesToken(reply) {
			return g
		}
	}
	t.Skip("a valid grant got %s; the server has to trust the harness, and allow its workload mcp-conform-workload", reply)
	return g
}

// sign returns a grant that is valid but for the changes. A nil removes a claim.
func (g grants) sign(changes object) string {
	fresh := object{"jti": rand.Text(), "iat": time.Now().Unix(), "exp": time.Now().Add(5 * time.Minute).Unix()}
	return g.t.Server().Auth().Sign(g.kind, message.With(message.With(g.claims, fresh), changes))
}

func (g grants) present(what, assertion string) message.Reply {
	return g.token(what, fields{"grant_type": common.AssertionGrant, "assertion": g.t.Secret(assertion),
		"scope": g.t.Server().Auth().Access().Scope})
}

func (g grants) expectChecks() {
	elsewhere := strings.TrimSuffix(providerName(g.t), "/") + "/elsewhere"
	// Each has a jti of its own, so that none is refused as a replay.
	forged, other, unsigned := strings.Split(g.sign(nil), "."), strings.Split(g.sign(nil), "."), strings.Split(g.sign(nil), ".")
	noAlgorithm := base64.RawURLEncoding.EncodeToString([]byte(message.Encode(object{"alg": "none", "typ": g.kind})))
	flaws := [][2]string{
		{"with the signature of another", forged[0] + "." + forged[1] + "." + other[2]},
		{"with the algorithm none", noAlgorithm + "." + unsigned[1] + "."},
		{"for another audience", g.sign(object{"aud": elsewhere})},
		{"with no audience", g.sign(object{"aud": nil})},
		{"of another issuer", g.sign(object{"iss": elsewhere})},
		{"that expired an hour ago", g.sign(object{"iat": time.Now().Add(-65 * time.Minute).Unix(),
			"exp": time.Now().Add(-time.Hour).Unix()})},
		{"with no expiry", g.sign(object{"exp": nil})},
		{"with no subject", g.sign(object{"sub": nil})},
	}
	g.t.Each(len(flaws), func(i int) { expectNoToken(g.t, g.present("a grant "+flaws[i][0], flaws[i][1])) })
}

// keepsToGrantedResource asks with a grant for one resource, and compares the token with that for another.
func keepsToGrantedResource(t *harness.T) {
	g := newIdentityGrants(t)
	if g.audience() == "" {
		g.resource = loopbackURL(t) + "/mcp"
	}
	usual := g.present("a grant for the resource of the request", g.sign(object{"resource": g.audience()}))
	if !claimsOf(usual).Exists() {
		t.Skip("the server gave no JWT for the resource; pass --resource with one that it knows")
	}
	audience := audienceOf(usual)
	t.Expect(audience).NotTo(BeEmpty(), "the token has no audience")
	reply := g.present("a grant for another resource than that of the request",
		g.sign(object{"resource": loopbackURL(t) + "/elsewhere"}))
	t.Expect(slices.ContainsFunc(audienceOf(reply), func(name string) bool { return slices.Contains(audience, name) })).
		To(BeFalse(), "the server gave a token for a resource that the grant does not name")
	t.Observe("no token for a resource that the grant does not name")
}

// claimsOf returns those of an access token that is a signed JWT, without checking it.
func claimsOf(tokens message.Reply) message.JSON {
	parts := strings.Split(tokens.Result.Get("access_token").Text(), ".")
	if len(parts) != 3 {
		return message.JSON{}
	}
	decoded, _ := base64.RawURLEncoding.DecodeString(parts[1]) // What does not decode is no JSON either.
	if claims := (message.JSON{Raw: decoded}); claims.Valid() && claims.Type() == "object" {
		return claims
	}
	return message.JSON{}
}

func audienceOf(tokens message.Reply) []string {
	audience := claimsOf(tokens).Get("aud")
	if audience.Type() == "string" {
		return []string{audience.Text()}
	}
	return audience.Texts()
}
