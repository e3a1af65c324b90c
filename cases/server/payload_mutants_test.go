package server_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/hosts"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
	"github.com/mcp-conform/mcp-conform/reports"
)

// offering adds tools of which each returns the text.
func offering(text string, tools ...protocol.Tool) func(*server.Server) {
	return func(srv *server.Server) {
		for _, tool := range tools {
			must(srv.AddTool(server.Tool{Tool: tool, Unguarded: true, Handler: returningText(text)}))
		}
	}
}

func returningText(text string) server.ToolHandler {
	return func(context.Context, *server.Request, jsontext.Value) (protocol.ToolResult, error) {
		return server.TextResult(text), nil
	}
}

// crowdOfTools is 522 tools with about 304 KB of definitions.
func crowdOfTools(srv *server.Server) {
	schema := jsontext.Value(`{"type":"object","properties":{"id":{"type":"string","description":"` +
		strings.Repeat("The id of a record. ", 22) + `"}}}`)
	for i := range 522 {
		offering("", protocol.Tool{Name: fmt.Sprintf("tool_%03d", i), Description: "Reads just one item",
			InputSchema: schema})(srv)
	}
}

func againstHosts(table string) func(*harness.Options) {
	return func(options *harness.Options) {
		folder, err := os.MkdirTemp("", "hosts")
		must(err)
		path := filepath.Join(folder, "hosts.yaml")
		must(os.WriteFile(path, []byte(table), 0o600))
		options.Hosts, err = hosts.Load(path)
		must(errors.Join(err, os.RemoveAll(folder)))
	}
}

// unhurried leaves a busy machine the time for many large messages at once.
func unhurried(options *harness.Options) { options.Timeout = harness.DefaultTimeout }

func editOutput(pattern, replacement string) func(string, string) string {
	return func(_, line string) string { return regexp.MustCompile(pattern).ReplaceAllString(line, replacement) }
}

// overOneMiB is a proxy with a body limit of its own. Without a status it drops the connection.
func overOneMiB(status int, mediaType string) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.ContentLength <= 1<<20 {
				next.ServeHTTP(w, r)
				return
			}
			if _, _ = io.Copy(io.Discard, r.Body); status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Content-Type", mediaType)
			w.WriteHeader(status)
			_, _ = io.WriteString(w, "Too large")
		})
	}
}

// queueingInput reads all input as it comes, however much is waiting.
func queueingInput(in io.Reader, out io.Writer) (io.Reader, io.Writer) {
	lines := make(chan string, harness.MaxRequests)
	queued, feed := io.Pipe()
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(in); scanner.Scan(); {
			lines <- scanner.Text()
		}
	}()
	go func() {
		for line := range lines {
			_, _ = io.WriteString(feed, line+"\n")
		}
		_ = feed.Close()
	}()
	return queued, out
}

var (
	crowded = mutant{Case: "payload/tool-count", Fault: "522 tools", Warns: true,
		Says: "522 tools, which is over 128 (VS Code)", Bare: true, Server: crowdOfTools}
	dumping      = offering(strings.Repeat(`{"id":48213,"name":"Ada"},`, 12_000), protocol.Tool{Name: "dump"})
	sparing      = mutant{Fault: "none, with a short dump", Server: offering("[]", protocol.Tool{Name: "dump"})}
	guardAt1000  = limits.Values{}.WithInt(limits.PayloadResultBytes, 1000)
	wholeBuffer  = tamper.Corrupt(func(*http.Request, string, *httptest.ResponseRecorder) {})
	hoardedLines [][]byte
)

var (
	wideDescription = mutant{Fault: "none, with a description in Japanese",
		Server: offering("", protocol.Tool{Name: "essay", Description: strings.Repeat("語", 2048)})}
	listKeeper = mutant{Fault: "none, with tools that change a list and page it", Bare: true, Server: offering("",
		protocol.Tool{Name: "delete_list", InputSchema: jsontext.Value(`{"type":"object","properties":{"id":{}}}`)},
		protocol.Tool{Name: "run-query", InputSchema: jsontext.Value(`{"type":"object","properties":{"sql":{}}}`)},
		protocol.Tool{Name: "search", InputSchema: jsontext.Value(`{"type":"object",
			"properties":{"params":{"$ref":"#/$defs/Search"}},"$defs":{"Search":{"properties":{"limit":{}}}}}`)})}
	noticeFirst = mutant{Fault: "none, with a notice before the text",
		Out: editResult("conform_repeat", func(result doc) { slices.Reverse(result["content"].([]any)) })}
	emptyToolList = mutant{Fault: "none, with an empty list of tools",
		Out: editResult("tools/list", func(result doc) { result["tools"] = []any{} })}
	slicesAsBlobs = mutant{Fault: "none, with slices as blobs", Out: editResult("offset=", func(result doc) {
		slice := result["contents"].([]any)[0].(doc)
		slice["blob"] = []byte(slice["text"].(string))
		delete(slice, "text")
	})}

	_ = spare(
		variant{"characters of three bytes", wideDescription, "payload/descriptions", reports.Pass, "2,048 characters"},
		variant{"writers, and a nested limit", listKeeper, "payload/collection-limits", reports.Pass, "each of 1"},
		variant{"a notice that comes first", noticeFirst, "payload/output-guard", reports.Pass, "cut to 262,1"},
		variant{"a list with nothing to change", emptyToolList, "payload/stable-tool-list", reports.Skip, "no tool"},
		variant{"a slice in Base64", slicesAsBlobs, "payload/linked-artifact", reports.Pass, "read in slices"},
	)
)

var _ = register(
	crowded, sparing, wideDescription, listKeeper, noticeFirst, emptyToolList, slicesAsBlobs,
	mutant{Case: "payload/tool-list-size", Fault: "304 KB", Warns: true,
		Says: "over 100,000 (IBM Bob before 1.126) and 300,000 (IBM Bob)", Bare: true, Server: crowdOfTools},
	mutant{Case: "payload/tool-names", Fault: "long", Warns: true, Says: "has 47 characters",
		Server: offering("", protocol.Tool{Name: strings.Repeat("n", 47)})},
	mutant{Case: "payload/tool-list-size", Fault: "more than a model's context", Warns: true, Says: "over 1,000 (Small)",
		Setting: againstHosts("Small: {context_tokens: 1000}")},
	mutant{Case: "payload/tool-names", Fault: "a dot", Warns: true, Says: "0 (OpenAI API)",
		Server: offering("", protocol.Tool{Name: "files.read"})},
	mutant{Case: "payload/tool-names", Fault: "too long with a prefix", Warns: true,
		Says:   "the whole model request fails (Amazon Bedrock; OpenAI API, in Chat Completions), and the tool is dropped (Claude Code",
		Server: offering("", protocol.Tool{Name: strings.Repeat("n", 109)})},
	mutant{Case: "payload/descriptions", Fault: "an essay", Warns: true, Says: "essay has 2,049 characters",
		Server: offering("", protocol.Tool{Name: "essay", Description: strings.Repeat("a", 2049)})},
	mutant{Case: "payload/descriptions", Fault: "too many bytes", Warns: true, Says: "has 6,144 bytes",
		Server: wideDescription.Server, Options: againstHosts("Ours: {description_bytes: 4 KiB}")},
	mutant{Case: "payload/tool-names", Fault: "five that are long", Warns: true, Says: "5 faults in all",
		Server: func(srv *server.Server) {
			for i := range 5 {
				offering("", protocol.Tool{Name: strings.Repeat("n", 47+i)})(srv)
			}
		}},
	mutant{Case: "payload/collection-limits", Fault: "no limit", Warns: true, Says: "a heuristic",
		Server: offering("", protocol.Tool{Name: "list_users",
			InputSchema: jsontext.Value(`{"type":"object","properties":{"account_id":{},"country":{}}}`)})},
	mutant{Case: "payload/stable-tool-list", Fault: "the process id in a description", Warns: true,
		Says:   "status differs on a new connection",
		Server: offering("", protocol.Tool{Name: "status", Description: fmt.Sprint("Process ", os.Getpid())})},

	mutant{Case: "payload/result-tokens", Fault: "a dump", Warns: true, Says: "25,000 (Claude Code)", Server: dumping,
		Twin: &sparing, Options: callingTools("dump")},
	mutant{Case: "payload/result-bytes", Fault: "a dump", Warns: true, Says: "51,200 (OpenCode); 2 faults", Server: dumping,
		Twin: &sparing, Options: callingTools("dump")},
	mutant{Case: "payload/output-guard", Fault: "no guard", Warns: true, Says: "no bound found",
		Limits: tamper.Lift(limits.PayloadResultBytes)},
	mutant{Case: "payload/output-guard", Fault: "too lax", Says: "where 1,000 are declared", Declare: guardAt1000,
		Limits: tamper.Shift(limits.PayloadResultBytes, 1)},
	mutant{Case: "payload/output-guard", Fault: "too strict", Says: "did not come as it was", Declare: guardAt1000,
		Limits: tamper.Shift(limits.PayloadResultBytes, -1)},
	mutant{Case: "payload/output-guard", Fault: "half a character", Says: "inside a character",
		Out: replaceOut(`€"}`, `\ufffd"}`)},
	mutant{Case: "payload/output-guard", Fault: "no sizes", Warns: true, Says: "no notice",
		Out: editOutput(`from \d+ to \d+ bytes`, "short")},
	mutant{Case: "payload/output-guard", Fault: "only the whole size", Warns: true, Says: "no notice",
		Declare: guardAt1000, Out: editOutput(`(from \d+) to \d+ bytes`, "$1 bytes")},
	mutant{Case: "payload/output-guard", Fault: "a notice first, and no cut", Warns: true, Says: "no bound found",
		Limits: tamper.Lift(limits.PayloadResultBytes), Out: replaceOut(`"text":"€`, `"text":"Long: €`)},
	mutant{Case: "payload/guarded-result-tokens", Fault: "no guard", Warns: true, Says: "200,000 (A 200K model)",
		Limits: tamper.Lift(limits.PayloadResultBytes)},
	mutant{Case: "payload/paged-tool", Fault: "no maximum", Warns: true, Says: "a page of 130 records",
		In: answerOn(containing(`"limit":1000000`),
			`"result":{"resultType":"complete","content":[],"structuredContent":{"records":[`+strings.Repeat("{},",
				129)+`{}]}}`)},
	mutant{Case: "payload/paged-tool", Fault: "skips a record", Says: "record 22 in place of 21",
		In: replaceIn(`"cursor":"20"`, `"cursor":"21"`)},
	mutant{Case: "payload/linked-artifact", Fault: "inline", Warns: true, Says: "where a link",
		Server: offering(strings.Repeat("x", 5000),
			protocol.Tool{Name: "conform_artifact", InputSchema: jsontext.Value(`{"type":"object"}`)})},
	mutant{Case: "payload/linked-artifact", Fault: "ignores the offset", Says: "lines 300000",
		In: replaceIn("offset=2400000", "offset=0")},

	mutant{Case: "payload/proxy-body", Fault: "an HTML page", Warns: true,
		Says: "1,048,576 bytes; beyond it comes HTTP 413 as an HTML page", HTTP: overOneMiB(413, "text/html")},
	mutant{Case: "payload/proxy-body", Fault: "a bad gateway", Warns: true, Says: "worth a retry",
		HTTP: overOneMiB(502, "text/plain")},
	mutant{Case: "payload/proxy-body", Fault: "a dropped connection", Warns: true, Says: "cannot tell",
		HTTP: overOneMiB(0, "")},
	mutant{Case: "payload/proxy-buffering", Fault: "buffered", Warns: true, Says: "no event arrived", HTTP: wholeBuffer},
	mutant{Case: "payload/proxy-buffering-progress", Fault: "buffered", Warns: true, Says: "together with the result",
		HTTP: wholeBuffer},
	mutant{Case: "payload/proxy-idle", Fault: "no keep-alive", Warns: true, Says: "after which Cloudflare drops",
		Limits: tamper.Lift(limits.HTTPSSEKeepalive), Twin: &keepingAlive,
		Options: againstHosts("Cloudflare: {idle_time: 1s}")},
	mutant{Case: "payload/proxy-idle", Fault: "no keep-alive on the legacy stream", At: legacyRevision, Warns: true,
		Says:   "after which Cloudflare drops",
		Limits: tamper.Lift(limits.HTTPSSEKeepalive), Twin: &keepingAlive,
		Options: againstHosts("Cloudflare: {idle_time: 1s}")},

	mutant{Case: "payload/pipe-backpressure", Fault: "an endless queue", Warns: true, Says: "no bound found",
		Stream: queueingInput},
	mutant{Case: "payload/truncated-message", Fault: "crashes", Says: crashed, In: crashOn(notJSON)},
	mutant{Case: "payload/truncated-message", Fault: "loses the next line too", Says: "no response",
		Sent: "of a longer one",
		In:   dropOn(following(notJSON, calls("server/discover")))},
	mutant{Case: "payload/memory-amplification", Fault: "keeps copies", Warns: true, Says: "peak memory grew",
		Options: unhurried,
		In: func(line string, _ func(string)) string {
			if len(hoardedLines) == 0 && len(line) > 1<<20 {
				hoardedLines = append(hoardedLines, bytes.Repeat([]byte(line), 25))
			}
			return line
		}},
	mutant{Case: "payload/startup-time", Fault: "slow", Warns: true, Says: "over 1,500 (Claude Code)",
		Options: againstHosts("Claude Code: {startup_time: 1500ms}"), Main: func(serve func()) {
			time.Sleep(1600 * time.Millisecond)
			serve()
		}},
)
