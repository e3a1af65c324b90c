// Package hostconfig reads the server lists of Claude Desktop, Claude Code, Cursor and VS Code.
package hostconfig

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"github.com/mcp-conform/mcp-conform/cmd/mcp-conform/internal/textfile"
	"github.com/mcp-conform/mcp-conform/harness/target"
)

const (
	maxFileBytes = 16 << 20
	// maxValues bounds the depth and the memory of the parser, which has no limit of its own.
	maxValues  = 250_000
	maxServers = 1000
)

// Server is one entry of a config.
type Server struct {
	Name     string
	Disabled bool
	Spec     target.Spec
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
	root, err := parse(data)
	if err != nil {
		return nil, err
	}
	if err := checkSections(data, root); err != nil {
		return nil, err
	}
	scope := newScope(path, root)
	var entries []hujson.ObjectMember
	// Claude Code's own file has further servers for each project, and VS Code's settings have theirs under "mcp".
	for _, list := range []*hujson.Value{member(root, "projects", scope.workspace, "mcpServers"), member(root, "mcpServers"), member(root, "servers"), member(root, "mcp", "servers")} {
		if list == nil {
			continue
		}
		object, ok := list.Value.(*hujson.Object)
		if !ok {
			return nil, fmt.Errorf("line %d: want an object that maps names to servers", lineAt(data, list.StartOffset))
		}
		if err := checkNames(data, object); err != nil {
			return nil, err
		}
		earlier := slices.Clone(entries)
		for _, entry := range object.Members {
			if !slices.ContainsFunc(earlier, func(e hujson.ObjectMember) bool { return nameOf(e) == nameOf(entry) }) {
				entries = append(entries, entry)
			}
		}
	}
	if len(entries) == 0 {
		return nil, errors.New(`it lists no server under "mcpServers" or "servers"`)
	}
	var servers []Server
	var turnedOff []string
	if list := member(root, "projects", scope.workspace, "disabledMcpServers"); list != nil && decode(list.Pack(), &turnedOff) != nil {
		return nil, fmt.Errorf("line %d: want a list of the names of servers", lineAt(data, list.StartOffset))
	}
	for _, entry := range entries {
		server := scope.server(nameOf(entry), entry.Value.Pack())
		server.Disabled = server.Disabled || slices.Contains(turnedOff, server.Name)
		if server.Problem != nil {
			server.Problem = fmt.Errorf("config %s: line %d: %w", path, lineAt(data, entry.Name.StartOffset), server.Problem)
		}
		servers = append(servers, server)
	}
	return servers, nil
}

func parse(data []byte) (*hujson.Value, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, errors.New("it is empty")
	}
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("["))+bytes.Count(data, []byte(",")) > maxValues {
		return nil, errors.New("it has more than 250,000 brackets and commas")
	}
	// The parser wants a line break after a last comment.
	root, err := hujson.Parse(append(slices.Clone(data), '\n'))
	if err != nil {
		cause := strings.TrimPrefix(err.Error(), "hujson: ")
		// The parser quotes a bad literal, which may be a secret.
		if place, _, quotes := strings.Cut(cause, "invalid literal"); quotes {
			return nil, fmt.Errorf(`%sthe value is not valid JSON; text needs straight double quotes, one line, and \\ for each backslash`, place)
		}
		return nil, fmt.Errorf("%s; look for a missing comma or bracket, a curly quote, a no-break space or a ``` fence", cause)
	}
	root.Standardize()
	return &root, nil
}

// checkSections refuses a list that was pasted in beside another, since one of the two would go untested.
func checkSections(data []byte, root *hujson.Value) error {
	object, ok := root.Value.(*hujson.Object)
	if !ok {
		return errors.New(`want an object with "mcpServers" or "servers"`)
	}
	seen := map[string]bool{}
	for _, section := range object.Members {
		name := strings.ToLower(nameOf(section))
		if seen[name] && (name == "mcpservers" || name == "servers") {
			return fmt.Errorf("line %d: %q is given twice; put all servers in one", lineAt(data, section.Name.StartOffset), nameOf(section))
		}
		seen[name] = true
	}
	return nil
}

func checkNames(data []byte, servers *hujson.Object) error {
	if len(servers.Members) > maxServers {
		return errors.New("it lists more than 1,000 servers")
	}
	seen := map[string]bool{}
	for _, entry := range servers.Members {
		if seen[nameOf(entry)] {
			return fmt.Errorf("line %d: the server %.80q is listed twice", lineAt(data, entry.Name.StartOffset), nameOf(entry))
		}
		seen[nameOf(entry)] = true
	}
	return nil
}

func nameOf(m hujson.ObjectMember) string {
	name, _ := jsontext.AppendUnquote(nil, m.Name.Value.(hujson.Literal)) // Invalid UTF-8 is an error that still yields the text.
	return string(name)
}

// member follows names in any letter case, and returns nil where one is missing.
func member(value *hujson.Value, names ...string) *hujson.Value {
	for _, name := range names {
		object, ok := value.Value.(*hujson.Object)
		if !ok {
			return nil
		}
		i := slices.IndexFunc(object.Members, func(m hujson.ObjectMember) bool {
			return strings.EqualFold(nameOf(m), name) || nameOf(m) == filepath.ToSlash(name)
		})
		if i < 0 {
			return nil
		}
		value = &object.Members[i].Value
	}
	return value
}

func lineAt(data []byte, offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }

// decode words its error without the value, which may be a secret.
func decode(raw []byte, into any) error {
	err := json.Unmarshal(raw, into, json.MatchCaseInsensitiveNames(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("at %.80s: %w", syntax.JSONPointer, syntax.Err)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		if semantic.JSONPointer == "" {
			return errors.New(`want an object with a "command" or a "url"`)
		}
		return fmt.Errorf("the value at %.80s has the wrong type", semantic.JSONPointer)
	}
	return err
}
