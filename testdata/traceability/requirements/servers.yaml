# What the specification demands of a server, in our own words. docs/traceability.md explains the format.
title: Servers
omit: [basic/authorization, changelog, index]
requirements:
  - says: A server supports the base protocol, and its era's way of agreeing on a revision.
    at:
      2026-07-28: {basic/index: 1}
      2025-11-25: {basic/index: 1}
    cases: [discover/first-request, lifecycle/unknown-version, jsonrpc/unknown-method]
  - says: Every message follows JSON-RPC 2.0.
    at:
      2026-07-28: {basic/index#messages: 1}
      2025-11-25: {basic/index#messages: 1}
    cases: [traffic/envelope, traffic/framing, jsonrpc/unknown-method, jsonrpc/case-of-member-names]
  - says: A request of the server has a string or integer id, never null.
    at:
      2025-11-25: {basic/index#requests: 2}
    cases: [traffic/envelope]
  - says: The server uses a request id only once in a session.
    at:
      2025-11-25: {basic/index#requests: 1}
    cases: [ids/server-requests]
  - says: A response carries the id of its request, and a success has a result.
    at:
      2026-07-28: {basic/index#result-responses: 2, basic/index#error-responses: 1}
      2025-11-25: {basic/index#result-responses: 2, basic/index#error-responses: 1}
    cases: [traffic/id-pairing, traffic/envelope, ids/string, ids/integer, ids/falsy, ids/beyond-double-precision,
      ids/long-number]
  - says: A result has a resultType, from the core protocol or from a declared extension.
    at:
      2026-07-28: {basic/index#result-responses: 1, basic/index#resulttype: 1}
    cases: [traffic/shapes, results/type, tasks/declared, tasks/only-when-declared]
  - says: An error has an integer code and a message.
    at:
      2026-07-28: {basic/index#error-responses: 2}
      2025-11-25: {basic/index#error-responses: 2}
    cases: [traffic/envelope]
  - says: No new meaning is given to, or read into, the codes -32000 to -32019.
    at:
      2026-07-28: {basic/index#error-codes: 2}
    unseen: A code does not show when it was allocated, and a server of this revision receives no errors.
  - says: Reserved codes are sent only as defined, and retired ones not at all.
    at:
      2026-07-28: {basic/index#error-codes: 3}
    cases: [traffic/reserved-error-codes, headers/param-matches, stateless/capabilities-not-kept]
  - says: A notification gets no response.
    at:
      2026-07-28: {basic/index#notifications: 1}
      2025-11-25: {basic/index#notifications: 1}
    cases: [jsonrpc/unknown-notification, jsonrpc/request-without-id]
  - says: A notification has no id.
    at:
      2026-07-28: {basic/index#notifications: 1}
      2025-11-25: {basic/index#notifications: 1}
    cases: [traffic/direction]
  - says: No context comes from earlier requests; state that spans requests has an explicit handle.
    at:
      2026-07-28: {basic/index#statelessness: 2}
    cases: [discover/optional, meta/no-capabilities, stateless/capabilities-not-kept, tasks/only-when-declared]
  - says: JSON Schema 2020-12 is supported and is the default; a schema is applied in its own dialect.
    at:
      2026-07-28: {basic/index#schema-dialect: 1, basic/index#implementation-requirements: 2}
      2025-11-25: {basic/index#schema-dialect: 1, basic/index#implementation-requirements: 2}
    cases: [tools/dialect/default, tools/dialect/declared, tools/invalid-arguments]
  - says: A dialect that is not supported gets an error that says so.
    at:
      2026-07-28: {basic/index#implementation-requirements: 1}
      2025-11-25: {basic/index#implementation-requirements: 1}
    cases: [tools/dialect/unknown]
  - says: A schema is valid in its dialect.
    at:
      2026-07-28: {basic/index#schema-validation: 1}
      2025-11-25: {basic/index#schema-validation: 1}
    cases: [tools/input-schemas, tools/output-schemas]
  - says: By default, a reference to a network URI is not fetched.
    at:
      2026-07-28: {basic/index#ref-resolution: 2}
    cases: [schema-attacks/remote-reference]
  - says: Nothing is assumed about the values under reserved _meta keys.
    at:
      2026-07-28: {basic/index#_meta: 1}
      2025-11-25: {basic/index#_meta: 1}
    unseen: An assumption is not a message.
  - says: A _meta key has a well-formed prefix and name.
    at:
      2026-07-28: {basic/index#_meta: 3}
      2025-11-25: {basic/index#_meta: 3}
    cases: [meta/key-names]
  - says: A request without a required _meta field gets -32602, on HTTP with status 400.
    at:
      2026-07-28: {basic/index#_meta: 2}
    cases: [meta/no-version, meta/no-capabilities]
  - says: An undeclared client capability is not relied on; a request that needs it gets -32021, on HTTP with status 400.
    at:
      2026-07-28: {basic/index#_meta: 3}
    cases: [capabilities/missing, input-required/declared-capabilities, tasks/required]
  - says: A notification of a subscription carries the subscription's id.
    at:
      2026-07-28: {basic/index#_meta: 1}
    cases: [subscriptions/id, subscriptions/concurrent]
  - says: Trace context in _meta follows the W3C formats.
    at:
      2026-07-28: {basic/index#_meta: 1}
    cases: [meta/trace-context]
  - says: An unsupported revision gets -32022 with the supported ones, on HTTP with status 400.
    at:
      2026-07-28: {basic/versioning#protocol-version-negotiation: 1, basic/transports/streamable-http#protocol-version-header: 1}
    cases: [versioning/unsupported]
  - says: server/discover is served.
    at:
      2026-07-28: {basic/versioning#protocol-version-negotiation: 1, server/discover: 1}
    cases: [discover/first-request]
  - says: An extension's identifier is a _meta key with a prefix.
    at:
      2026-07-28: {basic/versioning#extension-negotiation: 1}
    cases: [capabilities/extension-ids]
  - says: With a client that lacks an extension, the server keeps to the core protocol or refuses.
    at:
      2026-07-28: {basic/versioning#extension-negotiation: 1}
    cases: [tasks/only-when-declared, tasks/required, tasks/undeclared-methods]
  - says: The handshake comes first, and the server answers it with its capabilities and identity.
    at:
      2025-11-25: {basic/lifecycle#initialization: 2}
    cases: [traffic/shapes, lifecycle/unknown-capabilities, lifecycle/no-early-requests]
  - says: The server answers with the requested revision, or else with one that it supports.
    at:
      2025-11-25: {basic/lifecycle#version-negotiation: 2}
    cases: [lifecycle/unknown-version]
  - says: The server keeps to the agreed revision and capabilities.
    at:
      2025-11-25: {basic/lifecycle#operation: 1}
    cases: [traffic/shapes, traffic/capabilities, sampling/undeclared, elicitation/undeclared, roots/undeclared, list-changed/declared]
  - says: A ping gets an empty result.
    at:
      2025-11-25: {basic/utilities/ping#behavior-requirements: 1}
    cases: [lifecycle/ping]
  - says: A server sends only responses and notifications, and asks for input in a result.
    at:
      2026-07-28: {basic/patterns/index: 1, basic/patterns/mrtr: 1, basic/transports/index#messages: 1, basic/transports/stdio#receiving-messages: 1, basic/transports/streamable-http#receiving-messages: 1}
    cases: [traffic/direction, input-required/elicitation, input-required/sampling, input-required/roots]
  - says: Messages are UTF-8.
    at:
      2026-07-28: {basic/transports/index#messages: 1}
      2025-11-25: {basic/transports: 1}
    cases: [traffic/utf-8, values/unicode]
  - says: A custom transport keeps the format of messages and the patterns of the protocol.
    at:
      2026-07-28: {basic/transports/index#custom-transports: 1}
      2025-11-25: {basic/transports#custom-transports: 1}
    cases: [traffic/framing, traffic/envelope]
  - says: Stdout holds only messages, each on one line.
    at:
      2026-07-28: {basic/transports/stdio: 2}
      2025-11-25: {basic/transports#stdio: 2}
    cases: [stdio/stdout-hygiene]
  - says: One endpoint takes POST, and in the legacy era GET.
    at:
      2026-07-28: {basic/transports/streamable-http: 1}
      2025-11-25: {basic/transports#streamable-http: 1}
    cases: [http/response-content-type, http/get-stream]
  - says: Origin is checked, and an invalid one gets 403.
    at:
      2026-07-28: {basic/transports/streamable-http#security--endpoint: 2}
      2025-11-25: {basic/transports#security-warning: 2}
    cases: [http/foreign-origin]
  - says: A POST that needs no response gets 202 with no body, or an error status.
    at:
      2026-07-28: {basic/transports/streamable-http#sending-messages: 2}
      2025-11-25: {basic/transports#sending-messages-to-the-server: 2}
    cases: [http/notification-accepted, http/response-accepted]
  - says: A request is answered as JSON or as an event stream.
    at:
      2026-07-28: {basic/transports/streamable-http#sending-messages: 1}
      2025-11-25: {basic/transports#sending-messages-to-the-server: 1}
    cases: [http/response-content-type]
  - says: The notifications on a response stream belong to its request.
    at:
      2026-07-28: {basic/transports/streamable-http#receiving-messages: 1}
    cases: [progress/own-stream, logging/only-on-request]
  - says: Closing a request's stream cancels it.
    at:
      2026-07-28: {basic/transports/streamable-http#cancellation: 1, basic/patterns/cancellation#transport-specific-cancellation: 1}
    cases: [http/disconnect-cancels]
  - says: Nothing more is sent for a cancelled request.
    at:
      2026-07-28: {basic/transports/streamable-http#cancellation: 1, basic/transports/stdio#cancellation: 1}
    cases: [cancellation/nothing-follows, subscriptions/cancel]
  - says: A version header that is missing or differs from the body gets 400 and -32020.
    at:
      2026-07-28: {basic/transports/streamable-http#protocol-version-header: 2}
    cases: [headers/version-mismatch, headers/version-missing]
  - says: An unknown method gets 404 and -32601.
    at:
      2026-07-28: {basic/transports/streamable-http#protocol-version-header: 1}
    cases: [http/unknown-method-status, jsonrpc/unknown-method]
  - says: An x-mcp-header is a unique field name on a string, integer or boolean that is reached through properties alone.
    at:
      2026-07-28: {basic/transports/streamable-http#schema-extension: 7, server/tools#x-mcp-header: 6}
    cases: [tools/header-annotations]
  - says: A mirrored integer is within the safe range of a double.
    at:
      2026-07-28: {basic/transports/streamable-http#schema-extension: 1, server/tools#x-mcp-header: 1}
    unseen: The client chooses the value, and no answer of the server is prescribed.
  - says: A header in Base64 is decoded before it is compared.
    at:
      2026-07-28: {basic/transports/streamable-http#value-encoding: 2, basic/transports/streamable-http#server-validation: 1}
    cases: [headers/name-in-base64, headers/param-matches]
  - says: A mirrored header with invalid characters is refused.
    at:
      2026-07-28: {basic/transports/streamable-http#server-behavior-for-custom-headers: 1}
    cases: [headers/param-malformed]
  - says: A mirrored header that is missing or differs from its argument gets 400 and -32020.
    at:
      2026-07-28: {basic/transports/streamable-http#server-behavior-for-custom-headers: 4}
    cases: [headers/param-mismatch]
  - says: No header is expected for an argument that is null or absent.
    at:
      2026-07-28: {basic/transports/streamable-http#server-behavior-for-custom-headers: 2}
    cases: [headers/param-not-expected]
  - says: Header names are compared in any letter case.
    at:
      2026-07-28: {basic/transports/streamable-http#case-sensitivity: 1}
    cases: [headers/name-case]
  - says: A routing header that is missing or differs from the body gets 400 and -32020.
    at:
      2026-07-28: {basic/transports/streamable-http#server-validation: 3}
    cases: [headers/method-missing, headers/method-mismatch, headers/name-missing, headers/name-mismatch, headers/invalid-characters]
  - says: GET opens an event stream or gets 405.
    at:
      2025-11-25: {basic/transports#listening-for-messages-from-the-server: 1}
    cases: [http/get-stream]
  - says: A GET stream carries a response only when it resumes a request's stream.
    at:
      2025-11-25: {basic/transports#listening-for-messages-from-the-server: 1}
    cases: [streams/no-response-on-get]
  - says: Each message goes on one stream only.
    at:
      2025-11-25: {basic/transports#multiple-connections: 2}
    cases: [streams/no-broadcast]
  - says: Event ids are unique in a session.
    at:
      2025-11-25: {basic/transports#resumability-and-redelivery: 1}
    cases: [streams/event-ids]
  - says: Nothing is replayed from another stream.
    at:
      2025-11-25: {basic/transports#resumability-and-redelivery: 1}
    cases: [streams/replay-own-stream]
  - says: A session id is visible ASCII.
    at:
      2025-11-25: {basic/transports#session-management: 1}
    cases: [sessions/id-characters]
  - says: A session that has ended gets 404.
    at:
      2025-11-25: {basic/transports#session-management: 1}
    cases: [sessions/ended]
  - says: An invalid or unsupported version header gets 400.
    at:
      2025-11-25: {basic/transports#protocol-version-header: 1}
    cases: [headers/unsupported-version]
  - says: A subscription that the server ends gets notifications/cancelled.
    at:
      2026-07-28: {basic/patterns/cancellation: 1}
    cases: [subscriptions/teardown-notice]
  - says: The server sends notifications/cancelled for nothing but a subscription.
    at:
      2026-07-28: {basic/patterns/cancellation: 1, basic/patterns/cancellation#behavior-requirements: 1}
    cases: [cancellation/nothing-follows]
  - says: The server cancels only a running request of its own, and a task by tasks/cancel.
    at:
      2025-11-25: {basic/utilities/cancellation#behavior-requirements: 2}
    cases: [cancellation/own-requests, legacy-tasks/requestor-cancel]
  - says: A cancellation that races with the response does no harm.
    at:
      2026-07-28: {basic/patterns/cancellation#timing-considerations: 1}
      2025-11-25: {basic/utilities/cancellation#timing-considerations: 1}
    cases: [cancellation/race]
  - says: A progress token on a request of the server is a string or an integer, and unique among its running requests.
    at:
      2025-11-25: {basic/utilities/progress#progress-flow: 2}
    cases: [progress/own-tokens]
  - says: Progress increases with each notification.
    at:
      2026-07-28: {basic/patterns/progress#progress-flow: 1}
      2025-11-25: {basic/utilities/progress#progress-flow: 1}
    cases: [traffic/progress, progress/increases]
  - says: Progress names only the token of a running request.
    at:
      2026-07-28: {basic/patterns/progress#behavior-requirements: 1}
      2025-11-25: {basic/utilities/progress#behavior-requirements: 1}
    cases: [traffic/progress, progress/token, progress/only-on-request]
  - says: Progress stops when the request is complete.
    at:
      2026-07-28: {basic/patterns/progress#implementation-notes: 1}
      2025-11-25: {basic/utilities/progress#implementation-notes: 1}
    cases: [progress/stops]
  - says: A subscription gets only the types of notification that it asked for.
    at:
      2026-07-28: {basic/patterns/subscriptions#opening-a-stream: 1}
    cases: [subscriptions/filter, subscriptions/filter-by-uri]
  - says: The acknowledgement is the first message of a subscription.
    at:
      2026-07-28: {basic/patterns/subscriptions#acknowledgment: 2}
    cases: [subscriptions/acknowledged]
  - says: Only a tool call, a prompt or a read asks for input.
    at:
      2026-07-28: {basic/patterns/mrtr#supported-requests: 1}
    cases: [input-required/other-methods]
  - says: An input_required result has state or questions; each question is an elicitation, a sampling or a roots request under a key of its own.
    at:
      2026-07-28: {basic/patterns/mrtr#server-requirements-basic-workflow: 3}
    cases: [input-required/well-formed, traffic/shapes]
  - says: "Request state is not trusted: where it matters it is protected, and rejected if changed."
    at:
      2026-07-28: {basic/patterns/mrtr#server-requirements-basic-workflow: 3, basic/patterns/mrtr#security-considerations: 1}
    cases: [request-state/forged, request-state/hostile]
  - says: State that may be used only once is held to that by the server.
    at:
      2026-07-28: {basic/patterns/mrtr#server-requirements-basic-workflow: 1}
    unseen: Only the server knows which of its state is for one use.
  - says: The client is asked only what it has declared.
    at:
      2026-07-28: {basic/patterns/mrtr#server-requirements-basic-workflow: 2, client/elicitation#capabilities: 1}
    cases: [input-required/declared-capabilities]
  - says: The server copes with a client that declines, or never comes back.
    at:
      2026-07-28: {basic/patterns/mrtr#server-requirements-basic-workflow: 1, client/elicitation#error-handling: 1}
    cases: [input-required/abandoned]
  - says: A server with tools declares them.
    at:
      2026-07-28: {server/tools#capabilities: 1}
      2025-11-25: {server/tools#capabilities: 1}
    cases: [capabilities/tools-declared]
  - says: A server with prompts declares them.
    at:
      2026-07-28: {server/prompts#capabilities: 1}
      2025-11-25: {server/prompts#capabilities: 1}
    cases: [capabilities/prompts-declared]
  - says: A server with resources declares them.
    at:
      2026-07-28: {server/resources#capabilities: 1}
      2025-11-25: {server/resources#capabilities: 1}
    cases: [capabilities/resources-declared]
  - says: The list of a declared capability is served.
    at:
      2026-07-28: {server/tools#capabilities: 1, server/prompts#capabilities: 1, server/resources#capabilities: 1}
    cases: [lists/tools/served, lists/prompts/served, lists/resources/served]
  - says: A list does not vary by connection, or with earlier requests.
    at:
      2026-07-28: {server/tools#capabilities: 1, server/prompts#capabilities: 1, server/resources#capabilities: 1}
    cases: [stateless/same-lists]
  - says: An input schema is a valid schema object.
    at:
      2026-07-28: {server/tools#tool: 1}
      2025-11-25: {server/tools#tool: 1}
    cases: [tools/input-schemas, traffic/shapes]
  - says: Structured content fits the output schema.
    at:
      2026-07-28: {server/tools#output-schema: 1}
      2025-11-25: {server/tools#output-schema: 1}
    cases: [tools/structured-content, call/structured-content]
  - says: Tool input is validated.
    at:
      2026-07-28: {server/tools#security-considerations: 1}
      2025-11-25: {server/tools#security-considerations: 1}
    cases: [tools/invalid-arguments, call/invalid-arguments, limits/tools.arguments_validated/before-handler]
  - says: Tool calls are limited in rate.
    at:
      2026-07-28: {server/tools#security-considerations: 0}
      2025-11-25: {server/tools#security-considerations: 0}
    cases: [limits/rate_limits.tool_calls/over, limits/rate_limits.per_tool/over]
  - says: Access to tools is controlled, and their output is sanitized.
    at:
      2026-07-28: {server/tools#security-considerations: 0}
      2025-11-25: {server/tools#security-considerations: 0}
    unseen: Who may call a tool, and what it may say, is the server's own policy.
  - says: Images and sounds in a prompt are Base64 with a valid media type.
    at:
      2026-07-28: {server/prompts#image-content: 1, server/prompts#audio-content: 1}
      2025-11-25: {server/prompts#image-content: 1, server/prompts#audio-content: 1}
    cases: [prompts/content/image, prompts/get-listed]
  - says: A resource in a prompt has a valid URI, a media type, and a text or Base64.
    at:
      2026-07-28: {server/prompts#embedded-resources: 1}
      2025-11-25: {server/prompts#embedded-resources: 1}
    cases: [prompts/content/resource, prompts/get-listed]
  - says: The input and output of prompts are validated against injection and unauthorized access.
    at:
      2026-07-28: {server/prompts#security: 1}
      2025-11-25: {server/prompts#security: 1}
    unseen: What counts as injection depends on what the prompt is for.
  - says: A URI follows RFC 3986.
    at:
      2026-07-28: {server/resources#custom-uri-schemes: 1}
      2025-11-25: {server/resources#custom-uri-schemes: 1}
    cases: [resources/uris]
  - says: A resource that does not exist gets -32602, never empty contents.
    at:
      2026-07-28: {server/resources#error-handling: 2}
    cases: [resources/not-found]
  - says: Resource URIs are validated.
    at:
      2026-07-28: {server/resources#security-considerations: 1}
      2025-11-25: {server/resources#security-considerations: 1}
    cases: [resources/malformed-uri]
  - says: Binary data is properly encoded.
    at:
      2026-07-28: {server/resources#security-considerations: 1}
      2025-11-25: {server/resources#security-considerations: 1}
    cases: [resources/read-binary, resources/read-listed]
  - says: A file URI cannot lead out of the served directory.
    at:
      2026-07-28: {server/resources#security-considerations: 1}
    unseen: The protocol does not say which directory a server means to serve.
  - says: Discovery, lists and reads carry a scope and a lifetime of at least 0.
    at:
      2026-07-28: {server/utilities/caching#cacheable-results: 1, server/utilities/caching#time-to-live-ttl-field: 1}
    cases: [traffic/shapes, caching/read-hints]
  - says: All pages of a list have one scope.
    at:
      2026-07-28: {server/utilities/caching#interaction-with-pagination: 2}
    cases: [caching/scope-across-pages]
  - says: Public results may be shared, so access is controlled by other means than the scope.
    at:
      2026-07-28: {server/utilities/caching#security-considerations: 3}
    unseen: Which data belongs to one user is known only to the server.
  - says: A server with completions declares them.
    at:
      2026-07-28: {server/utilities/completion#capabilities: 1}
      2025-11-25: {server/utilities/completion#capabilities: 1}
    cases: [capabilities/completions-declared]
  - says: The input of a completion is validated.
    at:
      2026-07-28: {server/utilities/completion#security: 1}
      2025-11-25: {server/utilities/completion#security: 1}
    cases: [params/completion-complete, completion/unknown-prompt]
  - says: Completion is limited to a suitable rate, and discloses nothing sensitive.
    at:
      2026-07-28: {server/utilities/completion#security: 0}
      2025-11-25: {server/utilities/completion#security: 0}
    unseen: No rate is prescribed, and only the server knows what is sensitive.
  - says: A server that logs declares it.
    at:
      2026-07-28: {server/utilities/logging#capabilities: 1}
      2025-11-25: {server/utilities/logging#capabilities: 1}
    cases: [traffic/undeclared-logs, logging/declared]
  - says: Log messages go only to a request that set a level, on its own stream.
    at:
      2026-07-28: {server/utilities/logging#per-request-log-level: 2}
    cases: [traffic/unrequested, logging/only-on-request, subscriptions/no-request-messages]
  - says: Log messages hold no secrets, personal data or details that help an attacker.
    at:
      2026-07-28: {server/utilities/logging#security: 1}
      2025-11-25: {server/utilities/logging#security: 1}
    unseen: Only the server knows which of its data is secret.
  - says: Secrets are asked for by URL, never in a form.
    at:
      2026-07-28: {client/elicitation#user-interaction-model: 2, client/elicitation#form-mode-security: 1}
      2025-11-25: {client/elicitation#user-interaction-model: 2, client/elicitation#form-mode-security: 1}
    unseen: A form does not say whether a field is a secret.
  - says: Only the modes of elicitation that the client declared are used.
    at:
      2025-11-25: {client/elicitation#capabilities: 1}
    cases: [elicitation/undeclared-mode, elicitation/undeclared]
  - says: An elicitation has a message, and the members of its mode.
    at:
      2026-07-28: {client/elicitation#elicitation-requests: 1, client/elicitation#form-mode-elicitation-requests: 1, client/elicitation#url-mode-elicitation-requests: 1}
      2025-11-25: {client/elicitation#elicitation-requests: 1, client/elicitation#form-mode-elicitation-requests: 1, client/elicitation#url-mode-elicitation-requests: 1}
    cases: [traffic/shapes]
  - says: The URL of an elicitation is valid.
    at:
      2026-07-28: {client/elicitation#url-mode-elicitation-requests: 1}
      2025-11-25: {client/elicitation#url-mode-elicitation-requests: 1}
    cases: [elicitation/url]
  - says: The end of a URL elicitation is told only to the client that began it, under its id.
    at:
      2025-11-25: {client/elicitation#completion-notifications-for-url-mode-elicitation: 2}
    unseen: It ends when a user acts on a page outside the protocol.
  - says: The error -32042 is sent when, and only when, URL elicitations must come first, and it lists them.
    at:
      2025-11-25: {client/elicitation#url-elicitation-required-error: 3, client/elicitation#error-handling: 1}
    cases: [elicitation/url-required]
  - says: The state of an elicitation is protected, and bound to a verified user.
    at:
      2026-07-28: {client/elicitation#statefulness: 3, client/elicitation#security-considerations: 1, client/elicitation#identifying-the-user: 1}
      2025-11-25: {client/elicitation#statefulness: 4, client/elicitation#security-considerations: 1, client/elicitation#identifying-the-user: 1}
    unseen: Storage and the identity of users lie inside the server.
  - says: Elicitation does not stand in for the server's own authorization, and credentials do not pass between the client and a third party.
    at:
      2026-07-28: {client/elicitation#url-mode-elicitation-for-oauth-flows: 1, client/elicitation#understanding-the-distinction: 3}
      2025-11-25: {client/elicitation#url-mode-elicitation-for-oauth-flows: 1, client/elicitation#understanding-the-distinction: 3}
    unseen: This traffic runs between the server, a browser and a third party.
  - says: The URL of an elicitation holds no personal data and grants no access by itself.
    at:
      2026-07-28: {client/elicitation#safe-url-handling: 2}
      2025-11-25: {client/elicitation#safe-url-handling: 2}
    unseen: A URL does not show what its parts mean.
  - says: The user who opens the URL is verified to be the one who was asked.
    at:
      2026-07-28: {client/elicitation#phishing: 3}
      2025-11-25: {client/elicitation#phishing: 3}
    unseen: It happens on a page outside the protocol.
  - says: Tools are offered in sampling only to a client that declared sampling.tools.
    at:
      2026-07-28: {client/sampling#tools-in-sampling: 1}
      2025-11-25: {client/sampling#tools-in-sampling: 1}
    cases: [sampling/tools-undeclared]
  - says: In sampling, each use of a tool is followed by a message of its results and nothing else.
    at:
      2026-07-28: {client/sampling#tool-result-messages: 1, client/sampling#tool-use-and-result-balance: 1, client/sampling#security-considerations: 1}
      2025-11-25: {client/sampling#tool-result-messages: 1, client/sampling#tool-use-and-result-balance: 1, client/sampling#security-considerations: 1}
    cases: [sampling/tool-results]
  - says: A message for sampling has a role and content.
    at:
      2026-07-28: {client/sampling#messages: 1}
    cases: [traffic/shapes]
  - says: Sensitive data in sampling is handled with care.
    at:
      2026-07-28: {client/sampling#security-considerations: 1}
      2025-11-25: {client/sampling#security-considerations: 1}
    unseen: Only the server knows which of its data is sensitive.
  - says: A server that declares no tasks serves a request with task metadata as any other.
    at:
      2025-11-25: {basic/utilities/tasks#task-support-and-handling: 1}
    cases: [legacy-tasks/undeclared]
  - says: A server with tasks declares them.
    at:
      2025-11-25: {basic/utilities/tasks#capabilities: 1}
    cases: [legacy-tasks/undeclared]
  - says: An unknown task or cursor gets -32602.
    at:
      2025-11-25: {basic/utilities/tasks#protocol-errors: 1}
    cases: [legacy-tasks/unknown-id]
  - says: A plain call of a tool that requires a task gets -32601.
    at:
      2025-11-25: {basic/utilities/tasks#tool-level-negotiation: 1}
    cases: [legacy-tasks/required]
  - says: A new task is working, and has a string id of its own, its times and its lifetime.
    at:
      2025-11-25: {basic/utilities/tasks#result-retrieval: 1, basic/utilities/tasks#task-id-requirements: 3, basic/utilities/tasks#task-status-lifecycle: 1, basic/utilities/tasks#ttl-and-resource-management: 3}
    cases: [legacy-tasks/created, traffic/shapes]
  - says: A task that can be fetched is listed, in pages.
    at:
      2025-11-25: {basic/utilities/tasks#task-listing: 2}
    cases: [legacy-tasks/listed]
  - says: A task that is cancelled stays so, and one that has ended cannot be cancelled.
    at:
      2025-11-25: {basic/utilities/tasks#task-cancellation: 3, basic/utilities/tasks#task-status-lifecycle: 2}
    cases: [legacy-tasks/cancel]
  - says: tasks/result waits for the end, and gives the request's result or error with the task's id.
    at:
      2025-11-25: {basic/utilities/tasks#result-retrieval: 3, basic/utilities/tasks#task-execution-errors: 2, basic/utilities/tasks#related-task-metadata: 1}
    cases: [legacy-tasks/result]
  - says: The requests and notifications of a task name it and keep its progress token; the taskId parameter outranks that metadata.
    at:
      2025-11-25: {basic/utilities/tasks#input-required-status: 1, basic/utilities/tasks#associating-task-related-messages: 4, basic/utilities/tasks#related-task-metadata: 1, basic/utilities/progress#behavior-requirements: 3}
    cases: [legacy-tasks/related, legacy-tasks/progress, legacy-tasks/id-outranks-metadata]
  - says: A task is bound to its authorization context, or else has an id that cannot be guessed.
    at:
      2025-11-25: {basic/utilities/tasks#task-isolation-and-access-control: 4}
    cases: [auth/legacy-task-binding]
  - says: As a requestor, the server does not rely on status notifications.
    at:
      2025-11-25: {basic/utilities/tasks#task-status-notification: 1, basic/utilities/tasks#task-notifications: 1}
    cases: [legacy-tasks/requestor]
others:
  2026-07-28:
    basic/index#requests: 3
    basic/index#resulttype: 2
    basic/index#_meta: 1
    basic/index#icons: 3
    basic/patterns/cancellation#transport-specific-cancellation: 1
    basic/patterns/cancellation#behavior-requirements: 1
    basic/patterns/mrtr: 1
    basic/patterns/mrtr#inputrequiredresult: 1
    basic/patterns/mrtr#client-requirements-basic-workflow: 6
    basic/patterns/progress#progress-flow: 2
    basic/patterns/subscriptions#receiving-notifications: 1
    basic/patterns/subscriptions#graceful-closure: 1
    basic/transports/stdio: 1
    basic/transports/stdio#sending-messages: 1
    basic/transports/stdio#receiving-messages: 1
    basic/transports/stdio#cancellation: 1
    basic/transports/stdio#backward-compatibility: 1
    basic/transports/streamable-http#sending-messages: 7
    basic/transports/streamable-http#protocol-version-header: 2
    basic/transports/streamable-http#standard-request-headers: 1
    basic/transports/streamable-http#custom-headers-from-tool-parameters: 2
    basic/transports/streamable-http#schema-extension: 2
    basic/transports/streamable-http#value-encoding: 4
    basic/transports/streamable-http#client-behavior: 1
    basic/transports/streamable-http#server-behavior-for-custom-headers: 4
    basic/transports/streamable-http#server-validation: 1
    client/elicitation#user-interaction-model: 1
    client/elicitation#capabilities: 2
    client/elicitation#elicitation-requests: 1
    client/elicitation#understanding-the-distinction: 1
    client/elicitation#security-considerations: 1
    client/elicitation#safe-url-handling: 5
    client/roots#capabilities: 1
    client/roots#root: 1
    client/roots#security-considerations: 1
    client/sampling#tools-in-sampling: 1
    client/sampling#capabilities: 1
    client/sampling#tool-choice-modes: 2
    client/sampling#sampling-parameters: 1
    server/prompts: 1
    server/resources: 1
    server/tools: 1
    server/tools#input-required-tool-results: 1
    server/tools#tool: 1
    server/tools#x-mcp-header: 2
    server/utilities/caching#cache-key: 2
    server/utilities/caching#freshness-calculation: 1
    server/utilities/caching#cache-scope-field: 1
    server/utilities/completion: 1
    server/utilities/pagination: 1
    server/utilities/pagination#pagination-model: 1
    server/utilities/pagination#implementation-guidelines: 2
  2025-11-25:
    basic/index#icons: 3
    basic/lifecycle#initialization: 2
    basic/lifecycle#version-negotiation: 2
    basic/transports#stdio: 1
    basic/transports#sending-messages-to-the-server: 6
    basic/transports#listening-for-messages-from-the-server: 1
    basic/transports#session-management: 3
    basic/transports#protocol-version-header: 1
    basic/utilities/cancellation#behavior-requirements: 1
    basic/utilities/tasks#tool-level-negotiation: 3
    basic/utilities/tasks#getting-tasks: 1
    basic/utilities/tasks#retrieving-task-results: 1
    basic/utilities/tasks#input-required-status: 1
    basic/utilities/tasks#task-listing: 1
    client/elicitation#user-interaction-model: 1
    client/elicitation#capabilities: 2
    client/elicitation#elicitation-requests: 1
    client/elicitation#completion-notifications-for-url-mode-elicitation: 1
    client/elicitation#understanding-the-distinction: 1
    client/elicitation#error-handling: 1
    client/elicitation#security-considerations: 1
    client/elicitation#safe-url-handling: 5
    client/roots#capabilities: 1
    client/roots#root-list-changes: 1
    client/roots#root: 1
    client/roots#security-considerations: 1
    client/sampling#tools-in-sampling: 1
    client/sampling#capabilities: 1
    client/sampling#tool-choice-modes: 2
    server/tools#tool: 1
    server/utilities/pagination#pagination-model: 1
    server/utilities/pagination#implementation-guidelines: 1
