package client_test

var _ = register(
	mutant{Case: "meta/key-syntax", Fault: "has a space in one", Says: `the key "trace id"`,
		Out: replace(`"_meta":\{`, `$0"trace id":1,`)},
	mutant{Case: "meta/key-syntax", Fault: "names an extension with no prefix", Says: `is named "ui"`,
		Out: replace(`clientCapabilities":\{\}`, `clientCapabilities":{"extensions":{"ui":{}}}`)},
	mutant{Case: "meta/version", Fault: "has another for calls", Says: "2099-01-01",
		Out: when("tools/call", replace("2026-07-28", "2099-01-01"))},
	mutant{Case: "meta/client-info", Fault: "omits it", Says: "had no clientInfo", Warns: true,
		Out: replace(`io.modelcontextprotocol/clientInfo`, "com.example/client")},
	mutant{Case: "meta/reserved-keys", Fault: "lets the caller win", Says: "the caller's value went", Warns: true,
		Commands: replace(`io.modelcontextprotocol/protocolVersion`, "com.example/version"),
		Out:      when("com.example/version", replace("2026-07-28", "2099-01-01"))},
)

var _ = register(
	mutant{Case: "meta/trace-context", Fault: "writes its ids in capitals", Says: "traceparent is", Out: replace("4bf92f", "4BF92F")},
	mutant{Case: "meta/trace-context", Fault: "decodes the baggage", Says: "baggage is", Out: replace("a%20b", "a b")},
)
