# Findings of mcp-conform that are known and accepted, each with its reason.
format: 1
known:
  - case: http/foreign-origin
    reason: A request with a foreign Origin is served; the check is not on by default.
  - case: ids/beyond-double-precision
    reason: The SDK reads a numeric id as a float64, so 2^53+1 comes back as 2^53.
  - case: jsonrpc/unknown-method
    reason: In the legacy era an unknown method gets a plain-text HTTP 400, with no JSON-RPC error.
  - case: roots/undeclared
    reason: A handler's request for sampling or roots is sent although the client declared neither.
  - case: sampling/undeclared
    reason: A handler's request for sampling or roots is sent although the client declared neither.
