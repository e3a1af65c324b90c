// Package official ties the scenarios of the official conformance suite to the cases that check the same things.
package official

import (
	"bytes"
	"embed"

	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/reports"
)

// Suite is the package and the version whose scenarios these are.
const Suite = "@modelcontextprotocol/conformance 0.2.0-alpha.12"

//go:embed *.yaml
var files embed.FS

// Scenarios returns those for a role, which are none unless it is "server" or "client".
func Scenarios(role string) (scenarios []reports.Scenario) {
	text, err := files.ReadFile(role + ".yaml")
	if err != nil {
		return nil
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&scenarios); err != nil {
		panic(err)
	}
	return scenarios
}
