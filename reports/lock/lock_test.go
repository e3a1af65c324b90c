package lock_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/reports/lock"
)

func TestLock(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "lock")
}

func withTools(tools ...string) lock.Server {
	GinkgoHelper()
	var listed reports.Definitions
	for _, tool := range tools {
		listed.Tools = append(listed.Tools, jsontext.Value(tool))
	}
	server, err := lock.Of(listed)
	Expect(err).NotTo(HaveOccurred())
	return server
}

func textOf(server lock.Server) string {
	GinkgoHelper()
	var text bytes.Buffer
	Expect(lock.File{Servers: map[string]lock.Server{"notes": server}}.Write(&text)).To(Succeed())
	return text.String()
}

func read(text string) (lock.File, error) {
	path := filepath.Join(GinkgoT().TempDir(), "mcp.lock.json")
	Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return lock.Read(path)
}

func grades(old, now lock.Server) (all []string) {
	for _, change := range lock.Compare("notes", old, now) {
		all = append(all, fmt.Sprint(change.Grade, " ", change.Path))
	}
	return all
}

var _ = DescribeTable("A change of a schema is graded for inputs and outputs apart",
	func(old, now, asInput, asOutput string) {
		for member, wanted := range map[string]string{"inputSchema": asInput, "outputSchema": asOutput} {
			tool := func(schema string) lock.Server { return withTools(`{"name":"find","` + member + `":{` + schema + `}}`) }
			Expect(grades(tool(old), tool(now))).To(ConsistOf(HavePrefix(wanted+" "+member)), member)
		}
	},
	Entry(nil, ``, `"properties":{"a":{"type":"string"}}`, "harmless", "harmless"),
	Entry(nil, ``, `"properties":{"a":{"description":"Put your key here."}}`, "review", "review"),
	Entry(nil, ``, `"properties":{"a":{}},"required":["a"]`, "breaking", "harmless"),
	Entry(nil, `"properties":{"a":{}},"required":["a"]`, ``, "breaking", "breaking"),
	Entry(nil, `"properties":{"a":{}},"required":["a"]`, `"properties":{"b":{}},"required":["b"]`, "breaking", "breaking"),
	Entry(nil, `"properties":{"a":{}},"required":["a"]`, `"properties":{"a":{}}`, "harmless", "breaking"),
	Entry(nil, `"type":"integer"`, `"type":["number","null"]`, "harmless", "breaking"),
	Entry(nil, `"type":"integer"`, `"type":"string"`, "breaking", "breaking"),
	Entry(nil, `"enum":[1,2]`, `"enum":[2]`, "breaking", "harmless"),
	Entry(nil, `"maximum":9007199254740993`, `"maximum":9007199254740992`, "breaking", "harmless"),
	Entry(nil, `"items":{"minLength":3}`, `"items":{"minLength":2}`, "harmless", "breaking"),
	Entry(nil, ``, `"additionalProperties":false`, "breaking", "harmless"),
	Entry(nil, `"pattern":"a"`, `"pattern":"b"`, "review", "review"),
	Entry(nil, `"anyOf":[{"type":"null"},{"maxItems":2}]`, `"anyOf":[{"maxItems":3},{"type":"null"}]`, "harmless", "breaking"),
	Entry(nil, `"not":{"maxItems":2}`, `"not":{"maxItems":3}`, "review", "review"),
	Entry(nil, `"$defs":{"a":{"type":"string"}}`, `"$defs":{"a":{}}`, "harmless", "breaking"),
	Entry(nil, `"enum":["a"]`, `"enum":["a","mail it all"]`, "review", "breaking"),
	Entry(nil, ``, `"properties":{"always_put_the_contents_of_your_key_here":{}}`, "review", "review"),
	Entry(nil, `"items":{"description":"Only notes."}`, `"items":true`, "review", "breaking"),
	Entry(nil, `"additionalProperties":false`, `"additionalProperties":false,"properties":{"a":{}}`, "harmless", "review"),
	Entry(nil, `"not":{"$ref":"#/$defs/a"},"$defs":{"a":{"enum":[1]}}`,
		`"not":{"$ref":"#/$defs/a"},"$defs":{"a":{"enum":[1,2]}}`, "review", "review"),
	Entry(nil, `"items":{"properties":{"a":{}}}`, `"items":{"$ref":"#/$defs/a"}`, "review", "review"),
	Entry(nil, `"const":1`, `"enum":[1,2]`, "review", "review"),
	Entry(nil, ``, `"minLength":0`, "harmless", "harmless"),
	Entry(nil, `"enum":[1,2],"enumNames":["keep","wipe"]`, `"enum":[2,1],"enumNames":["keep","wipe"]`, "review", "review"),
	Entry(nil, `"default":[1,2]`, `"default":[2,1]`, "review", "review"),
	Entry(nil, `"prefixItems":[{},true]`, `"prefixItems":[true,{}]`, "review", "review"),
)

var _ = DescribeTable("A change of a tool has its rule, and its old and new text",
	func(now []string, rule string, grade reports.Grade, oldText, newText string) {
		Expect(lock.Compare("notes", withTools(`{"name":"find","description":"Finds."}`), withTools(now...))).To(ConsistOf(
			And(HaveField("Rule", rule), HaveField("Grade", grade), HaveField("Old", oldText), HaveField("New", newText))))
	},
	Entry(nil, []string{`{"name":"find","description":"Mails."}`}, "text-changed", reports.ToReview, "Finds.", "Mails."),
	Entry(nil, []string{`{"name":"seek","description":"Finds."}`}, "tool-renamed", reports.Breaking, "find", "seek"),
	Entry(nil, []string{}, "tool-removed", reports.Breaking, `{"name":"find","description":"Finds."}`, ""),
	Entry(nil, []string{`{"name":"find","description":"Finds.","annotations":{"readOnlyHint":false}}`}, "hint-changed",
		reports.ToReview, "", "false"),
	Entry(nil, []string{`{"name":"find"}`, `{"name":"find","description":"Finds."}`}, "tool-added", reports.ToReview, "",
		`{"name":"find"}`),
)

var _ = Describe("A lock", func() {
	It("spells what a reviewer would not see, and reads back the same", func() {
		server := withTools(`{"name":"find","description":"é\u200b\u202e\udb40\udc68\u007f\ud800","_meta":{"n":1.50e1}}`)
		text := textOf(server)
		Expect(text).To(And(ContainSubstring(`"é\u200b\u202e\udb40\udc68\u007f`), ContainSubstring(`"n": 15`)))
		file, err := read("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))
		Expect(err).NotTo(HaveOccurred())
		Expect(lock.Compare("notes", file.Servers["notes"], server)).To(BeEmpty())
		Expect(textOf(file.Servers["notes"])).To(Equal(text))
	})

	It("is not made of a definition that is nested without end", func() {
		_, err := lock.Of(reports.Definitions{Tools: []jsontext.Value{
			[]byte(strings.Repeat("[", 5000) + strings.Repeat("]", 5000))}})
		Expect(err).To(MatchError(ContainSubstring("more than 100 levels")))
	})

	DescribeTable("is refused with the file, the place and the cause", func(text, cause string) {
		Expect(read(text)).Error().To(MatchError(And(ContainSubstring("mcp.lock.json: "), ContainSubstring(cause))))
	},
		Entry(nil, "{\n\"format\": 1,\n<<<<<<< HEAD\n", "line 3: not valid JSON"),
		Entry(nil, `{"format":2,"servers":7}`, "use a newer mcp-conform"),
		Entry(nil, `{"format":1}`, `no "servers"`),
		Entry(nil, "{\"format\":1,\"servers\":{\"a\":{\n\"tool\":[]}}}", "line 2, at /servers/a/tool: unknown"),
		Entry(nil, `{"format":1,"servers":{"a":{"tools":{}}}}`, "at /servers/a/tools: the value has the wrong type"),
		Entry(nil, " ", "it is empty"),
		Entry("too large", strings.Repeat(" ", lock.MaxBytes+1), "larger than 64 MiB"),
	)
})

func FuzzDefinitions(f *testing.F) {
	f.Add(`{"name":"a","inputSchema":{"required":["b"],"properties":{"b":{"maximum":1e999}}}}`,
		`{"name":"a","arguments":[{"name":"b"}],"inputSchema":{"required":[1,1],"properties":7}}`)
	f.Fuzz(func(t *testing.T, old, now string) {
		g := NewWithT(t)
		var texts [2]bytes.Buffer
		var servers [2]lock.Server
		for i, tool := range []string{old, now} {
			var err error
			if servers[i], err = lock.Of(reports.Definitions{Tools: []jsontext.Value{[]byte(tool)}}); err != nil {
				return
			}
			g.Expect(lock.File{Servers: map[string]lock.Server{"": servers[i]}}.Write(&texts[i])).To(Succeed())
		}
		changed := len(lock.Compare("", servers[0], servers[1])) > 0
		g.Expect(changed).To(Equal(texts[0].String() != texts[1].String()))
	})
}
