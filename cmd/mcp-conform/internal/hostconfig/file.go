// Package hostconfig reads the server lists of Claude Desktop, Claude Code, Codex, Copilot CLI, Cursor, Gemini CLI,
// opencode, VS Code, Windsurf and Zed.
package hostconfig

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/cmd/mcp-conform/internal/textfile"
	"github.com/mcp-conform/mcp-conform/harness/target"
)

const (
	maxFileBytes = 16 << 20
	// maxValues bounds each list that is decoded. The rest of the file is only scanned.
	maxValues  = 250_000
	maxServers = 1000
)

const wantedKeys = `"mcpServers", "servers", "context_servers", "mcp" or, in TOML, [mcp_servers.NAME]`

var sections = []string{"mcpservers", "servers", "context_servers", "mcp", codexKey}

// Server is one entry of a config.
type Server struct {
	Name     string
	Disabled bool
	Spec     target.Spec
	// StartupTimeout is how long the host waits for the server to start, or zero if the entry does not say.
	StartupTimeout time.Duration
	// Files holds the paths of the further files that the entry names as its input, even if it has a Problem.
	Files []string
	// Warnings say what the server goes without. They hold no value from the file.
	Warnings []string
	// Problem says why the entry gives no Spec. It holds no value from the file.
	Problem error
}

// Load returns the servers of a config, in its order. A broken entry is returned with its Problem.
func Load(path string) ([]Server, error) {
	servers, err := load(path)
	if err != nil {
		return nil, fmt.Errorf("config %s: %w", path, err)
	}
	return servers, nil
}

func load(path string) ([]Server, error) {
	data, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	read := parse
	if isTOML(data) {
		read = parseTOML
	}
	root, err := read(data)
	if err != nil {
		return nil, err
	}
	if err := checkSections(root); err != nil {
		return nil, err
	}
	scope := newScope(path)
	// Claude Code's own file has further servers for each project.
	project := root.member("projects", scope.workspace)
	lists, inputs := listsOf(root, project), root.member("inputs")
	if inputs.raw == nil {
		inputs = root.member("mcp", "inputs")
	}
	for _, list := range append(lists, hosted{node: inputs}) {
		if err := checkSize(list.node); err != nil {
			return nil, err
		}
	}
	entries, err := entriesOf(lists)
	if err != nil {
		return nil, err
	}
	assignHosts(entries, root, path)
	filter, err := filterOf(root, project)
	if err != nil {
		return nil, err
	}
	scope.inputs = defaultsOf(inputs)
	var servers []Server
	for _, entry := range entries {
		server := scope.server(entry)
		server.Disabled = server.Disabled || filter.turnsOff(server.Name)
		if server.Problem != nil {
			server.Problem = fmt.Errorf("config %s: line %d: %w", path, entry.line, server.Problem)
		}
		servers = append(servers, server)
	}
	return servers, nil
}

func checkSize(list node) error {
	if list.holdsMoreThan(maxValues) {
		return tooManyValues(fmt.Sprint("line ", list.line), strconv.Quote(list.name))
	}
	return nil
}

func tooManyValues(place, what string) error {
	return fmt.Errorf("%s: %s holds more than 250,000 names and values", place, what)
}

// checkSections refuses a list that was pasted in beside another, since one of the two would go untested.
func checkSections(root node) error {
	if root.raw.Kind() != '{' {
		return errors.New("want an object with " + wantedKeys)
	}
	seen := map[string]bool{}
	for section := range root.members() {
		if name := strings.ToLower(section.name); slices.Contains(sections, name) {
			if seen[name] {
				return fmt.Errorf("line %d: %q is given twice; put all servers in one", section.line, section.name)
			}
			seen[name] = true
		}
	}
	return nil
}

// entriesOf joins lists of servers. Of two with the same name, that of the earlier list wins.
func entriesOf(lists []hosted) (entries []hosted, err error) {
	taken := map[string]bool{}
	for _, list := range lists {
		if list.raw != nil && list.raw.Kind() != '{' {
			return nil, fmt.Errorf("line %d: want an object that maps names to servers", list.line)
		}
		seen := map[string]bool{}
		for entry := range list.members() {
			switch {
			case entry.name == "$schema" && entry.raw.Kind() == '"':
				continue
			case seen[entry.name]:
				return nil, fmt.Errorf("line %d: the server %.80q is listed twice", entry.line, entry.name)
			case len(seen) == maxServers:
				return nil, fmt.Errorf("line %d: it lists more than 1,000 servers", entry.line)
			case !taken[entry.name]:
				entries = append(entries, hosted{node: entry, host: list.host})
			}
			seen[entry.name], taken[entry.name] = true, true
		}
	}
	if len(entries) == 0 {
		return nil, errors.New("it lists no server under " + wantedKeys)
	}
	return entries, nil
}
