package refimpl_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/testserver"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/tlsguard"
)

func trusting(authority []byte) *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	Expect(config.RootCAs.AppendCertsFromPEM(authority)).To(BeTrue())
	return config
}

var _ = Describe("TLS", func() {
	It("serves a given certificate, from a file with a byte order mark", func() {
		certificate, authority, err := tlsguard.NewCertificate()
		Expect(err).NotTo(HaveOccurred())
		key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
		Expect(err).NotTo(HaveOccurred())
		file := filepath.Join(GinkgoT().TempDir(), "server.pem")
		both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}),
			pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
		Expect(os.WriteFile(file, append([]byte("\uFEFF"), both...), 0o600)).To(Succeed())

		location, _ := testserver.Start(refimpl.Config{URLs: []string{"grpcs://127.0.0.1:0"}, CertFile: file,
			KeyFile: file})
		conn, err := tls.Dial("tcp", location.Host, trusting(authority))
		Expect(err).NotTo(HaveOccurred())
		Expect(conn.Close()).To(Succeed())
	})

	It("refuses a certificate without its key", func(ctx context.Context) {
		Expect(refimpl.Serve(ctx, refimpl.Config{URLs: []string{"https://127.0.0.1:0"}, CertFile: "a.pem"})).
			To(MatchError(ContainSubstring("key")))
	})
})

var _ = DescribeTableSubtree("Streamable HTTP over TLS", func(major int) {
	var (
		client   *http.Client
		endpoint string
		stop     func()
	)
	start := func(values limits.Values) {
		file := filepath.Join(GinkgoT().TempDir(), "ca.pem")
		location, stopServer := testserver.Start(refimpl.Config{URLs: []string{"https://127.0.0.1:0"}, Limits: values,
			WriteCA: file})
		authority, err := os.ReadFile(file)
		Expect(err).NotTo(HaveOccurred())
		transport := &http.Transport{TLSClientConfig: trusting(authority), ForceAttemptHTTP2: major == 2}
		DeferCleanup(transport.CloseIdleConnections)
		client, endpoint, stop = &http.Client{Transport: transport, Timeout: 20 * time.Second},
			location.String(), stopServer
	}
	try := func(method, body string) (*http.Response, error) {
		request, err := http.NewRequest(http.MethodPost, endpoint, strings.NewReader(body))
		Expect(err).NotTo(HaveOccurred())
		request.Header = http.Header{
			"Content-Type": {"application/json"}, "Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {method},
			"Mcp-Name": {"conform_echo"},
		}
		return client.Do(request)
	}
	post := func(method, body string) *http.Response {
		response, err := try(method, body)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(response.Body.Close)
		Expect(response.ProtoMajor).To(Equal(major))
		return response
	}
	echo := testserver.Call(1, "conform_echo", `{"a":1}`)
	beEchoed := HaveHTTPBody(ContainSubstring(`"structuredContent":{"a":1}`))

	It("holds the body size", func() {
		start(limits.Values{}.WithInt(limits.HTTPMaxBodyBytes, len(echo)))
		Expect(post("tools/call", echo)).To(beEchoed)
		Expect(post("tools/call", echo+" ")).To(HaveHTTPStatus(http.StatusRequestEntityTooLarge))
	})

	It("holds the head size", func() {
		start(limits.Values{}.WithInt(limits.HTTPMaxHeadBytes, 100))
		// A client of HTTP/2 that has already read the server's settings keeps to the limit by itself.
		response, err := try("tools/call", echo)
		if err != nil {
			Expect(err).To(MatchError(ContainSubstring("larger than peer's advertised limit")))
			return
		}
		DeferCleanup(response.Body.Close)
		Expect(response).To(HaveHTTPStatus(http.StatusRequestHeaderFieldsTooLarge))
	})

	It("loses no request when it retires connections", func() {
		start(limits.Values{}.WithInt(limits.TLSMaxRecordsPerKey, 64))
		for range 200 {
			Expect(post("tools/call", echo)).To(HaveHTTPBody(ContainSubstring(`"result"`)))
		}
	})

	It("ends a subscription at shutdown", func() {
		start(limits.Values{})
		response := post("subscriptions/listen", testserver.Listen)
		stop()
		Expect(io.ReadAll(response.Body)).To(ContainSubstring(`"result"`))
	})
}, Entry("on HTTP/1.1", 1), Entry("on HTTP/2", 2))
