# What the authorization pages demand of a client that gets tokens, in our own words. docs/traceability.md explains the format.
title: OAuth clients
only: [basic/authorization]
requirements:
  - says: The client finds the authorization server through the protected resource metadata.
    at:
      2026-07-28: {basic/authorization/index#overview: 1}
      2025-11-25: {basic/authorization#overview: 1}
    cases: [client/oauth/code-flow]
  - says: It takes that metadata from the URL in the challenge, or else from the well-known URIs in order.
    at:
      2026-07-28: {basic/authorization/authorization-server-discovery#protected-resource-metadata-discovery-requirements: 2}
      2025-11-25: {basic/authorization#protected-resource-metadata-discovery-requirements: 2}
    cases: [client/oauth/discovery/named-metadata, client/oauth/discovery/well-known]
  - says: It parses WWW-Authenticate, and acts on a 401.
    at:
      2026-07-28: {basic/authorization/authorization-server-discovery#protected-resource-metadata-discovery-requirements: 1}
      2025-11-25: {basic/authorization#protected-resource-metadata-discovery-requirements: 1}
    cases: [client/oauth/discovery/challenge-syntax, client/oauth/code-flow]
  - says: It looks for the issuer's metadata at each OAuth and OpenID location, in order.
    at:
      2026-07-28: {basic/authorization/index#overview: 1, basic/authorization/authorization-server-discovery#authorization-server-metadata-discovery: 3}
      2025-11-25: {basic/authorization#overview: 1, basic/authorization#authorization-server-metadata-discovery: 3}
    cases: [client/oauth/discovery/issuer-metadata]
  - says: Metadata that names another issuer is not used.
    at:
      2026-07-28: {basic/authorization/authorization-server-discovery#authorization-server-metadata-discovery: 3}
    cases: [client/oauth/discovery/other-issuer]
  - says: It gets a client id before the flow, and its redirect URIs are registered.
    at:
      2026-07-28: {basic/authorization/index#client-registration: 1, basic/authorization/security-considerations#open-redirection: 1}
      2025-11-25: {basic/authorization#open-redirection: 1}
    cases: [client/oauth/registration/dynamic, client/oauth/registration/preregistered, client/oauth/registration/metadata-document]
  - says: A client id that names a metadata document is an https URL with a path.
    at:
      2026-07-28: {basic/authorization/client-registration#implementation-requirements: 1}
      2025-11-25: {basic/authorization#implementation-requirements: 1}
    cases: [client/oauth/registration/metadata-url]
  - says: The client's metadata document stands at that URL, is valid JSON, and has that id, a name and redirect URIs.
    at:
      2026-07-28: {basic/authorization/client-registration#implementation-requirements: 4}
      2025-11-25: {basic/authorization#implementation-requirements: 4}
    unchecked: The application publishes the document on a host of its own, which the harness does not contact.
  - says: A registration states a fitting `application_type`.
    at:
      2026-07-28: {basic/authorization/client-registration#application-type-and-redirect-uri-constraints: 1}
    cases: [client/oauth/registration/application-type]
  - says: The client copes with a registration that is refused.
    at:
      2026-07-28: {basic/authorization/client-registration#application-type-and-redirect-uri-constraints: 1}
    cases: [client/oauth/registration/refused]
  - says: Credentials and tokens are kept by issuer, and a new issuer gets a new registration.
    at:
      2026-07-28: {basic/authorization/authorization-server-discovery#authorization-server-location: 2, basic/authorization/client-registration#authorization-server-binding: 3}
    cases: [client/oauth/issuer-change/registration, client/oauth/issuer-change/preregistered, client/oauth/issuer-change/client-credentials]
  - says: The scopes of a challenge are authoritative, however they relate to `scopes_supported`.
    at:
      2026-07-28: {basic/authorization/index#scope-selection-strategy: 2}
      2025-11-25: {basic/authorization#protected-resource-metadata-discovery-requirements: 2}
    cases: [client/oauth/scopes/challenged]
  - says: PKCE is used, with S256.
    at:
      2026-07-28: {basic/authorization/security-considerations#authorization-code-protection: 2}
      2025-11-25: {basic/authorization#authorization-code-protection: 2}
    cases: [client/oauth/pkce/s256]
  - says: An issuer whose metadata declares no PKCE is refused.
    at:
      2026-07-28: {basic/authorization/security-considerations#authorization-code-protection: 5}
      2025-11-25: {basic/authorization#authorization-code-protection: 5}
    cases: [client/oauth/pkce/undeclared]
  - says: Before the code is redeemed, iss is held against the issuer that the user was sent to.
    at:
      2026-07-28: {basic/authorization/index#authorization-response-validation: 2}
    cases: [client/oauth/iss/mix-up, client/oauth/iss/missing, client/oauth/iss/unannounced]
  - says: The iss is compared with no normalization.
    at:
      2026-07-28: {basic/authorization/index#authorization-response-validation: 1}
    cases: [client/oauth/iss/exact]
  - says: An error that comes with another iss is neither acted on nor shown.
    at:
      2026-07-28: {basic/authorization/index#authorization-response-validation: 1}
    cases: [client/oauth/iss/foreign-error]
  - says: Authorization requests and token requests have the server's canonical URI as resource.
    at:
      2026-07-28: {basic/authorization/index#resource-parameter-implementation: 4, basic/authorization/index#canonical-server-uri: 1, basic/authorization/security-considerations#token-audience-binding-and-validation: 1, basic/authorization/security-considerations#access-token-privilege-restriction: 1}
      2025-11-25: {basic/authorization#resource-parameter-implementation: 4, basic/authorization#canonical-server-uri: 1, basic/authorization#token-audience-binding-and-validation: 1, basic/authorization#access-token-privilege-restriction: 1}
    cases: [client/oauth/resource]
  - says: The token is in the Authorization header of every request, and never in the query.
    at:
      2026-07-28: {basic/authorization/index#token-requirements: 4}
      2025-11-25: {basic/authorization#token-requirements: 4}
    cases: [client/oauth/bearer]
  - says: A server gets only tokens of its own authorization server.
    at:
      2026-07-28: {basic/authorization/index#token-handling: 1}
      2025-11-25: {basic/authorization#token-handling: 1}
    cases: [client/oauth/issuer-change/registration, client/oauth/hostile/token-elsewhere]
  - says: The client does not count on getting a refresh token.
    at:
      2026-07-28: {basic/authorization/index#refresh-tokens: 1}
    cases: [client/oauth/refresh/not-issued]
  - says: Tokens are kept confidential.
    at:
      2026-07-28: {basic/authorization/index#refresh-tokens: 1, basic/authorization/security-considerations#token-theft: 1}
      2025-11-25: {basic/authorization#token-theft: 1}
    cases: [client/oauth/logs, client/oauth/https/token, client/oauth/hostile/token-elsewhere]
  - says: OAuth traffic is secured by TLS, and a redirect URI is https or on localhost.
    at:
      2026-07-28: {basic/authorization/security-considerations#communication-security: 2}
      2025-11-25: {basic/authorization#communication-security: 2}
    cases: [client/oauth/https/issuer, client/oauth/https/authorization, client/oauth/https/token, client/oauth/https/redirect-uri, client/oauth/tls/untrusted-issuer]
others:
  2026-07-28:
    basic/authorization/authorization-server-discovery#authorization-server-location: 2
    basic/authorization/authorization-server-discovery#protected-resource-metadata-discovery-requirements: 1
    basic/authorization/authorization-server-discovery#authorization-server-metadata-discovery: 1
    basic/authorization/client-registration#implementation-requirements: 3
    basic/authorization/index#protocol-requirements: 1
    basic/authorization/index#overview: 3
    basic/authorization/index#authorization-server-discovery: 1
    basic/authorization/index#authorization-response-validation: 2
    basic/authorization/index#token-handling: 6
    basic/authorization/index#error-handling: 1
    basic/authorization/index#step-up-authorization-flow: 1
    basic/authorization/index#security-considerations: 1
    basic/authorization/security-considerations: 2
    basic/authorization/security-considerations#token-audience-binding-and-validation: 1
    basic/authorization/security-considerations#token-theft: 1
    basic/authorization/security-considerations#communication-security: 1
    basic/authorization/security-considerations#authorization-code-protection: 1
    basic/authorization/security-considerations#open-redirection: 2
    basic/authorization/security-considerations#client-id-metadata-document-security: 1
    basic/authorization/security-considerations#localhost-redirect-uri-risks: 1
    basic/authorization/security-considerations#confused-deputy-problem: 1
    basic/authorization/security-considerations#access-token-privilege-restriction: 5
  2025-11-25:
    basic/authorization#protocol-requirements: 1
    basic/authorization#overview: 3
    basic/authorization#authorization-server-location: 2
    basic/authorization#protected-resource-metadata-discovery-requirements: 1
    basic/authorization#implementation-requirements: 3
    basic/authorization#token-handling: 6
    basic/authorization#error-handling: 1
    basic/authorization#security-considerations: 1
    basic/authorization#token-audience-binding-and-validation: 1
    basic/authorization#token-theft: 1
    basic/authorization#communication-security: 1
    basic/authorization#authorization-code-protection: 1
    basic/authorization#open-redirection: 2
    basic/authorization#client-id-metadata-document-security: 1
    basic/authorization#localhost-redirect-uri-risks: 1
    basic/authorization#confused-deputy-problem: 1
    basic/authorization#access-token-privilege-restriction: 5
