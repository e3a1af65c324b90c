package h2

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"golang.org/x/sync/errgroup"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

var _ = Describe("A connection", func() {
	defaults := limits.Values{}

	DescribeTable("carries concurrent bodies larger than its windows", func(values limits.Values) {
		address, _ := listen(newServer(values))
		transport := &http.Transport{Protocols: new(http.Protocols), MaxConnsPerHost: 1}
		transport.Protocols.SetUnencryptedHTTP2(true)
		DeferCleanup(transport.CloseIdleConnections)
		body := bytes.Repeat([]byte("0123456789"), 300_000)
		var group errgroup.Group
		for range 4 {
			group.Go(func() error {
				defer GinkgoRecover()
				response, err := (&http.Client{Transport: transport}).Post("http://"+address+"/echo", "",
					bytes.NewReader(body))
				Expect(err).NotTo(HaveOccurred())
				echoed, err := io.ReadAll(response.Body)
				Expect(bytes.Equal(echoed, body)).To(BeTrue())
				return err
			})
		}
		Expect(group.Wait()).To(Succeed())
	},
		Entry("by default", defaults),
		Entry("below the initial ones",
			defaults.WithInt(limits.GRPCStreamWindowBytes, 5000).WithInt(limits.GRPCConnectionWindowBytes, 9000)),
	)

	It("refuses a stream over the limit, and frees the slot of one that is reset", func() {
		p := connect(defaults.WithInt(limits.GRPCMaxConcurrentStreams, 2))
		for _, id := range []uint32{1, 3, 5} {
			p.open(id, true, fields("/hold"))
		}
		Expect(p.outcome()).To(Equal("5 REFUSED_STREAM"))
		Expect(p.WriteRSTStream(1, http2.ErrCodeCancel)).To(Succeed())
		p.open(7, true, fields("/"))
		Expect(p.outcome()).To(Equal("7 served"))
	})

	It("holds the frame size", func() {
		p := connect(defaults)
		p.open(1, false, fields("/echo"))
		Expect(p.WriteData(1, true, make([]byte, 16384))).To(Succeed())
		Expect(p.outcome()).To(Equal("1 served"))
		p.open(3, false, fields("/echo"))
		Expect(p.WriteData(3, true, make([]byte, 16385))).To(Succeed())
		Expect(p.outcome()).To(Equal("GOAWAY FRAME_SIZE_ERROR"))
	})

	It("holds the header list size, with the slot freed and HPACK in step", func() {
		p := connect(defaults.WithInt(limits.GRPCMaxConcurrentStreams, 1))
		late := hpack.HeaderField{Name: "late", Value: "indexed after the limit"}
		room := 8192 - len("pad") - 32
		for _, field := range fields("/") {
			room -= int(field.Size())
		}
		p.open(1, true, fields("/", hpack.HeaderField{Name: "pad", Value: strings.Repeat("a", room), Sensitive: true}))
		Expect(p.outcome()).To(Equal("1 served"))
		over := hpack.HeaderField{Name: "pad", Value: strings.Repeat("a", room+1), Sensitive: true}
		p.open(3, true, fields("/", over))
		Expect(p.outcome()).To(Equal("3 ENHANCE_YOUR_CALM"))
		p.open(5, true, fields("/", over, late))
		Expect(p.outcome()).To(Equal("5 ENHANCE_YOUR_CALM"))
		p.open(7, true, fields("/", late))
		Expect(p.outcome()).To(Equal("7 served"))
	})

	DescribeTable("holds the header block size", func(size int, want string) {
		p := connect(defaults)
		block := bytes.Repeat([]byte{0x82}, size) // Each byte is an indexed field.
		Expect(p.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: block[:16000]})).To(Succeed())
		Expect(p.WriteContinuation(1, false, block[16000:32000])).To(Succeed())
		Expect(p.WriteContinuation(1, true, block[32000:])).To(Succeed())
		Expect(p.outcome()).To(Equal(want))
	}, Entry(nil, 32768, "1 ENHANCE_YOUR_CALM"), Entry(nil, 32769, "GOAWAY PROTOCOL_ERROR"))

	DescribeTable("holds a window", func(row limits.ID, want string) {
		p := connect(defaults.WithInt(row, 65536))
		p.open(1, false, fields("/hold"))
		for range 4 {
			Expect(p.WriteData(1, false, make([]byte, 16384))).To(Succeed())
		}
		p.open(3, true, fields("/"))
		Expect(p.outcome()).To(Equal("3 served"))
		Expect(p.WriteData(1, false, []byte{0})).To(Succeed())
		Expect(p.outcome()).To(Equal(want))
	},
		Entry(nil, limits.GRPCStreamWindowBytes, "1 FLOW_CONTROL_ERROR"),
		Entry(nil, limits.GRPCConnectionWindowBytes, "GOAWAY FLOW_CONTROL_ERROR"),
	)

	It("resets an unfinished request after its response, and remembers the latest resets", func() {
		p := connect(defaults.WithInt(limits.GRPCRememberedResets, 2))
		for _, id := range []uint32{1, 3, 5} {
			p.open(id, false, fields("/"))
			Expect(p.outcome()).To(HaveSuffix("served"))
			Expect(p.outcome()).To(HaveSuffix(" NO_ERROR"))
		}
		trailer := []hpack.HeaderField{{Name: "late", Value: "trailer"}}
		p.open(3, true, trailer)
		p.open(7, true, fields("/", trailer...))
		Expect(p.outcome()).To(Equal("7 served"))
		p.open(1, true, trailer)
		Expect(p.outcome()).To(Equal("GOAWAY PROTOCOL_ERROR"))
	})

	DescribeTable("ends a flood", func(send func(p *peer, id uint32)) {
		p := connect(defaults)
		p.open(1, false, fields("/hold"))
		sent := make(chan struct{})
		go func() {
			defer close(sent)
			for i := range uint32(10_000) {
				send(p, 2*i+3)
			}
		}()
		outcome := p.outcome()
		for outcome[0] >= '0' && outcome[0] <= '9' {
			outcome = p.outcome()
		}
		Expect(outcome).To(Equal("GOAWAY ENHANCE_YOUR_CALM"))
		<-sent
	},
		Entry("of resets", func(p *peer, id uint32) {
			p.open(id, true, fields("/hold"))
			_ = p.WriteRSTStream(id, http2.ErrCodeCancel)
		}),
		Entry("of provoked resets", func(p *peer, id uint32) { p.open(id, true, fields("")) }),
		Entry("of SETTINGS", func(p *peer, _ uint32) { _ = p.WriteSettings() }),
		Entry("of PING", func(p *peer, _ uint32) { _ = p.WritePing(false, [8]byte{}) }),
		Entry("of WINDOW_UPDATE", func(p *peer, _ uint32) { _ = p.WriteWindowUpdate(0, 1) }),
		Entry("of empty DATA", func(p *peer, _ uint32) { _ = p.WriteData(1, false, nil) }),
		Entry("of empty CONTINUATION", func(p *peer, id uint32) {
			if id == 3 {
				_ = p.WriteHeaders(http2.HeadersFrameParam{StreamID: 3})
			}
			_ = p.WriteContinuation(3, false, nil)
		}),
	)

	It("bounds the body bytes that all connections hold, and gives them back", func() {
		p := connect(defaults)
		p.server.held.Store(maxHeldBytes - 4)
		p.open(1, false, fields("/echo"))
		Expect(p.WriteData(1, true, []byte("five!"))).To(Succeed())
		Expect(p.outcome()).To(Equal("1 ENHANCE_YOUR_CALM"))
		Eventually(p.server.held.Load, "10s").Should(BeEquivalentTo(maxHeldBytes - 4))
		p.open(3, false, fields("/echo"))
		Expect(p.WriteData(3, true, []byte("four"))).To(Succeed())
		Expect(p.outcome()).To(Equal("3 served"))
	})

	It("outlives a handler's panic", func() {
		p := connect(defaults)
		p.open(1, true, fields("/panic"))
		Expect(p.outcome()).To(Equal("1 INTERNAL_ERROR"))
		p.open(3, true, fields("/"))
		Expect(p.outcome()).To(Equal("3 served"))
	})

	It("closes when idle", func() {
		Expect(connect(defaults.WithDuration(limits.HTTPIdleTimeout, time.Millisecond)).outcome()).
			To(Equal("GOAWAY NO_ERROR"))
	})

	It("finishes open streams at shutdown", func() {
		p := connect(defaults.WithDuration(limits.ShutdownGrace, time.Minute))
		p.open(1, false, fields("/echo"))
		p.open(3, true, fields("/"))
		Expect(p.outcome()).To(Equal("3 served"))
		p.stop()
		Expect(p.outcome()).To(Equal("GOAWAY NO_ERROR"))
		Expect(p.WriteData(1, true, []byte("last"))).To(Succeed())
		Expect(p.outcome()).To(Equal("1 served"))
		Expect(p.outcome()).To(Equal("EOF"))
	})
})
