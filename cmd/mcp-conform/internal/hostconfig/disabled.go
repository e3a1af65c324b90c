package hostconfig

import "fmt"

// switches are the members by which an entry turns itself off.
type switches struct {
	Disabled scalar `json:"disabled"`
	Enabled  scalar `json:"enabled"`
}

func (s switches) off() bool { return s.Disabled.is("true") || s.Enabled.is("false") }

// nameFilter holds the lists by which Claude Code and Gemini CLI turn servers off.
type nameFilter struct{ allowed, excluded map[string]bool }

func filterOf(root, project node) (f nameFilter, err error) {
	mcp := root.member("mcp")
	if f.allowed, err = namesIn(mcp.member("allowed"), root.member("allowMCPServers")); err != nil {
		return f, err
	}
	f.excluded, err = namesIn(project.member("disabledMcpServers"), mcp.member("excluded"),
		root.member("excludeMCPServers"))
	return f, err
}

func (f nameFilter) turnsOff(name string) bool {
	return f.excluded[name] || len(f.allowed) > 0 && !f.allowed[name]
}

func namesIn(lists ...node) (map[string]bool, error) {
	set := map[string]bool{}
	for _, list := range lists {
		// A server of opencode may have the name of such a list.
		if list.raw == nil || describesServer(list) {
			continue
		}
		if err := checkSize(list); err != nil {
			return nil, err
		}
		var names []string
		if decode(list.raw, &names) != nil {
			return nil, fmt.Errorf("line %d: want a list of the names of servers", list.line)
		}
		for _, name := range names {
			set[name] = true
		}
	}
	return set, nil
}
