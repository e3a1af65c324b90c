// Package model plays a model API on loopback, for an agent host under test. It holds each request of the conversation
// until it is told what to answer, so that the host acts on command. It knows nothing of MCP.
package model

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	maxRequestBytes = 32 << 20
	headTimeout     = time.Minute
	// lastWords end a conversation, and answer a request that is none, such as one for a title.
	lastWords = "Done."
)

// Tool is one that a host offers to the model.
type Tool struct {
	// Namespace is empty in every API but Responses.
	Namespace, Name, Description string
	Schema                       message.JSON
}

// FullName is unique among the tools of a request.
func (t Tool) FullName() string { return strings.TrimPrefix(t.Namespace+"."+t.Name, ".") }

// Call is the model's request for a tool.
type Call struct {
	ID        string
	Tool      Tool
	Arguments message.JSON
}

// Result is what a host tells the model of one Call.
type Result struct {
	CallID string
	// Text joins all the text in it.
	Text string
	// Error is set if it has the API's mark of a failure, which only some APIs have.
	Error bool
}

// Request is one turn of the conversation. It waits for Answer.
type Request struct {
	Tools []Tool
	// Results are those of the whole conversation so far.
	Results []Result
	// Forced is set if the model is told that it must call a tool.
	Forced bool
	Body   message.JSON

	answer chan []Call
}

// ResultOf returns that for one of the calls which answered the previous request. A host may add to its id, replace it
// or, in Gemini's API, leave it out.
func (r *Request) ResultOf(previous *Request, calls []Call, index int) (result Result, found bool) {
	for _, result := range slices.Backward(r.Results) {
		if strings.Contains(result.CallID, calls[index].ID) {
			return result, true
		}
	}
	at := len(r.Results) - len(calls) + index
	if at < index || r.Results[at].CallID != "" && slices.Contains(previous.Results, r.Results[at]) {
		return Result{}, false
	}
	return r.Results[at], true
}

// isAside reports a request for a title or a summary: it offers no tool, and does not end with the result of one.
func (r *Request) isAside() bool {
	said := slices.Concat(r.Body.Get("messages").Items(), r.Body.Get("input").Items(), r.Body.Get("contents").Items())
	return len(r.Tools) == 0 && (len(r.Results) == 0 ||
		!bytes.Contains(said[len(said)-1].Raw, []byte(cmp.Or(r.Results[len(r.Results)-1].CallID, "functionResponse"))))
}

// Answer has the model make these calls in one turn. With none it ends the conversation. Only the first answer counts.
func (r *Request) Answer(calls ...Call) {
	select {
	case r.answer <- calls:
	default:
	}
}

// api is all that differs between the APIs.
type api struct {
	// serves reports whether a path is the one for a turn.
	serves func(path string) bool
	read   func(body message.JSON) ([]Tool, []Result)
	// reply gives the answer as one object, and as the events of a stream.
	reply func(calls []Call) (whole message.Object, events []message.Object)
	// end follows the last event.
	end string
}

var apis = map[string]api{"chat-completions": chatCompletions, "gemini": gemini, "messages": messages,
	"responses": responses}

// APIs returns the names of those that the model speaks.
func APIs() []string { return slices.Sorted(maps.Keys(apis)) }

// Events are told what arrives, each on the goroutine of its request.
type Events struct {
	Turn func(*Request)
	// Other describes a request that is no turn of the conversation.
	Other func(description string)
}

// Server is the API for one run of a host. It is also a proxy that refuses everything.
type Server struct {
	// URL has a path that only the host is told.
	URL string
	// Proxy is the address to give as the host's proxy.
	Proxy string

	api    api
	prefix string
	events Events
	server *http.Server
}

// Listen starts a server for one of APIs.
func Listen(name string, events Events) (*Server, error) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{Proxy: "http://" + socket.Addr().String(), api: apis[name], events: events,
		prefix: "/" + strings.ToLower(rand.Text()[:12])}
	s.URL, s.server = s.Proxy+s.prefix, &http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: headTimeout}
	go func() { _ = s.server.Serve(socket) }() // It ends only with Close.
	return s, nil
}

// Close ends every request.
func (s *Server) Close() { _ = s.server.Close() }

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	path, ours := strings.CutPrefix(r.URL.Path, s.prefix)
	if r.Method == http.MethodConnect || r.URL.IsAbs() {
		s.events.Other("a connection to " + r.Host + ", which was refused")
		http.Error(w, "the test allows no other connection", http.StatusForbidden)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	request := &Request{Body: message.JSON{Raw: body}, answer: make(chan []Call, 1)}
	if !ours || r.Method != http.MethodPost || !s.api.serves(path) || err != nil || !request.Body.Valid() {
		s.events.Other(r.Method + " " + path + ", which is no turn in this API")
		http.NotFound(w, r)
		return
	}
	choice := request.Body.Get("tool_choice")
	request.Forced = slices.Contains([]string{"required", "any", "tool", "function"},
		cmp.Or(choice.Text(), choice.Get("type").Text()))
	if request.Tools, request.Results = s.api.read(request.Body); request.isAside() {
		s.events.Other("a turn with no tools")
		request.Answer()
	} else {
		s.events.Turn(request)
	}
	select {
	case calls := <-request.answer:
		s.write(w, calls, request.Body.Get("stream").True() || r.URL.Query().Get("alt") == "sse")
	case <-r.Context().Done():
	}
}

// write ignores errors: a host that has gone away shows by its exit.
func (s *Server) write(w http.ResponseWriter, calls []Call, streamed bool) {
	whole, events := s.api.reply(calls)
	if !streamed {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, message.Encode(whole))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if kind, named := event["type"]; named {
			_, _ = fmt.Fprintf(w, "event: %s\n", kind)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", message.Encode(event))
	}
	_, _ = io.WriteString(w, s.api.end)
}

type object = message.Object

// textOf takes a string, or a list of parts of which some have text.
func textOf(content message.JSON) string {
	if content.Type() == "string" {
		return content.Text()
	}
	var texts []string
	for _, part := range content.Items() {
		if text := part.Get("text"); text.Exists() {
			texts = append(texts, text.Text())
		}
	}
	return strings.Join(texts, "\n")
}

func toolOf(definition message.JSON, schema string) Tool {
	return Tool{Name: definition.Get("name").Text(), Description: definition.Get("description").Text(),
		Schema: definition.Get(schema)}
}

func endsWith(suffix string) func(string) bool {
	return func(path string) bool { return strings.HasSuffix(path, suffix) }
}

// newID keeps a host from taking two answers for parts of one.
func newID(prefix string) string { return prefix + rand.Text() }
