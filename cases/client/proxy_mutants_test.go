package client_test

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
)

const (
	aroundProxy = "the client reached the server without the proxy"
	usedProxy   = "the client used the proxy"
)

var withoutProxy = replace(`"proxy":"[^"]*",`, "")

// alwaysTakesVariable uses the proxy of the environment for every host.
func alwaysTakesVariable(line string, _ func(string)) string {
	return replace(`"environment"`, `"`+cmp.Or(os.Getenv("http_proxy"), os.Getenv("HTTP_PROXY"))+`"`)(line, nil)
}

// knowsProxy has a carrier, which sees the proxy URL, take the first request of each connection that has one.
func knowsProxy(m mutant, carry func(proxy *url.URL) carrier) mutant {
	var proxy atomic.Pointer[url.URL]
	m.Commands = when(`"proxy"`, func(line string, _ func(string)) string {
		parsed, _ := url.Parse(get(line, "proxy").Text())
		proxy.Store(parsed)
		return line
	})
	m.HTTP = func(r *http.Request, send sendHTTP) (*http.Response, error) {
		if proxy.Load() == nil {
			return send(r)
		}
		return carry(proxy.Swap(nil))(r, send)
	}
	return m
}

var _ = register(
	mutant{Case: "proxy/opt-in", Fault: "reads the environment", Says: usedProxy, Warns: true,
		Client: func(o *client.Options) { o.ProxyEnvironment = os.Getenv }},
	mutant{Case: "proxy/tunnel", Fault: "has no proxy for a WebSocket", Says: aroundProxy, On: wire.WebSocket,
		Commands: withoutProxy},
	knowsProxy(mutant{Case: "proxy/tunnel", Fault: "forwards plain http", Says: `a "POST", not a CONNECT`, Warns: true},
		func(proxy *url.URL) carrier {
			return func(r *http.Request, send sendHTTP) (*http.Response, error) {
				if r.URL.Scheme == "https" {
					return send(r)
				}
				return (&http.Transport{Proxy: http.ProxyURL(proxy)}).RoundTrip(r)
			}
		}),
	triesAgain(mutant{Case: "proxy/refused", Fault: "falls back", Says: aroundProxy, At: legacy}, "CONNECT got",
		withoutProxy),
	mutant{Case: "proxy/oauth", Fault: "has a second HTTP client", Says: "reached the issuer without the proxy",
		HTTP: ownOAuthTransport(trustAnyone)},
	knowsProxy(mutant{Case: "proxy/credentials", Fault: "sends them in the tunnel too",
		Says: "the server got the proxy's credentials"}, func(proxy *url.URL) carrier {
		return sendsTo("/mcp", func(r *http.Request, body string) string {
			r.Header.Set("Proxy-Authorization", proxy.User.String())
			return body
		})
	}),
	mutant{Case: "proxy/credentials", Fault: "does not decode them", Says: "no CONNECT request has", Warns: true,
		Commands: replace("%40", "%2540")},
	mutant{Case: "proxy/logs", Fault: "logs the URL", Says: "the password is in the client's log",
		Commands: logsMember("proxy")},
	mutant{Case: "proxy/schemes", Fault: "takes socks5 for http", Says: `opened with "CONNECT"`,
		Commands: replace("socks5://", "http://")},
	mutant{Case: "proxy/schemes", Fault: "ignores an https proxy", Says: aroundProxy,
		Commands: when(`"proxy":"https`, withoutProxy)},
	mutant{Case: "proxy/environment/loopback", Fault: "makes no exception", Says: usedProxy, Warns: true,
		Commands: alwaysTakesVariable},
	mutant{Case: "proxy/environment/loopback", Fault: "resolves the host", Says: "did not use the proxy", Warns: true,
		Commands: replace(`//0\.0\.0\.0`, "//127.0.0.1")},
	mutant{Case: "proxy/environment/no-proxy", Fault: "ignores the list", Says: usedProxy, Warns: true,
		Commands: alwaysTakesVariable},
	mutant{Case: "proxy/environment/cgi", Fault: "ignores REQUEST_METHOD", Says: usedProxy, Warns: true,
		Commands: alwaysTakesVariable},
)
