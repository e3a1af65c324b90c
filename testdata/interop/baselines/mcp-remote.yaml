# Findings of mcp-conform that are known and accepted, each with its reason.
format: 1
known:
  - case: gateway/fidelity/mirrored-headers
    transport: stdio
    revision: "2026-07-28"
    aftermath: healthy
    observed: the upstream got no header Mcp-Param-Region, though the body has "eu-west"
    reason: For a client of 2026-07-28 it sets Mcp-Method and Mcp-Name, but no Mcp-Param header for an argument that the tool marks, so a strict server refuses the call.
  - case: gateway/fidelity/numbers
    transport: stdio
    aftermath: healthy
    observed:
      - in the params of tools/call, arguments.aboveDouble was sent as 9007199254740993 and arrived as 9007199254740992
      - in the params of tools/call, arguments.least was sent as -9223372036854775807 and arrived as -9223372036854776000
      - in the result of tools/call, structuredContent.aboveDouble was sent as 9007199254740993 and arrived as 9007199254740992
      - in the result of tools/call, structuredContent.least was sent as -9223372036854775807 and arrived as -9223372036854776000
    reason: It reads each message into JavaScript numbers and writes it anew, so 9007199254740993 arrives as 9007199254740992, in both directions.
  - case: gateway/limits/request-size
    transport: stdio
    revision: "2026-07-28"
    aftermath: healthy
    observed: no later call went through
    reason: A line of over 10 MiB on its input makes it stop reading. It stays running, and answers no later request.
