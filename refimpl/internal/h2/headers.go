package h2

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

const (
	// An unfinished header block must grow by this much with each frame, or the frame counts as overhead.
	minFragmentBytes = 128
	// Handlers of streams that were reset may take a while to end; this many can outlive their streams.
	maxOrphanedHandlers = 256
)

// The fields of HTTP/1.1 that HTTP/2 forbids: https://www.rfc-editor.org/rfc/rfc9113#section-8.2.2
var connectionFields = []string{"connection", "keep-alive", "proxy-connection", "transfer-encoding", "upgrade"}

// headerBlock is the block being received, if streamID is not 0. The framer lets no other frame interrupt it.
type headerBlock struct {
	streamID      uint32
	endsStream    bool
	selfDependent bool
	encoded       []byte
}

func (c *conn) onHeaders(frame *http2.HeadersFrame) error {
	c.block = headerBlock{
		streamID:      frame.StreamID,
		endsStream:    frame.StreamEnded(),
		selfDependent: frame.Priority.StreamDep == frame.StreamID,
	}
	if !frame.HeadersEnded() {
		c.headDeadline = c.after(limits.HTTPHeadTimeout)
		c.armRead()
	}
	return c.onFragment(frame.HeaderBlockFragment(), frame.HeadersEnded())
}

func (c *conn) onFragment(fragment []byte, last bool) error {
	if len(c.block.encoded)+len(fragment) > c.Limits.Int(limits.GRPCMaxHeaderBlockBytes) {
		return errProtocol
	}
	c.block.encoded = append(c.block.encoded, fragment...)
	switch {
	case last:
		block := c.block
		c.block = headerBlock{}
		defer c.armRead()
		return c.onBlock(block)
	case len(fragment) < minFragmentBytes:
		return c.flood.onOverhead()
	default:
		return nil
	}
}

func (c *conn) onBlock(block headerBlock) error {
	fields, oversized, err := c.decode(block.encoded)
	if err != nil {
		return http2.ConnectionError(http2.ErrCodeCompression)
	}
	id := block.streamID
	switch s := c.streams[id]; {
	case s != nil && s.requestEnded:
		return streamError(id, http2.ErrCodeStreamClosed)
	case s != nil && oversized:
		return streamError(id, http2.ErrCodeEnhanceYourCalm)
	case s != nil:
		if _, ok := regularFields(fields); !ok || !block.endsStream {
			return streamError(id, http2.ErrCodeProtocol)
		}
		return s.deliver(nil, true)
	case slices.Contains(c.resets, id):
		return c.flood.onOverhead()
	case id%2 == 0, id <= c.lastStreamID:
		return errProtocol
	}

	c.lastStreamID = id
	maxStreams := c.Limits.Int(limits.GRPCMaxConcurrentStreams)
	if c.draining || len(c.streams) >= maxStreams || c.running-maxOrphanedHandlers >= maxStreams {
		return streamError(id, http2.ErrCodeRefusedStream)
	}
	if oversized {
		if c.Oversized == nil {
			return streamError(id, http2.ErrCodeEnhanceYourCalm)
		}
		return c.open(block, &http.Request{URL: &url.URL{}, Header: http.Header{}, ContentLength: -1}, c.Oversized)
	}
	request, ok := newRequest(fields)
	if !ok || block.selfDependent {
		return streamError(id, http2.ErrCodeProtocol)
	}
	return c.open(block, request, c.Handler)
}

// decode keeps no field past the limit, but reads the whole block so that the dynamic table stays in step.
func (c *conn) decode(encoded []byte) (fields []hpack.HeaderField, oversized bool, err error) {
	room := c.Limits.Amount(limits.GRPCMaxHeaderListBytes)
	c.decoder.SetEmitEnabled(true)
	c.decoder.SetEmitFunc(func(field hpack.HeaderField) {
		if room -= int64(field.Size()); room < 0 {
			c.decoder.SetEmitEnabled(false)
			return
		}
		fields = append(fields, field)
	})
	if _, err := c.decoder.Write(encoded); err != nil {
		return nil, false, err
	}
	return fields, room < 0, c.decoder.Close()
}

// newRequest reports false for a malformed request: https://www.rfc-editor.org/rfc/rfc9113#section-8.3
func newRequest(fields []hpack.HeaderField) (*http.Request, bool) {
	pseudo := map[string]string{}
	for ; len(fields) > 0 && fields[0].IsPseudo(); fields = fields[1:] {
		name, value := fields[0].Name, fields[0].Value
		_, repeated := pseudo[name]
		known := name == ":method" || name == ":scheme" || name == ":path" || name == ":authority"
		if repeated || !known || !httpguts.ValidHeaderFieldValue(value) {
			return nil, false
		}
		pseudo[name] = value
	}
	header, ok := regularFields(fields)
	target, err := url.ParseRequestURI(pseudo[":path"])
	if !ok || err != nil || target.Scheme != "" || pseudo[":scheme"] == "" ||
		!httpguts.ValidHeaderFieldName(pseudo[":method"]) {
		return nil, false
	}
	request := &http.Request{
		Method: pseudo[":method"], URL: target, RequestURI: pseudo[":path"], Host: pseudo[":authority"],
		Proto: "HTTP/2.0", ProtoMajor: 2, Header: header, ContentLength: -1,
	}
	for _, host := range header["Host"] {
		if request.Host != "" && !strings.EqualFold(host, request.Host) {
			return nil, false
		}
		request.Host = host
	}
	header.Del("Host")
	if lengths := header["Content-Length"]; len(lengths) > 0 {
		length, err := strconv.ParseUint(lengths[0], 10, 63)
		if err != nil || len(lengths) > 1 {
			return nil, false
		}
		request.ContentLength = int64(length)
	}
	return request, httpguts.ValidHostHeader(request.Host)
}

func regularFields(fields []hpack.HeaderField) (http.Header, bool) {
	header := http.Header{}
	for _, field := range fields {
		name, value := field.Name, field.Value
		if !httpguts.ValidHeaderFieldName(name) || name != strings.ToLower(name) ||
			!httpguts.ValidHeaderFieldValue(value) ||
			slices.Contains(connectionFields, name) || name == "te" && value != "trailers" {
			return nil, false
		}
		header.Add(name, value)
	}
	return header, true
}
