package driver

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"net/http"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// connection holds the members of connect.
type connection struct {
	Transport string            `json:"transport"`
	Command   []string          `json:"command"`
	URL       string            `json:"url"`
	Revision  protocol.Version  `json:"revision"`
	Limits    limits.Values     `json:"limits"`
	LogLevel  protocol.LogLevel `json:"logLevel"`
	Tasks     bool              `json:"tasks"`
	Headers   map[string]string `json:"headers"`
	Token     string            `json:"token"`
	CA        string            `json:"ca"`
	TLS       *tlsOffer         `json:"tls"`
	Hosts     map[string]string `json:"hosts"`
	Proxy     string            `json:"proxy"`
	OAuth     *authorization    `json:"oauth"`

	Elicitation   *protocol.ElicitResult   `json:"elicitation"`
	Sampling      *protocol.SamplingResult `json:"sampling"`
	Roots         []protocol.Root          `json:"roots"`
	InputTasks    bool                     `json:"inputTasks"`
	InputProgress bool                     `json:"inputProgress"`
}

// tlsOffer holds what the client is to offer in its hello.
type tlsOffer struct {
	ALPN   []string      `json:"alpn"`
	Suites []uint16      `json:"suites"`
	Groups []tls.CurveID `json:"groups"`
}

func (d *driver) connect(ctx context.Context, c connection) (any, error) {
	d.close()
	d.token.Store(&c.Token)
	options, err := d.options(c)
	if err != nil {
		return nil, err
	}
	var connected *client.Client
	if c.Transport == "stdio" {
		connected, err = client.Launch(ctx, client.Command{Args: c.Command}, options)
	} else {
		connected, err = client.Dial(ctx, c.URL, options)
	}
	if err != nil {
		return nil, err
	}
	d.current.Store(connected)
	return map[string]limits.Values{"limits": c.Limits}, nil
}

func (d *driver) options(c connection) (client.Options, error) {
	options := d.base
	options.Version, options.Limits, options.LogLevel, options.Tasks = c.Revision, options.Limits.Merge(c.Limits),
		c.LogLevel, c.Tasks
	options.TypedGRPC = c.Transport == "grpc-typed"
	options.OnNotification = func(n client.Notification) { d.notification(0, n) }
	options.Logger = slog.New(diagnostics{d})
	options.Token = func(context.Context) (string, error) { return *d.token.Load(), nil }
	options.Header = http.Header{}
	for name, value := range c.Headers {
		options.Header.Set(name, value)
	}
	d.answerInput(&options, c)
	if c.CA != "" {
		options.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
		if !options.TLS.RootCAs.AppendCertsFromPEM([]byte(c.CA)) {
			return options, errors.New("ca holds no PEM certificate")
		}
	}
	if c.TLS != nil {
		options.TLS = cmp.Or(options.TLS, new(tls.Config)).Clone()
		options.TLS.NextProtos, options.TLS.CipherSuites, options.TLS.CurvePreferences = c.TLS.ALPN,
			c.TLS.Suites, c.TLS.Groups
	}
	route(&options, c)
	return options, d.authorize(&options, c.OAuth)
}
