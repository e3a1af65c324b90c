package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// Image is an icon that has passed the checks of FetchIcon. Its pixels have not been decoded.
type Image struct {
	// MIMEType is what the leading bytes say.
	MIMEType string
	Data     []byte
	// Width and Height are what the header says. An SVG has neither.
	Width, Height int
}

// FetchIcon reads an icon from a data: URI or, without credentials, from an https URL on the server's origin.
func (c *Client) FetchIcon(ctx context.Context, icon protocol.Icon) (*Image, error) {
	var data []byte
	var declared string
	var err error
	if scheme, rest, _ := strings.Cut(icon.Src, ":"); strings.EqualFold(scheme, "data") {
		data, declared, err = c.decodeDataURI(rest)
	} else {
		data, declared, err = c.download(ctx, icon.Src)
	}
	if err != nil {
		return nil, err
	}
	if declared = mediaType(declared); declared == "" || strings.HasSuffix(declared, "/octet-stream") {
		declared = mediaType(icon.MIMEType)
	}
	if declared == "image/jpg" {
		declared = "image/jpeg"
	}
	picture := &Image{MIMEType: sniffImage(data), Data: data}
	switch {
	case picture.MIMEType == "":
		return nil, because(ErrIconRefused, "its format is unknown")
	case declared != "" && declared != picture.MIMEType:
		return nil, because(ErrIconRefused, "it is %s, and declared as %s", picture.MIMEType, excerpt(declared))
	case !slices.Contains(c.options.IconTypes, picture.MIMEType):
		return nil, because(ErrIconRefused, "%s is not in Options.IconTypes", picture.MIMEType)
	case picture.MIMEType == mediaSVG:
		return picture, nil
	}
	if picture.Width, picture.Height = dimensions(picture.MIMEType, data); min(picture.Width, picture.Height) <= 0 {
		return nil, because(ErrIconRefused, "its header is malformed")
	}
	if max(picture.Width, picture.Height) > c.limit(limits.IconMaxDimension) {
		return nil, c.over(ErrIconDimensions, limits.IconMaxDimension)
	}
	return picture, nil
}

func (c *Client) decodeDataURI(uri string) (data []byte, declared string, err error) {
	declared, payload, hasPayload := strings.Cut(uri, ",")
	payload, err = url.PathUnescape(payload)
	if err != nil || !hasPayload {
		return nil, "", because(ErrIconRefused, "the data: URI is malformed")
	}
	var reader io.Reader = strings.NewReader(payload)
	if strings.HasSuffix(strings.ToLower(declared), ";base64") {
		reader = base64.NewDecoder(base64.RawStdEncoding, strings.NewReader(strings.TrimRight(payload, "=")))
	}
	data, fits, err := readAtMost(reader, 0, c.options.Limits.Amount(limits.IconMaxBytes))
	if err != nil {
		return nil, "", because(ErrIconRefused, "the data: URI is not valid Base64")
	} else if !fits {
		return nil, "", c.over(ErrTooLarge, limits.IconMaxBytes)
	}
	return data, declared, nil
}

func (c *Client) isIconSource(source *url.URL) bool {
	return c.secure() && source.Scheme == "https" && source.User == nil &&
		strings.EqualFold(hostPort(source), hostPort(c.endpoint))
}

func (c *Client) download(ctx context.Context, source string) (data []byte, declared string, err error) {
	foreign := because(ErrIconRefused, "only data: URIs and https URLs on the server's origin are fetched")
	ctx, cancel := c.within(ctx, limits.IconTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil || !c.isIconSource(request.URL) {
		return nil, "", foreign
	}
	request.Header = http.Header{"Accept": {strings.Join(c.options.IconTypes, ", ")}, "Accept-Encoding": {"identity"}}
	anonymous := cmp.Or(c.options.TLS, new(tls.Config)).Clone()
	anonymous.Certificates, anonymous.GetClientCertificate, anonymous.ClientSessionCache = nil, nil, nil
	transport := c.newTransport(anonymous)
	defer transport.CloseIdleConnections()
	var refused error
	fetcher := http.Client{Transport: transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if !c.isIconSource(next.URL) {
			refused = foreign
		} else if len(via) > c.limit(limits.HTTPMaxRedirectHops) {
			refused = c.over(ErrTooManyRedirects, limits.HTTPMaxRedirectHops)
		}
		return refused
	}}
	response, err := fetcher.Do(request)
	if err != nil {
		return nil, "", cmp.Or(refused, lost(ctx, err))
	}
	defer discard(response)
	if response.StatusCode != http.StatusOK {
		return nil, "", &StatusError{HTTP: response.StatusCode, Header: response.Header}
	}
	if encoding := response.Header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return nil, "", because(ErrIconRefused, "the response has a content encoding")
	}
	data, fits, err := readAtMost(response.Body, response.ContentLength, c.options.Limits.Amount(limits.IconMaxBytes))
	// A server may end the body properly once it sees the hang-up, and that end can overtake the timeout.
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, "", lost(ctx, err)
	} else if !fits {
		return nil, "", c.over(ErrTooLarge, limits.IconMaxBytes)
	}
	return data, response.Header.Get("Content-Type"), nil
}
