# Findings of mcp-conform that are known and accepted, each with its reason.
format: 1
known:
  - case: limits/stdio.max_line_bytes/over
    reason: Past the 10 MiB read buffer the transport closes, so the server stops answering or exits with status 0.
  - case: stdio/endless-line
    reason: Past the 10 MiB read buffer the transport closes, so the server stops answering or exits with status 0.
