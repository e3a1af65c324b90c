package server_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl"
	"github.com/mcp-conform/mcp-conform/refimpl/fixtures"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/stdio"
)

const serveCommand = "serve-mutant"

// mutant is the reference with one fault, and the finding that one case must make of it.
type mutant struct {
	Case string
	// Fault tells mutants of one case apart.
	Fault string
	// Says is part of what the finding must observe, so that the case fails for the stated reason.
	Says string
	// Sent is part of what the finding must say was sent. It pins an outcome that any input could have.
	Sent string
	// Warns is set if the finding is a warn, not a fail.
	Warns bool
	// On and At default to the first transport and the newest revision that the case admits.
	On wire.Transport
	At message.Revision
	// TLS serves the mutant over TLS, as does a case that needs it.
	TLS bool
	// Declare holds limits that the server applies and the harness is told of. Without any, limits are measured.
	Declare limits.Values
	// Options changes how the harness runs.
	Options func(*harness.Options)
	// Twin is the server without the fault, if that is more than the reference. It applies Declare too.
	Twin *mutant

	// Setting is a fault that lies in how the harness runs. Unlike Options, the twin lacks it.
	Setting func(*harness.Options)
	// Limits changes the values that the server applies, behind the back of what it declares and confirms.
	Limits func(limits.Values) limits.Values
	// Server replaces fixtures.
	Server func(*server.Server)
	// Bare leaves all fixtures out, and ignores limits.EnvVar.
	Bare bool
	// CoreTasks gives the server the tasks of 2025-11-25 that the reference has. Others lack them, or bring their own.
	CoreTasks bool
	// In sees each stdio line and returns what the server gets; "" drops it. It may answer by itself.
	In func(line string, answer func(string)) string
	// Out sees each line that the stdio server writes, with the request that it answers; "" drops it.
	Out func(request, line string) string
	// Stream wraps stdio below the lines.
	Stream func(io.Reader, io.Writer) (io.Reader, io.Writer)
	// HTTP is middleware around the endpoint, on any transport but stdio and a Unix socket.
	HTTP func(http.Handler) http.Handler
	// Listen replaces the listener, below TLS. The address is a host and port, or the path of a socket.
	Listen func(address string) (net.Listener, error)
	// Serve replaces refimpl.Serve on a network transport.
	Serve func(context.Context, refimpl.Config) error
	// Main wraps the life of the process.
	Main func(serve func())
}

func (m mutant) name() string { return m.Case + ": " + m.Fault }

var (
	// mutants must each be caught by their case. Servers with no Case are for other specs.
	mutants []mutant
	// pristine has no fault.
	pristine = mutant{Fault: "none"}
	// unmutated has none either, but is put together as a mutant is.
	unmutated = mutant{Fault: "none, as a twin"}
	_         = register(pristine, unmutated)
)

func register(more ...mutant) bool {
	mutants = append(mutants, more...)
	return true
}

// serveMutant takes a gate.Part, and the arguments of `mcp-conform ref serve`.
func serveMutant(argument string, urls []string) {
	part, err := gate.ParsePart(argument)
	must(err)
	m := mutants[slices.IndexFunc(mutants, func(m mutant) bool { return m.name() == part.Name })]
	m.Declare = part.Declare
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	serve := func() { must(m.serve(ctx, urls)) }
	if m.Main == nil {
		serve()
	} else {
		m.Main(serve)
	}
	stop()
	os.Exit(0)
}

func must(err error) {
	if err != nil {
		_, _ = fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (m mutant) serve(ctx context.Context, urls []string) error {
	if m.name() == pristine.name() {
		return refimpl.Serve(ctx, refimpl.Config{URLs: urls})
	}
	srv := m.newServer()
	if len(urls) == 0 {
		in, out := m.wrapStdio(os.Stdin, os.Stdout)
		return stdio.Serve(ctx, srv, in, out)
	}
	config := refimpl.Config{URLs: urls, Server: srv, Middleware: m.HTTP}
	if m.Listen != nil {
		config.Listen = func(_, address string) (net.Listener, error) { return m.Listen(address) }
	}
	if m.Serve != nil {
		return m.Serve(ctx, config)
	}
	return refimpl.Serve(ctx, config)
}

func (m mutant) newServer() *server.Server {
	options := server.Options{Info: protocol.Implementation{Name: "mutant", Version: "1"}, Limits: m.Declare,
		Cache: protocol.CacheHints{Scope: protocol.CachePublic}, Tasks: !m.Bare, CoreTasks: m.CoreTasks}
	if !m.Bare {
		var asked limits.Values
		must(json.Unmarshal([]byte(os.Getenv(limits.EnvVar)), &asked))
		options.Limits = options.Limits.Merge(asked)
		options.Experimental = map[string]jsontext.Value{limits.Capability: jsontext.Value(os.Getenv(limits.EnvVar))}
	}
	if m.Limits != nil {
		options.Limits = m.Limits(options.Limits)
	}
	srv := server.New(options)
	if !m.Bare {
		_ = fixtures.Install(srv) // Small limits leave some fixtures out.
	}
	if m.Server != nil {
		m.Server(srv)
	}
	return srv
}

const legacyRevision = message.V20251125
