package main_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/mcp-conform/mcp-conform/reports"
)

const oneGatewayCase = "gateway/fidelity/results"

// actAsConfiguredGateway logs its config, whose first line is the URL of its upstream.
func actAsConfiguredGateway(binary, config string) {
	text, _ := os.ReadFile(config)
	_, _ = fmt.Fprintf(os.Stderr, "%s holds %s", filepath.Base(config), text)
	upstream, _, _ := strings.Cut(string(text), "\n")
	gateway := exec.Command(binary, "ref", "gateway", "--upstream", strings.TrimSpace(upstream))
	gateway.Stdin, gateway.Stdout = os.Stdin, os.Stdout
	_ = gateway.Run()
}

func listenOnFreePort() (net.Listener, string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { _ = listener.Close() })
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return listener, port
}

var _ = Describe("gateway", func() {
	DescribeTable("refuses a set-up that cannot work, with one message",
		func(message string, arguments ...string) {
			for i := range arguments {
				arguments[i] = strings.Replace(arguments[i], "BINARY", binary, 1)
			}
			done := run(append([]string{"gateway", "--timeout", "1s"}, arguments...)...)
			Expect(done.Status).To(Equal(2))
			Expect(done.Stderr).To(ContainSubstring(message))
			Expect(strings.Count(done.Stderr, "mcp-conform: ")).To(Equal(1))
			Expect(done.Stdout).To(BeEmpty())
		},
		Entry("no placeholder", "nothing tells the gateway where its upstream is", "--", "BINARY", "ref", "serve"),
		Entry("both placeholders", "puts the upstream on stdio", "--", "x", "{upstream-url}", "{upstream-command}"),
		Entry("a URL alone", "needs --upstream-port", "http://127.0.0.1:1/mcp"),
		Entry("its own port", "the upstream needs another", "--upstream-port", "1", "http://127.0.0.1:1/mcp"),
		Entry("a template that no word names", "needs {config}", "--config-template", "x.yaml", "--", "x"),
		Entry("a missing template", "x.yaml: no such file", "--config-template", "x.yaml", "--", "x", "{config}"),
		Entry("{config} alone", "needs --config-template", "--", "x", "{config}", "{upstream-url}"),
		Entry("an unknown revision", "--upstream-revision", "--upstream-revision", "2020", "--", "x", "{upstream-url}"),
		Entry("a server that is no gateway", "the gateway never reached its upstream: it lists none of the upstream's tools",
			"--env", "UPSTREAM={upstream-url}", "--", "BINARY", "ref", "serve"),
		Entry("a gateway with a wrong path", "the gateway never reached its upstream",
			"--", "BINARY", "ref", "gateway", "--", "{upstream-command}.missing"),
	)

	It("names a port of the upstream that is taken", func() {
		_, port := listenOnFreePort()
		done := run("gateway", "--upstream-port", port, "--", binary, "ref", "gateway", "--upstream", "{upstream-url}")
		Expect(done).To(And(HaveField("Status", 2), HaveField("Stderr", ContainSubstring("could not listen"))))
	})

	It("fills a template in, and keeps its secrets out of the output", func() {
		const key = "k3y-Zq81xWm47Tb"
		template := written("my gateway.conf", "\ufeff{upstream-url}\r\n\"apiKey\": \""+key+"\"\r\nDB_PASS: dishwasher\r\n")
		done := run("gateway", "--run", oneGatewayCase, "--config-template", template, "--",
			self, actAs, "gateway", binary, "{config}")
		Expect(done).To(And(HaveField("Status", 0), HaveField("Stdout", ContainSubstring("Passed: 2 pass"))))

		done = run("gateway", "--config-template", template, "--", self, actAs, "gateway", "no-such-program", "{config}")
		Expect(done.Status).To(Equal(2))
		Expect(done.Stderr).To(And(ContainSubstring("my gateway.conf holds http://127.0.0.1:"),
			Not(Or(ContainSubstring(key), ContainSubstring("dishwasher")))))
	})

	It("attaches to a gateway that is running, and leaves it running", slow, func() {
		listener, port := listenOnFreePort()
		Expect(listener.Close()).To(Succeed())
		gateway := start("ref", "gateway", "http://127.0.0.1:0/mcp", "--upstream", "http://127.0.0.1:"+port+"/mcp")
		Eventually(gateway.Err).WithTimeout(hangLimit).Should(gbytes.Say(`listening on \S+\n`))
		url := strings.Fields(string(gateway.Err.Contents()))[2]
		done := run("gateway", "--strict", "--upstream-port", port, url)
		Expect(done).To(And(HaveField("Status", 0), HaveField("Stdout", ContainSubstring("added_latency"))))
		Expect(gateway.ExitCode()).To(Equal(-1))
	})

	DescribeTable("names the loss of the sample gateway", slow,
		func(loss string, causes ...string) {
			sample := filepath.Join(os.Getenv("MCP_SPEC_DIR"), "..", "samples", "gateway.py")
			if _, err := os.Stat(sample); err != nil || runtime.GOOS == "windows" {
				Skip("needs samples/gateway.py beside the folder that MCP_SPEC_DIR names")
			}
			path, arguments := scratch("r.json"), []string{"gateway", "--revision", "2025-11-25"}
			if len(causes) > 0 {
				arguments = append(arguments, "--run", "gateway/fidelity")
			}
			done := run(append(arguments, "--json", path, "--", "python3", sample, loss, "{upstream-command}")...)
			Expect(done.Status).To(Equal(min(len(causes), 1)))
			var found []string
			for _, cause := range readReport(path).Targets[0].Causes {
				found = append(found, cause.ID)
			}
			Expect(found).To(ConsistOf(causes))
			Expect(readReport(path).Targets[0].Results).To(ContainElement(HaveField("Verdict", reports.Pass)))
		},
		Entry(nil, "faithful"),
		Entry(nil, "meta", "gateway-fidelity-meta"),
		Entry(nil, "annotations", "gateway-fidelity-definitions"),
		Entry(nil, "errors,numbers", "gateway-fidelity-errors", "gateway-fidelity-numbers"),
	)
})
