package client

import (
	"bytes"
	"crypto/tls"
	"slices"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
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
	// tunedRecords stands in for a limit that no budget can reach.
	tunedRecords = 32
)

func tlsLimitCases() []harness.Case {
	heavy := under(harness.HugeInput, overTLS(onTLSStacks))
	return slices.Concat(
		sizeLimit{
			row: limits.TLSMaxHandshakeBytes, allowance: certificateAllowance, what: "a Certificate message", needs: heavy, floor: 2 * kib, ceiling: 4 * mib,
			fix:  "bound a handshake message by the length in its header",
			send: sendCertificateMessage,
		}.cases(),
		sizeLimit{
			row: limits.TLSMaxChain, what: "a certificate chain", needs: heavy, floor: 1, ceiling: 256,
			fix: "bound the certificates of a chain before verifying it",
			send: func(t *harness.T, n int) probe {
				return shakeHands(t, tlsWith(listen.Chain{Intermediates: n - 1}))
			},
			behaviour: expectAlert("bad certificate"),
		}.cases(),
		sizeLimit{
			row: limits.TLSMaxCompatRecords, what: "a run of change_cipher_spec records", needs: heavy, floor: 1, ceiling: harness.MaxRequests,
			fix: "count the records that are dropped during a handshake",
			send: func(t *harness.T, n int) probe {
				needTLS13(t)
				secure := tlsWith(listen.Chain{})
				secure.Rewrite = func(record []byte) []byte { return attacks.CompatCopies(record, n) }
				return shakeHands(t, secure)
			},
			behaviour: expectAlert("unexpected message"),
		}.cases(),
		sizeLimit{
			row: limits.TLSMaxCookieBytes, what: "a cookie in a HelloRetryRequest", needs: heavy, floor: 32, ceiling: mostCookieBytes, capped: true,
			fix:       "bound the cookie before keeping it, and answer illegal_parameter",
			send:      sendCookie,
			behaviour: expectAlert("illegal parameter"),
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
					t.Sent("one certificate of %s bytes", comma(mostChainBytes))
					t.Demand(shakeHands(t, tlsWith(listen.Chain{LeafBytes: mostChainBytes})).report).To(BeDelivered())
					t.Sent("one certificate of %s bytes", comma(mostChainBytes+1))
					expectAlert("bad certificate")(t, shakeHands(t, tlsWith(listen.Chain{LeafBytes: mostChainBytes + 1})))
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

func shakeHands(t *harness.T, secure *listen.TLS) probe {
	s := t.StageOver(secure)
	p := delivered(callAndClose(s, nil))
	p.stage, p.secure = s, secure
	return p
}

func expectAlert(alert string) func(*harness.T, probe) {
	return func(t *harness.T, p probe) {
		t.Demand(p.report).To(HaveFailed(), "%s", p)
		p.stage.Await(func() bool { return p.secure.Seen().Alert != "" })
		sent := p.secure.Seen().Alert
		t.Demand(sent).NotTo(BeEmpty(), "the connection failed with no alert, where the row has %q", alert)
		t.Demand(sent).To(Equal(alert), "the client sent the alert %q, where the row has %q", sent, alert)
	}
}

// sendCertificateMessage makes up the size with a stapled OCSP response where it can, lest the limit on a chain strike first.
// The layout: https://www.rfc-editor.org/rfc/rfc8446#section-4.4.2
func sendCertificateMessage(t *harness.T, n int) probe {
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
	return shakeHands(t, &listen.TLS{Authority: authority.PEM(), Certificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate, nil }})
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

// sendCookie cannot finish the handshake, as crypto/tls knows nothing of the request. A second hello shows that it was taken.
func sendCookie(t *harness.T, n int) probe {
	needTLS13(t)
	p := shakeHands(t, inPlaceOfHello(func(record []byte) []byte { return attacks.RetryRequest(record, n) }))
	if p.taken, p.outcome = p.secure.Seen().Retried, "the client gave the handshake up"; p.taken {
		p.outcome = "the client sent a second hello"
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
	t.Sent("the first record of a ServerHello that declares %s bytes, and no more", comma(size))
	p := shakeHands(t, inPlaceOfHello(func(record []byte) []byte { return attacks.HugeHello(record, size) }))
	switch {
	case declared:
		expectAlert("error decoding message")(t, p)
	case !p.report.Concluded() && p.secure.Seen().Alert == "":
		t.NoBound("the client waited for the rest")
	default:
		requireAlive(t)
	}
	t.Observe("the client gave the handshake up")
}

func exhaustKey(t *harness.T) {
	const row = limits.TLSMaxRecordsPerKey
	if t.Limits().Int(row) >= harness.MaxRequests && !t.Tune(limits.Values{}.WithInt(row, tunedRecords)) {
		t.Skip("needs a declared limit below %s records, or a driver with the feature limits; see docs/clients.md", comma(harness.MaxRequests))
	}
	limit, secure := t.Limits().Int(row), tlsWith(listen.Chain{})
	s := t.StageOver(secure)
	s.MustConnect(nil)
	t.Sent("answers to %s calls, one after another, where a key may protect %s records", comma(limit+1), comma(limit))
	for range limit + 1 {
		report := s.Call()
		t.Demand(secure.Seen().MostRecords).To(BeNumerically("<=", limit),
			"more than %s records came under one key", comma(limit))
		if !t.Prefer(report).To(BeDelivered()) {
			return
		}
	}
	t.Observe("every call got its result, and no key was used too long")
}
