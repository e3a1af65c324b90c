# Written by internal/sdkdata from an interop run. See docs/sdks.md.
sdk: Go SDK
release: github.com/modelcontextprotocol/go-sdk v1.2.0
date: "2027-01-02"
transport: http
answers:
  legacy:
    headers/missing-media-types: a result
    http/empty-body: HTTP 400
    ids/beyond-double-precision: a result under the id
    ids/null: HTTP 400
    ids/same-digits: a result
    ids/wrong-type: a result under the id
    jsonrpc/case-of-member-names: a result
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
    malformed/scalar-params: error 0
    malformed/trailing-data: HTTP 400
    malformed/wrong-version: HTTP 400
    params/not-an-object: error 0
    params/ping: a result
    params/prompts-get: error -32602
    params/prompts-list: a result
    params/resources-list: a result
    params/resources-read: error -32002
    params/tools-call: error -32602
    params/tools-list: a result
    values/lone-surrogate: a result
    values/long-numbers: a result
faults: {}
