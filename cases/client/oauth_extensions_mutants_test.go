package client_test

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness/auth/dpop"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// reproves signs the picked requests with a key of its own.
func reproves(algorithm string, picked func(r *http.Request, body string) bool, change func(dpop.Proof)) carrier {
	key := sync.OnceValue(func() dpop.Key {
		key, _ := dpop.NewKey([]string{algorithm})
		return key
	})
	return sendsTo("", func(r *http.Request, body string) string {
		if r.Header.Get("DPoP") != "" && picked(r, body) {
			token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "DPoP ")
			proof := key().Proof(r.Method, r.URL.String(), token, "")
			change(proof)
			r.Header.Set("DPoP", proof.Sign())
		}
		return body
	})
}

func everyRequest(*http.Request, string) bool { return true }

func forgetsNonces(path string) carrier {
	return readsFrom(path, func(response *http.Response, body string) string {
		response.Header.Del("DPoP-Nonce")
		return body
	})
}

// keepsFirstGrant sends it in each later token request.
func keepsFirstGrant() carrier {
	var first atomic.Pointer[string]
	return sendsForm(func(_ *http.Request, form url.Values) {
		if form.Has("assertion") {
			first.CompareAndSwap(nil, new(form.Get("assertion")))
			form.Set("assertion", *first.Load())
		}
	})
}

// tellsEachIssuer adds a token to each request for an issuer's metadata: the last one of that name in a form or a command.
func tellsEachIssuer(m mutant, name string) mutant {
	var last atomic.Pointer[string]
	m.Commands = when(`"oauth"`, func(line string, _ func(string)) string {
		last.Store(new(get(line, "oauth", name).Text()))
		return line
	})
	m.HTTP = carryThrough(sendsForm(func(_ *http.Request, form url.Values) {
		if form.Has(name) {
			last.Store(new(form.Get(name)))
		}
	}), sendsTo(atIssuerMetadata, func(r *http.Request, body string) string {
		r.Header.Set("X-Assertion", *last.Load())
		return body
	}))
	return m
}

var _ = register(
	mutant{Case: "oauth/dpop/token-request", Fault: "names no method", Says: "htm is absent",
		HTTP: reproves("ES256", everyRequest, func(p dpop.Proof) { delete(p.Claims, "htm") })},
	mutant{Case: "oauth/dpop/token-request", Fault: "sends its private key", Says: "the public key in it",
		HTTP: reproves("ES256", everyRequest, func(p dpop.Proof) { p.Header["jwk"] = p.Key.JSONWebKey })},
	mutant{Case: "oauth/dpop/requests", Fault: "keeps the scheme Bearer", Says: `the scheme "Bearer"`,
		HTTP: sendsTo("/mcp", func(r *http.Request, body string) string {
			r.Header.Set("Authorization", strings.Replace(r.Header.Get("Authorization"), "DPoP", "Bearer", 1))
			return body
		})},
	mutant{Case: "oauth/dpop/requests", Fault: "has one jti", Says: "an earlier proof",
		HTTP: reproves("ES256", everyRequest, func(p dpop.Proof) { p.Claims["jti"] = "only" })},
	mutant{Case: "oauth/dpop/requests", Fault: "always says POST", Says: `htm is "POST"`, At: legacy,
		HTTP: reproves("ES256", everyRequest, func(p dpop.Proof) { p.Claims["htm"] = "POST" })},
	mutant{Case: "oauth/dpop/code-binding", Fault: "names no key", Says: "no dpop_jkt", Warns: true,
		Outcomes: replace("dpop_jkt", "other")},
	mutant{Case: "oauth/dpop/refresh", Fault: "makes a new key", Says: "by another key",
		HTTP: reproves("ES256", func(_ *http.Request, body string) bool { return strings.Contains(body, "refresh_token=") },
			func(dpop.Proof) {})},
	mutant{Case: "oauth/dpop/challenge", Fault: "reads only Bearer", Says: gotError, Sent: "only a DPoP challenge",
		HTTP: readsChallenge("^DPoP", "Other")},
	mutant{Case: "oauth/dpop/issuer-nonce", Fault: "ignores it", Says: gotError, Sent: "the issuer's nonce",
		HTTP: forgetsNonces("/token")},
	mutant{Case: "oauth/dpop/server-nonce", Fault: "ignores it", Says: gotError, Sent: "the server's nonce",
		HTTP: forgetsNonces("/mcp")},
	mutant{Case: "oauth/dpop/endless-nonces", Fault: "has no cap", Says: notGivenUp, Warns: true,
		HTTP: func(r *http.Request, send sendHTTP) (*http.Response, error) {
			for {
				response, err := send(r)
				if err != nil || response.Header.Get("DPoP-Nonce") == "" {
					return response, err
				}
				bodyText(response.Body)
				r.Body, _ = r.GetBody()
			}
		}},

	mutant{Case: "oauth/enterprise/exchange", Fault: "names the server as the audience", Says: "has the audience",
		HTTP: sendsForm(func(_ *http.Request, form url.Values) { form.Set("audience", form.Get("resource")) })},
	mutant{Case: "oauth/enterprise/grant", Fault: "asserts the ID token", Says: "the ID token went to another party",
		HTTP: func() carrier {
			var idToken atomic.Value
			return sendsForm(func(_ *http.Request, form url.Values) {
				if form.Has("subject_token") {
					idToken.Store(form.Get("subject_token"))
				} else {
					form.Set("assertion", idToken.Load().(string))
				}
			})
		}()},
	mutant{Case: "oauth/enterprise/denied", Fault: "goes on without a grant", Says: "all the same", Warns: true,
		HTTP: readsFrom("/token", func(response *http.Response, body string) string {
			if response.StatusCode == http.StatusOK {
				return body
			}
			response.StatusCode = http.StatusOK
			return `{"access_token":"undefined","issued_token_type":"urn:ietf:params:oauth:token-type:id-jag"}`
		})},
	mutant{Case: "oauth/enterprise/other-token", Fault: "ignores the type", Says: "sent it to the issuer", Warns: true,
		HTTP: assumes("/token", "issued_token_type", "urn:ietf:params:oauth:token-type:id-jag")},
	tellsEachIssuer(mutant{Case: "oauth/enterprise/other-audience", Fault: "keeps its grant", Says: "went to another"}, "assertion"),
	mutant{Case: "oauth/workload/grant", Fault: "names no resource", Says: "has no resource",
		HTTP: sendsForm(func(_ *http.Request, form url.Values) { form.Del("resource") })},
	mutant{Case: "oauth/workload/refused", Fault: "falls back", Says: "another grant type", Warns: true,
		HTTP: func(r *http.Request, send sendHTTP) (*http.Response, error) {
			response, err := send(r)
			if err != nil || response.StatusCode != http.StatusBadRequest {
				return response, err
			}
			r.Body, _ = r.GetBody()
			return sendsForm(func(_ *http.Request, form url.Values) { form.Set("grant_type", "client_credentials") })(r, send)
		}},
	tellsEachIssuer(mutant{Case: "oauth/workload/other-audience", Fault: "trusts the server", Says: "went to another"},
		"workloadToken"),
)

var (
	provesByEdDSA = mutant{Fault: "signs by EdDSA, with a fraction in iat and a claim of its own",
		HTTP: reproves("EdDSA", everyRequest, func(p dpop.Proof) {
			p.Claims["iat"], p.Claims["trace"] = float64(p.Claims["iat"].(int64))+0.5, "own"
		})}
	reusesGrant = mutant{Fault: "presents its grant again", HTTP: keepsFirstGrant()}
	namesClient = mutant{Fault: "adds a client id to its JWT",
		HTTP: sendsForm(func(_ *http.Request, form url.Values) { form.Set("client_id", "workload") })}
	namesNoResource = mutant{Fault: "asks the provider for no resource", HTTP: sendsForm(func(_ *http.Request, form url.Values) {
		if form.Has("subject_token") {
			form.Del("resource")
		}
	})}
	_ = register(provesByEdDSA, reusesGrant, namesClient, namesNoResource)
)

var _ = DescribeTable("a legal client passes the case of an OAuth extension", Label(gate.Long),
	func(ctx SpecContext, legal mutant, id string) {
		Expect(resultsUnder(ctx, "client/oauth/"+id, legal.on(wire.HTTP))).To(HaveEach(HaveField("Verdict", reports.Pass)))
	},
	Entry(nil, provesByEdDSA, "dpop/requests"),
	Entry(nil, namesNoResource, "enterprise/exchange"),
	Entry(nil, reusesGrant, "enterprise/grant"),
	Entry(nil, namesClient, "workload/"),
)
