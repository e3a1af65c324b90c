package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"os/exec"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var ready = object{"event": "ready", "contract": 1, "name": "go-sdk 1.8.0",
	"transports": []string{"stdio", "http"},
	"revisions":  []string{"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26"},
	"features": []string{"list", "listen", "cancel", "progress", "timeout",
		"elicitation", "elicitation-url", "sampling", "sampling-tools", "roots", "ca"}}

// connection holds the members of connect.
type connection struct {
	Transport, URL, Revision, CA string
	Command                      []string
	Elicitation                  *mcp.ElicitResult
	Sampling                     *mcp.CreateMessageWithToolsResult
	Roots                        []*mcp.Root
}

var current atomic.Pointer[mcp.ClientSession]

func connect(ctx context.Context, c connection) error {
	disconnect()
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: c.URL, HTTPClient: trusting(c.CA)}
	if c.Transport == "stdio" {
		transport = &mcp.CommandTransport{Command: exec.Command(c.Command[0], c.Command[1:]...)}
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "go-driver", Version: "1"}, options(c))
	client.AddRoots(c.Roots...)
	session, err := client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: c.Revision})
	current.Store(session)
	return err
}

// trusting returns nil, for the SDK's default, or a client that differs from that only in whom it trusts.
func trusting(pem string) *http.Client {
	if pem == "" {
		return nil
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}
	transport.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(pem))
	return &http.Client{Transport: transport}
}

func disconnect() {
	if session := current.Swap(nil); session != nil {
		_ = session.Close() // It reports how the server ended, and closes all the same.
	}
}

func options(c connection) *mcp.ClientOptions {
	o := &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{},
		// The application chooses the token, and this one takes the id of the command.
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			emit(object{"event": "progress", "id": r.Params.ProgressToken, "params": r.Params})
		},
		ResourceUpdatedHandler: func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) {
			emit(object{"event": "notification", "method": "notifications/resources/updated", "params": r.Params})
		},
	}
	if c.Elicitation != nil {
		o.Capabilities.Elicitation = &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{},
			URL: &mcp.URLElicitationCapabilities{}}
		o.ElicitationHandler = func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			emit(object{"event": "input", "method": "elicitation/create", "params": r.Params})
			// The SDK writes defaults into the answer that it is given.
			return &mcp.ElicitResult{Action: c.Elicitation.Action, Content: maps.Clone(c.Elicitation.Content)}, nil
		}
	}
	if c.Sampling != nil {
		o.CreateMessageWithToolsHandler = func(_ context.Context,
			r *mcp.CreateMessageWithToolsRequest) (*mcp.CreateMessageWithToolsResult, error) {
			emit(object{"event": "input", "method": "sampling/createMessage", "params": r.Params})
			return c.Sampling, nil
		}
	}
	if c.Roots != nil {
		o.Capabilities.RootsV2 = &mcp.RootCapabilities{}
	}
	return o
}

func request(ctx context.Context, s *mcp.ClientSession, c command) (any, error) {
	switch c.Method {
	case "tools/call":
		return send(ctx, c, s.CallTool)
	case "prompts/get":
		return send(ctx, c, s.GetPrompt)
	case "resources/read":
		return send(ctx, c, s.ReadResource)
	case "tools/list":
		return send(ctx, c, s.ListTools)
	case "prompts/list":
		return send(ctx, c, s.ListPrompts)
	case "resources/list":
		return send(ctx, c, s.ListResources)
	}
	return nil, fmt.Errorf("%w: %s", errors.ErrUnsupported, c.Method)
}

func send[P mcp.RequestParams, R any](
	ctx context.Context, c command, call func(context.Context, P) (R, error),
) (any, error) {
	var params P
	if err := json.Unmarshal(c.Params, &params); err != nil {
		return nil, fmt.Errorf("%w: %w", errors.ErrUnsupported, err)
	}
	if c.Progress {
		params.SetProgressToken(c.ID)
	}
	return call(ctx, params)
}

func list(ctx context.Context, s *mcp.ClientSession, method string) (any, error) {
	switch method {
	case "tools/list":
		return collect(s.Tools(ctx, nil))
	case "prompts/list":
		return collect(s.Prompts(ctx, nil))
	case "resources/list":
		return collect(s.Resources(ctx, nil))
	case "resources/templates/list":
		return collect(s.ResourceTemplates(ctx, nil))
	}
	return nil, fmt.Errorf("%w: %s", errors.ErrUnsupported, method)
}

func collect[T any](all iter.Seq2[T, error]) (any, error) {
	items := []T{}
	for item, err := range all {
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return object{"items": items}, nil
}

func listen(ctx context.Context, s *mcp.ClientSession, c command) error {
	if len(c.Filter.ResourceSubscriptions) != 1 {
		return fmt.Errorf("%w: the SDK subscribes to one resource at a time", errors.ErrUnsupported)
	}
	uri := c.Filter.ResourceSubscriptions[0]
	if err := s.Subscribe(ctx, &mcp.SubscribeParams{URI: uri}); err != nil {
		return err
	}
	emit(object{"event": "listening", "id": c.ID})
	ended := make(chan error, 1)
	go func() { ended <- s.Wait() }()
	select {
	case err := <-ended:
		return errors.Join(mcp.ErrConnectionClosed, err)
	case <-ctx.Done():
		return errors.Join(ctx.Err(), s.Unsubscribe(context.WithoutCancel(ctx), &mcp.UnsubscribeParams{URI: uri}))
	}
}

func describe(err error) object {
	if fromServer, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return object{"message": err.Error(), "code": fromServer.Code}
	}
	return object{"message": err.Error()}
}
