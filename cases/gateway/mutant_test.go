package gateway_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
	refgateway "github.com/mcp-conform/mcp-conform/refimpl/gateway"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

// mutant is the reference gateway with something around it: a fault, or a legal habit.
type mutant struct {
	// Case leaves "gateway/" out.
	Case, Fault, Says, Sent string
	Warns                   bool
	// Revision defaults to the newest of the legacy era that the case admits. Front and Behind default to HTTP.
	Revision      message.Revision
	Front, Behind wire.Transport

	// In and Out change each message from and to a client, and Middleware the HTTP exchange around them.
	In, Out    filter
	Middleware tamper.Middleware
	// Around wraps the passing on of each request, and Options changes those of each link to the upstream.
	Around  func(ctx context.Context, r *server.Request, next forward) (jsontext.Value, error)
	Options func(*client.Options)
	// Clings keeps the links of clients that have left.
	Clings bool
}

type (
	filter  func(message string) string
	forward func(context.Context) (jsontext.Value, error)
)

func (m mutant) name() string { return "gateway/" + m.Case + " in a gateway that " + m.Fault }

// serve is the body of a mutant's process. The upstream is a URL or a command, and the URLs are those to serve.
func serve(name, upstream string, urls []string) error {
	all := slices.Concat(mutants, legalHabits, []mutant{pristine, controlOnly})
	m := all[slices.IndexFunc(all, func(m mutant) bool { return m.name() == name })]
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	reference := refgateway.New(refgateway.Options{
		Connect: func(ctx context.Context, options client.Options) (*client.Client, error) {
			if m.Options != nil {
				m.Options(&options)
			}
			if strings.Contains(upstream, "://") {
				return client.Dial(ctx, upstream, options)
			}
			return client.Launch(ctx, client.Command{Args: []string{upstream}, Env: os.Environ()}, options)
		}})
	defer reference.Close()
	return refimpl.Serve(ctx, refimpl.Config{URLs: urls, Middleware: m.wrap,
		Server: server.New(server.Options{Relay: relay{reference, m}})})
}

type relay struct {
	*refgateway.Gateway
	mutant mutant
}

func (w relay) Request(ctx context.Context, r *server.Request) (jsontext.Value, error) {
	next := func(ctx context.Context) (jsontext.Value, error) { return w.Gateway.Request(ctx, r) }
	if w.mutant.Around == nil {
		return next(ctx)
	}
	return w.mutant.Around(ctx, r, next)
}

func (w relay) Closed(conn *server.Conn) {
	if !w.mutant.Clings {
		w.Gateway.Closed(conn)
	}
}

func (m mutant) wrap(next http.Handler) http.Handler {
	if m.Middleware != nil {
		next = m.Middleware(next)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if m.In != nil {
			setBody(r, m.In(tamper.Peek(r)))
		}
		if m.Out != nil {
			w = filtered{w, m.Out}
		}
		next.ServeHTTP(w, r)
	})
}

func setBody(r *http.Request, body string) {
	r.Body, r.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
}

// filtered relies on the reference to write each message by itself.
type filtered struct {
	http.ResponseWriter
	change filter
}

func (f filtered) Unwrap() http.ResponseWriter { return f.ResponseWriter }

func (f filtered) WriteHeader(status int) {
	f.Header().Del("Content-Length")
	f.ResponseWriter.WriteHeader(status)
}

func (f filtered) Write(data []byte) (int, error) {
	text := string(data)
	if bytes.HasPrefix(data, []byte("{")) {
		text = f.change(text)
	}
	_, err := io.WriteString(f.ResponseWriter, text)
	return len(data), err
}

func replace(pattern, replacement string) filter {
	compiled := regexp.MustCompile(pattern)
	return func(message string) string { return compiled.ReplaceAllString(message, replacement) }
}

// drop leaves an event without data in place of a message.
func drop(text string) filter {
	return func(message string) string {
		if strings.Contains(message, text) {
			return ""
		}
		return message
	}
}

// behind changes each HTTP request to the upstream.
func behind(change func(*http.Request)) func(*client.Options) {
	return func(options *client.Options) {
		options.WrapHTTP = func(next http.RoundTripper) http.RoundTripper {
			return roundTrip(func(r *http.Request) (*http.Response, error) {
				if r = r.Clone(r.Context()); r.Body != nil {
					change(r)
				}
				return next.RoundTrip(r)
			})
		}
	}
}

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func mentions(r *server.Request, text string) bool {
	return bytes.Contains(r.Message().Params, []byte(text))
}

var errFailed = protocol.Errorf(protocol.CodeInternalError, "Failed")

var (
	pristine = mutant{Fault: "has no fault"}
	// controlOnly lists only the plain tool, and passes on only plain calls of it.
	controlOnly = mutant{Fault: "serves only the control request", Out: replace(`"instructions"`, `"x"`),
		Around: func(ctx context.Context, r *server.Request, next forward) (jsontext.Value, error) {
			switch method := r.Message().Method; {
			case method == "tools/list":
				return jsontext.Value(`{"tools":[{"name":"mcpconformplain","inputSchema":{"type":"object"}}]}`), nil
			case method == "initialize", method == "server/discover", mentions(r, `"note":"probe"`):
				return next(ctx)
			}
			return nil, protocol.Errorf(protocol.CodeMethodNotFound, "Method not found")
		}}
)
