package harness_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/refimpl/fixtures"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/grpc"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/sse"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/websocket"
	"github.com/mcp-conform/mcp-conform/reports"
)

var oneRequest = harness.Case{ID: "one", Needs: harness.Needs{Once: true},
	Run: func(t *harness.T) { t.Expect(t.Open().Sync()).To(match.BeServed()) }}

func serverWithFixtures() *server.Server {
	srv := server.New(server.Options{Info: protocol.Implementation{Name: "local", Version: "1"},
		Cache: protocol.CacheHints{Scope: protocol.CachePublic}})
	Expect(fixtures.Install(srv)).To(Succeed())
	return srv
}

func serving(handler http.Handler) string {
	local := httptest.NewServer(handler)
	DeferCleanup(local.Close)
	return local.URL
}

// servingGRPC returns a host and port.
func servingGRPC(handler http.Handler) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	ctx, cancel := context.WithCancel(context.Background())
	DeferCleanup(cancel)
	go func() { _ = grpc.Serve(ctx, listener, handler, limits.Values{}) }()
	return listener.Addr().String()
}

func aimedAt(url string) harness.Options { return harness.Options{Target: target.Spec{URL: url}} }

func startError(ctx context.Context, options harness.Options) error {
	_, err := harness.Run(ctx, options, []harness.Case{oneRequest})
	return err
}

var _ = Describe("an http URL", func() {
	It("leads to HTTP+SSE where POST is refused", func(ctx SpecContext) {
		result := runOne(ctx, aimedAt(serving(sse.Handler(serverWithFixtures(), sse.Options{}))+"/mcp"), oneRequest)
		Expect(result).To(And(HaveField("Transport", "sse"), HaveField("Verdict", reports.Pass)))
	})

	It("keeps the answer to POST as the error where GET opens no stream either", func(ctx SpecContext) {
		Expect(startError(ctx, aimedAt(serving(http.NotFoundHandler())))).
			To(MatchError(ContainSubstring("is the path right")))
	})

	It("is not left for the origin that an endpoint event names", func(ctx SpecContext) {
		var reached atomic.Bool
		other := serving(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
		pointing := serving(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet {
				w.WriteHeader(http.StatusMethodNotAllowed)
				return
			}
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = fmt.Fprintf(w, "event: endpoint\ndata: %s/messages\n\n", other)
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}))
		Expect(startError(ctx, aimedAt(pointing))).To(MatchError(ContainSubstring("names another origin")))
		Expect(reached.Load()).To(BeFalse())
	})
})

var _ = Describe("a TLS endpoint", func() {
	It("is tested only once its certificate is trusted", func(ctx SpecContext) {
		local := httptest.NewUnstartedServer(websocket.Handler(serverWithFixtures(), websocket.Options{}))
		local.StartTLS()
		DeferCleanup(local.Close)
		options := aimedAt(strings.Replace(local.URL, "https", "wss", 1) + "/mcp")
		Expect(startError(ctx, options)).To(MatchError(ContainSubstring("--ca")))

		options.Target.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
		options.Target.TLS.RootCAs.AddCert(local.Certificate())
		Expect(runOne(ctx, options, oneRequest).Verdict).To(Equal(reports.Pass))
	})

	It("is told from a cleartext one", func(ctx SpecContext) {
		url := strings.Replace(serving(http.NotFoundHandler()), "http", "https", 1)
		Expect(startError(ctx, aimedAt(url))).To(MatchError(ContainSubstring("does not speak TLS")))
	})
})

var _ = Describe("a refused upgrade", func() {
	It("points to --header if it wants credentials", func(ctx SpecContext) {
		url := serving(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusUnauthorized)
		}))
		Expect(startError(ctx, aimedAt(strings.Replace(url, "http", "ws", 1)))).To(MatchError(ContainSubstring("--header")))
	})
})

var _ = Describe("the gRPC tunnel", func() {
	It("is called by the method that the user names", func(ctx SpecContext) {
		const method = "/vendor.Tunnel/Send"
		tunnel := grpc.Handler(serverWithFixtures())
		options := aimedAt("grpc://" + servingGRPC(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.URL.Path = map[string]string{method: "/mcp.zig.transport.v1.Mcp/Call"}[r.URL.Path]
			tunnel.ServeHTTP(w, r)
		})))
		Expect(startError(ctx, options)).To(MatchError(ContainSubstring("--grpc-method")))
		options.Target.GRPCMethod = method
		Expect(runOne(ctx, options, oneRequest).Verdict).To(Equal(reports.Pass))
	})

	It("does not take a reply that is cut off for a response", func(ctx SpecContext) {
		address := servingGRPC(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/grpc")
			_, _ = io.WriteString(w, "\x00\x00\x10\x00\x00\x0a")
		}))
		Expect(startError(ctx, aimedAt("grpc://"+address))).To(MatchError(ContainSubstring("cut off")))
	})
})

var _ = Describe("the typed service", func() {
	var address string
	BeforeEach(func() { address = servingGRPC(grpc.Handler(serverWithFixtures())) })

	resultOn := func(ctx context.Context, scheme, method string, params message.Object) (result string) {
		GinkgoHelper()
		name, _ := params["name"].(string)
		options := aimedAt(scheme + "://" + address)
		if method == "tools/call" {
			options.Call = []string{name}
		}
		Expect(runOne(ctx, options, harness.Case{ID: "call", Run: func(t *harness.T) {
			s := t.Server().OpenWith(message.Object{"sampling": message.Object{}, "roots": message.Object{},
				"elicitation": message.Object{}})
			reply := s.Call(method, params)
			t.Expect(reply.Result.Exists()).To(BeTrue())
			result = string(reply.Result.Raw)
		}}).Verdict).To(Equal(reports.Pass))
		return result
	}

	DescribeTable("gives the result that the tunnel gives",
		func(ctx SpecContext, method string, params message.Object) {
			Expect(resultOn(ctx, "grpc-typed", method, params)).To(MatchJSON(resultOn(ctx, "grpc", method, params)))
		},
		Entry("mixed content", "tools/call", message.Object{"name": "test_multiple_content_types"}),
		Entry("audio", "tools/call", message.Object{"name": "test_audio_content"}),
		Entry("a tool error", "tools/call", message.Object{"name": "test_error_handling"}),
		Entry("structured content", "tools/call",
			message.Object{"name": "conform_echo", "arguments": message.Object{"a": []any{1, "é", nil}}}),
		Entry("a blob", "resources/read", message.Object{"uri": "test://static-binary"}),
		Entry("templates", "resources/templates/list", nil),
		Entry("a prompt", "prompts/get", message.Object{"name": "test_prompt_with_image"}),
		Entry("a completion", "completion/complete", message.Object{
			"ref":      message.Object{"type": "ref/prompt", "name": "conform_complete"},
			"argument": message.Object{"name": "count", "value": "150"}}),
	)

	DescribeTable("skips a case whose message it cannot carry",
		func(ctx SpecContext, method string, params message.Object, reason string) {
			result := runOne(ctx, aimedAt("grpc-typed://"+address),
				harness.Case{ID: "unfit", Run: func(t *harness.T) { t.Open().Call(method, params) }})
			Expect(result).To(And(HaveField("Verdict", reports.Skip), HaveField("Observed", ContainSubstring(reason))))
		},
		Entry("discovery", "server/discover", nil, "no RPC"),
		Entry("a cursor", "tools/list", message.Object{"cursor": "x"}, "no room"),
		Entry("a long integer", "tools/list", message.Object{"_meta": message.Object{"n": int64(1<<53 + 1)}}, "doubles"),
	)
})
