package cases

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
)

var rolesOf = map[limits.Side][]harness.Role{
	limits.Server:     {harness.ServerRole},
	limits.Client:     {harness.ClientRole},
	limits.Both:       {harness.ServerRole, harness.ClientRole},
	limits.AuthServer: {harness.AuthServerRole},
}

// Gap is a row that binds a role, and has no case for it.
type Gap struct {
	Row  limits.ID
	Role harness.Role
}

// Gaps returns what these cases leave uncovered. A row that binds both sides needs a case for each.
func Gaps(among []harness.Case) (gaps []Gap) {
	for _, row := range limits.Rows() {
		for _, role := range rolesOf[row.Side] {
			if !slices.ContainsFunc(among,
				func(c harness.Case) bool { return c.Role == role && slices.Contains(c.Rows, row.ID) }) {
				gaps = append(gaps, Gap{row.ID, role})
			}
		}
	}
	return gaps
}
