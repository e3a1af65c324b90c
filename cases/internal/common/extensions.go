package common

import "github.com/mcp-conform/mcp-conform/harness"

// The texts of the extensions for authorization, each at the commit that the cases follow.
const (
	authExtensions = "https://github.com/modelcontextprotocol/ext-auth/blob/"

	DPoPExtension     = authExtensions + "00b6ea4cffec9b50306f8205940c482fe124b239/specification/experimental/dpop.mdx#"
	WorkloadExtension = authExtensions + "2f879a6a40ce44a091163b797399492e5ebe7cc8/specification/experimental/" +
		"workload-identity-federation.mdx#"
	EnterpriseExtension = authExtensions + "15ca394e00a66434520b9ade26294999295a43ae/specification/stable/" +
		"enterprise-managed-authorization/2026-07-28/enterprise-managed-authorization.mdx#"
)

// These lack only the number of a section.
const (
	DPoP          = "https://www.rfc-editor.org/rfc/rfc9449#section-"
	IdentityGrant = "https://www.ietf.org/archive/id/draft-ietf-oauth-identity-assertion-authz-grant-04.html#section-"
)

// AssertionGrant is the grant type by which a workload's JWT or an identity provider's grant gives a token.
const AssertionGrant = "urn:ietf:params:oauth:grant-type:jwt-bearer"

// Experimental says in the title of each case that its extension may still change.
func Experimental(cases ...harness.Case) []harness.Case {
	for i := range cases {
		cases[i].Title += " (experimental extension)"
	}
	return cases
}

// DPoPClause cites a section of that extension.
func DPoPClause(level harness.Level, anchor, text string) *harness.Clause {
	return &harness.Clause{Level: level, Text: text, Where: DPoPExtension + anchor}
}
