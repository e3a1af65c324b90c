package shape_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/shape"
)

var revisions = []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"}

// mutate calls try once for each single change below value, with the change in place. A change is tried only the
// first time that its place is met, which keeps many samples cheap.
func mutate(value any, place string, met map[string]bool, try func()) {
	change := func(place string, old any, set func(any), remove func()) {
		if key := fmt.Sprintf("%s=%T", place, old); !met[key] {
			met[key] = true
			for _, other := range []any{nil, true, "other", -1.0, 0.5, 2.0, []any{}, node{}} {
				set(other)
				try()
			}
			remove()
			try()
			set(old)
		}
		mutate(old, place, met, try)
	}
	switch value := value.(type) {
	case node:
		for _, tag := range []string{"type", "method", "mode"} {
			if variant, ok := value[tag].(string); ok {
				place += "(" + variant + ")"
			}
		}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			change(place+"."+name, value[name], func(v any) { value[name] = v }, func() { delete(value, name) })
		}
	case []any:
		for i := range value {
			change(place+"[]", value[i], func(v any) { value[i] = v }, func() {})
		}
	}
}

// trial compares the two judges on samples and their mutations.
type trial struct {
	accepted, rejected int
	disagreements      []string
}

func (t *trial) run(what string, samples []any, official func(any) bool, ours func([]byte) []shape.Problem) {
	met := map[string]bool{}
	for _, sample := range samples {
		root := []any{sample}
		compare := func() {
			data, err := json.Marshal(root[0], json.Deterministic(true))
			Expect(err).NotTo(HaveOccurred())
			accepted, problems := official(root[0]), ours(data)
			if accepted {
				t.accepted++
			} else {
				t.rejected++
			}
			if accepted != (len(problems) == 0) && len(t.disagreements) < 5 {
				t.disagreements = append(t.disagreements,
					fmt.Sprintf("%s: schema accepts: %v; problems: %v; in %s", what, accepted, problems, data))
			}
		}
		compare()
		mutate(root, "", met, compare)
	}
}

var _ = Describe("The shapes, held against the official schema", func() {
	for _, revision := range revisions {
		It("accept and reject the same messages in "+revision, func() {
			judge := loadOfficial(revision)
			random := rand.New(rand.NewPCG(1, 2))
			var t trial
			for _, method := range slices.Sorted(maps.Keys(judge.messages)) {
				// Samples from the other revisions show a member that is checked too early or too late.
				var params, results []any
				for _, source := range append([]string{revision}, revisions...) {
					if source := loadOfficial(source); source.messages[method] != "" {
						for range 20 {
							params = append(params, source.generate(random,
								dig(source.definitions[source.messages[method]], "properties", "params")))
							results = append(results, source.sampleResults(random, method)...)
						}
					}
				}
				t.run(method+" params", params, func(v any) bool { return judge.acceptsParams(method, &v) },
					func(data []byte) []shape.Problem { return shape.Params(revision, method, data) })
				t.run(method+" result", results, func(v any) bool { return judge.acceptsResult(method, v) },
					func(data []byte) []shape.Problem { return shape.Result(revision, method, data) })
				optional := judge.acceptsParams(method, nil) || judge.acceptsParams(method, new(any(node{})))
				passes := len(shape.Params(revision, method, nil)) == 0
				Expect(passes).To(Equal(optional), method+" without params")
			}
			Expect(t.disagreements).To(BeEmpty())
			Expect(min(t.accepted, t.rejected)).To(BeNumerically(">", 1000))
			AddReportEntry("compared", fmt.Sprint(t.accepted, " accepted, ", t.rejected, " rejected"),
				ReportEntryVisibilityFailureOrVerbose)
		})

		It("name the same senders in "+revision, func() {
			judge := loadOfficial(revision)
			for _, source := range revisions {
				for method := range loadOfficial(source).messages {
					if revision == "2026-07-28" && (method == "tasks/get" || method == "tasks/cancel") {
						continue // The Tasks extension has these.
					}
					client, server := shape.Sender(revision, method)
					Expect([]bool{client, server}).
						To(Equal([]bool{judge.sends("Client", method), judge.sends("Server", method)}), method)
				}
			}
		})
	}

	It("accept the official examples", func() {
		const revision = "2026-07-28"
		judge := loadOfficial(revision)
		checked := 0
		check := func(definition, member string, problems func(string, string, jsontext.Value) []shape.Problem,
			method string) {
			paths, err := filepath.Glob(filepath.Join(specFolder, revision, "examples", definition, "*.json"))
			Expect(err).NotTo(HaveOccurred())
			for _, path := range paths {
				example := dig(readSpecJSON(path), strings.Fields(member)...)
				var data []byte
				if example != nil {
					data, err = json.Marshal(example)
					Expect(err).NotTo(HaveOccurred())
				}
				Expect(problems(revision, method, data)).To(BeEmpty(), path)
				checked++
			}
		}
		for method, message := range judge.messages {
			check(message, "params", shape.Params, method)
			check(message+"Params", "", shape.Params, method)
			for _, name := range judge.results(method) {
				check(name, "", shape.Result, method)
				check(name+"Response", "result", shape.Result, method)
			}
		}
		Expect(checked).To(BeNumerically(">", 60))
	})
})

func (o *official) sampleResults(random *rand.Rand, method string) []any {
	var samples []any
	for _, name := range o.results(method) {
		sample := o.generate(random, o.definitions[name]).(node)
		if name == "InputRequiredResult" {
			sample["resultType"] = "input_required"
		} else if sample["resultType"] != nil {
			sample["resultType"] = "complete"
		}
		samples = append(samples, sample)
	}
	return samples
}
