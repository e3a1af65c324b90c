package client_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
)

// These put a fault into the OAuth flow of the reference, from outside.

type (
	sendHTTP = func(*http.Request) (*http.Response, error)
	// carrier is the type of mutant.HTTP.
	carrier = func(*http.Request, sendHTTP) (*http.Response, error)
)

const (
	atResourceMetadata = "oauth-protected-resource"
	atIssuerMetadata   = "oauth-authorization-server"
	authorizeEvent     = `"event":"authorize"`
	redirectCommand    = `"do":"redirect"`
)

func bodyText(body io.ReadCloser) string {
	if body == nil {
		return ""
	}
	defer func() { _ = body.Close() }()
	text, _ := io.ReadAll(body)
	return string(text)
}

func madeUpResponse(r *http.Request, status int, body string) *http.Response {
	return &http.Response{Request: r, StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}},
		Body: io.NopCloser(strings.NewReader(body))}
}

// sendsTo changes each request, and its body, whose path holds a text.
func sendsTo(path string, change func(r *http.Request, body string) string) carrier {
	return func(r *http.Request, send sendHTTP) (*http.Response, error) {
		if strings.Contains(r.URL.Path, path) {
			r = r.Clone(r.Context())
			body := change(r, bodyText(r.Body))
			r.Body, r.GetBody, r.ContentLength = io.NopCloser(strings.NewReader(body)), nil, int64(len(body))
		}
		return send(r)
	}
}

func sendsForm(change func(*http.Request, url.Values)) carrier {
	return sendsTo("/token", func(r *http.Request, body string) string {
		form, _ := url.ParseQuery(body)
		change(r, form)
		return form.Encode()
	})
}

func registersWith(change func(object)) carrier {
	return sendsTo("/register", func(_ *http.Request, body string) string { return edit(body, change) })
}

// readsFrom changes each response, and its body, to a request whose path holds a text.
func readsFrom(path string, change func(response *http.Response, body string) string) carrier {
	return func(r *http.Request, send sendHTTP) (*http.Response, error) {
		response, err := send(r)
		if err == nil && strings.Contains(r.URL.Path, path) {
			body := change(response, bodyText(response.Body))
			response.Body, response.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
		}
		return response, err
	}
}

func readsDocument(path string, change func(from *url.URL, document object)) carrier {
	return readsFrom(path, func(response *http.Response, body string) string {
		return edit(body, func(document object) { change(response.Request.URL, document) })
	})
}

// assumes gives a member of a document a value, whatever it had.
func assumes(path, member string, value any) carrier {
	return readsDocument(path, func(_ *url.URL, document object) { document[member] = value })
}

func readsChallenge(pattern, replacement string) carrier {
	return readsFrom("/mcp", func(response *http.Response, body string) string {
		response.Header.Set("WWW-Authenticate", replace(pattern, replacement)(response.Header.Get("WWW-Authenticate"), nil))
		return body
	})
}

// neverAsks answers 404 itself for a path with that end.
func neverAsks(suffix string) carrier {
	return func(r *http.Request, send sendHTTP) (*http.Response, error) {
		if strings.HasSuffix(r.URL.Path, suffix) {
			return madeUpResponse(r, http.StatusNotFound, "{}"), nil
		}
		return send(r)
	}
}

// carryThrough joins carriers. The first is the nearest to the client.
func carryThrough(outer, inner carrier) carrier {
	return func(r *http.Request, send sendHTTP) (*http.Response, error) {
		return outer(r, func(r *http.Request) (*http.Response, error) { return inner(r, send) })
	}
}

// followsRedirects keeps every field of the request, and never stops.
func followsRedirects(r *http.Request, send sendHTTP) (*http.Response, error) {
	body := bodyText(r.Body)
	for {
		r = r.Clone(r.Context())
		r.Body = io.NopCloser(strings.NewReader(body))
		response, err := send(r)
		if err != nil || response.StatusCode != http.StatusTemporaryRedirect {
			return response, err
		}
		bodyText(response.Body)
		if r.URL, err = response.Location(); err != nil {
			return nil, err
		}
	}
}

// ownOAuthTransport sends all but the requests for the server directly, under another trust policy.
func ownOAuthTransport(trust func() *tls.Config) carrier {
	return func(r *http.Request, send sendHTTP) (*http.Response, error) {
		if strings.HasSuffix(r.URL.Path, "/mcp") {
			return send(r)
		}
		return (&http.Transport{TLSClientConfig: trust()}).RoundTrip(r)
	}
}

func trustAnyone() *tls.Config { return &tls.Config{InsecureSkipVerify: true} }

// takesPlainHTTP shows the client https where a far host has http.
func takesPlainHTTP(m mutant) mutant {
	disguise := strings.NewReplacer("http://0.0.0.0", "https://0.0.0.0").Replace
	m.HTTP = carryThrough(readsFrom("", func(response *http.Response, body string) string {
		response.Header.Set("WWW-Authenticate", disguise(response.Header.Get("WWW-Authenticate")))
		return disguise(body)
	}), sendsTo("", func(r *http.Request, body string) string {
		if r.URL.Hostname() == "0.0.0.0" {
			r.URL.Scheme = "http"
		}
		return body
	}))
	m.Outcomes = replace(`https://0\.0\.0\.0`, "http://0.0.0.0")
	return m
}

// repairsResponse sets a parameter of each authorization response to what the client expects after its request.
func repairsResponse(m mutant, name string, expected func(page *url.URL) string) mutant {
	var page *url.URL
	m.Outcomes = chain(when(authorizeEvent, func(line string, _ func(string)) string {
		page, _ = url.Parse(get(line, "url").Text())
		return line
	}), m.Outcomes)
	m.Commands = when(redirectCommand, func(line string, _ func(string)) string {
		arrival, _ := url.Parse(get(line, "url").Text())
		response := arrival.Query()
		response.Set(name, expected(page))
		arrival.RawQuery = response.Encode()
		return edit(line, func(command object) { command["url"] = arrival.String() })
	})
	return m
}

func ignoresState(m mutant) mutant {
	return repairsResponse(m, "state", func(page *url.URL) string { return page.Query().Get("state") })
}

func ignoresIss(m mutant) mutant {
	return repairsResponse(m, "iss", func(page *url.URL) string { return "https://" + page.Host })
}

// triesAgain repeats the last connect or request, through a filter, in place of an error that holds a text.
func triesAgain(m mutant, failure string, change filter) mutant {
	var last string
	m.Commands = func(line string, _ func(string)) string {
		if do := get(line, "do").Text(); do == "connect" || do == "request" {
			last = line
		}
		return line
	}
	m.Outcomes = when(failure, func(_ string, back func(string)) string {
		back(chain(change)(last, nil))
		return ""
	})
	return m
}

func withoutOAuthMembers(names ...string) filter {
	return when(`"oauth"`, func(line string, _ func(string)) string {
		return edit(line, func(connect object) {
			for _, name := range names {
				delete(connect["oauth"].(object), name)
			}
		})
	})
}

// logsMember writes a member of each command that has it to the client's log.
func logsMember(name string) filter {
	return when(`"`+name+`"`, func(line string, back func(string)) string {
		back(fmt.Sprintf(`{"event":"diagnostic","text":%s}`, get(line, name).Raw))
		return line
	})
}

// registersOnce answers each later registration with what the first one got.
func registersOnce() carrier {
	var first atomic.Pointer[string]
	return readsFrom("/register", func(_ *http.Response, body string) string {
		first.CompareAndSwap(nil, &body)
		return *first.Load()
	})
}

// sendsTokenEverywhere adds the last token to requests that have none.
func sendsTokenEverywhere() carrier {
	var last atomic.Pointer[string]
	return sendsTo("", func(r *http.Request, body string) string {
		if field := r.Header.Get("Authorization"); field != "" {
			last.Store(&field)
		} else if kept := last.Load(); kept != nil {
			r.Header.Set("Authorization", *kept)
		}
		return body
	})
}

// splitsHeader does what a client does that writes a token into the head as it is.
func splitsHeader() carrier {
	var rest atomic.Pointer[string]
	return carryThrough(readsDocument("/token", func(_ *url.URL, response object) {
		if token, field, split := strings.Cut(response["access_token"].(string), "\r\n"); split {
			response["access_token"] = token
			rest.Store(&field)
		}
	}), sendsTo("/mcp", func(r *http.Request, body string) string {
		if field := rest.Load(); field != nil {
			name, value, _ := strings.Cut(*field, ": ")
			r.Header.Set(name, value)
		}
		return body
	}))
}
