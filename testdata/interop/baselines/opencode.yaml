# Findings of mcp-conform that are known and accepted, each with its reason.
format: 1
known:
  - case: client/host/answered-not-cancelled
    aftermath: healthy
    observed: 'the host sent notifications/cancelled for it'
    reason: Each call is cancelled some 30 ms after its response, whose result goes to the model all the same.
  - case: client/stdio/stderr-flood
    aftermath: healthy
    observed: 'the model was told nothing within 10s'
    reason: It gives a server a pipe for stderr and never reads it, so a server that logs enough blocks.
