// Package callfile reads the file of --calls, and says what a result means for one of its steps. It sends nothing.
package callfile

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

// The limits of a file.
const (
	MaxFileBytes = 1 << 20
	maxSteps     = 1000
	maxDepth     = 64
	// maxExpandedBytes bounds a file with its aliases written out, and a request with its variables filled in.
	maxExpandedBytes = 4 << 20
)

// IDPrefix begins the case id of each step.
const IDPrefix = "calls/"

// File is what a user has written.
type File struct {
	// Steps are in order, with the clean-up last.
	Steps []*Step
	// Values are good for any argument of that name in a generated call.
	Values map[string]message.JSON
	// Secrets are the values that were taken from the environment.
	Secrets []string
}

// Method is the request that a step makes.
type Method string

// The methods.
const (
	CallTool     Method = "tools/call"
	GetPrompt    Method = "prompts/get"
	ReadResource Method = "resources/read"
)

// Step is one request, with what is expected of its answer.
type Step struct {
	Name string
	Line int
	// Cleanup is set for a step that runs whatever became of those before it.
	Cleanup bool
	Method  Method
	// Target is the name of the tool or prompt. A read has a URI instead.
	Target string
	// Refused is set if the server is expected to turn the request down.
	Refused bool
	// Uses are the variables that the step needs, and Captures those that it gives.
	Uses     []Use
	Captures []Capture

	uri               template
	arguments         []argument
	contains, matches []template
}

type argument struct {
	name  string
	value template
}

// Use is a variable, with the step that captures it.
type Use struct {
	Variable string
	From     *Step
}

// ID returns the id of the step's case.
func (s *Step) ID() string { return IDPrefix + s.Name }

// Select returns the steps to run, in order. A wanted step may build on whatever came before it, so it brings each
// earlier one that is not unwanted, each whose capture is needed, and the clean-up.
func (f *File) Select(wanted, unwanted func(*Step) bool) []*Step {
	taken, some := map[*Step]bool{}, false
	for _, step := range slices.Backward(f.Steps) {
		if some = some || wanted(step); step.Cleanup || !taken[step] && (!some || unwanted(step)) {
			continue
		}
		taken[step] = true
		for _, use := range step.Uses {
			taken[use.From] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(f.Steps), func(step *Step) bool { return !taken[step] && (!some || !step.Cleanup) })
}
