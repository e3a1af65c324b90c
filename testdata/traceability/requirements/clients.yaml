# What the specification demands of a client, in our own words. docs/traceability.md explains the format.
title: Clients
omit: [basic/authorization, changelog, index]
requirements:
  - says: A client supports the base protocol, and its era's way of agreeing on a revision.
    at:
      2026-07-28: {basic/index: 1}
      2025-11-25: {basic/index: 1}
    cases: [client/meta/version, client/era/no-common-version, client/lifecycle/handshake, client/results/error]
  - says: Every message follows JSON-RPC 2.0.
    at:
      2026-07-28: {basic/index#messages: 1}
      2025-11-25: {basic/index#messages: 1}
    cases: [client/traffic/envelope, client/traffic/framing, client/results/any-order, client/lifecycle/unknown-method]
  - says: A request has a string or integer id, never null.
    at:
      2026-07-28: {basic/index#requests: 2}
      2025-11-25: {basic/index#requests: 2}
    cases: [client/traffic/envelope]
  - says: An id is not used again while its request is unanswered; before 2026-07-28, not in the whole session.
    at:
      2026-07-28: {basic/index#requests: 1}
      2025-11-25: {basic/index#requests: 1}
    cases: [client/traffic/ids]
  - says: A response carries the id of its request, and a success has a result.
    at:
      2025-11-25: {basic/index#result-responses: 2, basic/index#error-responses: 1}
    cases: [client/lifecycle/ping, client/traffic/ids, client/traffic/envelope]
  - says: An error has an integer code and a message.
    at:
      2025-11-25: {basic/index#error-responses: 2}
    cases: [client/lifecycle/unknown-method, client/traffic/envelope]
  - says: A resultType that is neither of the core protocol nor of a declared extension is invalid.
    at:
      2026-07-28: {basic/index#resulttype: 2}
    cases: [client/results/unknown-result-type, client/tasks/unsupported-request]
  - says: A result with no resultType is complete.
    at:
      2026-07-28: {basic/index#resulttype: 1}
    cases: [client/results/no-result-type]
  - says: No meaning is read into the codes -32000 to -32019.
    at:
      2026-07-28: {basic/index#error-codes: 1}
    cases: [client/results/legacy-error-codes]
  - says: A notification gets no response.
    at:
      2026-07-28: {basic/index#notifications: 1}
      2025-11-25: {basic/index#notifications: 1}
    cases: [client/traffic/ids, client/hostile/unknown-notification]
  - says: A notification has no id.
    at:
      2026-07-28: {basic/index#notifications: 1}
      2025-11-25: {basic/index#notifications: 1}
    cases: [client/lifecycle/notifications-without-id]
  - says: State that spans requests is named by a handle that the client sends each time.
    at:
      2026-07-28: {basic/index#statelessness: 1}
    cases: [client/rounds/state-echoed, client/paging/opaque-cursors, client/tasks/result]
  - says: JSON Schema 2020-12 is supported and is the default; a schema is applied in its own dialect.
    at:
      2026-07-28: {basic/index#schema-dialect: 1, basic/index#implementation-requirements: 2}
      2025-11-25: {basic/index#schema-dialect: 1, basic/index#implementation-requirements: 2}
    cases: [client/schema/default-dialect, client/schema/output-validated]
  - says: A dialect that is not supported gets an error that says so.
    at:
      2026-07-28: {basic/index#implementation-requirements: 1}
      2025-11-25: {basic/index#implementation-requirements: 1}
    cases: [client/schema/unknown-dialect]
  - says: By default, a reference to a network URI is not fetched.
    at:
      2026-07-28: {basic/index#ref-resolution: 2}
    cases: [client/schema/remote-reference]
  - says: Nothing is assumed about the values under reserved _meta keys.
    at:
      2026-07-28: {basic/index#_meta: 1}
      2025-11-25: {basic/index#_meta: 1}
    unseen: An assumption is not a message.
  - says: A _meta key has a well-formed prefix and name.
    at:
      2026-07-28: {basic/index#_meta: 3}
      2025-11-25: {basic/index#_meta: 3}
    cases: [client/meta/key-syntax]
  - says: Every request has the required _meta fields.
    at:
      2026-07-28:
        basic/index#_meta: 1
        basic/patterns/mrtr: 1
        server/prompts: 1
        server/resources: 1
        server/tools: 1
        server/utilities/completion: 1
        server/utilities/pagination: 1
    cases: [client/traffic/shapes, client/meta/version]
  - says: Trace context in _meta has the W3C formats.
    at:
      2026-07-28: {basic/index#_meta: 1}
    cases: [client/meta/trace-context]
  - says: A client that shows icons takes PNG and JPEG.
    at:
      2026-07-28: {basic/index#icons: 1}
      2025-11-25: {basic/index#icons: 1}
    cases: [client/icons/required-types]
  - says: Icons are handled as untrusted input, and unsafe schemes and redirects are refused.
    at:
      2026-07-28: {basic/index#icons: 2}
      2025-11-25: {basic/index#icons: 2}
    cases: [client/limits/icon.sources/unsafe-schemes, client/limits/icon.sources/redirects, client/limits/icon.sources/other-origin, client/limits/icon.sources/no-credentials, client/icons/content-checked, client/icons/bombs]
  - says: An extension's identifier has a prefix.
    at:
      2026-07-28: {basic/versioning#extension-negotiation: 1}
    cases: [client/meta/key-syntax]
  - says: Where the server lacks an extension, the client keeps to the core protocol or refuses.
    at:
      2026-07-28: {basic/versioning#extension-negotiation: 1}
    cases: [client/negotiation/extension-lacking]
  - says: A session opens with `initialize`, which has the version, the capabilities and the client's name, and then `notifications/initialized`.
    at:
      2025-11-25: {basic/lifecycle#initialization: 3}
    cases: [client/lifecycle/handshake, client/traffic/shapes]
  - says: The client offers a version that it supports.
    at:
      2025-11-25: {basic/lifecycle#version-negotiation: 1}
    cases: [client/negotiation/offered-version]
  - says: The client keeps to the version that was agreed.
    at:
      2025-11-25: {basic/lifecycle#operation: 1}
    cases: [client/http/negotiated-version, client/traffic/shapes]
  - says: The client uses only capabilities that the server has declared.
    at:
      2025-11-25: {basic/lifecycle#operation: 0}
    cases: [client/negotiation/server-capabilities]
  - says: On stdio, a request is cancelled with `notifications/cancelled`.
    at:
      2026-07-28: {basic/patterns/cancellation#transport-specific-cancellation: 1, basic/transports/stdio#cancellation: 1}
    cases: [client/cancellation/signalled, client/listen/cancelled]
  - says: A cancellation names only a request of the client that is under way.
    at:
      2026-07-28: {basic/patterns/cancellation#behavior-requirements: 1}
      2025-11-25: {basic/utilities/cancellation#behavior-requirements: 1}
    cases: [client/cancellation/only-in-progress]
  - says: "`initialize` is never cancelled."
    at:
      2025-11-25: {basic/utilities/cancellation#behavior-requirements: 1}
    cases: [client/lifecycle/initialize-not-cancelled]
  - says: A response that crosses a cancellation does no harm.
    at:
      2026-07-28: {basic/patterns/cancellation#timing-considerations: 1}
      2025-11-25: {basic/utilities/cancellation#timing-considerations: 1}
    cases: [client/cancellation/late-response]
  - says: A ping gets an empty result.
    at:
      2025-11-25: {basic/utilities/ping#behavior-requirements: 1}
    cases: [client/lifecycle/ping]
  - says: The inputs that were asked for are in the retry.
    at:
      2026-07-28: {basic/patterns/mrtr#client-requirements-basic-workflow: 1}
    cases: [client/rounds/answers]
  - says: "`requestState` goes back unchanged."
    at:
      2026-07-28: {basic/patterns/mrtr#client-requirements-basic-workflow: 2, basic/patterns/mrtr#inputrequiredresult: 1}
    cases: [client/rounds/state-echoed]
  - says: A retry has no `requestState` if the result had none.
    at:
      2026-07-28: {basic/patterns/mrtr#client-requirements-basic-workflow: 1}
    cases: [client/rounds/no-state]
  - says: A retry has a new id.
    at:
      2026-07-28: {basic/patterns/mrtr#client-requirements-basic-workflow: 1, server/tools#input-required-tool-results: 1}
    cases: [client/rounds/new-id]
  - says: The state and the inputs of one request appear in no other.
    at:
      2026-07-28: {basic/patterns/mrtr#client-requirements-basic-workflow: 1}
    cases: [client/rounds/isolated]
  - says: A progress token is a string or an integer, and unique among the active requests.
    at:
      2026-07-28: {basic/patterns/progress#progress-flow: 2}
      2025-11-25: {basic/utilities/progress#progress-flow: 2}
    cases: [client/progress/tokens, client/traffic/shapes]
  - says: Progress that the client sends rises, names an active token, and stops at the end.
    at:
      2025-11-25: {basic/utilities/progress#progress-flow: 1, basic/utilities/progress#behavior-requirements: 1, basic/utilities/progress#implementation-notes: 1}
    cases: [client/progress/reported, client/traffic/progress]
  - says: On stdio, notifications are routed by their subscription id.
    at:
      2026-07-28: {basic/patterns/subscriptions#receiving-notifications: 1, basic/transports/stdio#receiving-messages: 1}
    cases: [client/listen/correlated]
  - says: After a new stdio connection, the client subscribes again.
    at:
      2026-07-28: {basic/patterns/subscriptions#graceful-closure: 1}
    cases: [client/listen/after-restart]
  - says: Messages are UTF-8.
    at:
      2026-07-28: {basic/transports/index#messages: 1}
      2025-11-25: {basic/transports: 1}
    cases: [client/traffic/utf-8, client/results/text-intact]
  - says: The client sends requests and notifications, and no responses.
    at:
      2026-07-28: {basic/transports/index#messages: 1, basic/transports/stdio#sending-messages: 1, basic/transports/streamable-http#sending-messages: 1}
    cases: [client/lifecycle/no-responses, client/traffic/direction]
  - says: A custom transport keeps the format and the rules of the messages.
    at:
      2026-07-28: {basic/transports/index#custom-transports: 1}
      2025-11-25: {basic/transports#custom-transports: 1}
    cases: [client/traffic/envelope, client/traffic/shapes]
  - says: On stdio each line holds one whole message, and nothing else is written.
    at:
      2026-07-28: {basic/transports/stdio: 2}
      2025-11-25: {basic/transports#stdio: 2}
    cases: [client/traffic/framing]
  - says: The fallback to `initialize` does not depend on one error code.
    at:
      2026-07-28: {basic/transports/stdio#backward-compatibility: 1}
    cases: [client/era/fallback-on-any-error]
    runsAt: 2025-11-25
  - says: Each message is a POST of its own.
    at:
      2026-07-28: {basic/transports/streamable-http#sending-messages: 3}
      2025-11-25: {basic/transports#sending-messages-to-the-server: 3}
    cases: [client/http/post, client/traffic/framing, client/traffic/envelope]
  - says: A POST accepts JSON and an event stream; a GET accepts an event stream.
    at:
      2026-07-28: {basic/transports/streamable-http#sending-messages: 1}
      2025-11-25: {basic/transports#sending-messages-to-the-server: 1, basic/transports#listening-for-messages-from-the-server: 1}
    cases: [client/http/accept]
  - says: A response is taken as JSON and as an event stream.
    at:
      2026-07-28: {basic/transports/streamable-http#sending-messages: 1}
      2025-11-25: {basic/transports#sending-messages-to-the-server: 1}
    cases: [client/sse/plain, client/sse/crlf, client/sse/multi-line, client/sse/comments]
  - says: The client waits as long as `retry` says before it reconnects.
    at:
      2025-11-25: {basic/transports#sending-messages-to-the-server: 1}
    cases: [client/streams/retry-field]
  - says: The session id is kept safe.
    at:
      2025-11-25: {basic/transports#session-management: 1}
    unseen: How it is stored is not on the wire.
  - says: Each request carries the session id.
    at:
      2025-11-25: {basic/transports#session-management: 1}
    cases: [client/sessions/id-sent]
  - says: After a 404 for its session, the client initializes again without the id.
    at:
      2025-11-25: {basic/transports#session-management: 1}
    cases: [client/sessions/expired]
  - says: Each request has `MCP-Protocol-Version`; from 2026-07-28, the same as in _meta.
    at:
      2026-07-28: {basic/transports/streamable-http#protocol-version-header: 2}
      2025-11-25: {basic/transports#protocol-version-header: 1, basic/lifecycle#version-negotiation: 1}
    cases: [client/http/version-header]
  - says: "`Mcp-Method` and `Mcp-Name` mirror the body."
    at:
      2026-07-28: {basic/transports/streamable-http#sending-messages: 1, basic/transports/streamable-http#client-behavior: 1}
    cases: [client/http/method-and-name-headers]
  - says: A name that is unsafe in a header is sent in Base64.
    at:
      2026-07-28: {basic/transports/streamable-http#standard-request-headers: 1}
    cases: [client/http/name-header-encoded]
  - says: Arguments marked with `x-mcp-header` are mirrored.
    at:
      2026-07-28: {basic/transports/streamable-http#custom-headers-from-tool-parameters: 2, basic/transports/streamable-http#server-behavior-for-custom-headers: 1}
    cases: [client/mirroring/values]
  - says: A null or absent argument gets no header.
    at:
      2026-07-28: {basic/transports/streamable-http#server-behavior-for-custom-headers: 2}
    cases: [client/mirroring/absent]
  - says: A value that is unsafe, or looks encoded, is sent in Base64 between the exact markers.
    at:
      2026-07-28: {basic/transports/streamable-http#value-encoding: 4}
    cases: [client/mirroring/encoding]
  - says: A tool with an invalid `x-mcp-header` is left out of the list.
    at:
      2026-07-28: {basic/transports/streamable-http#schema-extension: 2, server/tools#x-mcp-header: 2}
    cases: [client/mirroring/invalid-tools]
  - says: A mirrored integer is within the range that a double holds exactly.
    at:
      2026-07-28: {basic/transports/streamable-http#schema-extension: 1, server/tools#x-mcp-header: 1}
    cases: [client/mirroring/unsafe-integer]
  - says: Header names are compared without regard to case.
    at:
      2026-07-28: {basic/transports/streamable-http#case-sensitivity: 1}
    cases: [client/http/header-case]
  - says: The user sees which server asks, can review, decline and cancel, and consents before a URL is opened.
    at:
      2026-07-28: {client/elicitation#user-interaction-model: 1, client/elicitation#security-considerations: 1, client/elicitation#safe-url-handling: 1}
      2025-11-25: {client/elicitation#user-interaction-model: 1, client/elicitation#security-considerations: 1, client/elicitation#safe-url-handling: 1}
    unseen: The driver stands in for the user interface.
  - says: A client that has elicitation declares it, with at least one mode, and takes a request with no mode for a form.
    at:
      2026-07-28: {client/elicitation#capabilities: 2, client/elicitation#elicitation-requests: 1}
      2025-11-25: {client/elicitation#capabilities: 2, client/elicitation#elicitation-requests: 1}
    cases: [client/elicitation/form]
  - says: A request in a mode that was not declared gets -32602.
    at:
      2025-11-25: {client/elicitation#error-handling: 1}
    cases: [client/elicitation/undeclared-mode]
  - says: The completion of an unknown elicitation is ignored.
    at:
      2025-11-25: {client/elicitation#completion-notifications-for-url-mode-elicitation: 1}
    cases: [client/hostile/unknown-notification]
  - says: "A URL is handled with care: shown in full, and never fetched beforehand."
    at:
      2026-07-28: {client/elicitation#safe-url-handling: 3}
      2025-11-25: {client/elicitation#safe-url-handling: 3}
    cases: [client/elicitation/url-not-opened, client/elicitation/invalid-url]
  - says: A URL is opened where neither the client nor the model can read the page.
    at:
      2026-07-28: {client/elicitation#safe-url-handling: 1}
      2025-11-25: {client/elicitation#safe-url-handling: 1}
    unseen: The driver opens no page.
  - says: A client that has roots declares them, and lists them as file URIs.
    at:
      2026-07-28: {client/roots#capabilities: 1, client/roots#root: 1}
      2025-11-25: {client/roots#capabilities: 1, client/roots#root: 1}
    cases: [client/roots/listed]
  - says: A change of the roots is announced.
    at:
      2025-11-25: {client/roots#root-list-changes: 1}
    cases: [client/roots/changed]
  - says: Only roots that are permitted, valid and accessible are exposed.
    at:
      2026-07-28: {client/roots#security-considerations: 1}
      2025-11-25: {client/roots#security-considerations: 1}
    unseen: Only the application knows what is permitted.
  - says: A client that has sampling declares it, and answers with a role and content.
    at:
      2026-07-28: {client/sampling#capabilities: 1, client/sampling#messages: 1}
      2025-11-25: {client/sampling#capabilities: 1}
    cases: [client/sampling/answered, client/traffic/shapes]
  - says: A client that takes tools in sampling declares that.
    at:
      2026-07-28: {client/sampling#tools-in-sampling: 1}
      2025-11-25: {client/sampling#tools-in-sampling: 1}
    cases: [client/sampling/tools-declared]
  - says: Each tool use is followed by its result, in a message that holds only results.
    at:
      2026-07-28: {client/sampling#tool-result-messages: 1, client/sampling#tool-use-and-result-balance: 1}
      2025-11-25: {client/sampling#tool-result-messages: 1, client/sampling#tool-use-and-result-balance: 1}
    cases: [client/sampling/tool-results-checked]
  - says: The model keeps to `toolChoice` and, from 2026-07-28, to `maxTokens`.
    at:
      2026-07-28: {client/sampling#tool-choice-modes: 2, client/sampling#sampling-parameters: 1}
      2025-11-25: {client/sampling#tool-choice-modes: 2}
    unseen: The driver stands in for the model.
  - says: Sensitive data in sampling, and the inputs and outputs of prompts, are handled with care.
    at:
      2026-07-28: {client/sampling#security-considerations: 1, server/prompts#security: 1}
      2025-11-25: {client/sampling#security-considerations: 1, server/prompts#security: 1}
    unseen: Only the application knows what is sensitive.
  - says: The annotations of an untrusted server's tools are not trusted.
    at:
      2026-07-28: {server/tools#tool: 1}
      2025-11-25: {server/tools#tool: 1}
    unseen: Trust is the application's decision.
  - says: A cached response serves only the same method and params.
    at:
      2026-07-28: {server/utilities/caching#cache-key: 1}
    cases: [client/caching/key]
  - says: A result that took a further round is not cached.
    at:
      2026-07-28: {server/utilities/caching#cache-key: 1}
    cases: [client/caching/not-after-input]
  - says: A private result is not shared between credentials.
    at:
      2026-07-28: {server/utilities/caching#cache-scope-field: 1}
    cases: [client/caching/private]
  - says: A client that polls adds jitter and backs off.
    at:
      2026-07-28: {server/utilities/caching#freshness-calculation: 1}
    cases: [client/caching/polling]
  - says: No page size is assumed.
    at:
      2026-07-28: {server/utilities/pagination#pagination-model: 1}
      2025-11-25: {server/utilities/pagination#pagination-model: 1}
    cases: [client/paging/follows, client/paging/large-page]
  - says: A cursor is opaque.
    at:
      2026-07-28: {server/utilities/pagination#implementation-guidelines: 1}
      2025-11-25: {server/utilities/pagination#implementation-guidelines: 1}
    cases: [client/paging/opaque-cursors]
  - says: An empty cursor does not end a list.
    at:
      2026-07-28: {server/utilities/pagination#implementation-guidelines: 1}
    cases: [client/paging/empty-cursor]
  - says: As the requestor or the receiver of a task, the client keeps the rules for tasks.
    at:
      2025-11-25:
        basic/utilities/tasks#capabilities: 1
        basic/utilities/tasks#tool-level-negotiation: 4
        basic/utilities/tasks#getting-tasks: 1
        basic/utilities/tasks#retrieving-task-results: 1
        basic/utilities/tasks#task-status-notification: 1
        basic/utilities/tasks#task-support-and-handling: 1
        basic/utilities/tasks#task-id-requirements: 3
        basic/utilities/tasks#task-status-lifecycle: 3
        basic/utilities/tasks#input-required-status: 2
        basic/utilities/tasks#ttl-and-resource-management: 3
        basic/utilities/tasks#result-retrieval: 4
        basic/utilities/tasks#associating-task-related-messages: 4
        basic/utilities/tasks#task-notifications: 1
        basic/utilities/tasks#task-listing: 3
        basic/utilities/tasks#task-cancellation: 3
        basic/utilities/tasks#related-task-metadata: 2
        basic/utilities/tasks#protocol-errors: 1
        basic/utilities/cancellation#behavior-requirements: 1
        basic/utilities/progress#behavior-requirements: 3
    cases: [client/legacy-tasks/result, client/legacy-tasks/not-offered, client/legacy-tasks/input, client/legacy-tasks/cancel, client/legacy-tasks/receiver/undeclared, client/legacy-tasks/receiver/created, client/legacy-tasks/receiver/result, client/legacy-tasks/receiver/cancel, client/legacy-tasks/receiver/unknown-id, client/legacy-tasks/receiver/listed, client/legacy-tasks/receiver/progress]
  - says: A task of the client whose request fails ends as failed, and its result is that error.
    at:
      2025-11-25: {basic/utilities/tasks#task-execution-errors: 2}
    unchecked: The user and the model of a driver always answer, so no task of the client fails.
  - says: The client gives a task only to the requestor that began it.
    at:
      2025-11-25: {basic/utilities/tasks#task-isolation-and-access-control: 4}
    unseen: A client has one server on each connection, and the protocol gives that server no authorization context.
others:
  2026-07-28:
    basic/index#result-responses: 3
    basic/index#error-responses: 3
    basic/index#error-codes: 4
    basic/index#statelessness: 1
    basic/index#schema-validation: 1
    basic/index#_meta: 6
    basic/versioning#protocol-version-negotiation: 2
    basic/patterns/cancellation: 2
    basic/patterns/cancellation#transport-specific-cancellation: 1
    basic/patterns/cancellation#behavior-requirements: 1
    basic/patterns/index: 1
    basic/patterns/mrtr: 1
    basic/patterns/mrtr#supported-requests: 1
    basic/patterns/mrtr#server-requirements-basic-workflow: 10
    basic/patterns/mrtr#security-considerations: 1
    basic/patterns/progress#progress-flow: 1
    basic/patterns/progress#behavior-requirements: 1
    basic/patterns/progress#implementation-notes: 1
    basic/patterns/subscriptions#opening-a-stream: 1
    basic/patterns/subscriptions#acknowledgment: 2
    basic/transports/stdio: 1
    basic/transports/stdio#receiving-messages: 1
    basic/transports/stdio#cancellation: 1
    basic/transports/streamable-http: 1
    basic/transports/streamable-http#security--endpoint: 2
    basic/transports/streamable-http#sending-messages: 3
    basic/transports/streamable-http#receiving-messages: 2
    basic/transports/streamable-http#cancellation: 2
    basic/transports/streamable-http#protocol-version-header: 4
    basic/transports/streamable-http#schema-extension: 7
    basic/transports/streamable-http#value-encoding: 2
    basic/transports/streamable-http#server-behavior-for-custom-headers: 8
    basic/transports/streamable-http#server-validation: 5
    client/elicitation#user-interaction-model: 2
    client/elicitation#capabilities: 1
    client/elicitation#elicitation-requests: 1
    client/elicitation#form-mode-elicitation-requests: 1
    client/elicitation#url-mode-elicitation-requests: 2
    client/elicitation#statefulness: 3
    client/elicitation#url-mode-elicitation-for-oauth-flows: 1
    client/elicitation#understanding-the-distinction: 4
    client/elicitation#error-handling: 1
    client/elicitation#security-considerations: 1
    client/elicitation#safe-url-handling: 2
    client/elicitation#identifying-the-user: 1
    client/elicitation#form-mode-security: 1
    client/elicitation#phishing: 3
    client/sampling#tools-in-sampling: 1
    client/sampling#security-considerations: 1
    server/discover: 1
    server/prompts#capabilities: 3
    server/prompts#image-content: 1
    server/prompts#audio-content: 1
    server/prompts#embedded-resources: 1
    server/resources#capabilities: 3
    server/resources#custom-uri-schemes: 1
    server/resources#error-handling: 2
    server/resources#security-considerations: 3
    server/tools#capabilities: 3
    server/tools#tool: 1
    server/tools#x-mcp-header: 6
    server/tools#output-schema: 1
    server/tools#security-considerations: 1
    server/utilities/caching#cacheable-results: 1
    server/utilities/caching#time-to-live-ttl-field: 1
    server/utilities/caching#interaction-with-pagination: 2
    server/utilities/caching#security-considerations: 3
    server/utilities/completion#capabilities: 1
    server/utilities/completion#security: 1
    server/utilities/logging#capabilities: 1
    server/utilities/logging#per-request-log-level: 2
    server/utilities/logging#security: 1
  2025-11-25:
    basic/index#schema-validation: 1
    basic/lifecycle#initialization: 1
    basic/lifecycle#version-negotiation: 2
    basic/transports#stdio: 1
    basic/transports#streamable-http: 1
    basic/transports#security-warning: 2
    basic/transports#sending-messages-to-the-server: 3
    basic/transports#listening-for-messages-from-the-server: 2
    basic/transports#multiple-connections: 2
    basic/transports#resumability-and-redelivery: 2
    basic/transports#session-management: 2
    basic/transports#protocol-version-header: 1
    client/elicitation#user-interaction-model: 2
    client/elicitation#capabilities: 1
    client/elicitation#elicitation-requests: 1
    client/elicitation#form-mode-elicitation-requests: 1
    client/elicitation#url-mode-elicitation-requests: 2
    client/elicitation#completion-notifications-for-url-mode-elicitation: 2
    client/elicitation#url-elicitation-required-error: 3
    client/elicitation#statefulness: 4
    client/elicitation#url-mode-elicitation-for-oauth-flows: 1
    client/elicitation#understanding-the-distinction: 4
    client/elicitation#error-handling: 1
    client/elicitation#security-considerations: 1
    client/elicitation#safe-url-handling: 2
    client/elicitation#identifying-the-user: 1
    client/elicitation#form-mode-security: 1
    client/elicitation#phishing: 3
    client/sampling#tools-in-sampling: 1
    client/sampling#security-considerations: 1
    server/prompts#capabilities: 1
    server/prompts#image-content: 1
    server/prompts#audio-content: 1
    server/prompts#embedded-resources: 1
    server/resources#capabilities: 1
    server/resources#custom-uri-schemes: 1
    server/resources#security-considerations: 2
    server/tools#capabilities: 1
    server/tools#tool: 1
    server/tools#output-schema: 1
    server/tools#security-considerations: 1
    server/utilities/completion#capabilities: 1
    server/utilities/completion#security: 1
    server/utilities/logging#capabilities: 1
    server/utilities/logging#security: 1
