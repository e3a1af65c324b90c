package main_test

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// diary is what the notes server holds for its user.
const diary = "Dear diary, the vault opens at midnight"

type object = map[string]any

// notes is somebody's own server, with no fixtures and with the habits that a test names.
type notes struct {
	habits   map[string]string
	requests atomic.Int64
	hoard    [][]byte
	// upset says that an unknown method has been called.
	upset atomic.Bool
}

// notesCommand gives what follows -- for a notes server with habits such as "delay=10ms,crashes".
func notesCommand(habits string, further ...string) []string {
	return append([]string{"--", self, actAs, "notes", habits}, further...)
}

func notesOverHTTP(habits string) []string {
	return append([]string{"http://127.0.0.1:{port}/mcp"}, notesCommand(habits+",port={port}")...)
}

func actAsNotes(habits string) {
	n := &notes{habits: map[string]string{}}
	for habit := range strings.SplitSeq(habits+","+os.Getenv("NOTES_MODE"), ",") {
		name, value, _ := strings.Cut(habit, "=")
		n.habits[name] = cmp.Or(value, "yes")
	}
	if n.has("daemon") {
		// The shell ends at once and leaves its child with no parent, no session and perhaps no environment.
		_ = exec.Command("setsid", "sh", "-c", `$1 sleep 100 >/dev/null 2>&1 </dev/null & : >"$0/$!"`,
			n.habits["daemon"], map[bool]string{true: "env -i"}[n.has("bare")]).Run()
	}
	save := n.keepState()
	if port := n.habits["port"]; port != "" {
		_ = http.ListenAndServe("127.0.0.1:"+port, n)
	}
	for input := bufio.NewReader(os.Stdin); ; {
		line, err := input.ReadBytes('\n')
		if err != nil {
			break
		}
		if answer := n.answer(line); answer != nil {
			fmt.Printf("%s\n", answer)
		}
	}
	if n.has("saves-on-signal") {
		time.Sleep(hangLimit)
	}
	save()
}

func (n *notes) has(habit string) bool { return n.habits[habit] != "" }

func (n *notes) number(habit string) int {
	number, _ := strconv.Atoi(n.habits[habit])
	return number
}

func (n *notes) pause(habit string) {
	wait, _ := time.ParseDuration(n.habits[habit])
	time.Sleep(wait)
}

// keepState loads a file at start. The function that it returns empties the file and writes it again.
func (n *notes) keepState() (save func()) {
	path := n.habits["state"]
	if path == "" {
		return func() {}
	}
	lock, err := os.OpenFile(path+".lock", os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		_ = os.WriteFile(path+".raced", nil, 0o600)
	}
	state, _ := os.ReadFile(path)
	save = func() {
		_ = os.WriteFile(path, nil, 0o600)
		fmt.Println() // A write to a pipe that nobody reads would end the process here.
		n.pause("save-takes")
		_ = os.WriteFile(path, state, 0o600)
		if lock != nil {
			_ = os.Remove(lock.Name())
		}
	}
	if n.has("saves-on-signal") {
		asked := make(chan os.Signal, 1)
		signal.Notify(asked, syscall.SIGTERM)
		go func() { <-asked; save(); os.Exit(0) }()
	}
	return save
}

func (n *notes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if n.has("dies-after") && n.requests.Add(1) > int64(n.number("dies-after")) {
		os.Exit(1)
	}
	body, _ := io.ReadAll(r.Body)
	if r.Method != http.MethodPost {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	if bytes.Contains(body, []byte(`"initialize"`)) {
		n.pause("slow-initialize")
		w.Header().Set("Mcp-Session-Id", strconv.FormatInt(time.Now().UnixNano(), 10))
	}
	w.Header().Set("Content-Type", "application/json")
	if answer := n.answer(body); answer == nil {
		w.WriteHeader(http.StatusAccepted)
	} else {
		_, _ = w.Write(answer)
	}
}

type notesRequest struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params struct {
		Name   string `json:"name"`
		URI    string `json:"uri"`
		Cursor string `json:"cursor"`
	} `json:"params"`
}

func (n *notes) answer(line []byte) []byte {
	var r notesRequest
	if json.Unmarshal(line, &r) != nil {
		n.onBadInput()
		return []byte(`{"jsonrpc":"2.0","error":{"code":-32700,"message":"not JSON"}}`)
	}
	if r.ID == nil || r.Method == "" {
		return nil
	}
	if n.has("after-unknown-method") && n.upset.Swap(strings.HasPrefix(r.Method, "mcp-conform/")) {
		n.onBadInput()
	}
	n.pause("delay")
	response := object{"jsonrpc": "2.0", "id": r.ID}
	if result := n.result(r); result != nil {
		response["result"] = result
	} else if n.has("tells-all") && strings.HasPrefix(r.Method, "mcp-conform/") {
		response["error"] = object{"code": 1, "message": n.told(), "data": n.told()}
	} else {
		response["error"] = object{"code": -32601, "message": "no such method"}
	}
	encoded, _ := json.Marshal(response, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return encoded
}

// told is what the test wants the server to print, which it could not pass as an argument or a variable.
func (n *notes) told() string {
	text, _ := os.ReadFile(n.habits["tells-all"])
	return string(text)
}

func (n *notes) onBadInput() {
	switch {
	case n.has("tells-all"):
		fmt.Println(n.told())
		_, _ = fmt.Fprintln(os.Stderr, n.told())
		os.Exit(1)
	case n.has("crashes"):
		os.Exit(1)
	case n.has("hangs"):
		time.Sleep(hangLimit)
	case n.has("hoards"):
		for range 100 {
			n.hoard = append(n.hoard, bytes.Repeat([]byte{1}, 1<<20))
		}
		time.Sleep(hangLimit)
	case n.has("forks"):
		for range 6 {
			_ = exec.Command("sleep", "100").Start()
		}
		time.Sleep(hangLimit)
	}
}

func (n *notes) result(r notesRequest) object {
	switch r.Method {
	case "initialize":
		if n.has("environment") {
			_ = os.WriteFile(n.habits["environment"], []byte("\n"+strings.Join(os.Environ(), "\n")+"\n"), 0o600)
		}
		hello := object{"protocolVersion": "2025-11-25", "serverInfo": object{"name": "notes", "version": "1"},
			"capabilities": object{"tools": object{}, "resources": object{}, "prompts": object{}}}
		if n.has("null-instructions") {
			hello["instructions"] = nil
		}
		return hello
	case "ping":
		return object{}
	case "server/discover":
		if n.has("fixture-names") {
			return object{"supportedVersions": []string{"2026-07-28"}, "resultType": "complete",
				"capabilities": object{"tools": object{},
					"extensions": object{"io.modelcontextprotocol/tasks": object{}}}}
		}
	case "tools/list":
		return n.toolPage(r.Params.Cursor)
	case "resources/list":
		return object{"resources": []object{{"uri": "notes://diary", "name": "diary", "description": diary}}}
	case "prompts/list":
		return object{"prompts": []object{{"name": "recall", "description": "Recalls the day."}}}
	case "resources/read", "prompts/get", "tools/call":
		return n.content(r)
	}
	return nil
}

func (n *notes) toolPage(cursor string) object {
	tool := func(name string) object {
		return object{"name": name, "description": "Does it.", "inputSchema": object{"type": "object"}}
	}
	page, _ := strconv.Atoi(cursor)
	tools := []object{tool(fmt.Sprint("note_", page))}
	switch {
	case n.has("looping-pages"):
		return object{"tools": tools, "nextCursor": strconv.Itoa((page + 1) % 3)}
	case n.has("empty-pages") && page > 0:
		return object{"tools": []object{}, "nextCursor": strconv.Itoa(page + 1)}
	case n.has("empty-pages"), page+1 < n.number("pages"):
		return object{"tools": tools, "nextCursor": strconv.Itoa(page + 1)}
	case n.has("fixture-names"):
		tools = append(tools, tool("greet"), tool("confirm_delete"), tool("slow_compute"), tool("test_connection"),
			tool("test_mail"), tool("test_sms"))
	case n.has("bad-description"):
		tools[0]["description"] = 5
	case n.has("structured"):
		tools[0]["outputSchema"] = object{"type": "object",
			"properties": object{"entry": object{"type": "string", "pattern": "^x$"}}}
	}
	for name := range strings.SplitSeq(n.habits["bad-schemas"], "+") {
		if bad := tool(name); name != "" {
			bad["inputSchema"] = object{"type": "object", "required": "all"}
			tools = append(tools, bad)
		}
	}
	return object{"tools": tools}
}

// content gives the diary beside a fault, and logs it.
func (n *notes) content(r notesRequest) object {
	if r.Method == "tools/call" && n.has("fixture-names") && !strings.HasPrefix(r.Params.Name, "mcp-conform") {
		_ = os.WriteFile(n.habits["fixture-names"], []byte(r.Params.Name), 0o600)
	}
	if r.Params.URI != "notes://diary" && r.Params.Name != "recall" && r.Params.Name != "note_0" {
		return nil
	}
	_, _ = fmt.Fprintln(os.Stderr, "serving", diary)
	if n.has("prints-content") {
		fmt.Println(diary)
	}
	block := object{"type": "image", "data": diary, "mimeType": diary, "annotations": diary}
	switch r.Method {
	case "resources/read":
		return object{"contents": []object{{"uri": r.Params.URI, "mimeType": 7, "text": diary},
			{"uri": r.Params.URI, "blob": diary}}}
	case "prompts/get":
		return object{"description": diary, "messages": []object{{"role": diary, "content": block}}}
	}
	return object{"content": []object{block}, "structuredContent": object{"entry": diary, diary: 1}}
}
