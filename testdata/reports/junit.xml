<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="mcp-conform" tests="11" failures="4" errors="1" time="21.340">
  <testsuite name="node server.js" tests="10" failures="3" errors="1" time="0.120" skipped="4" timestamp="2026-08-01T12:00:00">
    <testcase classname="node server_js.conformance" name="jsonrpc/unknown-method [stdio 2025-11-25]" time="0.012"></testcase>
    <testcase classname="node server_js.budget" name="payload/tool-list [stdio 2025-11-25]" time="0.012">
      <system-out>WARN (budget)&#xA;Cause: This does not hold: payload/tool-list [low · SDK or protocol code · payload-tool-list-warning]&#xA;Observed: saw warn&#xA;</system-out>
    </testcase>
    <testcase classname="node server_js.conformance" name="http/foreign-origin [http 2025-11-25]" time="0.012">
      <failure message="served with HTTP 200" type="fail">FAIL (conformance)&#xA;Cause: A request from a foreign Origin is served, so a web page can drive the server [high · deployment · origin-unchecked]&#xA;Checks: A foreign Origin is refused&#xA;Expected: HTTP 403&#xA;Observed: served with HTTP 200&#xA;Reference: HTTP 403&#xA;Clause: MUST: A server answers an invalid Origin with 403.&#xA;See: https://example.com/spec#origin&#xA;Rerun: mcp-conform server --run http/foreign-origin http://127.0.0.1:3000/mcp&#xA;</failure>
    </testcase>
    <testcase classname="node server_js.conformance" name="http/foreign-origin [http 2026-07-28]" time="0.012">
      <failure message="served with HTTP 200" type="fail">FAIL (conformance)&#xA;Cause: A request from a foreign Origin is served, so a web page can drive the server [high · deployment · origin-unchecked]&#xA;Checks: A foreign Origin is refused&#xA;Expected: HTTP 403&#xA;Observed: served with HTTP 200&#xA;Reference: HTTP 403&#xA;Clause: MUST: A server answers an invalid Origin with 403.&#xA;See: https://example.com/spec#origin&#xA;Rerun: mcp-conform server --run http/foreign-origin http://127.0.0.1:3000/mcp&#xA;</failure>
    </testcase>
    <testcase classname="node server_js.robustness" name="limits/stdio.max_line_bytes/over [stdio 2025-11-25]" time="0.012">
      <failure message="the process exited with status 0" type="fail">FAIL (robustness)&#xA;Cause: A long line ends the process [high · as the Example SDK 1.x does · exits-on-long-line]&#xA;Sent: a valid request of 10,485,760 bytes&#xA;Observed: the process exited with status 0&#xA;Aftermath: the target exited&#xA;Baseline: its entry has the aftermath unresponsive; now it is exited&#xA;Stderr: | Error: too long&#xA;|     at read (server.js:7)&#xA;Reference: dropped the line and served the next request&#xA;Fix: discard up to the next newline and keep reading&#xA;</failure>
    </testcase>
    <testcase classname="node server_js.conformance" name="tools/list [stdio 2025-11-25]" time="0.012">
      <error message="saw blocked" type="blocked">BLOCKED (conformance)&#xA;Cause: A long line ends the process [high · as the Example SDK 1.x does · exits-on-long-line]&#xA;Observed: saw blocked&#xA;Blocked by: limits/stdio.max_line_bytes/over&#xA;Cases were blocked because the target was down, and no baseline accepts that. Fix or --skip what brought it down, or let mcp-conform launch and restart it.&#xA;</error>
    </testcase>
    <testcase classname="node server_js.conformance" name="jsonrpc/large-id [stdio 2025-11-25]" time="0.012">
      <skipped message="known fail: tracked upstream"></skipped>
      <system-out>FAIL (conformance)&#xA;Cause: This does not hold: jsonrpc/large-id [medium · SDK or protocol code · jsonrpc-large-id]&#xA;Observed: saw fail&#xA;Known: tracked upstream&#xA;</system-out>
    </testcase>
    <testcase classname="node server_js.conformance" name="jsonrpc/large-id [http 2025-11-25]" time="0.012">
      <skipped message="known fail: tracked upstream"></skipped>
      <system-out>FAIL (conformance)&#xA;Cause: This does not hold: jsonrpc/large-id [medium · SDK or protocol code · jsonrpc-large-id]&#xA;Observed: saw fail&#xA;Known: tracked upstream&#xA;</system-out>
    </testcase>
    <testcase classname="node server_js.conformance" name="prompts/get [stdio 2025-11-25]" time="0.012">
      <skipped message="the prompts capability is not declared"></skipped>
    </testcase>
    <testcase classname="node server_js.conformance" name="prompts/list [stdio 2025-11-25]" time="0.012">
      <skipped message="the prompts capability is not declared"></skipped>
    </testcase>
  </testsuite>
  <testsuite name="mcp-conform" tests="1" failures="1" errors="0" time="0.000" skipped="0" timestamp="2026-08-01T12:00:00">
    <testcase classname="mcp-conform.baseline" name="jsonrpc/unknown-method [stdio 2025-11-25 node server.js]" time="0.000">
      <failure message="it passes now; remove its entry from the baseline" type="stale">it passes now; remove its entry from the baseline&#xA;Reason given: answers -32603</failure>
    </testcase>
  </testsuite>
</testsuites>
