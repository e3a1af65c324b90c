# Findings of mcp-conform that are known and accepted, each with its reason.
format: 1
known:
  - case: batches/huge
    reason: Any batch at a revision without batches ends the session, and the process exits with status 1.
  - case: ids/beyond-double-precision
    reason: The SDK reads a numeric id as a float64, so 2^53+1 comes back as 2^53.
  - case: ids/long-number
    reason: An id that overflows a float64 does not decode, which ends the session, and the process exits with status 1.
  - case: ids/wrong-type
    reason: The first line that does not decode as a JSON-RPC message ends the session, and the process exits with status 1.
  - case: jsonrpc/malformed-response-unanswered
    reason: The first line that does not decode as a JSON-RPC message ends the session, and the process exits with status 1.
  - case: jsonrpc/member-order-and-spacing
    reason: Spaces after the closing brace, which JSON allows, count as trailing data, and the process exits with status 1.
  - case: jsonrpc/response-unanswered
    reason: An error with a null or absent id, which JSON-RPC allows, ends the session, and the process exits with status 1.
  - case: jsonrpc/stray-response
    reason: The first line that does not decode as a JSON-RPC message ends the session, and the process exits with status 1.
  - case: limits/json_max_depth/over
    reason: A message over the limit of 1,000 levels or 16 MiB ends the session, and the process exits with status 1.
  - case: limits/json_max_depth/over-objects
    reason: A message over the limit of 1,000 levels or 16 MiB ends the session, and the process exits with status 1.
  - case: limits/stdio.max_line_bytes/over
    reason: A message over the limit of 1,000 levels or 16 MiB ends the session, and the process exits with status 1.
  - case: malformed/batch
    reason: A batch in a revision without batches ends the session, and the process exits with status 1.
  - case: malformed/byte-order-mark
    reason: The first line that does not decode as a JSON-RPC message ends the session, and the process exits with status 1.
  - case: malformed/cut-off
    reason: The first line that does not decode as a JSON-RPC message ends the session, and the process exits with status 1.
  - case: malformed/lax-json
    reason: The first line that does not decode as a JSON-RPC message ends the session, and the process exits with status 1.
  - case: malformed/no-method
    reason: The first line that does not decode as a JSON-RPC message ends the session, and the process exits with status 1.
  - case: malformed/not-an-object
    reason: The first line that does not decode as a JSON-RPC message ends the session, and the process exits with status 1.
  - case: malformed/not-json
    reason: The first line that does not decode as a JSON-RPC message ends the session, and the process exits with status 1.
  - case: malformed/trailing-data
    reason: The first line that does not decode as a JSON-RPC message ends the session, and the process exits with status 1.
  - case: malformed/unclosed-nesting
    reason: The first line that does not decode as a JSON-RPC message ends the session, and the process exits with status 1.
  - case: malformed/wrong-version
    reason: The first line that does not decode as a JSON-RPC message ends the session, and the process exits with status 1.
  - case: payload/truncated-message
    reason: The first line that does not decode as a JSON-RPC message ends the session, and the process exits with status 1.
  - case: roots/undeclared
    reason: A handler's request for sampling or roots is sent although the client declared neither.
  - case: sampling/undeclared
    reason: A handler's request for sampling or roots is sent although the client declared neither.
  - case: stdio/endless-line
    reason: A message over the limit of 1,000 levels or 16 MiB ends the session, and the process exits with status 1.
  - case: values/huge-numbers
    reason: An id that overflows a float64 does not decode, which ends the session, and the process exits with status 1.
