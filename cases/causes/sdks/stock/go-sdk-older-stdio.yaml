# Written by internal/sdkdata from an interop run. See docs/sdks.md.
sdk: Go SDK
release: github.com/modelcontextprotocol/go-sdk v1.2.0
date: "2027-01-02"
transport: stdio
answers:
  legacy:
    ids/beyond-double-precision: a result under the id
    ids/null: no response
    ids/same-digits: a result
    ids/wrong-type: stops serving
    jsonrpc/case-of-member-names: a result
    jsonrpc/duplicate-members: a result
    jsonrpc/malformed-response-unanswered: stops serving
    jsonrpc/member-order-and-spacing: stops serving
    jsonrpc/request-without-id: no response
    jsonrpc/response-unanswered: stops serving
    jsonrpc/runtime-names-as-methods: error 0
    jsonrpc/stray-response: stops serving
    jsonrpc/unknown-member: a result
    jsonrpc/unknown-method: error 0
    malformed/bad-utf-8: a result
    malformed/batch: stops serving
    malformed/byte-order-mark: stops serving
    malformed/no-method: stops serving
    malformed/not-an-object: stops serving
    malformed/not-json: stops serving
    malformed/scalar-params: error 0
    malformed/trailing-data: stops serving
    malformed/wrong-version: stops serving
    params/not-an-object: error 0
    params/ping: a result
    params/prompts-get: error -32602
    params/prompts-list: a result
    params/resources-list: a result
    params/resources-read: error -32002
    params/tools-call: error -32602
    params/tools-list: a result
    stdio/blank-lines: no response
    values/lone-surrogate: a result
    values/long-numbers: a result
faults: {}
