package traceability_test

import (
	"cmp"
	"flag"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/cases/official"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// specVariable names a copy of the specification: a folder with one subfolder for each revision.
const specVariable = "MCP_SPEC_DIR"

var update = flag.Bool("update", false, "rewrite docs/traceability.md")

func TestTraceability(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "traceability")
}

var _ = Describe("the requirements", func() {
	It("each have cases that exist and run at their revisions, or one reason", func() {
		for _, p := range parties() {
			for _, r := range p.Requirements {
				Expect(r.At).NotTo(BeEmpty(), r.Says)
				Expect(slices.DeleteFunc([]string{strings.Join(r.Cases, ""), r.Unseen, r.Unchecked},
					func(s string) bool { return s == "" })).To(HaveLen(1), r.Says)
				Expect(unknownCases(r.Cases)).To(BeEmpty(), r.Says)
				for revision := range r.At {
					Expect(revision.Known()).To(BeTrue(), r.Says)
					Expect(r.Cases == nil || anyRunsAt(r.Cases, cmp.Or(r.RunsAt, revision))).To(BeTrue(),
						"no case runs at %s: %s", revision, r.Says)
				}
			}
		}
	})

	It("account for every MUST in each section of the specification", func() {
		specification := os.Getenv(specVariable)
		if specification == "" {
			Skip("needs a copy of the MCP specification: set " + specVariable + " to its folder")
		}
		for _, p := range parties() {
			for _, revision := range p.revisions() {
				left := p.keywords(os.DirFS(filepath.Join(specification, string(revision))))
				claims := []sections{p.Others[revision]}
				for _, r := range p.Requirements {
					claims = append(claims, r.At[revision])
				}
				for _, claim := range claims {
					for place, count := range claim {
						Expect(left).To(HaveKey(place), "%s has no MUST there", revision)
						left[place] -= count
					}
				}
				maps.DeleteFunc(left, func(_ string, count int) bool { return count == 0 })
				Expect(left).To(BeEmpty(), "keywords of %s that %q does not account for", revision, p.Title)
			}
		}
	})
})

var _ = Describe("the official scenarios", func() {
	It("each have cases that exist and run where the scenario is required", func() {
		for _, role := range scoredRoles {
			for _, s := range official.Scenarios(role) {
				Expect(s.Cases != nil || s.Required == nil && s.Differs != "").To(BeTrue(), "%s has no case", s.Name)
				Expect(unknownCases(s.Cases)).To(BeEmpty(), s.Name)
				for _, revision := range s.Required {
					Expect(anyRunsAt(s.Cases, message.Revision(revision))).To(BeTrue(), "no case of %s runs at %s", s.Name, revision)
				}
			}
		}
	})

	It("are those of the version that the interop tests pin", func() {
		name, version, _ := strings.Cut(official.Suite, " ")
		Expect(os.ReadFile(root + "/testdata/interop/package.json")).To(ContainSubstring(`"%s": "%s"`, name, version))
	})

	DescribeTable("are all that the suite requires or runs unscored", func(revision string) {
		text, err := os.ReadFile(root +
			"/testdata/interop/node_modules/@modelcontextprotocol/conformance/requirements/" + revision + ".yaml")
		if err != nil {
			Skip("needs `npm ci` in testdata/interop")
		}
		var theirs struct {
			Server, Client []string
			Unscored       []struct{ Scenario, Leg string } `yaml:"not_scored"`
		}
		Expect(yaml.Unmarshal(text, &theirs)).To(Succeed())
		for role, scored := range map[string][]string{"server": theirs.Server, "client": theirs.Client} {
			var all, required []string
			for _, s := range official.Scenarios(role) {
				if all = append(all, s.Name); slices.Contains(s.Required, revision) {
					required = append(required, s.Name)
				}
			}
			Expect(required).To(ConsistOf(scored))
			for _, unscored := range theirs.Unscored {
				if unscored.Leg == role {
					Expect(all).To(ContainElement(unscored.Scenario))
				}
			}
		}
	}, Entry(nil, "2026-07-28"), Entry(nil, "2025-11-25"))
})

var _ = It("keeps docs/traceability.md current", func() {
	const path = root + "/docs/traceability.md"
	wanted := render(parties())
	if *update {
		Expect(os.WriteFile(path, []byte(wanted), 0o644)).To(Succeed())
	}
	written, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	Expect(string(written)).To(Equal(wanted), "run go test ./cases/internal/traceability -update")
})

var (
	keyword     = regexp.MustCompile(`\bMUST\b`)
	heading     = regexp.MustCompile(`^#+ `)
	notInAnchor = regexp.MustCompile(`[^a-z0-9_ -]`)
)

// keywords counts MUST in the prose of each section of the party's pages.
func (p party) keywords(pages fs.FS) sections {
	counts := sections{}
	Expect(fs.WalkDir(pages, ".", func(path string, _ fs.DirEntry, err error) error {
		page, isPage := strings.CutSuffix(path, ".mdx")
		covers := func(prefix string) bool { return strings.HasPrefix(page, prefix) }
		if err != nil || !isPage || slices.ContainsFunc(p.Omit, covers) ||
			p.Only != nil && !slices.ContainsFunc(p.Only, covers) {
			return err
		}
		text, err := fs.ReadFile(pages, path)
		place, inFence := page, false
		for line := range strings.Lines(string(text)) {
			switch {
			case strings.HasPrefix(strings.TrimSpace(line), "```"):
				inFence = !inFence
			case inFence:
			case heading.MatchString(line):
				place = page + "#" + anchorOf(line)
			case keyword.MatchString(line):
				counts[place] += len(keyword.FindAllString(line, -1))
			}
		}
		return err
	})).To(Succeed())
	return counts
}
