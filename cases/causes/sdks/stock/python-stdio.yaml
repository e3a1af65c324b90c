# Written by internal/sdkdata from an interop run. See docs/sdks.md.
sdk: Python SDK
release: mcp 1.28.1
date: "2027-01-02"
transport: stdio
answers:
  legacy:
    ids/beyond-double-precision: a result
    ids/null: no response
    ids/same-digits: a result
    ids/wrong-type: no response
    jsonrpc/case-of-member-names: error -32602
    jsonrpc/duplicate-members: a result
    jsonrpc/malformed-response-unanswered: no response
    jsonrpc/member-order-and-spacing: a result
    jsonrpc/request-without-id: no response
    jsonrpc/response-unanswered: no response
    jsonrpc/runtime-names-as-methods: error -32602
    jsonrpc/stray-response: no response
    jsonrpc/unknown-member: a result
    jsonrpc/unknown-method: error -32602
    malformed/bad-utf-8: a result
    malformed/batch: no response
    malformed/byte-order-mark: no response
    malformed/no-method: no response
    malformed/not-an-object: no response
    malformed/not-json: no response
    malformed/scalar-params: no response
    malformed/trailing-data: no response
    malformed/wrong-version: no response
    params/not-an-object: no response
    params/ping: a result
    params/prompts-get: error -32602
    params/prompts-list: a result
    params/resources-list: a result
    params/resources-read: error -32602
    params/tools-call: error -32602
    params/tools-list: a result
    stdio/blank-lines: no response
    values/lone-surrogate: no response
    values/long-numbers: no response
faults:
  ids/long-number:
    - no response; the next request was answered
  jsonrpc/unknown-method:
    - error -32602 (Invalid request parameters)
  limits/json_max_depth/over:
    - no response; the next request was answered
  limits/json_max_depth/over-objects:
    - no response; the next request was answered
  limits/stdio.max_line_bytes/over:
    - 'no bound found: it was served'
  lists/prompts/invalid-cursor:
    - a result
  lists/resources/invalid-cursor:
    - a result
  lists/tools/invalid-cursor:
    - a result
  malformed/no-method:
    - no response | no response; the next request was answered (3 faults)
  malformed/scalar-params:
    - no response | no response; the next request was answered (2 faults)
  malformed/wrong-version:
    - no response | no response; the next request was answered (4 faults)
  params/not-an-object:
    - no response; the next request was answered
  payload/pipe-backpressure:
    - 'no bound found: it took all _ MB of requests while none of its output was read'
  prompts/missing-argument:
    - 'error 0 (Missing required arguments: {''guest''})'
  prompts/unknown:
    - 'error 0 (Unknown prompt: mcp-conform/no-such-thing)'
  resources/not-found-legacy:
    - 'error 0 (Unknown resource: mcp-conform://no-such-thing)'
  tools/unknown:
    - 'a tool error: {"content":[{"type":"text","text":"Unknown tool: mcp-conform/no-such-thing"}],"isError":true}'
  traffic/undeclared-logs:
    - a log message came, and the capability logging is not declared
  values/lone-surrogate:
    - no response | no response; the next request was answered (3 faults)
  values/long-numbers:
    - no response; the next request was answered
