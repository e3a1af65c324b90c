package issuer

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/oauth2"
)

const (
	codeGrant        = "authorization_code"
	refreshGrant     = "refresh_token"
	credentialsGrant = "client_credentials"

	accessLifetime = 15 * time.Minute
	familyLifetime = 30 * 24 * time.Hour
)

var grantTypes = []string{codeGrant, refreshGrant, credentialsGrant}

// family is the line of refresh tokens that stems from one code, and is stored under that code's digest.
// Each token begins with that digest, so the reuse of a code or of any earlier token needs no record of its own.
type family struct {
	grant
	current digest
	expiry  time.Time
}

type tokenResponse struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int    `json:"expires_in"`
	Scope        string `json:"scope,omitempty"`
	RefreshToken string `json:"refresh_token,omitempty"`
}

func (i *Issuer) token(w http.ResponseWriter, r *http.Request) {
	granted, refreshToken, refused := i.exchange(w, r)
	if refused != nil {
		if refused.status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", `Basic realm="token"`)
		}
		refused.write(w)
		return
	}
	accessToken, err := i.sign(granted)
	if err != nil {
		(&fault{http.StatusInternalServerError, "server_error", "The token could not be signed"}).write(w)
		return
	}
	writeJSON(w, http.StatusOK, tokenResponse{accessToken, "Bearer", int(accessLifetime.Seconds()),
		strings.Join(granted.scopes, " "), refreshToken})
}

func (i *Issuer) exchange(w http.ResponseWriter, r *http.Request) (granted grant, refreshToken string, refused *fault) {
	form, refused := i.readForm(w, r)
	if refused != nil {
		return grant{}, "", refused
	}
	asker, refused := i.authenticate(r, form)
	if refused != nil {
		return grant{}, "", refused
	}
	switch kind := form["grant_type"]; {
	case kind == "":
		return grant{}, "", bad(invalidRequest, "The grant_type is missing")
	case !slices.Contains(grantTypes, kind):
		return grant{}, "", bad("unsupported_grant_type", "The grant type is not supported")
	case !slices.Contains(asker.GrantTypes, kind):
		return grant{}, "", bad("unauthorized_client", "The client is not registered for this grant type")
	case kind == codeGrant:
		return i.redeem(asker, form)
	case kind == refreshGrant:
		return i.refresh(asker, form)
	}
	granted = grant{clientID: asker.ID, subject: asker.ID}
	if granted.scopes, refused = i.scopes(form["scope"], i.options.Scopes); refused == nil {
		granted.audience, refused = i.audience(form["resource"])
	}
	return granted, "", refused
}

func (i *Issuer) redeem(asker client, form map[string]string) (grant, string, *fault) {
	if form["code"] == "" {
		return grant{}, "", bad(invalidRequest, "The code is missing")
	}
	key, verifier := digestOf(form["code"]), form["code_verifier"]
	matches := func(g grant) bool {
		return g.clientID == asker.ID && cmp.Or(form["redirect_uri"], g.redirectURI) == g.redirectURI &&
			pkceText.MatchString(verifier) && oauth2.S256ChallengeFromVerifier(verifier) == g.challenge
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	granted, ok := i.codes.get(key)
	if !ok || !matches(granted) {
		// Only a replay that is otherwise valid revokes: a leaked code alone must not log the user out.
		if issued, ok := i.families.get(key); ok && matches(issued.grant) {
			i.families.remove(key)
		}
		return grant{}, "", bad(invalidGrant, "The code is not valid for this request")
	}
	if refused := i.checkResource(form, granted); refused != nil {
		return grant{}, "", refused
	}
	var refreshToken string
	if slices.Contains(asker.GrantTypes, refreshGrant) {
		if refreshToken, ok = i.rotate(key, family{grant: granted, expiry: time.Now().Add(familyLifetime)}); !ok {
			return grant{}, "", full("refresh tokens")
		}
	}
	i.codes.remove(key)
	return granted, refreshToken, nil
}

func (i *Issuer) refresh(asker client, form map[string]string) (grant, string, *fault) {
	presented := form["refresh_token"]
	if presented == "" {
		return grant{}, "", bad(invalidRequest, "The refresh_token is missing")
	}
	prefix, _, _ := strings.Cut(presented, ".")
	decoded, _ := hex.DecodeString(prefix) // What is not a digest names no family.
	var key digest
	copy(key[:], decoded)
	i.mu.Lock()
	defer i.mu.Unlock()
	line, ok := i.families.get(key)
	if !ok || line.clientID != asker.ID {
		return grant{}, "", bad(invalidGrant, "The refresh token is not valid for this client")
	}
	if line.current != digestOf(presented) {
		i.families.remove(key)
		return grant{}, "", bad(invalidGrant, "The refresh token has been used before")
	}
	granted := line.grant
	refused := i.checkResource(form, granted)
	if refused == nil {
		granted.scopes, refused = i.scopes(form["scope"], line.scopes)
	}
	if refused != nil {
		return grant{}, "", refused
	}
	if slices.ContainsFunc(granted.scopes, func(scope string) bool { return !slices.Contains(line.scopes, scope) }) {
		return grant{}, "", bad(invalidScope, "A refresh cannot add a scope")
	}
	next, _ := i.rotate(key, line)
	return granted, next, nil
}

func (i *Issuer) checkResource(form map[string]string, granted grant) *fault {
	if audience, _ := i.audience(form["resource"]); form["resource"] != "" && audience != granted.audience {
		return bad(invalidTarget, "The grant is for another resource")
	}
	return nil
}

func (i *Issuer) rotate(key digest, line family) (token string, stored bool) {
	token = hex.EncodeToString(key[:]) + "." + rand.Text()
	line.current = digestOf(token)
	return token, i.families.put(key, line, line.expiry)
}

// sign relies on crypto/rsa, which verifies each signature before it returns it.
func (i *Issuer) sign(granted grant) (string, error) {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: i.options.Key},
		new(jose.SignerOptions).WithType("at+jwt"))
	if err != nil {
		return "", err
	}
	now := time.Now()
	return jwt.Signed(signer).Claims(struct {
		jwt.Claims
		ClientID string `json:"client_id"`
		Scope    string `json:"scope,omitempty"`
	}{jwt.Claims{
		Issuer: i.name, Subject: granted.subject, Audience: jwt.Audience{granted.audience},
		IssuedAt: jwt.NewNumericDate(now), Expiry: jwt.NewNumericDate(now.Add(accessLifetime)), ID: rand.Text(),
	}, granted.clientID, strings.Join(granted.scopes, " ")}).Serialize()
}
