# Written by internal/sdkdata from an interop run. See docs/sdks.md.
sdk: Go SDK
release: github.com/modelcontextprotocol/go-sdk v1.8.0
date: "2027-01-02"
transport: stdio
answers:
  legacy:
    ids/beyond-double-precision: a result under the id
    ids/null: no response
    ids/same-digits: a result
    ids/wrong-type: stops serving
    jsonrpc/case-of-member-names: error -32601
    jsonrpc/duplicate-members: a result
    jsonrpc/member-order-and-spacing: stops serving
    jsonrpc/request-without-id: no response
    jsonrpc/response-unanswered: stops serving
    jsonrpc/runtime-names-as-methods: error -32601
    jsonrpc/stray-response: stops serving
    jsonrpc/unknown-member: a result
    jsonrpc/unknown-method: error -32601
    malformed/bad-utf-8: a result
    malformed/batch: stops serving
    malformed/byte-order-mark: stops serving
    malformed/no-method: stops serving
    malformed/not-an-object: stops serving
    malformed/not-json: stops serving
    malformed/scalar-params: error -32602
    malformed/trailing-data: stops serving
    malformed/wrong-version: stops serving
    params/not-an-object: error -32602
    params/ping: a result
    params/prompts-get: error -32602
    params/prompts-list: a result
    params/resources-list: a result
    params/resources-read: error -32602
    params/tools-call: error -32602
    params/tools-list: a result
    stdio/blank-lines: no response
    values/lone-surrogate: a result
  modern:
    ids/beyond-double-precision: a result under the id
    ids/null: no response
    ids/same-digits: a result
    ids/wrong-type: stops serving
    jsonrpc/case-of-member-names: error -32601
    jsonrpc/duplicate-members: a result
    jsonrpc/malformed-response-unanswered: stops serving
    jsonrpc/member-order-and-spacing: stops serving
    jsonrpc/request-without-id: no response
    jsonrpc/response-unanswered: stops serving
    jsonrpc/runtime-names-as-methods: error -32601
    jsonrpc/stray-response: stops serving
    jsonrpc/unknown-member: a result
    jsonrpc/unknown-method: error -32601
    malformed/bad-utf-8: a result
    malformed/batch: a result
    malformed/byte-order-mark: stops serving
    malformed/no-method: stops serving
    malformed/not-an-object: stops serving
    malformed/not-json: stops serving
    malformed/scalar-params: error -32601
    malformed/trailing-data: stops serving
    malformed/wrong-version: stops serving
    params/not-an-object: error -32601
    params/prompts-get: error -32602
    params/prompts-list: a result
    params/resources-list: a result
    params/resources-read: error -32602
    params/tools-call: error -32602
    params/tools-list: a result
    stdio/blank-lines: no response
    values/lone-surrogate: a result
    values/long-numbers: a result
faults:
  batches/huge:
    - stops serving
  ids/beyond-double-precision:
    - a result under the id -_ | a result under the id _ (3 faults)
  ids/long-number:
    - stops serving
  ids/wrong-type:
    - stops serving
  jsonrpc/malformed-response-unanswered:
    - stops serving
  jsonrpc/member-order-and-spacing:
    - stops serving
  jsonrpc/response-unanswered:
    - stops serving
  jsonrpc/stray-response:
    - stops serving
  limits/json_max_depth/over:
    - stops serving
  limits/json_max_depth/over-objects:
    - stops serving
  limits/max_listen_subscriptions/over:
    - 'no bound found: all were acknowledged'
  limits/stdio.max_line_bytes/over:
    - stops serving
  logging/invalid-level:
    - a result
  malformed/batch:
    - stops serving
  malformed/byte-order-mark:
    - stops serving
  malformed/cut-off:
    - stops serving
  malformed/lax-json:
    - stops serving
  malformed/no-method:
    - stops serving
  malformed/not-an-object:
    - stops serving
  malformed/not-json:
    - stops serving
  malformed/trailing-data:
    - stops serving
  malformed/unclosed-nesting:
    - stops serving
  malformed/wrong-version:
    - stops serving
  payload/pipe-backpressure:
    - 'no bound found: it took all _ MB of requests while none of its output was read'
  payload/truncated-message:
    - stops serving
  prompts/missing-argument:
    - a result
  resources/not-found-legacy:
    - error -32602 (Resource not found)
  stdio/endless-line:
    - stops serving
