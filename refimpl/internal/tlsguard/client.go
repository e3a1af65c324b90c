package tlsguard

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"math"
	"net"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

const (
	// certificateAllowance is what a client accepts beyond tls.max_handshake_bytes, for a chain and its extensions.
	certificateAllowance = maxChainBytes + 4<<10

	maxProtocolNameBytes = 255
	maxProtocolListBytes = 1024
	maxSuitesOrGroups    = 16
)

// CheckClientOptions applies tls.client_options to a configuration, which may be nil.
func CheckClientOptions(config *tls.Config) error {
	if config == nil {
		return nil
	}
	total := 0
	for _, name := range config.NextProtos {
		if total += len(name); name == "" || len(name) > maxProtocolNameBytes || total > maxProtocolListBytes {
			return fmt.Errorf("ALPN names must have 1 to %d bytes each, and %d in all", maxProtocolNameBytes,
				maxProtocolListBytes)
		}
	}
	if len(config.CipherSuites) > maxSuitesOrGroups || len(config.CurvePreferences) > maxSuitesOrGroups {
		return fmt.Errorf("at most %d cipher suites and as many groups can be offered", maxSuitesOrGroups)
	}
	return nil
}

// Client shakes hands with host in TLS 1.3, offering versions of HTTP by their ALPN names.
// It closes socket if it fails.
func Client(
	ctx context.Context, socket net.Conn, base *tls.Config, host string, protocols []string, values limits.Values,
) (_ net.Conn, chosen string, _ error) {
	config := cmp.Or(base, new(tls.Config)).Clone()
	config.ServerName = cmp.Or(config.ServerName, host)
	config.MinVersion = tls.VersionTLS13
	config.DynamicRecordSizingDisabled = true
	others := slices.DeleteFunc(slices.Clone(config.NextProtos),
		func(name string) bool { return name == "h2" || name == "http/1.1" })
	config.NextProtos = slices.Concat(protocols, others)

	guard := &cookieGuard{recordGuard: newRecordGuard(socket, values), maxCookieBytes: values.Int(limits.TLSMaxCookieBytes)}
	guard.maxMessageBytes = min(guard.maxMessageBytes, math.MaxInt-certificateAllowance) + certificateAllowance
	verify := config.VerifyConnection
	config.VerifyConnection = func(state tls.ConnectionState) error {
		err := checkCertificateMessage(state, guard.maxMessageBytes, values)
		if err == nil && verify != nil {
			return verify(state)
		}
		return err
	}
	records := values.Amount(limits.TLSMaxRecordsPerKey)
	secured := &conn{Conn: tls.Client(guard, config), recordsLeft: records, reserve: records / 4}
	secured.retiring, secured.retire = context.WithCancel(context.Background())
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = socket.Close()
		return nil, "", err
	}
	return secured, secured.ConnectionState().NegotiatedProtocol, nil
}

// checkCertificateMessage works the length out from the contents, as crypto/tls shows no encrypted message.
// The layout: https://www.rfc-editor.org/rfc/rfc8446#section-4.4.2
func checkCertificateMessage(state tls.ConnectionState, maxBytes int, values limits.Values) error {
	const aroundList, aroundCertificate, aroundStaple, aroundTimestamps, aroundTimestamp = 4, 5, 8, 6, 2
	var chain [][]byte
	size := aroundList
	for _, certificate := range state.PeerCertificates {
		chain, size = append(chain, certificate.Raw), size+aroundCertificate+len(certificate.Raw)
	}
	if len(state.OCSPResponse) > 0 {
		size += aroundStaple + len(state.OCSPResponse)
	}
	if timestamps := state.SignedCertificateTimestamps; len(timestamps) > 0 {
		size += aroundTimestamps + aroundTimestamp*len(timestamps) + len(slices.Concat(timestamps...))
	}
	if size > maxBytes {
		return fmt.Errorf("the certificate message exceeds %s", limits.TLSMaxHandshakeBytes)
	}
	return chainCheck(values.Int(limits.TLSMaxChain))(chain, nil)
}

var illegalParameterAlert = []byte{21, 3, 3, 0, 2, 2, 47}

// cookieGuard withholds the end of the server's first hello from crypto/tls until its cookie has been measured.
type cookieGuard struct {
	*recordGuard
	maxCookieBytes int
	hello          []byte
	judged         bool
}

func (g *cookieGuard) Read(p []byte) (int, error) {
	inHeader := g.headerLeft
	if g.headerLeft+g.bodyLeft == 0 {
		inHeader = recordHeaderBytes
	}
	n, err := g.recordGuard.Read(p)
	if g.judged || g.recordType != typeHandshake {
		return n, err
	}
	g.hello = append(g.hello, p[min(inHeader, n):n]...)
	if len(g.hello) == 0 {
		return n, err
	}
	body, _, complete := cutVector(g.hello[1:], 3)
	if !complete {
		return n, err
	}
	g.judged, g.hello = true, nil
	if len(cookieIn(body)) > g.maxCookieBytes {
		_, _ = g.Write(illegalParameterAlert)
		return 0, fmt.Errorf("the server's cookie exceeds %s", limits.TLSMaxCookieBytes)
	}
	return n, err
}

// cookieIn reads a ServerHello, https://www.rfc-editor.org/rfc/rfc8446#section-4.1.3. crypto/tls refuses a malformed one.
func cookieIn(hello []byte) []byte {
	const versionAndRandom, suiteAndCompression, cookieExtension = 34, 3, 44
	skip := func(data []byte, n int) []byte { return data[min(n, len(data)):] }
	_, afterSession, _ := cutVector(skip(hello, versionAndRandom), 1)
	extensions, _, _ := cutVector(skip(afterSession, suiteAndCompression), 2)
	for len(extensions) >= 2 {
		content, rest, _ := cutVector(extensions[2:], 2)
		if binary.BigEndian.Uint16(extensions) == cookieExtension {
			return skip(content, 2)
		}
		extensions = rest
	}
	return nil
}

func cutVector(data []byte, lengthBytes int) (content, rest []byte, ok bool) {
	if len(data) < lengthBytes {
		return nil, nil, false
	}
	end := 0
	for _, b := range data[:lengthBytes] {
		end = end<<8 | int(b)
	}
	if end += lengthBytes; end > len(data) {
		return nil, nil, false
	}
	return data[lengthBytes:end], data[end:], true
}
