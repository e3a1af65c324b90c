package reports_test

import (
	"io"
	"os"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcp-conform/mcp-conform/reports"
)

func asJSON(report *reports.Report) string {
	GinkgoHelper()
	return rendered(func(w io.Writer) error { return reports.WriteJSON(w, report) })
}

func validate(text string) error {
	GinkgoHelper()
	schema, err := jsonschema.NewCompiler().Compile("report.schema.json")
	Expect(err).NotTo(HaveOccurred())
	instance, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	Expect(err).NotTo(HaveOccurred())
	return schema.Validate(instance)
}

func withAdditions(text string) string { return strings.ReplaceAll(text, "{\n", `{"later": [1],`) }

var _ = Describe("The JSON report", func() {
	It("matches its golden file", func() { expectGolden("report.json", asJSON(sample())) })

	It("keeps hostile text, apart from bytes that are not UTF-8", func() {
		report, err := reports.ReadJSON(saved(asJSON(hostileReport(hostile))))
		Expect(err).NotTo(HaveOccurred())
		Expect(report.Targets[0].Results[0].Observed).To(Equal(strings.ToValidUTF8(hostile, "\uFFFD")))
	})

	DescribeTable("reads back the same",
		func(resave func(string) string) {
			Expect(reports.ReadJSON(saved(resave(asJSON(sample()))))).To(Equal(sample()))
		},
		Entry("as written", strings.TrimSpace),
		Entry("with a BOM and CRLF", func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }),
		Entry("as UTF-16", func(text string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		}),
		Entry("with members of a later release", withAdditions),
	)

	DescribeTable("is refused with the cause and the place",
		func(text, want string) {
			path := saved(text)
			Expect(reports.ReadJSON(path)).Error().To(MatchError(HavePrefix("report " + path + ": " + want)))
		},
		Entry("empty", " \n", "it is empty"),
		Entry("cut off", "{\n\"format\": 1,\n", "line 3: not valid JSON"),
		Entry("another file", `{"name": "x"}`, `want a "format" of 1`),
		Entry("no targets", `{"format": 1}`, `it has no "targets"`),
		Entry("a later format", `{"targets": 5, "format": 2}`, "it has format 2, and this release reads format 1"),
		Entry("a wrong type", "{\"format\": 1,\n\"targets\": [{\"name\": 5}]}",
			"line 2, at /targets/0/name: the value has the wrong type"),
		Entry("an unknown verdict", "{\"format\": 1, \"targets\": [{\"results\": [\n{\"verdict\": \"failed\"}]}]}",
			`line 2, at /targets/0/results/0: the verdict "failed" is none of`),
		Entry("an unknown kind", `{"format": 1, "targets": [{"results": [{"verdict": "fail"}]}]}`,
			`line 1, at /targets/0/results/0: the kind "" is none of`),
	)

	It("is refused when too large", func() {
		path := saved("")
		Expect(os.Truncate(path, 128<<20+1)).To(Succeed())
		Expect(reports.ReadJSON(path)).Error().To(MatchError(ContainSubstring("larger than 128 MiB")))
	})
})

type schemaNode struct {
	Ref        string                `json:"$ref"`
	Required   []string              `json:"required"`
	Properties map[string]schemaNode `json:"properties"`
	Items      *schemaNode           `json:"items"`
	Defs       map[string]schemaNode `json:"$defs"`
}

func expectSameMembers(root, schema schemaNode, goType reflect.Type) {
	for goType.Kind() == reflect.Slice || goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	if goType.Kind() != reflect.Struct || goType.PkgPath() == "time" {
		return
	}
	if schema.Items != nil {
		schema = *schema.Items
	}
	if schema.Ref != "" {
		schema = root.Defs[strings.TrimPrefix(schema.Ref, "#/$defs/")]
	}
	var required []string
	written := 0
	for field := range goType.Fields() {
		name, _, omitted := strings.Cut(field.Tag.Get("json"), ",omit")
		if name == "-" {
			continue
		}
		if written++; !omitted {
			required = append(required, name)
		}
		Expect(schema.Properties).To(HaveKey(name), goType.Name())
		expectSameMembers(root, schema.Properties[name], field.Type)
	}
	Expect(schema.Properties).To(HaveLen(written), goType.Name())
	// A member added within a format is always written, yet must stay optional for the reports of earlier releases.
	Expect(required).To(ContainElements(schema.Required), goType.Name())
}

var _ = Describe("The schema", func() {
	It("accepts written reports and later additions", func() {
		for _, report := range []*reports.Report{sample(), hostileReport(hostile), {}, {Targets: []reports.Target{{}}}} {
			Expect(validate(asJSON(report))).To(Succeed())
		}
		Expect(validate(withAdditions(asJSON(sample())))).To(Succeed())
	})

	It("refuses an unknown verdict", func() {
		Expect(validate(asJSON(reportOf(result("a failed"))))).To(MatchError(ContainSubstring("verdict")))
	})

	It("describes the members of the Go types, and no others", func() {
		var root schemaNode
		Expect(json.Unmarshal([]byte(contents("report.schema.json")), &root)).To(Succeed())
		expectSameMembers(root, root, reflect.TypeFor[reports.Report]())
	})
})
