package hostconfig_test

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcp-conform/mcp-conform/cmd/mcp-conform/internal/hostconfig"
)

var samples, _ = filepath.Abs("../../../../testdata/configs")

func sampleOf(name string) string {
	GinkgoHelper()
	data, err := os.ReadFile(filepath.Join(samples, name))
	Expect(err).NotTo(HaveOccurred())
	return string(data)
}

func inOpencode(entry string) hostconfig.Server { return load(`{"mcp": {"one": ` + entry + `}}`)[0] }

func inZed(entry string) hostconfig.Server {
	return load(`{"context_servers": {"one": ` + entry + `}}`)[0]
}

func inGemini(entry string) hostconfig.Server {
	return load(`{"ui": {"theme": "Dracula"}, "mcpServers": {"one": ` + entry + `}}`)[0]
}

// runs matches a server that has that command line and no problem.
func runs(command ...string) OmegaMatcher {
	return And(HaveField("Problem", BeNil()), HaveField("Spec.Command", command))
}

func warns(text string) OmegaMatcher {
	return HaveField("Warnings", ConsistOf(And(ContainSubstring(text), Not(ContainSubstring(secret)))))
}

func fails(text string) OmegaMatcher {
	return HaveField("Problem", MatchError(And(ContainSubstring(text), Not(ContainSubstring(secret)))))
}

var _ = DescribeTable("The same servers come, under any file name and encoding, from",
	func(name string, timeout time.Duration) {
		want, sample := load(sampleOf("claude_desktop_config.json")), sampleOf(name)
		want[0].StartupTimeout = timeout
		if name == "zed.json" {
			// Zed has no variables, so no secret comes from one.
			want[1].Spec.Secrets, want[2].Spec.Secrets = nil, nil
		}
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
		for _, text := range []string{sample, wide, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n")} {
			Expect(load(text)).To(Equal(want))
		}
		Expect(hostconfig.Load(save("config.toml", sample))).To(Equal(want))
	},
	Entry("Codex", "codex.toml", 45*time.Second),
	Entry("opencode", "opencode.json", 45*time.Second),
	Entry("Gemini CLI", "gemini.json", 45*time.Second),
	Entry("Zed", "zed.json", time.Duration(0)),
	Entry("Copilot CLI", "copilot.json", time.Duration(0)),
	Entry("Windsurf", "windsurf.json", time.Duration(0)),
)

var _ = Describe("An entry of opencode", func() {
	It("has only its own syntax filled in, and goes on without a variable", func() {
		Expect(inOpencode(`{"command": ["x", "${TICKETS_TOKEN}", "$HOME", "a{env:UNSET_ANYWHERE}b"]}`)).
			To(And(runs("x", "${TICKETS_TOKEN}", "$HOME", "ab"), warns("UNSET_ANYWHERE")))
	})

	It("takes a file beside the config or at home for a secret and an input", func() {
		beside, atHome := save(filepath.Join(project, "conf", "key"), "\ufefffirst\r\n"), save(home+"/key", "second")
		Expect(hostconfig.Load(save("conf/any.json",
			`{"mcp": {"one": {"command": ["x", "{file:./key}", "{file:~/key}", "{file:{env:HOME}/key}"]}}}`))).
			To(ConsistOf(And(runs("x", "first", "second", "second"), HaveField("Files", ConsistOf(beside, atHome)),
				HaveField("Spec.Secrets", ConsistOf("first", "second")))))
	})

	It("names its files even if it is broken", func() {
		Expect(inOpencode(`{"command": "x {file:key}"}`)).
			To(And(fails("/command has the wrong type"), HaveField("Files", ConsistOf(filepath.Join(project, "key")))))
	})

	It("may have the name of another host's list", func() {
		Expect(load(`{"mcp": {"servers": {"command": ["a"]}, "allowed": {"command": ["b"]},
			"off": {"enabled": false}}}`)).
			To(HaveExactElements(runs("a"), runs("b"), HaveField("Disabled", true)))
	})

	DescribeTable("says what is wrong or left out",
		func(entry string, want OmegaMatcher) {
			save("large", strings.Repeat("v", 1<<20+1))
			Expect(inOpencode(entry)).To(want)
		},
		Entry(nil, `{"type": "local", "command": []}`, fails(`either a "command" or a "url"`)),
		Entry(nil, `{"command": ["x", "{env:`+secret+`}"]}`, And(runs("x", ""), warns(`that "args" names`))),
		Entry(nil, `{"command": ["x", "{file:absent}"]}`, fails("file absent: ")),
		Entry(nil, `{"command": ["x", "{file:large}"]}`, fails("larger than 1")),
		Entry("with files without end", `{"command": ["`+strings.Repeat("{file:a}", 101)+`"]}`, fails("100 times")),
		Entry(nil, `{"command": ["x"], "env": {"A": "b"}}`,
			And(warns(`"environment"`), HaveField("Spec.Env", BeEmpty()))),
		Entry(nil, `{"command": ["x"], "timeout": "`+secret+`"}`, And(runs("x"), warns(`"timeout" is ignored`))),
		Entry(nil, `{"url": "https://example.com", "oauth": {"clientSecret": "`+secret+`"}}`, warns(`"oauth"`)),
	)
})

var _ = DescribeTable("An entry of Zed",
	func(entry string, want OmegaMatcher) { Expect(inZed(entry)).To(want) },
	Entry("has no variables", `{"command": "x", "args": ["${HOME}", "$HOME"]}`, runs("x", "${HOME}", "$HOME")),
	Entry("of an extension is not tested", `{"settings": {"token": "`+secret+`"}}`, fails("a Zed extension")),
	Entry("of an extension may be off", `{"command": null, "settings": {}, "enabled": false}`,
		And(fails("a Zed extension"), HaveField("Disabled", true))),
	Entry("names a flaw in its old form", `{"command": {"path": "x", "args": "`+secret+`"}}`, fails("/command/args")),
)

var _ = Describe("An entry of Gemini CLI", func() {
	DescribeTable("is reached",
		func(entry, url string) { Expect(inGemini(entry).Spec.URL).To(Equal(url)) },
		Entry(nil, `{"httpUrl": "http://a/sse", "url": "http://b", "type": "sse"}`, "http://a/sse"),
		Entry(nil, `{"url": "http://a/mcp", "command": "x"}`, "http://a/mcp"),
		Entry(nil, `{"url": "http://a/events", "type": "sse"}`, "sse://a/events"),
		Entry(nil, `{"url": "http://a/sse", "type": "http"}`, "http://a/sse"),
		Entry(nil, `{"url": "https://a/v1/sse?key=b"}`, "sses://a/v1/sse?key=b"),
		Entry(nil, `{"url": "http://sse/mcp?next=/sse"}`, "http://sse/mcp?next=/sse"),
	)

	It("leaves a $NAME that is not set, and does not show it", func() {
		Expect(inGemini(`{"command": "x", "env": {"PASSWORD": "a$` + secret + `"}}`)).
			To(And(HaveField("Spec.Env", ConsistOf("PASSWORD=a$"+secret)), warns(`"PASSWORD" stays as it is`)))
	})

	It("leaves to a shell what is the shell's", func() {
		Expect(inGemini(`{"command": "sh", "args": ["$OWN $1 $(date) ${A:-b"], "env": {"OWN": "a"}}`)).
			To(And(runs("sh", "$OWN $1 $(date) ${A:-b"), HaveField("Warnings", BeEmpty())))
	})

	DescribeTable("is turned off",
		func(settings string, a, b bool) {
			Expect(load(`{` + settings + `, "mcpServers": {"a": {"command": "x"}, "b": {"command": "x"}}}`)).
				To(HaveExactElements(HaveField("Disabled", a), HaveField("Disabled", b)))
		},
		Entry(nil, `"mcp": {"allowed": ["a"]}`, false, true),
		Entry(nil, `"mcp": {"allowed": []}`, false, false),
		Entry(nil, `"mcp": {"allowed": ["a", "b"], "excluded": ["a"]}`, true, false),
		Entry(nil, `"allowMCPServers": ["b"]`, true, false),
		Entry(nil, `"excludeMCPServers": ["b"]`, false, true),
	)
})

var _ = Describe("An entry of Windsurf", func() {
	It("takes a file for a secret, and leaves the forms of a shell", func() {
		save(home+"/key", "from a file\n")
		Expect(loadEntry(`{"command": "x", "args": ["${file:~/key}", "${file:0:3}", "${file:-none}"]}`)).
			To(And(runs("x", "from a file", "${file:0:3}", "none"),
				HaveField("Spec.Secrets", ConsistOf("from a file"))))
	})

	It("says so when its URL is taken for SSE", func() {
		Expect(loadEntry(`{"serverUrl": "http://a/sse"}`)).To(And(HaveField("Spec.URL", "sse://a/sse"), warns("SSE")))
	})
})

var _ = Describe("A command with spaces", func() {
	const line = `{"mcpServers": {"one": {"command": "npx -y 'a b' ${SPACED}"}}}`
	BeforeEach(func() { GinkgoT().Setenv("SPACED", "c d") })

	It("is split for Cursor, with a warning where the host is not known, and not for Claude", func() {
		split := runs("npx", "-y", "a b", "c d")
		Expect(hostconfig.Load(save(".cursor/mcp.json", line))).
			To(ConsistOf(And(split, HaveField("Warnings", BeEmpty()))))
		Expect(load(line)).To(ConsistOf(And(split, warns("is split"))))
		Expect(hostconfig.Load(save("claude_desktop_config.json", line))).To(ConsistOf(runs("npx -y 'a b' c d")))
	})

	It("stays whole if it is a file or has arguments", func() {
		save(home+"/my tools/run.exe", "")
		Expect(loadEntry(`{"command": "~/my tools/run.exe"}`)).To(runs(home + "/my tools/run.exe"))
		Expect(loadEntry(`{"command": "a b", "args": []}`)).To(runs("a b"))
	})
})
