# The client scenarios of @modelcontextprotocol/conformance, and the cases that check what each one checks.
- name: initialize
  required: [2025-11-25]
  cases: [client/lifecycle/handshake, client/traffic/shapes, client/negotiation/offered-version]
- name: tools_call
  required: [2026-07-28, 2025-11-25]
  cases: [client/results/text-intact, client/results/unknown-members, client/traffic/shapes]
- name: elicitation-sep1034-client-defaults
  required: [2025-11-25]
  cases: [client/elicitation/defaults]
  differs: A miss is a warn.
- name: sse-retry
  required: [2025-11-25]
  cases: [client/streams/resume, client/streams/retry-field]
  differs: A client that does not resume is skipped.
- name: request-metadata
  required: [2026-07-28]
  cases: [client/meta/version, client/meta/client-info, client/http/version-header, client/traffic/shapes, client/era/no-common-version]
  differs: A retry at another modern revision is not tried, since there is only one.
- name: auth/metadata-default
  required: [2026-07-28, 2025-11-25]
  cases: [client/oauth/code-flow, client/oauth/discovery/named-metadata, client/oauth/pkce/s256, client/oauth/resource, client/oauth/bearer]
- name: auth/metadata-var1
  required: [2026-07-28, 2025-11-25]
  cases: [client/oauth/discovery/well-known, client/oauth/discovery/issuer-metadata]
- name: auth/metadata-var2
  required: [2026-07-28, 2025-11-25]
  cases: [client/oauth/discovery/well-known, client/oauth/discovery/issuer-metadata]
- name: auth/metadata-var3
  required: [2026-07-28, 2025-11-25]
  cases: [client/oauth/discovery/named-metadata, client/oauth/discovery/issuer-metadata]
- name: auth/basic-cimd
  required: [2026-07-28, 2025-11-25]
  cases: [client/oauth/registration/metadata-document]
- name: auth/scope-from-www-authenticate
  required: [2026-07-28, 2025-11-25]
  cases: [client/oauth/scopes/challenged]
- name: auth/scope-from-scopes-supported
  required: [2026-07-28, 2025-11-25]
  cases: [client/oauth/scopes/unchallenged]
- name: auth/scope-omitted-when-undefined
  required: [2026-07-28, 2025-11-25]
  cases: [client/oauth/scopes/unchallenged]
- name: auth/scope-step-up
  required: [2026-07-28, 2025-11-25]
  cases: [client/oauth/scopes/step-up, client/oauth/scopes/kept]
- name: auth/scope-retry-limit
  required: [2026-07-28, 2025-11-25]
  cases: [client/oauth/scopes/endless-step-up]
  differs: A miss is a warn.
- name: auth/token-endpoint-auth-basic
  required: [2026-07-28, 2025-11-25]
  cases: [client/oauth/registration/auth-method, client/oauth/resource]
- name: auth/token-endpoint-auth-post
  required: [2026-07-28, 2025-11-25]
  cases: [client/oauth/registration/auth-method, client/oauth/resource]
- name: auth/token-endpoint-auth-none
  required: [2026-07-28, 2025-11-25]
  cases: [client/oauth/registration/auth-method, client/oauth/resource]
- name: auth/pre-registration
  required: [2026-07-28, 2025-11-25]
  cases: [client/oauth/registration/preregistered]
- name: auth/2025-03-26-oauth-metadata-backcompat
  differs: The cases for authorization start at 2025-06-18, the first revision with resource metadata.
- name: auth/2025-03-26-oauth-endpoint-fallback
  differs: The cases for authorization start at 2025-06-18, the first revision with resource metadata.
- name: auth/resource-mismatch
  required: [2026-07-28]
  cases: [client/oauth/discovery/other-resource]
- name: auth/offline-access-scope
  required: [2026-07-28]
  cases: [client/oauth/registration/refresh-grant, client/oauth/refresh/not-issued]
- name: auth/offline-access-not-supported
  required: [2026-07-28]
  cases: [client/oauth/scopes/unchallenged]
  differs: A miss is a warn.
- name: auth/authorization-server-migration
  required: [2026-07-28]
  cases: [client/oauth/issuer-change/registration, client/oauth/issuer-change/preregistered]
- name: auth/iss-supported
  required: [2026-07-28]
  cases: [client/oauth/code-flow]
- name: auth/iss-not-advertised
  required: [2026-07-28]
  cases: [client/oauth/iss/unannounced]
- name: auth/iss-supported-missing
  required: [2026-07-28]
  cases: [client/oauth/iss/missing]
- name: auth/iss-wrong-issuer
  required: [2026-07-28]
  cases: [client/oauth/iss/mix-up]
- name: auth/iss-unexpected
  required: [2026-07-28]
  cases: [client/oauth/iss/mix-up, client/oauth/iss/unannounced]
- name: auth/iss-normalized
  required: [2026-07-28]
  cases: [client/oauth/iss/exact]
- name: auth/metadata-issuer-mismatch
  required: [2026-07-28]
  cases: [client/oauth/discovery/other-issuer]
- name: auth/client-credentials-jwt
  cases: [client/oauth/client-credentials/private-key]
- name: auth/client-credentials-basic
  cases: [client/oauth/client-credentials/secret, client/oauth/client-credentials/resource]
- name: auth/enterprise-managed-authorization
  cases: [client/oauth/enterprise/exchange, client/oauth/enterprise/grant]
- name: auth/dpop
  cases: [client/oauth/dpop/token-request, client/oauth/dpop/requests]
- name: auth/dpop-nonce
  cases: [client/oauth/dpop/issuer-nonce, client/oauth/dpop/server-nonce]
- name: auth/wif-jwt-bearer
  cases: [client/oauth/workload/grant, client/oauth/workload/refused]
- name: sep-2322-client-request-state
  required: [2026-07-28]
  cases: [client/rounds/answers, client/rounds/state-echoed, client/rounds/no-state, client/rounds/new-id, client/rounds/isolated, client/results/no-result-type]
- name: http-standard-headers
  required: [2026-07-28]
  cases: [client/http/method-and-name-headers, client/http/name-header-encoded]
- name: http-custom-headers
  required: [2026-07-28]
  cases: [client/mirroring/values, client/mirroring/encoding, client/mirroring/absent]
- name: http-invalid-tool-headers
  required: [2026-07-28]
  cases: [client/mirroring/invalid-tools]
- name: json-schema-ref-no-deref
  required: [2026-07-28]
  cases: [client/schema/remote-reference]
- name: json-schema-2020-12-preservation
  cases: [client/schema/keywords-kept]
  differs: A miss is a warn.
- name: sep-2640-client-no-prefetch
  cases: [client/skills/no-prefetch]
- name: sep-2640-client-verify-digest
  cases: [client/limits/skills.verified/digest]
- name: sep-2640-client-verify-size
  cases: [client/limits/skills.verified/size]
- name: sep-2640-client-verify-frontmatter
  cases: [client/skills/front-matter-checked]
