package causes

import (
	"strings"

	"github.com/mcp-conform/mcp-conform/reports"
)

// limited says what each row bounds.
var limited = map[string]string{
	"json_max_depth": "the nesting of JSON", "stdio.max_line_bytes": "the length of a line",
	"max_in_flight_requests": "requests at once", "page_size": "the size of a page",
	"http.max_body_bytes": "the size of a body", "http.max_head_bytes": "the size of a request head",
	"http.max_connections": "connections", "http.head_timeout": "the time for a request head",
	"http.max_response_bytes": "the size of a response", "http.max_redirect_hops": "redirects",
	"request_state_ttl": "the lifetime of request state", "max_filter_bytes": "the size of a subscription's filter",
	"max_resource_subscription_uris": "subscribed resources", "max_listen_subscriptions": "subscriptions",
	"max_progress_rate_per_s": "the rate of progress", "completion_max_values": "completion values",
	"rate_limits.log_messages": "the rate of log messages", "rate_limits.tool_calls": "a caller's rate of calls",
	"rate_limits.tool_calls_total": "the total rate of calls", "rate_limits.per_tool": "one tool's rate of calls",
	"rate_limits.max_callers": "the callers that are remembered", "max_lost_stream_retries": "retries of a lost stream",
	"request_timeout": "the wait for a response", "max_total_timeout": "the total time of a call",
	"max_auto_pages": "the pages of a list", "listen_ack_timeout": "the wait for an acknowledgement",
	"mrtr_max_rounds_client": "rounds of input", "sse.max_event_bytes": "the size of an event",
	"sse.max_id_bytes": "the size of an event id", "schema.max_depth": "the depth of a schema or value",
	"schema.max_subschemas": "subschemas", "schema.max_ref_hops": "chains of references",
	"schema.eval_budget": "the cost of a validation", "schema.max_pattern_bytes": "the length of a pattern",
	"schema.max_regex_states": "the cost of a pattern", "schema.max_errors": "the errors of one validation",
	"skills.max_files": "the files of a skill", "skills.max_bytes": "the size of a skill",
	"uri_template.max_template_bytes": "the length of a template", "uri_template.max_uri_bytes": "the length of a URI",
	"uri_template.max_expressions": "the expressions of a template", "unix_socket.max_connections": "connections",
	"websocket.max_message_bytes": "the size of a message", "websocket.max_frame_bytes": "the size of a frame",
	"websocket.max_connections": "connections", "websocket.max_in_flight_requests": "requests at once",
	"websocket.idle_timeout": "the time of a dead connection", "websocket.handshake_timeout": "the time for an upgrade",
	"grpc.max_message_bytes": "the size of a message", "grpc.typed_max_depth": "the nesting of a message",
	"grpc.typed_max_elements": "the elements of a message", "grpc.max_concurrent_streams": "streams at once",
	"grpc.max_frame_bytes": "the size of a frame", "grpc.max_header_list_bytes": "the size of a header list",
	"grpc.max_header_block_bytes": "the size of a header block", "grpc.remembered_resets": "remembered resets",
	"grpc.stream_window_bytes": "a stream's window", "grpc.connection_window_bytes": "a connection's window",
	"tls.max_handshake_bytes": "the size of a TLS handshake", "tls.max_chain": "certificate chains",
	"tls.max_compat_records": "TLS compatibility records", "tls.max_records_per_key": "the use of a TLS key",
	"tls.client_options": "TLS options", "tls.max_cookie_bytes": "the size of a TLS cookie",
	"icon.max_bytes": "the size of an icon", "icon.max_dimension": "the pixels of an icon",
	"icon.timeout": "the time for an icon", "auth.max_body_bytes": "the size of a token request",
	"auth.max_parameters": "parameters", "auth.max_parameter_bytes": "the length of a parameter",
	"auth.max_scopes": "scopes", "auth.max_state_bytes": "the length of a state", "auth.max_clients": "stored clients",
	"auth.max_codes": "stored codes", "auth.max_refresh_tokens": "stored refresh tokens",
	"auth.max_jti": "stored assertion ids",
}

// ofRow returns the cause of a finding of a case that tries a limit from below or from above.
func ofRow(result *reports.Result) (cause reports.Cause, known bool) {
	role, rest, isLimit := strings.Cut(result.Case, "limits/")
	row, variant, _ := strings.Cut(rest, "/")
	what := limited[row]
	cause = reports.Cause{Severity: medium, Layer: protocol, Fix: result.Fix}
	if role == "" && strings.HasPrefix(row, "http.") || strings.HasPrefix(row, "tls.") {
		cause.Layer = deployment
	}
	switch {
	case !isLimit || what == "":
		return cause, false
	case strings.HasPrefix(variant, "at"):
		cause.ID, cause.Title = "too-low", "The limit on "+what+" is below the declared one, so valid use is refused"
	case strings.HasPrefix(variant, "endless"):
		cause.ID, cause.Title = "checked-late", "Input is kept before "+what+" is checked, so a peer can use up memory"
	case !strings.HasPrefix(variant, "over"):
		return cause, false
	case result.Symptom == reports.NoBound:
		cause.ID, cause.Severity = "unbounded", low
		cause.Title = "No limit was found on " + what + ", so one peer can take more than its share"
	default:
		cause.ID, cause.Title = "unclean",
			"The limit on "+what+" is not enforced cleanly, so a peer beyond it is left guessing"
		if result.Verdict == reports.Warn {
			cause.ID, cause.Severity = "rough", low
		}
	}
	cause.ID = reports.CauseID(role, row, cause.ID)
	return cause, true
}
