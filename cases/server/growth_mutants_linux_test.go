package server_test

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/refimpl"
	"github.com/mcp-conform/mcp-conform/reports"
)

// hoard keeps what a mutant leaks from the garbage collector.
var hoard struct {
	sync.Mutex
	files  []*os.File
	blocks [][]byte
}

func leakProcess() { must(exec.Command("sleep", "60").Start()) }

func leakZombie() { must(exec.Command("true").Start()) }

func leakFile() {
	file, err := os.Open(os.DevNull)
	must(err)
	hoard.Lock()
	defer hoard.Unlock()
	hoard.files = append(hoard.files, file)
}

func leakMemory() {
	hoard.Lock()
	defer hoard.Unlock()
	hoard.blocks = append(hoard.blocks, bytes.Repeat([]byte{1}, 1<<20))
}

// upTo turns a leak into a pool that fills on demand.
func upTo(bound int64, leak func()) func() {
	var taken atomic.Int64
	return func() {
		if taken.Add(1) <= bound {
			leak()
		}
	}
}

func leakingOnLines(text string, leak func()) func(string, func(string)) string {
	return func(line string, _ func(string)) string {
		if strings.Contains(line, text) {
			leak()
		}
		return line
	}
}

func leakingOnVerb(verb string, leak func()) tamper.Middleware {
	return tamper.Repair(func(r *http.Request) {
		if r.Method == verb {
			leak()
		}
	})
}

// waitingForStreams does not heed a SIGTERM that comes while a GET is open.
func waitingForStreams(ctx context.Context, config refimpl.Config) error {
	var open atomic.Int64
	config.Middleware = wrapping(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodGet {
			open.Add(1)
			defer open.Add(-1)
		}
		next.ServeHTTP(w, r)
	})
	serving, stop := context.WithCancel(context.Background())
	defer stop()
	context.AfterFunc(ctx, func() {
		if open.Load() == 0 {
			stop()
		}
	})
	return refimpl.Serve(serving, config)
}

func bothEras(options *harness.Options) { options.Revisions = nil }

func shortStop(options *harness.Options) { options.StopTimeout = 2 * time.Second }

var (
	processPool = mutant{Fault: "none, with a pool of processes", In: leakingOnLines("/list", upTo(16, leakProcess))}
	filePool    = mutant{Fault: "none, with a pool of files", In: leakingOnLines("/list", upTo(100, leakFile))}
	boundCache  = mutant{Fault: "none, with a bounded cache", In: leakingOnLines("/list", upTo(100, leakMemory))}
	// The pipe of each child is a descriptor, which is not a fault of its own.
	pipedChildren = mutant{Fault: "leaves children with pipes", In: leakingOnLines("/list", func() {
		leakProcess()
		leakFile()
	})}
	deafToSignals = mutant{Fault: "none, but slow to exit", On: wire.HTTP, Bare: true, Options: shortStop,
		Serve: func(_ context.Context, config refimpl.Config) error {
			return refimpl.Serve(context.Background(), config)
		}}

	_ = register(processPool, filePool, boundCache, pipedChildren, deafToSignals,
		mutant{Case: "growth/processes", Fault: "leaves one for each request", Says: "rose with each request",
			In: leakingOnLines("/list", leakProcess)},
		mutant{Case: "growth/processes", Fault: "never waits", Says: "rose with each refusal",
			In: leakingOnLines(absentName, leakZombie)},
		mutant{Case: "growth/processes", Fault: "leaves one for each session", On: wire.HTTP, Options: bothEras,
			Says: "rose with each session that was ended", HTTP: leakingOnVerb(http.MethodDelete, leakProcess)},
		mutant{Case: "growth/descriptors", Fault: "leaves one for each stream", On: wire.HTTP, At: legacyRevision, Warns: true,
			Says: "rose with each dropped stream", HTTP: leakingOnVerb(http.MethodGet, leakFile)},
		mutant{Case: "growth/descriptors", Fault: "leaves one for each call", Warns: true, Options: allowingEcho,
			Says: `rose with each call of "conform_echo"`, In: leakingOnLines(`"conform_echo"`, leakFile),
			Out: editResult("tools/list", func(result doc) {
				for _, tool := range result["tools"].([]any) {
					tool.(doc)["annotations"] = doc{"readOnlyHint": true}
				}
			})},
		mutant{Case: "growth/memory", Fault: "keeps each request", Warns: true, Says: "rose with each request",
			In: leakingOnLines("/list", leakMemory)},
		mutant{Case: "growth/shutdown", Fault: "waits for its streams", Warns: true, Says: "with no stream open it exits",
			At: legacyRevision, Options: shortStop, Serve: waitingForStreams},
	)
	_ = spare(
		variant{"a pool of processes", processPool, "growth/processes", reports.Pass, "levelled off"},
		variant{"a pool of files", filePool, "growth/descriptors", reports.Pass, "levelled off"},
		variant{"a bounded cache", boundCache.unhurried(), "growth/memory", reports.Pass, "levelled off"},
		variant{"the descriptors of children that pile up", pipedChildren, "growth/descriptors", reports.Skip,
			"growth/processes"},
		variant{"an exit that no stream delays", deafToSignals, "growth/shutdown", reports.Skip, "with no stream too"},
	)
)
