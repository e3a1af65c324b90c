# Written by internal/sdkdata from an interop run. See docs/sdks.md.
sdk: Go SDK
release: github.com/modelcontextprotocol/go-sdk v1.8.0
date: "2027-01-02"
transport: http
answers:
  legacy:
    headers/missing-media-types: HTTP 415
    http/empty-body: HTTP 400
    ids/beyond-double-precision: a result under the id
    ids/null: HTTP 400
    ids/same-digits: a result
    ids/wrong-type: a result under the id
    jsonrpc/case-of-member-names: HTTP 400
    jsonrpc/duplicate-members: a result
    jsonrpc/member-order-and-spacing: a result
    jsonrpc/request-without-id: HTTP 400
    jsonrpc/runtime-names-as-methods: HTTP 400
    jsonrpc/stray-response: HTTP 400
    jsonrpc/unknown-member: a result
    jsonrpc/unknown-method: HTTP 400
    malformed/bad-utf-8: a result
    malformed/batch: HTTP 400
    malformed/byte-order-mark: HTTP 400
    malformed/no-method: HTTP 202
    malformed/not-an-object: HTTP 400
    malformed/not-json: HTTP 400
    malformed/scalar-params: error -32602
    malformed/trailing-data: a result
    malformed/wrong-version: HTTP 400
    params/not-an-object: error -32602
    params/ping: a result
    params/prompts-get: error -32602
    params/prompts-list: a result
    params/resources-list: a result
    params/resources-read: error -32602
    params/tools-call: error -32602
    params/tools-list: a result
    values/lone-surrogate: a result
  modern:
    headers/missing-media-types: HTTP 415
    http/empty-body: HTTP 400
    ids/beyond-double-precision: a result under the id
    ids/null: HTTP 400
    ids/same-digits: a result
    ids/wrong-type: a result under the id
    jsonrpc/case-of-member-names: HTTP 404 with error -32601
    jsonrpc/duplicate-members: a result
    jsonrpc/member-order-and-spacing: a result
    jsonrpc/request-without-id: HTTP 400
    jsonrpc/runtime-names-as-methods: HTTP 404 with error -32601
    jsonrpc/stray-response: HTTP 400
    jsonrpc/unknown-member: a result
    jsonrpc/unknown-method: HTTP 404 with error -32601
    malformed/bad-utf-8: a result
    malformed/batch: HTTP 400
    malformed/byte-order-mark: HTTP 400
    malformed/no-method: HTTP 202
    malformed/not-an-object: HTTP 400
    malformed/not-json: HTTP 400
    malformed/scalar-params: HTTP 400 with error -32602
    malformed/trailing-data: a result
    malformed/wrong-version: HTTP 400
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
    - HTTP 400 with error -32602 (unknown tool "mcp-conform/no-such-thing-é")
  headers/name-in-base64:
    - 'HTTP 400 with error -32020 (header mismatch: Mcp-Name header value ''=?base_?***…)'
  http/foreign-origin:
    - a result (3 faults)
  ids/beyond-double-precision:
    - a result under the id -_ | a result under the id _ (3 faults)
  ids/wrong-type:
    - a result under the id _
  jsonrpc/unknown-method:
    - 'HTTP 400 (JSON RPC not handled: "mcp-conform/no-such-thing" unsupported)'
  limits/http.max_connections/over:
    - 'no bound found: all were served'
  limits/max_listen_subscriptions/over:
    - 'no bound found: all were acknowledged'
  logging/invalid-level:
    - a result
  prompts/missing-argument:
    - a result
  resources/not-found-legacy:
    - error -32602 (Resource not found)
