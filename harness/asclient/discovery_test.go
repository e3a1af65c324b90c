package asclient

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/auth"
	"github.com/mcp-conform/mcp-conform/harness/instance"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// discovered returns what is found of a server of 2025-06-18 that has these pages of tools, and no ping.
func discovered(t *testing.T, pages ...string) *Discovery {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request, answer := message.Parse(body), `"error":{"code":-32601,"message":"no"}`
		switch page := len(request.Params.Get("cursor").Text()); {
		case !request.IsRequest():
			w.WriteHeader(http.StatusAccepted)
			return
		case request.Method == "initialize":
			answer = `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{},"prompts":{}}}`
		case request.Method == "tools/list" && pages[page] != "":
			tools := `[{"name":"` + strings.ReplaceAll(pages[page], " ", `"},{"name":"`) + `"}]`
			if answer = `"result":{"tools":` + tools; page+1 < len(pages) {
				answer += `,"nextCursor":"` + strings.Repeat("x", page+1) + `"`
			}
			answer += "}"
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, request.ID.Raw, answer)
	}))
	t.Cleanup(server.Close)
	g, spec := NewWithT(t), target.Spec{URL: server.URL}
	terms := trial.Terms{Timeout: time.Minute, StartupTimeout: time.Minute, Secrets: &secret.Set{}}
	credentials, err := auth.Open(auth.Access{}, spec, terms.Secrets)
	g.Expect(err).NotTo(HaveOccurred())
	launcher, err := instance.NewLauncher(spec, &target.Supervisor{})
	g.Expect(err).NotTo(HaveOccurred())
	found, err := Discover(Config{Transport: wire.HTTP, Credentials: credentials,
		NewTrial: func(transport wire.Transport, revision message.Revision) *trial.Trial {
			return trial.New(t.Context(), terms, trial.Setting{Transport: transport, Revision: revision})
		}}, launcher.NewInstance())
	g.Expect(err).NotTo(HaveOccurred())
	return found
}

func TestDiscoveryKeepsAListAsItCame(t *testing.T) {
	g, found := NewWithT(t), discovered(t, "b a", "b", "")
	g.Expect(found.Revisions).To(Equal([]message.Revision{message.V20250618}))
	profile := found.Profile(message.V20250618)
	g.Expect(profile.Control).To(Equal("tools/list"))
	var names []string
	for _, tool := range profile.Lists["tools/list"].Items {
		names = append(names, tool.Get("name").Text())
	}
	g.Expect(names).To(Equal([]string{"b", "a", "b"}))
	g.Expect(profile.Lists["tools/list"].gap("tools/list")).To(HavePrefix("page 3 of tools/list got error -32601"))
	g.Expect(profile.Lists["prompts/list"].Pages).To(ConsistOf(HaveField("Outcome", message.Errored)))
}

func TestAPlainNameIsAFixtureOnlyOnATestServer(t *testing.T) {
	for tools, want := range map[string]bool{
		"greet test_connection test_mail test_sms":                     false,
		"greet conform_echo test_simple_text":                          false,
		"greet conform_echo test_simple_text test_tool_with_progress":  true,
		"hello conform_echo test_simple_text test_tool_with_progress ": false,
	} {
		NewWithT(t).Expect(discovered(t, tools).Profile(message.V20250618).HasFixtureTool("greet")).To(Equal(want), tools)
	}
}
