package issuer

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

const (
	codeLifetime    = time.Minute
	maxSubjectBytes = 255
)

// pkceText is the grammar of both a verifier and a challenge: RFC 7636, section 4.
var pkceText = regexp.MustCompile(`^[A-Za-z0-9._~-]{43,128}$`)

// grant is what has been approved.
type grant struct {
	clientID, subject, audience string
	scopes                      []string
	redirectURI, challenge      string
	// thumbprint is that of the DPoP key that the grant is bound to, if any.
	thumbprint string
}

func (i *Issuer) authorize(w http.ResponseWriter, r *http.Request) {
	// Until the client and its redirect URI are known, an error is shown and not sent on.
	show := func(f *fault) { http.Error(w, f.Code+": "+f.Description, f.status) }
	form, refused := i.readForm(w, r)
	if refused != nil {
		show(refused)
		return
	}
	asker, known := i.findClient(r.Context(), form["client_id"])
	redirectURI, registered := asker.redirect(form["redirect_uri"])
	if !known || !registered {
		show(bad(invalidRequest, "The client or its redirect URI is not registered"))
		return
	}
	answer := url.Values{"iss": {i.name}}
	var code string
	if state := form["state"]; len(state) > i.options.Limits.Int(limits.AuthMaxStateBytes) {
		refused = bad(invalidRequest, "The state is too long")
	} else if code, refused = i.approve(asker, redirectURI, form); state != "" {
		answer.Set("state", state)
	}
	if refused == nil {
		answer.Set("code", code)
	} else {
		answer.Set("error", refused.Code)
		answer.Set("error_description", refused.Description)
	}
	separator, status := "?", http.StatusFound
	if strings.Contains(redirectURI, "?") {
		separator = "&"
	}
	if r.Method == http.MethodPost {
		status = http.StatusSeeOther
	}
	w.Header().Set("Location", redirectURI+separator+answer.Encode())
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
}

// approve takes the user to be whoever login_hint names.
func (i *Issuer) approve(asker client, redirectURI string, form map[string]string) (code string, refused *fault) {
	switch {
	case form["response_type"] == "":
		return "", bad(invalidRequest, "The response_type is missing")
	case form["response_type"] != "code":
		return "", bad("unsupported_response_type", "Only the code flow is supported")
	case !slices.Contains(asker.GrantTypes, codeGrant):
		return "", bad("unauthorized_client", "The client is not registered for the code flow")
	case form["code_challenge_method"] != "S256" || !pkceText.MatchString(form["code_challenge"]):
		return "", bad(invalidRequest, "PKCE with S256 is required")
	case max(len(form["login_hint"]), len(form["dpop_jkt"])) > maxSubjectBytes:
		return "", bad(invalidRequest, "The login_hint or the dpop_jkt is too long")
	}
	approved, refused := i.grantTo(asker.ID, cmp.Or(form["login_hint"], "test-user"), form["scope"], form["resource"])
	if refused != nil {
		return "", refused
	}
	approved.redirectURI, approved.challenge, approved.thumbprint = redirectURI, form["code_challenge"], form["dpop_jkt"]
	code = rand.Text()
	i.mu.Lock()
	defer i.mu.Unlock()
	if !i.codes.put(digestOf(code), approved, time.Now().Add(codeLifetime)) {
		return "", full("codes")
	}
	return code, nil
}

func (i *Issuer) grantTo(clientID, subject, scope, resource string) (granted grant, refused *fault) {
	granted = grant{clientID: clientID, subject: subject}
	if granted.scopes, refused = i.scopes(scope, i.options.Scopes); refused == nil {
		granted.audience, refused = i.audience(resource)
	}
	return granted, refused
}

// admits reports whether a request with a proof by that key, or with none, may use the grant.
func (g grant) admits(thumbprint string) bool {
	return g.thumbprint == "" || g.thumbprint == thumbprint
}
