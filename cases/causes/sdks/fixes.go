package sdks

import (
	"slices"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/reports"
)

// fix is a setting or a release of an SDK that ends a fault.
type fix struct {
	SDKs  []string `yaml:"sdks"`
	Cases []string `yaml:"cases"`
	// Fault, if set, is how the kind of fault must begin.
	Fault  string `yaml:"fault"`
	Advice string `yaml:"advice"`
	Source string `yaml:"source"`
	Date   string `yaml:"date"`
}

var fixes = sync.OnceValue(func() []fix { return embedded[[]fix]("fixes.yaml") })

// adviceFor returns the first fix that covers all the results of a cause, or "".
func adviceFor(sdk string, results []*reports.Result) string {
	for _, f := range fixes() {
		if slices.Contains(f.SDKs, sdk) && !slices.ContainsFunc(results, func(r *reports.Result) bool {
			return !among(f.Cases, r.Case) || !strings.HasPrefix(faultOf(r), f.Fault)
		}) {
			return f.Advice
		}
	}
	return ""
}
