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

	"github.com/mcp-conform/mcp-conform/refimpl/internal/dpop"
)

const (
	codeGrant        = "authorization_code"
	refreshGrant     = "refresh_token"
	credentialsGrant = "client_credentials"

	accessLifetime = 15 * time.Minute
	familyLifetime = 30 * 24 * time.Hour
)

var grantTypes = []string{codeGrant, refreshGrant, credentialsGrant, assertionGrant}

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
	kind := "Bearer"
	if granted.thumbprint != "" {
		kind = dpop.Name
	}
	writeJSON(w, http.StatusOK, tokenResponse{accessToken, kind, int(accessLifetime.Seconds()),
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
	thumbprint, refused := i.provenKey(r, asker)
	switch kind := form["grant_type"]; {
	case refused != nil:
	case kind == "":
		refused = bad(invalidRequest, "The grant_type is missing")
	case !slices.Contains(grantTypes, kind), kind == assertionGrant && i.options.Provider == nil:
		refused = bad("unsupported_grant_type", "The grant type is not supported")
	case !slices.Contains(asker.GrantTypes, kind):
		refused = bad("unauthorized_client", "The client is not registered for this grant type")
	case kind == codeGrant:
		granted, refreshToken, refused = i.redeem(asker, form, thumbprint)
	case kind == refreshGrant:
		granted, refreshToken, refused = i.refresh(asker, form, thumbprint)
	case kind == assertionGrant:
		granted, refused = i.redeemAssertion(r.Context(), asker, form)
	default:
		granted, refused = i.grantTo(asker.ID, asker.ID, form["scope"], form["resource"])
	}
	granted.thumbprint = thumbprint
	return granted, refreshToken, refused
}

// provenKey returns the thumbprint of the key in the request's DPoP proof, or "" if it has none and needs none.
func (i *Issuer) provenKey(r *http.Request, asker client) (string, *fault) {
	fields := r.Header.Values(dpop.Name)
	if len(fields) == 0 && !asker.AlwaysDPoP {
		return "", nil
	}
	proof, err := dpop.Verify(fields, dpop.Request{Method: r.Method, URL: i.options.URL.JoinPath("token")})
	if err == nil {
		err = i.proofs.Spend(proof)
	}
	if err != nil {
		return "", bad("invalid_dpop_proof", err.Error())
	}
	return proof.Thumbprint, nil
}

func (i *Issuer) redeem(asker client, form map[string]string, thumbprint string) (grant, string, *fault) {
	if form["code"] == "" {
		return grant{}, "", bad(invalidRequest, "The code is missing")
	}
	key, verifier := digestOf(form["code"]), form["code_verifier"]
	matches := func(g grant) bool {
		return g.clientID == asker.ID && cmp.Or(form["redirect_uri"], g.redirectURI) == g.redirectURI &&
			pkceText.MatchString(verifier) && oauth2.S256ChallengeFromVerifier(verifier) == g.challenge && g.admits(thumbprint)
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
	// The refresh token of a confidential client is bound by its credentials, and so outlasts a change of key.
	if granted.thumbprint = ""; asker.AuthMethod == noAuth {
		granted.thumbprint = thumbprint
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

func (i *Issuer) refresh(asker client, form map[string]string, thumbprint string) (grant, string, *fault) {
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
	if !ok || line.clientID != asker.ID || !line.admits(thumbprint) {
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
	type binding struct {
		Thumbprint string `json:"jkt"`
	}
	var bound *binding
	if granted.thumbprint != "" {
		bound = &binding{granted.thumbprint}
	}
	now := time.Now()
	return jwt.Signed(signer).Claims(struct {
		jwt.Claims
		ClientID string   `json:"client_id"`
		Scope    string   `json:"scope,omitempty"`
		Binding  *binding `json:"cnf,omitempty"`
	}{jwt.Claims{
		Issuer: i.name, Subject: granted.subject, Audience: jwt.Audience{granted.audience},
		IssuedAt: jwt.NewNumericDate(now), Expiry: jwt.NewNumericDate(now.Add(accessLifetime)), ID: rand.Text(),
	}, granted.clientID, strings.Join(granted.scopes, " "), bound}).Serialize()
}
