package server_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

var _ = DescribeTable("The output guard, at 4 bytes,",
	func(blocks []protocol.Content, want ...string) {
		srv := server.New(server.Options{Limits: defaults.WithInt(limits.PayloadResultBytes, 4)})
		Expect(srv.AddTool(toolOf("dump", `{"type":"object"}`,
			func() (protocol.ToolResult, error) { return protocol.ToolResult{Content: blocks}, nil }))).To(Succeed())
		var wanted []OmegaMatcher
		for _, text := range want {
			wanted = append(wanted, Or(HaveKeyWithValue("text", text), HaveKeyWithValue("uri", text)))
		}
		// A handler may return the same blocks again, so the guard must not change them.
		for id := range 2 {
			Expect(callAs(Default, srv, "alice", toolCall(id, "dump", `{}`)).Result["content"]).
				To(HaveExactElements(wanted))
		}
	},
	Entry("leaves a text that fits", []protocol.Content{protocol.Text("ab"), protocol.Text("cd")}, "ab", "cd"),
	Entry("counts the blocks together", []protocol.Content{protocol.Text("abc"), protocol.Text("de"),
		protocol.Text("f")}, "abc", "d", cutNotice(6, 4)),
	Entry("backs up to the start of a character", []protocol.Content{protocol.Text("ab€")}, "ab", cutNotice(5, 2)),
	Entry("keeps a link after the cut",
		[]protocol.Content{protocol.Text("abcde"), protocol.Link(protocol.Resource{URI: "test://rest", Name: "rest"})},
		"abcd", "test://rest", cutNotice(5, 4)),
)

func cutNotice(from, to int) string {
	return fmt.Sprintf("[The result was cut from %d to %d bytes. Ask for less at a time.]", from, to)
}
