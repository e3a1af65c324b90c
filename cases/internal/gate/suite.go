package gate

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
)

// Long is the label of the specs that -short leaves out.
const Long = "long"

// RunSuite runs the registered specs.
func RunSuite(t *testing.T, name string) {
	RegisterFailHandler(Fail)
	config, _ := GinkgoConfiguration()
	if testing.Short() {
		if config.LabelFilter != "" {
			config.LabelFilter = "(" + config.LabelFilter + ") && "
		}
		config.LabelFilter += "!" + Long
	}
	RunSpecs(t, name, config)
}

// Environment spares a target the garbage collections that are a quarter of its start.
// Cases that send load get none, since they may measure its memory.
func Environment(c harness.Case) []string {
	if c.Needs.Load != 0 {
		return nil
	}
	return []string{"GOGC=400"}
}
