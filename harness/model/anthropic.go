package model

import "github.com/mcp-conform/mcp-conform/harness/message"

// messages is https://platform.claude.com/docs/en/api/messages.
var messages = api{
	serves: endsWith("/messages"),
	read: func(body message.JSON) (tools []Tool, results []Result) {
		for _, tool := range body.Get("tools").Items() {
			tools = append(tools, toolOf(tool, "input_schema"))
		}
		for _, said := range body.Get("messages").Items() {
			for _, block := range said.Get("content").Items() {
				if block.Get("type").Text() == "tool_result" {
					results = append(results, Result{CallID: block.Get("tool_use_id").Text(),
						Text: textOf(block.Get("content")), Error: block.Get("is_error").True()})
				}
			}
		}
		return tools, results
	},
	reply: func(calls []Call) (object, []object) {
		usage := object{"input_tokens": 1, "output_tokens": 1}
		begun := object{"id": newID("msg_"), "type": "message", "role": "assistant", "model": "scripted",
			"content": []object{}, "stop_reason": nil, "usage": usage}
		var blocks []object
		events := []object{{"type": "message_start", "message": begun}}
		add := func(block, empty, delta object) {
			i := len(blocks)
			blocks = append(blocks, block)
			events = append(events,
				object{"type": "content_block_start", "index": i, "content_block": message.With(block, empty)},
				object{"type": "content_block_delta", "index": i, "delta": delta},
				object{"type": "content_block_stop", "index": i})
		}
		for _, call := range calls {
			add(object{"type": "tool_use", "id": call.ID, "name": call.Tool.Name, "input": call.Arguments},
				object{"input": object{}}, object{"type": "input_json_delta", "partial_json": string(call.Arguments.Raw)})
		}
		reason := "tool_use"
		if len(calls) == 0 {
			reason = "end_turn"
			add(object{"type": "text", "text": lastWords}, object{"text": ""}, object{"type": "text_delta", "text": lastWords})
		}
		return message.With(begun, object{"content": blocks, "stop_reason": reason}), append(events,
			object{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": usage},
			object{"type": "message_stop"})
	},
}
