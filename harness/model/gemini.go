package model

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

// gemini is https://ai.google.dev/api/generate-content.
var gemini = api{
	serves: func(path string) bool { return strings.HasSuffix(strings.ToLower(path), "generatecontent") },
	read: func(body message.JSON) (tools []Tool, results []Result) {
		for _, group := range body.Get("tools").Items() {
			for _, declaration := range slices.Concat(group.Get("functionDeclarations").Items(),
				group.Get("function_declarations").Items()) {
				tool := toolOf(declaration, "parametersJsonSchema")
				if !tool.Schema.Exists() {
					tool.Schema = declaration.Get("parameters")
				}
				tools = append(tools, tool)
			}
		}
		for _, said := range body.Get("contents").Items() {
			for _, part := range said.Get("parts").Items() {
				if told := part.Get("functionResponse"); told.Exists() {
					results = append(results, functionResult(told))
				}
			}
		}
		return tools, results
	},
	reply: func(calls []Call) (object, []object) {
		var parts []object
		for _, call := range calls {
			parts = append(parts, object{"functionCall": object{"id": call.ID, "name": call.Tool.Name, "args": call.Arguments}})
		}
		if len(calls) == 0 {
			parts = []object{{"text": lastWords}}
		}
		whole := object{"candidates": []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
			"usageMetadata": object{"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}}
		return whole, []object{whole}
	},
}

// functionResult takes the whole response for the output unless it is a text under one of the API's two keys.
func functionResult(told message.JSON) Result {
	response := told.Get("response")
	result := Result{CallID: told.Get("id").Text(), Text: string(response.Raw),
		Error: slices.Contains([]string{"string", "object"}, response.Get("error").Type())}
	if names := response.Names(); len(names) == 1 && response.Get(names[0]).Type() == "string" {
		result.Text = response.Get(names[0]).Text()
	}
	return result
}
