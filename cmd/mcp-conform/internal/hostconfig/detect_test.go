package hostconfig_test

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cmd/mcp-conform/internal/hostconfig"
)

var _ = Describe("The host of a config", func() {
	const (
		literal = "$TICKETS_TOKEN"
		pasted  = `"two": {"httpUrl": "https://example.com"}`
	)
	certain, doubtful := HaveField("Warnings", BeEmpty()), warns("host is not certain")

	DescribeTable("decides what a bare $NAME is",
		func(path, settings, members, others, want string, warning OmegaMatcher) {
			servers, err := hostconfig.Load(save(path, `{`+settings+`"mcpServers": {"one": {`+members+
				`"command": "x", "args": ["`+literal+`"]},`+others+`}}`))
			Expect(err).NotTo(HaveOccurred())
			Expect(servers[0]).To(And(runs("x", want), warning))
		},
		Entry("without a sign", "settings.json", "", "", "", literal, doubtful),
		Entry("by Gemini's settings", "a.json", `"security": {"auth": {}},`, "", "", secret, certain),
		Entry("by Claude's settings", "a.json", `"numStartups": 3,`, "", "", literal, certain),
		Entry("by a member of Gemini", "a.json", "", `"trust": true,`, "", secret, certain),
		Entry("by a member of Copilot", "a.json", "", `"tools": ["*"],`, "", secret, certain),
		Entry("by the type of Copilot", "a.json", "", `"type": "local",`, "", secret, certain),
		Entry("by another entry", "a.json", "", "", pasted, secret, certain),
		Entry("by Gemini's path", ".gemini/settings.json", "", "", "", secret, certain),
		Entry("by Copilot's path", ".copilot/mcp-config.json", "", "", "", secret, certain),
		Entry("by Cursor's path", ".cursor/mcp.json", "", "", "", literal, certain),
		Entry("in a file that two hosts read", ".mcp.json", "", "", "", literal, doubtful),
		Entry("by settings before the path", ".cursor/mcp.json", `"mcp": {"allowed": []},`, "", "", secret, doubtful),
		Entry("by the path before a pasted entry", ".cursor/mcp.json", "", "", pasted, literal, doubtful),
		Entry("among entries of several hosts", "a.json", "", "", pasted+`, "3": {"serverUrl": ""}`, literal, doubtful),
	)

	It("is found for each entry of a mixed file", func() {
		Expect(load(`{"mcpServers": {"a": {"httpUrl": "http://a"}, "b": {"serverUrl": "http://b"},
			"c": {"command": "x", "timeout": 60, "environment": "production"}}}`)).
			To(HaveExactElements(HaveField("Spec.URL", "http://a"), HaveField("Spec.URL", "http://b"),
				And(runs("x"), HaveField("StartupTimeout", BeZero()))))
	})

	It("is Copilot CLI for a list without a wrapper, where one broken entry stops no other", func() {
		Expect(load(`{"$schema": "a", "a": {"command": "x"}, "b": {"type": "http"}, "c": 1}`)).
			To(HaveExactElements(runs("x"), fails(`either a "command"`), fails("want an object")))
	})

	DescribeTable("is none for another file that has a command or a URL",
		func(text string) {
			_, err := hostconfig.Load(save("a.json", text))
			Expect(err).To(MatchError(ContainSubstring("lists no server")))
		},
		Entry(nil, `{"bugs": {"url": "https://example.com"}, "repository": {"type": "git", "url": "https://a"}}`),
		Entry(nil, `{"statusLine": {"type": "command", "command": "x"}}`),
		Entry(nil, `{"theme": "One Dark", "vim_mode": true, "formatter": {"command": "x"}}`),
	)

	DescribeTable("starts its servers",
		func(name, folder string) {
			other := GinkgoT().TempDir()
			Expect(hostconfig.Load(save(filepath.Join(other, name), `{"mcp": {"one": {"command": ["x"]}}}`))).
				To(ConsistOf(HaveField("Spec.Dir", map[string]string{"there": other, "here": project}[folder])))
		},
		Entry(nil, ".codex/config.toml", "there"), Entry(nil, ".gemini/settings.json", "there"),
		Entry(nil, ".zed/settings.json", "there"), Entry(nil, ".github/mcp.json", "there"),
		Entry(nil, "opencode.jsonc", "there"), Entry(nil, ".config/opencode/opencode.json", "here"),
	)
})
