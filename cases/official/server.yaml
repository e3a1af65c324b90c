# The server scenarios of @modelcontextprotocol/conformance, and the cases that check what each one checks.
- {name: server-initialize, required: [2025-11-25], cases: [traffic/shapes, lifecycle/unknown-version, lifecycle/unknown-capabilities, sessions/id-characters]}
- {name: server-session-lifecycle, cases: [http/notification-accepted, sessions/ended]}
- name: server-stateless
  required: [2026-07-28]
  cases: [meta/no-version, meta/no-capabilities, meta/client-info-optional, discover/first-request, discover/server-info,
    capabilities/tools-declared, capabilities/prompts-declared, lists/tools/served, versioning/unsupported, headers/version-mismatch,
    capabilities/missing, stateless/removed-methods, jsonrpc/unknown-method, http/unknown-method-status, http/error-ids, traffic/direction,
    logging/only-on-request, subscriptions/acknowledged, subscriptions/id, subscriptions/filter, subscriptions/tools-list-changed,
    subscriptions/prompts-list-changed]
  differs: A removed method that is still served is a warn. An empty list for an undeclared capability passes.
- {name: ping, required: [2025-11-25], cases: [lifecycle/ping]}
- {name: logging-set-level, required: [2025-11-25], cases: [logging/levels, logging/invalid-level, logging/threshold]}
- {name: completion-complete, required: [2026-07-28, 2025-11-25], cases: [completion/served, traffic/shapes]}
- name: tools-list
  required: [2026-07-28, 2025-11-25]
  cases: [lists/tools/served, traffic/shapes, tools/names, tools/input-schemas, tools/order, lists/descriptions]
  differs: Names are held to the specification's rule, which allows 128 characters and no slash. A missing description is a warn.
- {name: tools-call-simple-text, required: [2026-07-28, 2025-11-25], cases: [tools/content/text, tools/arguments-optional]}
- {name: tools-call-image, required: [2026-07-28, 2025-11-25], cases: [tools/content/image, traffic/shapes]}
- {name: tools-call-audio, required: [2026-07-28, 2025-11-25], cases: [tools/content/audio, traffic/shapes]}
- {name: tools-call-embedded-resource, required: [2026-07-28, 2025-11-25], cases: [tools/content/resource, traffic/shapes], differs: A missing media type is a warn.}
- {name: tools-call-mixed-content, required: [2026-07-28, 2025-11-25], cases: [tools/content/mixed]}
- {name: tools-call-error, required: [2026-07-28, 2025-11-25], cases: [tools/failure], differs: A miss is a warn.}
- {name: tools-call-with-logging, required: [2025-11-25], cases: [logging/delivered, logging/declared], differs: Missing messages are a warn.}
- name: tools-call-with-progress
  required: [2026-07-28, 2025-11-25]
  cases: [progress/delivered, progress/token, progress/increases, progress/stops]
  differs: Missing reports are a warn.
- {name: tools-call-sampling, required: [2025-11-25], cases: [sampling/round-trip, sampling/undeclared], differs: A fixture that never asks is a skip.}
- {name: tools-call-elicitation, required: [2025-11-25], cases: [elicitation/round-trip, elicitation/declined], differs: A fixture that never asks is a skip.}
- {name: elicitation-sep1034-defaults, required: [2025-11-25], cases: [elicitation/defaults, traffic/shapes], differs: A missing default is a warn. Its type is checked and not its value.}
- {name: elicitation-sep1330-enums, required: [2025-11-25], cases: [elicitation/enums, traffic/shapes], differs: A missing keyword is a warn.}
- {name: json-schema-2020-12, cases: [tools/schema-keywords-kept, tools/invalid-arguments], differs: A missing keyword is a warn.}
- {name: server-sse-multiple-streams, required: [2026-07-28, 2025-11-25], cases: [streams/concurrent-requests, progress/own-stream, streams/no-broadcast]}
- {name: server-sse-polling, cases: [streams/priming, streams/retry, streams/resumption, streams/replay-own-stream, streams/event-ids]}
- {name: resources-list, required: [2026-07-28, 2025-11-25], cases: [lists/resources/served, traffic/shapes, resources/uris]}
- {name: resources-read-text, required: [2026-07-28, 2025-11-25], cases: [resources/read-text], differs: A missing media type is a warn.}
- {name: resources-read-binary, required: [2026-07-28, 2025-11-25], cases: [resources/read-binary], differs: A missing media type is a warn.}
- {name: resources-templates-read, required: [2026-07-28, 2025-11-25], cases: [resources/read-template, resources/templates]}
- {name: resources-subscribe, required: [2025-11-25], cases: [subscribe/served, subscribe/updated]}
- {name: resources-unsubscribe, required: [2025-11-25], cases: [subscribe/served, subscribe/only-subscribers]}
- {name: sep-2164-resource-not-found, required: [2026-07-28], cases: [resources/not-found, resources/not-found-names-uri, traffic/reserved-error-codes]}
- {name: prompts-list, required: [2026-07-28, 2025-11-25], cases: [lists/prompts/served, traffic/shapes, lists/descriptions], differs: A missing description is a warn.}
- {name: prompts-get-simple, required: [2026-07-28, 2025-11-25], cases: [prompts/content/text, traffic/shapes]}
- {name: prompts-get-with-args, required: [2026-07-28, 2025-11-25], cases: [prompts/arguments, prompts/missing-argument]}
- {name: prompts-get-embedded-resource, required: [2026-07-28, 2025-11-25], cases: [prompts/content/resource]}
- {name: prompts-get-with-image, required: [2026-07-28, 2025-11-25], cases: [prompts/content/image]}
- {name: dns-rebinding-protection, required: [2026-07-28, 2025-11-25], cases: [http/foreign-origin, http/foreign-host]}
- {name: caching, required: [2026-07-28], cases: [traffic/shapes, resources/templates, caching/read-hints, caching/scope-across-pages]}
- name: http-header-validation
  cases: [headers/method-missing, headers/method-mismatch, headers/name-missing, headers/name-mismatch, headers/name-case, headers/surrounding-space]
- name: http-custom-header-server-validation
  cases: [headers/param-matches, headers/param-mismatch, headers/param-malformed, headers/param-not-expected]
  differs: Only the fixture conform_headers is called, not any tool with an annotation.
- {name: input-required-result-basic-elicitation, required: [2026-07-28], cases: [input-required/elicitation]}
- {name: input-required-result-basic-sampling, required: [2026-07-28], cases: [input-required/sampling]}
- {name: input-required-result-basic-list-roots, required: [2026-07-28], cases: [input-required/roots]}
- {name: input-required-result-request-state, required: [2026-07-28], cases: [request-state/round-trip]}
- {name: input-required-result-multiple-input-requests, required: [2026-07-28], cases: [input-required/several-inputs]}
- {name: input-required-result-multi-round, required: [2026-07-28], cases: [input-required/several-rounds]}
- {name: input-required-result-missing-input-response, required: [2026-07-28], cases: [input-required/missing-answer]}
- {name: input-required-result-non-tool-request, required: [2026-07-28], cases: [input-required/prompt]}
- {name: input-required-result-result-type, required: [2026-07-28], cases: [input-required/well-formed, traffic/shapes]}
- {name: input-required-result-unsupported-methods, required: [2026-07-28], cases: [input-required/other-methods]}
- {name: input-required-result-tampered-state, required: [2026-07-28], cases: [request-state/forged, request-state/replayed]}
- {name: input-required-result-capability-check, required: [2026-07-28], cases: [input-required/declared-capabilities]}
- {name: input-required-result-ignore-extra-params, required: [2026-07-28], cases: [input-required/extra-answer]}
- {name: input-required-result-validate-input, required: [2026-07-28], cases: [input-required/malformed-answer]}
- name: tasks-lifecycle
  cases: [tasks/plain-result, tasks/created, tasks/completed, tasks/tool-error, tasks/protocol-error, tasks/cancel, tasks/cancel-takes-effect]
- {name: tasks-capability-negotiation, cases: [tasks/declared, tasks/undeclared-methods, tasks/only-when-declared]}
- {name: tasks-wire-fields, cases: [tasks/created, tasks/durable, tasks/no-retired-members, traffic/shapes]}
- {name: tasks-request-state-removal, cases: [tasks/no-retired-members]}
- {name: tasks-mrtr-input, cases: [tasks/input, tasks/partial-input, tasks/stray-answer]}
- {name: tasks-request-headers, cases: [tasks/routing-header, headers/method-mismatch]}
- {name: tasks-dispatch-and-envelope, cases: [tasks/retired-methods, tasks/created, tasks/plain-result, tasks/durable, tasks/unknown-id]}
- {name: tasks-status-notifications, cases: [tasks/notifications]}
- {name: tasks-required-task-error, cases: [tasks/required]}
- {name: tasks-mrtr-composition, cases: [tasks/after-rounds]}
- {name: sep-2640-skills-directory, cases: [skills/directory, skills/not-a-directory]}
- name: sep-2640-skills-enumeration
  cases: [skills/capability, skills/list, skills/get, skills/get-unknown, skills/uri, skills/uri-syntax, skills/name, skills/unique-names,
    skills/reserved-metadata, skills/file-list, skills/portable-size, skills/front-matter, traffic/shapes]
- {name: sep-2640-skills-manifest, cases: [skills/resource-metadata, skills/uri]}
