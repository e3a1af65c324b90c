# Written by internal/sdkdata from an interop run. See docs/sdks.md.
sdk: TypeScript SDK 1.x
release: '@modelcontextprotocol/sdk 1.32.3'
date: "2027-01-03"
transport: http
answers:
  legacy:
    headers/missing-media-types: HTTP 415 with error -32000
    http/empty-body: HTTP 400 with error -32700
    ids/beyond-double-precision: HTTP 400 with error -32700
    ids/null: HTTP 400 with error -32700
    ids/same-digits: a result
    ids/wrong-type: HTTP 400 with error -32700
    jsonrpc/case-of-member-names: HTTP 400 with error -32700
    jsonrpc/duplicate-members: a result
    jsonrpc/member-order-and-spacing: a result
    jsonrpc/request-without-id: HTTP 202
    jsonrpc/runtime-names-as-methods: error -32601
    jsonrpc/stray-response: HTTP 400 with error -32700
    jsonrpc/unknown-member: HTTP 400 with error -32700
    jsonrpc/unknown-method: error -32601
    malformed/bad-utf-8: a result
    malformed/batch: a result
    malformed/byte-order-mark: a result
    malformed/no-method: HTTP 400 with error -32700
    malformed/not-an-object: HTTP 400 with error -32700
    malformed/not-json: HTTP 400
    malformed/scalar-params: HTTP 400 with error -32700
    malformed/trailing-data: HTTP 400
    malformed/wrong-version: HTTP 400 with error -32700
    params/not-an-object: HTTP 400 with error -32700
    params/ping: HTTP 400 with error -32700
    params/prompts-get: error -32603
    params/prompts-list: error -32603
    params/resources-list: error -32603
    params/resources-read: error -32603
    params/tools-call: error -32603
    params/tools-list: error -32603
    values/lone-surrogate: a result
    values/long-numbers: a result
faults:
  exposure/stack-trace:
    - the HTTP error body for a POST holds a Node.js stack trace
  http/foreign-origin:
    - a result (3 faults)
  limits/http.max_connections/over:
    - 'no bound found: all were served'
  lists/prompts/invalid-cursor:
    - a result
  lists/resources/invalid-cursor:
    - a result
  lists/tools/invalid-cursor:
    - a result
  logging/invalid-level:
    - 'error -32603 ([ { "code": "invalid_value", "values": [ "debug", "info", …)'
  payload/proxy-body:
    - the effective limit is _ bytes; beyond it comes HTTP 413 as an HTML page, which a client shows as markup or fails to parse
  resources/not-found-legacy:
    - 'error -32602 (MCP error -32602: Resource mcp-conform://no-such-thing not found)'
  tools/unknown:
    - 'a tool error: {"content":[{"type":"text","text":"MCP error -32602: Tool mcp-conform/no-such-thing not found"}],"isError":true}'
