package hostconfig

import "regexp"

// host holds the rules of an entry, where hosts differ.
type host struct {
	name string
	// read puts an entry into the common form. Even with an error, it says whether the entry is disabled.
	read func(x *expansion, raw []byte) (entry, error)
	// reference finds the variables. It is nil for a host that has none.
	reference *regexp.Regexp
	// triesSSE is set where a URL without a type may be of either HTTP transport.
	triesSSE bool
	// splitsCommand is set where "command" may hold the arguments too.
	splitsCommand bool

	// settings, members and paths are the signs of a host that keeps its servers under "mcpServers". The first are
	// found at the top of the file, the second in an entry, and the last at the end of the file's path.
	settings, members, paths []string
}

var (
	// otherHost has the rules that suit most hosts. Claude Code and Copilot CLI both read its file.
	otherHost = &host{read: readCommon, reference: braced(), splitsCommand: true, paths: []string{".mcp.json"}}
	claude    = &host{name: "Claude", read: readCommon, reference: braced(),
		settings: []string{"globalShortcut", "hasCompletedOnboarding", "numStartups", "preferences", "projects"},
		paths:    []string{".claude.json", "claude_desktop_config.json"}}
	cursor = &host{name: "Cursor", read: readCommon, reference: braced(), splitsCommand: true,
		paths: []string{".cursor/mcp.json"}}
	gemini = &host{name: "Gemini CLI", read: readGemini, reference: bracedOrBare(), triesSSE: true,
		settings: []string{"mcp.allowed", "mcp.excluded", "mcp.serverCommand", "security.auth", "security.folderTrust",
			"general.checkpointing", "general.preferredEditor", "general.previewFeatures", "general.sessionRetention",
			"general.vimMode", "ui.theme", "ui.hideBanner", "ui.hideTips", "model.name", "context.fileName",
			"context.fileFiltering", "tools.allowed", "tools.core", "tools.exclude", "tools.sandbox", "ide.enabled",
			"ide.hasSeenNudge", "privacy.usageStatisticsEnabled", "allowMCPServers", "excludeMCPServers",
			"selectedAuthType", "contextFileName", "coreTools", "preferredEditor", "usageStatisticsEnabled"},
		members: []string{"httpUrl", "trust", "includeTools", "excludeTools", "authProviderType"},
		paths:   []string{".gemini/settings.json"}}
	copilot = &host{name: "Copilot CLI", read: readCommon, reference: bracedOrBare(),
		members: []string{"tools"}, paths: []string{".copilot/mcp-config.json", ".github/mcp.json"}}
	windsurf = &host{name: "Windsurf", read: readWindsurf, reference: bracedOrFile(), triesSSE: true,
		members: []string{"serverUrl"}, paths: []string{"windsurf/mcp_config.json", ".codeium/mcp_config.json"}}
	mcpServersHosts = []*host{claude, cursor, gemini, copilot, windsurf, otherHost}

	// Each of these has a key of its own.
	vsCode   = &host{name: "VS Code", read: readCommon, reference: braced()}
	codex    = &host{name: "Codex", read: readCodex}
	zed      = &host{name: "Zed", read: readZed}
	opencode = &host{name: "opencode", read: readOpencode, reference: withoutDollar(), triesSSE: true}
)

// hosted is an entry or a list of them. A list without a host is one whose signs have to tell.
type hosted struct {
	node
	host *host
	// doubtful is set where the file gives no sign of the host, or signs of several.
	doubtful bool
}
