package agent

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	home = target.DirMark
	// work is the host's working folder, and temporary the one for its temporary files.
	work, temporary = "work", "tmp"
)

// Setting is what the templates of a recipe get.
type Setting struct {
	// ModelURL is the base of the model API, without a version such as /v1.
	ModelURL string
	// Proxy refuses every connection.
	Proxy   string
	Servers []Server
	// RecipeDir is filled in from the recipe.
	RecipeDir string
}

// Home returns the scratch home.
func (Setting) Home() string { return home }

// Key returns the placeholder for an API key.
func (Setting) Key() string { return listen.PlaceholderKey }

// Server is an MCP server that the host is to use. It has a URL or a Command.
type Server struct {
	// Name has only letters, and begins with "conform".
	Name    string
	URL     string
	Command []string
	// Required is set for the one that must be ready before the first turn. The others are meant to be odd.
	Required bool
}

// Program returns the first word of the command.
func (s Server) Program() string { return s.Command[0] }

// Arguments returns the other words.
func (s Server) Arguments() []string { return s.Command[1:] }

// Spec returns how to launch the host once. The base has the program, and what the user adds to the environment.
func (r Recipe) Spec(base target.Spec, setting Setting) (target.Spec, error) {
	var failure error
	setting.RecipeDir = filepath.ToSlash(r.Dir)
	fill := func(name, text string) string {
		var filled strings.Builder
		parsed, err := template.New(name).Funcs(template.FuncMap{"json": message.Encode}).Parse(text)
		if err == nil {
			err = parsed.Execute(&filled, setting)
		}
		if failure == nil {
			failure = err
		}
		return filled.String()
	}
	spec := base
	spec.BasicEnv, spec.Unset, spec.Dir = true, []string{"HOMEDRIVE", "HOMEPATH"}, home+"/"+work
	spec.Command, spec.Env = slices.Clone(base.Command), confinement(setting.Proxy)
	// Hosts look upwards for a project and its .env, and would find the user's if temporary files lie below their home.
	spec.Files = map[string]string{work + "/.env": "", work + "/.git/.keep": "", temporary + "/.keep": ""}
	for i, word := range r.Command[1:] {
		spec.Command = append(spec.Command, fill(fmt.Sprint("word ", i+2, " of the command"), word))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Env)) {
		spec.Env = append(spec.Env, name+"="+fill(name, r.Env[name]))
	}
	for _, path := range slices.Sorted(maps.Keys(r.Files)) {
		spec.Files[path] = fill(path, r.Files[path])
	}
	spec.Env = append(spec.Env, base.Env...)
	return spec, failure
}

// confinement moves each folder of the user into the scratch home, and sends all that is not for loopback to the proxy.
func confinement(proxy string) (env []string) {
	set := func(value string, names ...string) {
		for _, name := range names {
			env = append(env, name+"="+value)
		}
	}
	set(home, "HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA")
	set(home+"/"+temporary, "TMPDIR", "TEMP", "TMP")
	set(proxy, "http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY")
	set("127.0.0.1,localhost", "no_proxy", "NO_PROXY")
	set("made-up", listen.Canary)
	return env
}

// try finds a mistake in a template, and a recipe that would leave the host on its real API or without our servers.
func (r Recipe) try(transport wire.Transport) error {
	const modelURL, address = "http://model.invalid", "server.invalid"
	server := Server{Name: "conform", Command: []string{"relay", address}}
	if transport == wire.HTTP {
		server = Server{Name: "conform", URL: "http://" + address}
	}
	switch spec, err := r.Spec(target.Spec{}, Setting{ModelURL: modelURL, Servers: []Server{server}}); {
	case err != nil:
		return fmt.Errorf("on %s: %w", transport, err)
	case !spec.Mentions(modelURL):
		return errors.New("nothing in it has {{.ModelURL}}, so the host would not use the scripted model")
	case !spec.Mentions(address):
		return fmt.Errorf("on %s, nothing in it gives the host the way to each of {{.Servers}}; "+
			"if the host lacks that transport, list the other under transports", transport)
	}
	return nil
}
