package asclient

import (
	"maps"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/hints"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// Allowance says which real tools the user allows the harness to call, and what is good to call them with.
type Allowance struct {
	Names []string
	// ReadOnly also allows each tool that hints.ReadOnly accepts.
	ReadOnly bool
	// Arguments are known to be good for the tool that they stand under.
	Arguments map[string][]message.JSON
	// Values are known to be good for any argument of that name.
	Values map[string]message.JSON
}

// Called returns the tools that the user allows the harness to call: those named, and then the read-only ones.
func (s *Server) Called() []string {
	allowed := s.Allowance()
	names := slices.Clone(allowed.Names)
	if allowed.ReadOnly {
		for _, name := range slices.Sorted(maps.Keys(s.profile.Tools)) {
			if !slices.Contains(allowed.Names, name) && s.mayCall(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Allowance returns what the user has said about calls of real tools.
func (s *Server) Allowance() Allowance { return s.discovery.config.Allowance }

func (s *Server) mayCall(name string) bool {
	return slices.Contains(s.Allowance().Names, name) || s.Allowance().ReadOnly && hints.ReadOnly(s.profile.Tools[name])
}
