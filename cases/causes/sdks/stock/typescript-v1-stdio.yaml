# Written by internal/sdkdata from an interop run. See docs/sdks.md.
sdk: TypeScript SDK 1.x
release: '@modelcontextprotocol/sdk 1.32.3'
date: "2027-01-02"
transport: stdio
answers:
  legacy:
    ids/beyond-double-precision: no response
    ids/null: no response
    ids/same-digits: a result
    ids/wrong-type: no response
    jsonrpc/case-of-member-names: no response
    jsonrpc/duplicate-members: a result
    jsonrpc/malformed-response-unanswered: no response
    jsonrpc/member-order-and-spacing: a result
    jsonrpc/request-without-id: no response
    jsonrpc/response-unanswered: no response
    jsonrpc/runtime-names-as-methods: error -32601
    jsonrpc/stray-response: no response
    jsonrpc/unknown-member: no response
    jsonrpc/unknown-method: error -32601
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
    params/ping: no response
    params/prompts-get: error -32603
    params/prompts-list: error -32603
    params/resources-list: error -32603
    params/resources-read: error -32603
    params/tools-call: error -32603
    params/tools-list: error -32603
    stdio/blank-lines: no response
    values/lone-surrogate: a result
    values/long-numbers: a result
faults:
  ids/beyond-double-precision:
    - no response | no response; the next request was answered (3 faults)
  ids/long-number:
    - no response; the next request was answered
  jsonrpc/unknown-member:
    - no response; the next request was answered
  limits/json_max_depth/over:
    - 'no bound found: it was served'
  limits/json_max_depth/over-objects:
    - 'no bound found: it was served'
  limits/stdio.max_line_bytes/over:
    - stops serving
  lists/prompts/invalid-cursor:
    - a result
  lists/resources/invalid-cursor:
    - a result
  lists/tools/invalid-cursor:
    - a result
  logging/invalid-level:
    - 'error -32603 ([ { "code": "invalid_value", "values": [ "debug", "info", …)'
  malformed/no-method:
    - no response | no response; the next request was answered (3 faults)
  malformed/scalar-params:
    - no response | no response; the next request was answered (2 faults)
  malformed/wrong-version:
    - no response | no response; the next request was answered (4 faults)
  params/not-an-object:
    - no response | no response; the next request was answered (2 faults)
  params/ping:
    - no response | no response; the next request was answered (3 faults)
  payload/pipe-backpressure:
    - 'no bound found: it took all _ MB of requests while none of its output was read'
  resources/not-found-legacy:
    - 'error -32602 (MCP error -32602: Resource mcp-conform://no-such-thing not found)'
  stdio/endless-line:
    - stops serving
  tools/unknown:
    - 'a tool error: {"content":[{"type":"text","text":"MCP error -32602: Tool mcp-conform/no-such-thing not found"}],"isError":true}'
