package main_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

const draftID = "80417"

// drafts is a server with state, which notes each use of it in a journal, after its process and session.
type drafts struct {
	journal  string
	mu       sync.Mutex
	text     string
	sessions int
	// dropped is a session that the server no longer knows.
	dropped string
}

// actAsDrafts serves stdio, or HTTP if it is given a port.
func actAsDrafts(journal string, port []string) {
	d := &drafts{journal: journal}
	if len(port) > 0 {
		_ = http.ListenAndServe("127.0.0.1:"+port[0], d)
		return
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if answer := d.answer(message.Parse(lines.Bytes()), ""); answer != "" {
			fmt.Println(answer)
		}
	}
}

func (d *drafts) note(session, what string) {
	file, _ := os.OpenFile(d.journal, os.O_APPEND|os.O_WRONLY, 0o600)
	_, _ = fmt.Fprintf(file, "%d/%s %s\n", os.Getpid(), session, what)
	_ = file.Close()
}

func (d *drafts) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	request, session := message.Parse(body), r.Header.Get("Mcp-Session-Id")
	if request.Method == "initialize" {
		d.sessions++
		w.Header().Set("Mcp-Session-Id", fmt.Sprint(d.sessions))
	}
	if session != "" && session == d.dropped {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	if request.Whole.Get("params", "name").Text() == "leave" {
		d.dropped = session
	}
	if r.Method == http.MethodDelete && d.text != "" {
		d.note(session, "end")
	}
	if answer := d.answer(request, session); answer == "" {
		w.WriteHeader(http.StatusAccepted)
	} else {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, answer)
	}
}

func (d *drafts) answer(request message.Message, session string) string {
	if !request.IsRequest() {
		return ""
	}
	params, member := request.Whole.Get("params"), `"result":{}`
	switch request.Method {
	case "ping":
	case "initialize":
		member = `"result":{"protocolVersion":` + string(params.Get("protocolVersion").Raw) +
			`,"capabilities":{"tools":{}},"serverInfo":{"name":"drafts","version":"1"}}`
	case "tools/list":
		var tools []object
		for name := range strings.FieldsSeq("create_draft get_draft delete_draft crash stall busy mumble leave") {
			tools = append(tools, object{"name": name, "inputSchema": object{"type": "object"}})
		}
		member = `"result":` + message.Encode(object{"tools": tools})
	case "resources/read":
		d.note(session, "read "+params.Get("uri").Text())
		member = `"result":` + message.Encode(object{"contents": []object{{"uri": params.Get("uri"), "text": d.text}}})
	case "tools/call":
		d.note(session, params.Get("name").Text()+" "+string(params.Get("arguments").Raw))
		if member = d.call(params.Get("name").Text(), params.Get("arguments")); member == "" {
			return ""
		}
	default:
		member = `"error":{"code":-32601,"message":"Method not found"}`
	}
	return `{"jsonrpc":"2.0","id":` + string(request.ID.Raw) + "," + member + "}"
}

func (d *drafts) call(name string, arguments message.JSON) string {
	switch {
	case name == "crash":
		os.Exit(3)
	case name == "stall":
		return ""
	case name == "busy":
		return `"error":{"code":-32603,"message":"the upstream's rate limit was reached"}`
	case name == "leave":
		return `"result":{"content":[]}`
	case name == "mumble":
		return `"result":{"content":"no list"}`
	case name == "create_draft":
		d.text = arguments.Get("text").Text()
	case string(arguments.Get("id").Raw) != draftID:
		return `"error":{"code":-32602,"message":` + message.Encode("no draft for "+string(arguments.Raw)) + `}`
	}
	draft := message.Encode(object{"draft": object{"id": message.JSON{Raw: []byte(draftID)}, "text": d.text}})
	return `"result":{"content":[{"type":"text","text":` + message.Encode(draft) + `}]}`
}
