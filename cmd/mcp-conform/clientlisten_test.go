package main_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/mcp-conform/mcp-conform/reports"
)

const initializeRequest = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"acme","version":"2"}}}`

type pastedEntry struct {
	Type    string   `json:"type"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
	URL     string   `json:"url"`
}

// listening starts client --listen and returns the entry that it prints.
func listening(arguments ...string) (*gexec.Session, pastedEntry) {
	GinkgoHelper()
	session := start(append([]string{"client", "--listen"}, arguments...)...)
	Eventually(session.Err, hangLimit).Should(gbytes.Say("Then tell it"))
	var config map[string]map[string]pastedEntry
	Expect(json.Unmarshal(regexp.MustCompile(`(?s)\{.*\}`).Find(session.Err.Contents()), &config)).To(Succeed())
	return session, config["mcpServers"]["mcp-conform"]
}

// launch does what a host does with the entry, and returns a function that sends a line and reads as many as it is told.
func (e pastedEntry) launch() (say func(line string, replies int) string) {
	GinkgoHelper()
	server := exec.Command(e.Command, e.Args...)
	input, err := server.StdinPipe()
	Expect(err).NotTo(HaveOccurred())
	output, err := server.StdoutPipe()
	Expect(err).NotTo(HaveOccurred())
	Expect(server.Start()).To(Succeed())
	DeferCleanup(func() {
		_ = input.Close()
		_ = server.Wait()
	})
	lines := bufio.NewScanner(output)
	return func(line string, replies int) string {
		Expect(fmt.Fprintln(input, line)).Error().NotTo(HaveOccurred())
		for range replies {
			Expect(lines.Scan()).To(BeTrue())
		}
		return lines.Text()
	}
}

func (e pastedEntry) post(body string) string {
	GinkgoHelper()
	request, err := http.NewRequest(http.MethodPost, e.URL, strings.NewReader(body))
	Expect(err).NotTo(HaveOccurred())
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := http.DefaultClient.Do(request)
	Expect(err).NotTo(HaveOccurred())
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func toolCall(id int, tool string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q}}`, id, tool)
}

func verdicts(path string) map[string]reports.Verdict {
	GinkgoHelper()
	found := map[string]reports.Verdict{}
	for _, result := range readReport(path).Targets[0].Results {
		found[result.Case] = result.Verdict
	}
	return found
}

var _ = Describe("client --listen", func() {
	const two = "client/traffic/envelope,client/traffic/shapes"
	var report string
	BeforeEach(func() { report = scratch("report.json") })

	It("prints an entry that a host can launch, and reports after the last call", func() {
		session, entry := listening("--run", two+",client/results/error", "--json", report)
		say := entry.launch()
		Expect(say(initializeRequest, 1)).To(ContainSubstring(`"protocolVersion":"2025-06-18"`))
		Expect(say(`{"id":1,"method":"tools/list"}`, 1)).
			To(And(ContainSubstring("traffic_shapes"), Not(ContainSubstring("results_error"))))
		say(toolCall(2, "traffic_shapes"), 1)
		say(toolCall(3, "traffic_envelope"), 1)
		Expect(session.Wait(hangLimit).ExitCode()).To(Equal(1))
		Expect(verdicts(report)).To(Equal(map[string]reports.Verdict{
			"client/traffic/envelope": reports.Fail, "client/traffic/shapes": reports.Pass,
			"client/results/error": reports.Skip}))
		tested := readReport(report).Targets[0]
		Expect(tested.Implementation).To(Equal("acme 2"))
		Expect(tested.Results[0].Reference).To(Equal("no breach"))
		Expect(tested.Results[0].Reproduce).
			To(HaveSuffix("--run client/traffic/envelope --revision 2025-06-18 --listen=true"))
	})

	It("reports the calls so far on Ctrl-C", func() {
		session, entry := listening("--transport", "http", "--run", two, "--json", report)
		entry.post(initializeRequest)
		entry.post(toolCall(1, "traffic_shapes"))
		Eventually(session.Err, hangLimit).Should(gbytes.Say("ran client/traffic/shapes; 1 left"))
		Expect(session.Interrupt().Wait(hangLimit).ExitCode()).To(Equal(2))
		Expect(verdicts(report)).To(Equal(map[string]reports.Verdict{"client/traffic/shapes": reports.Pass}))
	})

	It("drops a finding from a call that the host has cancelled, and takes the call again", func() {
		session, entry := listening("--run", "client/lifecycle/unknown-method", "--json", report)
		say := entry.launch()
		say(initializeRequest, 1)
		Expect(say(toolCall(1, "lifecycle_unknown-method"), 1)).To(ContainSubstring("no-such-thing"))
		say(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`, 0)
		say(`{"jsonrpc":"2.0","id":"q","result":{}}`, 1)

		say = entry.launch()
		say(initializeRequest, 1)
		say(toolCall(1, "lifecycle_unknown-method"), 1)
		say(`{"jsonrpc":"2.0","id":"q","error":{"code":-32601,"message":"unknown"}}`, 1)
		Expect(session.Wait(hangLimit).ExitCode()).To(BeZero())
		Expect(verdicts(report)).To(HaveEach(reports.Pass))
	})

	It("does not take a visit from a browser for the host's", func() {
		session, entry := listening("--transport", "http", "--run", "client/http/accept")
		Expect(http.Get(entry.URL)).To(HaveHTTPStatus(http.StatusMethodNotAllowed))
		entry.post(initializeRequest)
		entry.post(toolCall(1, "http_accept"))
		Expect(session.Wait(hangLimit).ExitCode()).To(BeZero())
	})

	It("prints the same entry in each run with --port", func() {
		socket, err := net.Listen("tcp", "127.0.0.1:0")
		Expect(err).NotTo(HaveOccurred())
		port := fmt.Sprint(socket.Addr().(*net.TCPAddr).Port)
		Expect(run("client", "--listen", "--port", port).Stderr).To(ContainSubstring("could not listen"))
		Expect(socket.Close()).To(Succeed())
		first, entry := listening("--port", port)
		first.Interrupt().Wait(hangLimit)
		_, again := listening("--port", port)
		Expect(again).To(Equal(entry))
	})

	DescribeTable("does not run", func(says string, arguments ...string) {
		ended := run(append([]string{"client"}, arguments...)...)
		Expect(ended.Stderr).To(ContainSubstring(says))
		Expect(ended.Status).To(Equal(2))
	},
		Entry("with no host", "no host connected within 1ms", "--listen", "--wait", "1ms"),
		Entry("with a command", "takes no command", "--listen", "--", "node"),
		Entry("on a transport that hosts lack", "one --transport", "--listen", "--transport", "grpc"),
		Entry("at two revisions", "one revision", "--listen", "--revision", "2025-11-25,2026-07-28"),
		Entry("with a contract", "contract", "--listen", "--contract", "official"),
		Entry("with cases that need a driver", "no selected case can be judged", "--listen", "--run",
			"client/results/error"),
		Entry("its flags without it", "--port needs --listen", "--port", "1", "--", "node"),
	)
})
