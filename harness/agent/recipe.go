// Package agent holds the recipes by which an agent host runs against a scripted model, with none of its user's
// settings or credentials. docs/hosts.md has their format.
package agent

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/harness/model"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

//go:embed recipes
var builtIn embed.FS

// Recipe says how to run one host. Its arguments, variables and files are templates, which get a Setting.
type Recipe struct {
	// Name is what reports call the host, and Version the one that the recipe was made for.
	Name, Version string
	// API is one of model.APIs.
	API     string
	Command []string
	Env     map[string]string
	// Files maps paths below the scratch home to their text.
	Files      map[string]string
	Transports []wire.Transport
	// Dir is the folder of the recipe's file, if it has one.
	Dir string
}

// Names returns those of the built-in recipes.
func Names() (names []string) {
	entries, _ := fs.ReadDir(builtIn, "recipes") // The folder is embedded.
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".yaml"))
	}
	return names
}

// BuiltIn returns the recipe with one of Names.
func BuiltIn(name string) (Recipe, error) {
	text, err := builtIn.ReadFile("recipes/" + name + ".yaml")
	if err != nil {
		return Recipe{}, fmt.Errorf("there is no recipe %q", name)
	}
	return Parse(text)
}

// Parse reads a recipe in YAML or JSON, and tries its templates.
func Parse(text []byte) (r Recipe, err error) {
	var document, further yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		return r, errors.New("it is empty")
	case err != nil:
		return r, fmt.Errorf("%w; look for a tab as indent, a no-break space, a ``` fence, or a value that starts with {{ "+
			"and lacks quotes", err)
	case document.Content[0].Kind != yaml.MappingNode:
		return r, fmt.Errorf("line %d: want fields such as name, api and command", document.Content[0].Line)
	case decoder.Decode(&further) == nil && further.Content[0].Tag != "!!null":
		return r, fmt.Errorf("line %d: a file holds one recipe", further.Line)
	}
	if err := r.read(document.Content[0]); err != nil {
		return r, err
	}
	if r.Transports == nil {
		r.Transports = transports()
	}
	return r, r.check()
}

func transports() []wire.Transport { return []wire.Transport{wire.Stdio, wire.HTTP} }

func (r *Recipe) read(mapping *yaml.Node) error {
	const list, texts = "a list such as [a, b]", "indented NAME: TEXT lines"
	fields := map[string]struct {
		into any
		want string
	}{"name": {&r.Name, "text"}, "version": {&r.Version, "text"}, "api": {&r.API, "text"}, "command": {&r.Command, list},
		"env": {&r.Env, texts}, "files": {&r.Files, texts}, "transports": {&r.Transports, list}}
	given := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		name, line := strings.ToLower(strings.TrimSpace(pair[0].Value)), pair[0].Line
		field, known := fields[name]
		switch {
		case !known:
			return fmt.Errorf("line %d: %.40q is not one of %v", line, pair[0].Value, slices.Sorted(maps.Keys(fields)))
		case given[name]:
			return fmt.Errorf("line %d: %s is given twice", line, name)
		case pair[1].Decode(field.into) != nil:
			return fmt.Errorf("line %d: %s: want %s, with each name once and quotes around text that starts with {{", line,
				name, field.want)
		}
		given[name] = true
	}
	r.API = strings.ToLower(strings.TrimSpace(r.API))
	for i, transport := range r.Transports {
		r.Transports[i] = wire.Transport(strings.ToLower(strings.TrimSpace(string(transport))))
	}
	return nil
}

func (r Recipe) check() error {
	switch {
	case r.Name == "":
		return errors.New("it has no name")
	case !slices.Contains(model.APIs(), r.API):
		return fmt.Errorf("api: %.40q is not one of %v", r.API, model.APIs())
	case len(r.Command) == 0 || r.Command[0] == "":
		return errors.New("it has no command")
	case len(r.Transports) == 0:
		return fmt.Errorf("transports: want one or both of %v", transports())
	}
	for path := range r.Files {
		if !filepath.IsLocal(path) || strings.HasPrefix(path, "~") {
			return fmt.Errorf("files: %.80q must be a path below the scratch home, such as .acme/config.json", path)
		}
	}
	for _, transport := range r.Transports {
		if !slices.Contains(transports(), transport) {
			return fmt.Errorf("transports: %.40q is not one of %v", transport, transports())
		}
		if err := r.try(transport); err != nil {
			return err
		}
	}
	return nil
}
