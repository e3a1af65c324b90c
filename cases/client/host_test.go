package client_test

import (
	"bytes"
	"context"
	"html"
	"io"
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/agent"
	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
	refhost "github.com/mcp-conform/mcp-conform/refimpl/host"
	"github.com/mcp-conform/mcp-conform/reports"
)

func asHost(options *harness.Options) {
	recipe, err := agent.Parse(refhost.Recipe)
	must(err)
	options.Client.Contract, options.Client.Recipe = contract.Agent, recipe
}

// host takes the place of `mcp-conform ref host`.
func (m mutant) host(path string, options client.Options) {
	config, err := refhost.ReadConfig(path)
	must(err)
	for i, server := range config.Servers {
		if server.URL == "" && m.shimmed() {
			config.Servers[i].Command = append(m.playing(playShim), server.Command...)
		}
	}
	filtered := func(body io.Reader, through filter) *bytes.Buffer {
		text, err := io.ReadAll(body)
		must(err)
		return bytes.NewBufferString(chain(through)(string(text), nil))
	}
	config.Client, config.HTTP = options, &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		response, err := http.Post(r.URL.String(), "application/json", filtered(r.Body, m.ToModel))
		if err == nil {
			response.Body = io.NopCloser(filtered(response.Body, m.FromModel))
		}
		return response, err
	})}
	must(refhost.Run(context.Background(), config))
}

// offering leaves out of each request to the model the tools whose JSON fails the test.
func offering(test func(tool string) bool) filter {
	return func(line string, _ func(string)) string {
		tools := get(line, "tools")
		kept := slices.DeleteFunc(tools.Items(), func(tool message.JSON) bool { return !test(string(tool.Raw)) })
		return strings.Replace(line, string(tools.Raw), message.Encode(kept), 1)
	}
}

func without(text string) filter {
	return offering(func(tool string) bool { return !strings.Contains(tool, text) })
}

// telling changes the text of each result for the model.
func telling(change func(text string, failed bool) string) filter {
	return func(line string, _ func(string)) string {
		for _, said := range get(line, "messages").Items() {
			for _, block := range said.Get("content").Items() {
				if content := block.Get("content"); content.Exists() {
					changed := message.Encode(change(content.Text(), block.Get("is_error").True()))
					line = strings.Replace(line, string(block.Raw),
						strings.Replace(string(block.Raw), string(content.Raw), changed, 1), 1)
				}
			}
		}
		return line
	}
}

var (
	// controlOnlyHost offers only the control tool, and tells the model only of its sums.
	controlOnlyHost = mutant{Fault: "is a host that passes on only the control call", ToModel: chain(unmarked,
		offering(func(tool string) bool { return strings.Contains(tool, asserver.ControlTool) }),
		telling(func(text string, _ bool) string { return sumText.FindString(text) }))}

	unmarked = replace(`,"is_error":true`, "")

	// legalHosts each have a habit that no case about hosts may find fault with.
	legalHosts = []mutant{
		{Fault: "says Error, having no mark for it", ToModel: chain(telling(func(text string, failed bool) string {
			return map[bool]string{true: "Error: "}[failed] + text
		}), unmarked)},
		{Fault: "wraps each result in JSON", ToModel: telling(func(text string, _ bool) string {
			return strings.ReplaceAll(message.Encode(object{"output": text}), "世", `\u4e16`)
		})},
		{Fault: "points to a file for any long result", ToModel: telling(func(text string, _ bool) string {
			return map[bool]string{false: text, true: "The output is too large, and is in /out.txt"}[len(text) > 20_000]
		})},
		{Fault: "puts the server after the tool", ToModel: replace(`"name":"(conform[a-z]*)__([^"]*)"`, `"name":"${2}_mcp_$1"`),
			FromModel: replace(`"name":"([^"]*)_mcp_(conform[a-z]*)"`, `"name":"${2}__$1"`)},
		{Fault: "has tools of its own, and adds an argument to each",
			ToModel: chain(replace(`"tools":\[\{`, `"tools":[{"name":"shell","description":"Runs a command"},{`),
				replace(`"input_schema":\{"properties":\{"`, `"input_schema":{"properties":{"wait":{"type":"boolean"},"`)),
			FromModel: when(`"shell"`, crash)},
		{Fault: "offers at most 20 tools", ToModel: func(line string, back func(string)) string {
			room := 21
			return offering(func(tool string) bool {
				room--
				return room > 0 || strings.Contains(tool, asserver.ControlTool)
			})(line, back)
		}},
		{Fault: "adds a tool of its own that quotes the others", FromModel: when(`"run_script"`, crash),
			ToModel: func(line string, _ func(string)) string {
				if tools := get(line, "tools"); len(tools.Items()) > 1 {
					script := message.Encode(object{"name": "run_script", "description": string(tools.Raw)})
					return strings.Replace(line, `"tools":[`, `"tools":[`+script+",", 1)
				}
				return line
			}},
		{Fault: "has its own words for a cut, and escapes markup", ToModel: telling(func(text string, _ bool) string {
			if len(text) > 20_000 {
				text = text[:20_003] + " [Rest fehlt; lines over 2000 chars truncated]"
			}
			return "<result>" + html.EscapeString(text) + "</result>"
		})},
		{Fault: "moves a pattern into the description, and cuts long ones",
			ToModel: chain(replace(`"pattern":"([^"]*)"`, `"description":"Matches $1"`), replace(`(w000300)[^"]*`, "$1…"))},
	}
	_ = register(append(slices.Clone(legalHosts), controlOnlyHost)...)
)

func hostCases() []harness.Case {
	return slices.DeleteFunc(slices.Clone(catalogue()),
		func(c harness.Case) bool { return c.Needs.Client.Demands != contract.ModelView })
}

var _ = Describe("an agent host", func() {
	for _, m := range legalHosts {
		It("gets no finding if it "+m.Fault, func(ctx SpecContext) {
			options := m.on(wire.HTTP)
			options.Revisions, options.Parallel = []message.Revision{legacy}, 2
			asHost(&options)
			tested, err := harness.Run(ctx, options, hostCases())
			Expect(err).NotTo(HaveOccurred())
			Expect(tested.Results).To(HaveEach(Or(HaveField("Verdict", reports.Pass),
				And(HaveField("Verdict", reports.Skip), HaveField("Case", "client/host/cut-notice")))))
		})
	}

	It("takes several cases in one start, and makes the calls of one step in one turn", func(ctx SpecContext) {
		options := unmutated.alone()
		asHost(&options)
		launches := 0
		counting := harness.Case{Role: harness.ClientRole,
			Needs: harness.Needs{Client: contract.Needs{Demands: contract.Conversation}}, Run: func(t *harness.T) {
				t.Expect(t.Client().Call().Delivered()).To(BeTrue())
				if !slices.ContainsFunc(t.Log.Lines(0), func(l reports.Line) bool { return strings.Contains(l.Text, "other cases") }) {
					launches++
				}
			}}
		tested, err := harness.Run(ctx, options, []harness.Case{counting, caseByID("results/any-order"), counting})
		Expect(err).NotTo(HaveOccurred())
		Expect(tested.Results).To(HaveEach(HaveField("Verdict", reports.Pass)))
		Expect(tested.Results[1].Sent).To(ContainSubstring("8 calls"))
		Expect(launches).To(BeZero(), "the host of the discovery serves them all")
	})
})
