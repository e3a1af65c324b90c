package stream_test

import (
	"io"
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/harness/wire/stream"
)

func TestOnlyThePeerCanCutALineShort(t *testing.T) {
	for by, first := range map[string]wire.EventKind{"peer": wire.Data, "Close": wire.Closed, "owner of the pipe": wire.Closed} {
		g, events := NewWithT(t), make(chan wire.Event, 2)
		in, peer := io.Pipe()
		_, out := io.Pipe()
		conn := stream.New(in, out, func(event wire.Event) { events <- event })
		g.Expect(io.WriteString(peer, `{"id":7`)).Error().NotTo(HaveOccurred())
		switch by {
		case "peer":
			g.Expect(peer.Close()).To(Succeed())
		case "Close":
			conn.Close()
		default:
			g.Expect(peer.CloseWithError(os.ErrClosed)).To(Succeed())
		}
		g.Expect((<-events).Kind).To(Equal(first), by)
	}
}
