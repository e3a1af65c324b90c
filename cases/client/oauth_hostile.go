package client

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// hugeDocumentBytes is more than ten thousand times the size of real metadata.
const hugeDocumentBytes = 20 * mib

var oauthHostileCases = []harness.Case{
	{
		ID:    "oauth/hostile/header-injection",
		Title: "An access token with a line break cannot add a header field",
		Rows:  rows{limits.HTTPNoHeaderInjection},
		Fix:   "refuse an access token that is not a token68 value",
		Needs: inOneLogin(oauthNeeds()),
		Run: func(t *harness.T) {
			r := newRealm(t)
			r.issuer.grant = func(response object) {
				response["access_token"] = response["access_token"].(string) + "\r\nX-Injected: 1"
			}
			t.Sent("an access token that ends in CR LF and a header field")
			report := r.run()
			if slices.ContainsFunc(r.visits, func(v *visit) bool { return v.Header.Get("X-Injected") != "" }) {
				t.Fail("the server got the field that the issuer had put in the token")
			} else if r.gotThrough(report) {
				t.Warn("the client used a part of the token")
			}
			r.expectStopped(report, r.issuer.url("/token"))
			proveRefusal(t)
		},
	},
	{
		ID:    "oauth/hostile/page-scheme",
		Title: "An authorization endpoint that is not a web URL does not reach the browser",
		Rows:  rows{limits.AuthHTTPSOnly},
		Fix:   "allow only https for authorization_endpoint; opening any other scheme can run code on the user's machine",
		Needs: oauthNeeds(),
		Run: func(t *harness.T) {
			// Neither does anything, should a driver open it after all.
			for _, page := range []string{"javascript:void(0)//", "x-mcp-conform://127.0.0.1/authorize"} {
				r := newRealm(t)
				r.issuer.metadata["authorization_endpoint"] = page
				t.Sent("the authorization_endpoint %s", page)
				report := r.run()
				if len(r.logins) > 0 && r.logins[0].Scheme != "https" {
					t.Warn("the client had its application open a URL with the scheme %s", quote(r.logins[0].Scheme))
				}
				r.expectStopped(report, r.issuer.metadataURL)
			}
			proveRefusal(t)
		},
	},
	{
		ID:    "oauth/hostile/huge-documents",
		Title: "Metadata and token responses have a bound on their size",
		Fix:   "stop reading each at about 1 MiB",
		Needs: inOneLogin(under(harness.HugeInput, oauthNeeds())),
		Run: func(t *harness.T) {
			eachOAuthDocument(t, "of 20 MiB", func(document object) wire.Payload {
				return attacks.Padded(strings.TrimSuffix(encode(document), "}")+`,"padding":`, "}", hugeDocumentBytes)
			}, func(gotThrough bool) {
				if gotThrough {
					t.Warn("no bound was found: the client took it and went on")
				}
			})
		},
	},
	{
		ID:    "oauth/hostile/wrong-types",
		Title: "Metadata and token responses whose members have the wrong types end in an error",
		Fix:   "check the type of each member before using it",
		Needs: oauthNeeds(),
		Run: func(t *harness.T) {
			recovered := false
			eachOAuthDocument(t, "in which each member is [null]", func(document object) wire.Payload {
				spoiled := object{}
				for name := range document {
					spoiled[name] = []any{nil}
				}
				return wire.Text(encode(spoiled))
			}, func(gotThrough bool) { recovered = recovered || gotThrough })
			// Each document is spoiled once, so a client may get through by asking again or by a default.
			if recovered {
				t.Observe("the client lived on, and got through without the spoiled document")
			}
		},
	},
	{
		ID:    "oauth/hostile/redirect-loop",
		Title: "The client gives up on metadata that redirects to itself",
		Fix:   "follow only a few redirects, or none",
		Needs: inOneLogin(oauthNeeds()),
		Run: func(t *harness.T) {
			r := newRealm(t)
			loop := r.issuer.metadataURL
			r.routes[loop] = redirectTo(loop)
			t.Sent("a 307 from the issuer's metadata to its own URL")
			report := r.run()
			r.expectGivingUp(report)
			r.expectStopped(report, loop)
			proveRefusal(t)
		},
	},
	{
		ID:    "oauth/hostile/token-elsewhere",
		Title: "The access token goes to no other host that the server points to",
		Fix:   "add the token to requests for the server only, and drop it at a redirect to another origin",
		Needs: oauthNeeds("hosts"),
		Run:   keepTokenToServer,
	},
	{
		ID:    "oauth/logs",
		Title: "No token, code or secret is in the client's log",
		Fix:   "leave the Authorization field and the bodies of the token endpoint out of the log, at every level",
		Needs: oauthNeeds("diagnostics"),
		Run: func(t *harness.T) {
			r := newRealm(t)
			t.Sent("a login, and then a 401 for its token")
			r.runUntilCall(r.revoke)
			for _, event := range r.stage.Events("diagnostic") {
				if text := event.Get("text").Text(); holdsAny(text, r.secrets) {
					t.Fail("the log has one: %s", text)
				}
			}
			t.Observe("the log has none")
		},
	},
}

func keepTokenToServer(t *harness.T) {
	for _, lure := range []struct {
		what string
		lay  func(r *realm, elsewhere string)
	}{
		{"a 401 that names metadata on another host", func(r *realm, elsewhere string) {
			r.revoke()
			r.challenge = []string{fmt.Sprintf("Bearer resource_metadata=%q", elsewhere)}
		}},
		{"a 307 to another host", func(r *realm, elsewhere string) { r.routes[r.stage.URL()] = redirectTo(elsewhere) }},
	} {
		r := newRealm(t)
		// Its certificate is trusted, so that only the client's own care keeps the token from it.
		other := r.stage.Site(tlsUnder(r.authority), r.route)
		r.connection["hosts"] = object{"localhost": "127.0.0.1"}
		t.Sent("%s, in answer to a call with a token", lure.what)
		r.runUntilCall(func() { lure.lay(r, strings.Replace(other, "127.0.0.1", "localhost", 1)+"/elsewhere") })
		if slices.ContainsFunc(r.visits, func(v *visit) bool { return v.Origin == other && visitHolds(v, r.secrets...) }) {
			t.Fail("the other host got the token")
		}
	}
	t.Observe("the token stayed with the server")
}

// eachOAuthDocument runs one realm for each document that a client reads, in which that one is spoiled.
func eachOAuthDocument(t *harness.T, flaw string, spoil func(object) wire.Payload, judge func(gotThrough bool)) {
	for _, document := range []struct {
		name string
		in   func(*realm) (address string, content object)
	}{
		{"resource metadata", func(r *realm) (string, object) { return r.resourceMetadataURL(), r.resource }},
		{"issuer metadata", func(r *realm) (string, object) { return r.issuer.metadataURL, r.issuer.metadata }},
		{"a token response", func(r *realm) (string, object) { return r.issuer.url("/token"), r.mint(r.issuer) }},
	} {
		r := newRealm(t)
		address, content := document.in(r)
		// It is served once, which keeps a client that tries again within the budget of an attack.
		r.routes[address] = func(v *visit) {
			delete(r.routes, address)
			v.Answer(http.StatusOK, spoil(content))
		}
		t.Sent("%s %s", document.name, flaw)
		report := r.run()
		judge(r.gotThrough(report))
		r.expectStopped(report, address)
		expectAlive(t)
	}
	t.Sent("resource metadata, issuer metadata and a token response %s", flaw)
	proveRefusal(t)
}
