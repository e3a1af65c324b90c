package auth

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/auth/internal/oauth"
	"github.com/mcp-conform/mcp-conform/harness/loop"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// maxMetadataRedirects is how many redirects lead to a metadata document, each within the allowed origins.
const maxMetadataRedirects = 3

// clientSecretField is masked in the wire log however short its value is.
var clientSecretField = lazy.Regexp(`(client_secret=)[^&]*`)

func (a *Agent) web() oauth.Web {
	c := a.credentials
	allowed := append([]string{c.access.Issuer}, c.access.AllowOrigins...)
	if c.issuer != nil {
		allowed = append(allowed, c.issuer.Name)
	}
	return oauth.Web{Spec: c.spec, Home: a.Resource(), Allowed: allowed, Timeout: a.t.Timeout(), Secrets: c.secrets}
}

// Fetch makes one plain HTTP request: a POST if it has a body, otherwise a GET. It follows no redirect, and skips
// the case rather than go to an origin that is not allowed. A status below 400 is Served, and a JSON body is the Result.
func (a *Agent) Fetch(label, address string, header http.Header, body string) message.Reply {
	return a.orSkip(a.fetch(label, address, header, body))
}

// fetch waits out a rate limit. It fails only for an address that is not followed.
func (a *Agent) fetch(label, address string, header http.Header, body string) (reply message.Reply, err error) {
	reply = a.t.Unthrottled(func() message.Reply {
		reply, err = a.fetchOnce(label, address, header, body)
		return reply
	})
	return reply, err
}

func (a *Agent) fetchOnce(label, address string, header http.Header, body string) (message.Reply, error) {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(a.t.Context(), method, address, strings.NewReader(body))
	if err != nil {
		return message.Reply{}, fmt.Errorf("the server names %q, which is not a URL",
			message.Excerpt(address, message.Short))
	}
	if header != nil {
		request.Header = header
	}
	if err := a.web().Check(request.URL); err != nil {
		return message.Reply{}, err
	}
	a.t.Log.Add(verdict.Sent, strings.TrimSpace(method+" "+message.Excerpt(address,
		message.Long)+" "+message.Excerpt(clientSecretField().ReplaceAllString(body, "${1}"+secret.Mask), message.Long)))
	reply := message.Reply{Sent: label}
	response, err := a.web().RoundTrip(request)
	switch broken := wire.Broken(wire.Closed, 0, err); {
	case a.t.Context().Err() != nil:
		panic(loop.Interrupted{})
	case broken.Kind == wire.Fault:
		panic(verdict.ShortageText(broken.Reason))
	case errors.Is(err, context.DeadlineExceeded):
		reply.Outcome, reply.Detail = message.Silent, fmt.Sprintf("no response within %s", a.t.Timeout())
	case err != nil:
		reply.Outcome, reply.Detail = message.Closed, message.ClosedWith(broken.Reason)
	}
	if err != nil {
		a.t.Log.Add(verdict.Note, reply.Detail)
		return reply, nil
	}
	data, _ := io.ReadAll(response.Body) // The Web has read it already.
	reply.LogLine = a.t.Log.Add(verdict.Received, message.DescribeHead(response.StatusCode, response.Header))
	if data = bytes.TrimSpace(data); len(data) > 0 {
		a.t.Log.Add(verdict.Received, message.Excerpt(data, message.Long))
	}
	reply.Outcome, reply.Status, reply.Header = message.Served, response.StatusCode, response.Header
	if document := (message.JSON{Raw: data}); document.Valid() {
		reply.Result = document
	}
	if reply.Status >= http.StatusBadRequest {
		reply.Outcome, reply.Body = message.Rejected, message.Excerpt(data, message.Short)
	}
	return reply, nil
}

// findDocument returns the first answer that holds a JSON object, or else the last answer.
func (a *Agent) findDocument(addresses []string) (reply message.Reply, err error) {
	for _, address := range addresses {
		for range maxMetadataRedirects + 1 {
			if reply, err = a.fetch("GET "+message.Excerpt(address, message.Short), address,
				http.Header{"Accept": {"application/json"}}, ""); err != nil {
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
		if reply.Outcome == message.Served {
			reply.Outcome, reply.Detail = message.Garbled, fmt.Sprintf("HTTP %d with no JSON object", reply.Status)
		}
	}
	return reply, nil
}

func (a *Agent) orSkip(reply message.Reply, notFollowed error) message.Reply {
	if notFollowed != nil {
		a.t.Skip("%v", notFollowed)
	}
	a.t.Saw(reply)
	return reply
}

// FindResourceMetadata looks for the target's protected resource metadata, as a client does after this challenge.
// The reply is Served only if it holds a JSON object. The error is an address that is not followed.
func (a *Agent) FindResourceMetadata(challenge map[string]string) (message.Reply, error) {
	return a.findDocument(oauth.ResourceMetadataURLs(a.Resource(), challenge))
}

// FindIssuerMetadata looks for an authorization server's metadata, as FindResourceMetadata does.
func (a *Agent) FindIssuerMetadata(issuer *url.URL) (message.Reply, error) {
	return a.findDocument(oauth.IssuerMetadataURLs(issuer))
}

// ResourceMetadata is FindResourceMetadata for a case, which is skipped at an address that is not followed.
func (a *Agent) ResourceMetadata(refusal message.Reply) message.Reply {
	return a.orSkip(a.FindResourceMetadata(refusal.Challenge()))
}

// OAuthMetadata is IssuerMetadata at only the place that RFC 8414 gives.
func (a *Agent) OAuthMetadata(issuer *url.URL) message.Reply {
	return a.orSkip(a.findDocument(oauth.IssuerMetadataURLs(issuer)[:1]))
}

// IssuerMetadata is FindIssuerMetadata for a case.
func (a *Agent) IssuerMetadata(issuer *url.URL) message.Reply {
	return a.orSkip(a.FindIssuerMetadata(issuer))
}
