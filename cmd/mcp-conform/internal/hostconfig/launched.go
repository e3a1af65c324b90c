package hostconfig

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	maxNameBytes = 255
	// bytesPerFolder is what the search of one folder of a PATH counts for.
	bytesPerFolder = 128
	// projectVariable is one that Claude Code gives each server.
	projectVariable = "CLAUDE_PROJECT_DIR"
)

var commandWord = lazy.Regexp(`"[^"]*"|'[^']*'|\S+`)

func (e entry) launched(x *expansion) (spec target.Spec, err error) {
	var env environment
	if e.EnvFile != "" {
		path := x.inFolder(x.workspace, e.EnvFile)
		if x.err != nil {
			return spec, x.err
		}
		if env, err = x.envFile(path); err != nil {
			return spec, fmt.Errorf("envFile %.200s: %w", e.EnvFile, err)
		}
	}
	own := map[string]string{}
	if x.ofClaudeCode {
		own[projectVariable] = x.workspace
	}
	for _, name := range e.Env.names() {
		own[name] = x.expand(name, string(*e.Env[name]))
	}
	if x.host == vsCode {
		env, spec.Unset = env.withoutNulls(e.Env)
		for name := range own {
			if before := cmp.Or(env.get(name), os.Getenv(name)); strings.EqualFold(name, "PATH") && before != "" {
				own[name] = before + string(filepath.ListSeparator) + own[name]
			}
		}
	}
	env = env.with(own)
	spec.Env = env
	folders := cmp.Or(env.get("PATH"), env.get("Path"))
	if err := x.spend(len(folders) + bytesPerFolder*strings.Count(folders, string(filepath.ListSeparator))); err != nil {
		return spec, err
	}
	spec.Dir = x.inFolder(x.workspace, e.Cwd)
	if x.host.splitsCommand && e.Args == nil {
		e = e.split(x, spec.Dir, folders)
	}
	spec.Command = []string{inPath(x.path("command", e.Command), folders)}
	x.ownEnvironment = env
	fill := x.expand
	if x.host == vsCode {
		fill = x.path
	}
	for _, argument := range e.Args {
		spec.Command = append(spec.Command, fill("args", string(argument)))
	}
	return spec, nil
}

// split takes apart the command lines that Cursor's install links write, unless a file has that whole name.
func (e entry) split(x *expansion, dir, folders string) entry {
	if len(e.Command) > maxPathBytes {
		return e
	}
	words := commandWord().FindAllString(e.Command, -1)
	if len(words) < 2 {
		return e
	}
	trial := expansion{scope: x.scope, host: x.host}
	whole := inPath(trial.path("command", e.Command), folders)
	_, notInPath := exec.LookPath(whole)
	if _, notInDir := os.Stat(filepath.Join(dir, whole)); notInPath == nil || notInDir == nil {
		return e
	}
	if x.doubtful {
		x.warn(`"command" is split at its spaces, as only Cursor does; put the arguments in "args"`)
	}
	for _, word := range words {
		if enclosed(word) {
			word = word[1 : len(word)-1]
		}
		e.Args = append(e.Args, scalar(word))
	}
	e.Command, e.Args = string(e.Args[0]), e.Args[1:]
	return e
}

// inPath finds a command in the entry's own PATH, as hosts do. Any other is left for the PATH of the harness.
func inPath(command, path string) string {
	if len(command) > maxNameBytes || filepath.Base(command) != command {
		return command
	}
	for _, folder := range filepath.SplitList(path) {
		if filepath.IsAbs(folder) {
			if found, err := exec.LookPath(filepath.Join(folder, command)); err == nil {
				return found
			}
		}
	}
	return command
}
