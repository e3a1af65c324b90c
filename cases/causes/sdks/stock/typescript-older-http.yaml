# Written by internal/sdkdata from an interop run. See docs/sdks.md.
sdk: TypeScript SDK 2.x
release: '@modelcontextprotocol/server 2.4.0'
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
    params/prompts-get: error -32603
    params/prompts-list: error -32603
    params/resources-list: error -32603
    params/resources-read: error -32603
    params/tools-call: error -32602
    params/tools-list: error -32603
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
    params/prompts-get: error -32603
    params/prompts-list: error -32603
    params/resources-list: error -32603
    params/resources-read: error -32603
    params/tools-call: error -32602
    params/tools-list: error -32603
    values/lone-surrogate: a result
    values/long-numbers: a result
faults: {}
