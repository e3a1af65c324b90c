package issuer

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	maxDocumentBytes     = 5 << 10
	maxDocumentHeadBytes = 16 << 10
	documentTimeout      = 10 * time.Second
	maxCachedDocuments   = 256
	maxDocumentAge       = time.Hour
)

// reserved are the ranges that netip counts as global, and that still may lead into a private network.
var reserved = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("240.0.0.0/4"), netip.MustParsePrefix("::/8"),
	netip.MustParsePrefix("2001::/32"), netip.MustParsePrefix("2002::/16"), netip.MustParsePrefix("fec0::/10"),
}

// documents finds the clients whose id is the URL of their metadata:
// https://datatracker.ietf.org/doc/html/draft-ietf-oauth-client-id-metadata-document-00
type documents struct {
	// transport is used without a client, so that no redirect is followed.
	transport http.RoundTripper
	mu        sync.Mutex
	cache     store[client]
}

func newDocuments(testAuthority *x509.CertPool) *documents {
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if peer, _ := netip.ParseAddrPort(address); testAuthority != nil && peer.Addr().IsLoopback() {
			return nil
		}
		return checkPublic(address)
	}}
	return &documents{
		transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true,
			TLSClientConfig: &tls.Config{RootCAs: testAuthority}, MaxResponseHeaderBytes: maxDocumentHeadBytes},
		cache: newStore[client](maxCachedDocuments),
	}
}

// checkPublic sees the address after its name is resolved, so a name cannot change its meaning in between.
func checkPublic(address string) error {
	peer, _ := netip.ParseAddrPort(address)
	ip := peer.Addr().Unmap().WithZone("")
	if !ip.IsGlobalUnicast() || ip.IsPrivate() ||
		slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(ip) }) {
		return errors.New("the address is not public")
	}
	return nil
}

func (d *documents) find(ctx context.Context, id string) (client, bool) {
	d.mu.Lock()
	found, ok := d.cache.get(digestOf(id))
	d.mu.Unlock()
	if ok || !isDocumentURL(id) {
		return found, ok
	}
	body, lifetime, err := d.fetch(ctx, id)
	var document struct {
		client
		Name string `json:"client_name"`
	}
	if err != nil || json.Unmarshal(body, &document) != nil || document.complete(noAuth) != nil ||
		document.ID != id || document.Name == "" || document.hasSecret() {
		return client{}, false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.cache.put(digestOf(id), document.client, time.Now().Add(lifetime)) // With no room it is fetched again.
	return document.client, true
}

func isDocumentURL(id string) bool {
	location, err := url.Parse(id)
	return err == nil && location.User == nil && len(location.Path) > 1 && !strings.Contains(id, "#") &&
		!slices.ContainsFunc(strings.Split(location.Path, "/"),
			func(segment string) bool { return segment == "." || segment == ".." })
}

func (d *documents) fetch(ctx context.Context, address string) (body []byte, lifetime time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, documentTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, 0, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := d.transport.RoundTrip(request)
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxDocumentBytes+1))
	if response.StatusCode != http.StatusOK || len(body) > maxDocumentBytes {
		return nil, 0, errors.New("the answer is no document")
	}
	return body, freshness(response.Header), err
}

func freshness(header http.Header) (lifetime time.Duration) {
	for directive := range strings.SplitSeq(strings.ToLower(strings.Join(header.Values("Cache-Control"), ",")), ",") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(directive), "="); name {
		case "no-store", "no-cache":
			return 0
		case "max-age":
			seconds, _ := strconv.ParseUint(value, 10, 31) // Malformed gives 0, and too large the largest.
			lifetime = min(time.Duration(seconds)*time.Second, maxDocumentAge)
		}
	}
	return lifetime
}
