package client_test

import (
	"io"
	"net/http"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"golang.org/x/net/http2"

	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/reports"
)

// aheadOfInitialize sends a request of its own before each initialize.
func aheadOfInitialize(change func(ahead *http.Request, initialize string) (body string)) carrier {
	return func(r *http.Request, send sendHTTP) (*http.Response, error) {
		if r.Method != http.MethodPost {
			return send(r)
		}
		content, err := r.GetBody()
		must(err)
		if body := bodyText(content); get(body, "method").Text() == "initialize" {
			ahead := r.Clone(r.Context())
			body = change(ahead, body)
			ahead.Body, ahead.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
			if response, err := send(ahead); err == nil {
				_ = response.Body.Close()
			}
		}
		return send(r)
	}
}

// getOvertaken has a GET that left together with initialize arrive after the answer to that.
func getOvertaken(r *http.Request, send sendHTTP) (*http.Response, error) {
	response, err := send(r)
	if err == nil && response.Header.Get("Mcp-Session-Id") != "" {
		early, err := http.NewRequestWithContext(r.Context(), http.MethodGet, r.URL.String(), nil)
		must(err)
		early.Header.Set("Accept", "text/event-stream")
		refusal, err := send(early)
		must(err)
		must(refusal.Body.Close())
	}
	return response, err
}

func oneCallAtATime() carrier {
	var turn sync.Mutex
	return func(r *http.Request, send sendHTTP) (*http.Response, error) {
		if r.Header.Get("Mcp-Method") == "tools/call" {
			turn.Lock()
			defer turn.Unlock()
		}
		return send(r)
	}
}

// keepsStreams never closes a response.
func keepsStreams(r *http.Request, send sendHTTP) (*http.Response, error) {
	response, err := staysConnected(r, send)
	if err == nil {
		response.Body = io.NopCloser(response.Body)
	}
	return response, err
}

func withoutGoAway(frame string) string {
	if len(frame) > 3 && http2.FrameType(frame[3]) == http2.FrameGoAway {
		return ""
	}
	return frame
}

var (
	lingering    = mutant{Fault: "leaves a stream open after its response", HTTP: keepsStreams}
	holdingBack  = mutant{Fault: "holds a request back", At: legacy, Out: when("prompts/get", drop)}
	bareFollower = mutant{Fault: "follows a redirect with nothing of its own", At: legacy,
		HTTP: onVerb(http.MethodGet, followsAsAStranger)}
	tracing     = mutant{Fault: "adds a header of its own", At: legacy, HTTP: setHeader("X-Trace", "1")}
	configuring = mutant{Fault: "sets a variable for its server",
		Commands: replace(`"command":\[`, `$0"env","API_KEY=own",`)}
	hangingUp   = mutant{Fault: "closes with no GOAWAY", Client: tapped(untouched, chunks(withoutGoAway))}
	earlyGet    = mutant{Fault: "opens its stream early", At: legacy, HTTP: getOvertaken}
	inlineProbe = mutant{Fault: "probes with a modern listing", At: legacy,
		HTTP: aheadOfInitialize(func(*http.Request, string) string {
			return `{"jsonrpc":"2.0","id":"probe","method":"tools/list","params":{"_meta":{` +
				`"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
				`"io.modelcontextprotocol/clientCapabilities":{}}}}`
		})}
	twoConnections = mutant{Fault: "tries a bare connection first", At: legacy,
		HTTP: aheadOfInitialize(func(_ *http.Request, initialize string) string {
			return edit(initialize, func(request object) { request["params"].(object)["capabilities"] = object{} })
		})}
	serial     = mutant{Fault: "makes one call at a time", HTTP: oneCallAtATime()}
	slowPoller = mutant{Fault: "polls slowly", In: replace(`"pollIntervalMs":10\b`, `"pollIntervalMs":1500`)}
	reordering = mutant{Fault: "sorts the query", At: legacy,
		HTTP: onRequest(func(r *http.Request) { r.URL.RawQuery = r.URL.Query().Encode() })}
	unresuming    = mutant{Fault: "does not resume", At: message.V20250618, Limits: applying(retries, 0)}
	unrepeating   = mutant{Fault: "does not send a request again", Limits: applying(retries, 0)}
	forewarned    = mutant{Fault: "has the new header at once", HTTP: setHeader("Mcp-Param-A", "1")}
	unmirroring   = mutant{Fault: "never mirrors", HTTP: mirrorsNothing}
	silent        = mutant{Fault: "never logs", Outcomes: when(`"event":"diagnostic"`, drop)}
	uncaching     = mutant{Fault: "never caches", In: replace(`"ttlMs":\d+`, `"ttlMs":0`)}
	unvalidating  = mutant{Fault: "never validates", In: replace("outputSchema", "other")}
	metaless      = mutant{Fault: "takes no _meta", Commands: replace(`"_meta"`, `"other"`)}
	plainLegacy   = mutant{Fault: "is an ordinary legacy client", At: legacy}
	urlRefusing   = mutant{Fault: "refuses every URL", In: replace(`"url":"https`, `"url":"/`)}
	slowCloser    = mutant{Fault: "gives a server an hour to exit", Limits: lifted(limits.ShutdownGrace)}
	slowValidator = mutant{Fault: "has a long time budget", In: when(`"structuredContent":{"v":1}`, drop)}
	generous      = mutant{Fault: "takes long ids and large skills", Limits: func(values limits.Values) limits.Values {
		return values.WithInt(limits.SSEMaxIDBytes, 1<<20).WithInt(limits.SkillsMaxBytes, 1<<30)
	}}
	legacyCache = cachesBy(strings.ToLower, mutant{Fault: "folds case in a legacy cache", At: legacy})

	_ = register(earlyGet, inlineProbe, twoConnections, serial, slowPoller, reordering, unresuming, unrepeating,
		forewarned, unmirroring, silent, uncaching, unvalidating, metaless, plainLegacy, urlRefusing, slowCloser,
		slowValidator, generous, legacyCache, lingering, holdingBack, bareFollower, tracing, configuring, hangingUp)
)

var _ = Describe("a case is fair to", Ordered, ContinueOnFailure, Label(gate.Long), func() {
	overlap := gate.NewOverlap(8)
	gets := func(m mutant, id string, matchers ...types.GomegaMatcher) {
		run := overlap.Run(m.options(caseByID(id)), caseByID(id))
		It("a client that "+m.Fault+", in "+id, func(ctx SpecContext) {
			tested, err := run(ctx)
			Expect(err).NotTo(HaveOccurred())
			Expect(tested.Results).To(And(matchers...))
		})
	}
	passes := func(m mutant, ids ...string) {
		for _, id := range ids {
			gets(m, id, endIn(reports.Pass, ""))
		}
	}
	skips := func(m mutant, says string, ids ...string) {
		for _, id := range ids {
			gets(m, id, endIn(reports.Skip, says))
		}
	}

	passes(earlyGet, "sessions/id-sent", "http/version-header", "listen/delivers")
	passes(inlineProbe, "lifecycle/handshake", "sessions/id-sent", "http/version-header")
	passes(twoConnections, "sessions/expired", "sampling/answered")
	passes(slowPoller, "tasks/result")
	passes(reordering, "http/url-as-given")
	passes(tracing, "http/application-headers")
	passes(bareFollower, "http/redirect-other-origin")
	passes(lingering, "sse/stays-open")
	passes(holdingBack, "cancellation/timeout-other-requests")
	passes(configuring, "stdio/environment")
	passes(hangingUp, "http2/data-without-stream")
	passes(neverPolling, "legacy-tasks/result")
	passes(deletingCancelled, "legacy-tasks/receiver/cancel")
	passes(neverListing, "legacy-tasks/receiver/created", "legacy-tasks/receiver/result", "legacy-tasks/receiver/unknown-id")
	passes(twoConnections, "negotiation/offered-version", "negotiation/server-capabilities")
	passes(unrepeating, "results/legacy-error-codes", "caching/polling", "http/header-case")
	passes(unvalidating, "schema/keywords-kept")
	skips(neverListing, "optional", "legacy-tasks/receiver/listed")
	skips(serial, "one request under way", "progress/tokens", "rounds/isolated", "payload/truncated-message")
	skips(unresuming, "its own choice", "streams/resume")

	// A pass needs a chance to fail.
	skips(unrepeating, "did not send the request again", "streams/reissued-with-new-id")
	skips(forewarned, "met no mismatch", "mirroring/refresh")
	skips(unmirroring, "does not mirror", "mirroring/absent", "mirroring/encoding", "mirroring/unsafe-integer")
	skips(metaless, "no trace context", "meta/trace-context")
	skips(silent, "logged nothing", "hostile/log-injection", "proxy/logs")
	skips(uncaching, "caches no", "caching/key", "caching/stale", "caching/invalidated", "caching/not-after-input")
	skips(unvalidating, "does not validate", "schema/remote-reference")
	skips(metaless, "no _meta key of a caller", "meta/reserved-keys")
	skips(plainLegacy, "sent no _meta key", "meta/key-syntax")
	skips(tokenless, "no well-formed token", "http/token-syntax")
	skips(urlRefusing, "does not reach the application either", "elicitation/invalid-url")

	// Where our own wait or input ends is a measurement.
	skips(slowCloser, "pass --patience 1m43s", "limits/shutdown_grace/over")
	skips(slowValidator, "pass --patience 1m43s", "schema/doubling")
	skips(generous, "the most that is tried", "limits/sse.max_id_bytes/over", "limits/skills.max_bytes/over")

	// No clause is cited at a revision that lacks it.
	gets(legacyCache, "caching/key", endIn(reports.Warn, earlierResult),
		ConsistOf(And(HaveField("Kind", reports.Robustness), HaveField("Clause", BeNil()))))
})
