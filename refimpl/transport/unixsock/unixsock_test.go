//go:build unix

package unixsock_test

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/testserver"
	"github.com/mcp-conform/mcp-conform/refimpl/transport/unixsock"
)

func TestUnixSocket(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "unixsock")
}

var _ = Describe("A Unix socket", func() {
	var directory, path string
	BeforeEach(func() {
		var err error
		directory, err = os.MkdirTemp("", "u") // Shorter than Ginkgo's, for the sake of macOS.
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(os.RemoveAll, directory)
		path = filepath.Join(directory, "s")
	})
	exchange := func(request string) (net.Conn, string, error) {
		conn, err := net.Dial("unix", path)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func() { _ = conn.Close() })
		Expect(conn.SetDeadline(time.Now().Add(20 * time.Second))).To(Succeed())
		if request != "" {
			_, _ = fmt.Fprintln(conn, request)
		}
		line, err := bufio.NewReader(conn).ReadString('\n')
		return conn, line, err
	}

	It("serves both eras up to the connection limit, and leaves nothing behind", func() {
		_, stop := testserver.Start(refimpl.Config{URLs: []string{"unix://" + path},
			Limits: limits.Values{}.WithInt(limits.UnixSocketMaxConnections, 2)})
		Expect(os.Stat(path)).To(HaveField("Mode()", fs.ModeSocket|0o600))
		first, line, _ := exchange(testserver.Initialize)
		Expect(line).To(ContainSubstring(`"protocolVersion":"2024-11-05"`))
		_, line, _ = exchange(testserver.Call(1, "conform_echo", `{"a":1}`))
		Expect(line).To(ContainSubstring(`"structuredContent":{"a":1}`))
		_, _, err := exchange("")
		Expect(err).To(MatchError(io.EOF))

		Expect(first.Close()).To(Succeed())
		Eventually(func() error { _, _, err := exchange(testserver.Initialize); return err }, "10s").Should(Succeed())
		stop()
		Expect(os.ReadDir(directory)).To(BeEmpty())
	})

	It("replaces a stale socket but not a live one", func() {
		other, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
		Expect(err).NotTo(HaveOccurred())
		other.SetUnlinkOnClose(false)
		Expect(unixsock.Listen(path)).Error().To(MatchError(ContainSubstring("in use")))
		Expect(other.Close()).To(Succeed())
		listener, err := unixsock.Listen(path)
		Expect(err).NotTo(HaveOccurred())
		Expect(listener.Close()).To(Succeed())
	})

	It("leaves a file alone", func() {
		Expect(os.WriteFile(path, []byte("keep"), 0o600)).To(Succeed())
		Expect(unixsock.Listen(path)).Error().To(MatchError(ContainSubstring("not a socket")))
		Expect(os.ReadFile(path)).To(BeEquivalentTo("keep"))
	})

	DescribeTable("judges its directory", func(parent, own fs.FileMode, allowed bool) {
		inner := filepath.Join(directory, "d")
		Expect(os.Mkdir(inner, 0o700)).To(Succeed())
		Expect(os.Chmod(inner, own)).To(Succeed())
		Expect(os.Chmod(directory, parent)).To(Succeed())
		listener, err := unixsock.Listen(filepath.Join(inner, "s"))
		if allowed {
			Expect(err).NotTo(HaveOccurred())
			Expect(listener.Close()).To(Succeed())
		} else {
			Expect(err).To(MatchError(ContainSubstring("another account")))
		}
	},
		Entry("under a sticky one", 0o777|fs.ModeSticky, fs.FileMode(0o755), true),
		Entry("under an open one", fs.FileMode(0o777), fs.FileMode(0o700), false),
		Entry("open to the group", fs.FileMode(0o700), fs.FileMode(0o770), false),
		Entry("open and sticky", fs.FileMode(0o700), 0o777|fs.ModeSticky, false),
	)

	It("explains a path that is too long", func() {
		Expect(unixsock.Listen(path + strings.Repeat("a", 108))).Error().To(MatchError(ContainSubstring("too long")))
		Expect(unixsock.Listen("/" + strings.Repeat("a", 95) + "/s")).Error().To(MatchError(ContainSubstring("too long")))
	})
})
