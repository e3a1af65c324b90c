package server_test

import (
	"context"
	"fmt"
	"io"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/fixtures"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

func modern(id int, method, params string) string {
	if params != "" {
		params += ","
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s"_meta":{"progressToken":1,`+
		`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/logLevel":"info",`+
		`"io.modelcontextprotocol/clientCapabilities":{"roots":{},"elicitation":{},"extensions":{"io.modelcontextprotocol/tasks":{}}}}}}`,
		id, method, params)
}

func toolCall(id int, name, arguments string) string {
	return modern(id, "tools/call", fmt.Sprintf(`"name":%q,"arguments":%s`, name, arguments))
}

func cancellation(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id)
}

type message struct {
	ID     int            `json:"id"`
	Method string         `json:"method"`
	Params map[string]any `json:"params"`
	Result map[string]any `json:"result"`
	Error  struct {
		Code int            `json:"code"`
		Data map[string]any `json:"data"`
	} `json:"error"`
}

func decode(g Gomega, data []byte) (m message) {
	g.Expect(json.Unmarshal(data, &m)).To(Succeed())
	return m
}

func withFixtures(g Gomega, values limits.Values) *server.Server {
	srv := server.New(server.Options{Limits: values, Tasks: true})
	g.Expect(fixtures.Install(srv)).To(Succeed())
	return srv
}

// callAs serves one stateless request from a principal.
func callAs(g Gomega, srv *server.Server, subject, request string) message {
	ctx := server.WithPrincipal(context.Background(), server.Principal{Issuer: "https://issuer.test", Subject: subject})
	reply, rest := srv.Connect(nil).Begin(ctx, srv.Parse([]byte(request)),
		server.Exchange{Send: func([]byte) error { return nil }})
	if rest != nil {
		reply = rest()
	}
	return decode(g, reply.Body)
}

// peer is the client's end of a Duplex inside a synctest bubble.
type peer struct {
	Gomega
	server   *server.Server
	in, out  chan []byte
	served   chan error
	endInput func()
}

func (p *peer) Read() ([]byte, error) {
	if data, open := <-p.in; open {
		return data, nil
	}
	return nil, io.EOF
}

func (p *peer) Write(data []byte) error {
	p.out <- data
	return nil
}

// inBubble runs a test on a fake clock. Ginkgo cannot, as a bubble needs the testing.T of its own test.
func inBubble(t *testing.T, values limits.Values, test func(*peer)) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		p := &peer{Gomega: g, server: withFixtures(g, values), in: make(chan []byte, 64), out: make(chan []byte, 1024),
			served: make(chan error, 1)}
		go func() { p.served <- p.server.Serve(t.Context(), p) }()
		p.endInput = sync.OnceFunc(func() { close(p.in) })
		// Serve may have returned with the test's context, and left its read blocked.
		t.Cleanup(func() {
			p.endInput()
			<-p.served
		})
		test(p)
	})
}

// send returns all that the server writes before it has to wait.
func (p *peer) send(lines ...string) (written []message) {
	for _, line := range lines {
		p.in <- []byte(line)
	}
	synctest.Wait()
	for len(p.out) > 0 {
		written = append(written, decode(p, <-p.out))
	}
	return written
}

func (p *peer) call(line string) message {
	written := p.send(line)
	p.Expect(written).To(HaveLen(1))
	return written[0]
}

func (p *peer) initialize(version string) {
	p.call(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` + version +
		`","capabilities":{"sampling":{}},"clientInfo":{"name":"c","version":"1"}}}`)
	p.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
}
