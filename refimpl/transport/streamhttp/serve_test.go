package streamhttp

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/fixtures"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

var defaults limits.Values

// site is a listener of in-memory connections, on which a synctest bubble can wait.
type site struct {
	Gomega
	t        *testing.T
	incoming chan net.Conn
	closed   chan struct{}
	shutDown context.CancelFunc
	served   chan error
}

func (s *site) Addr() net.Addr { return &net.TCPAddr{} }

func (s *site) Accept() (net.Conn, error) {
	select {
	case conn := <-s.incoming:
		return conn, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

func (s *site) Close() error { return nil }

// inBubble runs a test on a fake clock. Ginkgo cannot, as a bubble needs the testing.T of its own test.
func inBubble(t *testing.T, values limits.Values, handler func(http.Handler) http.Handler, test func(*site)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		s := &site{Gomega: NewWithT(t), t: t, incoming: make(chan net.Conn, 8), closed: make(chan struct{}),
			shutDown: cancel, served: make(chan error, 1)}
		context.AfterFunc(ctx, func() { close(s.closed) })
		srv := server.New(server.Options{Limits: values})
		s.Expect(fixtures.Install(srv)).To(Succeed())
		go func() { s.served <- Serve(ctx, s, handler(Handler(srv, Options{})), values) }()
		t.Cleanup(func() { time.Sleep(time.Minute) }) // Lets shutdown run its course.
		test(s)
	})
}

func unchanged(next http.Handler) http.Handler { return next }

type client struct {
	Gomega
	net.Conn
	in *bufio.Reader
}

func (s *site) dial() *client {
	near, far := net.Pipe()
	s.incoming <- far
	s.t.Cleanup(func() { _ = near.Close() })
	return &client{s, near, bufio.NewReader(near)}
}

// send does not wait, since a pipe has no buffer and the server may answer before it has read everything.
func (c *client) send(text string) *client {
	go func() { _, _ = io.WriteString(c, text) }()
	return c
}

func (c *client) response() *http.Response {
	response, err := http.ReadResponse(c.in, nil)
	c.Expect(err).NotTo(HaveOccurred())
	return response
}

func (c *client) whole() (status int, body string) {
	response := c.response()
	data, err := io.ReadAll(response.Body)
	c.Expect(err).NotTo(HaveOccurred())
	return response.StatusCode, string(data)
}

func (c *client) status() int {
	status, _ := c.whole()
	return status
}

// closedAfter returns how long the server takes to close, which it must do without a word.
func (c *client) closedAfter() time.Duration {
	start := time.Now()
	c.Expect(io.ReadAll(c.in)).To(BeEmpty())
	return time.Since(start)
}

func post(headers, body string) string {
	return fmt.Sprintf("POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: "+
		"%d\r\n%s\r\n%s", len(body), headers, body)
}

func toolCall(name, arguments, headers string) string {
	return post("Mcp-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: "+name+"\r\n"+headers,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+name+`","arguments":`+arguments+
			`,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`)
}

func withHeadOf(size int) string {
	head := strings.Index(toolCall("conform_echo", "{}", "Pad: \r\n"), "\r\n\r\n") + 4
	return toolCall("conform_echo", "{}", "Pad: "+strings.Repeat("x", size-head)+"\r\n")
}

func TestHeadLimitIsExactForPipelinedRequests(t *testing.T) {
	inBubble(t, defaults, unchanged, func(s *site) {
		c := s.dial().send(withHeadOf(16384) + "GET /mcp HTTP/1.1\r\nHost: localhost\r\n\r\n" + withHeadOf(16384) +
			withHeadOf(16385))
		s.Expect([]int{c.status(), c.status(), c.status(), c.status()}).To(Equal([]int{200, 405, 200, 431}))
	})
}

func TestBodyLimitHoldsWithAndWithoutALength(t *testing.T) {
	inBubble(t, defaults.WithInt(limits.HTTPMaxBodyBytes, 10), unchanged, func(s *site) {
		chunked := "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nTransfer-Encoding: " +
			"chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n"
		for size, status := range map[int]int{10: 400, 11: 413} {
			body := strings.Repeat("x", size)
			s.Expect(s.dial().send(post("", body)).status()).To(Equal(status))
			s.Expect(s.dial().send(fmt.Sprintf(chunked, size, body)).status()).To(Equal(status))
		}
	})
}

func TestTimeoutsStartWhereTheRowsSay(t *testing.T) {
	inBubble(t, defaults, unchanged, func(s *site) {
		timesOutAfter := func(c *client) time.Duration {
			start := time.Now()
			s.Expect(c.status()).To(Equal(408))
			return time.Since(start)
		}
		first := s.dial()
		time.Sleep(4 * time.Second)
		s.Expect(timesOutAfter(first.send("POST"))).To(Equal(6 * time.Second))

		reused := s.dial().send(withHeadOf(500))
		s.Expect(reused.status()).To(Equal(200))
		time.Sleep(59 * time.Second)
		s.Expect(timesOutAfter(reused.send("POST"))).To(Equal(10 * time.Second))

		s.Expect(timesOutAfter(s.dial().send(strings.TrimSuffix(post("", "{}"), "}")))).To(Equal(time.Minute))

		idle := s.dial().send(withHeadOf(500))
		s.Expect(idle.status()).To(Equal(200))
		s.Expect(idle.closedAfter()).To(Equal(time.Minute))
	})
}

func TestALongRequestOutlastsTheTimeoutsOnAStreamKeptAlive(t *testing.T) {
	inBubble(t, defaults, unchanged, func(s *site) {
		_, body := s.dial().send(toolCall("conform_sleep", `{"ms":100000}`, "")).whole()
		s.Expect(body).To(HavePrefix(strings.Repeat(": keep-alive\n\n", 6) + "event: message\n"))
	})
}

func TestAcceptingPausesAtTheConnectionLimit(t *testing.T) {
	inBubble(t, defaults.WithInt(limits.HTTPMaxConnections, 1), unchanged, func(s *site) {
		holder, waiter := s.dial(), s.dial().send(withHeadOf(500))
		start := time.Now()
		time.AfterFunc(3*time.Second, func() { _ = holder.Close() })
		s.Expect(waiter.status()).To(Equal(200))
		s.Expect(time.Since(start)).To(Equal(3 * time.Second))
	})
}

func TestAPeerThatStopsReadingLosesItsSlot(t *testing.T) {
	inBubble(t, defaults.WithInt(limits.MaxInFlightRequests, 1).WithDuration(limits.HTTPSSEKeepalive, time.Hour),
		unchanged, func(s *site) {
			s.dial().send(toolCall("conform_emit", `{"bytes":100000}`, ""))
			synctest.Wait()
			start := time.Now()
			s.Expect(s.dial().send(withHeadOf(500)).status()).To(Equal(200))
			s.Expect(time.Since(start)).To(Equal(stallTimeout))
		})
}

func TestShutdownClosesIdleConnectionsAtOnceAndBusyOnesAfterTheGrace(t *testing.T) {
	inBubble(t, defaults, unchanged, func(s *site) {
		idle := s.dial()
		quick, slow := s.dial().send(toolCall("conform_sleep", `{"ms":1500}`, "")),
			s.dial().send(toolCall("conform_sleep", `{"ms":9000}`, ""))
		synctest.Wait()
		s.shutDown()
		s.Expect(idle.closedAfter()).To(BeZero())
		s.Expect(quick.status()).To(Equal(200))
		s.Expect(slow.closedAfter()).To(Equal(500 * time.Millisecond))
		s.Expect(<-s.served).To(Succeed())
	})
}

func TestAHijackedConnectionIsLeftAlone(t *testing.T) {
	mirror := func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if conn, buffered, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = io.CopyN(conn, buffered, 10)
				_ = conn.Close()
			}
		})
	}
	inBubble(t, defaults, mirror, func(s *site) {
		c := s.dial().send("GET / HTTP/1.1\r\nHost: localhost\r\n\r\nearly")
		time.AfterFunc(time.Hour, func() { c.send("later") })
		s.Expect(io.ReadAll(c.in)).To(BeEquivalentTo("earlylater"))
	})
}

func TestABadCharacterInAMirroredHeaderGetsTheProtocolError(t *testing.T) {
	inBubble(t, defaults, unchanged, func(s *site) {
		c := s.dial()
		for _, value := range []string{"a\x00b", "a\rb", "a\x7f", "caf\u00e9"} {
			status, body := c.send(toolCall("conform_echo", "{}", "mcp-param-other: "+value+"\r\n")).whole()
			s.Expect(status).To(Equal(400))
			s.Expect(body).To(ContainSubstring(`"id":1,"error":{"code":-32020`))
		}
		s.Expect(c.send(toolCall("conform_echo", "{}", "mcp-param-other: a\tb\r\n")).status()).To(Equal(200))
	})
}
