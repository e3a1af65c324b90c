package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/client/internal/oauth"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/tlsguard"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// Options configures a client. The zero value detects the server's era and offers it no capability.
type Options struct {
	Info   protocol.Implementation
	Limits limits.Values
	// Version turns era detection off. A legacy server may still answer with another legacy revision.
	Version protocol.Version
	// ProbeTimeout is how long a silent server on stdio, a Unix socket or a WebSocket has to prove modern. Default 5 s.
	ProbeTimeout time.Duration
	// Logger hears of dropped frames and rejected tools. By default nothing is logged.
	Logger *slog.Logger

	// Elicit answers forms and, with ElicitURLs, invitations to visit a page. Fields left out get their defaults.
	Elicit     func(context.Context, protocol.ElicitParams) (protocol.ElicitResult, error)
	ElicitURLs bool
	// Sample answers sampling/createMessage, whose params it gets as JSON. SamplingTools lets them offer tools.
	Sample        func(context.Context, jsontext.Value) (protocol.SamplingResult, error)
	SamplingTools bool
	// Roots lists the file: URIs that the server may work in. See Client.RootsChanged.
	Roots func(context.Context) ([]protocol.Root, error)
	// Tasks lets a server run a tool call as a task, which the call then follows to its end. In 2025-11-25 the client
	// asks for one, for each listed tool that allows it.
	Tasks bool
	// InputTasks lets a server of 2025-11-25 have Elicit and Sample run as tasks.
	InputTasks bool

	// LogLevel asks the server for its log messages from that level up.
	LogLevel protocol.LogLevel
	// OnNotification gets log messages and whatever else belongs to no request or subscription.
	// Reading waits for it, so it must not itself wait for a call of this client.
	OnNotification func(Notification)

	// Relay is for a client that passes on the messages of another, with Forward.
	Relay *Relay

	// TypedGRPC selects the typed service instead of the tunnel for a grpc or grpcs URL.
	TypedGRPC bool
	// IconTypes are the media types that FetchIcon accepts. Default image/png and image/jpeg.
	IconTypes []string

	// DialContext opens every network connection, to a proxy too.
	DialContext func(ctx context.Context, network, address string) (net.Conn, error)
	// Proxy is the http URL of a proxy that tunnels every connection. By default they are direct.
	Proxy string
	// ProxyEnvironment, such as os.Getenv, supplies http_proxy, https_proxy and no_proxy where Proxy is empty.
	ProxyEnvironment func(name string) string
	// TLS is the trust policy. By default it is that of the system.
	TLS *tls.Config
	// Header is added to each HTTP request to the server, WebSocket upgrade and gRPC call.
	Header http.Header
	// Token supplies their bearer token, or "" for none. A private cached result is bound to it.
	Token func(context.Context) (string, error)
	// OAuth takes the place of Token: the client answers the server's challenges by itself.
	OAuth *OAuth
	// WrapHTTP wraps the requests of the two HTTP transports and of OAuth, but not those for icons.
	// Since it may add a credential that the client cannot see, private results are then not cached.
	WrapHTTP func(http.RoundTripper) http.RoundTripper
}

// Notification is a message from the server that needs no answer.
type Notification struct {
	Method string
	Params jsontext.Value
}

func (o Options) withDefaults() (Options, error) {
	if o.Version != "" && !o.Version.Modern() && !o.Version.Legacy() {
		return o, because(ErrInvalidRequest, "unknown revision %q", o.Version)
	}
	if o.LogLevel != "" && o.LogLevel.Severity() < 0 {
		return o, because(ErrInvalidRequest, "unknown log level %q", o.LogLevel)
	}
	if err := tlsguard.CheckClientOptions(o.TLS); err != nil {
		return o, because(ErrInvalidRequest, "%w", err)
	}
	header := http.Header{}
	for name, values := range o.Header {
		for _, value := range values {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return o, because(ErrInvalidRequest, "the header %q holds a character that HTTP forbids", name)
			}
			header.Add(name, value)
		}
	}
	o.Header = header
	o.Info.Name = cmp.Or(o.Info.Name, "mcp-conform-reference")
	o.Info.Version = cmp.Or(o.Info.Version, "1.0.0")
	o.ProbeTimeout = cmp.Or(o.ProbeTimeout, 5*time.Second)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	if o.DialContext == nil {
		o.DialContext = new(net.Dialer).DialContext
	}
	if o.IconTypes == nil {
		o.IconTypes = []string{"image/png", "image/jpeg"}
	}
	return o, nil
}

func (o *Options) capabilities(version protocol.Version) *protocol.ClientCapabilities {
	var offered protocol.ClientCapabilities
	hasModes := version >= protocol.Version20251125
	if o.Elicit != nil && version >= protocol.Version20250618 {
		offered.Elicitation = &protocol.ElicitationCapability{Form: supported(hasModes),
			URL: supported(hasModes && o.ElicitURLs)}
	}
	if o.Sample != nil {
		offered.Sampling = &protocol.SamplingCapability{Tools: supported(hasModes && o.SamplingTools)}
	}
	if o.Roots != nil {
		offered.Roots = &protocol.ListCapability{ListChanged: version.Legacy()}
	}
	if o.InputTasks && version == protocol.Version20251125 {
		offered.Tasks = inputTasksCapability(&offered)
	}
	if o.Tasks && !o.TypedGRPC && version.Modern() {
		offered.Extensions = map[string]jsontext.Value{protocol.ExtensionTasks: jsontext.Value("{}")}
	}
	return &offered
}

func supported(yes bool) *protocol.Supported {
	if !yes {
		return nil
	}
	return new(protocol.Supported)
}

func (o *Options) token(ctx context.Context) (string, error) {
	if o.Token == nil {
		return "", nil
	}
	token, err := o.Token(ctx)
	if err == nil && token != "" && !oauth.IsToken68(token) {
		return "", because(ErrInvalidRequest, "the access token is not a token68 value")
	}
	return token, err
}

// head returns the fields that every request to the server carries, with those of one message.
func (o *Options) head(token string, own http.Header) http.Header {
	header := o.Header.Clone()
	maps.Copy(header, own)
	if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	return header
}

// A CallOption adjusts one call.
type CallOption func(*callOptions)

type callOptions struct {
	timeout    time.Duration
	meta       map[string]jsontext.Value
	onProgress func(protocol.ProgressParams)
	onTask     func(protocol.Task)
}

// WithTimeout replaces request_timeout. It is still capped by max_total_timeout.
func WithTimeout(timeout time.Duration) CallOption {
	return func(o *callOptions) { o.timeout = timeout }
}

// WithMeta adds keys to the request's _meta. One that the client owns fails the call with ErrInvalidRequest.
func WithMeta(meta map[string]jsontext.Value) CallOption {
	return func(o *callOptions) { o.meta = meta }
}

// WithProgress asks for progress. Reading waits for report, so it must not itself wait for a call of this client.
func WithProgress(report func(protocol.ProgressParams)) CallOption {
	return func(o *callOptions) { o.onProgress = report }
}

// WithTaskStatus reports each state of the task that a tool call becomes. Its id is what AwaitTask needs.
func WithTaskStatus(report func(protocol.Task)) CallOption {
	return func(o *callOptions) { o.onTask = report }
}

func gather(options []CallOption) callOptions {
	var all callOptions
	for _, option := range options {
		option(&all)
	}
	return all
}
