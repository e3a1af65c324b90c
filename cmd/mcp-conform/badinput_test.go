package main_test

import (
	"net/http"
	"net/http/httptest"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func expectRefusal(outcome finished, causes ...string) {
	GinkgoHelper()
	Expect(outcome.Status).To(Equal(2))
	Expect(outcome.Stdout).To(BeEmpty())
	Expect(strings.Count(outcome.Stderr, "mcp-conform: ")).To(Equal(1))
	for _, cause := range causes {
		Expect(outcome.Stderr).To(ContainSubstring(cause))
	}
}

func answering(status int, body string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}))
	DeferCleanup(server.Close)
	return server.URL
}

var _ = Describe("a run that cannot take place", func() {
	DescribeTable("is refused before anything is launched",
		func(cause string, arguments ...string) { expectRefusal(run(arguments...), cause) },
		Entry("no target", "no target", "server"),
		Entry("a command without --", "after --", "server", "node", "server.js"),
		Entry("a URL without a scheme", "http://", "server", "localhost:8080"),
		Entry("{port} without a command", "needs a command", "server", "http://127.0.0.1:{port}/mcp"),
		Entry("an unknown flag", "--help", "server", "--jsno", "x"),
		Entry("a selection that matches nothing", `no case matches "htp/*"`, "server", "--run", "htp/*", "--", "x"),
		Entry("a selection that cancels out", "leave no case", "server", "--run", "ids/*", "--skip", "ids", "--", "x"),
		Entry("an unknown revision", "2025-11-25", "server", "--revision", "2025", "--", "x"),
		Entry("an unknown kind", "robustness", "server", "--kind", "robust", "--", "x"),
		Entry("a report in a missing folder", "--json", "server", "--json", "no/such/folder/r.json", "--", "x"),
		Entry("two reports on stdout", "both name -", "server", "--json", "-", "--junit", "-", "--", "x"),
		Entry("a header from an unset variable", "NOT_SET_ANYWHERE", "server", "-H", "A: ${NOT_SET_ANYWHERE}",
			"http://127.0.0.1:{port}", "--", "x"),
		Entry("a header with a line break", "one line", "server", "-H", "A: b\r\nC: d",
			"http://127.0.0.1:{port}", "--", "x"),
		Entry("an unknown case", "no case matches", "explain", "nothing/here"),
		Entry("an unknown row", "no row", "ref", "serve", "--set", "depth=3"),
	)

	It("names the line of a broken limits file", func() {
		path := written("limits.yaml", "json_max_depth: 64\nhttp.max_body_bytes: plenty\n")
		expectRefusal(run("server", "--limits", path, "--", "x"), "limits.yaml", "line 2", "4 MiB")
	})

	It("names the line of a broken baseline", func() {
		for _, flag := range []string{"--baseline", "--write-baseline"} {
			expectRefusal(run("server", flag, written("known.yaml", "format: 1\n\t- x\n"), "--", "x"), "known.yaml", "line")
		}
	})

	It("names a missing command", func() {
		expectRefusal(run("server", "--", "no-such-command-anywhere"), "cannot start no-such-command-anywhere", "not found")
	})

	It("shows the status and the stderr of a server that exits, as text and without its secret", func() {
		for _, url := range [][]string{nil, {"http://127.0.0.1:{port}/mcp"}} {
			arguments := append(append([]string{"server", "--env", "API_SECRET=hunter2hunter2"}, url...), "--", self,
				actAs, "exiting")
			outcome := run(arguments...)
			expectRefusal(outcome, "exited with status 7", "missing setting ***")
			Expect(outcome.Stderr).NotTo(ContainSubstring("\x1b"))
		}
	})

	It("gives up on a server that never answers", func() {
		expectRefusal(run("server", "--startup-timeout", "300ms", "--", self, actAs, "mute"), "did not answer within 300ms")
	})

	It("gives up on a server that never listens", func() {
		expectRefusal(run("server", "--startup-timeout", "300ms", "http://127.0.0.1:{port}/mcp", "--", self, actAs,
			"mute"), "nothing listened")
	})

	It("names a refused connection", func() {
		server := httptest.NewServer(http.NotFoundHandler())
		server.Close()
		expectRefusal(run("server", server.URL), "refused")
	})

	It("says how to pass credentials after a 401", func() {
		expectRefusal(run("server", answering(http.StatusUnauthorized, "")), "401", "--header")
	})

	It("says that a web page is not MCP", func() {
		expectRefusal(run("server", answering(http.StatusOK, "<html>hello</html>")), "not an MCP endpoint")
	})

	It("does not take another server at a fixed port for the one that it launches", func() {
		expectRefusal(run("server", answering(http.StatusOK, ""), "--", self, actAs, "mute"), "already listens")
	})
})
