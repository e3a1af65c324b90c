package stream_test

import (
	"io"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/harness/wire/stream"
)

func TestOnlyThePeerCanCutALineShort(t *testing.T) {
	for byPeer, first := range map[bool]wire.EventKind{true: wire.Data, false: wire.Closed} {
		g, events := NewWithT(t), make(chan wire.Event, 2)
		in, peer := io.Pipe()
		_, out := io.Pipe()
		conn := stream.New(in, out, func(event wire.Event) { events <- event })
		g.Expect(io.WriteString(peer, `{"id":7`)).Error().NotTo(HaveOccurred())
		if byPeer {
			g.Expect(peer.Close()).To(Succeed())
		} else {
			conn.Close()
		}
		g.Expect((<-events).Kind).To(Equal(first))
	}
}
