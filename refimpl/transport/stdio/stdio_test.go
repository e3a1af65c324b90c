package stdio_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing/iotest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/stdio"
)

const maxLine = 100

func ping(id string, size int) string {
	line := `{"jsonrpc":"2.0","method":"ping","id":` + id + `}`
	return line + strings.Repeat(" ", size-len(line))
}

func pong(id string) string { return `{"jsonrpc":"2.0","id":` + id + `,"result":{}}` }

func newServer() *server.Server {
	return server.New(server.Options{Limits: limits.Values{}.WithInt(limits.StdioMaxLineBytes,
		maxLine).WithInt(limits.StdioReadBuffer, 16)})
}

var _ = Describe("Serve", func() {
	DescribeTable("frames lines", func(ctx context.Context, input string, answered ...string) {
		for _, in := range []io.Reader{strings.NewReader(input), iotest.OneByteReader(strings.NewReader(input))} {
			var out strings.Builder
			Expect(stdio.Serve(ctx, newServer(), in, &out)).To(Succeed())
			Expect(strings.Fields(out.String())).To(ConsistOf(answered))
		}
	},
		Entry("at the limit", ping("1", maxLine)+"\n", pong("1")),
		Entry("one over", ping("1", maxLine+1)+"\n"+ping("2", 50)+"\n", pong("2")),
		Entry("over by its CR", ping("1", maxLine)+"\r\n"+ping("2", maxLine-1)+"\r\n", pong("2")),
		Entry("whose dropped tail is a message",
			strings.Repeat(" ", 10*maxLine)+ping("1", 50)+"\n"+ping("2", 50), pong("2")),
		Entry("that are blank, or last and unterminated", "\n\r\n"+ping("1", 48), pong("1")),
	)

	It("ends with the error of a failed write, though the input is open", func(ctx context.Context) {
		in, client := io.Pipe()
		DeferCleanup(client.Close)
		unread, out := io.Pipe()
		broken := errors.New("broken")
		Expect(unread.CloseWithError(broken)).To(Succeed())
		Expect(stdio.Serve(ctx, newServer(), io.MultiReader(strings.NewReader(ping("1", 50)+"\n"), in), out)).
			To(MatchError(broken))
	})
})
