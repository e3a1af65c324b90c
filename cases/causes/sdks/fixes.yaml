# The settings and releases that end a fault. The first entry that covers every result of a cause is its fix.
# The date is when the entry was checked against the source.

# Origin and Host
- sdks: [TypeScript SDK 1.x]
  cases: [http/foreign-origin]
  fault: a result
  advice: >-
    answer 403 in middleware if Origin is not on your list, since createMcpExpressApp() checks only Host; or give the
    transport enableDnsRebindingProtection: true and allowedOrigins
  source: https://github.com/modelcontextprotocol/typescript-sdk/blob/v1.x/src/server/webStandardStreamableHttp.ts
  date: 2027-01-02
- sdks: [TypeScript SDK 1.x]
  cases: [http/foreign-host]
  fault: a result
  advice: >-
    build the app with createMcpExpressApp() of SDK 1.24.0 or later, with allowedHosts unless its host is loopback, or
    put hostHeaderValidation() in front of your own (GHSA-w48q-cv73-mx4w)
  source: https://github.com/advisories/GHSA-w48q-cv73-mx4w
  date: 2027-01-02
- sdks: [TypeScript SDK 2.x]
  cases: [http/foreign-origin]
  fault: a result
  advice: >-
    put localhostOriginValidation() or originValidation() of @modelcontextprotocol/node in front of the handler
  source: https://github.com/modelcontextprotocol/typescript-sdk/tree/main/packages/middleware/node
  date: 2027-01-02
- sdks: [TypeScript SDK 2.x]
  cases: [http/foreign-host]
  fault: a result
  advice: >-
    put localhostHostValidation() or hostHeaderValidation() of @modelcontextprotocol/node in front of the handler
  source: https://github.com/modelcontextprotocol/typescript-sdk/tree/main/packages/middleware/node
  date: 2027-01-02
- sdks: [Python SDK]
  cases: [http/foreign-origin, http/foreign-host]
  fault: a result
  advice: >-
    pass transport_security=TransportSecuritySettings(allowed_hosts=[...], allowed_origins=[...]) to FastMCP, which
    checks by itself only if its host is loopback
  source: https://github.com/modelcontextprotocol/python-sdk/blob/v1.28.1/src/mcp/server/transport_security.py
  date: 2027-01-02
- sdks: [Go SDK]
  cases: [http/foreign-origin]
  fault: a result
  advice: >-
    wrap the handler in http.NewCrossOriginProtection().Handler(handler); SDK 1.4.1 checked by itself
    (CVE-2026-33252), but 1.8.0 does not
  source: https://pkg.go.dev/github.com/modelcontextprotocol/go-sdk@v1.8.0/mcp#StreamableHTTPOptions
  date: 2027-01-02
- sdks: [Go SDK]
  cases: [http/foreign-host]
  fault: a result
  advice: >-
    use SDK 1.4.0 or later, and leave StreamableHTTPOptions.DisableLocalhostProtection off (CVE-2026-34742)
  source: https://www.cve.org/CVERecord?id=CVE-2026-34742
  date: 2027-01-02
- sdks: [Go SDK]
  cases: [http/plain-text-post]
  fault: a result
  advice: >-
    use SDK 1.4.1 or later, which checks Content-Type (CVE-2026-33252)
  source: https://www.cve.org/CVERecord?id=CVE-2026-33252
  date: 2027-01-02
- sdks: [mcp-go SDK]
  cases: [http/foreign-origin]
  fault: a result
  advice: >-
    serve the StreamableHTTPServer through http.NewCrossOriginProtection().Handler(...) in place of its Start method
  source: https://pkg.go.dev/net/http#CrossOriginProtection
  date: 2027-01-02
- sdks: [mcp-go SDK]
  cases: [http/foreign-host]
  fault: a result
  advice: >-
    use a release that has server.WithAllowedHosts, such as 1.6.0, and leave WithDisableLocalhostProtection off
  source: https://pkg.go.dev/github.com/mark3labs/mcp-go@v1.6.0/server#WithDisableLocalhostProtection
  date: 2027-01-02

# Lines and bodies
- sdks: [TypeScript SDK 1.x]
  cases: [stdio/endless-line, limits/stdio.max_line_bytes/over]
  fault: stops serving
  advice: >-
    only the SDK can skip a long line; to move the limit, use new StdioServerTransport(process.stdin, process.stdout,
    { maxBufferSize })
  source: https://github.com/modelcontextprotocol/typescript-sdk/blob/v1.x/src/server/stdio.ts
  date: 2027-01-02
- sdks: [TypeScript SDK 2.x]
  cases: [stdio/endless-line, limits/stdio.max_line_bytes/over]
  fault: stops serving
  advice: >-
    only the SDK can skip a long line; to move the limit, use new StdioServerTransport(process.stdin, process.stdout,
    { maxBufferSize }), which serveStdio takes as its transport option
  source: https://github.com/modelcontextprotocol/typescript-sdk/tree/main/packages/server
  date: 2027-01-02
- sdks: [TypeScript SDK 1.x]
  cases: [stdio/endless-line, limits/stdio.max_line_bytes/over]
  fault: no bound found
  advice: >-
    SDK 1.30.0 and later hold a line to maxBufferSize, 10 MiB by default, but stop serving after a longer one
  source: https://github.com/modelcontextprotocol/typescript-sdk/blob/v1.x/src/shared/stdio.ts
  date: 2027-01-02
- sdks: [Go SDK]
  cases: [stdio/endless-line, limits/stdio.max_line_bytes/over]
  fault: stops serving
  advice: >-
    only the SDK can skip a long line; to move the limit, set MaxLineLength in mcp.StdioTransport
  source: https://pkg.go.dev/github.com/modelcontextprotocol/go-sdk@v1.8.0/mcp#StdioTransport
  date: 2027-01-02
- sdks: [TypeScript SDK 1.x]
  cases: [http/endless-body, limits/http.max_body_bytes/over*]
  fault: no bound found
  advice: >-
    use SDK 1.30.1 or later, whose transport has maxRequestBodySize (GHSA-f897-62hf-6gxq); if you pass it a parsed
    body, set the limit in your parser
  source: https://github.com/advisories/GHSA-f897-62hf-6gxq
  date: 2027-01-02
- sdks: [TypeScript SDK 1.x]
  cases: [batches/huge]
  fault: no bound found
  advice: >-
    use SDK 1.30.1 or later, which refuses a long batch over HTTP (GHSA-f897-62hf-6gxq)
  source: https://github.com/advisories/GHSA-f897-62hf-6gxq
  date: 2027-01-02
- sdks: [TypeScript SDK 1.x]
  cases: [payload/proxy-body]
  fault: the effective limit is _ bytes; beyond it comes HTTP 413 as an HTML page
  advice: >-
    if the page is Express's, give express.json() a limit, which is 100 kB in createMcpExpressApp(), and add an error
    handler that answers 413 with a JSON-RPC error; a proxy in front needs the same
  source: https://github.com/modelcontextprotocol/typescript-sdk/blob/v1.x/src/server/express.ts
  date: 2027-01-02
- sdks: [TypeScript SDK 2.x]
  cases: [http/endless-body, limits/http.max_body_bytes/over*]
  fault: no bound found
  advice: >-
    set maxRequestBodySize in createMcpHandler and toNodeHandler; if you pass a parsed body, set the limit in your
    parser
  source: https://github.com/modelcontextprotocol/typescript-sdk/tree/main/packages/server
  date: 2027-01-02
- sdks: [Go SDK]
  cases: [http/endless-body, limits/http.max_body_bytes/over*]
  fault: no bound found
  advice: >-
    use a release that has StreamableHTTPOptions.MaxRequestBodyBytes, such as 1.8.0, or wrap the handler in
    http.MaxBytesHandler
  source: https://pkg.go.dev/github.com/modelcontextprotocol/go-sdk@v1.8.0/mcp#StreamableHTTPOptions
  date: 2027-01-02
- sdks: [mcp-go SDK]
  cases: [http/endless-body, limits/http.max_body_bytes/over*]
  fault: no bound found
  advice: >-
    use a release that has server.WithMaxRequestBodyBytes, such as 1.6.0, and keep that above 0
  source: https://pkg.go.dev/github.com/mark3labs/mcp-go@v1.6.0/server#WithMaxRequestBodyBytes
  date: 2027-01-02

# Sessions
- sdks: [TypeScript SDK 1.x]
  cases: [sessions/flood]
  fault: no bound found
  advice: >-
    cap your map of transports and close() the idle ones, or do without sessions with sessionIdGenerator: undefined
    and a transport for each request
  source: https://github.com/modelcontextprotocol/typescript-sdk/blob/v1.x/src/server/streamableHttp.ts
  date: 2027-01-02
- sdks: [Python SDK]
  cases: [sessions/flood]
  fault: no bound found
  advice: >-
    pass stateless_http=True to FastMCP, or give StreamableHTTPSessionManager a session_idle_timeout, which FastMCP
    does not
  source: https://github.com/modelcontextprotocol/python-sdk/blob/v1.28.1/src/mcp/server/streamable_http_manager.py
  date: 2027-01-02
- sdks: [Go SDK]
  cases: [sessions/flood]
  fault: no bound found
  advice: >-
    set SessionTimeout or Stateless in StreamableHTTPOptions; by default a session never expires
  source: https://pkg.go.dev/github.com/modelcontextprotocol/go-sdk@v1.8.0/mcp#StreamableHTTPOptions
  date: 2027-01-02
- sdks: [mcp-go SDK]
  cases: [sessions/flood]
  fault: no bound found
  advice: >-
    pass server.WithSessionIdleTTL or server.WithStateLess(true); by default a session never expires
  source: https://pkg.go.dev/github.com/mark3labs/mcp-go@v1.6.0/server#WithSessionIdleTTL
  date: 2027-01-02
- sdks: [mcp-go SDK]
  cases: [sessions/ended]
  fault: a result
  advice: >-
    pass server.WithStateful(true); by default any well-formed session id is taken
  source: https://pkg.go.dev/github.com/mark3labs/mcp-go@v1.6.0/server#WithStateful
  date: 2027-01-02

# The HTTP server under the SDK
- sdks: [TypeScript SDK 1.x, TypeScript SDK 2.x]
  cases: [limits/http.max_connections/over]
  fault: no bound found
  advice: >-
    set maxConnections on the http.Server, or limit connections in a proxy
  source: https://nodejs.org/api/net.html#servermaxconnections
  date: 2027-01-02
- sdks: [TypeScript SDK 1.x, TypeScript SDK 2.x]
  cases: [limits/http.head_timeout/*]
  advice: >-
    set headersTimeout on the http.Server, and a connectionsCheckingInterval below it
  source: https://nodejs.org/api/http.html#serverheaderstimeout
  date: 2027-01-02
- sdks: [Python SDK]
  cases: [limits/http.max_connections/over]
  fault: no bound found
  advice: >-
    run streamable_http_app() under uvicorn with limit_concurrency, or limit connections in a proxy
  source: https://github.com/Kludex/uvicorn/blob/main/uvicorn/config.py
  date: 2027-01-02
- sdks: [Go SDK, mcp-go SDK]
  cases: [limits/http.max_connections/over]
  fault: no bound found
  advice: >-
    serve the handler on a netutil.LimitListener, or limit connections in a proxy
  source: https://pkg.go.dev/golang.org/x/net/netutil#LimitListener
  date: 2027-01-02
- sdks: [Go SDK, mcp-go SDK]
  cases: [limits/http.head_timeout/*]
  advice: >-
    serve the handler from an http.Server with a ReadHeaderTimeout
  source: https://pkg.go.dev/net/http#Server
  date: 2027-01-02
- sdks: [TypeScript SDK 1.x, TypeScript SDK 2.x]
  cases: [exposure/stack-trace]
  fault: the HTTP error body for a POST holds a Node.js stack trace
  advice: >-
    log the exception and answer with a short message; on Express, set NODE_ENV=production or add an error handler
  source: https://github.com/pillarjs/finalhandler/blob/master/index.js
  date: 2027-01-02

# Other advisories
- sdks: [TypeScript SDK 1.x]
  cases: [auth/wrong-audience]
  fault: a result
  advice: >-
    use SDK 1.32.0 or later, give requireBearerAuth an expectedResource, and have your verifier return the audience as
    resource (GHSA-rvq5-wwqv-78pq)
  source: https://github.com/advisories/GHSA-rvq5-wwqv-78pq
  date: 2027-01-02
- sdks: [TypeScript SDK 1.x]
  cases: [fairness/anonymous-legacy-tasks]
  advice: >-
    use SDK 1.32.0 or later (GHSA-22jm-h49p-29qw); a task store of your own must keep each task to its session
  source: https://github.com/advisories/GHSA-22jm-h49p-29qw
  date: 2027-01-02
- sdks: [TypeScript SDK 1.x]
  cases: [isolation/answers, isolation/older-session, isolation/second-request]
  advice: >-
    make a new McpServer and a new transport for each session, or for each request if there are no sessions; SDK
    1.26.0 and later refuse to share them (GHSA-345p-7cg4-v4c7)
  source: https://github.com/advisories/GHSA-345p-7cg4-v4c7
  date: 2027-01-02
- sdks: [TypeScript SDK 1.x]
  cases: [listed/template-time]
  advice: >-
    use SDK 1.25.2 or later, which ends the backtracking on a template such as {tags*} (GHSA-cqwc-fm46-7fff); if it is
    still slow, look at the template's handler
  source: https://github.com/advisories/GHSA-cqwc-fm46-7fff
  date: 2027-01-02
- sdks: [Go SDK]
  cases: [jsonrpc/case-of-member-names, jsonrpc/lookalike-members, params/lookalike-members]
  advice: >-
    use SDK 1.3.1 or later, which matches member names exactly (CVE-2026-27896)
  source: https://www.cve.org/CVERecord?id=CVE-2026-27896
  date: 2027-01-02
