package server

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/internal/schema"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// answerTimeout frees the in-flight slot of a request whose client never answers. It leaves time for a person.
const answerTimeout = 10 * time.Minute

// Questions are requests to the client, under keys that are unique within one run of a handler.
type Questions map[string]protocol.InputRequest

// Answer holds the result that fits the kind of its question.
type Answer struct {
	Elicit   protocol.ElicitResult
	Sampling protocol.SamplingResult
	Roots    protocol.RootsResult
}

// Ask puts questions to the client and returns the checked answers under the same keys. A handler returns
// any error from it as it is.
//
// In a legacy session and in a task, Ask waits. Otherwise revision 2026-07-28 ends the request here and the client
// sends it again: the handler then runs from its start, and each Ask returns the answers gathered so far,
// which travel in sealed request state. So a handler should ask before it changes anything.
func (r *Request) Ask(ctx context.Context, questions Questions) (map[string]Answer, error) {
	if err := r.requireFor(questions); err != nil {
		return nil, err
	}
	switch {
	case r.task != nil && r.version.Modern():
		return r.task.ask(ctx, questions)
	case r.version.Modern():
		return r.askByRetry(questions)
	}
	answers := map[string]Answer{}
	for _, key := range slices.Sorted(maps.Keys(questions)) {
		raw, err := r.askByRequest(ctx, questions[key])
		if err == nil {
			answers[key], err = r.server.readAnswer(questions[key], raw)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", questions[key].Method(), err)
		}
	}
	return answers, nil
}

// RequireExtension returns the error for a handler to return if the client has not declared an extension.
func (r *Request) RequireExtension(id string) error {
	if r.capabilities.Extensions[id].Kind() == '{' {
		return nil
	}
	return r.missingCapability(protocol.ClientCapabilities{Extensions: map[string]jsontext.Value{id: jsontext.Value(`{}`)}})
}

func (r *Request) requireFor(questions Questions) error {
	var missing protocol.ClientCapabilities
	offered := r.capabilities
	for _, question := range questions {
		switch question := question.(type) {
		case protocol.ElicitParams:
			modes := offered.Elicitation
			if r.version < protocol.Version20250618 {
				modes = nil
			}
			switch {
			case question.Mode == "url":
				if modes == nil || modes.URL == nil {
					missing.Elicitation = &protocol.ElicitationCapability{URL: &protocol.Supported{}}
				}
			case modes == nil || modes.Form == nil && modes.URL != nil:
				missing.Elicitation = &protocol.ElicitationCapability{Form: &protocol.Supported{}}
			}
		case protocol.SamplingParams:
			if question.Tools != nil && (offered.Sampling == nil || offered.Sampling.Tools == nil) {
				missing.Sampling = &protocol.SamplingCapability{Tools: &protocol.Supported{}}
			} else if offered.Sampling == nil && missing.Sampling == nil {
				missing.Sampling = &protocol.SamplingCapability{}
			}
		case protocol.RootsParams:
			if offered.Roots == nil {
				missing.Roots = &protocol.ListCapability{}
			}
		default:
			return fmt.Errorf("a question cannot be a %T", question)
		}
	}
	if missing.Elicitation == nil && missing.Sampling == nil && missing.Roots == nil {
		return nil
	}
	return r.missingCapability(missing)
}

func (r *Request) missingCapability(missing protocol.ClientCapabilities) error {
	failure := errorWithData(protocol.CodeMissingCapability, "Missing required client capability",
		protocol.MissingCapabilityData{RequiredCapabilities: missing})
	if r.version.Modern() {
		return failure
	}
	// The legacy revisions have no code for this, so it becomes an error of the tool.
	return fmt.Errorf("%w: %s", errClientLacks, failure.Data)
}

func (r *Request) askByRequest(ctx context.Context, question protocol.InputRequest) (jsontext.Value, error) {
	if r.task != nil {
		return resultOf(r.askInCoreTask(ctx, question))
	}
	return r.request(ctx, question.Method(), question)
}

func (r *Request) request(ctx context.Context, method string, params any) (jsontext.Value, error) {
	return resultOf(r.conn.ask(ctx, r.send, r.exchange.Closing, method, params))
}

func resultOf(response protocol.Message, err error) (jsontext.Value, error) {
	if err == nil && response.Error != nil {
		// Not wrapped: the client's code must not be taken for this request's.
		err = fmt.Errorf("the client answered with error %d: %s", response.Error.Code, excerpt(response.Error.Message))
	}
	return response.Result, err
}

// ask sends a request to a legacy client, and waits for the response.
func (c *Conn) ask(
	ctx context.Context, send func([]byte) error, closing <-chan struct{}, method string, params any,
) (none protocol.Message, _ error) {
	answered := make(chan protocol.Message, 1)
	c.mu.Lock()
	c.lastAsk++
	id := protocol.ID(strconv.FormatInt(c.lastAsk, 10))
	if c.asked == nil {
		c.asked = map[protocol.ID]chan protocol.Message{}
	}
	c.asked[id] = answered
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.asked, id)
	}()

	message, err := protocol.EncodeRequest(id, method, params)
	if err == nil {
		err = send(message)
	}
	if err != nil {
		return none, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	select {
	case response := <-answered:
		return response, nil
	case <-closing:
		return none, errors.New("the connection is closing")
	case <-ctx.Done():
		if message, err = protocol.EncodeRequest("", "notifications/cancelled",
			protocol.CancelledParams{RequestID: id, Reason: "No longer awaited"}); err == nil {
			_ = send(message) // It is only a hint.
		}
		return none, ctx.Err()
	}
}

func (c *Conn) deliverAnswer(response protocol.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if answered := c.asked[response.ID]; answered != nil {
		delete(c.asked, response.ID)
		answered <- response
	}
}

// readAnswer checks that raw answers the question, and an accepted form against its schema.
func (s *Server) readAnswer(question protocol.InputRequest, raw jsontext.Value) (Answer, error) {
	var answer Answer
	switch question := question.(type) {
	case protocol.ElicitParams:
		form := &answer.Elicit
		if json.Unmarshal(raw, form) != nil || !slices.Contains([]string{"accept", "decline", "cancel"}, form.Action) {
			return answer, errors.New("the answer is not an elicitation result")
		}
		if form.Action != "accept" || question.RequestedSchema == nil {
			return answer, nil
		}
		if form.Content == nil {
			form.Content = jsontext.Value(`{}`)
		}
		requested, err := schema.Compile(question.RequestedSchema, s.Limits())
		if err != nil {
			return answer, err
		}
		return answer, requested.Validate(form.Content)
	case protocol.SamplingParams:
		if json.Unmarshal(raw, &answer.Sampling) != nil || answer.Sampling.Role == "" || answer.Sampling.Content == nil {
			return answer, errors.New("the answer is not a sampling result")
		}
	default:
		if json.Unmarshal(raw, &answer.Roots) != nil || answer.Roots.Roots == nil {
			return answer, errors.New("the answer is not a list of roots")
		}
	}
	return answer, nil
}

func embed(question protocol.InputRequest) (protocol.EmbeddedRequest, error) {
	params, err := json.Marshal(question)
	return protocol.EmbeddedRequest{Method: question.Method(), Params: params}, err
}
