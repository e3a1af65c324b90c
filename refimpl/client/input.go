package client

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/schema"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// refusal is ErrInputRefused, with the code that a legacy server gets for it.
type refusal struct {
	code   int
	reason string
}

func (r refusal) Error() string { return ErrInputRefused.Error() + ": " + r.reason }

func (r refusal) Unwrap() error { return ErrInputRefused }

func badQuestion(reason string) error { return refusal{protocol.CodeInvalidParams, reason} }

// badAnswer keeps the details, which may quote what the user typed, out of what a server is told.
func badAnswer(reason string, detail error) error {
	return errors.Join(refusal{protocol.CodeInternalError, reason}, detail)
}

// answerAll answers the questions of a result or a task, in the order of their keys.
func (c *Client) answerAll(ctx context.Context, questions map[string]protocol.EmbeddedRequest) (members, error) {
	if len(questions) > c.limit(limits.MaxInFlightRequests) {
		return nil, c.over(ErrInputRefused, limits.MaxInFlightRequests)
	}
	answers := members{}
	for _, key := range slices.Sorted(maps.Keys(questions)) {
		answer, err := c.answer(ctx, c.Server().Version, questions[key])
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil {
			return nil, err
		}
		answers[key] = answer
	}
	return answers, nil
}

func (c *Client) answer(
	ctx context.Context, version protocol.Version, question protocol.EmbeddedRequest,
) (jsontext.Value, error) {
	var answer any
	var err error
	switch offered := c.options.capabilities(version); {
	case question.Method == "elicitation/create" && offered.Elicitation != nil:
		answer, err = c.elicit(ctx, question.Params, offered.Elicitation.URL != nil)
	case question.Method == "sampling/createMessage" && offered.Sampling != nil:
		answer, err = c.sample(ctx, question.Params, offered.Sampling.Tools != nil)
	case question.Method == "roots/list" && offered.Roots != nil:
		answer, err = c.roots(ctx)
	default:
		err = refusal{protocol.CodeMethodNotFound, "the client does not offer " + excerpt(question.Method)}
	}
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(answer)
	if err != nil {
		return nil, badAnswer("the answer is not JSON", err)
	}
	return encoded, nil
}

func (c *Client) elicit(ctx context.Context, params jsontext.Value, urlsOffered bool) (protocol.ElicitResult, error) {
	var question protocol.ElicitParams
	var none protocol.ElicitResult
	if json.Unmarshal(params, &question) != nil || member(params, "message").Kind() != '"' {
		return none, badQuestion("the params of the elicitation are malformed")
	}
	var form *schema.Schema
	switch question.Mode = cmp.Or(question.Mode, "form"); {
	case question.Mode == "form":
		var err error
		if form, err = schema.Compile(question.RequestedSchema, c.options.Limits); err != nil ||
			question.RequestedSchema.Kind() != '{' {
			return none, badQuestion("requestedSchema is not a usable schema")
		}
	case question.Mode != "url" || !urlsOffered:
		return none, badQuestion("the client does not offer this mode of elicitation")
	case !isWebURL(question.URL):
		return none, badQuestion("url is not an absolute http or https URL")
	}
	answer, err := c.options.Elicit(ctx, question)
	switch {
	case err != nil:
		return none, err
	case !slices.Contains([]string{"accept", "decline", "cancel"}, answer.Action):
		return none, badAnswer("the action is not accept, decline or cancel", nil)
	case answer.Action != "accept" || form == nil:
		return protocol.ElicitResult{Action: answer.Action}, nil
	}
	if answer.Content, err = withDefaults(answer.Content, question.RequestedSchema); err == nil {
		err = form.Validate(answer.Content)
	}
	if err != nil {
		return none, badAnswer("the answer does not fit requestedSchema", err)
	}
	return answer, nil
}

func isWebURL(address string) bool {
	parsed, err := url.Parse(address)
	unprintable := func(c rune) bool { return c == ' ' || !unicode.IsPrint(c) }
	return err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http") && parsed.Hostname() != "" &&
		!strings.ContainsFunc(address, unprintable)
}

func withDefaults(content, form jsontext.Value) (jsontext.Value, error) {
	var given, fields members
	if content != nil {
		if err := json.Unmarshal(content, &given); err != nil {
			return nil, err
		}
	}
	filled := members{}
	if json.Unmarshal(member(form, "properties"), &fields) == nil {
		for name, field := range fields {
			if preset := member(field, "default"); preset != nil {
				filled[name] = preset
			}
		}
	}
	maps.Copy(filled, given)
	return json.Marshal(filled, json.Deterministic(true))
}

func (c *Client) roots(ctx context.Context) (protocol.RootsResult, error) {
	roots, err := c.options.Roots(ctx)
	if err == nil && slices.ContainsFunc(roots,
		func(root protocol.Root) bool { return !strings.HasPrefix(root.URI, "file://") }) {
		err = badAnswer("a root is not a file:// URI", nil)
	}
	return protocol.RootsResult{Roots: roots}, err
}
