package hostconfig

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

var ssePath = lazy.Regexp(`^[^/?#]*/([^?#]*/)?sse/?([?#]|$)`)

func (e entry) remote(x *expansion, kind string) (spec target.Spec, err error) {
	scheme, rest, _ := strings.Cut(x.expand("url", e.URL), "://")
	scheme = strings.ToLower(scheme)
	if x.host == vsCode && (scheme == "unix" || scheme == "pipe") {
		return spec, errors.New("VS Code speaks HTTP over this socket, which is not supported; use a port")
	}
	if e.HeadersHelper != "" {
		x.warn(`"headersHelper" is not run; put its headers in "headers"`)
	}
	if e.OAuth.Kind() == '{' {
		x.warn(`"oauth" is not used; test a server that needs a login by its URL`)
	}
	if kind == "" && x.host.triesSSE && ssePath().MatchString(rest) {
		x.warn("its URL ends in /sse, so it is tested over SSE, which " + x.host.name + " also speaks")
		kind = "sse"
	}
	switch kind {
	case "sse":
		scheme = strings.Replace(scheme, "http", "sse", 1)
	case "", "http", "streamable-http", "streamable_http", "streamablehttp", "ws":
	default:
		return spec, fmt.Errorf("the type %.40q is none of stdio, http, sse and ws", e.Type)
	}
	spec.URL = scheme + "://" + rest
	if _, err := spec.Transport(); err != nil {
		return spec, errors.New(`"url" is not a URL such as https://example.com/mcp`)
	}
	for _, name := range e.Headers.names() {
		value := strings.TrimSpace(x.expand(name, string(*e.Headers[name])))
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return spec,
				errors.New(`each of "headers" needs a plain name and a value of one line, with no control character`)
		}
		if strings.ContainsRune(value, '\u00a0') {
			return spec, fmt.Errorf("the header %.80s has a no-break space; type a plain one", name)
		}
		spec.Header.Add(name, value)
	}
	return spec, nil
}
