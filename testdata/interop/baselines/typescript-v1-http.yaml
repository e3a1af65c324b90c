format: 1
known:
  - case: http/foreign-origin
    reason: A request with a foreign Origin is served; the check is not on by default.
