package server_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/mcp-conform/mcp-conform/cases"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/refimpl"
	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/gateway"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

// heapSlack covers what the reference rightly keeps after the load: sessions and ended tasks, up to their caps.
const heapSlack = 16 << 20

type footprint struct{ Goroutines, Descriptors, Heap int }

func takeFootprint() footprint {
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	descriptors, _ := (&process.Process{Pid: int32(os.Getpid())}).NumFDs() // 0 where the system does not say.
	return footprint{runtime.NumGoroutine(), int(descriptors), int(memory.HeapAlloc)}
}

// serveInProcess serves the fixtures if srv is nil.
func serveInProcess(srv *server.Server, urls ...string) (bound []string) {
	ctx, stop := context.WithCancel(context.Background())
	log, ended := gbytes.NewBuffer(), make(chan error, 1)
	go func() { ended <- refimpl.Serve(ctx, refimpl.Config{URLs: urls, Server: srv, Stderr: log}) }()
	DeferCleanup(func() { Eventually(ended, time.Minute).Should(Receive(Succeed())) })
	DeferCleanup(stop)
	Eventually(func() []string {
		bound = nil
		for _, match := range regexp.MustCompile(`listening on (\S+)\n`).FindAllSubmatch(log.Contents(), -1) {
			bound = append(bound, string(match[1]))
		}
		return bound
	}, time.Minute).Should(HaveLen(len(urls)))
	return bound
}

func gatewayToReference() *server.Server {
	upstream := serveInProcess(nil, "http://127.0.0.1:0/mcp")[0]
	relay := gateway.New(gateway.Options{Connect: func(ctx context.Context, options client.Options) (*client.Client, error) {
		return client.Dial(ctx, upstream, options)
	}})
	DeferCleanup(relay.Close)
	return relay.Server()
}

// unregisterAll tidies up after the cases that the end of the load cut short. What they registered is no leak.
func unregisterAll(ctx context.Context, url string) {
	tidy, err := client.Dial(ctx, url, client.Options{Info: protocol.Implementation{Name: "tidy", Version: "1"}})
	Expect(err).NotTo(HaveOccurred())
	defer tidy.Close()
	Expect(tidy.CallTool(ctx, "conform_unregister", nil)).To(HaveField("IsError", false))
}

var _ = DescribeTable("under every attack at once, no request of a good client is lost and nothing is kept",
	Label("soak"), func(ctx SpecContext, subject func() *server.Server) {
		duration, err := time.ParseDuration(os.Getenv("SOAK"))
		if err != nil {
			Skip("takes minutes; set SOAK to a duration such as 3m")
		}
		urls := serveInProcess(subject(), "http://127.0.0.1:0/mcp", "ws://127.0.0.1:0/mcp", "grpc://127.0.0.1:0",
			"unix://"+filepath.Join(GinkgoT().TempDir(), "s"))
		heavy := slices.DeleteFunc(cases.Server(), func(c harness.Case) bool { return c.Needs.Load == 0 })
		before := takeFootprint()

		load, stop := context.WithTimeout(ctx, duration)
		defer stop()
		var running sync.WaitGroup
		var served, attacks atomic.Int64
		for _, url := range urls {
			good, err := client.Dial(ctx, url, client.Options{Info: protocol.Implementation{Name: "good", Version: "1"}})
			Expect(err).NotTo(HaveOccurred())
			running.Go(func() {
				defer GinkgoRecover()
				defer good.Close()
				for pace := time.Tick(10 * time.Millisecond); load.Err() == nil; <-pace {
					Expect(good.CallTool(ctx, "test_simple_text", nil)).To(HaveField("IsError", false), url)
					served.Add(1)
				}
			})
			// The attackers get in each other's way, so their verdicts mean nothing here.
			for part := range slices.Chunk(heavy, len(heavy)/3+1) {
				running.Go(func() {
					for load.Err() == nil {
						tested, _ := harness.Run(load,
							harness.Options{Target: target.Spec{URL: url}, Patience: 3 * time.Second}, part)
						for _, result := range tested.Results {
							if result.Aftermath != "" {
								attacks.Add(1)
							}
						}
					}
				})
			}
		}
		running.Wait()
		Expect(attacks.Load()).To(BeNumerically(">", 0))
		unregisterAll(ctx, urls[0])

		Eventually(takeFootprint, 2*time.Minute, time.Second).Should(And(
			HaveField("Goroutines", BeNumerically("<=", before.Goroutines+len(urls)*2)),
			HaveField("Descriptors", BeNumerically("<=", before.Descriptors)),
			HaveField("Heap", BeNumerically("<=", before.Heap+heapSlack))))
		AddReportEntry("soak", map[string]any{"served": served.Load(), "attacks": attacks.Load(), "before": before,
			"after": takeFootprint()})
	},
	Entry("by the reference", func() *server.Server { return nil }),
	Entry("by the reference gateway", gatewayToReference))
