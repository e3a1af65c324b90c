package main_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	// hangLimit only ends a spec that hangs.
	hangLimit = 2 * time.Minute
	actAs     = "act-as"
)

// binary is the command under test, and self is this test binary, which stands in for broken servers.
var binary, self string

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == actAs {
		actAsServer(os.Args[2], os.Args[3:])
		return
	}
	os.Exit(m.Run())
}

func actAsServer(kind string, arguments []string) {
	switch kind {
	case "exiting":
		_, _ = fmt.Fprintln(os.Stderr, "\x1b[31mmissing setting", os.Getenv("API_SECRET"))
		os.Exit(7)
	case "mute":
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "fragile":
		actAsFragileServer(arguments[0], plantedFault)
	case "dying":
		actAsFragileServer(arguments[0], "no-such")
	case "defaced":
		actAsDefacedServer(arguments[0])
	case "echoing":
		actAsEchoingServer(arguments[0])
	case "notes":
		actAsNotes(arguments[0])
	case "listing":
		actAsListing(arguments[0], arguments[1])
	case "shop":
		actAsShop(arguments[0], arguments[1:])
	case "drafts":
		actAsDrafts(arguments[0], arguments[1:])
	case "gateway":
		actAsConfiguredGateway(arguments[0], arguments[1])
	case "prying":
		actAsPryingHost(arguments[0], arguments[1:])
	case "logged-out":
		actAsLoggedOutHost()
	case "sleeper":
		time.Sleep(hangLimit)
	case "chatty", "parent":
		if kind == "chatty" {
			fmt.Println("ready")
		} else {
			child := exec.Command(os.Args[0], actAs, "sleeper")
			_ = child.Start()
			_ = os.WriteFile(filepath.Join(arguments[1], fmt.Sprint(child.Process.Pid)), nil, 0o600)
		}
		server := exec.Command(arguments[0], "ref", "serve")
		server.Stdin, server.Stdout = os.Stdin, os.Stdout
		_ = server.Run()
	}
}

// slow marks the specs that wait for a timeout or start many processes, which -short leaves out.
var slow = Label("slow")

func TestCommand(t *testing.T) {
	RegisterFailHandler(Fail)
	config, _ := GinkgoConfiguration()
	if testing.Short() {
		config.LabelFilter = "!slow"
	}
	RunSpecs(t, "mcp-conform", config)
}

var _ = BeforeSuite(func() {
	var err error
	binary, err = gexec.Build("github.com/mcp-conform/mcp-conform/cmd/mcp-conform")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(gexec.CleanupBuildArtifacts)
	self, err = os.Executable()
	Expect(err).NotTo(HaveOccurred())
})

func start(arguments ...string) *gexec.Session {
	GinkgoHelper()
	session, err := gexec.Start(exec.Command(binary, arguments...), GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Terminate().Wait(hangLimit) })
	return session
}

type finished struct {
	Status         int
	Stdout, Stderr string
}

func run(arguments ...string) finished {
	GinkgoHelper()
	session := start(arguments...).Wait(hangLimit)
	return finished{session.ExitCode(), string(session.Out.Contents()), string(session.Err.Contents())}
}

func scratch(name string) string { return filepath.Join(GinkgoT().TempDir(), name) }

func written(name, content string) string {
	path := scratch(name)
	Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

func readReport(path string) *reports.Report {
	GinkgoHelper()
	report, err := reports.ReadJSON(path)
	Expect(err).NotTo(HaveOccurred())
	return report
}

var _ = It("has only patterns that compile", func() { Expect(lazy.CompileAll).NotTo(Panic()) })
