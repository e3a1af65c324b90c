// Package shape checks the params and results of MCP messages against a description of each revision.
// It judges structure only: members, types, enumerations and ranges. Unknown revisions, methods and members pass,
// and so does any string where a URI or base64 belongs. It also makes examples from the same description.
package shape

import (
	"cmp"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Problem is one way in which a value departs from its shape.
type Problem struct {
	// Path leads to the value, as in "tools[3].inputSchema". It is empty for the params or the result itself.
	Path string
	Text string
	// vague is Text with no value in it, where that differs.
	vague string
}

// WithoutValue returns the problem with the type of the value in place of the value.
func (p Problem) WithoutValue() Problem { return Problem{Path: p.Path, Text: cmp.Or(p.vague, p.Text)} }

func (p Problem) String() string {
	if p.Path == "" {
		return p.Text
	}
	return p.Path + ": " + p.Text
}

var catalogue = sync.OnceValue(func() map[string]map[string]method {
	all := map[string]map[string]method{}
	for _, r := range []revision{november2024, march2025, june2025, november2025, july2026} {
		all[string(r)] = r.methods()
	}
	return all
})

// Result returns up to 20 problems in the result of a request. Where the method may also answer with a task or with
// a request for input, those forms pass too.
func Result(revision, method string, result jsontext.Value) []Problem {
	return catalogue()[revision][method].result.problems(result)
}

// Params returns up to 20 problems in the params of a request or a notification. Absent params count as "{}".
func Params(revision, method string, params jsontext.Value) []Problem {
	described := catalogue()[revision][method]
	if len(params) == 0 {
		params = jsontext.Value("{}")
	}
	return described.params.problems(params)
}

// Sender reports which sides may send a method as a JSON-RPC message. Neither may send one that the revision lacks,
// or one that it carries only inside an input_required result.
func Sender(revision, method string) (client, server bool) {
	from := catalogue()[revision][method].from
	return from&fromClient != 0, from&fromServer != 0
}
