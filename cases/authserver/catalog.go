// Package authserver holds the cases for the OAuth authorization servers that MCP servers name. A file's name starts
// with the first word of its cases' ids.
//
// A case reaches its target only through harness.T, as an OAuth client, and may leave clients and grants behind there.
// It keeps no state between runs, and never imports the reference.
package authserver

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// Cases returns them in the order of the report.
func Cases() []harness.Case {
	all := slices.Concat(issuerMetadataCases, issuerAuthorizationCases, issuerGrantCases, issuerAuthenticationCases,
		issuerDocumentCases, issuerDPoPCases, issuerEnterpriseCases, issuerWorkloadCases, issuerLimitCases())
	for i := range all {
		all[i].Role, all[i].Needs.Transports, all[i].Needs.Once = harness.AuthServerRole, common.OnHTTP, true
		// MCP has made demands of a separate authorization server since this revision.
		all[i].Needs.Since = max(all[i].Needs.Since, message.V20250618)
	}
	return all
}
