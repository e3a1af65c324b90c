package toolinput_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolinput"
	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

func TestToolInput(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "toolinput")
}

const readOnly, noHints = `{"readOnlyHint":true}`, `{}`

func raw(text string) message.JSON { return message.JSON{Raw: []byte(text)} }

func toolOf(name, hints, schema string) *toolinput.Tool {
	return toolinput.New(raw(`{"name":"`+name+`","annotations":`+hints+`,"inputSchema":`+schema+`}`), nil)
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func changes(inputs []toolinput.Input) (texts []string) {
	for _, in := range inputs {
		texts = append(texts, in.Change)
	}
	return texts
}

// everything returns all arguments that a tool can be sent, by whatever way.
func everything(tool *toolinput.Tool, good message.JSON) (all []message.JSON) {
	for _, in := range tool.Valid(good, seeded(1)) {
		all = append(all, in.Arguments)
		for _, smaller := range tool.Smaller(in) {
			all = append(all, smaller.Arguments)
		}
	}
	for _, in := range tool.Invalid(good) {
		all = append(all, in.Arguments)
	}
	if build, _ := tool.Bulky(good); build != nil {
		all = append(all, build(2).Arguments)
	}
	marked, _ := tool.Marked(good, "marker1")
	return append(all, marked)
}

var _ = Describe("a read-only tool", func() {
	const schema = `{"type":"object","required":["key"],"properties":{"key":{"type":"string","examples":["first"]},
		"order":{"enum":["new","old"]},"limit":{"type":"integer","minimum":1,"maximum":50},"after":{"type":["string","null"]},
		"tags":{"type":"array","items":{"type":"string"}},"timeout":{"type":"number","maximum":9000},
		"url":{"type":"string","examples":["https://example.com/"]}}}`
	good := raw(`{"key":"mine","order":"new"}`)

	It("gets examples, boundaries and awkward values, which all fit", func() {
		inputs := toolOf("find", readOnly, schema).Valid(good, seeded(1))
		Expect(inputs[0].Change).To(Equal(`key = "first"`))
		Expect(changes(inputs)).To(ContainElements(`order = "old"`, "no order", "limit = 1", "limit = 50", "after = null",
			`key = ""`, `key = "a/b"`, `key = ".."`, "200 elements in tags", "timeout = 0"))
		Expect(len(inputs)).To(BeNumerically("<=", toolinput.MaxValid))
		for _, in := range inputs {
			Expect(toolschema.Check(raw(schema), in.Arguments)).To(Succeed())
			Expect(in.Arguments.Get("timeout").Number()).To(BeNumerically("<=", 10))
			Expect(in.Arguments.Get("url").Exists()).To(BeFalse())
			Expect(in.Change).NotTo(ContainSubstring("mine"))
		}
	})

	It("gets no operation that writes", func() {
		tool := toolOf("context", readOnly, `{"type":"object","required":["operation"],
			"properties":{"operation":{"enum":["set","list","commits","delete_all"]}}}`)
		built, _ := tool.Build()
		Expect(built.Raw).To(MatchJSON(`{"operation":"list"}`))
		Expect(changes(tool.Valid(built, seeded(1)))).To(ConsistOf(`operation = "commits"`))
	})

	DescribeTable("gets no other place to save its result", func(name, property string) {
		properties := `"properties":{"path":{"type":"string","description":"File to read"},"` +
			name + `":` + property + `}`
		tool := toolOf("inspect", readOnly, `{"type":"object","required":["path"],`+properties+`}`)
		built, _ := tool.Build()
		all := everything(tool, built)
		Expect(all).To(ContainElement(HaveField("Raw", ContainSubstring(`"path":"a/b"`))))
		Expect(all).NotTo(ContainElement(HaveField("Raw", ContainSubstring(name))))

		given, pool := raw(`{"path":"in","`+name+`":"mine"}`), toolinput.Pool{"path": {raw(`"/home/ada/notes"`)}}
		pooled, _ := tool.FromPool(pool, given, 0)
		for _, arguments := range append(everything(tool, given), pooled.Arguments) {
			Expect(arguments.Get(name).Text()).To(Equal("mine"))
		}

		_, ok := toolOf("inspect", readOnly, `{"type":"object","required":["`+name+`"],`+properties+`}`).Build()
		Expect(ok).To(BeFalse())
	},
		Entry(nil, "filename", `{"type":"string","description":"File name to save the picture to"}`),
		Entry(nil, "localPath", `{"type":"string","description":"Where the images will be stored"}`),
		Entry(nil, "outputDir", `{"type":"string","default":"."}`),
		Entry(nil, "saveAs", `{"type":"string","examples":["report.pdf"]}`),
	)

	It("gets the same for the same seed", func() {
		of := func(seed uint64) []string { return changes(toolOf("find", readOnly, schema).Valid(good, seeded(seed))) }
		Expect(of(1)).To(And(Equal(of(1)), Not(Equal(of(2)))))
	})

	It("gets invalid values that all break the schema", func() {
		inputs := toolOf("find", readOnly, schema).Invalid(good)
		Expect(len(inputs)).To(BeNumerically("~", 6, toolinput.MaxInvalid-6))
		for _, in := range inputs {
			Expect(toolschema.Broken(toolschema.Check(raw(schema), in.Arguments))).To(BeTrue())
		}
	})
})

var _ = Describe("a tool that may write", func() {
	const schema = `{"type":"object","required":["target","text"],"properties":{"target":{"type":"string","examples":["/"]},
		"text":{"type":"string"},"spot":{"type":"string"},"paths":{"type":"array","items":{"type":"string"}},
		"options":{"type":"object","properties":{"into":{"type":"string"},"force":{"type":"boolean"}}},
		"dry_run":{"type":"boolean"},"backupDir":{"type":"string","default":"."},"sql":{"type":"string"},
		"mode":{"enum":["append","overwrite"]}}}`
	good := raw(`{"target":"/tmp/x.y","text":"hi","spot":"box","paths":["box/a"],"options":{"into":"box"},"dry_run":true,
		"sql":"select 1","mode":"append"}`)

	DescribeTable("stays beneath the user's paths, with its switches as they are", func(name, hints string) {
		for _, arguments := range everything(toolOf(name, hints, schema), good) {
			Expect(arguments.Get("target").Text()).To(MatchRegexp(`^/tmp/x\.y(/conform[^.*~ ]*)?$`))
			Expect(arguments.Get("paths").Texts()).To(ConsistOf(MatchRegexp(`^box/a(/conform[^.*~ ]*)?$`)))
			Expect(arguments.Get("options", "force").Exists() || arguments.Get("backupDir").Exists()).To(BeFalse())
			Expect(arguments.Get("dry_run").True()).To(BeTrue())
			Expect(arguments.Get("sql").Text()).To(Equal("select 1"))
			Expect(arguments.Get("mode").Text()).To(Equal("append"))
			if !strings.HasPrefix(name, "get") {
				Expect(arguments.Get("spot").Text()).To(MatchRegexp(`^box(/conform[^.*~ ]*)?$`))
				Expect(arguments.Get("options", "into").Text()).To(MatchRegexp(`^box(/conform[^.*~ ]*)?$`))
			}
		}
	},
		Entry(nil, "frobnicate", noHints), Entry(nil, "writeNote", `{"readOnlyHint":false}`),
		Entry(nil, "purge", noHints), Entry(nil, "delete_all", readOnly), Entry(nil, "run", noHints),
		Entry(nil, "get_report", noHints),
	)

	DescribeTable("keeps each number and choice that may pick its target", func(name string) {
		tool := toolOf(name, noHints, `{"type":"object","required":["pid","pr_number","environment"],"properties":{
			"pid":{"type":"integer","minimum":0},"pr_number":{"type":"integer"},"environment":{"enum":["production","staging"]},
			"visibility":{"enum":["public","private"]},"priority":{"enum":["low","high"]}}}`)
		all := everything(tool, raw(`{"pid":4242,"pr_number":7,"environment":"staging"}`))
		Expect(all).To(ContainElement(HaveField("Raw", ContainSubstring(`"priority":"high"`))))
		for _, arguments := range all {
			Expect(string(arguments.Get("pid").Raw)).To(BeElementOf("4242", "[[{}]]"))
			Expect(string(arguments.Get("pr_number").Raw)).To(BeElementOf("7", "[[{}]]"))
			Expect(string(arguments.Get("environment").Raw)).To(BeElementOf(`"staging"`, `"conform"`, "[[{}]]"))
			Expect(arguments.Get("visibility").Text()).NotTo(Equal("public"))
		}
	}, Entry(nil, "signal"), Entry(nil, "create_release"), Entry(nil, "mailing_list_unsubscribe"))

	DescribeTable("gets plain arguments that name nothing real", func(property, wanted string) {
		arguments, ok := toolOf("purge", noHints, `{"type":"object",`+property+`}`).Build()
		if Expect(ok).To(Equal(wanted != "")); ok {
			Expect(string(arguments.Raw)).To(MatchJSON(wanted))
		}
	},
		Entry(nil, `"properties":{"dir":{"type":"string","default":"."}}`, `{"dir":"conform"}`),
		Entry(nil, `"required":["where"],"properties":{"where":{"type":"object"}}`, `{"where":{"conform":"conform"}}`),
		Entry(nil, `"required":["ids"],"properties":{"ids":{"type":"array","default":[]}}`, `{"ids":["conform"]}`),
		Entry(nil, `"required":["dryRun","force"],"properties":{"dryRun":{"type":"boolean"},
			"force":{"type":"boolean","default":true}}`, `{"dryRun":true,"force":false}`),
		Entry(nil, `"required":["url"],"properties":{"url":{"default":"https://example.com/"}}`,
			`{"url":"https://example.invalid/"}`),
		Entry(nil, `"required":["path"],"properties":{"path":{"type":"string","pattern":"^/"}}`, ""),
		Entry(nil, `"required":["path"],"properties":{"path":{"pattern":"^/"}}`, ""),
		Entry(nil, `"required":["pid"],"properties":{"pid":{"type":"integer"}}`, ""),
		Entry(nil, `"required":["environment"],"properties":{"environment":{"enum":["production","staging"]}}`, ""),
		Entry(nil, `"required":["count"],"properties":{"count":{"type":"integer"}}`, `{"count":1}`),
	)
})

var _ = It("takes the user's value for an argument of that name", func() {
	arguments, _ := toolinput.New(raw(`{"inputSchema":{"required":["a"],"properties":{"a":{},"city":{"type":"string"}}}}`),
		map[string]message.JSON{"city": raw(`"Oslo"`)}).Build()
	Expect(string(arguments.Raw)).To(MatchJSON(`{"a":"conform","city":"Oslo"}`))
})
