package tlsguard

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

func TestTLSGuard(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "tlsguard")
}

// compatSender adds records after the ClientHello, besides the one that crypto/tls sends.
type compatSender struct {
	net.Conn
	extra int
}

func (c *compatSender) Write(p []byte) (int, error) {
	_, err := c.Conn.Write(slices.Concat(p, bytes.Repeat(compatRecord, c.extra)))
	c.extra = 0
	return len(p), err
}

var _ = Describe("A guarded listener", func() {
	var (
		certificate tls.Certificate
		config      *tls.Config
		accepted    chan net.Conn
	)
	BeforeEach(func() {
		var authority []byte
		var err error
		certificate, authority, err = NewCertificate("example.test")
		Expect(err).NotTo(HaveOccurred())
		config = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "example.test"}
		Expect(config.RootCAs.AppendCertsFromPEM(authority)).To(BeTrue())
	})

	dialEcho := func(values limits.Values) net.Conn {
		inner, err := net.Listen("tcp", "127.0.0.1:0")
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(inner.Close)
		socket, err := net.Dial("tcp", inner.Addr().String())
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(socket.Close)
		Expect(socket.SetDeadline(time.Now().Add(20 * time.Second))).To(Succeed())
		conn, err := NewListener(inner, certificate, values).Accept()
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func() { _ = conn.Close() })
		accepted = make(chan net.Conn, 1)
		accepted <- conn
		go func() { _, _ = io.Copy(conn, conn) }()
		return socket
	}
	echo := func(client *tls.Conn) error {
		if _, err := client.Write([]byte{1}); err != nil {
			return err
		}
		_, err := client.Read(make([]byte, 1))
		return err
	}

	It("judges a hello by its declared length, across records", func() {
		near, far := net.Pipe()
		go func() { _ = tls.Client(near, config).Handshake() }()
		record := make([]byte, maxRecordBytes)
		n, err := far.Read(record)
		Expect(err).NotTo(HaveOccurred())
		Expect(far.Close()).To(Succeed())
		hello := record[recordHeaderBytes:n]

		replyWithin := func(limit int) []byte {
			socket := dialEcho(limits.Values{}.WithInt(limits.TLSMaxHandshakeBytes, limit))
			for part := range slices.Chunk(hello, 3) {
				_, _ = socket.Write(append([]byte{typeHandshake, 3, 1, 0, byte(len(part))}, part...))
			}
			reply := make([]byte, len(decodeErrorAlert))
			Expect(io.ReadFull(socket, reply)).Error().NotTo(HaveOccurred())
			return reply
		}
		Expect(replyWithin(len(hello) - messageHeaderBytes)[0]).To(BeEquivalentTo(typeHandshake))
		Expect(replyWithin(len(hello) - messageHeaderBytes - 1)).To(Equal(decodeErrorAlert))
	})

	It("counts compatibility records", func() {
		Expect(echo(tls.Client(&compatSender{dialEcho(limits.Values{}), 3}, config))).To(Succeed())
		Expect(echo(tls.Client(&compatSender{dialEcho(limits.Values{}), 4}, config))).
			To(MatchError(ContainSubstring("unexpected message")))
	})

	It("counts a client's certificates", func() {
		withChain := func(length int) error {
			chain := certificate
			chain.Certificate = slices.Repeat(certificate.Certificate, length)
			config.Certificates = []tls.Certificate{chain}
			return echo(tls.Client(dialEcho(limits.Values{}), config))
		}
		Expect(withChain(8)).To(Succeed())
		Expect(withChain(9)).To(MatchError(ContainSubstring("bad certificate")))
	})

	It("warns of the end of a key, then spends its last record on close_notify", func() {
		client := tls.Client(dialEcho(limits.Values{}.WithInt(limits.TLSMaxRecordsPerKey, 8)), config)
		retiring, cancel := UntilRetiring(context.Background(), (<-accepted).LocalAddr())
		defer cancel()
		for sent := 1; sent < 8; sent++ {
			Expect(echo(client)).To(Succeed())
			if sent == 5 {
				Expect(retiring.Done()).NotTo(BeClosed())
			}
		}
		Eventually(retiring.Done(), "10s").Should(BeClosed())
		Expect(echo(client)).To(MatchError(io.EOF))
	})
})
