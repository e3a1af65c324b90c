# Written by internal/sdkdata from an interop run. See docs/sdks.md.
sdk: TypeScript SDK 2.x
release: '@modelcontextprotocol/server 2.6.0'
date: "2027-01-02"
transport: http
answers:
  legacy:
    headers/missing-media-types: HTTP 415 with error -32000
    http/empty-body: HTTP 400 with error -32700
    ids/beyond-double-precision: HTTP 400 with error -32600
    ids/null: HTTP 400 with error -32600
    ids/same-digits: a result
    ids/wrong-type: HTTP 400 with error -32600
    jsonrpc/case-of-member-names: HTTP 400 with error -32600
    jsonrpc/duplicate-members: a result
    jsonrpc/member-order-and-spacing: a result
    jsonrpc/request-without-id: HTTP 202
    jsonrpc/runtime-names-as-methods: error -32601
    jsonrpc/stray-response: HTTP 400 with error -32600
    jsonrpc/unknown-member: HTTP 400 with error -32600
    jsonrpc/unknown-method: error -32601
    malformed/bad-utf-8: a result
    malformed/batch: a result
    malformed/byte-order-mark: a result
    malformed/no-method: HTTP 400 with error -32600
    malformed/not-an-object: HTTP 400 with error -32600
    malformed/not-json: HTTP 400 with error -32700
    malformed/scalar-params: HTTP 400 with error -32600
    malformed/trailing-data: HTTP 400 with error -32700
    malformed/wrong-version: HTTP 400 with error -32600
    params/not-an-object: HTTP 400 with error -32600
    params/ping: HTTP 400 with error -32600
    params/prompts-get: error -32602
    params/prompts-list: error -32602
    params/resources-list: error -32602
    params/resources-read: error -32602
    params/tools-call: error -32602
    params/tools-list: error -32602
    values/lone-surrogate: a result
  modern:
    headers/missing-media-types: HTTP 415 with error -32000
    http/empty-body: HTTP 400 with error -32700
    ids/beyond-double-precision: HTTP 400 with error -32600
    ids/null: HTTP 400 with error -32600
    ids/same-digits: a result
    ids/wrong-type: HTTP 400 with error -32600
    jsonrpc/case-of-member-names: HTTP 400 with error -32600
    jsonrpc/duplicate-members: a result
    jsonrpc/member-order-and-spacing: a result
    jsonrpc/request-without-id: HTTP 202
    jsonrpc/runtime-names-as-methods: HTTP 404 with error -32601
    jsonrpc/stray-response: HTTP 400 with error -32600
    jsonrpc/unknown-member: HTTP 400 with error -32600
    jsonrpc/unknown-method: HTTP 404 with error -32601
    malformed/bad-utf-8: a result
    malformed/batch: HTTP 400 with error -32600
    malformed/byte-order-mark: a result
    malformed/no-method: HTTP 400 with error -32600
    malformed/not-an-object: HTTP 400 with error -32600
    malformed/not-json: HTTP 400 with error -32700
    malformed/scalar-params: HTTP 400 with error -32600
    malformed/trailing-data: HTTP 400 with error -32700
    malformed/wrong-version: HTTP 400 with error -32600
    params/not-an-object: HTTP 400 with error -32600
    params/prompts-get: error -32602
    params/prompts-list: error -32602
    params/resources-list: error -32602
    params/resources-read: error -32602
    params/tools-call: error -32602
    params/tools-list: error -32602
    values/lone-surrogate: a result
    values/long-numbers: a result
faults:
  http/options-and-trace:
    - HTTP 500 with error -32603 (Internal server error); the fault is the client's, which calls for a _xx status
  limits/http.max_connections/over:
    - 'no bound found: all were served'
  limits/json_max_depth/over:
    - 'no bound found: it was served'
  limits/json_max_depth/over-objects:
    - 'no bound found: it was served'
  lists/prompts/invalid-cursor:
    - a result
  lists/resources/invalid-cursor:
    - a result
  lists/tools/invalid-cursor:
    - a result
  resources/not-found-legacy:
    - 'error -32602 (Resource not found: mcp-conform://no-such-thing)'
