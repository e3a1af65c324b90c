// Package testserver runs the reference server for the length of one Ginkgo spec. Only tests import it.
package testserver

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/refimpl"
)

// modernMeta is the member that makes a request one of revision 2026-07-28.
const modernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`

// Messages that several transports are tried with.
const (
	Initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2024-11-05","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
	Listen     = `{"jsonrpc":"2.0","id":"listen","method":"subscriptions/listen","params":{"notifications":{},` +
		modernMeta + `}}`
)

// Call returns a tools/call request.
func Call(id int, tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s,%s}}`, id,
		tool, arguments, modernMeta)
}

type announcements chan string

func (a announcements) Write(line []byte) (int, error) {
	if address, ok := strings.CutPrefix(string(line), "listening on "); ok {
		a <- strings.TrimSpace(address)
	}
	return len(line), nil
}

// Start serves config, and returns the URL of its first endpoint and a function that shuts it down.
func Start(config refimpl.Config) (location *url.URL, stop func()) {
	GinkgoHelper()
	announced, ended := make(announcements, len(config.URLs)), make(chan error, 1)
	config.Stderr = announced
	ctx, cancel := context.WithCancel(context.Background())
	go func() { ended <- refimpl.Serve(ctx, config) }()
	stop = sync.OnceFunc(func() {
		cancel()
		Eventually(ended, "20s").Should(Receive(Succeed()))
	})
	select {
	case err := <-ended:
		Fail(fmt.Sprint("the server did not start: ", err))
	case address := <-announced:
		var err error
		location, err = url.Parse(address)
		Expect(err).NotTo(HaveOccurred())
	}
	DeferCleanup(stop)
	return location, stop
}
