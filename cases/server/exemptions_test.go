package server_test

import "github.com/mcp-conform/mcp-conform/cases/internal/gate"

var survivalOnly = gate.Exemptions{
	{Why: "is about nothing but staying up", Cases: []string{"traffic/stays-up", "call/crash"}},
	{Why: "the client is gone before any answer", Cases: []string{"http/hang-up"}},
	{Why: "a lenient server opens the stream and never answers", Cases: []string{"params/subscriptions-listen"}},
}

var controlSuffices = gate.Exemptions{
	{Why: "judges whatever traffic there is", Cases: []string{"traffic/*", "stdio/stdout-hygiene"}},
	{Why: "judges only discovery, or the answer to the control request", Cases: []string{
		"discover/*", "lifecycle/ping", "lifecycle/unknown-capabilities", "capabilities/*-declared",
		"capabilities/extension-ids", "logging/declared", "list-changed/declared", "skills/capability",
		"http/response-content-type", "grpc/status-after-result", "sessions/id-*", "sessions/flood",
		"payload/startup-time", "redirect/endpoint"}},
	{Why: "judges only the lists", Cases: []string{
		"lists/*/served", "lists/*/paging", "lists/descriptions", "stateless/same-lists", "results/type", "meta/key-names",
		"input-required/other-methods", "resources/uris", "tools/names", "tools/order", "tools/*-schemas",
		"tools/schema-keywords-kept", "tools/header-annotations", "payload/tool-*", "payload/descriptions",
		"payload/collection-limits", "payload/stable-tool-list", "portability/*", "definitions/*",
		"apps/tool-metadata"}},
	{Why: "judges only the challenge and the metadata, which are the discovery of authorization", Cases: []string{
		"auth/token-required", "auth/every-request", "auth/challenge*", "auth/metadata*", "auth/offline-access",
		"auth/issuer", "auth/dpop/metadata", "auth/dpop/challenge"}},
	{Why: "looks for what a server gives away or keeps, and one that does nothing else has neither", Cases: []string{
		"exposure/stack-trace", "exposure/cors-open", "exposure/second-endpoint", "exposure/bare-challenge",
		"growth/processes", "growth/descriptors", "growth/memory"}},
	{Why: "silence is the right answer", Cases: []string{
		"jsonrpc/unknown-notification", "jsonrpc/request-without-id", "jsonrpc/stray-response", "params/notifications",
		"jsonrpc/*response-unanswered", "http/notification-accepted", "lifecycle/no-early-requests"}},
	{Why: "demands only that the input is not served and does no harm", Cases: []string{
		"jsonrpc/case-of-member-names", "ids/null", "ids/wrong-type", "malformed/not-*", "malformed/cut-off",
		"malformed/byte-order-mark", "malformed/trailing-data", "malformed/lax-json", "malformed/bad-utf-8",
		"malformed/unclosed-nesting", "malformed/batch", "params/subscriptions-listen", "stdio/blank-lines",
		"stdio/endless-line", "http/hang-up", "http2/oversized-frame", "websocket/foreign-*", "websocket/invalid-upgrade",
		"websocket/unoffered-subprotocol", "auth/token-in-query", "auth/session-binding", "http/head",
		"http/options-and-trace", "jsonrpc/lookalike-members"}},
	{Why: "demands only what a made-up token gets, whose status auth/made-up-token judges", Cases: []string{
		"auth/forged-signature", "auth/unsigned-token", "auth/expired-token", "auth/wrong-*", "auth/no-audience"}},
	{Why: "demands only that control requests are served during or after the input", Cases: []string{
		"lifecycle/request-before-initialize", "lifecycle/discover-first", "lifecycle/malformed-initialize",
		"flood/requests", "flood/notifications", "flood/unfinished-heads", "cancellation/unknown-request",
		"cancellation/race", "streams/concurrent-requests", "payload/truncated-message", "websocket/ping-flood",
		"websocket/stalled-handshakes", "http2/settings-flood", "http2/ping-flood", "http2/empty-*-flood",
		"http2/*-reset", "fairness/session-flood",
		"isolation/second-*", "isolation/older-session"}},
	{Why: "sends the control request, in a legal framing", Cases: []string{
		"stdio/several-in-one-write", "headers/name-case", "limits/tls.*/at", "limits/grpc.max_concurrent_streams/at",
		"limits/grpc.max_frame_bytes/at", "limits/grpc.max_header_*/at", "limits/grpc.*_window_bytes/over",
		"http2/window-overrun"}},
	{Why: "judges how the process listens and ends, not what it serves", Cases: []string{
		"stdio/exits-*", "limits/shutdown_grace/*", "*/binds-loopback", "http/port-not-shared", "unix/long-path"}},
	{Why: "a layer that the control request needs (HTTP, HPACK, TLS, the token guard) refuses the input", Cases: []string{
		"http/not-http", "http/invalid-length", "http2/hpack-table-*", "limits/tls.max_chain/over-bytes",
		"limits/tls.max_compat_records/over-flood", "tls/oversized-handshake", "auth/websocket-expiry"}},
}

var referenceLacks = gate.Exemptions{
	{Why: "it has the tasks of 2025-11-25, lists none, and requires none", Cases: []string{"legacy-tasks/undeclared",
		"legacy-tasks/listed", "legacy-tasks/required"}},
	{Why: "it answers a plain request with JSON", Cases: []string{"http/stream-ends"}},
	{Why: "their rules are off by default", Cases: []string{"portability/required-names", "portability/schema-subset"}},
	{Why: "it offers no CORS", Cases: []string{"exposure/cors-preflight"}},
	{Why: "it demands neither DPoP nor a nonce", Cases: []string{"auth/dpop/nonce", "auth/dpop/required"}},
	{Why: "it has no icons", Cases: []string{"icons/well-formed"}},
	{Why: "it accepts no compression", Cases: []string{"websocket/compression-bomb"}},
}
