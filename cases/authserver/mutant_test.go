package authserver_test

import (
	"context"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/auth/bearer"
	"github.com/mcp-conform/mcp-conform/refimpl/auth/issuer"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/streamhttp"
)

const serveCommand = "serve-mutant"

// mutant is the reference's issuer with one fault, and the finding that one case must make of it.
type mutant struct {
	Case string
	// Fault tells mutants of one case apart.
	Fault string
	// Says, Sent and Warns are those of a gate.Mutant.
	Says, Sent string
	Warns      bool
	// Declare holds limits that the issuer applies and the harness is told of.
	Declare limits.Values
	// Options changes how the harness runs.
	Options func(*harness.Options)
	// Twin is the issuer without the fault, if that is more than the reference.
	Twin *mutant

	// Limits changes the values that the issuer applies, behind the back of what it declares and confirms.
	Limits func(limits.Values) limits.Values
	// HTTP wraps all of the issuer's endpoints.
	HTTP tamper.Middleware
}

func (m mutant) name() string { return m.Case + ": " + m.Fault }

var (
	// mutants must each be caught by their case.
	mutants  = slices.Concat(flowMutants, extensionMutants, limitMutants)
	pristine = mutant{Fault: "none"}
	// controlOnly meets all else with 202, which is how HTTP stays silent.
	controlOnly = mutant{Fault: "serves only the metadata", HTTP: tamper.Intercept(func(r *http.Request) bool {
		return !strings.HasPrefix(r.URL.Path, "/.well-known/")
	}, http.StatusAccepted)}
)

// serveMutant takes a gate.Part and the issuer's URL.
func serveMutant(argument, address string) error {
	part, err := gate.ParsePart(argument)
	if err != nil {
		return err
	}
	location, err := url.Parse(address)
	if err != nil {
		return err
	}
	var asked limits.Values
	if err := json.Unmarshal([]byte(os.Getenv(limits.EnvVar)), &asked); err != nil {
		return err
	}
	all := slices.Concat([]mutant{pristine, controlOnly}, mutants, legalIssuers)
	m := all[slices.IndexFunc(all, func(m mutant) bool { return m.name() == part.Name })]
	provider := &issuer.Provider{Name: os.Getenv("MCP_CONFORM_ISSUER")}
	if provider.Keys, err = bearer.PublishedKeys(provider.Name); err != nil {
		return err
	}
	handler := m.handler(location, provider, part.Declare.Merge(asked))

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	listener, err := net.Listen("tcp", location.Host)
	if err != nil {
		return err
	}
	return streamhttp.Serve(ctx, listener, handler, limits.Values{})
}

// handler confirms the small limits that it was asked for, whatever it applies.
func (m mutant) handler(location *url.URL, provider *issuer.Provider, values limits.Values) http.Handler {
	if m.Limits != nil {
		values = m.Limits(values)
	}
	authority := x509.NewCertPool()
	authority.AppendCertsFromPEM([]byte(os.Getenv("MCP_CONFORM_CA")))
	var handler http.Handler = issuer.New(issuer.Options{URL: location, Key: issuer.NewKey(), Limits: values,
		Provider: provider, DocumentAuthority: authority})
	if values.Int(limits.AuthMaxCodes) != fixedCodes {
		handler = tamper.RewriteAt("well-known", "{", `{"`+limits.Capability+`":`+os.Getenv(limits.EnvVar)+",")(handler)
	}
	if m.HTTP != nil {
		handler = m.HTTP(handler)
	}
	return handler
}
