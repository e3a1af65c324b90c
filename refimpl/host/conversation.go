package host

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// said is one message of the conversation.
type said struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

// block is text, a call or its result.
type block struct {
	Type    string         `json:"type"`
	Text    string         `json:"text,omitzero"`
	ID      string         `json:"id,omitzero"`
	Name    string         `json:"name,omitzero"`
	Input   jsontext.Value `json:"input,omitzero"`
	CallID  string         `json:"tool_use_id,omitzero"`
	Content string         `json:"content,omitzero"`
	IsError bool           `json:"is_error,omitzero"`
}

type request struct {
	Tools    []tool `json:"tools"`
	Messages []said `json:"messages"`
}

func converse(ctx context.Context, config Config, tools []tool) error {
	next := request{tools, []said{{"user", []block{{Type: "text", Text: "Go."}}}}}
	for {
		answer, err := ask(ctx, config, next)
		calls := slices.DeleteFunc(slices.Clone(answer.Content), func(b block) bool { return b.Type != "tool_use" })
		if err != nil || len(calls) == 0 {
			return err
		}
		each(calls, func(_ int, call *block) {
			result := block{Type: "tool_result", CallID: call.ID, Content: "There is no such tool.", IsError: true}
			if i := slices.IndexFunc(tools, func(t tool) bool { return t.Name == call.Name }); i >= 0 {
				result.Content, result.IsError = tools[i].call(ctx, call.Input)
			}
			*call = result
		})
		next.Messages = append(next.Messages, answer, said{"user", calls})
	}
}

func ask(ctx context.Context, config Config, turn request) (answer said, err error) {
	body, err := json.Marshal(turn, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		return answer, err
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, config.Model+"/v1/messages", bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	r.Header = http.Header{"Content-Type": {"application/json"}, "X-Api-Key": {os.Getenv(KeyVariable)}}
	response, err := config.HTTP.Do(r)
	if err != nil {
		return answer, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return answer, fmt.Errorf("the model answered %s", response.Status)
	}
	return answer, json.UnmarshalRead(response.Body, &answer)
}
