package bearer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"golang.org/x/sync/singleflight"
)

const (
	maxDocumentBytes = 256 << 10
	fetchTimeout     = 5 * time.Second
	keyLifetime      = 5 * time.Minute
	// refetchPause keeps tokens with made-up key ids from becoming load on the issuer.
	refetchPause = time.Second
)

// fetched is the outcome of the last attempt to get the keys.
type fetched struct {
	keys jose.JSONWebKeySet
	at   time.Time
	err  error
}

// PublishedKeys returns the keys that an issuer publishes through its metadata. They are fetched when first needed.
func PublishedKeys(issuer string) (Keys, error) {
	location, err := secureURL(issuer)
	if err != nil {
		return nil, err
	}
	var last atomic.Pointer[fetched]
	var fetching singleflight.Group
	last.Store(&fetched{})
	return func(ctx context.Context, id string) ([]jose.JSONWebKey, error) {
		known := last.Load()
		if age := time.Since(known.at); age > keyLifetime || age > refetchPause && len(known.keys.Key(id)) == 0 {
			_, _, _ = fetching.Do("", func() (any, error) {
				keys, err := fetchKeys(context.WithoutCancel(ctx), issuer, *location)
				if err != nil {
					keys = known.keys // An outage of the issuer does not lock out the holders of good tokens.
				}
				last.Store(&fetched{keys, time.Now(), err})
				return nil, nil
			})
			known = last.Load()
		}
		if keys := known.keys.Key(id); len(keys) > 0 {
			return keys, nil
		}
		return nil, known.err
	}, nil
}

func fetchKeys(ctx context.Context, issuer string, location url.URL) (keys jose.JSONWebKeySet, err error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	path := strings.TrimSuffix(location.Path, "/")
	for _, location.Path = range []string{
		"/.well-known/oauth-authorization-server" + path, "/.well-known/openid-configuration" + path,
		path + "/.well-known/openid-configuration",
	} {
		var metadata struct {
			Issuer string `json:"issuer"`
			Keys   string `json:"jwks_uri"`
		}
		if get(ctx, location.String(), &metadata) == nil && metadata.Issuer == issuer {
			err = get(ctx, metadata.Keys, &keys)
			return keys, err
		}
	}
	return keys, errors.New("the issuer serves no metadata under its own name")
}

var client = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: maxDocumentBytes},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func get[Document any](ctx context.Context, address string, document *Document) error {
	if _, err := secureURL(address); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %d", address, response.StatusCode)
	}
	return json.UnmarshalRead(io.LimitReader(response.Body, maxDocumentBytes), document)
}

func secureURL(address string) (*url.URL, error) {
	location, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	ip, _ := netip.ParseAddr(location.Hostname())
	loopback := ip.IsLoopback() || location.Hostname() == "localhost"
	if location.Host == "" || location.Scheme != "https" && (location.Scheme != "http" || !loopback) {
		return nil, fmt.Errorf("%q is neither an https URL nor an http URL on loopback", address)
	}
	return location, nil
}
