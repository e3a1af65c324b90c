package hostconfig

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	maxExpandedBytes = 1 << 20
	// maxSpentBytes bounds all entries together, since each can draw on the same large value or file.
	maxSpentBytes = 32 << 20
	// bytesPerReference is what the look-up of a variable counts for, even if it is empty.
	bytesPerReference = 64
	maxWarnings       = 10
)

var notWord = lazy.Regexp(`\W`)

// scope is what the variables of a config stand for.
type scope struct {
	workspace, home string
	// folder holds the config.
	folder string
	// ofClaudeCode is set for the files whose servers Claude Code starts.
	ofClaudeCode bool
	// inputs holds the defaults of the values that VS Code would ask for.
	inputs     map[string]string
	envFiles   map[string]envFile
	valueFiles map[string]valueFile
	spent      int
}

func newScope(path string) *scope {
	name := filepath.Base(path)
	s := &scope{envFiles: map[string]envFile{}, valueFiles: map[string]valueFile{},
		ofClaudeCode: name == ".mcp.json" || name == ".claude.json"}
	s.folder, _ = filepath.Abs(filepath.Dir(path))
	// Where either is unknown, the variable that stands for it is reported as missing.
	s.workspace, _ = os.Getwd()
	s.home, _ = os.UserHomeDir()
	if project := projectOf(path); project != "" && project != s.home {
		s.workspace = project
	}
	return s
}

func (s *scope) spend(bytes int) error {
	if s.spent += bytes; s.spent > maxSpentBytes {
		return fmt.Errorf("the variables of the entries up to this one come to more than %d MiB", maxSpentBytes>>20)
	}
	return nil
}

func defaultsOf(list node) map[string]string {
	var inputs []struct {
		ID      string `json:"id"`
		Default scalar `json:"default"`
	}
	defaults := map[string]string{}
	if decode(list.raw, &inputs) == nil {
		for _, input := range inputs {
			defaults[input.ID] = string(input.Default)
		}
	}
	return defaults
}

// expansion fills in the variables of one entry. It keeps the first error.
type expansion struct {
	*scope
	host     *host
	doubtful bool
	warnings []string
	// ownEnvironment is what the entry gives its command.
	ownEnvironment environment
	secrets        []string
	size           int
	err            error
}

// expand takes the name of the member for its warnings.
func (x *expansion) expand(member, text string) string {
	if x.host.reference == nil {
		return text
	}
	if x.doubtful && bare().MatchString(text) {
		x.warnOfDoubt(member)
	}
	return x.host.reference.ReplaceAllStringFunc(text, func(whole string) string {
		if r, ok := parseReference(whole); ok {
			return x.fill(member, r)
		}
		return whole
	})
}

// warnOfDoubt leaves out the name, which may be a part of a password.
func (x *expansion) warnOfDoubt(member string) {
	reading := "stays as it is, but Gemini CLI and Copilot CLI would fill it in"
	if x.host.reference == bracedOrBare() {
		reading = "is a variable, as in " + x.host.name + ", but other hosts would leave it as it is"
	}
	x.warn(fmt.Sprintf("the file's host is not certain: a $NAME in %.80q %s; write ${NAME} for a variable",
		member, reading))
}

func (x *expansion) fill(member string, r reference) string {
	if x.err = cmp.Or(x.err, x.spend(bytesPerReference)); x.err != nil {
		// The variable is still a secret to the other entries.
		if x.spend(0) == nil && r.source != "file" {
			x.lookup(r)
		}
		return ""
	}
	value, remedy := x.lookup(r)
	value = x.counted(value)
	switch {
	case x.err != nil:
	case value != "" || r.hasFallback:
		return cmp.Or(value, r.fallback)
	case r.source == "" && x.ownEnvironment.get(r.name) != "":
		// A shell, or a bridge such as mcp-remote, fills this in from its environment.
		return r.text
	case x.host == opencode && r.source == "env":
		x.warn(describeVariable(r.name, member) + " has no value, so it gives empty text")
	case x.takesEmpty(r):
		x.warn(fmt.Sprintf("%.80s is empty; to give it a value, %.200s", r.text, remedy))
	case r.bare:
		x.warn(fmt.Sprintf("a $NAME in %.80q stays as it is, since no such environment variable is set", member))
		return r.text
	default:
		x.err = fmt.Errorf("%.80s has no value; %.200s", r.text, remedy)
	}
	return ""
}

// counted holds a value against the bounds, and returns "" for one that is past them.
func (x *expansion) counted(value string) string {
	x.err = cmp.Or(x.err, x.spend(len(value)))
	if x.size += len(value); x.err == nil && x.size > maxExpandedBytes {
		x.err = fmt.Errorf("its variables come to more than %d MiB", maxExpandedBytes>>20)
	}
	if x.err != nil {
		return ""
	}
	return value
}

// takesEmpty reports whether the host starts a server although that variable has no value.
func (x *expansion) takesEmpty(r reference) bool {
	_, set := os.LookupEnv(r.name)
	return r.source == "file" || r.source == "env" && x.host == vsCode || set && (r.source == "env" || r.source == "")
}

func (x *expansion) warn(text string) {
	if len(x.warnings) < maxWarnings && !slices.Contains(x.warnings, text) {
		x.warnings = append(x.warnings, text)
	}
}

func (x *expansion) lookup(r reference) (value, remedy string) {
	source, name := r.source, r.name
	builtIn := map[string]string{"workspaceFolder": x.workspace, "workspaceRoot": x.workspace,
		"workspaceFolderBasename": filepath.Base(x.workspace),
		"userHome":                x.home, "pathSeparator": string(filepath.Separator), "/": string(filepath.Separator)}
	switch value, known := builtIn[name]; {
	case source == "" && known && !r.bare:
		return value, "write the path in its place"
	case source == "" || source == "env":
		return x.fromEnvironment(name), "set the environment variable " + name
	case source == "file":
		return x.fromFile(name), "write it into that file"
	case source == "input":
		variable := "MCP_INPUT_" + strings.ToUpper(notWord().ReplaceAllString(name, "_"))
		return cmp.Or(x.fromEnvironment(variable), x.inputs[name]), "set the environment variable " + variable
	}
	return "", "only the editor knows it, so use ${env:NAME} in its place"
}

// fromEnvironment takes any value for a secret but the path of a folder, such as HOME.
func (x *expansion) fromEnvironment(name string) string {
	value := os.Getenv(name)
	if info, err := os.Stat(value); value != "" && (err != nil || !info.IsDir()) {
		x.secrets = append(x.secrets, value)
	}
	return value
}

func (x *expansion) path(member, text string) string {
	if text == "~" || strings.HasPrefix(text, "~/") || strings.HasPrefix(text, `~\`) {
		return x.fill(member, reference{text: "~", name: "userHome"}) + x.expand(member, text[1:])
	}
	return x.expand(member, text)
}

func (x *expansion) inFolder(folder, text string) string {
	path := x.path("a path", text)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}
