// Package driver makes the reference client follow the driver contract of docs/clients.md.
package driver

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

var (
	transports = []string{"stdio", "http", "sse", "unix", "websocket", "grpc", "grpc-typed"}
	features   = []string{"list", "progress", "cancel", "timeout", "listen", "logging", "elicitation", "elicitation-url",
		"sampling", "sampling-tools", "roots", "roots-change", "tasks", "legacy-tasks", "input-tasks", "input-progress",
		"headers", "token", "diagnostics", "limits", "icons",
		"skills", "ca", "icons-strict", "tls-options", "hosts", "proxy", "proxy-environment",
		"oauth", "oauth-registration", "oauth-credentials", "oauth-metadata-url", "oauth-client-credentials",
		"oauth-private-key", "oauth-dpop", "oauth-enterprise", "oauth-workload"}

	errUnsupported = errors.New("the driver has no such command")
)

// command holds the members of every command.
type command struct {
	ID int    `json:"id"`
	Do string `json:"do"`
	connection

	Method    string          `json:"method"`
	Params    jsontext.Value  `json:"params"`
	Progress  bool            `json:"progress"`
	TimeoutMs int             `json:"timeoutMs"`
	Discard   bool            `json:"discard"`
	Filter    protocol.Filter `json:"filter"`
	Target    int             `json:"target"`
	Icon      protocol.Icon   `json:"icon"`
	Skill     string          `json:"skill"`
	File      string          `json:"file"`
}

// line is an answer or an event.
type line struct {
	Event       string   `json:"event,omitzero"`
	ID          int      `json:"id,omitzero"`
	Result      any      `json:"result,omitzero"`
	Error       *failure `json:"error,omitzero"`
	Unsupported string   `json:"unsupported,omitzero"`
	Method      string   `json:"method,omitzero"`
	Params      any      `json:"params,omitzero"`
	Text        string   `json:"text,omitzero"`
	URL         string   `json:"url,omitzero"`
}

type failure struct {
	Message string `json:"message"`
	Code    int    `json:"code,omitzero"`
}

type driver struct {
	base    client.Options
	current atomic.Pointer[client.Client]
	token   atomic.Pointer[string]
	roots   atomic.Pointer[[]protocol.Root]
	// release lets the user and the model of the present connection answer.
	release atomic.Pointer[func()]
	// arrivals takes the URL of a redirect command to the client that waits for it.
	arrivals chan string
	// running maps the id of a command to its context.CancelFunc.
	running sync.Map

	writing sync.Mutex
	out     io.Writer
}

// Serve carries out commands until the input or ctx ends. Each connection starts from the base options.
func Serve(ctx context.Context, in io.Reader, out io.Writer, base client.Options) error {
	d := &driver{base: base, out: out, arrivals: make(chan string)}
	d.print(map[string]any{"event": "ready", "contract": 1, "name": "mcp-conform-reference", "transports": transports,
		"revisions": protocol.Versions(), "features": features, "limits": clientLimits(base.Limits)})
	defer d.close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- d.read(ctx, in) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}

func clientLimits(given limits.Values) (declared limits.Values) {
	for _, row := range limits.Rows() {
		if row.Unit != "" && (row.Side == limits.Client || row.Side == limits.Both) {
			declared = declared.WithInt(row.ID, given.Int(row.ID))
		}
	}
	return declared
}

func (d *driver) read(ctx context.Context, in io.Reader) error {
	for decoder := jsontext.NewDecoder(in); ; {
		var c command
		if err := json.UnmarshalDecode(decoder, &c); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		ctx, cancel := context.WithCancel(ctx)
		d.running.Store(c.ID, cancel)
		go func() {
			defer d.running.Delete(c.ID)
			defer cancel()
			d.answer(ctx, c)
		}()
	}
}

func (d *driver) answer(ctx context.Context, c command) {
	result, err := d.perform(ctx, c)
	switch {
	case errors.Is(err, errUnsupported):
		d.print(line{ID: c.ID, Unsupported: err.Error()})
	case err != nil:
		reported := &failure{Message: err.Error()}
		if fromServer, ok := errors.AsType[*protocol.Error](err); ok {
			reported.Code = fromServer.Code
		}
		d.print(line{ID: c.ID, Error: reported})
	case result == nil || c.Discard:
		d.print(line{ID: c.ID, Result: jsontext.Value("{}")})
	default:
		d.print(line{ID: c.ID, Result: result})
	}
}

func (d *driver) print(value any) {
	d.writing.Lock()
	defer d.writing.Unlock()
	// With the harness gone, the input ends too.
	_ = json.MarshalEncode(jsontext.NewEncoder(d.out, jsontext.AllowInvalidUTF8(true)), value)
}

func (d *driver) close() {
	if c := d.current.Swap(nil); c != nil {
		c.Close()
	}
}
