# Findings of mcp-conform that are known and accepted, each with its reason.
format: 1
known:
  - case: gateway/fidelity/numbers
    transport: http
    aftermath: healthy
    observed:
      - in the params of tools/call, arguments.aboveDouble was sent as 9007199254740993 and arrived as 9007199254740992
      - in the params of tools/call, arguments.least was sent as -9223372036854775807 and arrived as -9223372036854776000
      - in the result of tools/call, structuredContent.aboveDouble was sent as 9007199254740993 and arrived as 9007199254740992
      - in the result of tools/call, structuredContent.least was sent as -9223372036854775807 and arrived as -9223372036854776000
    reason: It reads each message into JavaScript numbers and writes it anew, so 9007199254740993 arrives as 9007199254740992, in both directions.
