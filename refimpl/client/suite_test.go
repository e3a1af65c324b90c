package client_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/mcp-conform/mcp-conform/refimpl"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// serveVariable makes the test binary act as a server on stdio.
const serveVariable = "REFERENCE_CLIENT_TEST_SERVE"

func TestMain(m *testing.M) {
	if os.Getenv(serveVariable) == "" {
		m.Run()
	} else if refimpl.Serve(context.Background(), refimpl.Config{}) != nil {
		os.Exit(1)
	}
}

func TestClient(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(20 * time.Second)
	RunSpecs(t, "client")
}

func self() client.Command {
	return client.Command{Args: []string{os.Args[0]},
		Env: append(os.Environ(), serveVariable+"=1", "GORACE=atexit_sleep_ms=0")}
}

// serve runs the reference server for one spec, and returns its URL and a policy that trusts it.
func serve(address string) (string, *tls.Config) {
	GinkgoHelper()
	ctx, cancel := context.WithCancel(context.Background())
	output, done := gbytes.NewBuffer(), make(chan error, 1)
	authority := filepath.Join(GinkgoT().TempDir(), "ca.pem")
	go func() {
		done <- refimpl.Serve(ctx, refimpl.Config{URLs: []string{address}, Stderr: output, WriteCA: authority})
	}()
	DeferCleanup(func() error {
		cancel()
		return <-done
	})
	Eventually(output).Should(gbytes.Say(`listening on \S+\n`))
	roots := x509.NewCertPool()
	if pem, err := os.ReadFile(authority); err == nil {
		roots.AppendCertsFromPEM(pem)
	}
	return string(regexp.MustCompile(`listening on (\S+)`).FindSubmatch(output.Contents())[1]), &tls.Config{RootCAs: roots}
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func closing(c *client.Client, err error) *client.Client {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(c.Close)
	return c
}

func failure[T any](_ T, err error) error { return err }

func beRPCError(code int) OmegaMatcher {
	return WithTransform(func(err error) *protocol.Error {
		found, _ := errors.AsType[*protocol.Error](err)
		return found
	}, And(Not(BeNil()), HaveField("Code", code)))
}

type object = map[string]any
