format: 1
known:
  - case: subscriptions/teardown-notice
    reason: On SIGTERM the listen request gets its result, as the subscriptions page asks, but not the notifications/cancelled that the cancellation page requires as well.
  - case: traffic/reserved-error-codes
    reason: A read with an empty URI gets -32002 at 2026-07-28, which has retired that code.
