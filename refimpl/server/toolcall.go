package server

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/jsonspan"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

func callTool(r *Request) (result, error) {
	var params struct {
		Name      *string       `json:"name"`
		Arguments jsonspan.Span `json:"arguments"`
		Task      jsonspan.Span `json:"task"`
		// A member that has a field is skipped faster than an unknown one.
		Meta jsonspan.Span `json:"_meta"`
		roundParams
	}
	if err := r.decode(&params); err != nil {
		return nil, err
	}
	if err := r.checkName("name", params.Name); err != nil {
		return nil, err
	}
	arguments := params.Arguments.In(r.message.Params)
	if arguments == nil || arguments.Kind() == 'n' {
		arguments = jsontext.Value(`{}`)
	}
	if arguments.Kind() != '{' {
		return nil, invalidParams("arguments must be an object")
	}
	t, known := r.server.tools.get(*params.Name)
	if !known {
		return nil, protocol.Errorf(protocol.CodeInvalidParams, "Unknown tool: %s", excerpt(*params.Name))
	}
	if err := r.checkParamHeaders(t.headers, arguments); err != nil {
		return nil, err
	}
	asTask := r.server.hasCoreTasks(r.version) && params.Task.In(r.message.Params).Kind() == '{'
	if support := cmp.Or(t.Execution, new(protocol.ToolExecution)).TaskSupport; r.server.hasCoreTasks(r.version) &&
		support != "optional" && asTask != (support == "required") {
		return nil, protocol.Errorf(protocol.CodeMethodNotFound, "The call does not fit the taskSupport of %s", t.Name)
	}
	if refusal := r.server.limiter.AdmitToolCall(r.caller(), t.Name, t.Rate); refusal != nil {
		data := protocol.RateLimitedData{Reason: "rate_limited", RetryAfterMs: refusal.RetryAfterMs,
			Limit: string(refusal.Limit)}
		return nil, errorWithData(protocol.CodeRateLimited, "Rate limit exceeded", data)
	}
	if err := r.resume(t.Name, arguments, params.roundParams); err != nil {
		return nil, err
	}
	if err := t.input.Validate(arguments); err != nil {
		// Revision 2025-11-25 made this the model's to correct; before, it was an error of the protocol.
		if r.version < protocol.Version20251125 || asTask {
			return nil, invalidParams("%v", err)
		}
		return r.concludeTool(protocol.ToolResult{}, fmt.Errorf("invalid arguments:\n%w", err))
	}
	if r.tool = t; asTask {
		return r.startCoreTask(arguments)
	}
	return r.concludeTool(t.Handler(r.ctx, r, arguments))
}

// concludeTool turns what a handler returned into what the client's revision expects.
func (r *Request) concludeTool(outcome protocol.ToolResult, err error) (*protocol.ToolResult, error) {
	if err != nil {
		_, isFailure := errors.AsType[*protocol.Error](err)
		if _, isEarly := errors.AsType[*earlyResult](err); isFailure || isEarly {
			return nil, err
		}
		outcome = TextResult(strings.ToValidUTF8(err.Error(), "\uFFFD"))
		outcome.IsError = true
	}
	if !outcome.IsError && r.tool.output != nil {
		if outcome.StructuredContent == nil || r.tool.output.Validate(outcome.StructuredContent) != nil {
			return nil, protocol.Errorf(protocol.CodeInternalError,
				"The result of %s does not match its output schema", r.tool.Name)
		}
	}
	// The text of a structured result is the same JSON, which a cut would only break.
	if outcome.StructuredContent == nil && (r.tool == nil || !r.tool.Unguarded) {
		outcome.Content = guardOutput(outcome.Content, r.server.Limits().Int(limits.PayloadResultBytes))
	}
	if !r.version.Modern() {
		if outcome.StructuredContent.Kind() != '{' {
			outcome.StructuredContent = nil
		}
		outcome.Content = slices.Clone(outcome.Content)
		for i, block := range outcome.Content {
			outcome.Content[i] = adaptContent(block, r.version)
		}
	}
	return &outcome, nil
}

// adaptContent puts text in place of a block that the revision does not have.
func adaptContent(block protocol.Content, version protocol.Version) protocol.Content {
	switch {
	case block.Type == "audio" && version < protocol.Version20250326:
		return protocol.Text(fmt.Sprintf("[%s audio, %d bytes]", block.MIMEType, len(block.Data)))
	case block.Type == "resource_link" && version < protocol.Version20250618:
		return protocol.Text(block.URI)
	default:
		return block
	}
}
