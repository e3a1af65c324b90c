package issuer

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"
	. "github.com/onsi/gomega"
	"golang.org/x/oauth2"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

const (
	documentURL = "https://client.test/metadata.json"
	document    = `{"client_id":"` + documentURL + `","client_name":"a","redirect_uris":["http://127.0.0.1/callback"]}`
)

var (
	verifier = strings.Repeat("v", 43)
	key      = sync.OnceValue(NewKey)
)

func newIssuer(values limits.Values) *Issuer {
	return New(Options{Key: key(), URL: &url.URL{Scheme: "http", Host: "127.0.0.1", Path: "/tenant"},
		Resources: []string{"https://mcp.test/mcp"}, Limits: values})
}

// answerTo returns the query of the redirect, which is empty if there is none.
func answerTo(i *Issuer, clientID, more string) url.Values {
	response := httptest.NewRecorder()
	i.ServeHTTP(response, httptest.NewRequest(http.MethodGet,
		"/tenant/authorize?response_type=code&code_challenge_method=S256&code_challenge="+
			oauth2.S256ChallengeFromVerifier(verifier)+"&client_id="+url.QueryEscape(clientID)+more, nil))
	location, _ := url.Parse(response.Header().Get("Location"))
	return location.Query()
}

func post(i *Issuer, path, mediaType, body string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(http.MethodPost, "/tenant"+path, strings.NewReader(body)),
		httptest.NewRecorder()
	request.Header.Set("Content-Type", mediaType)
	i.ServeHTTP(response, request)
	return response
}

func TestAnExpiredCodeIsRefusedAndMakesRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, i := NewWithT(t), newIssuer(limits.Values{}.WithInt(limits.AuthMaxCodes, 1))
		code := answerTo(i, "test-public", "").Get("code")
		time.Sleep(codeLifetime - time.Second)
		g.Expect(answerTo(i, "test-public", "").Get("error")).To(Equal("temporarily_unavailable"))
		time.Sleep(time.Second)
		g.Expect(post(i, "/token", "application/x-www-form-urlencoded",
			"grant_type=authorization_code&client_id=test-public&code_verifier="+verifier+"&code="+code)).
			To(HaveHTTPBody(ContainSubstring(invalidGrant)))
		g.Expect(answerTo(i, "test-public", "")).To(HaveKey("code"))
	})
}

func TestOnlyKnownResourcesAreGranted(t *testing.T) {
	g, i := NewWithT(t), newIssuer(limits.Values{})
	g.Expect(answerTo(i, "test-public", "&resource=HTTPS://MCP.test/mcp")).To(HaveKey("code"))
	g.Expect(answerTo(i, "test-public", "&resource=https://mcp.test/other").Get("error")).To(Equal(invalidTarget))
}

func TestRegistrationRefusesUnsafeRedirectURIs(t *testing.T) {
	for _, uri := range []string{"http://client.test/", "http://127.0.0.1@client.test/", "javascript:a",
		"https://client.test/#a", "/relative"} {
		NewWithT(t).Expect(post(newIssuer(limits.Values{}), "/register", "application/json",
			`{"redirect_uris":["`+uri+`"]}`)).
			To(HaveHTTPBody(ContainSubstring("invalid_redirect_uri")), uri)
	}
}

// site stands in for the web. It answers every request alike.
type site struct {
	status             int
	body, cacheControl string
	fetches            int
}

func (s *site) RoundTrip(*http.Request) (*http.Response, error) {
	s.fetches++
	response := httptest.NewRecorder()
	response.Header().Set("Cache-Control", s.cacheControl)
	response.WriteHeader(s.status)
	_, err := response.WriteString(s.body)
	return response.Result(), err
}

func issuerOn(web *site) *Issuer {
	i := newIssuer(limits.Values{})
	i.documents.transport = web
	return i
}

func TestAMetadataDocumentIsCachedAsItsHeadersSay(t *testing.T) {
	for cacheControl, fetches := range map[string]int{"": 2, "public, max-age=600": 1, "max-age=600, no-store": 2} {
		web := &site{status: http.StatusOK, body: document + strings.Repeat(" ", maxDocumentBytes-len(document)),
			cacheControl: cacheControl}
		g, i := NewWithT(t), issuerOn(web)
		g.Expect(answerTo(i, documentURL, "")).To(HaveKey("code"))
		g.Expect(answerTo(i, documentURL, "&redirect_uri=http://127.0.0.1/other")).To(BeEmpty())
		g.Expect(web.fetches).To(Equal(fetches), cacheControl)
	}
}

func TestAFlawedMetadataDocumentIsNoClient(t *testing.T) {
	for flaw, web := range map[string]*site{
		"a redirect": {status: http.StatusFound, body: document},
		"too large":  {status: http.StatusOK, body: document + strings.Repeat(" ", maxDocumentBytes+1-len(document))},
		"another id": {status: http.StatusOK, body: strings.Replace(document, "metadata", "other", 1)},
		"no name":    {status: http.StatusOK, body: strings.Replace(document, "client_name", "name", 1)},
		"a shared secret": {status: http.StatusOK,
			body: strings.Replace(document, "{", `{"token_endpoint_auth_method":"client_secret_post",`, 1)},
	} {
		NewWithT(t).Expect(answerTo(issuerOn(web), documentURL, "")).To(BeEmpty(), flaw)
	}
}

func TestDocumentsComeOnlyFromPublicAddresses(t *testing.T) {
	g := NewWithT(t)
	for _, host := range []string{"127.0.0.1", "10.0.0.1", "169.254.0.1", "100.64.0.1", "0.0.0.0", "[::1]",
		"[::ffff:10.0.0.1]", "[fd00::1]", "[64:ff9b::a00:1]"} {
		g.Expect(checkPublic(host+":443")).NotTo(Succeed(), host)
	}
	g.Expect(checkPublic("203.0.113.1:443")).To(Succeed())
	own := httptest.NewServer(http.NotFoundHandler())
	defer own.Close()
	_, _, err := newDocuments(nil).fetch(t.Context(), own.URL)
	g.Expect(err).To(MatchError(ContainSubstring("not public")))
}

func TestMetadataIsNotOfferedAsOpenID(t *testing.T) {
	for path, status := range map[string]int{
		"/.well-known/oauth-authorization-server/tenant": http.StatusOK,
		"/.well-known/openid-configuration/tenant":       http.StatusNotFound,
		"/tenant/.well-known/openid-configuration":       http.StatusNotFound,
	} {
		response := httptest.NewRecorder()
		newIssuer(limits.Values{}).ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
		NewWithT(t).Expect(response.Code).To(Equal(status), path)
	}
}

func TestAWorkloadDoesNotPassForTheClientOfItsName(t *testing.T) {
	g := NewWithT(t)
	claims := jwt.Claims{Subject: "test-client", ID: "1", Expiry: jwt.NewNumericDate(time.Now().Add(time.Hour))}
	granted, refused := newIssuer(limits.Values{}).grantForWorkload(client{}, assertionClaims{Claims: claims}, nil)
	g.Expect(refused).To(BeNil())
	g.Expect([]string{granted.clientID, granted.subject}).To(HaveEach("workload:test-client"))
}
