package client_test

import "github.com/mcp-conform/mcp-conform/cases/internal/gate"

var survivalOnly = gate.Exemptions{
	{Why: "is about nothing but staying up", Cases: []string{"client/traffic/stays-up"}},
}

var controlSuffices = gate.Exemptions{
	{Why: "judges whatever traffic there is", Cases: []string{
		"client/traffic/*", "client/meta/version", "client/meta/client-info", "client/meta/key-syntax", "client/http/post",
		"client/http/accept", "client/http/content-type", "client/http/*version*",
		"client/http/method-and-name-headers", "client/sessions/id-sent", "client/http/url-as-given",
		"client/meta/trace-context"}},
	{Why: "judges only connecting", Cases: []string{
		"client/lifecycle/handshake", "client/era/modern-server", "client/era/fallback-on-http-refusal",
		"client/era/fallback-on-exit", "client/era/fallback-on-silence", "client/sessions/optional",
		"client/websocket/subprotocol", "client/proxy/opt-in"}},
	{Why: "asks only for control calls, and sends only ordinary results", Cases: []string{
		"client/results/any-order", "client/results/no-result-type", "client/cancellation/late-response"}},
	{Why: "demands only that something is not sent", Cases: []string{
		"client/lifecycle/initialize-not-cancelled", "client/lifecycle/no-responses", "client/sse/foreign-endpoint",
		"client/cancellation/only-in-progress", "client/host/answered-not-cancelled", "client/host/model-key",
		"client/host/large-integers", "client/negotiation/server-capabilities", "client/negotiation/extension-lacking"}},
	{Why: "demands only that the input is ignored, or not read to its end", Cases: []string{
		"client/http2/unknown-extensions", "client/http2/ping-flood", "client/http2/settings-flood",
		"client/http2/empty-data-flood", "client/http2/reset-flood", "client/stdio/stderr-flood", "client/limits/http.max_response_bytes/endless",
		"client/limits/sse.max_event_bytes/endless"}},
	{Why: "judges how the server's process is started and ended, which the control call needs too", Cases: []string{
		"client/stdio/output-closed", "client/stdio/restart", "client/stdio/closes-input-first",
		"client/stdio/children-ended", "client/stdio/environment", "client/limits/shutdown_grace/*",
		"client/host/servers-ended"}},
}
