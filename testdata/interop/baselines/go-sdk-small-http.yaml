# Findings of mcp-conform that are known and accepted, each with its reason.
format: 1
known:
  - case: headers/invalid-characters
    reason: Raw non-ASCII bytes in Mcp-Name reach the tool lookup (-32602), where the header should get -32020.
  - case: headers/name-in-base64
    reason: Mcp-Name in its Base64 form is compared with the body undecoded, so a correct request gets -32020.
  - case: http/foreign-origin
    reason: A request with a foreign Origin is served; the check is not on by default.
  - case: ids/beyond-double-precision
    reason: The SDK reads a numeric id as a float64, so 2^53+1 comes back as 2^53.
  - case: jsonrpc/unknown-method
    reason: In the legacy era an unknown method gets a plain-text HTTP 400, with no JSON-RPC error.
