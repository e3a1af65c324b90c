# Findings of mcp-conform that are known and accepted, each with its reason.
format: 1
known:
  - case: client/http/version-header
    aftermath: healthy
    observed:
      - 'in notifications/initialized, the header is missing'
      - 'in GET, the header is missing'
      - 'in prompts/list, the header is missing'
      - 'in tools/list, the header is missing'
      - 'in resources/list, the header is missing'
      - 'in tools/call, the header is missing'
    reason: No request after initialize has the MCP-Protocol-Version header.
  - case: client/sessions/expired
    aftermath: healthy
    observed: 'the client did not initialize, and used the old session id again'
    reason: A 404 fails the call, and the next call goes out with the same session id and no initialize.
  - case: client/stdio/stderr-flood
    aftermath: healthy
    observed: 'the model was told nothing within 10s'
    reason: It gives a server a pipe for stderr and reads that only in debug mode, so a server that logs enough blocks.
