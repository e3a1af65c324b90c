package client

import (
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

type samplingMessage struct {
	Role    string         `json:"role"`
	Content jsontext.Value `json:"content"`
}

type samplingBlock struct {
	Type      string `json:"type"`
	ID        string `json:"id"`
	ToolUseID string `json:"toolUseId"`
}

func (c *Client) sample(ctx context.Context, params jsontext.Value, toolsOffered bool) (protocol.SamplingResult, error) {
	var none protocol.SamplingResult
	var question struct {
		Messages   []samplingMessage `json:"messages"`
		MaxTokens  *float64          `json:"maxTokens"`
		Tools      jsontext.Value    `json:"tools"`
		ToolChoice jsontext.Value    `json:"toolChoice"`
	}
	if json.Unmarshal(params, &question) != nil || question.Messages == nil || question.MaxTokens == nil {
		return none, badQuestion("the params of the sampling request are malformed")
	}
	if !toolsOffered && (question.Tools != nil || question.ToolChoice != nil) {
		return none, badQuestion("the client does not offer tools in sampling")
	}
	if err := checkConversation(question.Messages); err != nil {
		return none, badQuestion(err.Error())
	}
	answer, err := c.options.Sample(ctx, params)
	if err != nil {
		return none, err
	}
	if _, err := (samplingMessage{answer.Role, answer.Content}).blocks(); err != nil {
		return none, badAnswer("the sampled message is malformed", err)
	}
	return answer, nil
}

func (m samplingMessage) blocks() ([]samplingBlock, error) {
	if m.Role != protocol.RoleUser && m.Role != protocol.RoleAssistant {
		return nil, errors.New("a role must be user or assistant")
	}
	blocks := make([]samplingBlock, 1)
	var into any = &blocks[0]
	if m.Content.Kind() == '[' {
		into = &blocks
	}
	if json.Unmarshal(m.Content, into) != nil ||
		slices.ContainsFunc(blocks, func(block samplingBlock) bool { return block.Type == "" }) {
		return nil, errors.New("content must be a block or an array of blocks")
	}
	return blocks, nil
}

// checkConversation requires that each use of tools be followed by one user message with their results and nothing else.
func checkConversation(messages []samplingMessage) error {
	unanswered := errors.New("a tool use lacks its result in the next message")
	awaited := map[string]bool{}
	for _, message := range messages {
		blocks, err := message.blocks()
		if err != nil {
			return err
		}
		used, results := map[string]bool{}, 0
		for _, block := range blocks {
			switch block.Type {
			case "tool_use":
				if message.Role != protocol.RoleAssistant || used[block.ID] {
					return errors.New("a tool use must come from the assistant, with an id of its own")
				}
				used[block.ID] = true
			case "tool_result":
				if message.Role != protocol.RoleUser || !awaited[block.ToolUseID] {
					return errors.New("a tool result must come from the user, and answer a tool use in the message before")
				}
				delete(awaited, block.ToolUseID)
				results++
			}
		}
		if results > 0 && results < len(blocks) {
			return errors.New("tool results are mixed with other content")
		}
		if len(awaited) > 0 {
			return unanswered
		}
		awaited = used
	}
	if len(awaited) > 0 {
		return unanswered
	}
	return nil
}
