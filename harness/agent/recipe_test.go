package agent_test

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	toml "github.com/pelletier/go-toml/v2"

	"github.com/mcp-conform/mcp-conform/harness/agent"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
)

const plain = `name: Acme
api: messages
command: [acme, '{{.ModelURL}}', '{{json .Servers}}']
`

func TestBuiltInRecipesWriteWellFormedConfigs(t *testing.T) {
	g := NewWithT(t)
	g.Expect(agent.Names()).To(ConsistOf("claude", "codex", "gemini", "opencode"))
	setting := agent.Setting{ModelURL: "http://127.0.0.1:1", Servers: []agent.Server{
		{Name: "conformaa", Command: []string{`C:\Program Files\"odd" é`, "relay"}}, {Name: "conform", URL: "http://127.0.0.1:2"}}}
	for _, name := range agent.Names() {
		recipe, err := agent.BuiltIn(name)
		g.Expect(err).NotTo(HaveOccurred())
		spec, err := recipe.Spec(target.Spec{Command: recipe.Command[:1]}, setting)
		g.Expect(err).NotTo(HaveOccurred())
		for path := range recipe.Files {
			if text := []byte(spec.Files[path]); filepath.Ext(path) == ".toml" {
				g.Expect(toml.Unmarshal(text, new(map[string]any))).To(Succeed())
			} else {
				g.Expect(message.JSON{Raw: text}.Valid()).To(BeTrue(), "%s", text)
			}
		}
	}
}

func TestRecipeAsUsersSaveIt(t *testing.T) {
	g := NewWithT(t)
	want, err := agent.Parse([]byte(plain))
	g.Expect(err).NotTo(HaveOccurred())
	for _, text := range []string{strings.ReplaceAll(plain, "\n", "\r\n"), "# Ours\n---\n" + plain + "---\n",
		strings.NewReplacer("name", "Name", "api: messages", "API: Messages").Replace(plain) + "transports: [STDIO, http]",
		`{"name": "Acme", "api": "messages", "command": ["acme", "{{.ModelURL}}", "{{json .Servers}}"]}`} {
		g.Expect(agent.Parse([]byte(text))).To(Equal(want), text)
	}
}

func TestMistakesInARecipeAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":                                                 "it is empty",
		"- a":                                              "line 1: want fields",
		plain + "variables: {}":                            `line 4: "variables" is not one of`,
		plain + "Name: Other":                              "line 4: name is given twice",
		plain + "env:\n  KEY: {{.Key}}":                    "line 4: env: want",
		plain + "env: {KEY: '{{.Secret}}'}":                "can't evaluate field Secret",
		plain + "files: {a: '{{range}}'}":                  "template: a:1",
		plain + "files: {../.bashrc: ''}":                  "below the scratch home",
		plain + "files: {~/.acme/config: ''}":              "below the scratch home",
		plain + "transports: [sse]":                        `"sse" is not one of`,
		plain + "---\n" + plain:                            "one recipe",
		strings.Replace(plain, "messages", "openai", 1):    `api: "openai" is not one of`,
		strings.Replace(plain, "'{{.ModelURL}}', ", "", 1): "would not use the scripted model",
		strings.Replace(plain, ".Servers", "(index .Servers 0).URL", 1): "on stdio, nothing in it gives the host the way",
		"name: Acme\napi: gemini\ncommand: acme --go":                   "line 3: command: want a list",
	} {
		_, err := agent.Parse([]byte(text))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), text)
	}
}
