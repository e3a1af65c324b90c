package shape_test

import (
	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/shape"
)

var _ = Describe("examples", func() {
	recipe := shape.Recipe{Free: map[string]any{"free": 1}, Extra: map[string]any{"extra": 1}}
	encoded := func(value any) []byte {
		text, err := json.Marshal(value, json.Deterministic(true))
		Expect(err).NotTo(HaveOccurred())
		return text
	}

	It("fit their own shapes at each revision", func() {
		for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
			for _, method := range []string{"tools/list", "tools/call", "prompts/list", "prompts/get", "resources/list",
				"resources/read", "completion/complete", "sampling/createMessage", "roots/list"} {
				params, results := shape.ParamsExamples(revision, method, recipe), shape.ResultExamples(revision, method, recipe)
				Expect(min(len(params), len(results))).To(BeNumerically(">", 0), method)
				for _, example := range params {
					Expect(shape.Params(revision, method, encoded(example))).To(BeEmpty(), "%s %s", revision, method)
				}
				for _, example := range results {
					Expect(shape.Result(revision, method, encoded(example))).To(BeEmpty(), "%s %s", revision, method)
				}
			}
		}
	})

	DescribeTable("have each type of content that the revision has",
		func(revision string, types ...string) {
			plain := shape.Recipe{Given: map[string]any{"resultType": nil}, Avoid: []string{"task"}}
			results := shape.ResultExamples(revision, "tools/call", plain)
			Expect(results).To(HaveLen(1))
			var found []string
			for _, block := range results[0]["content"].([]any) {
				found = append(found, block.(map[string]any)["type"].(string))
			}
			Expect(found).To(Equal(types))
		},
		Entry(nil, "2024-11-05", "image", "resource", "resource", "text"),
		Entry(nil, "2025-11-25", "audio", "image", "resource", "resource", "resource_link", "text"),
		Entry(nil, "2026-07-28", "audio", "image", "resource", "resource", "resource_link", "text"),
	)
})
