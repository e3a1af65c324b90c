package model

import "github.com/mcp-conform/mcp-conform/harness/message"

// chatCompletions is https://platform.openai.com/docs/api-reference/chat.
var chatCompletions = api{
	serves: endsWith("/chat/completions"),
	read: func(body message.JSON) (tools []Tool, results []Result) {
		for _, tool := range body.Get("tools").Items() {
			tools = append(tools, toolOf(tool.Get("function"), "parameters"))
		}
		for _, said := range body.Get("messages").Items() {
			if said.Get("role").Text() == "tool" {
				results = append(results, Result{CallID: said.Get("tool_call_id").Text(), Text: textOf(said.Get("content"))})
			}
		}
		return tools, results
	},
	reply: func(calls []Call) (object, []object) {
		said, reason := object{"role": "assistant", "content": lastWords}, "stop"
		var asked []object
		for i, call := range calls {
			asked = append(asked, object{"index": i, "id": call.ID, "type": "function",
				"function": object{"name": call.Tool.Name, "arguments": string(call.Arguments.Raw)}})
			said, reason = object{"role": "assistant", "content": nil, "tool_calls": asked}, "tool_calls"
		}
		completion := func(kind, member string) object {
			return object{"id": newID("chatcmpl-"), "object": kind, "created": 1, "model": "scripted",
				"choices": []object{{"index": 0, member: said, "finish_reason": reason}},
				"usage":   object{"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}}
		}
		return completion("chat.completion", "message"), []object{completion("chat.completion.chunk", "delta")}
	},
	end: "data: [DONE]\n\n",
}

// responses is https://platform.openai.com/docs/api-reference/responses.
var responses = api{
	serves: endsWith("/responses"),
	read: func(body message.JSON) (tools []Tool, results []Result) {
		for _, tool := range body.Get("tools").Items() {
			if tool.Get("type").Text() != "namespace" {
				tools = append(tools, toolOf(tool, "parameters"))
			}
			for _, member := range tool.Get("tools").Items() {
				inner := toolOf(member, "parameters")
				inner.Namespace = tool.Get("name").Text()
				tools = append(tools, inner)
			}
		}
		for _, item := range body.Get("input").Items() {
			if item.Get("type").Text() == "function_call_output" {
				results = append(results, Result{CallID: item.Get("call_id").Text(), Text: textOf(item.Get("output"))})
			}
		}
		return tools, results
	},
	reply: func(calls []Call) (object, []object) {
		items := responseItems(calls)
		begun := object{"id": newID("resp_"), "object": "response", "created_at": 1, "model": "scripted",
			"status": "in_progress", "output": []object{}}
		whole := message.With(begun, object{"status": "completed", "output": items,
			"usage": object{"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}})
		events := []object{{"type": "response.created", "response": begun}}
		for i, item := range items {
			event := func(kind string, members object) object {
				return message.With(members, object{"type": "response." + kind, "output_index": i, "item_id": item["id"]})
			}
			if arguments, isCall := item["arguments"]; isCall {
				events = append(events, event("output_item.added", object{"item": message.With(item, object{"arguments": ""})}),
					event("function_call_arguments.delta", object{"delta": arguments}),
					event("function_call_arguments.done", object{"arguments": arguments}))
			} else {
				events = append(events, event("output_item.added", object{"item": item}))
			}
			events = append(events, event("output_item.done", object{"item": item}))
		}
		return whole, append(events, object{"type": "response.completed", "response": whole})
	},
}

func responseItems(calls []Call) (items []object) {
	if len(calls) == 0 {
		return []object{{"type": "message", "id": newID("msg_"), "status": "completed", "role": "assistant",
			"content": []object{{"type": "output_text", "text": lastWords, "annotations": []object{}}}}}
	}
	for _, call := range calls {
		item := object{"type": "function_call", "id": newID("fc_"), "status": "completed", "call_id": call.ID,
			"name": call.Tool.Name, "arguments": string(call.Arguments.Raw)}
		if call.Tool.Namespace != "" {
			item["namespace"] = call.Tool.Namespace
		}
		items = append(items, item)
	}
	return items
}
