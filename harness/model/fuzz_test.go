package model

import (
	"testing"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

// Whatever a host sends, each API reads it and can answer with a call of each tool in it.
func FuzzRead(f *testing.F) {
	f.Add(`{"tools":[{"name":"a","function":{"name":"b"},"tools":[{"name":"c"}],"functionDeclarations":[{"name":"d"}]}],` +
		`"messages":[{"role":"tool","content":[{"type":"tool_result","content":[{"text":"e"}]}]}],` +
		`"input":[{"type":"function_call_output"}],"contents":[{"parts":[{"functionResponse":{"response":{"f":"g"}}}]}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		for name, api := range apis {
			request := Request{Body: message.JSON{Raw: []byte(body)}}
			request.Tools, request.Results = api.read(request.Body)
			var calls []Call
			for i, tool := range request.Tools {
				calls = append(calls, Call{ID: "c", Tool: tool, Arguments: message.JSON{Raw: []byte("{}")}})
				request.ResultOf(&request, calls, i)
			}
			request.isAside()
			if whole, _ := api.reply(calls); !(message.JSON{Raw: []byte(message.Encode(whole))}).Valid() {
				t.Fatalf("%s answered with what is no JSON", name)
			}
		}
	})
}
