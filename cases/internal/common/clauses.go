package common

import "github.com/mcp-conform/mcp-conform/harness"

const (
	// AuthPage is the specification's page on authorization.
	AuthPage = "basic/authorization"
	// OAuth21 lacks only the number of a section.
	OAuth21 = "https://datatracker.ietf.org/doc/html/draft-ietf-oauth-v2-1-13#section-"
)

// AuthClause points at a section, which before 2026-07-28 stood on the one page about authorization.
func AuthClause(level harness.Level, subpage, anchor, text string) *harness.Clause {
	return &harness.Clause{Level: level, Text: text, Where: AuthPage + subpage + "#" + anchor,
		LegacyWhere: AuthPage + "#" + anchor}
}
