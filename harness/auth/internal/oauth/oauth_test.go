package oauth

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/oauth2"

	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// webOver reaches the handler whatever host is asked for, and lists the ports that were dialled.
func webOver(t *testing.T, handler http.HandlerFunc, allowed ...string) (Web, *[]string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	var dialled []string
	return Web{Home: &url.URL{Scheme: "http", Host: "home.test"}, Allowed: allowed, Timeout: time.Minute,
		Secrets: &secret.Set{}, Spec: target.Spec{
			Header: wire.Header{{Name: "X-Key", Value: "key"}, {Name: "Authorization", Value: "Bearer token"}},
			Resolve: func(context.Context, string) ([]netip.Addr, error) {
				return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
			},
			Dial: func(_ context.Context, _, address string) (net.Conn, error) {
				dialled = append(dialled, address)
				return net.Dial("tcp", server.Listener.Addr().String())
			},
		}}, &dialled
}

func TestWebReachesOnlyAllowedOrigins(t *testing.T) {
	g := NewWithT(t)
	web, dialled := webOver(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, r.Header.Get("X-Key")+r.Header.Get("Authorization"))
	}, "http://fixed.test:81", "http://any.test:*")
	for _, address := range []string{"http://home.test:81/", "https://home.test/", "http://home.test.other.test/",
		"http://home.test@other.test/",
		"http://fixed.test/", "https://any.test:81/", "file:///etc/passwd"} {
		_, err := web.Client().Get(address)
		g.Expect(errors.As(err, new(offLimits))).To(BeTrue(), address)
	}
	g.Expect(*dialled).To(BeEmpty())
	for address, headers := range map[string]string{"http://HOME.test:80/": "key", "http://fixed.test:81/": "",
		"http://any.test:82/": "", "http://any.test/": ""} {
		g.Expect(web.Client().Get(address)).To(HaveHTTPBody(headers), address)
	}
}

func TestNoSecretGoesToAPlainEndpointOffLoopback(t *testing.T) {
	web, dialled := webOver(t, http.NotFound)
	_, err := Grant{Web: web, Issuer: Metadata{Token: "http://home.test/token"}, ClientID: "a",
		ClientSecret: "b"}.ClientCredentials(t.Context()).Current()
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("neither https nor on loopback")))
	NewWithT(t).Expect(*dialled).To(BeEmpty())
}

func TestTokensAreReplacedBeforeTheyExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, given := NewWithT(t), 0
		tokens := NewTokens(func() (*oauth2.Token, error) {
			given++
			return &oauth2.Token{AccessToken: fmt.Sprint(given), Expiry: time.Now().Add(time.Minute)}, nil
		})
		for _, want := range []string{"1", "1", "2", "2", "3"} {
			g.Expect(tokens.Current()).To(Equal(want))
			time.Sleep(20 * time.Second)
		}
	})
}

func TestATokenCannotAddAHeaderLine(t *testing.T) {
	_, err := NewTokens(func() (*oauth2.Token, error) { return &oauth2.Token{AccessToken: "a\r\nX: y"}, nil }).Current()
	NewWithT(t).Expect(err).To(HaveOccurred())
}

// logIn answers the login with that issuer name. Each token that it gives has expired, and names what it was given for.
func logIn(t *testing.T, iss string) (*Tokens, error) {
	refreshes := 0
	web, _ := webOver(t, func(w http.ResponseWriter, r *http.Request) {
		refreshes++
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"access_token":"%s,%s","refresh_token":"refresh%d","expires_in":-1}`,
			r.FormValue("code")+r.FormValue("refresh_token"), r.FormValue("resource"), refreshes)
	}, "http://localhost")
	issuer := Metadata{Issuer: "issuer", Authorization: "http://localhost/a", Token: "http://localhost/t",
		PKCE: []string{"S256"}}
	return Grant{Web: web, Issuer: issuer, ClientID: "client", Resource: "resource"}.Login(t.Context(), "",
		func(address string) {
			g := NewWithT(t)
			asked, err := url.Parse(address)
			g.Expect(err).NotTo(HaveOccurred())
			back := asked.Query().Get("redirect_uri")
			g.Expect(http.Get(back + "?code=planted&state=guessed")).To(HaveHTTPStatus(http.StatusNotFound))
			g.Expect(http.Get(back + "?code=code&iss=" + iss + "&state=" + asked.Query().Get("state"))).
				To(HaveHTTPStatus(http.StatusOK))
		})
}

func TestLoginRefreshesWithTheNewestTokenAndTheResource(t *testing.T) {
	g := NewWithT(t)
	tokens, err := logIn(t, "issuer")
	g.Expect(err).NotTo(HaveOccurred())
	for _, want := range []string{"code,resource", "refresh1,resource", "refresh2,resource"} {
		g.Expect(tokens.Current()).To(Equal(want))
	}
}

func TestLoginRefusesAnotherIssuersAnswer(t *testing.T) {
	_, err := logIn(t, "other")
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("does not name the issuer")))
}
