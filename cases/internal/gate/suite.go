package gate

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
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
