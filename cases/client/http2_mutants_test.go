package client_test

import (
	"bytes"
	"cmp"
	"math"
	"net/http"
	"os"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/net/http2"

	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/harness/wire/h2"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/reports"
)

// resetsOnly is a client that takes a faulty frame for an error of its latest stream alone.
func resetsOnly(id string, faulty func(*h2.Frame) bool) mutant {
	var answered atomic.Uint32
	return mutant{Case: "http2/" + id, Fault: "fails only the call", Says: "but the connection stayed open",
		Client: readsFrames(func(f *h2.Frame) bool {
			if faulty(f) {
				*f = h2.Reset(cmp.Or(f.Stream, answered.Load()+2), http2.ErrCodeProtocol)
			} else if f.Type == http2.FrameHeaders {
				answered.Store(f.Stream)
			}
			return true
		})}
}

// atFlood acts at the thousandth frame of a kind.
func atFlood(kind http2.FrameType) func(func()) func(*client.Options) {
	var seen atomic.Int32
	return func(act func()) func(*client.Options) {
		return misreads(kind, func(*h2.Frame) {
			if seen.Add(1) == 1000 {
				act()
			}
		})
	}
}

func diesOfFlood(kind http2.FrameType) func(*client.Options) {
	return atFlood(kind)(func() { os.Exit(3) })
}

// onGRPCByDefault has each mutant run on gRPC, where a tap sees frames, unless it names a transport.
func onGRPCByDefault(list []mutant) []mutant {
	for i := range list {
		list[i].On = cmp.Or(list[i].On, wire.GRPC)
	}
	return list
}

// throughNetHTTP sends the requests under TLS by net/http, in one version of HTTP.
func throughNetHTTP(version func(*http.Protocols, bool), headBytes int64) carrier {
	transport := &http.Transport{Protocols: new(http.Protocols), TLSClientConfig: trustAnyone(), MaxResponseHeaderBytes: headBytes}
	version(transport.Protocols, true)
	return func(r *http.Request, send sendHTTP) (*http.Response, error) {
		if r.URL.Scheme != "https" {
			return send(r)
		}
		return transport.RoundTrip(r)
	}
}

// retriesAtOnce repeats a request for as long as it fails.
func retriesAtOnce(r *http.Request, send sendHTTP) (*http.Response, error) {
	for {
		response, err := send(r)
		if err == nil || r.Context().Err() != nil {
			return response, err
		}
		r.Body, _ = r.GetBody()
	}
}

var _ = register(onGRPCByDefault([]mutant{
	{Case: "http2/unknown-extensions", Fault: "takes it for data", Says: gotError, Sent: "an unknown type",
		Client: misreads(0xfa, func(f *h2.Frame) { f.Type = http2.FrameData })},
	{Case: "http2/split-reply", Fault: "keeps the padding", Says: gotError, Sent: "padded frames",
		Client: misreads(http2.FrameData, func(f *h2.Frame) { f.Flags &^= http2.FlagDataPadded })},
	{Case: "http2/goaway", Fault: "ignores it", Says: "on the same connection",
		Client: overlooks(http2.FrameGoAway, nil)},
	{Case: "http2/bad-header-block", Fault: "skips the field", Says: gotResult, Sent: "cannot be decoded",
		Client: misreads(http2.FrameHeaders,
			func(f *h2.Frame) { f.Payload = bytes.TrimSuffix(f.Payload, h2.Reference(1000)) })},
	{Case: "http2/data-without-stream", Fault: "ignores it", Says: gotResult, Sent: "on stream 0",
		Client: overlooks(http2.FrameData, func(f *h2.Frame) bool { return f.Stream == 0 })},
	{Case: "http2/bad-settings", Fault: "ignores it", Says: gotResult, Sent: "no multiple of 6",
		Client: overlooks(http2.FrameSettings, func(f *h2.Frame) bool { return len(f.Payload)%6 != 0 })},
	{Case: "http2/window-overflow", Fault: "ignores it", Says: gotResult, Sent: "past 2^31-1",
		Client: overlooks(http2.FrameWindowUpdate, nil)},
	{Case: "http2/stray-continuation", Fault: "ignores it", Says: gotResult, Sent: "follows no HEADERS",
		Client: overlooks(http2.FrameContinuation, nil)},
	resetsOnly("bad-header-block",
		func(f *h2.Frame) bool { return bytes.HasSuffix(f.Payload, h2.Reference(1000)) }),
	resetsOnly("data-without-stream", func(f *h2.Frame) bool { return f.Type == http2.FrameData && f.Stream == 0 }),
	resetsOnly("bad-settings",
		func(f *h2.Frame) bool { return f.Type == http2.FrameSettings && len(f.Payload) == 5 }),
	resetsOnly("window-overflow", func(f *h2.Frame) bool {
		return bytes.Equal(f.Payload, h2.WindowUpdate(0, math.MaxInt32).Payload)
	}),
	resetsOnly("stray-continuation", func(f *h2.Frame) bool { return f.Type == http2.FrameContinuation }),
	{Case: "http2/bad-preface", Fault: "waits for SETTINGS", Says: gotResult, Sent: "a PING ahead",
		Client: overlooks(http2.FramePing, nil)},
	{Case: "http2/ping-flood", Fault: "dies", Says: crashed, Client: diesOfFlood(http2.FramePing)},
	losingCall(mutant{Case: "http2/ping-flood", Sent: "PING frames"}, atFlood(http2.FramePing)),
	{Case: "http2/settings-flood", Fault: "dies", Says: crashed, Client: diesOfFlood(http2.FrameSettings)},
	losingCall(mutant{Case: "http2/settings-flood", Sent: "SETTINGS frames"}, atFlood(http2.FrameSettings)),
	{Case: "http2/empty-data-flood", Fault: "dies", Says: crashed, Client: diesOfFlood(http2.FrameData)},
	losingCall(mutant{Case: "http2/empty-data-flood", Sent: "empty DATA"}, atFlood(http2.FrameData)),
	{Case: "http2/empty-continuation-flood", Fault: "dies", Says: crashed,
		Client: diesOfFlood(http2.FrameContinuation)},
	losingCall(mutant{Case: "http2/empty-continuation-flood", Sent: "empty CONTINUATION"},
		atFlood(http2.FrameContinuation)),
	{Case: "http2/hpack-bomb", Fault: "bounds only the block", Says: gotResult, Sent: "decodes to about 48 MiB",
		Warns: true, Limits: applying(limits.GRPCMaxHeaderListBytes, math.MaxInt32)},
	{Case: "http2/hpack-bomb", Fault: "allows any head on Streamable HTTP", Says: gotResult, Sent: "decodes to about 48 MiB",
		Warns: true, On: wire.HTTP, HTTP: throughNetHTTP((*http.Protocols).SetHTTP2, 1<<30)},
	{Case: "http2/continuation-flood", Fault: "allows any head", Says: gotResult, Sent: "CONTINUATION frames", Warns: true,
		On: wire.HTTP, HTTP: throughNetHTTP((*http.Protocols).SetHTTP2, 1<<30)},
	{Case: "http2/reset-flood", Fault: "dies", Says: crashed, Client: diesOfFlood(http2.FrameRSTStream)},
	losingCall(mutant{Case: "http2/reset-flood", Sent: "RST_STREAM frames"}, atFlood(http2.FrameRSTStream)),
	{Case: "http2/refused-streams", Fault: "never pauses", Says: "with no pause", Warns: true, On: wire.HTTP, HTTP: retriesAtOnce},
	{Case: "http2/stalled-window", Fault: "times only the answer", Says: toldNone, Sent: "no WINDOW_UPDATE", Warns: true,
		On: wire.HTTP, Commands: replace(`"timeoutMs"`, `"other"`)},
})...)

var (
	onlyHTTP1  = mutant{Fault: "speaks only HTTP/1.1", HTTP: throughNetHTTP((*http.Protocols).SetHTTP1, 0)}
	backingOff = mutant{Fault: "repeats a refused call, with pauses", HTTP: throughNetHTTP((*http.Protocols).SetHTTP2, 0)}
	_          = register(onlyHTTP1, backingOff)
)

var _ = DescribeTable("a legal client of Streamable HTTP is not accused by the cases of HTTP/2", Label(gate.Long),
	func(ctx SpecContext, legal mutant, id string, verdict reports.Verdict) {
		Expect(resultsUnder(ctx, "client/http2/"+id, legal.on(wire.HTTP))).To(HaveEach(HaveField("Verdict", verdict)))
	},
	Entry("without HTTP/2", onlyHTTP1, "", reports.Skip),
	Entry("with pauses", backingOff, "re", reports.Pass),
	Entry("with another library's bound", backingOff, "continuation-flood", reports.Pass),
	Entry("with another library's timeout", backingOff, "stalled-window", reports.Pass),
)
