package gateway_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

var (
	turn   sync.Mutex
	broken atomic.Bool
	logs   atomic.Int64
)

// silentOnFailure leaves a call waiting that the upstream has failed.
func silentOnFailure(ctx context.Context, _ *server.Request, next forward) (jsontext.Value, error) {
	result, err := next(ctx)
	if err != nil {
		<-ctx.Done()
	}
	return result, err
}

// brokenByFailure serves no call after one that the upstream has failed.
func brokenByFailure(ctx context.Context, r *server.Request, next forward) (jsontext.Value, error) {
	if broken.Load() && r.Message().Method == "tools/call" {
		return nil, errFailed
	}
	result, err := next(ctx)
	broken.CompareAndSwap(false, err != nil)
	return result, err
}

func refuseDelete(options *client.Options) {
	options.WrapHTTP = func(next http.RoundTripper) http.RoundTripper {
		return roundTrip(func(r *http.Request) (*http.Response, error) {
			if r.Method == http.MethodDelete {
				return nil, errFailed
			}
			return next.RoundTrip(r)
		})
	}
}

// giveUpOnExpiry sends nothing more once the upstream has forgotten a session.
func giveUpOnExpiry(options *client.Options) {
	options.WrapHTTP = func(next http.RoundTripper) http.RoundTripper {
		return roundTrip(func(r *http.Request) (*http.Response, error) {
			if broken.Load() {
				return nil, errFailed
			}
			response, err := next.RoundTrip(r)
			broken.CompareAndSwap(false, err == nil && response.StatusCode == http.StatusNotFound)
			return response, err
		})
	}
}

var upstreamMutants = []mutant{
	{Case: "limits/latency", Fault: "polls", Warns: true, Says: "even the fastest call",
		Around: func(ctx context.Context, r *server.Request, next forward) (jsontext.Value, error) {
			if r.Message().Method == "tools/call" {
				time.Sleep(550 * time.Millisecond)
			}
			return next(ctx)
		}},
	{Case: "limits/request-size", Fault: "cuts arguments", Warns: true, Says: "cut or changed",
		In: func(message string) string {
			if len(message) > 64<<10 {
				return strings.Replace(message, "xx", "x", 1)
			}
			return message
		}},
	{Case: "limits/request-size", Fault: "stops after a large request", Says: "no later call went through",
		Around: func(ctx context.Context, r *server.Request, next forward) (jsontext.Value, error) {
			if broken.CompareAndSwap(false, len(r.Message().Params) > 64<<10); broken.Load() {
				return nil, errFailed
			}
			return next(ctx)
		}},
	{Case: "limits/result-size", Fault: "drops a large result", Warns: true, Says: "it was dropped",
		Around: func(ctx context.Context, _ *server.Request, next forward) (jsontext.Value, error) {
			result, err := next(ctx)
			if len(result) > 64<<10 {
				<-ctx.Done()
			}
			return result, err
		}},
	{Case: "limits/depth", Fault: "drops a deep result", Around: silentOnFailure, Warns: true, Says: "it was dropped",
		Sent: "a result nested"},
	{Case: "upstream/slow", Fault: "takes one call at a time", Says: "while the first call ran",
		Around: func(ctx context.Context, _ *server.Request, next forward) (jsontext.Value, error) {
			turn.Lock()
			defer turn.Unlock()
			return next(ctx)
		}},
	{Case: "upstream/flood", Fault: "loses the answer in a full queue", Says: "the flooded call got",
		Out: func(message string) string {
			logs.Add(1)
			return message
		},
		Around: func(ctx context.Context, r *server.Request, next forward) (jsontext.Value, error) {
			result, err := next(ctx)
			if mentions(r, "flood") && logs.Load() > 1000 {
				<-ctx.Done()
			}
			return result, err
		}},
	{Case: "upstream/sessions-end", Fault: "keeps each client's process", Behind: wire.Stdio, Clings: true,
		Says: "each client left a session or a process behind"},
	{Case: "upstream/sessions-end", Fault: "exits without ending its session", Front: wire.Stdio, Warns: true,
		Says: "the session at the upstream was left open", Options: refuseDelete},
	{Case: "upstream/malformed", Fault: "ignores what it cannot read", Around: silentOnFailure, Warns: true,
		Says: "neither an error nor a result"},
	{Case: "upstream/malformed", Fault: "gives its upstream up", Around: brokenByFailure, Says: "no later call went through"},
	{Case: "upstream/oversized", Fault: "gives its upstream up", Around: brokenByFailure, Says: "no later call went through"},
	{Case: "upstream/dead", Fault: "waits for ever", Around: silentOnFailure, Says: "the call got no response"},
	{Case: "upstream/restart", Fault: "connects only once", Says: "no later call went through", Options: giveUpOnExpiry},
}
