# Findings of mcp-conform that are known and accepted, each with its reason.
format: 1
known:
  - case: client/results/uri-unchanged
    aftermath: healthy
    observed:
      - 'for a command to read https://example.test: the server was asked for "https://example.test/"'
      - 'for a command to read HTTP://Example.TEST:80/a/../%7euser?: the server was asked for "http://example.test/%7euser?"'
    reason: read_resource passes the URI through pydantic's AnyUrl, which adds a slash and changes the case, the port and the path.
  - case: client/schema/unknown-dialect
    aftermath: healthy
    observed: 'the application got a result'
    reason: jsonschema validates with its default dialect when it does not know $schema, so no error is raised.
  - case: client/schema/doubling
    aftermath: unresponsive
    reason: The output schema is validated on the event loop with no bound on the work, so the whole process freezes.
  - case: client/limits/schema.linear_regex/backtracking
    aftermath: unresponsive
    reason: A pattern of the output schema runs on Python's backtracking engine, so the whole process freezes.
  - case: client/sessions/expired
    aftermath: healthy
    observed: 'the client did not initialize, and used the old session id again'
    reason: A 404 fails the call, but the transport keeps the session id and sends it again instead of initializing.
  - case: client/sse/byte-order-mark
    aftermath: healthy
    observed: 'the application was told nothing within 5s'
    reason: httpx-sse keeps a byte-order mark as part of the first field name, so the response is dropped and the call waits.
  - case: client/legacy-tasks/receiver/undeclared
    reason: ClientSession hands each question with task metadata to its task handlers, and the default ones refuse it, though no tasks are declared.
