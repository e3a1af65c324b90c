package client_test

import (
	"crypto/tls"
	"io"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
)

func withoutMember(name string) filter {
	return func(line string, _ func(string)) string {
		return edit(line, func(command object) { delete(command, name) })
	}
}

func trustsAnyone(variant string, on wire.Transport) mutant {
	return mutant{Case: "limits/tls.verified/" + variant, Fault: "trusts anyone", Says: "sent data", On: on,
		Commands: withoutMember("ca"),
		Client:   func(options *client.Options) { options.TLS = &tls.Config{InsecureSkipVerify: true} }}
}

var _ = register(slices.Concat(
	sending("77,632", "77,633", offByOneOn(limits.TLSMaxHandshakeBytes, "", wire.HTTP, 8000, gotError, gotTheResult)),
	offByOneOn(limits.TLSMaxChain, "", wire.WebSocket, 4, gotError, gotTheResult),
	offByOneOn(limits.TLSMaxCompatRecords, "", wire.GRPC, 3, gotError, gotTheResult),
	offByOneOn(limits.TLSMaxCookieBytes, "", wire.WebSocket, 1000, "gave the handshake up", "sent a second hello"),
	[]mutant{
		trustsAnyone("by-default", wire.HTTP),
		trustsAnyone("other-authority", wire.GRPC),
		trustsAnyone("other-name", wire.WebSocket),
		trustsAnyone("expired", wire.GRPCTyped),
		{Case: "limits/tls.max_cookie_bytes/over", Fault: "sends another alert", Says: `"handshake failure"`,
			Declare: declaring(limits.TLSMaxCookieBytes, 1000),
			Client:  tapped(untouched, swapping("\x00\x02\x02\x2f", "\x00\x02\x02\x28"))},
		{Case: "limits/tls.max_handshake_bytes/hello", Fault: "leaves it to crypto/tls", Says: `"internal error"`,
			Declare: declaring(limits.TLSMaxHandshakeBytes, 8000),
			Limits:  applying(limits.TLSMaxHandshakeBytes, 8001)},
		{Case: "limits/tls.max_chain/bytes", Fault: "stops at 60,000 bytes", Says: gotError, Sent: "65,536 bytes",
			On: wire.WebSocket, Declare: declaring(limits.TLSMaxChain, 8),
			Client: tapped(func(to io.Writer, from io.Reader) { untouched(to, io.LimitReader(from, 60_000)) }, untouched)},
		{Case: "limits/tls.max_records_per_key/over", Fault: "keeps its key", Says: "more than 20 records",
			Declare: declaring(limits.TLSMaxRecordsPerKey, 20),
			Limits:  applying(limits.TLSMaxRecordsPerKey, 1000)},
		{Case: "limits/tls.client_options/at", Fault: "counts a byte too many", Says: gotError,
			Sent: "1,024 bytes of ALPN", Warns: true, Commands: replace(`"alpn":\[`, `"alpn":["z",`)},
		{Case: "limits/tls.client_options/over", Fault: "drops what it cannot offer", Says: "began a handshake",
			Warns: true, Commands: withoutMember("tls")},
	},
)...)
