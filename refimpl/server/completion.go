package server

import (
	"context"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// Completer suggests values for an argument of which the user has typed partial, best first. The values
// of the other arguments are in chosen. The server sends the first completion_max_values of them.
type Completer func(ctx context.Context, argument, partial string, chosen map[string]string) ([]string, error)

type completionRef struct {
	Type string `json:"type"`
	Name string `json:"name"`
	URI  string `json:"uri"`
}

func complete(r *Request) (result, error) {
	var params struct {
		Ref      completionRef `json:"ref"`
		Argument struct {
			Name  *string `json:"name"`
			Value *string `json:"value"`
		} `json:"argument"`
		Context struct {
			Arguments map[string]string `json:"arguments"`
		} `json:"context"`
	}
	if err := r.decode(&params); err != nil {
		return nil, err
	}
	if params.Argument.Name == nil || params.Argument.Value == nil {
		return nil, invalidParams("argument needs a name and a value")
	}
	completer, err := r.server.findCompleter(params.Ref)
	var values []string
	if completer != nil {
		values, err = completer(r.ctx, *params.Argument.Name, *params.Argument.Value, params.Context.Arguments)
	}
	sent := min(len(values), r.server.Limits().Int(limits.CompletionMaxValues))
	return &protocol.CompleteResult{Completion: protocol.Completion{Values: values[:sent], Total: len(values),
		HasMore: sent < len(values)}}, err
}

func (s *Server) findCompleter(ref completionRef) (Completer, error) {
	switch ref.Type {
	case "ref/prompt":
		if prompt, known := s.prompts.get(ref.Name); known {
			return prompt.Complete, nil
		}
		return nil, unknownPrompt(ref.Name)
	case "ref/resource":
		if held, known := s.templates.get(ref.URI); known {
			return held.Complete, nil
		}
		if _, known := s.resources.get(ref.URI); known {
			return nil, nil
		}
		return nil, invalidParams("no resource or template is named %s", excerpt(ref.URI))
	default:
		return nil, invalidParams(`the type of ref must be "ref/prompt" or "ref/resource"`)
	}
}
