# Findings of mcp-conform that are known and accepted, each with its reason.
format: 1
known:
  - case: auth-server/metadata-documents
    verdict: warn
    reason: oidc-provider has client ID metadata documents as a feature that is off by default, and this set-up leaves it off.
  - case: auth-server/redirect-https
    reason: oidc-provider follows OpenID Connect, which lets a web client of the code flow register an http redirect URI on any host, and sends the code there.
  - case: auth-server/public-credentials
    reason: With open registration, oidc-provider registers a client for client credentials with no authentication, and gives it a token for its id alone.
