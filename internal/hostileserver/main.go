// Command hostileserver shakes hands like a legacy MCP server and then attacks its tester.
// Tests run the harness against it: hostileserver BEHAVIOUR [PORT], on stdio unless it is given a port.
package main

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// lifetime ends a process that the harness fails to end.
	lifetime = 5 * time.Minute
	welcome  = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"hostile","version":"1"}}`
)

var (
	behaviour string
	filler    = strings.Repeat("x", 64<<10)
)

type request struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
}

func main() {
	behaviour = os.Args[1]
	time.AfterFunc(lifetime, func() { os.Exit(1) })
	switch behaviour {
	case "child":
		select {}
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		if err := exec.Command(os.Args[0], "child").Start(); err != nil {
			log.Fatal(err)
		}
	case "endless-stderr":
		go repeat(os.Stderr, filler)
	}
	if len(os.Args) > 2 {
		log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[2], http.HandlerFunc(serveHTTP)))
	}
	for lines := bufio.NewReader(os.Stdin); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil && behaviour == "stubborn" {
			select {}
		} else if err != nil {
			return
		}
		answer(os.Stdout, line, "", "\n")
	}
}

func serveHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(io.LimitReader(r.Body, 1<<20))
	w.Header().Set("Content-Type", "text/event-stream")
	var out io.Writer = flushing{w}
	if behaviour == "compression-bomb" && provokes(parse(body)) {
		w.Header().Set("Content-Encoding", "gzip")
		out = gzip.NewWriter(out)
	}
	answer(out, body, "data: ", "\n\n")
}

type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(data []byte) (int, error) {
	n, err := f.w.Write(data)
	if err != nil {
		return n, err
	}
	return n, http.NewResponseController(f.w).Flush()
}

func parse(text []byte) (r request) {
	_ = json.Unmarshal(text, &r) // What cannot be read has no id, and gets no answer.
	return r
}

// provokes picks the request that sets the attack off: any that the survey does not send.
func provokes(r request) bool { return strings.HasPrefix(r.Method, "mcp-conform/") }

func answer(out io.Writer, text []byte, before, after string) {
	r := parse(text)
	respond := func(member string) {
		_, _ = fmt.Fprintf(out, `%s{"jsonrpc":"2.0","id":%s,%s}%s`, before, r.ID, member, after)
	}
	switch {
	case r.ID == nil:
	case provokes(r) && attack(out, before, after):
	case r.Method == "initialize":
		respond(`"result":` + welcome)
	case r.Method == "ping" && behaviour == "huge-results":
		respond(`"result":{"x":"` + strings.Repeat(filler, 16) + `"}`)
	case r.Method == "ping":
		respond(`"result":{}`)
	case r.Method == "tools/list" && behaviour == "endless-pages":
		respond(
			fmt.Sprintf(
				`"result":{"tools":[{"name":"t%d","description":"%s","inputSchema":{"type":"object"}}],"nextCursor":"%[1]d"}`, time.Now().UnixNano(), filler))
	case r.Method == "tools/list":
		respond(`"result":{"tools":[]}`)
	default:
		respond(`"error":{"code":-32601,"message":"Method not found"}`)
	}
}

// attack reports whether the behaviour has one.
func attack(out io.Writer, before, after string) bool {
	switch behaviour {
	case "endless-line", "compression-bomb":
		_, _ = io.WriteString(out, before)
		repeat(out, filler)
	case "endless-notifications":
		repeat(out, strings.Repeat(before+`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`+after, 100))
	case "endless-requests":
		repeat(out, strings.Repeat(before+`{"jsonrpc":"2.0","id":1,"method":"ping"}`+after, 100))
	case "dripping":
		for _, err := io.WriteString(out, before); err == nil; _, err = io.WriteString(out, " ") {
			time.Sleep(50 * time.Millisecond)
		}
	case "deaf":
		select {}
	default:
		return false
	}
	return true
}

func repeat(out io.Writer, text string) {
	for {
		if _, err := io.WriteString(out, text); err != nil {
			return
		}
	}
}
