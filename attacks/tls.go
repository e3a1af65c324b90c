package attacks

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"net"
	"slices"
	"time"
)

// The layout of records and handshake messages: https://www.rfc-editor.org/rfc/rfc8446#section-4
const (
	recordHeaderBytes  = 5
	messageHeaderBytes = 4
	recordBytes        = 1 << 14
	handshakeRecord    = 22
	paddingExtension   = 21
)

var compatRecord = []byte{20, 3, 3, 0, 1, 1}

// helloSink keeps what a TLS client writes first, and gives it no answer.
type helloSink struct {
	net.Conn
	written []byte
}

func (s *helloSink) Write(p []byte) (int, error) {
	s.written = slices.Clone(p)
	return 0, net.ErrClosed
}

// ClientHello returns the first message of crypto/tls under that configuration, without its record header.
// A padding extension (RFC 7685) brings the length that it declares to size, if it can be that small; the most is 65,535.
// The handshake cannot be finished.
func ClientHello(config *tls.Config, size int) ([]byte, error) {
	sink := &helloSink{}
	config = config.Clone()
	// A post-quantum key share alone would be larger than the sizes that a search starts from.
	config.CurvePreferences = []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384}
	if err := tls.Client(sink, config).Handshake(); !errors.Is(err, net.ErrClosed) {
		return nil, err
	}
	hello := sink.written[recordHeaderBytes:]
	const versionAndRandom, extensionHeaderBytes = 34, 4
	padding := size - (len(hello) - messageHeaderBytes) - extensionHeaderBytes
	if padding < 0 {
		return hello, nil
	}
	extensions := messageHeaderBytes + versionAndRandom
	extensions += 1 + int(hello[extensions])                           // the session id
	extensions += 2 + int(binary.BigEndian.Uint16(hello[extensions:])) // the cipher suites
	extensions += 1 + int(hello[extensions])                           // the compression methods
	hello = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(hello, paddingExtension), uint16(padding))
	hello = append(hello, make([]byte, padding)...)
	binary.BigEndian.PutUint16(hello[extensions:], uint16(len(hello)-extensions-2))
	return Redeclare(hello, size), nil
}

// Redeclare returns a handshake message that declares size bytes, with zeros added to make them up.
func Redeclare(message []byte, size int) []byte {
	changed := make([]byte, messageHeaderBytes+size)
	copy(changed, message)
	binary.BigEndian.PutUint32(changed, uint32(message[0])<<24|uint32(size))
	return changed
}

// HandshakeRecords returns a ClientHello in as many unencrypted records as it needs.
func HandshakeRecords(message []byte) []byte { return inRecords(tls.VersionTLS10, message) }

// inRecords takes the version of the records, which only a first ClientHello may give as 1.0.
func inRecords(version uint16, message []byte) (records []byte) {
	for part := range slices.Chunk(message, recordBytes) {
		records = append(binary.BigEndian.AppendUint16(append(records, handshakeRecord), version), vector(part)...)
	}
	return records
}

func vector(content []byte) []byte {
	return append(binary.BigEndian.AppendUint16(nil, uint16(len(content))), content...)
}

type compatRepeater struct {
	net.Conn
	further int
}

// RepeatCompatRecord returns a socket on which the one change_cipher_spec record of a TLS 1.3 client goes out count times.
func RepeatCompatRecord(socket net.Conn, count int) net.Conn {
	return &compatRepeater{socket, count - 1}
}

func (c *compatRepeater) Write(p []byte) (int, error) {
	if c.further == 0 || !bytes.HasPrefix(p, compatRecord) {
		return c.Conn.Write(p)
	}
	copies := bytes.Repeat(compatRecord, c.further)
	c.further = 0
	n, err := c.Conn.Write(append(copies, p...))
	return max(n-len(copies), 0), err
}

// Chain returns a client certificate with a chain of count certificates, each issued by the next and padded by that
// many bytes. No server trusts it.
func Chain(count, padding int) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	link := func(i int) *x509.Certificate {
		template := &x509.Certificate{SerialNumber: big.NewInt(int64(i + 1)),
			Subject:   pkix.Name{CommonName: fmt.Sprintf("mcp-conform %d", i)},
			NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: i > 0,
			BasicConstraintsValid: true}
		if padding > 0 {
			// RFC 5612 sets this enterprise number aside for examples.
			template.ExtraExtensions = []pkix.Extension{{Id: asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 32473, 1},
				Value: make([]byte, padding)}}
		}
		return template
	}
	chain := tls.Certificate{PrivateKey: key}
	for i := range count {
		der, err := x509.CreateCertificate(rand.Reader, link(i), link(min(i+1, count-1)), key.Public(), key)
		if err != nil {
			return tls.Certificate{}, err
		}
		chain.Certificate = append(chain.Certificate, der)
	}
	return chain, nil
}
