# Findings of mcp-conform that are known and accepted, each with its reason.
format: 1
known:
  - case: client/sse/comments
    aftermath: healthy
    reason: A legal event with comment lines and an unknown field ends the connection, so the call fails with Transport closed.
