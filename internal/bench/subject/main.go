// Command subject is our side of the benchmark's servers; testdata/interop/bench-peer offers the same.
// Usage: subject reference|bare TOOLS [PORT]. The bare one only answers HTTP with fixed bytes, and so is the ceiling.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/stdio"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/streamhttp"
)

const schema = `{"type":"object","properties":{"query":{"type":"string","description":"What to look for"},"limit":{"type":"integer"}}}`

func main() { log.Fatal(serve(context.Background(), os.Args[1], os.Args[2], os.Args[3:])) }

func serve(ctx context.Context, kind, tools string, port []string) error {
	count, countErr := strconv.Atoi(tools)
	srv, err := newServer(count)
	if err = errors.Join(countErr, err); err != nil {
		return err
	} else if len(port) == 0 {
		return stdio.Serve(ctx, srv, os.Stdin, os.Stdout)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+port[0])
	if err != nil {
		return err
	} else if kind == "bare" {
		return http.Serve(listener, http.HandlerFunc(bare))
	}
	return streamhttp.Serve(ctx, listener, streamhttp.Handler(srv, streamhttp.Options{}), srv.Limits())
}

func newServer(count int) (*server.Server, error) {
	// The peers give 1,000 tools in one page too.
	srv := server.New(server.Options{Info: protocol.Implementation{Name: "bench", Version: "1"},
		Limits: limits.Values{}.WithInt(limits.PageSize, 1000)})
	const line = "A line of a \"log\", with a tab\tand a café in it.\n"
	text := strings.Repeat(line, 1<<20/len(line)+1)
	for i := range count {
		err := srv.AddTool(server.Tool{Unguarded: true,
			Tool: protocol.Tool{Name: fmt.Sprint("find_", i), Description: fmt.Sprint("Finds the records of table ", i, " that match a query."),
				InputSchema: jsontext.Value(schema)},
			Handler: func(context.Context, *server.Request, jsontext.Value) (protocol.ToolResult, error) {
				return server.TextResult(text), nil
			}})
		if err != nil {
			return nil, err
		}
	}
	return srv, nil
}

func bare(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"A simple text."}]}}`)
}
