# Written by internal/sdkdata from an interop run. See docs/sdks.md.
sdk: Python SDK
release: mcp 1.28.1
date: "2027-01-02"
transport: http
answers:
  legacy:
    headers/missing-media-types: HTTP 400
    http/empty-body: HTTP 400 with error -32700
    ids/beyond-double-precision: a result
    ids/null: HTTP 202
    ids/same-digits: a result under the id
    ids/wrong-type: HTTP 202
    jsonrpc/case-of-member-names: error -32602
    jsonrpc/duplicate-members: a result
    jsonrpc/member-order-and-spacing: a result
    jsonrpc/request-without-id: HTTP 202
    jsonrpc/runtime-names-as-methods: error -32602
    jsonrpc/stray-response: HTTP 400 with error -32602
    jsonrpc/unknown-member: a result
    jsonrpc/unknown-method: error -32602
    malformed/bad-utf-8: HTTP 500 with error -32603
    malformed/batch: HTTP 400 with error -32602
    malformed/byte-order-mark: a result
    malformed/no-method: HTTP 400 with error -32602
    malformed/not-an-object: HTTP 400 with error -32602
    malformed/not-json: HTTP 400 with error -32700
    malformed/scalar-params: HTTP 400 with error -32602
    malformed/trailing-data: HTTP 400 with error -32700
    malformed/wrong-version: HTTP 400 with error -32602
    params/not-an-object: HTTP 400 with error -32602
    params/ping: a result
    params/prompts-get: error -32602
    params/prompts-list: a result
    params/resources-list: a result
    params/resources-read: error -32602
    params/tools-call: error -32602
    params/tools-list: a result
    values/lone-surrogate: a result
    values/long-numbers: HTTP 500 with error -32603
faults:
  http/endless-body:
    - 'no bound found: it was all taken, and served once it ended'
  ids/long-number:
    - HTTP 500 with error -32603 (Error handling POST request) under the id "server-error"; the fault is the client's, which calls for a _xx status
  ids/same-digits:
    - a result under the id "_"
  jsonrpc/unknown-method:
    - error -32602 (Invalid request parameters)
  limits/http.max_body_bytes/over:
    - 'no bound found: it was served'
  limits/http.max_connections/over:
    - 'no bound found: all were served'
  lists/prompts/invalid-cursor:
    - a result
  lists/resources/invalid-cursor:
    - a result
  lists/tools/invalid-cursor:
    - a result
  malformed/bad-utf-8:
    - HTTP 500 with error -32603 (Error handling POST request) under the id "server-error"; the fault is the client's, which calls for a _xx status (4 faults)
  prompts/missing-argument:
    - 'error 0 (Missing required arguments: {''guest''})'
  prompts/unknown:
    - 'error 0 (Unknown prompt: mcp-conform/no-such-thing)'
  resources/not-found-legacy:
    - 'error 0 (Unknown resource: mcp-conform://no-such-thing)'
  sessions/flood:
    - 'no bound found: all were opened and the oldest was still alive; an expiry longer than this case cannot be seen'
  sessions/overlapping-ids:
    - an open event stream with no response within _
  tools/unknown:
    - 'a tool error: {"content":[{"type":"text","text":"Unknown tool: mcp-conform/no-such-thing"}],"isError":true}'
  values/long-numbers:
    - HTTP 500 with error -32603 (Error handling POST request) under the id "server-error"; the fault is the client's, which calls for a _xx status
