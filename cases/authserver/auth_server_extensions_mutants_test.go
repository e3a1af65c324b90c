package authserver_test

import (
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

func jwtPart(token string, index int) message.JSON {
	decoded, _ := base64.RawURLEncoding.DecodeString(append(strings.Split(token, "."), "")[index])
	return message.JSON{Raw: decoded}
}

// relentTo gives a token in place of the refusal of each picked request.
func relentTo(picked func(r *http.Request, form url.Values) bool) tamper.Middleware {
	return tamper.Corrupt(func(r *http.Request, body string, response *httptest.ResponseRecorder) {
		if form, _ := url.ParseQuery(body); response.Code >= http.StatusBadRequest && picked(r, form) {
			grantUndeserved(response)
		}
	})
}

func relentToProof(part int, name string, picked func(message.JSON) bool) tamper.Middleware {
	return relentTo(func(r *http.Request, _ url.Values) bool {
		return r.Header.Get("DPoP") != "" && picked(jwtPart(r.Header.Get("DPoP"), part).Get(name))
	})
}

func relentToGrant(part int, name string, picked func(message.JSON) bool) tamper.Middleware {
	return relentTo(func(_ *http.Request, form url.Values) bool {
		return picked(jwtPart(form.Get("assertion"), part).Get(name))
	})
}

func endsIn(text string) func(message.JSON) bool {
	return func(value message.JSON) bool { return strings.HasSuffix(value.Text(), text) }
}

// demandingNonce takes only proofs that have its nonce.
func demandingNonce(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if proof := r.Header.Get("DPoP"); proof == "" || jwtPart(proof, 1).Get("nonce").Text() == "given" {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("DPoP-Nonce", "given")
		http.Error(w, `{"error":"use_dpop_nonce"}`, http.StatusBadRequest)
	})
}

const gaveToken = "the server gave a token"

var extensionMutants = []mutant{
	{Case: "auth-server/dpop/metadata", Fault: "lists none", Says: "no asymmetric algorithm",
		HTTP: tamper.RewriteAt("well-known", "ES384", "none")},
	{Case: "auth-server/dpop/bound-token", Fault: "calls it a bearer token", Says: "the token is bound, but",
		HTTP: tamper.RewriteAt("token", `"DPoP"`, `"Bearer"`)},
	{Case: "auth-server/dpop/malformed-proof", Fault: "ignores the type", Says: gaveToken, Sent: "of the type JWT",
		HTTP: relentToProof(0, "typ", endsIn("JWT"))},
	{Case: "auth-server/dpop/misbound-proof", Fault: "ignores htm", Says: gaveToken, Sent: "another method",
		HTTP: relentToProof(1, "htm", endsIn("GET"))},
	{Case: "auth-server/dpop/stale-proof", Fault: "ignores iat", Says: gaveToken, Sent: "a week ago",
		HTTP: relentToProof(1, "iat", func(iat message.JSON) bool { return int64(iat.Int()) < time.Now().Unix()-3600 })},
	{Case: "auth-server/dpop/replayed-proof", Fault: "throws", Says: "no OAuth error",
		HTTP: tamper.Corrupt(func(_ *http.Request, _ string, response *httptest.ResponseRecorder) {
			if strings.Contains(response.Body.String(), "used before") {
				response.Code = http.StatusInternalServerError
				response.Body.Reset()
			}
		})},
	{Case: "auth-server/dpop/refresh-binding", Fault: "checks only a proof that is there", Says: gaveToken,
		Sent: "a refresh with no proof", HTTP: relentTo(func(r *http.Request, _ url.Values) bool { return r.Header.Get("DPoP") == "" })},
	{Case: "auth-server/dpop/code-binding", Fault: "ignores dpop_jkt", Says: gaveToken, Sent: "by another key",
		HTTP: reform("/authorize", func(form url.Values) { form.Del("dpop_jkt") })},
	{Case: "auth-server/dpop/required-by-client", Fault: "only stores it", Says: gaveToken, Sent: "no proof",
		HTTP: relent("invalid_dpop_proof")},

	{Case: "auth-server/documents/checked", Fault: "believes the client_id in the document", Says: "has another client_id",
		HTTP: reform("/authorize", func(form url.Values) {
			form.Set("client_id", strings.Replace(form.Get("client_id"), "has-another-client_id", "valid", 1))
		})},
	{Case: "auth-server/documents/redirect", Fault: "takes any URI on the document's host", Says: "that the document lacks",
		HTTP: redirectErrors(func(uri string) bool { return strings.HasSuffix(uri, "/elsewhere") })},
	{Case: "auth-server/redirect-https", Fault: "registers any URI", Says: "in the clear", HTTP: takesPlainRedirects},

	{Case: "auth-server/enterprise/assertion-checks", Fault: "ignores aud", Says: gaveToken, Sent: "another audience",
		HTTP: relentToGrant(1, "aud", endsIn("/elsewhere"))},
	{Case: "auth-server/enterprise/client", Fault: "ignores client_id", Says: gaveToken, Sent: "another client",
		HTTP: relentToGrant(1, "client_id", endsIn("another"))},
	{Case: "auth-server/enterprise/type", Fault: "ignores typ", Says: gaveToken, Sent: "another type",
		HTTP: relentTo(func(_ *http.Request, form url.Values) bool {
			return jwtPart(form.Get("assertion"), 1).Get("client_id").Exists()
		})},
	{Case: "auth-server/enterprise/audience", Fault: "goes by the request", Says: "that the grant does not name",
		HTTP: repeatsLastToken()},
	{Case: "auth-server/workload/assertion-checks", Fault: "ignores aud", Says: gaveToken, Sent: "another audience",
		HTTP: relentToGrant(1, "aud", endsIn("/elsewhere"))},
	{Case: "auth-server/workload/replay", Fault: "keeps no record", Says: "a stolen JWT", Warns: true,
		HTTP: relent("used before")},
}

// repeatsLastToken answers invalid_target with the token that it gave before.
func repeatsLastToken() tamper.Middleware {
	var last string
	return tamper.Corrupt(func(r *http.Request, _ string, response *httptest.ResponseRecorder) {
		if strings.Contains(response.Body.String(), "invalid_target") {
			response.Code = http.StatusOK
			response.Body.Reset()
			response.Body.WriteString(last)
		} else if strings.HasSuffix(r.URL.Path, "/token") {
			last = response.Body.String()
		}
	})
}

// takesPlainRedirects shows the issuer https where a client has http on another host.
func takesPlainRedirects(next http.Handler) http.Handler {
	disguise := strings.NewReplacer("http://mcp-conform", "https://mcp-conform", "http%3A%2F%2Fmcp-", "https%3A%2F%2Fmcp-")
	return tamper.Repair(func(r *http.Request) {
		r.URL.RawQuery, r.Body = disguise.Replace(r.URL.RawQuery), io.NopCloser(strings.NewReader(disguise.Replace(tamper.Peek(r))))
	})(relocate("^https://mcp-conform", "http://mcp-conform")(next))
}
