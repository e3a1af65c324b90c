package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/reports"
)

func digest(parts ...string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// describe returns a target with no results yet, and with what tells it from others in a merge.
func (f *runFlags) describe(role harness.Role, spec target.Spec) reports.Target {
	if f.name != "" {
		return reports.Target{Name: f.name, Named: true, Role: role.String(), Identity: digest(f.name)}
	}
	var name []string
	for _, word := range targetWords(spec) {
		name = append(name, shellWord(word.Masked()))
	}
	described := reports.Target{Name: strings.TrimPrefix(strings.Join(name, " "), "-- "), Role: role.String()}
	described.Identity, described.Directory = identify(spec, spec.Dir)
	return described
}

// identify leaves out credentials, since each run may have its own, and the paths that differ between machines.
func identify(spec target.Spec, further ...string) (identity, directory string) {
	words := targetWords(spec)
	for _, entry := range slices.Sorted(slices.Values(spec.Env)) {
		words = append(words, judgeOf(spec).Setting(entry))
	}
	// Where either is unknown, nothing is replaced.
	start, _ := filepath.Abs(spec.Dir)
	home, _ := os.UserHomeDir()
	portable := strings.NewReplacer(cmp.Or(start, "."), ".", cmp.Or(home, "~"), "~")
	var masked, hidden []string
	for _, word := range words {
		masked, hidden = append(masked, portable.Replace(word.Masked())),
			append(hidden, portable.Replace(word.WithoutCredentials()))
	}
	if spec.Launched() {
		directory = digest(start)
	}
	// One byte tells nearly all hidden values apart, and is too little to find one by trying.
	return digest(append(masked, further...)...) + digest(hidden...)[:2], directory
}

// filled returns the described target with what a run found.
func filled(described, tested reports.Target) reports.Target {
	tested.Name, tested.Named, tested.Role = described.Name, described.Named, described.Role
	tested.Identity, tested.Directory = described.Identity, described.Directory
	return tested
}
