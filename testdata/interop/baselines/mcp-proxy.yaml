# Findings of mcp-conform that are known and accepted, each with its reason.
format: 1
known:
  - case: gateway/fidelity/definitions
    transport: http
    aftermath: healthy
    observed: in an item of prompts/list, arguments[0].title was sent as "some title" and did not arrive
    reason: It drops the title of a prompt's argument, which the revisions since 2025-06-18 define.
  - case: gateway/fidelity/numbers
    transport: http
    aftermath: healthy
    observed:
      - in the params of tools/call, arguments.aboveDouble was sent as 9007199254740993 and arrived as 9007199254740992
      - in the params of tools/call, arguments.least was sent as -9223372036854775807 and arrived as -9223372036854776000
      - in the result of tools/call, structuredContent.aboveDouble was sent as 9007199254740993 and arrived as 9007199254740992
      - in the result of tools/call, structuredContent.least was sent as -9223372036854775807 and arrived as -9223372036854776000
    reason: It reads each message into JavaScript numbers and writes it anew, so 9007199254740993 arrives as 9007199254740992, in both directions.
  - case: gateway/flow/logs
    transport: http
    revision: "2026-07-28"
    aftermath: healthy
    observed: the upstream sent 5 of notifications/message, and 0 arrived
    reason: It declares logging to a client of 2026-07-28, and passes on none of the messages that the upstream logs during that client's call.
  - case: gateway/isolation/header-mismatch
    transport: http
    revision: "2026-07-28"
    aftermath: healthy
    observed: a result; the upstream ran the tool
    reason: It lists a tool that mirrors an argument, and runs a call whose Mcp-Param header differs from that argument. Its upstream is on stdio, and never sees the header.
  - case: gateway/isolation/logs
    transport: http
    revision: "2025-11-25"
    aftermath: healthy
    observed: the second client got the first one's log message
    reason: All clients share one upstream process, and each of its log messages goes to every session.
  - case: gateway/upstream/oversized
    transport: http
    revision: "2026-07-28"
    aftermath: exited
    observed: the upstream was ready, but no later call went through; the process exited with status 1
    reason: A very long line ends its connection to the upstream, upon which it exits, and every client's session ends.
  - case: gateway/upstream/restart
    transport: http
    aftermath: exited
    observed: the upstream was ready, but no later call went through; the process exited with status 1
    reason: When the upstream's process ends, it exits on purpose so that a supervisor restarts it, and every client's session ends.
