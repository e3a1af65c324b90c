package mcpconform_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const module = "github.com/mcp-conform/mcp-conform/"

func TestLayout(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "layout")
}

// The layers of the harness, from the bottom.
var (
	belowTrial = []string{"harness/hosts", "harness/limits", "harness/loop", "harness/message", "harness/monitor",
		"harness/secret", "harness/verdict", "harness/wire", "reports"}
	belowInstance = slices.Clip(append(belowTrial, "harness/trial", "harness/target"))
	belowEnds     = slices.Clip(append(belowInstance, "harness/instance"))
)

// mayImport gives, for the first folder that holds a package, the folders of ours that its code may import.
// The reference and the harness share no parser or framer, or one bug would pass on both sides.
var mayImport = []struct {
	folder  string
	allowed []string
}{
	{"cmd", []string{"cmd", "cases", "harness", "refimpl", "reports"}},
	{"cases", []string{"cases", "attacks", "harness", "reports"}},
	{"attacks", []string{"attacks", "harness/wire"}},
	{"harness/hosts", []string{"harness/limits", "reports"}},
	{"harness/callfile", []string{"harness/message"}},
	{"harness/hints", []string{"harness/message"}},
	{"harness/model", []string{"harness/message"}},
	{"harness/agent", []string{"harness/listen", "harness/message", "harness/model", "harness/target", "harness/wire"}},
	{"harness/limits", nil},
	{"harness/shape", nil},
	{"harness/loop", nil},
	{"harness/message", nil},
	{"harness/wire", []string{"harness/wire"}},
	{"harness/listen", []string{"harness/wire"}},
	{"harness/target", []string{"harness/wire"}},
	{"harness/secret", []string{"harness/target"}},
	{"harness/monitor", []string{"harness/message", "harness/shape"}},
	{"harness/verdict", []string{"harness/loop", "harness/message", "reports"}},
	{"harness/trial", belowTrial},
	{"harness/instance", belowInstance},
	{"harness/auth", append(belowEnds, "harness/auth")},
	{"harness/asclient", append(belowEnds, "harness/auth", "harness/hints")},
	// The scripted server knows nothing of how a client is made to act, nor of the target's process.
	{"harness/asserver/contract", append(belowEnds, "harness/agent", "harness/asserver", "harness/listen", "harness/model")},
	{"harness/asserver", append(belowTrial, "harness/trial", "harness/listen")},
	{"harness/gateway", append(belowEnds, "harness/asclient", "harness/asserver", "harness/shape")},
	// The runner knows no role.
	{"harness/internal/run", belowEnds},
	{"harness/match", append(belowEnds, "harness/asserver")},
	{"harness", []string{"harness", "reports"}},
	{"refimpl", []string{"refimpl", "harness/limits"}},
	{"reports", []string{"reports"}},
	{"internal/bench/subject", []string{"refimpl", "harness/limits"}},
	{"internal/bench", []string{"harness", "reports"}},
	{"internal/scoreboard", []string{"internal/pinned", "reports"}},
	{"internal/sdkdata", []string{"cases/causes", "internal/pinned", "reports"}},
}

func within(path, folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }

func allowedFor(path string) []string {
	for _, rule := range mayImport {
		if within(path, rule.folder) {
			return rule.allowed
		}
	}
	return nil
}

var _ = Describe("imports", Ordered, func() {
	imports := map[string][]string{}

	BeforeAll(func() {
		listing, err := exec.Command("go", "list", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", "./...").Output()
		Expect(err).NotTo(HaveOccurred())
		for line := range strings.Lines(string(listing)) {
			paths := strings.Fields(line)
			imports[strings.TrimPrefix(paths[0], module)] = paths[1:]
		}
		Expect(imports).To(HaveKey("refimpl/server"))
	})

	It("run one way", func() {
		var breaches []string
		for path, imported := range imports {
			for _, other := range imported {
				inner, ours := strings.CutPrefix(other, module)
				// The generated protobuf messages are the wire format itself, which every side needs, and lazy parses nothing.
				if ours && !within(inner, "internal/mcppb") && inner != "internal/lazy" &&
					!slices.ContainsFunc(allowedFor(path), func(folder string) bool { return within(inner, folder) }) {
					breaches = append(breaches, path+" imports "+inner)
				}
			}
		}
		Expect(breaches).To(BeEmpty())
	})

	It("include no MCP SDK, and no JSON parser that folds the case of names", func() {
		for path, imported := range imports {
			Expect(imported).NotTo(ContainElement(MatchRegexp(`modelcontextprotocol|mark3labs`)), path)
			// The validator of schemas hands out numbers as that package's Number.
			if path != "cases/internal/toolschema" {
				Expect(imported).NotTo(ContainElement("encoding/json"), path)
			}
		}
	})
})
