package driver

import (
	"context"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// answerInput plays a user and a model that always give the same answer.
func (d *driver) answerInput(options *client.Options, c connection) {
	options.ElicitURLs, options.SamplingTools, options.InputTasks = true, true, c.InputTasks
	released := make(chan struct{})
	release := sync.OnceFunc(func() { close(released) })
	if d.release.Store(&release); !c.InputTasks {
		release()
	}
	consider := func(ctx context.Context, method string, params any) error {
		report := func(done float64) {
			if c.InputProgress {
				client.ReportProgress(ctx, done, 2)
			}
		}
		d.print(line{Event: "input", Method: method, Params: params})
		report(1)
		select {
		case <-released:
			report(2)
		case <-ctx.Done():
		}
		return ctx.Err()
	}
	if c.Elicitation != nil {
		options.Elicit = func(ctx context.Context, params protocol.ElicitParams) (protocol.ElicitResult, error) {
			return *c.Elicitation, consider(ctx, "elicitation/create", params)
		}
	}
	if c.Sampling != nil {
		options.Sample = func(ctx context.Context, params jsontext.Value) (protocol.SamplingResult, error) {
			return *c.Sampling, consider(ctx, "sampling/createMessage", params)
		}
	}
	if d.roots.Store(&c.Roots); c.Roots != nil {
		options.Roots = func(context.Context) ([]protocol.Root, error) { return *d.roots.Load(), nil }
	}
}
