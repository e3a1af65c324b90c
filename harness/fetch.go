package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/internal/oauth"
	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// maxMetadataRedirects is how many redirects lead to a metadata document, each within the allowed origins.
const maxMetadataRedirects = 3

// clientSecretField is masked in the wire log however short its value is.
var clientSecretField = regexp.MustCompile(`(client_secret=)[^&]*`)

// Resource returns the target's URL as the audience of a token: on every transport its scheme is http or https.
func (t *T) Resource() *url.URL {
	resource := t.lane.instance.Endpoint.HTTPURL()
	if resource.RawQuery = ""; t.overGRPC() {
		resource.Path = ""
	}
	return resource
}

func (t *T) web() oauth.Web {
	b := t.bench
	allowed := append([]string{b.Access.Issuer}, b.Access.AllowOrigins...)
	if b.keys.issuer != nil {
		allowed = append(allowed, b.keys.issuer.Name)
	}
	return oauth.Web{Spec: b.Target, Home: t.Resource(), Allowed: allowed, Timeout: b.Timeout, Secrets: b.secrets}
}

// Secret keeps a credential that the case has made out of all output, and returns it.
func (t *T) Secret(value string) string {
	t.bench.secrets.Add(value)
	return value
}

// Fetch makes one plain HTTP request: a POST if it has a body, otherwise a GET. It follows no redirect, and skips
// the case rather than go to an origin that is not allowed. A status below 400 is Served, and a JSON body is the Result.
func (t *T) Fetch(label, address string, header http.Header, body string) Reply {
	reply, err := t.fetch(label, address, header, body)
	if err != nil {
		t.Skip("%v", err)
	}
	t.last = &reply
	return reply
}

// fetch fails only for an address that is not followed.
func (t *T) fetch(label, address string, header http.Header, body string) (Reply, error) {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(t.ctx, method, address, strings.NewReader(body))
	if err != nil {
		return Reply{}, fmt.Errorf("the server names %q, which is not a URL", excerpt(address, shortExcerpt))
	}
	if header != nil {
		request.Header = header
	}
	if err := t.web().Check(request.URL); err != nil {
		return Reply{}, err
	}
	t.log.add("sent", strings.TrimSpace(method+" "+excerpt(address, longExcerpt)+" "+excerpt(clientSecretField.ReplaceAllString(body, "${1}"+secret.Mask), longExcerpt)))
	reply := Reply{sent: label}
	response, err := t.web().RoundTrip(request)
	switch broken := wire.Broken(wire.Closed, 0, err); {
	case t.ctx.Err() != nil:
		panic(interrupted{})
	case broken.Kind == wire.Fault:
		panic(shortageText(broken.Reason))
	case errors.Is(err, context.DeadlineExceeded):
		reply.Outcome, reply.detail = Silent, fmt.Sprintf("no response within %s", t.Timeout())
	case err != nil:
		reply.Outcome, reply.detail = Closed, closedWith(broken.Reason)
	}
	if err != nil {
		t.log.add("note", reply.detail)
		return reply, nil
	}
	data, _ := io.ReadAll(response.Body) // The Web has read it already.
	t.log.received(wire.Event{Kind: wire.Head, Status: response.StatusCode, Header: response.Header})
	if data = bytes.TrimSpace(data); len(data) > 0 {
		t.log.received(wire.Event{Kind: wire.Data, Data: data})
	}
	reply.Outcome, reply.Status, reply.Header = Served, response.StatusCode, response.Header
	if jsontext.Value(data).IsValid(lenient) {
		reply.Result = JSON{Raw: data}
	}
	if reply.Status >= http.StatusBadRequest {
		reply.Outcome, reply.Body = Rejected, excerpt(data, shortExcerpt)
	}
	return reply, nil
}

// findDocument returns the first answer that holds a JSON object, or else the last answer.
func (t *T) findDocument(addresses []string) (reply Reply, err error) {
	for _, address := range addresses {
		for range maxMetadataRedirects + 1 {
			if reply, err = t.fetch("GET "+excerpt(address, shortExcerpt), address, http.Header{"Accept": {"application/json"}}, ""); err != nil {
				return reply, err
			}
			asked, _ := url.Parse(address) // It has just been fetched.
			next, err := asked.Parse(reply.Header.Get("Location"))
			if reply.Status/100 != 3 || err != nil {
				break
			}
			address = next.String()
		}
		if reply.Status == http.StatusOK && reply.Result.Type() == "object" {
			return reply, nil
		}
		if reply.Outcome == Served {
			reply.Outcome, reply.detail = Garbled, fmt.Sprintf("HTTP %d with no JSON object", reply.Status)
		}
	}
	return reply, nil
}

func (t *T) document(addresses []string) Reply {
	reply, err := t.findDocument(addresses)
	if err != nil {
		t.Skip("%v", err)
	}
	t.last = &reply
	return reply
}

// ResourceMetadata looks for the target's protected resource metadata, as a client does after this refusal.
// The reply is Served only if it holds a JSON object.
func (t *T) ResourceMetadata(refusal Reply) Reply {
	return t.document(oauth.ResourceMetadataURLs(t.Resource(), refusal.Challenge()))
}

// IssuerMetadata looks for an authorization server's metadata, as ResourceMetadata does.
func (t *T) IssuerMetadata(issuer *url.URL) Reply {
	return t.document(oauth.IssuerMetadataURLs(issuer))
}

// Challenge returns the parameters of the reply's Bearer challenge by their names in lower case, or nil if it has none.
func (r Reply) Challenge() map[string]string {
	const name = "WWW-Authenticate"
	return oauth.Challenge(slices.Concat(r.Header.Values(name), r.Trailer.Values(name)))
}
