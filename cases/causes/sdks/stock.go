// Package sdks tells from a server's results which SDK it is built on, and which of its causes are that SDK's.
// It sends nothing, and never reads the name that the server gives.
package sdks

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/reports"
)

// Behaviour is what a server did on one transport, without what differs between runs.
type Behaviour struct {
	Transport string `yaml:"transport"`
	// Answers holds the outcome of each probe, by era and case.
	Answers map[string]map[string]string `yaml:"answers"`
	// Faults holds the kinds of fault of each case with a finding.
	Faults map[string][]string `yaml:"faults"`
}

// Stock is the record of a small, correct server on the defaults of an SDK. internal/sdkdata writes it.
type Stock struct {
	SDK       string `yaml:"sdk"`
	Release   string `yaml:"release"`
	Date      string `yaml:"date"`
	Behaviour `yaml:",inline"`
}

//go:embed stock/*.yaml fixes.yaml
var data embed.FS

var stocks = sync.OnceValue(func() (all []Stock) {
	paths, _ := fs.Glob(data, "stock/*.yaml") // Only a malformed pattern fails.
	for _, path := range paths {
		all = append(all, embedded[Stock](path))
	}
	return all
})

func embedded[T any](path string) (value T) {
	text, err := data.ReadFile(path)
	if err = errors.Join(err, yaml.Unmarshal(text, &value)); err != nil {
		panic(fmt.Sprintf("the embedded %s: %v", path, err))
	}
	return value
}

// Observe returns the behaviour that the results of one transport show.
func Observe(results []reports.Result, transport string) Behaviour {
	seen := Behaviour{Transport: transport, Answers: map[string]map[string]string{}, Faults: map[string][]string{}}
	for i := range results {
		result := &results[i]
		if result.Transport != transport || !Settled(result) {
			continue
		}
		if era := eraOf(result); isProbe(result.Case) {
			if seen.Answers[era] == nil {
				seen.Answers[era] = map[string]string{}
			}
			seen.Answers[era][result.Case] = answerOf(result)
		}
		if result.HasCause() {
			kinds := slices.Values(append(seen.Faults[result.Case], faultOf(result)))
			seen.Faults[result.Case] = slices.Compact(slices.Sorted(kinds))
		}
	}
	return seen
}

// Settled reports whether the result tells how the server behaves, and not how busy the machine was.
func Settled(result *reports.Result) bool {
	return (result.Verdict == reports.Pass || result.HasCause()) && !among(unsteady, result.Case)
}
