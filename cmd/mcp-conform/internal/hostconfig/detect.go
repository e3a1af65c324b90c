package hostconfig

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// listsOf returns the places of a file that may hold servers, in the order in which they win.
func listsOf(root, project node) []hosted {
	// VS Code's settings, Gemini CLI and opencode each have their own use for "mcp".
	mcp := root.member("mcp")
	underMCP := hosted{node: mcp.member("servers"), host: vsCode}
	if describesServer(underMCP.node) || underMCP.raw == nil && listsServer(mcp) {
		underMCP = hosted{node: mcp, host: opencode}
	}
	lists := []hosted{{node: project.member("mcpServers")}, {node: root.member("mcpServers")},
		{node: root.member("servers"), host: vsCode}, underMCP,
		{node: root.member("context_servers"), host: zed}, {node: root.member(codexKey), host: codex}}
	if !slices.ContainsFunc(lists, func(list hosted) bool { return list.raw != nil }) && isBareList(root) {
		return []hosted{{node: root, host: copilot}}
	}
	return lists
}

func listsServer(n node) bool {
	for member := range n.members() {
		if describesServer(member) {
			return true
		}
	}
	return false
}

// describesServer tells an entry from a list, which has an object where it has one of these names.
func describesServer(n node) bool {
	return slices.ContainsFunc([]string{"command", "url", "type"}, func(name string) bool {
		kind := n.member(name).raw.Kind()
		return kind == '"' || kind == '['
	})
}

// isBareList is strict, since other files have a "command" or a "url" too, which must not be run or reached.
func isBareList(root node) bool {
	balance, complete := 0, false
	for member := range root.members() {
		if !describesServer(member) {
			balance--
			continue
		}
		balance++
		switch member.member("type").word() {
		case "", "local", "stdio":
			complete = complete || member.member("command").word() != ""
		case "http", "streamable-http", "sse":
			complete = complete || member.member("url").word() != ""
		}
	}
	return complete && balance >= 0
}

// assignHosts gives a host to the entries of "mcpServers". The path comes before the signs of other entries, so that
// one entry which was pasted from another host's instructions does not change the rest.
func assignHosts(entries []hosted, root node, path string) {
	bySettings, byPath := hostOfSettings(root), hostOfPath(path)
	own := make([]*host, len(entries))
	for i, entry := range entries {
		if entry.host == nil {
			own[i] = hostOfEntry(entry.node)
		}
	}
	signs := map[*host]bool{}
	for _, sign := range append([]*host{bySettings, byPath}, own...) {
		if sign != nil {
			signs[sign] = true
		}
	}
	var byOthers *host
	if len(signs) == 1 {
		byOthers = cmp.Or(own...)
	}
	for i := range entries {
		if entry := &entries[i]; entry.host == nil {
			entry.host = cmp.Or(bySettings, own[i], byPath, byOthers, otherHost)
			entry.doubtful = len(signs) > 1 || entry.host == otherHost
		}
	}
}

// hostOfSettings returns nil unless the settings are those of one host.
func hostOfSettings(root node) (found *host) {
	for member := range root.members() {
		h := hostWith(func(h *host) []string { return h.settings }, func(setting string) bool {
			name, inner, nested := strings.Cut(setting, ".")
			return strings.EqualFold(member.name, name) && (!nested || member.member(inner).raw != nil)
		})
		if h != nil && found != nil && h != found {
			return nil
		}
		found = cmp.Or(found, h)
	}
	return found
}

func hostOfEntry(entry node) *host {
	switch {
	case entry.member("type").word() == "local":
		return copilot
	case len(fileReferences(entry.raw, windsurf)) > 0:
		return windsurf
	}
	return hostWith(func(h *host) []string { return h.members }, func(name string) bool {
		return entry.member(name).raw != nil
	})
}

func hostOfPath(path string) *host {
	path, _ = filepath.Abs(path)
	return hostWith(func(h *host) []string { return h.paths }, func(end string) bool {
		return strings.HasSuffix(filepath.ToSlash(path), "/"+end)
	})
}

func hostWith(signs func(*host) []string, present func(sign string) bool) *host {
	for _, h := range mcpServersHosts {
		if slices.ContainsFunc(signs(h), present) {
			return h
		}
	}
	return nil
}

// projectOf returns the folder in which a host would start the servers of a project's config, or "" for another file.
func projectOf(path string) string {
	path, _ = filepath.Abs(path)
	folder := filepath.Dir(path)
	switch {
	case slices.Contains([]string{".codex", ".cursor", ".gemini", ".github", ".opencode", ".vscode", ".zed"},
		filepath.Base(folder)):
		return filepath.Dir(folder)
	case strings.HasSuffix(filepath.ToSlash(folder), "/.config/opencode"):
		return ""
	case slices.Contains([]string{".mcp.json", "opencode.json", "opencode.jsonc"}, filepath.Base(path)):
		return folder
	}
	return ""
}
