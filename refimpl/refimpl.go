// Package refimpl runs the reference MCP server with the fixtures that the cases use.
// The library behind it is package server.
package refimpl

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/fixtures"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/stdio"
)

// Config says where and within which limits the reference serves.
type Config struct {
	// URLs are the endpoints, such as http://127.0.0.1:8080/mcp. With none, it serves Stdin and Stdout.
	// The schemes are http, ws, grpc and sse, each with a final s for TLS, and unix.
	// The host defaults to 127.0.0.1 and the path to /mcp; port 0 picks a free one.
	URLs []string
	// Limits gives way to the rows in the environment variable limits.EnvVar.
	Limits limits.Values
	// The streams default to those of the process. Stderr gets the log, and "listening on URL" for each endpoint.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// CertFile and KeyFile hold the TLS certificate as PEM. Without them a certificate is made at run time,
	// and its authority is written as PEM to the file WriteCA, if that is set, before any endpoint listens.
	CertFile, KeyFile, WriteCA string

	// Server is served in place of the one with the fixtures, within its own limits.
	Server *server.Server
	// Middleware wraps the handler of each endpoint, other than a Unix socket.
	Middleware func(http.Handler) http.Handler
	// Listen binds each endpoint, below TLS. The network is "tcp" or "unix".
	Listen func(network, address string) (net.Listener, error)
	// Auth puts the endpoints behind access tokens from the test issuer, which is served at IssuerURL
	// or on a free loopback port. IssuerURL implies Auth, and with no URLs only the issuer runs.
	Auth      bool
	IssuerURL string
	// TrustIssuer puts the endpoints behind the tokens of that issuer instead. It defaults to MCP_CONFORM_ISSUER.
	TrustIssuer string
	// TrustProvider has the test issuer take that identity provider's assertions about users and workloads.
	// With an IssuerURL, it defaults to MCP_CONFORM_ISSUER.
	TrustProvider string
}

// Serve runs the reference server until ctx is done or, on stdio, the input ends. Both return nil.
func Serve(ctx context.Context, config Config) (err error) {
	stderr := cmp.Or[io.Writer](config.Stderr, os.Stderr)
	srv := config.Server
	if srv == nil {
		if srv, err = newServer(config.Limits, stderr); err != nil {
			return err
		}
	}
	if config, err = config.withAuthDefaults(); err != nil {
		return err
	}
	if len(config.URLs) == 0 && config.IssuerURL == "" {
		return stdio.Serve(ctx, srv, cmp.Or[io.Reader](config.Stdin, os.Stdin), cmp.Or[io.Writer](config.Stdout, os.Stdout))
	}
	certificate, err := config.certificate()
	if err != nil {
		return err
	}
	var endpoints []endpoint
	for _, address := range config.URLs {
		bound, err := config.listen(ctx, srv, address, certificate)
		if err != nil {
			return fmt.Errorf("serve %s: %w", address, err)
		}
		defer func() { _ = bound.listener.Close() }()
		endpoints = append(endpoints, bound)
	}
	authority, err := config.newAuthority(ctx, srv.Limits(), certificate, endpoints)
	if err != nil {
		return err
	}
	if authority.serve != nil {
		_, _ = fmt.Fprintln(stderr, "test issuer at", authority.name)
	}
	for _, bound := range endpoints {
		_, _ = fmt.Fprintln(stderr, "listening on", bound.url) // A closed log is no reason not to serve.
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, bound := range endpoints {
		group.Go(func() error { return bound.serve(ctx, authority.guard(bound)) })
	}
	if authority.serve != nil {
		group.Go(func() error { return authority.serve(ctx) })
	}
	return group.Wait()
}

func newServer(values limits.Values, stderr io.Writer) (*server.Server, error) {
	options := server.Options{
		Info:         protocol.Implementation{Name: "mcp-conform-reference", Version: "1.0.0"},
		Instructions: "The reference server of mcp-conform. Its tools, resources and prompts are test fixtures.",
		Limits:       values,
		Cache:        protocol.CacheHints{Scope: protocol.CachePublic},
		Tasks:        true,
		CoreTasks:    true,
		Logger:       slog.New(slog.NewTextHandler(stderr, nil)),
	}
	if text := os.Getenv(limits.EnvVar); text != "" {
		var asked limits.Values
		if err := json.Unmarshal([]byte(text), &asked); err != nil {
			return nil, fmt.Errorf("%s: %w", limits.EnvVar, err)
		}
		options.Limits = values.Merge(asked)
		applied, err := json.Marshal(options.Limits)
		if err != nil {
			return nil, err
		}
		options.Experimental = map[string]jsontext.Value{limits.Capability: applied}
	}
	srv := server.New(options)
	if err := fixtures.Install(srv); err != nil {
		srv.Logger().Warn("the limits leave out some fixtures", "error", err)
	}
	return srv, nil
}
