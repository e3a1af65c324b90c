package oauth

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/refimpl/internal/dpop"
)

// wantsNonce is the error by which a server or an issuer asks for a proof with its nonce.
const wantsNonce = "use_dpop_nonce"

// Prover adds DPoP proofs to the requests for one party. A nil Prover leaves them as they are.
type Prover struct {
	key dpop.Key
	// nonce is the last that the party has given.
	nonce atomic.Pointer[nonce]
}

type nonce struct{ host, value string }

// Prove puts a new proof into the header of a request, and presents its token, if it has one, as a bound one.
func (p *Prover) Prove(method string, address *url.URL, header http.Header) error {
	if p == nil {
		return nil
	}
	request, value := dpop.Request{Method: method, URL: webURL(address)}, ""
	if token, isBearer := strings.CutPrefix(header.Get("Authorization"), "Bearer "); isBearer {
		request.Token = token
		header.Set("Authorization", dpop.Name+" "+token)
	}
	if last := p.nonce.Load(); last != nil && last.host == address.Host {
		value = last.value
	}
	proof, err := p.key.Prove(request, value)
	if err != nil {
		return fmt.Errorf("signing a proof: %w", err)
	}
	header.Set(dpop.Name, proof)
	return nil
}

// Learn keeps the nonce of a response, if it has one.
func (p *Prover) Learn(address *url.URL, header http.Header) {
	if value := header.Get("DPoP-Nonce"); p != nil && value != "" {
		p.nonce.Store(&nonce{address.Host, value})
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// proving gives each request a proof of its own, after a redirect too.
func (p *Prover) proving(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		r = r.Clone(r.Context())
		if err := p.Prove(r.Method, r.URL, r.Header); err != nil {
			return nil, err
		}
		response, err := next.RoundTrip(r)
		if err == nil {
			p.Learn(r.URL, response.Header)
		}
		return response, err
	})
}

// Wrap proves each request that has a token, and repeats it once if the server asks for a nonce.
func (p *Prover) Wrap(next http.RoundTripper) http.RoundTripper {
	if p == nil {
		return next
	}
	proving := p.proving(next)
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		if r.Header.Get("Authorization") == "" {
			return next.RoundTrip(r)
		}
		response, err := proving.RoundTrip(r)
		if err != nil || response.StatusCode != http.StatusUnauthorized || !ParseChallenge(response.Header, true).Nonce {
			return response, err
		}
		_ = response.Body.Close()
		again := r.Clone(r.Context())
		// A request with no body has no GetBody after a redirect.
		if r.GetBody != nil {
			if again.Body, err = r.GetBody(); err != nil {
				return nil, err
			}
		}
		return proving.RoundTrip(again)
	})
}
