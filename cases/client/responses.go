package client

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// respond ends an HTTP exchange with exactly this.
func respond(in *inbound, status int, media, body string) {
	in.Head(status, media, "Content-Length", fmt.Sprint(len(body)))
	if body != "" {
		in.Raw(wire.Text(body))
	}
	in.End()
}

func redirect(in *inbound, status int, location string, fields ...string) {
	in.Head(status, "", append(fields, "Location", location)...)
	in.End()
}

// replyData sends the rest of a body, or the content of a gRPC reply's DATA frames, and ends it in good order.
func replyData(in *inbound, data string) {
	in.Raw(wire.Text(data))
	in.End()
}

// writeAll ignores the error that an interrupted run causes.
func writeAll(t *harness.T, payload wire.Payload, to io.Writer) {
	w := bufio.NewWriter(to)
	if err := cmp.Or(payload.Write(t.Context(), w), w.Flush()); err != nil && t.Context().Err() == nil {
		panic(err)
	}
}

func gzipped(t *harness.T, payload wire.Payload) string {
	var packed strings.Builder
	packer := gzip.NewWriter(&packed)
	writeAll(t, payload, packer)
	_ = packer.Close() // A strings.Builder does not fail.
	return packed.String()
}
