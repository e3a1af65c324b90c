// Package oauth gets the access tokens that a run needs, and issues them where the harness is the trusted issuer.
package oauth

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/harness/auth/dpop"
	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	maxResponseBytes = 1 << 20
	// maxSecretsPerResponse keeps a hostile peer from making the masking of reports slow.
	maxSecretsPerResponse = 8
	secretNames           = `(?:access_token|refresh_token|id_token|client_secret)`
)

var (
	secretInJSON = lazy.Regexp(secretNames + `"\s*:\s*("(?:[^"\\]|\\.)+")`)
	secretInForm = lazy.Regexp(`\b(?:code|` + secretNames + `)=([^&#\s"]+)`)
)

// Web is an http.RoundTripper that reaches only the target's origin and those that the user allows.
// It reads each response whole, within bounds, and registers the secrets in it.
type Web struct {
	Spec target.Spec
	// Home is the target's URL, with the scheme http or https.
	Home *url.URL
	// Allowed holds origins, whose port may be *.
	Allowed []string
	Timeout time.Duration
	Secrets *secret.Set
	// proof, if set, is the DPoP field of the next request.
	proof string
}

// offLimits is the reason that a URL is not followed.
type offLimits string

func (o offLimits) Error() string { return string(o) }

// Check returns an error for a URL that must not be followed.
func (w Web) Check(location *url.URL) error {
	origin := wire.Origin(location)
	admits := func(allowed string) bool {
		allowed, anyPort := strings.CutSuffix(allowed, ":*")
		if anyPort && location.Port() != "" {
			allowed += ":" + location.Port()
		}
		parsed, err := url.Parse(allowed)
		return err == nil && wire.Origin(parsed) == origin
	}
	switch {
	case location.Scheme != "http" && location.Scheme != "https" || location.Hostname() == "":
		return offLimits(fmt.Sprintf("the server names %q, which is not an http or https URL", location))
	case origin != wire.Origin(w.Home) && !slices.ContainsFunc(w.Allowed, admits):
		return offLimits(fmt.Sprintf("the server names a URL on another origin; to follow it, pass --allow-origin %s",
			origin))
	}
	return nil
}

// RoundTrip sends the user's header lines, other than Authorization, to the target's origin alone.
func (w Web) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := w.Check(request.URL); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(request.Context(), w.Timeout)
	defer cancel()
	request = request.Clone(ctx)
	if w.proof != "" {
		request.Header.Set(dpop.Name, w.proof)
	}
	for _, field := range w.Spec.Header {
		if wire.Origin(request.URL) == wire.Origin(w.Home) && !strings.EqualFold(field.Name, "Authorization") {
			request.Header.Add(field.Name, field.Value)
		}
	}
	peer, err := target.Spec{URL: wire.Origin(request.URL), TLS: w.Spec.TLS, Dial: w.Spec.Dial,
		Resolve: w.Spec.Resolve}.Start(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := peer.Endpoint.Connect(ctx, "http/1.1")
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	// Reading while sending hears a refusal that comes before the end of the body, which an http.Transport may lose.
	request.Close = true
	go func() { _ = request.Write(conn) }()
	input := bufio.NewReader(io.LimitReader(conn, maxResponseBytes))
	response, err := http.ReadResponse(input, request)
	for err == nil && response.StatusCode < http.StatusOK {
		response, err = http.ReadResponse(input, request)
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	// A body that is cut short still has a status, and reads as malformed.
	body, _ := io.ReadAll(response.Body)
	response.Body = io.NopCloser(bytes.NewReader(body))
	w.registerSecrets(response.Header.Get("Location") + "\n" + string(body))
	return response, nil
}

func (w Web) registerSecrets(text string) {
	for _, match := range secretInForm().FindAllStringSubmatch(text, maxSecretsPerResponse) {
		w.Secrets.Add(match[1])
	}
	for _, match := range secretInJSON().FindAllStringSubmatch(text, maxSecretsPerResponse) {
		var value string
		_ = json.Unmarshal([]byte(match[1]), &value) // The spelling on the wire is masked in any case.
		w.Secrets.Add(value)
		w.Secrets.Add(strings.Trim(match[1], `"`))
	}
}

// Client follows no redirect, since one could carry credentials elsewhere.
func (w Web) Client() *http.Client {
	return &http.Client{Transport: w,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}
