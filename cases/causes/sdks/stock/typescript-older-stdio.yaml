# Written by internal/sdkdata from an interop run. See docs/sdks.md.
sdk: TypeScript SDK 2.x
release: '@modelcontextprotocol/server 2.4.0'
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
    params/tools-call: error -32602
    params/tools-list: error -32603
    stdio/blank-lines: no response
    values/lone-surrogate: a result
  modern:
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
    params/prompts-get: error -32603
    params/prompts-list: error -32603
    params/resources-list: error -32603
    params/resources-read: error -32603
    params/tools-call: error -32602
    params/tools-list: error -32603
    stdio/blank-lines: no response
    values/lone-surrogate: a result
    values/long-numbers: a result
faults: {}
