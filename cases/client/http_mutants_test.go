package client_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

var errFaulty = errors.New("the mutant cannot do this")

func onRequest(change func(*http.Request)) carrier {
	return func(r *http.Request, send sendHTTP) (*http.Response, error) {
		change(r)
		return send(r)
	}
}

// setHeader changes a header of each request. An empty value removes it.
func setHeader(name, value string) carrier {
	return onRequest(func(r *http.Request) {
		if r.Header.Del(name); value != "" {
			r.Header.Set(name, value)
		}
	})
}

// editHeader rewrites a header of each request that has it.
func editHeader(name, pattern, replacement string) carrier {
	return onRequest(func(r *http.Request) {
		if value := r.Header.Get(name); value != "" {
			r.Header.Set(name, regexp.MustCompile(pattern).ReplaceAllString(value, replacement))
		}
	})
}

// onResponse reads each response to its end, and passes on what comes of it. An error fails the request.
func onResponse(change func(response *http.Response, body string) (string, error)) carrier {
	return func(r *http.Request, send sendHTTP) (*http.Response, error) {
		response, err := send(r)
		if err != nil {
			return nil, err
		}
		defer func(body io.Closer) { _ = body.Close() }(response.Body)
		body, err := io.ReadAll(response.Body)
		if err != nil {
			return nil, err
		}
		changed, err := change(response, string(body))
		if err != nil {
			return nil, err
		}
		response.Body, response.ContentLength = io.NopCloser(strings.NewReader(changed)), -1
		return response, nil
	}
}

func editBody(pattern, replacement string) carrier {
	return onResponse(func(_ *http.Response, body string) (string, error) {
		return regexp.MustCompile(pattern).ReplaceAllString(body, replacement), nil
	})
}

func failIf(faulty func(response *http.Response, body string) bool) carrier {
	return onResponse(func(response *http.Response, body string) (string, error) {
		if faulty(response, body) {
			return "", errFaulty
		}
		return body, nil
	})
}

func failOn(text string) carrier {
	return failIf(func(_ *http.Response, body string) bool { return strings.Contains(body, text) })
}

func failOnType(text string) carrier {
	return failIf(func(response *http.Response, _ string) bool {
		return strings.Contains(response.Header.Get("Content-Type"), text)
	})
}

func resend(r *http.Request, send sendHTTP) (*http.Response, error) {
	again := r.Clone(r.Context())
	if r.GetBody != nil {
		again.Body, _ = r.GetBody() // That of a bytes.Reader cannot fail.
	}
	return send(again)
}

// repeatWhile sends a request again at once, up to that many times. It gets a nil response after an error.
func repeatWhile(times int, unhappy func(*http.Request, *http.Response) bool) carrier {
	buffered := editBody(`^$`, "")
	return func(r *http.Request, send sendHTTP) (response *http.Response, err error) {
		for try := 0; try == 0 || try <= times && unhappy(r, response); try++ {
			response, err = buffered(r, func(r *http.Request) (*http.Response, error) { return resend(r, send) })
		}
		return response, err
	}
}

func hasStatus(status int) func(*http.Request, *http.Response) bool {
	return func(_ *http.Request, response *http.Response) bool {
		return response != nil && response.StatusCode == status
	}
}

func followsAnywhere(r *http.Request, send sendHTTP) (*http.Response, error) {
	response, err := send(r)
	if err != nil || response.Header.Get("Location") == "" {
		return response, err
	}
	moved := r.Clone(r.Context())
	moved.URL, err = response.Location()
	must(errors.Join(err, response.Body.Close()))
	return resend(moved, send)
}

// followsAsAStranger takes only the message along.
func followsAsAStranger(r *http.Request, send sendHTTP) (*http.Response, error) {
	return followsAnywhere(r, func(next *http.Request) (*http.Response, error) {
		if next.URL.Host != r.URL.Host {
			next.Header = http.Header{}
		}
		return send(next)
	})
}

// onVerb has a carrier take only the requests with that verb.
func onVerb(verb string, carry carrier) carrier {
	return func(r *http.Request, send sendHTTP) (*http.Response, error) {
		if r.Method != verb {
			return send(r)
		}
		return carry(r, send)
	}
}

func waitsOnBadGateway(r *http.Request, send sendHTTP) (*http.Response, error) {
	response, err := send(r)
	if err == nil && response.StatusCode == http.StatusBadGateway {
		<-r.Context().Done()
	}
	return response, err
}

func staysConnected(r *http.Request, send sendHTTP) (*http.Response, error) {
	return send(r.WithContext(context.WithoutCancel(r.Context())))
}

var _ = register(
	mutant{Case: "http/post", Fault: "uses PUT", Says: `the method is "PUT"`,
		HTTP: onRequest(func(r *http.Request) { r.Method = http.MethodPut })},
	mutant{Case: "http/accept", Fault: "accepts only JSON", Says: `Accept is "application/json"`,
		HTTP: setHeader("Accept", "application/json")},
	mutant{Case: "http/content-type", Fault: "says text", Says: `"text/plain"`, Warns: true,
		HTTP: setHeader("Content-Type", "text/plain")},
	mutant{Case: "http/version-header", Fault: "omits it", Says: "the header is missing", At: legacy,
		HTTP: setHeader("Mcp-Protocol-Version", "")},
	mutant{Case: "http/version-header", Fault: "differs from _meta", Says: `the header is "2025-11-25"`,
		HTTP: setHeader("Mcp-Protocol-Version", string(legacy))},
	mutant{Case: "http/negotiated-version", Fault: "sends its own", Says: `the header is "2025-11-25"`, Warns: true,
		HTTP: editHeader("Mcp-Protocol-Version", ".+", string(legacy))},
	mutant{Case: "http/method-and-name-headers", Fault: "omits the method", Says: `Mcp-Method is ""`,
		HTTP: setHeader("Mcp-Method", "")},
	mutant{Case: "http/method-and-name-headers", Fault: "omits the name", Says: "Mcp-Name came 0 times",
		HTTP: setHeader("Mcp-Name", "")},
	mutant{Case: "http/name-header-encoded", Fault: "escapes as in a URL", Says: "%C3%BC",
		HTTP: editHeader("Mcp-Name", `^=\?.*`, url.PathEscape("grüße-世界"))},
	mutant{Case: "http/no-header-injection", Fault: "writes the URL as it is", Says: "got the further header",
		Commands: replace(`\?a HTTP[^"]*`, "?injected"),
		HTTP: onRequest(func(r *http.Request) {
			if r.URL.RawQuery == "injected" {
				r.Header.Set("X-Injected", "yes")
			}
		})},
	mutant{Case: "http/token-syntax", Fault: "sends any", Says: "the server got it", Warns: true,
		Commands: replace(`"token":"a, Basic \\"b\\""`, `"token":"odd"`),
		HTTP:     editHeader("Authorization", "odd", `a, Basic "b"`)},
	mutant{Case: "http/media-type-parameters", Fault: "compares the whole field", Says: gotError, Sent: "charset=utf-8",
		HTTP: failOnType(";")},
	mutant{Case: "http/redirect-loop", Fault: "follows for ever", Says: "no bound found", Warns: true,
		HTTP: repeatWhile(200, hasStatus(http.StatusTemporaryRedirect))},
	mutant{Case: "http/redirect-keeps-token", Fault: "follows anywhere", Says: "went to the other origin", Warns: true,
		HTTP: followsAnywhere},
	mutant{Case: "http/huge-head", Fault: "exits on it", Says: crashed, Outcomes: when("headers exceeded", crash)},
	mutant{Case: "http/huge-head", Fault: "loses the call", Says: toldNone, Sent: "2,097,152 bytes", Warns: true,
		Outcomes: when("headers exceeded", drop)},
	mutant{Case: "hostile/http-responses", Fault: "waits on", Says: toldNone, Sent: "HTTP 502", Warns: true,
		HTTP: waitsOnBadGateway},
	mutant{Case: "cancellation/signalled", Fault: "keeps the stream open", Says: notTold, HTTP: staysConnected},
	mutant{Case: "http/redirect-other-origin", Fault: "follows anywhere", HTTP: followsAnywhere,
		Says: "HTTP 307 to another host: a POST took Authorization and X-Api-Key to the other origin; 2 faults"},
	mutant{Case: "http/redirect-other-origin", Fault: "follows with its stream", At: legacy,
		Says: "a GET took Authorization and X-Api-Key", HTTP: onVerb(http.MethodGet, followsAnywhere)},
	mutant{Case: "http/redirect-other-origin", Fault: "follows with no headers", Says: "a POST took its message",
		Warns: true, HTTP: followsAsAStranger},
	mutant{Case: "http/negotiated-version", Fault: "sends its own, at 2025-06-18", Says: `the header is "2025-06-18"`,
		At: message.V20250618, Warns: true, HTTP: editHeader("Mcp-Protocol-Version", ".+", "2025-06-18")},
)

var _ = register(
	mutant{Case: "http/header-case", Fault: "knows two spellings", Says: gotError, Sent: "CONTENT-TYPE",
		Client: reads("CONTENT-TYPE", "UNKNOWN-NAME")},
)
