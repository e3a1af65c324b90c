package client

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
)

// maxLogins is how often one user consents. As many further logins are denied, and the rest ignored.
const maxLogins = 12

// scriptedUser plays the person and the browser in a login.
type scriptedUser struct {
	secrets *secretStore
	// issuerAt returns the identifier of the issuer that answers a login at an origin.
	issuerAt func(origin string) string
	// respond changes each authorization response.
	respond func(url.Values)
	// logins holds each page that the user was sent to.
	logins []*url.URL
}

// lastRequest returns the parameters of the latest authorization request, or nil.
func (u *scriptedUser) lastRequest() url.Values {
	if len(u.logins) == 0 {
		return nil
	}
	return u.logins[len(u.logins)-1].Query()
}

// logIn returns the query of the issuer's response to an authorization request. It never opens the page.
func (u *scriptedUser) logIn(address string) string {
	page, err := url.Parse(address)
	if err != nil {
		page = &url.URL{Opaque: address}
	}
	u.logins = append(u.logins, page)
	issuer := u.issuerAt(page.Scheme + "://" + page.Host)
	response := url.Values{"code": {u.secrets.mint()}, "iss": {issuer}}
	if len(u.logins) > maxLogins {
		response = url.Values{"error": {"access_denied"}, "iss": {issuer}}
	}
	if request := page.Query(); request.Has("state") {
		response.Set("state", request.Get("state"))
	}
	if u.respond != nil {
		u.respond(response)
	}
	return response.Encode()
}

// serveLoginPage is for a client of the official suite, which is its own browser and expects consent at once.
func (u *scriptedUser) serveLoginPage(req *httpRequest) {
	response := u.logIn(req.Origin + req.Path + "?" + req.Query.Encode())
	back := req.Query.Get("redirect_uri")
	if strings.Contains(back, "?") {
		back += "&"
	} else {
		back += "?"
	}
	answerJSON(req, http.StatusFound, object{}, "Location", back+response)
}

// firstPage returns the URL that the user was first sent to, or "".
func (u *scriptedUser) firstPage() string {
	return cmp.Or(common.FirstOf(u.logins), &url.URL{}).String()
}
