package eventstream_test

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/harness/wire/eventstream"
)

func TestEventStream(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "eventstream")
}

func messages(body io.Reader) (data []string) {
	_ = eventstream.Read(body, func(event eventstream.Event) {
		if seen := event.Wire(1); seen.Kind == wire.Data {
			data = append(data, string(seen.Data))
		}
	})
	return data
}

var _ = Describe("Read", func() {
	DescribeTable("gives the same messages however the bytes arrive",
		func(stream string, wanted ...string) {
			Expect(messages(strings.NewReader(stream))).To(HaveExactElements(wanted))
			Expect(messages(iotest.OneByteReader(strings.NewReader(stream)))).To(HaveExactElements(wanted))
		},
		Entry("LF", "data: a\n\ndata:b\n\n", "a", "b"),
		Entry("CR LF", "data: a\r\ndata: b\r\n\r\ndata: c\r\n\r\n", "a\nb", "c"),
		Entry("CR", "data: a\r\rdata: b\r\r", "a", "b"),
		Entry("a byte-order mark", "\xef\xbb\xbfdata: a\n\n", "a"),
		Entry("a comment inside an event", "data: a\n: note\ndata: b\n\n", "a\nb"),
		Entry("a priming event", "id: 1\ndata:\n\ndata: a\n\n", "a"),
		Entry("another event type", "event: ping\ndata: x\n\ndata: a\n\n", "a"),
		Entry("an event that is cut off", "data: a\n\ndata: b\n", "a"),
	)

	It("stops at an event that outgrows the harness", func() {
		for _, stream := range []string{"data: " + strings.Repeat("x", wire.MaxFrameBytes),
			strings.Repeat("data: "+strings.Repeat("x", 1<<20)+"\n", 21)} {
			var last eventstream.Event
			Expect(eventstream.Read(strings.NewReader(stream), func(event eventstream.Event) { last = event })).
				NotTo(Succeed())
			Expect(last.Truncated).To(BeTrue())
		}
	})
})
