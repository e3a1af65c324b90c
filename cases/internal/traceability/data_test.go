// Package traceability_test holds the data in testdata/traceability against the catalogue and the specification,
// and writes docs/traceability.md from it.
package traceability_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/cases"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const root = "../../.."

// sections gives, for a place such as "basic/index#requests", a number of the keywords MUST and MUST NOT there.
type sections map[string]int

// party is one file of requirements. It accounts for every keyword on its pages.
type party struct {
	Title string
	// Only and Omit are prefixes of pages. Without Only, all pages count.
	Only, Omit   []string
	Requirements []requirement
	// Others are the keywords that bind someone else, or only point to another page.
	Others map[message.Revision]sections
}

type requirement struct {
	Says              string
	At                map[message.Revision]sections
	Cases             []string
	Unseen, Unchecked string
	// RunsAt is the revision of the peer that the cases need, where it is not the one that states the requirement.
	RunsAt message.Revision `yaml:"runsAt"`
}

func read[Document any](path string) (document Document) {
	text, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	Expect(decoder.Decode(&document)).To(Succeed(), path)
	return document
}

func parties() (all []party) {
	paths, _ := filepath.Glob(root + "/testdata/traceability/requirements/*.yaml")
	Expect(paths).NotTo(BeEmpty())
	for _, path := range paths {
		all = append(all, read[party](path))
	}
	return all
}

var scoredRoles = []string{"server", "client"}

// revisions returns those that the party's requirements name, newest first.
func (p party) revisions() []message.Revision {
	return slices.DeleteFunc(message.Revisions(), func(revision message.Revision) bool {
		return !slices.ContainsFunc(p.Requirements, func(r requirement) bool { return r.At[revision] != nil })
	})
}

var catalogue = func() map[string]harness.Case {
	byID := map[string]harness.Case{}
	for _, c := range cases.All() {
		byID[c.ID] = c
	}
	return byID
}()

func anyRunsAt(ids []string, revision message.Revision) bool {
	return slices.ContainsFunc(ids, func(id string) bool {
		needs := catalogue[id].Needs
		return revision >= needs.Since && (needs.Until == "" || revision <= needs.Until)
	})
}

func unknownCases(ids []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return catalogue[id].ID != "" })
}
