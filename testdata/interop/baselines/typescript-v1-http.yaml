format: 1
known:
  - case: http/foreign-origin
    reason: A request with a foreign Origin is served; the check is not on by default.
  - case: exposure/stack-trace
    observed: the HTTP error body for a POST holds a Node.js stack trace
    reason: The SDK's Express app has no error handler, so outside production a body that is not JSON gets Express's page with the stack.
