package model_test

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/model"
)

// turns each offer the tool "find", and tell of the call "c1".
var turns = map[string]struct {
	path, streamed, body string
	marked               bool
	// call is what the answer must hold.
	call string
}{
	"chat-completions": {path: "/v1/chat/completions", call: `"function":{"arguments":"{\"n\":9007199254740993}","name":"find"}`,
		body: `"tools":[{"type":"function","function":{"name":"find","description":"d","parameters":{"a":1}}}],
			"messages":[{"role":"user","content":"go"},{"role":"tool","tool_call_id":"c1","content":"told"}]`},
	"responses": {path: "/v1/responses", call: `"name":"find","namespace":"ns"`,
		body: `"tools":[{"type":"namespace","name":"ns","tools":[{"name":"find","description":"d","parameters":{"a":1}}]}],
			"input":[{"type":"function_call_output","call_id":"c1","output":[{"type":"input_text","text":"told"}]}]`},
	"messages": {path: "/v1/messages?beta=true", marked: true, call: `9007199254740993}`,
		body: `"tools":[{"name":"find","description":"d","input_schema":{"a":1}}],"messages":[{"role":"user","content":"go"},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","content":"told","is_error":true}]}]`},
	"gemini": {path: "/v1beta/models/m:generateContent", streamed: "/v1beta/models/m:streamGenerateContent?alt=sse",
		marked: true, call: `"args":{"n":9007199254740993}`,
		body: `"tools":[{"functionDeclarations":[{"name":"find","description":"d","parameters":{"a":1}}]}],
			"contents":[{"parts":[{"functionResponse":{"name":"find","response":{"error":"told"}}}]}]`},
}

func post(g Gomega, address, body string) (status int, media, text string) {
	response, err := http.Post(address, "application/json", strings.NewReader(body))
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = response.Body.Close() }()
	read, err := io.ReadAll(response.Body)
	g.Expect(err).NotTo(HaveOccurred())
	return response.StatusCode, response.Header.Get("Content-Type"), string(read)
}

func TestEachAPICarriesATurn(t *testing.T) {
	for _, name := range model.APIs() {
		t.Run(name, func(t *testing.T) {
			g, turn, requests := NewWithT(t), turns[name], make(chan *model.Request, 2)
			server, err := model.Listen(name, model.Events{Turn: func(r *model.Request) {
				requests <- r
				r.Answer(model.Call{ID: "c2", Tool: r.Tools[0], Arguments: message.JSON{Raw: []byte(`{"n":9007199254740993}`)}})
			}})
			g.Expect(err).NotTo(HaveOccurred())
			defer server.Close()

			_, media, whole := post(g, server.URL+turn.path, "{"+turn.body+"}")
			g.Expect(media).To(Equal("application/json"))
			g.Expect(whole).To(And(ContainSubstring(turn.call), ContainSubstring(`"c2"`)))
			request := <-requests
			g.Expect(request.Tools).To(ConsistOf(And(HaveField("Name", "find"), HaveField("Description", "d"),
				HaveField("Schema.Raw", BeEquivalentTo(`{"a":1}`)))))
			told, found := request.ResultOf(&model.Request{}, []model.Call{{ID: "c1"}}, 0)
			g.Expect(found).To(BeTrue())
			g.Expect(told).To(And(HaveField("Text", "told"), HaveField("Error", turn.marked)))

			path, body := turn.path, `{"stream":true,`+turn.body+"}"
			if turn.streamed != "" {
				path, body = turn.streamed, "{"+turn.body+"}"
			}
			_, media, events := post(g, server.URL+path, body)
			g.Expect(media).To(Equal("text/event-stream"))
			g.Expect(events).To(And(ContainSubstring("data: {"), ContainSubstring(turn.call), HaveSuffix("\n\n")))
		})
	}
}

func TestOtherRequestsAreNoTurns(t *testing.T) {
	g, others := NewWithT(t), make(chan string, 1)
	server, err := model.Listen("messages", model.Events{Other: func(description string) { others <- description }})
	g.Expect(err).NotTo(HaveOccurred())
	defer server.Close()

	status, _, text := post(g, server.URL+"/v1/messages", `{"messages":[{"content":[{"type":"tool_result","tool_use_id":"c1"}]},
		{"role":"user","content":"Give this a title"}]}`)
	g.Expect([]any{status, <-others}).To(Equal([]any{http.StatusOK, "a turn with no tools"}))
	g.Expect(text).To(ContainSubstring("end_turn"))
	for _, address := range []string{server.URL + "/v1/responses", server.Proxy + "/v1/messages"} {
		status, _, _ = post(g, address, "{"+turns["messages"].body+"}")
		g.Expect(status).To(Equal(http.StatusNotFound))
		g.Expect(<-others).To(ContainSubstring("no turn"))
	}

	proxy, err := url.Parse(server.Proxy)
	g.Expect(err).NotTo(HaveOccurred())
	through := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}
	g.Expect(through.Get("https://model.invalid/v1/messages")).Error().To(MatchError(ContainSubstring("Forbidden")))
	g.Expect(<-others).To(Equal("a connection to model.invalid:443, which was refused"))
}
