# Findings of mcp-conform that are known and accepted, each with its reason.
format: 1
known:
  - case: http/foreign-origin
    transport: http
    aftermath: healthy
    observed: served with HTTP 200
    reason: served with HTTP 200
  - case: jsonrpc/large-id
    transport: http
    revision: "2025-11-25"
    observed: saw fail
    reason: saw fail
  - case: jsonrpc/large-id
    transport: stdio
    revision: "2025-11-25"
    observed: saw fail
    reason: saw fail
  - case: limits/stdio.max_line_bytes/over
    transport: stdio
    revision: "2025-11-25"
    aftermath: exited
    observed: the process exited with status 0
    reason: the process exited with status 0
  - case: payload/tool-list
    transport: stdio
    revision: "2025-11-25"
    verdict: warn
    observed: saw warn
    reason: saw warn
