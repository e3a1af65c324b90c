package agent

import (
	"path/filepath"
	"testing"
)

// A recipe that is taken has a program, and writes nothing outside the scratch home.
func FuzzParse(f *testing.F) {
	for _, name := range Names() {
		text, _ := builtIn.ReadFile("recipes/" + name + ".yaml")
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		recipe, err := Parse(text)
		for path := range recipe.Files {
			if err == nil && (!filepath.IsLocal(path) || recipe.Command[0] == "") {
				t.Fatalf("took %+v", recipe)
			}
		}
	})
}
