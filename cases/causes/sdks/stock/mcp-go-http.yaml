# Written by internal/sdkdata from an interop run. See docs/sdks.md.
sdk: mcp-go SDK
release: github.com/mark3labs/mcp-go v1.6.0
date: "2027-01-02"
transport: http
answers:
  legacy:
    headers/missing-media-types: HTTP 400
    http/empty-body: HTTP 400 with error -32700
    ids/beyond-double-precision: a result
    ids/null: HTTP 202
    ids/same-digits: a result
    ids/wrong-type: a result
    jsonrpc/case-of-member-names: error -32600
    jsonrpc/duplicate-members: error -32600
    jsonrpc/member-order-and-spacing: a result
    jsonrpc/request-without-id: HTTP 202
    jsonrpc/runtime-names-as-methods: error -32601
    jsonrpc/stray-response: HTTP 400
    jsonrpc/unknown-member: a result
    jsonrpc/unknown-method: error -32601
    malformed/bad-utf-8: a result
    malformed/batch: HTTP 400 with error -32700
    malformed/byte-order-mark: HTTP 400 with error -32700
    malformed/no-method: HTTP 202
    malformed/not-an-object: HTTP 400 with error -32700
    malformed/not-json: HTTP 400 with error -32700
    malformed/scalar-params: error -32600
    malformed/trailing-data: HTTP 400 with error -32700
    malformed/wrong-version: error -32600
    params/not-an-object: error -32600
    params/ping: a result
    params/prompts-get: error -32602
    params/prompts-list: a result
    params/resources-list: a result
    params/resources-read: error -32002
    params/tools-call: error -32602
    params/tools-list: a result
    values/lone-surrogate: a result
  modern:
    headers/missing-media-types: HTTP 400
    http/empty-body: HTTP 400 with error -32700
    ids/beyond-double-precision: a result
    ids/null: HTTP 202
    ids/same-digits: a result
    ids/wrong-type: a result
    jsonrpc/case-of-member-names: HTTP 400 with error -32600
    jsonrpc/duplicate-members: HTTP 400 with error -32600
    jsonrpc/member-order-and-spacing: a result
    jsonrpc/request-without-id: HTTP 202
    jsonrpc/runtime-names-as-methods: HTTP 404 with error -32601
    jsonrpc/stray-response: HTTP 400 with error -32600
    jsonrpc/unknown-member: a result
    jsonrpc/unknown-method: HTTP 404 with error -32601
    malformed/bad-utf-8: a result
    malformed/batch: HTTP 400 with error -32700
    malformed/byte-order-mark: HTTP 400 with error -32700
    malformed/no-method: HTTP 202
    malformed/not-an-object: HTTP 400 with error -32700
    malformed/not-json: HTTP 400 with error -32700
    malformed/scalar-params: HTTP 400 with error -32602
    malformed/trailing-data: HTTP 400 with error -32700
    malformed/wrong-version: HTTP 400 with error -32600
    params/not-an-object: HTTP 400 with error -32602
    params/prompts-get: HTTP 400 with error -32020
    params/prompts-list: a result
    params/resources-list: a result
    params/resources-read: HTTP 400 with error -32020
    params/tools-call: HTTP 400 with error -32020
    params/tools-list: a result
    values/lone-surrogate: a result
    values/long-numbers: a result
faults:
  headers/invalid-characters:
    - 'HTTP 400 with error -32602 (tool ''mcp-conform/no-such-thing-é'' not found: tool not found)'
  http/foreign-origin:
    - a result (3 faults)
  limits/http.max_connections/over:
    - 'no bound found: all were served'
  limits/max_listen_subscriptions/over:
    - 'no bound found: all were acknowledged'
  logging/invalid-level:
    - a result
  malformed/no-method:
    - HTTP 202 (2 faults)
  prompts/missing-argument:
    - a result
  resources/not-found-names-uri:
    - error.data.uri is absent
  sessions/ended:
    - a result
  sessions/flood:
    - 'no bound found: all were opened and the oldest was still alive; an expiry longer than this case cannot be seen'
  sessions/missing-id:
    - HTTP 404 (Invalid session ID)
