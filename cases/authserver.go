package cases

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
)

const authSecurity = "/security-considerations"

// makesRecords is for every case that registers a client or is given a code.
var makesRecords = needs{Load: harness.Records}

// AuthServer returns the cases for authorization servers, in the order of the report.
func AuthServer() []harness.Case {
	all := slices.Concat(issuerMetadataCases, issuerAuthorizationCases, issuerGrantCases, issuerAuthenticationCases, issuerLimitCases())
	for i := range all {
		all[i].Role, all[i].Needs.Transports, all[i].Needs.Once = harness.AuthServerRole, onHTTP, true
		// MCP has made demands of a separate authorization server since this revision.
		all[i].Needs.Since = max(all[i].Needs.Since, message.V20250618)
	}
	return all
}

func oauthRule(section, text string) *clause {
	return &clause{Level: must, Where: oauth21 + section, Text: text}
}

func issuerMetadata(t *harness.T) message.JSON {
	t.Sent("a request for the metadata")
	return t.AuthServer().Metadata().Result
}

var issuerMetadataCases = []harness.Case{
	{
		ID:     "auth-server/metadata",
		Title:  "The metadata names this issuer and the endpoints of the code flow",
		Clause: &clause{Level: must, Where: "https://www.rfc-editor.org/rfc/rfc8414#section-3", Text: "The metadata is JSON with the issuer identifier by which it was found, the response types, and the endpoints that its grants need."},
		Fix:    "set issuer to the exact URL that resource servers name, with or without its final slash",
		Run: func(t *harness.T) {
			metadata, asked := issuerMetadata(t), t.Server().Auth().Resource().String()
			t.Expect(mediaType(t.AuthServer().Metadata())).To(Equal("application/json"), "the Content-Type is not application/json")
			named := metadata.Get("issuer")
			t.Expect(named).To(HaveType("string"))
			issuer, beAsked := strings.TrimSuffix(named.Text(), "/"), Equal(strings.TrimSuffix(asked, "/"))
			if t.Instance().Target().Loopback() {
				t.Prefer(issuer).To(beAsked,
					"%s, which is right only if clients reach the server by that URL and not by the one tested", named)
			} else {
				t.Require(issuer).To(beAsked, "%s", named)
			}
			t.Expect(metadata.Get("token_endpoint")).To(HaveType("string"))
			t.Expect(metadata.Get("response_types_supported")).To(HaveType("array"))
			if issuerOffers(t, "grant_types_supported", "authorization_code", "authorization_code") {
				t.Expect(metadata.Get("authorization_endpoint")).To(HaveType("string"))
			}
			t.Observe("complete metadata")
		},
	},
	{
		ID:     "auth-server/https-endpoints",
		Title:  "Every endpoint is https, unless it is on loopback",
		Clause: authClause(must, authSecurity, "communication-security", "An authorization server serves all its endpoints over HTTPS."),
		Fix:    "behind a proxy that ends TLS, build the URLs from the public scheme",
		Run: func(t *harness.T) {
			metadata := issuerMetadata(t)
			for _, name := range []string{"authorization_endpoint", "token_endpoint", "registration_endpoint", "jwks_uri"} {
				address := strings.ToLower(metadata.Get(name).Text())
				local := t.Instance().Target().Loopback() && strings.HasPrefix(address, "http://") && target.Spec{URL: address}.Loopback()
				t.Expect(address == "" || local || strings.HasPrefix(address, "https://")).To(BeTrue(), "%s", metadata.Get(name))
			}
			t.Observe("https or loopback")
		},
	},
	{
		ID:     "auth-server/pkce-advertised",
		Title:  "The metadata offers PKCE with S256",
		Clause: authClause(must, authSecurity, "authorization-code-protection", "The metadata lists code_challenge_methods_supported, without which a client refuses to go on. OAuth 2.1 makes S256 mandatory."),
		Fix:    `add "code_challenge_methods_supported": ["S256"]`,
		Needs:  needs{Since: legacy},
		Run: func(t *harness.T) {
			methods := issuerMetadata(t).Get("code_challenge_methods_supported")
			t.Expect(textsOf(methods)).To(ContainElement("S256"), "%s", methods)
			t.Observe("S256")
		},
	},
	{
		ID:     "auth-server/metadata-documents",
		Title:  "The metadata offers client ID metadata documents",
		Clause: authClause(should, "", "overview", "An authorization server supports client ID metadata documents."),
		Fix:    "take an https URL as a client id, and set client_id_metadata_document_supported",
		Needs:  needs{Since: legacy},
		Run: func(t *harness.T) {
			t.Expect(issuerMetadata(t).Get("client_id_metadata_document_supported")).To(BeJSON(true))
			t.Observe("offered")
		},
	},
}

var issuerAuthorizationCases = []harness.Case{
	{
		ID:     "auth-server/code-flow",
		Title:  "A code comes back with the state, and gives a token that is not to be cached",
		Clause: oauthRule("4.1", "The redirect carries the state as it was sent. The code gives a JSON response with access_token and token_type, under Cache-Control: no-store."),
		Fix:    "encode the state in the redirect, and send Cache-Control: no-store from the token endpoint",
		Needs:  makesRecords,
		Run: func(t *harness.T) {
			c := someClient(t)
			c.approved()
			a := c.authorize("an authorization request whose state needs encoding", fields{"state": "a b+c&d=e/f%41-mcp-conform"})
			t.Expect(a.Reply).To(BeServed())
			t.Expect(a.answer["state"]).To(ConsistOf(a.state), "the state came back as %.100q", a.answer["state"])
			reply := c.redeem("a token request", a)
			if !c.own && oauthError(reply) == "invalid_client" {
				t.Skip("the server does not take the client's credentials; check --client-id and --client-secret")
			}
			t.Expect(reply).To(HaveStatus(http.StatusOK))
			t.Expect(givesToken(reply) && mediaType(reply) == "application/json").To(BeTrue(), "no access_token in a body of the type application/json")
			t.Expect(reply.Result.Get("token_type")).To(HaveType("string"))
			t.Expect(strings.ToLower(strings.Join(reply.Header.Values("Cache-Control"), ","))).To(ContainSubstring("no-store"), "the token response lacks Cache-Control: no-store")
			t.Observe("a token")
		},
	},
	{
		ID:     "auth-server/iss",
		Title:  "Authorization responses name the issuer, as the metadata says they do",
		Clause: authClause(must, "", "authorization-response-validation", "A server that sends iss says so in its metadata. It should send iss in every authorization response, errors included."),
		Fix:    "add iss to each redirect, and set authorization_response_iss_parameter_supported",
		Needs:  needs{Load: harness.Records, Since: modern},
		Run: func(t *harness.T) {
			c, metadata := someClient(t), t.AuthServer().Metadata().Result
			advertised := metadata.Get("authorization_response_iss_parameter_supported").True()
			for _, a := range []authorization{c.approved(), c.authorize("an authorization request with an unknown response_type", fields{"response_type": "mcp-conform"})} {
				t.Sent("%s", a.Sent)
				switch {
				case a.answer == nil:
				case advertised:
					t.Expect(a.answer["iss"]).To(ConsistOf(metadata.Get("issuer").Text()), "iss is %.100q, and the metadata promises the issuer", a.answer["iss"])
				default:
					t.Require(a.answer).NotTo(HaveKey("iss"),
						"the redirect has iss, which the metadata does not advertise")
					t.Prefer(a.answer).To(HaveKey("iss"), "the redirect has no iss")
				}
			}
			t.Observe("the issuer")
		},
	},
	{
		ID:     "auth-server/pkce-required",
		Title:  "A public client gets no code without a code challenge",
		Clause: oauthRule("4.1.2.1", "An authorization request of a public client is rejected if it has no code_challenge."),
		Fix:    "answer invalid_request when code_challenge is missing",
		Needs:  makesRecords,
		Run: func(t *harness.T) {
			c := clientWith(t, publicClient)
			c.approved()
			t.Expect(c.authorize("an authorization request without PKCE", fields{"code_challenge": "", "code_challenge_method": ""}).Reply).NotTo(BeServed())
		},
	},
	{
		ID:     "auth-server/redirect-exact",
		Title:  "Nothing is sent to a redirect URI that differs from the registered one",
		Clause: oauthRule("2.3.5", "The browser is never redirected to a URI that does not match a registered one exactly, the port of a loopback URI aside."),
		Fix:    "compare the whole URI as a string, before any other check that ends in a redirect",
		Needs:  makesRecords,
		Run: func(t *harness.T) {
			c := someClient(t)
			if c.authorize("an authorization request", nil).Status >= http.StatusBadRequest {
				c.approved()
			}
			others := []string{loopbackURL(t) + "/elsewhere"}
			if c.own || (target.Spec{URL: c.redirectURI}).Host() == "127.0.0.1" {
				others = append(others, c.redirectURI+"/more", c.redirectURI+"x", c.redirectURI+"?next=1", c.redirectURI+"/../elsewhere")
			}
			var shown message.Reply
			for _, other := range others {
				for _, responseType := range []string{"code", "mcp-conform"} {
					a := c.authorize("response_type="+responseType+" with the redirect URI "+strings.Replace(other, c.redirectURI, "REGISTERED", 1),
						fields{"redirect_uri": other, "response_type": responseType})
					shown = a.Reply
					t.Expect(a.answer == nil || !redirectsTo(a.Reply, other)).To(BeTrue(), "the server redirected to it")
				}
			}
			if shown.Status == http.StatusOK {
				c.approved() // A login page may have come before the check.
			}
		},
	},
	{
		ID:     "auth-server/unknown-client",
		Title:  "An unknown client is sent no redirect",
		Clause: oauthRule("4.1.2.1", "If the client id is not valid, the browser is not redirected to the URI in the request."),
		Fix:    "show the error, since nothing vouches for the redirect URI",
		Run: func(t *harness.T) {
			c := oauthClient{t: t, id: "mcp-conform-no-such-client", redirectURI: loopbackURL(t) + "/callback"}
			a := c.authorize("an authorization request of a client that does not exist", nil)
			t.Expect(a.answer).To(BeNil(), "the server redirected to the URI in the request")
		},
	},
	{
		ID:     "auth-server/loopback-port",
		Title:  "A loopback redirect URI may change its port",
		Clause: oauthRule("4.1.1", "For a native client with a loopback redirect URI, any port is allowed."),
		Fix:    "leave the port out when comparing http URIs on 127.0.0.1 and [::1]",
		Needs:  makesRecords,
		Run: func(t *harness.T) {
			c := newClient(t)
			c.approved()
			t.Expect(c.authorize("an authorization request with another loopback port", fields{"redirect_uri": loopbackURL(t) + "/callback"}).Reply).To(BeServed())
		},
	},
}

// redirectsTo tells the URI that was asked for from the registered one, to which a server may send the error.
func redirectsTo(reply message.Reply, address string) bool {
	got, gotErr := url.Parse(reply.Header.Get("Location"))
	asked, askedErr := url.Parse(address)
	return gotErr == nil && askedErr == nil && got.Host == asked.Host && got.ResolveReference(got).Path == asked.ResolveReference(asked).Path &&
		got.Query().Get("next") == asked.Query().Get("next")
}
