package server_test

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/mcp-conform/mcp-conform/cases"
	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

var everyPair = flag.Bool("habits", false, "run the catalogue against each legal habit alone and in each pair")

// loadShares is into how many parts the cases with load are dealt for the pairs, since they take most of the time.
const loadShares = 4

// habit is something that servers in production do, and that breaks no rule.
type habit struct {
	name string
	// http and stdio dress a server, as it starts, in the habit. Not every habit has a form on stdio.
	http  func() tamper.Middleware
	stdio func() lineHabit
	// warns is the case that the habit rightly draws a warning from.
	warns string
}

// lineHabit is an In, with an Out that only watches.
type lineHabit struct {
	in  func(line string, answer func(string)) string
	out func(line string)
}

// habits are listed from the outside in, as a deployment has them.
var habits = []habit{
	{name: "rate-limited", http: limitingRate, stdio: limitingLines},
	{name: "redirecting", http: redirectingToSlash, warns: "redirect/endpoint"},
	{name: "keyed", http: demandingKey},
	{name: "polling", http: makingClientsPoll},
	{name: "serial", http: takingTurns, stdio: takingLinesInTurn},
	{name: "slow", http: answeringLate, stdio: readingLate},
}

type outfit []habit

func (o outfit) String() string {
	var names []string
	for _, h := range o {
		names = append(names, h.name)
	}
	return strings.Join(names, " and ")
}

func (o outfit) fits(transport wire.Transport) bool {
	return transport == wire.HTTP || !slices.ContainsFunc(o, func(h habit) bool { return h.stdio == nil })
}

func (o outfit) server() mutant {
	m := mutant{Fault: "none, but " + o.String(), HTTP: func(next http.Handler) http.Handler {
		for _, h := range slices.Backward(o) {
			next = h.http()(next)
		}
		return next
	}}
	if !o.fits(wire.Stdio) {
		return m
	}
	var worn []lineHabit
	for _, h := range o {
		worn = append(worn, h.stdio())
	}
	m.In = func(line string, answer func(string)) string {
		for _, h := range worn {
			line = h.in(line, answer)
		}
		return line
	}
	m.Out = func(_, line string) string {
		for _, h := range worn {
			if h.out != nil {
				h.out(line)
			}
		}
		return line
	}
	return m
}

// outfits has all that a transport allows at once, and then each habit alone and each pair.
var outfits = func() (all []outfit) {
	all = []outfit{habits, slices.DeleteFunc(slices.Clone(habits), func(h habit) bool { return h.stdio == nil })}
	for i, first := range habits {
		all = append(all, outfit{first})
		for _, second := range habits[i+1:] {
			all = append(all, outfit{first, second})
		}
	}
	for _, o := range all {
		register(o.server())
	}
	return all
}()

func (o outfit) options(transport wire.Transport) harness.Options {
	options := harness.Options{Target: o.server().spec(transport), Patience: 2 * time.Second, ByteBudget: 5 << 20,
		Parallel: 2 * harness.DefaultParallel}
	if slices.ContainsFunc(o, func(h habit) bool { return h.name == "keyed" }) {
		withKey(&options)
	}
	return options
}

// TestHabits runs beside the specs, since it mostly waits.
func TestHabits(t *testing.T) {
	if config, _ := GinkgoConfiguration(); testing.Short() || len(config.FocusStrings) > 0 {
		t.Skip("it runs the whole catalogue")
	}
	t.Parallel()
	var runs errgroup.Group
	runs.SetLimit(6)
	for i, o := range outfits {
		for j, transport := range []wire.Transport{wire.HTTP, wire.Stdio} {
			if o.fits(transport) && (i == j || i >= 2 && *everyPair) {
				runs.Go(func() error {
					t.Run(o.String()+" on "+string(transport), func(t *testing.T) { o.isSpared(t, transport, o.cases(i)) })
					return nil
				})
			}
		}
	}
	_ = runs.Wait()
}

// cases returns the whole catalogue, but for a pair only its share of the cases with load.
func (o outfit) cases(turn int) []harness.Case {
	return slices.DeleteFunc(cases.Server(), func(c harness.Case) bool {
		if len(o) != 2 || c.Needs.Load == 0 {
			return false
		}
		turn++
		return turn%loadShares != 0
	})
}

func (o outfit) isSpared(t *testing.T, transport wire.Transport, chosen []harness.Case) {
	g := NewWithT(t)
	tested, err := harness.Run(t.Context(), o.options(transport), chosen)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(withVerdict(tested, reports.Fail, reports.Blocked, reports.Error)).To(BeEmpty())
	// To skip what it cannot take would be no patience.
	g.Expect(len(withVerdict(tested, reports.Pass))).To(BeNumerically(">", 0.7*float64(len(tested.Results))))
	for _, h := range o {
		if h.warns != "" {
			g.Expect(withVerdict(tested, reports.Warn)).To(ContainElement(HavePrefix(h.warns)))
		}
	}
}

// peekAtRequest returns a short JSON-RPC request, and leaves any other body unread, as its limits may be under test.
func peekAtRequest(r *http.Request) string {
	if r.Method != http.MethodPost || r.ContentLength <= 0 || r.ContentLength > 2000 {
		return ""
	}
	body, _ := io.ReadAll(r.Body)
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(strings.NewReader(string(body)), r.Body), r.Body}
	if !isRequest(string(body)) {
		return ""
	}
	return string(body)
}

func isRequest(line string) bool {
	return len(line) <= 2000 && methodOf(line) != "" && idOf(line) != ""
}

// reluctant turns down every other opening of a shared channel.
var reluctant = mutant{Fault: "none, with a limit on new connections", HTTP: func(next http.Handler) http.Handler {
	var openings atomic.Int64
	return tamper.Intercept(func(r *http.Request) bool { return r.Method == http.MethodGet && openings.Add(1)%2 == 1 },
		http.StatusTooManyRequests)(next)
}}

// crawling takes much of the timeout for each request, and takes them one at a time.
var crawling = mutant{Fault: "none, but very slow and serial", Bare: true,
	Options: func(options *harness.Options) { options.Timeout = time.Second },
	In: func(line string, _ func(string)) string {
		if isRequest(line) {
			time.Sleep(400 * time.Millisecond)
		}
		return line
	}}

// ownWording turns down each request for a while, in an error of its own making, when it sees an unknown method.
var ownWording = mutant{Fault: "none, with a rate limit in its own words", In: func() func(string, func(string)) string {
	refusals := -1
	return func(line string, answer func(string)) string {
		if refusals < 0 && methodOf(line) == absentName {
			refusals = 3
		}
		if refusals <= 0 || !isRequest(line) {
			return line
		}
		refusals--
		answer(response(line, fmt.Sprintf(`"error":{"code":-32000,"message":"Wait %d ms"}`, 50*refusals)))
		return ""
	}
}(), At: legacyRevision}

func on(transport wire.Transport, m mutant) mutant {
	m.On = transport
	return m
}

var (
	_ = register(reluctant, crawling, ownWording)
	_ = spare(
		variant{"a 429 to an upgrade", on(wire.WebSocket, reluctant), "jsonrpc/unknown-method", reports.Pass, "-32601"},
		variant{"a 429 to its event stream", on(wire.SSE, reluctant), "jsonrpc/unknown-method", reports.Pass, "-32601"},
		variant{"a rate limit with no code for it", ownWording, "jsonrpc/unknown-method", reports.Pass, "-32601"},
		variant{"taking requests slowly and in turn", crawling, "stdio/several-in-one-write", reports.Pass, ""},
	)
)
