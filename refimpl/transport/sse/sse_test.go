package sse_test

import (
	"bufio"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/testserver"
)

func TestSSE(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "sse")
}

var _ = Describe("HTTP+SSE", func() {
	var (
		location, endpoint *url.URL
		stream             *http.Response
		lines              *bufio.Scanner
		stop               func()
	)
	client := &http.Client{Timeout: 20 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	next := func(prefix string) string {
		for lines.Scan() {
			if rest, ok := strings.CutPrefix(lines.Text(), prefix); ok {
				return rest
			}
		}
		return "end of stream"
	}
	post := func(target *url.URL, body string) int {
		response, err := client.Post(target.String(), "application/json", strings.NewReader(body))
		Expect(err).NotTo(HaveOccurred())
		Expect(response.Body.Close()).To(Succeed())
		return response.StatusCode
	}
	BeforeEach(func() {
		values := limits.Values{}.WithDuration(limits.HTTPSSEKeepalive,
			10*time.Millisecond).WithInt(limits.HTTPMaxBodyBytes, 1000)
		location, stop = testserver.Start(refimpl.Config{URLs: []string{"sse://127.0.0.1:0/events"}, Limits: values})
		location.Scheme = "http"
		var err error
		stream, err = client.Get(location.String())
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(stream.Body.Close)
		lines = bufio.NewScanner(stream.Body)
		Expect(next("event: ")).To(Equal("endpoint"))
		endpoint, err = location.Parse(next("data: "))
		Expect(err).NotTo(HaveOccurred())
	})

	It("answers a posted request on the stream, and keeps that alive", func() {
		Expect(post(endpoint, testserver.Initialize)).To(Equal(http.StatusAccepted))
		Expect(next("data: ")).To(ContainSubstring(`"protocolVersion":"2024-11-05"`))
		Expect(next(": ")).To(Equal("keep-alive"))
	})

	It("sends a client of Streamable HTTP to its fallback", func() {
		Expect(post(location, testserver.Initialize)).To(Equal(http.StatusMethodNotAllowed))
	})

	It("holds the body size", func() {
		Expect(post(endpoint, strings.Repeat(" ", 1000))).To(Equal(http.StatusAccepted))
		Expect(post(endpoint, strings.Repeat(" ", 1001))).To(Equal(http.StatusRequestEntityTooLarge))
	})

	It("forgets a session when its stream ends", func() {
		Expect(stream.Body.Close()).To(Succeed())
		Eventually(func() int { return post(endpoint, "{}") }, "10s").Should(Equal(http.StatusNotFound))
	})

	It("ends the stream cleanly at shutdown", func() {
		stop()
		Expect(next("data: ")).To(Equal("end of stream"))
		Expect(lines.Err()).NotTo(HaveOccurred())
	})
})
