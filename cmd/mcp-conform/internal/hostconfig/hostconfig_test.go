package hostconfig_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcp-conform/mcp-conform/cmd/mcp-conform/internal/hostconfig"
	"github.com/mcp-conform/mcp-conform/harness/target"
)

const secret = "hunter2hunter2"

// project is the working directory and home is the user's, both new for each spec.
var project, home string

func TestHostConfig(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "hostconfig")
}

var _ = BeforeEach(func() {
	project, home = GinkgoT().TempDir(), GinkgoT().TempDir()
	GinkgoT().Chdir(project)
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "TICKETS_TOKEN": secret} {
		GinkgoT().Setenv(name, value)
	}
})

func save(path, text string) string {
	Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
	Expect(os.WriteFile(path, []byte(text), 0o700)).To(Succeed())
	return path
}

func load(text string) []hostconfig.Server {
	GinkgoHelper()
	servers, err := hostconfig.Load(save("mcp.json", text))
	Expect(err).NotTo(HaveOccurred())
	return servers
}

func loadEntry(entry string) hostconfig.Server {
	return load("{\"mcpServers\": {\n\"one\": " + entry + "}}")[0]
}

func specOf(entry string) target.Spec {
	GinkgoHelper()
	server := loadEntry(entry)
	Expect(server.Problem).NotTo(HaveOccurred())
	return server.Spec
}

var _ = Describe("A config", func() {
	data, err := os.ReadFile("../../../../testdata/configs/claude_desktop_config.json")
	sample := string(data)
	edited := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sample) }
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)

	It("gives its servers in order", func() {
		Expect(err).NotTo(HaveOccurred())
		servers := load(sample)
		Expect(servers).To(HaveExactElements(HaveField("Name", "files"), HaveField("Name", "tickets"),
			HaveField("Name", "search"), HaveField("Disabled", true)))
		Expect(servers).To(HaveEach(HaveField("Problem", BeNil())))
		Expect(servers[0].Spec.Command).
			To(Equal([]string{"npx", "-y", "@modelcontextprotocol/server-filesystem", "/srv/Zürich notes"}))
		Expect(servers[1].Spec).To(Equal(target.Spec{Command: []string{"uvx", "tickets-mcp", "--port", "8080"},
			Env: []string{"RETRIES=3", "TICKETS_TOKEN=" + secret}, Dir: project, Secrets: []string{secret}}))
		Expect(servers[2].Spec.URL).To(Equal("https://search.example.com/mcp"))
		Expect(servers[2].Spec.Header.Get("Authorization")).To(Equal("Bearer " + secret))
	})

	DescribeTable("reads the same",
		func(text string) {
			Expect(text).NotTo(Equal(sample))
			Expect(load(text)).To(Equal(load(sample)))
		},
		Entry("with a BOM and CRLF", "\ufeff"+edited("\n", "\r\n")),
		Entry("in UTF-16, as PowerShell writes it", wide),
		Entry("with comments", "/* ours */"+edited(`"npx",`, `"npx", // see "https://example.com"`, "8080",
			"/* was 80 */ 8080")+"// the end"),
		Entry("with trailing commas", edited("8080]", "8080,]", "true}", "true,},")),
		Entry("with escaped characters", edited("ü", `\u00fc`, "/", `\/`)),
		Entry("in other letter case",
			edited("mcpServers", "MCPServers", `"command"`, `"Command"`, `"http"`, `"HTTP"`, "https:", "HTTPS:")),
		Entry("with quoted numbers and booleans", edited("8080", `"8080"`, "true", `"True"`)),
		Entry("with stray spaces", edited(`"npx"`, `"npx "`, `"https`, `" https`)),
		Entry("with members that other hosts add",
			edited(`"npx",`, `"npx", "autoApprove": [], "timeout": 60, "env": null,`)),
		Entry("with null for what is not set",
			edited(`"RETRIES"`, `"DEBUG": null, "RETRIES"`, `"Authorization"`, `"X-Team": null, "Authorization"`)),
		Entry("as VS Code has it",
			edited("mcpServers", "servers", "${", "${env:", `"command"`, `"type": "stdio", "command"`)),
		Entry("in VS Code's settings", `{"editor.tabSize": 2, "mcp": `+edited("mcpServers", "servers")+"}"),
		Entry("with another name for the type", edited(`"http"`, `"streamable-http"`)),
		Entry("without a type", edited(`"type": "http",`, "")),
		Entry("with enabled for disabled", edited(`"disabled": true`, `"enabled": false`)),
	)

	It("of Claude Code has the servers of this project, ahead of the user's", func() {
		servers := load(fmt.Sprintf(`{"mcpServers": {"both": {"command": "user"}, "off": {"command": "x"}}, "projects": {
			"/elsewhere": {"mcpServers": {"foreign": {"command": "x"}}},
			%q: {"mcpServers": {"both": {"command": "local"}}, "disabledMcpServers": ["off"]}}}`, filepath.ToSlash(project)))
		Expect(servers).To(HaveExactElements(And(HaveField("Spec.Command", []string{"local"}),
			HaveField("Disabled", false)), HaveField("Disabled", true)))
	})

	DescribeTable("starts its servers in the project that it belongs to",
		func(name string) {
			other := GinkgoT().TempDir()
			servers, err := hostconfig.Load(save(filepath.Join(other, name),
				`{"servers": {"one": {"command": "x", "args": ["${workspaceFolder}"], "cwd": "build"}}}`))
			Expect(err).NotTo(HaveOccurred())
			Expect(servers[0].Spec).To(And(HaveField("Command", []string{"x", other}),
				HaveField("Dir", filepath.Join(other, "build"))))
		},
		Entry(nil, ".mcp.json"), Entry(nil, ".vscode/mcp.json"), Entry(nil, ".cursor/mcp.json"),
	)

	DescribeTable("is refused, with the place and the cause and no value,",
		func(text, want string) {
			_, err := hostconfig.Load(save("mcp.json", text))
			Expect(err).
				To(MatchError(And(HavePrefix("config mcp.json: "), MatchRegexp(want), Not(ContainSubstring(secret)))))
		},
		Entry("if it is empty", "\ufeff\r\n", "it is empty"),
		Entry("without servers", `{"mcpServers": {}}`, "no server"),
		Entry("if it is a list", `[]`, "want an object"),
		Entry("with a list of servers", "{\n\"servers\": []}", "line 2: want an object that maps"),
		Entry("for a missing comma", edited(`"npx",`, `"npx"`), "line 6.*missing comma"),
		Entry("if it is cut off", sample[:len(sample)/2], `line \d+`),
		Entry("for curly quotes", edited(`"npx"`, "“npx”"), "line 5.*curly quote"),
		Entry("for a Windows path", edited("/srv/", `C:\Users\`), `line 6.*backslash`),
		Entry("for an unquoted secret", edited(`"${TICKETS_TOKEN}"`, secret), "line 11"),
		Entry("for a comment without an end", edited(`"npx",`, `"npx", /* `+secret), "line 5"),
		Entry("for text after its end", sample+"\n```", `line \d+, column 1: .*fence`),
		Entry("for a comma without a value", "{\"servers\": {\n,}}", "line 2"),
		Entry("for a server listed twice", edited(`"old"`, `"files"`), `line 18: the server "files" is listed twice`),
		Entry("for a second list", edited(`"globalShortcut": "Ctrl+Space"`, `"mcpServers": {"a": {"command": "x"}}`),
			`line 3: "mcpServers" is given twice`),
		Entry("if it is too large", sample+strings.Repeat(" ", 16<<20), "larger than 16 MiB"),
		Entry("if it is nested without end", strings.Repeat("[", 1<<20),
			"line 1, column 1001: it is nested more than 1,000 deep"),
		Entry("for too many servers", `{"servers": {`+numbered(1001, `"a%d": 1,`)+`}}`,
			"line 1: it lists more than 1,000 servers"),
	)
})

var _ = Describe("An entry", func() {
	DescribeTable("has its variables filled in",
		func(argument, want string) {
			GinkgoT().Setenv("MCP_INPUT_API_KEY", "given")
			GinkgoT().Setenv("NESTED", "${TICKETS_TOKEN}")
			servers := load(`{"inputs": [{"id": "region", "default": "eu"}, {"id": "api-key", "default": "unused"}],
				"servers": {"one": {"command": "x", "args": ["` + argument + `"], "env": {"OWN": "value"}}}}`)
			Expect(servers[0].Problem).NotTo(HaveOccurred())
			Expect(servers[0].Spec.Command[1]).
				To(Equal(strings.NewReplacer("HOME", home, "PROJECT", project).Replace(want)))
		},
		Entry(nil, "${UNSET_ANYWHERE:-fallback}", "fallback"),
		Entry(nil, "${TICKETS_TOKEN:-fallback}", secret),
		Entry(nil, "a${UNSET_ANYWHERE:-}b", "ab"),
		Entry(nil, "${input:region} ${input:api-key}", "eu given"),
		Entry(nil, "${userHome} ${workspaceFolder}", "HOME PROJECT"),
		Entry("only once", "${NESTED}", "${TICKETS_TOKEN}"),
		Entry("but not those of a shell", "$1 ${1} ${name%.txt} $(date)", "$1 ${1} ${name%.txt} $(date)"),
		Entry("but not one that it sets for its own command", "Authorization:${OWN}", "Authorization:${OWN}"),
	)

	It("takes an envFile, under its env", func() {
		save(".env", "\ufeff# ours\r\nexport A=\"one two\"\r\nB=file\r\n")
		Expect(specOf(`{"command": "x", "envFile": ".env", "env": {"B": "entry"}}`).Env).
			To(Equal([]string{"A=one two", "B=entry"}))
	})

	It("finds its command in its own PATH", func() {
		if runtime.GOOS == "windows" {
			Skip("a command needs an extension on Windows")
		}
		tool := save(filepath.Join(home, "bin", "tool"), "")
		Expect(specOf(`{"command": "tool", "env": {"PATH": "/no/such/folder:${userHome}/bin"}}`).Command).
			To(Equal([]string{tool}))
		Expect(specOf(`{"command": "~/bin/tool"}`).Command).To(Equal([]string{tool}))
	})

	It("of the type sse gets that transport", func() {
		Expect(specOf(`{"type": "sse", "url": "https://example.com/sse"}`).URL).To(Equal("sses://example.com/sse"))
	})

	DescribeTable("that is broken says where and why, without a value",
		func(entry, want string) {
			save("broken.env", `KEY="`+secret)
			Expect(loadEntry(entry).Problem).
				To(MatchError(And(HavePrefix("config mcp.json: line 2: "), ContainSubstring(want),
					Not(ContainSubstring(secret)))))
		},
		Entry(nil, `"`+secret+`"`, "want an object"),
		Entry(nil, `{}`, `either a "command" or a "url"`),
		Entry(nil, `{"command": "x", "url": "https://example.com"}`, `either a "command" or a "url"`),
		Entry(nil, `{"type": "http", "command": "x"}`, `a "type" that agrees`),
		Entry(nil, `{"type": "pigeon", "url": "https://example.com"}`, `the type "pigeon"`),
		Entry(nil, `{"command": "x", "args": "--key `+secret+`"}`, "/args has the wrong type"),
		Entry(nil, `{"command": "x", "command": "y"}`, "duplicate"),
		Entry(nil, `{"command": "x", "env": {"KEY": "${UNSET_ANYWHERE}"}}`, "set the environment variable UNSET_ANYWHERE"),
		Entry(nil, `{"command": "x", "args": ["${input:api-key}"]}`, "set the environment variable MCP_INPUT_API_KEY"),
		Entry(nil, `{"command": "${command:pick}"}`, "only the editor knows it"),
		Entry(nil, `{"command": "x", "envFile": "absent.env"}`, "envFile absent.env"),
		Entry(nil, `{"command": "x", "envFile": "broken.env"}`, "envFile broken.env: line 1: the quote"),
		Entry(nil, `{"url": "example.com/mcp?key=`+secret+`"}`, "not a URL"),
		Entry(nil, `{"url": "https://example.com", "headers": {"A": "`+secret+`\r\nB: c"}}`, "one line"),
		Entry("with a no-break space",
			`{"url": "https://example.com", "headers": {"Authorization": "Bearer\u00a0`+secret+`"}}`,
			"Authorization has a no-break space"),
		Entry("in a Windows code page", `{"command": "x", "args": ["Z`+"\xfc"+`rich"]}`, "/args/0: invalid UTF-8"),
		Entry("whose variables grow without bound",
			`{"command": "x", "args": ["`+strings.Repeat("${TICKETS_TOKEN}", 80_000)+`"]}`, "more than 1 MiB"),
	)
})
