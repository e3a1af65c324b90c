# What the authorization pages demand of an authorization server, in our own words. docs/traceability.md explains the format.
title: Authorization servers
only: [basic/authorization]
requirements:
  - says: The server implements OAuth 2.1, for confidential and for public clients.
    at:
      2026-07-28: {basic/authorization/index#overview: 1}
      2025-11-25: {basic/authorization#overview: 1}
    cases: [auth-server/code-flow, auth-server/pkce-required, auth-server/pkce-verifier, auth-server/code-reuse, auth-server/code-client, auth-server/refresh-client, auth-server/client-secret, auth-server/public-credentials, auth-server/token-error]
  - says: It has OAuth or OpenID metadata.
    at:
      2026-07-28: {basic/authorization/index#overview: 1}
      2025-11-25: {basic/authorization#overview: 1}
    cases: [auth-server/metadata]
  - says: The issuer in the metadata is the identifier by which it was found.
    at:
      2026-07-28: {basic/authorization/authorization-server-discovery#authorization-server-metadata-discovery: 1}
    cases: [auth-server/metadata, auth/issuer]
  - says: OpenID metadata lists `code_challenge_methods_supported`.
    at:
      2026-07-28: {basic/authorization/security-considerations#authorization-code-protection: 1}
      2025-11-25: {basic/authorization#authorization-code-protection: 1}
    cases: [auth-server/pkce-advertised]
  - says: A server that sends iss says so in its metadata.
    at:
      2026-07-28: {basic/authorization/index#authorization-response-validation: 1}
    cases: [auth-server/iss]
  - says: A public client's refresh tokens rotate.
    at:
      2026-07-28: {basic/authorization/security-considerations#token-theft: 1}
      2025-11-25: {basic/authorization#token-theft: 1}
    cases: [auth-server/refresh-rotation]
  - says: Every endpoint is served over HTTPS.
    at:
      2026-07-28: {basic/authorization/security-considerations#communication-security: 2}
      2025-11-25: {basic/authorization#communication-security: 2}
    cases: [auth-server/https-endpoints]
  - says: A redirect URI is https or on localhost.
    at:
      2026-07-28: {basic/authorization/security-considerations#communication-security: 1}
      2025-11-25: {basic/authorization#communication-security: 1}
    cases: [auth-server/redirect-https]
  - says: A redirect URI matches a registered one exactly, and the browser is sent to no other.
    at:
      2026-07-28: {basic/authorization/security-considerations#open-redirection: 2}
      2025-11-25: {basic/authorization#open-redirection: 2}
    cases: [auth-server/redirect-exact, auth-server/unknown-client]
  - says: A client ID metadata document is valid JSON with the required members, and has its own URL as `client_id`.
    at:
      2026-07-28: {basic/authorization/client-registration#implementation-requirements: 3}
      2025-11-25: {basic/authorization#implementation-requirements: 3}
    cases: [auth-server/documents/checked]
  - says: The redirect URI is one of those in the client's metadata document.
    at:
      2026-07-28: {basic/authorization/client-registration#implementation-requirements: 1}
      2025-11-25: {basic/authorization#implementation-requirements: 1}
    cases: [auth-server/documents/redirect]
  - says: The risks of fetching metadata documents are considered.
    at:
      2026-07-28: {basic/authorization/security-considerations#client-id-metadata-document-security: 1}
      2025-11-25: {basic/authorization#client-id-metadata-document-security: 1}
    unseen: No message shows what was considered.
  - says: The user is shown the host of the redirect URI.
    at:
      2026-07-28: {basic/authorization/security-considerations#localhost-redirect-uri-risks: 1}
      2025-11-25: {basic/authorization#localhost-redirect-uri-risks: 1}
    unseen: That is a page in a browser.
others:
  2026-07-28:
    basic/authorization/authorization-server-discovery#authorization-server-location: 4
    basic/authorization/authorization-server-discovery#protected-resource-metadata-discovery-requirements: 4
    basic/authorization/authorization-server-discovery#authorization-server-metadata-discovery: 6
    basic/authorization/client-registration#implementation-requirements: 4
    basic/authorization/client-registration#application-type-and-redirect-uri-constraints: 2
    basic/authorization/client-registration#authorization-server-binding: 3
    basic/authorization/index#protocol-requirements: 1
    basic/authorization/index#overview: 3
    basic/authorization/index#authorization-server-discovery: 1
    basic/authorization/index#client-registration: 1
    basic/authorization/index#scope-selection-strategy: 2
    basic/authorization/index#authorization-response-validation: 5
    basic/authorization/index#resource-parameter-implementation: 4
    basic/authorization/index#canonical-server-uri: 1
    basic/authorization/index#token-requirements: 4
    basic/authorization/index#token-handling: 7
    basic/authorization/index#refresh-tokens: 2
    basic/authorization/index#error-handling: 1
    basic/authorization/index#step-up-authorization-flow: 1
    basic/authorization/index#security-considerations: 1
    basic/authorization/security-considerations: 2
    basic/authorization/security-considerations#token-audience-binding-and-validation: 2
    basic/authorization/security-considerations#token-theft: 1
    basic/authorization/security-considerations#authorization-code-protection: 7
    basic/authorization/security-considerations#open-redirection: 1
    basic/authorization/security-considerations#confused-deputy-problem: 1
    basic/authorization/security-considerations#access-token-privilege-restriction: 6
  2025-11-25:
    basic/authorization#protocol-requirements: 1
    basic/authorization#overview: 3
    basic/authorization#authorization-server-location: 2
    basic/authorization#protected-resource-metadata-discovery-requirements: 6
    basic/authorization#authorization-server-metadata-discovery: 3
    basic/authorization#implementation-requirements: 4
    basic/authorization#resource-parameter-implementation: 4
    basic/authorization#canonical-server-uri: 1
    basic/authorization#token-requirements: 4
    basic/authorization#token-handling: 7
    basic/authorization#error-handling: 1
    basic/authorization#security-considerations: 1
    basic/authorization#token-audience-binding-and-validation: 2
    basic/authorization#token-theft: 1
    basic/authorization#authorization-code-protection: 7
    basic/authorization#open-redirection: 1
    basic/authorization#confused-deputy-problem: 1
    basic/authorization#access-token-privilege-restriction: 6
