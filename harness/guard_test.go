package harness_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/refimpl/fixtures"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/streamhttp"
	"github.com/mcp-conform/mcp-conform/reports"
)

func TestHarness(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "harness")
}

// pretendRemote returns a spec whose host resolves to the given address, and whose every dial goes to a server on loopback.
func pretendRemote(host, resolvesTo string, dialled *sync.Map) target.Spec {
	srv := server.New(server.Options{Info: protocol.Implementation{Name: "local", Version: "1"}})
	Expect(fixtures.Install(srv)).To(Succeed())
	handler := streamhttp.Handler(srv, streamhttp.Options{Path: "/mcp"})
	local := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Host = "localhost"
		handler.ServeHTTP(w, r)
	}))
	DeferCleanup(local.Close)
	return target.Spec{
		URL: "http://" + host + "/mcp",
		Resolve: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr(resolvesTo)}, nil
		},
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			dialled.Store(address, true)
			return new(net.Dialer).DialContext(ctx, network, local.Listener.Addr().String())
		},
	}
}

func runOne(ctx context.Context, options harness.Options, c harness.Case) reports.Result {
	GinkgoHelper()
	tested, err := harness.Run(ctx, options, []harness.Case{c})
	Expect(err).NotTo(HaveOccurred())
	return tested.Results[0]
}

var _ = Describe("the safety guards", func() {
	DescribeTable("let load through only to loopback and to named hosts",
		func(ctx SpecContext, host, resolvesTo, allowed string, wanted reports.Verdict) {
			spec := pretendRemote(host, resolvesTo, new(sync.Map))
			spec.AllowLoad = []string{allowed}
			ran := false
			heavy := harness.Case{ID: "heavy", Needs: harness.Needs{Load: harness.Flood, Once: true},
				Run: func(t *harness.T) { ran = t.Expect(t.Open().Sync()).To(match.BeServed()) }}
			Expect(runOne(ctx, harness.Options{Target: spec}, heavy).Verdict).To(Equal(wanted))
			Expect(ran).To(Equal(wanted == reports.Pass))
		},
		Entry("a remote name", "mcp.example", "192.0.2.1", "", reports.Skip),
		Entry("a remote address", "192.0.2.1", "192.0.2.1", "", reports.Skip),
		Entry("another host is named", "mcp.example", "192.0.2.1", "example", reports.Skip),
		Entry("a name that starts like loopback", "127.0.0.1.example", "192.0.2.1", "", reports.Skip),
		Entry("a name that happens to resolve to loopback", "rebind.example", "127.0.0.1", "", reports.Skip),
		Entry("the host is named", "mcp.example", "192.0.2.1", "MCP.example", reports.Pass),
		Entry("localhost", "localhost", "127.0.0.1", "", reports.Pass),
		Entry("IPv6 loopback", "[::1]", "::1", "", reports.Pass),
	)

	It("do not dial a localhost that resolves elsewhere", func(ctx SpecContext) {
		var dialled sync.Map
		_, err := harness.Run(ctx, harness.Options{Target: pretendRemote("localhost", "192.0.2.1", &dialled)}, nil)
		Expect(err).To(MatchError(ContainSubstring("not loopback")))
		_, reached := dialled.Load("192.0.2.1:80")
		Expect(reached).To(BeFalse())
	})

	It("stop a case that would call a tool which is neither its fixture nor named by the user", func(ctx SpecContext) {
		options := harness.Options{Target: pretendRemote("localhost", "127.0.0.1", new(sync.Map))}
		calling := harness.Case{ID: "calling",
			Run: func(t *harness.T) { t.Expect(t.Open().Do(t.Open().Tool("conform_echo", nil))).To(match.BeServed()) }}
		Expect(runOne(ctx, options, calling).Verdict).To(Equal(reports.Error))
		options.Call = []string{"conform_echo"}
		Expect(runOne(ctx, options, calling).Verdict).To(Equal(reports.Pass))
	})
})
