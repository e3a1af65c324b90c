package client_test

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	clientcases "github.com/mcp-conform/mcp-conform/cases/client"
	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// host stands in for a person who operates a client: it uses a driver, of which the harness knows nothing.
type host struct {
	commands io.Writer
	answers  *bufio.Scanner
	lastID   int
	// entry holds the members of connect that lead to the harness.
	entry object
}

func (m mutant) asHost() *host {
	command := m.playing(playDriver)
	process := exec.Command(command[0], command[1:]...)
	process.Stderr = GinkgoWriter
	commands, err := process.StdinPipe()
	Expect(err).NotTo(HaveOccurred())
	answers, err := process.StdoutPipe()
	Expect(err).NotTo(HaveOccurred())
	Expect(process.Start()).To(Succeed())
	DeferCleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	})
	return &host{commands: commands, answers: bufio.NewScanner(answers)}
}

func (h *host) start(command object) {
	h.lastID++
	command["id"] = h.lastID
	line, err := json.Marshal(command)
	Expect(err).NotTo(HaveOccurred())
	_, err = h.commands.Write(append(line, '\n'))
	Expect(err).NotTo(HaveOccurred())
}

func (h *host) nextAnswer() message.JSON {
	for h.answers.Scan() {
		if line := h.answers.Text(); !get(line, "event").Exists() {
			return get(line)
		}
	}
	Fail("the host's driver ended")
	return message.JSON{}
}

func (h *host) do(command object) message.JSON {
	h.start(command)
	return h.nextAnswer()
}

// connect returns the names of the tools.
func (h *host) connect() (tools []string) {
	h.do(h.entry)
	for _, tool := range h.do(object{"do": "request", "method": "tools/list", "params": object{}}).Get("result",
		"tools").Items() {
		tools = append(tools, tool.Get("name").Text())
	}
	return tools
}

func callOf(tool string) object {
	return object{"do": "request", "method": "tools/call", "params": object{"name": tool, "arguments": object{}}}
}

func callInTurn(h *host) {
	for _, tool := range h.connect() {
		h.do(callOf(tool))
	}
}

func callAtOnce(h *host) {
	tools := h.connect()
	for _, tool := range tools {
		h.start(callOf(tool))
	}
	for range tools {
		Expect(h.nextAnswer().Get("result", "content").At(0).Get("text").Text()).To(HavePrefix("Done."))
	}
}

func reconnectForEachCall(h *host) {
	for _, tool := range h.connect() {
		h.do(h.entry)
		h.do(callOf(tool))
	}
}

// listenTo runs cases while a person operates the client. The harness is not told its revision.
func (m mutant) listenTo(
	transport wire.Transport, revision message.Revision, cases []harness.Case, operate func(*host),
) []reports.Result {
	h, listening := m.asHost(), make(chan struct{})
	options := harness.Options{Role: harness.ClientRole, Timeout: gateTimeout,
		Client: contract.Options{Transport: transport, Relay: self(playRelay), Contract: contract.Listen}}
	options.Client.Host = contract.HostOptions{Wait: time.Minute, Listening: func(command []string, url string) {
		h.entry = object{"do": "connect", "transport": transport, "revision": revision, "command": command, "url": url,
			"elicitation": object{"action": "accept", "content": object{"confirmed": true}}}
		if url != "" {
			delete(h.entry, "command")
		}
		close(listening)
	}}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var tested reports.Target
	ended := make(chan error, 1)
	go func() {
		var err error
		tested, err = harness.Run(ctx, options, cases)
		ended <- err
	}()
	<-listening
	operate(h)
	Expect(<-ended).To(Succeed())
	return tested.Results
}

var _ = Describe("a host under --listen", Label(gate.Long), func() {
	inHost := slices.DeleteFunc(clientcases.Cases(), func(c harness.Case) bool { return !c.Needs.Client.InHost })

	DescribeTable("passes as the reference",
		func(transport wire.Transport, revision message.Revision, operate func(*host)) {
			results := pristine.listenTo(transport, revision, inHost, operate)
			Expect(results).NotTo(BeEmpty())
			for _, result := range results {
				Expect(result.Revision).To(BeEquivalentTo(revision))
				if !strings.Contains(result.Observed, "cannot be told apart") {
					Expect(result.Verdict).To(Equal(reports.Pass), "%s: %s", result.Case, result.Observed)
				}
			}
		},
		Entry("on stdio", wire.Stdio, message.V20260728, callInTurn),
		Entry("on HTTP", wire.HTTP, message.V20260728, callInTurn),
		Entry("on stdio in the legacy era", wire.Stdio, message.V20250618, callInTurn),
		Entry("on HTTP in the legacy era", wire.HTTP, legacy, callInTurn),
		Entry("on HTTP+SSE", wire.SSE, message.V20241105, callInTurn),
		Entry("with all calls at once on stdio", wire.Stdio, message.V20260728, callAtOnce),
		Entry("with all calls at once on HTTP", wire.HTTP, legacy, callAtOnce),
		Entry("with a process for each call", wire.Stdio, legacy, reconnectForEachCall),
		Entry("with a session for each call", wire.HTTP, legacy, reconnectForEachCall),
	)

	It("is offered tool names that any host takes", func() {
		pristine.listenTo(wire.HTTP, legacy, inHost, func(h *host) {
			tools := h.connect()
			Expect(tools).To(HaveEach(MatchRegexp(`^[a-z0-9_-]{1,40}$`)))
			callInTurn(h)
		})
	})

	for _, c := range inHost {
		It("is caught by "+c.ID, func() {
			var onWire []mutant
			Expect(mutants).To(ContainElement(Satisfy(func(m mutant) bool {
				return "client/"+m.Case == c.ID && m.Outcomes == nil
			}), &onWire))
			m := onWire[0]
			aim := m.options(c)
			result := m.listenTo(aim.Client.Transport, aim.Revisions[0], []harness.Case{c}, func(h *host) {
				h.start(callOf(h.connect()[0]))
			})[0]
			Expect(result.Verdict).To(Equal(gate.Mutant{Warns: m.Warns}.Verdict()), result.Observed)
		})
	}
})
