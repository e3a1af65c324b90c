package server_test

import (
	"bufio"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

func (m mutant) wrapStdio(in io.Reader, out io.Writer) (io.Reader, io.Writer) {
	if m.Stream != nil {
		in, out = m.Stream(in, out)
	}
	if m.In == nil && m.Out == nil {
		return in, out
	}
	lines := &lineEditor{mutant: m, out: out, requests: map[string]string{}}
	edited, feed := io.Pipe()
	go lines.read(in, feed)
	return edited, lines
}

// lineEditor stands between the pipes and the server.
type lineEditor struct {
	mutant
	out      io.Writer
	mu       sync.Mutex
	requests map[string]string
	partial  string
}

func (e *lineEditor) read(in io.Reader, feed *io.PipeWriter) {
	for reader := bufio.NewReader(in); ; {
		line, err := reader.ReadString('\n')
		if err != nil {
			_ = feed.Close()
			return
		}
		line = strings.TrimSuffix(line, "\n")
		e.mu.Lock()
		e.requests[idOf(line)] = line
		e.mu.Unlock()
		if e.In != nil {
			line = e.In(line, e.answer)
		}
		_, _ = io.WriteString(feed, line+"\n")
	}
}

func (e *lineEditor) answer(line string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	_, _ = io.WriteString(e.out, line+"\n")
}

// Write relies on the server to write from one goroutine at a time.
func (e *lineEditor) Write(data []byte) (int, error) {
	lines := strings.Split(e.partial+string(data), "\n")
	e.partial = lines[len(lines)-1]
	for _, line := range lines[:len(lines)-1] {
		if e.Out != nil {
			line = e.Out(e.requestOf(line), line)
		}
		if line != "" {
			e.answer(line)
		}
	}
	return len(data), nil
}

func (e *lineEditor) requestOf(response string) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if id := idOf(response); id != "" && methodOf(response) == "" {
		return e.requests[id]
	}
	return ""
}

func parsed(line string) message.JSON { return message.JSON{Raw: jsontext.Value(line)} }

func idOf(line string) string { return string(parsed(line).Get("id").Raw) }

func methodOf(line string) string { return parsed(line).Get("method").Text() }

// doc is a JSON object that a mutant edits.
type doc = map[string]any

// edit changes a message as a doc. The id keeps its spelling.
func edit(line string, change func(message doc)) string {
	var message doc
	must(json.Unmarshal([]byte(line), &message))
	if id := idOf(line); id != "" {
		message["id"] = jsontext.Value(id)
	}
	change(message)
	edited, err := json.Marshal(message, json.Deterministic(true))
	must(err)
	return string(edited)
}

// editResult is an Out for the results of requests that contain the text.
func editResult(text string, change func(result doc)) func(string, string) string {
	return func(request, line string) string {
		if !strings.Contains(request, text) || !parsed(line).Get("result").Exists() {
			return line
		}
		return edit(line, func(message doc) { change(message["result"].(doc)) })
	}
}

// replaceOut is an Out that replaces text in every line.
func replaceOut(old, replacement string) func(string, string) string {
	return func(_, line string) string { return strings.ReplaceAll(line, old, replacement) }
}

// replaceIn is an In that replaces text in every line.
func replaceIn(old, replacement string) func(string, func(string)) string {
	return func(line string, _ func(string)) string { return strings.ReplaceAll(line, old, replacement) }
}

// test picks out lines.
type test func(line string) bool

func containing(text string) test {
	return func(line string) bool { return strings.Contains(line, text) }
}

func notJSON(line string) bool { return !jsontext.Value(line).IsValid() }

// crashOn is an In that ends the process.
func crashOn(picked test) func(string, func(string)) string {
	return func(line string, _ func(string)) string {
		if picked(line) {
			os.Exit(3)
		}
		return line
	}
}

// crashed is what a finding says of crashOn.
const crashed = "exited with status 3"

// dropOn is an In that ignores lines.
func dropOn(picked test) func(string, func(string)) string {
	return func(line string, _ func(string)) string {
		if picked(line) {
			return ""
		}
		return line
	}
}

// answerOn is an In that answers in the server's place, with a member such as `"result":{}`.
func answerOn(picked test, member string) func(string, func(string)) string {
	return func(line string, answer func(string)) string {
		if !picked(line) {
			return line
		}
		answer(response(line, member))
		return ""
	}
}

func response(request, member string) string {
	id := idOf(request)
	if id == "" {
		id = "null"
	}
	return `{"jsonrpc":"2.0","id":` + id + `,` + member + `}`
}

const (
	anyResult     = `"result":{"resultType":"complete"}`
	internalError = `"error":{"code":-32603,"message":"mutant"}`
)

func dropLinesWith(text string) func(string, string) string {
	return func(_, line string) string {
		if strings.Contains(line, text) {
			return ""
		}
		return line
	}
}
