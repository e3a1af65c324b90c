package target

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ConfigMark stands for the path of a filled copy of the spec's Template.
const ConfigMark = "{config}"

// Template is a config file with marks in it. Each copy of the target gets its own, under the same name.
type Template struct{ Name, Text string }

// Mentions reports whether the mark stands in the command, its environment or its files.
func (s Spec) Mentions(mark string) bool {
	return slices.ContainsFunc(slices.Concat(s.Command, s.Env, []string{s.Template.Text}, slices.Collect(maps.Values(s.Files))),
		func(text string) bool { return strings.Contains(text, mark) })
}

// With returns the spec with a value in place of a mark.
func (s Spec) With(mark, value string) Spec { return s.replaced(strings.NewReplacer(mark, value)) }

// writeTemplate puts the file where only the user can read it, and returns the spec that names it.
func (i *Instance) writeTemplate(s Spec) (_ Spec, err error) {
	if s.Template.Name == "" {
		return s, nil
	}
	if i.dir == "" {
		if i.dir, err = os.MkdirTemp("", "mcp"); err != nil {
			return s, err
		}
	}
	path := filepath.Join(i.dir, s.Template.Name)
	return s.With(ConfigMark, path), os.WriteFile(path, []byte(s.Template.Text), 0o600)
}

func (i *Instance) writeFiles(files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(i.dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
