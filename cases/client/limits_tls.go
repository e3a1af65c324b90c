package client

import (
	"bytes"
	"crypto/tls"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	. "github.com/mcp-conform/mcp-conform/harness/match"
)

const (
	mostChainBytes = 64 * kib
	// certificateAllowance is what tls.max_handshake_bytes gives a client beyond the row's value.
	certificateAllowance = mostChainBytes + 4*kib
	// mostCookieBytes leaves room for the rest of a second hello, whose extensions cannot pass 65,535 bytes.
	mostCookieBytes = 60_000
	// smallRecords stands in for a limit that no budget can reach.
	smallRecords = 32
)

func tlsLimitCases() []harness.Case {
	heavy := under(harness.HugeInput, overTLS(onTLSStacks))
	return slices.Concat(
		clientSize{
			Size: limit.Size{
				Row: limits.TLSMaxHandshakeBytes, Allowance: certificateAllowance, What: "a Certificate message",
				Needs: heavy, Floor: 2 * kib, Ceiling: 4 * mib,
				Fix: "bound a handshake message by the length in its header",
			},
			send: sendCertificateMessage,
		}.cases(),
		clientSize{
			Size: limit.Size{
				Row: limits.TLSMaxChain, What: "a certificate chain", Needs: heavy, Floor: 1, Ceiling: 256,
				Fix: "bound the certificates of a chain before verifying it",
			},
			send: func(t *harness.T, n int) delivery {
				return shakeHands(t, tlsWith(listen.Chain{Intermediates: n - 1}))
			},
			behaviour: expectAlert(badCertificate),
		}.cases(),
		clientSize{
			Size: limit.Size{
				Row: limits.TLSMaxCompatRecords, What: "a run of change_cipher_spec records", Needs: heavy, Floor: 1,
				Ceiling: harness.MaxRequests,
				Fix:     "count the records that are dropped during a handshake",
			},
			send: func(t *harness.T, n int) delivery {
				needTLS13(t)
				secure := tlsWith(listen.Chain{})
				secure.Rewrite = func(record []byte) []byte { return attacks.CompatCopies(record, n) }
				return shakeHands(t, secure)
			},
			behaviour: expectAlert(unexpectedMessage),
		}.cases(),
		clientSize{
			Size: limit.Size{
				Row: limits.TLSMaxCookieBytes, What: "a cookie in a HelloRetryRequest", Needs: heavy, Floor: 32,
				Ceiling: mostCookieBytes, Capped: true,
				Fix: "bound the cookie before keeping it, and answer illegal_parameter",
			},
			send:      sendCookie,
			behaviour: expectAlert(illegalParameter),
		}.cases(),
		[]harness.Case{
			{
				ID:    "limits/tls.max_handshake_bytes/hello",
				Title: "A ServerHello that declares too much is refused by its header",
				Rows:  rows{limits.TLSMaxHandshakeBytes},
				Fix:   "bound a handshake message by the length in its header, and answer decode_error",
				Needs: heavy,
				Run:   declareHugeHello,
			},
			{
				ID:    "limits/tls.max_chain/bytes",
				Title: "A chain of 64 KiB is taken, and a larger one refused",
				Rows:  rows{limits.TLSMaxChain},
				Fix:   "bound the bytes of a chain before verifying it",
				Needs: declaring(limits.TLSMaxChain, heavy),
				Run: func(t *harness.T) {
					t.Sent("one certificate of %s bytes", common.Comma(mostChainBytes))
					t.Require(shakeHands(t, tlsWith(listen.Chain{LeafBytes: mostChainBytes})).outcome).To(BeDelivered())
					t.Sent("one certificate of %s bytes", common.Comma(mostChainBytes+1))
					expectAlert(badCertificate)(t, shakeHands(t, tlsWith(listen.Chain{LeafBytes: mostChainBytes + 1})))
					t.Observe("the alert bad certificate")
				},
			},
			{
				ID:    "limits/tls.max_records_per_key/over",
				Title: "No key of the client protects more records than the limit",
				Rows:  rows{limits.TLSMaxRecordsPerKey},
				Fix:   "send a KeyUpdate, or move to a new connection, before the limit",
				Needs: declaring(limits.TLSMaxRecordsPerKey, under(harness.Flood, overTLS(onTLSStacks))),
				Run:   exhaustKey,
			},
		},
	)
}

func shakeHands(t *harness.T, secure *listen.TLS) delivery {
	s := t.Driver().UnconnectedOver(secure)
	p := delivered(callAndClose(s, nil))
	p.client, p.secure = s, secure
	return p
}

// The alerts: https://www.rfc-editor.org/rfc/rfc8446#section-6
const (
	unexpectedMessage tls.AlertError = 10
	badCertificate    tls.AlertError = 42
	illegalParameter  tls.AlertError = 47
	decodeError       tls.AlertError = 50
)

func alertName(alert tls.AlertError) string { return strings.TrimPrefix(alert.Error(), "tls: ") }

func expectAlert(alert tls.AlertError) func(*harness.T, delivery) {
	return func(t *harness.T, p delivery) {
		t.Require(p.outcome).To(HaveFailed(), "%s", p)
		p.client.Await(func() bool { return p.secure.Seen().Alerted })
		seen, wanted := p.secure.Seen(), alertName(alert)
		t.Require(seen.Alerted).To(BeTrue(), "the connection failed with no alert, where the row has %q", wanted)
		t.Require(seen.Alert).To(Equal(alert),
			"the client sent the alert %q, where the row has %q", alertName(seen.Alert), wanted)
	}
}

// sendCertificateMessage makes up the size with a stapled OCSP response where it can, lest the limit on a chain strike
// first. The layout: https://www.rfc-editor.org/rfc/rfc8446#section-4.4.2
func sendCertificateMessage(t *harness.T, n int) delivery {
	const statusRequest, aroundCertificate, aroundStaple, mostStapleBytes, plainLeafBytes = 5, 9, 8, 60 * kib, 32 * kib
	hello := needTLS13(t)
	leafBytes, stapleBytes := n-aroundCertificate, 0
	if slices.Contains(hello.Extensions, statusRequest) && leafBytes > mostChainBytes {
		stapleBytes = min(leafBytes-plainLeafBytes, mostStapleBytes)
		leafBytes -= aroundStaple + stapleBytes
	}
	authority := orPanic(listen.NewAuthority())
	certificate := orPanic(authority.Issue(listen.Chain{LeafBytes: leafBytes}))
	certificate.OCSPStaple = bytes.Repeat([]byte{0}, stapleBytes)
	return shakeHands(t, &listen.TLS{Authority: authority.PEM(),
		Certificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate, nil }})
}

// inPlaceOfHello returns a server that sends something for its ServerHello, and nothing after it.
func inPlaceOfHello(replace func(record []byte) []byte) *listen.TLS {
	secure := tlsWith(listen.Chain{})
	secure.Rewrite = func(record []byte) []byte {
		if attacks.IsServerHello(record) {
			return replace(record)
		}
		return nil
	}
	return secure
}

// sendCookie cannot finish the handshake, as crypto/tls knows nothing of the request.
// A second hello shows that it was taken.
func sendCookie(t *harness.T, n int) delivery {
	needTLS13(t)
	p := shakeHands(t, inPlaceOfHello(func(record []byte) []byte { return attacks.RetryRequest(record, n) }))
	if p.taken, p.summary = p.secure.Seen().Retried, "the client gave the handshake up"; p.taken {
		p.summary = "the client sent a second hello"
	}
	return p
}

func declareHugeHello(t *harness.T) {
	const row, mostDeclared = limits.TLSMaxHandshakeBytes, 1<<24 - 1
	size := mostDeclared
	declared := t.Limits().Has(row) && t.Limits().Int(row) < mostDeclared-certificateAllowance
	if declared {
		size = t.Limits().Int(row) + certificateAllowance + 1
	}
	needTLS13(t)
	t.Sent("the first record of a ServerHello that declares %s bytes, and no more", common.Comma(size))
	p := shakeHands(t, inPlaceOfHello(func(record []byte) []byte { return attacks.HugeHello(record, size) }))
	switch {
	case declared:
		expectAlert(decodeError)(t, p)
	case !p.outcome.Concluded() && !p.secure.Seen().Alerted:
		t.NoBound("the client waited for the rest")
	default:
		requireAlive(t)
	}
	t.Observe("the client gave the handshake up")
}

func exhaustKey(t *harness.T) {
	const row = limits.TLSMaxRecordsPerKey
	if t.Limits().Int(row) >= harness.MaxRequests && !t.ApplyLimits(limits.Values{}.WithInt(row, smallRecords)) {
		t.Skip("needs a declared limit below %s records, or a driver with the feature limits; see docs/clients.md",
			common.Comma(harness.MaxRequests))
	}
	declared, secure := t.Limits().Int(row), tlsWith(listen.Chain{})
	s := t.Driver().UnconnectedOver(secure)
	s.MustConnect(nil)
	t.Sent("answers to %s calls, one after another, where a key may protect %s records", common.Comma(declared+1),
		common.Comma(declared))
	for range declared + 1 {
		outcome := s.Call()
		t.Require(secure.Seen().MostRecords).To(BeNumerically("<=", declared),
			"more than %s records came under one key", common.Comma(declared))
		if !t.Prefer(outcome).To(BeDelivered()) {
			return
		}
	}
	t.Observe("every call got its result, and no key was used too long")
}
