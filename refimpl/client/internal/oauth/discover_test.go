package oauth

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// documents answers for every host, by the path alone.
type documents map[string]string

func (d documents) RoundTrip(r *http.Request) (*http.Response, error) {
	response := httptest.NewRecorder()
	if d[r.URL.Path] == "" {
		response.WriteHeader(http.StatusNotFound)
	}
	response.Body.WriteString(d[r.URL.Path])
	return response.Result(), nil
}

func TestResourceMetadataMustNameTheServer(t *testing.T) {
	const origin, root = "https://mcp.test", "/.well-known/oauth-protected-resource"
	for _, c := range []struct {
		at       string
		named    bool
		resource string
		taken    bool
	}{
		{root + "/team/mcp", false, "/team/mcp", true},
		{root + "/team/mcp", false, "/team", false},
		{root + "/team/mcp", false, "", false},
		{root, false, "", true},
		{root, false, "/", true},
		{root, false, "/team/mcp", true},
		{root, false, "/team", false},
		{root, true, "", false},
		{"/about.json", true, "/team/mcp", true},
		{"/about.json", true, "/team", false},
	} {
		web, named := documents{
			c.at: fmt.Sprintf(`{"resource":%q,"authorization_servers":[%q]}`, origin+c.resource, origin),
			"/.well-known/oauth-authorization-server": fmt.Sprintf(`{"issuer":%q,"token_endpoint":%[1]q}`, origin),
		}, ""
		if c.named {
			named = origin + c.at
		}
		server := Server{URL: &url.URL{Scheme: "https", Host: "mcp.test", Path: "/team/mcp"}}
		wanted := MatchError("the resource metadata is for another resource")
		if c.taken {
			wanted = Succeed()
		}
		authorizer, err := New(Config{}, server, web, time.Minute)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		_, err = authorizer.discover(t.Context(), named)
		NewWithT(t).Expect(err).To(wanted, "%+v", c)
	}
}
