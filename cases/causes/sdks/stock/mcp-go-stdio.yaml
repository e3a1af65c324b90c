# Written by internal/sdkdata from an interop run. See docs/sdks.md.
sdk: mcp-go SDK
release: github.com/mark3labs/mcp-go v1.6.0
date: "2027-01-02"
transport: stdio
answers:
  legacy:
    ids/beyond-double-precision: a result
    ids/null: no response
    ids/same-digits: a result
    ids/wrong-type: a result
    jsonrpc/case-of-member-names: error -32600
    jsonrpc/duplicate-members: error -32600
    jsonrpc/member-order-and-spacing: a result
    jsonrpc/request-without-id: no response
    jsonrpc/response-unanswered: error -32601
    jsonrpc/runtime-names-as-methods: error -32601
    jsonrpc/stray-response: error -32601
    jsonrpc/unknown-member: a result
    jsonrpc/unknown-method: error -32601
    malformed/bad-utf-8: a result
    malformed/batch: error -32700
    malformed/byte-order-mark: error -32700
    malformed/no-method: error -32601
    malformed/not-an-object: error -32700
    malformed/not-json: error -32700
    malformed/scalar-params: error -32600
    malformed/trailing-data: error -32700
    malformed/wrong-version: error -32600
    params/not-an-object: error -32600
    params/ping: a result
    params/prompts-get: error -32602
    params/prompts-list: a result
    params/resources-list: a result
    params/resources-read: error -32002
    params/tools-call: error -32602
    params/tools-list: a result
    stdio/blank-lines: error -32700
    values/lone-surrogate: a result
  modern:
    ids/beyond-double-precision: a result
    ids/null: no response
    ids/same-digits: a result
    ids/wrong-type: a result
    jsonrpc/case-of-member-names: error -32600
    jsonrpc/duplicate-members: error -32600
    jsonrpc/malformed-response-unanswered: no response
    jsonrpc/member-order-and-spacing: a result
    jsonrpc/request-without-id: no response
    jsonrpc/response-unanswered: error -32601
    jsonrpc/runtime-names-as-methods: error -32601
    jsonrpc/stray-response: error -32601
    jsonrpc/unknown-member: a result
    jsonrpc/unknown-method: error -32601
    malformed/bad-utf-8: a result
    malformed/batch: error -32700
    malformed/byte-order-mark: error -32700
    malformed/no-method: error -32601
    malformed/not-an-object: error -32700
    malformed/not-json: error -32700
    malformed/scalar-params: error -32601
    malformed/trailing-data: error -32700
    malformed/wrong-version: error -32600
    params/not-an-object: error -32601
    params/prompts-get: error -32602
    params/prompts-list: a result
    params/resources-list: a result
    params/resources-read: error -32602
    params/tools-call: error -32602
    params/tools-list: a result
    stdio/blank-lines: error -32700
    values/lone-surrogate: a result
    values/long-numbers: a result
faults:
  jsonrpc/response-unanswered:
    - error -32601 (Method not found)
  limits/max_listen_subscriptions/over:
    - 'no bound found: all were acknowledged'
  limits/stdio.max_line_bytes/over:
    - 'no bound found: it was served'
  logging/invalid-level:
    - a result
  payload/pipe-backpressure:
    - 'no bound found: it took all _ MB of requests while none of its output was read'
  prompts/missing-argument:
    - a result
  resources/not-found-names-uri:
    - error.data.uri is absent
  subscriptions/teardown-notice:
    - stops serving
  traffic/reserved-error-codes:
    - 'the error code -_: {"code":-_,"message":"handler not found for resource URI '''': resource not found"}'
