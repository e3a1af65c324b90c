// Package typed converts between the messages of the typed gRPC service and the JSON of MCP.
package typed

import (
	"cmp"
	"errors"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/mcp-conform/mcp-conform/internal/mcppb"
)

// object is a JSON object on its way to or from a message.
type object = map[string]any

// Request is any of the service's request messages.
type Request interface {
	proto.Message
	GetCommon() *mcppb.RequestFields
}

// RPC is one method of the service, with empty messages for one call of it.
type RPC struct {
	Method   string
	Request  Request
	Response proto.Message
	// RoutingKey names the metadata that may repeat the request's target.
	RoutingKey string
	// Items names the member of a list result whose pages are joined.
	Items string
}

// Lookup finds an RPC by name.
func Lookup(name string) (RPC, bool) {
	switch name {
	case "ListResources":
		return RPC{"resources/list", &mcppb.ListResourcesRequest{}, &mcppb.ListResourcesResponse{}, "", "resources"}, true
	case "ListResourceTemplates":
		return RPC{"resources/templates/list", &mcppb.ListResourceTemplatesRequest{},
			&mcppb.ListResourceTemplatesResponse{}, "", "resourceTemplates"}, true
	case "ListPrompts":
		return RPC{"prompts/list", &mcppb.ListPromptsRequest{}, &mcppb.ListPromptsResponse{}, "", "prompts"}, true
	case "ListTools":
		return RPC{"tools/list", &mcppb.ListToolsRequest{}, &mcppb.ListToolsResponse{}, "", "tools"}, true
	case "ReadResource":
		return RPC{"resources/read", &mcppb.ReadResourceRequest{}, &mcppb.ReadResourceResponse{}, "mcp_resource", ""}, true
	case "GetPrompt":
		return RPC{"prompts/get", &mcppb.GetPromptRequest{}, &mcppb.GetPromptResponse{}, "mcp_prompt", ""}, true
	case "CallTool":
		return RPC{"tools/call", &mcppb.CallToolRequest{}, &mcppb.CallToolResponse{}, "mcp_tool", ""}, true
	case "Complete":
		return RPC{"completion/complete", &mcppb.CompletionRequest{}, &mcppb.CompletionResponse{}, "mcp_resource", ""}, true
	}
	return RPC{}, false
}

// Params returns a request's params, in which _meta is always an object, and the name or URI that it targets.
func Params(request Request) (params map[string]any, target string, err error) {
	common := request.GetCommon()
	params = object{"_meta": common.GetMetadata().AsMap()}
	if common != nil && common.RequestState != nil {
		params["requestState"] = common.GetRequestState()
	}
	if given := common.GetInputResponses(); len(given) > 0 {
		responses := object{}
		for key, response := range given {
			if responses[key], err = inputResponse(response); err != nil {
				return nil, "", err
			}
		}
		params["inputResponses"] = responses
	}

	switch request := request.(type) {
	case *mcppb.ReadResourceRequest:
		target = request.GetUri()
		params["uri"] = target
	case *mcppb.GetPromptRequest:
		target = request.GetName()
		params["name"], params["arguments"] = target, request.GetArguments()
	case *mcppb.CallToolRequest:
		target = request.GetRequest().GetName()
		params["name"], params["arguments"] = target, request.GetRequest().GetArguments().AsMap()
	case *mcppb.CompletionRequest:
		if target, err = completion(request, params); err != nil {
			return nil, "", err
		}
	default:
		return params, "", nil
	}
	if target == "" {
		return nil, "", errors.New("the request lacks its name or URI")
	}
	return params, target, nil
}

func completion(request *mcppb.CompletionRequest, params object) (target string, err error) {
	resource, prompt := request.GetResourceReference(), request.GetPromptReference()
	switch {
	case !exactlyOne(resource != nil, prompt != nil):
		return "", errors.New("a completion needs exactly one reference")
	case resource != nil:
		params["ref"] = object{"type": "ref/resource", "uri": resource.GetUri()}
	default:
		params["ref"] = object{"type": "ref/prompt", "name": prompt.GetName()}
	}
	if argument := request.GetArgument(); argument != nil {
		params["argument"] = object{"name": argument.GetName(), "value": argument.GetValue()}
	}
	if context := request.GetContext(); context != nil {
		params["context"] = object{"arguments": context.GetArguments()}
	}
	return cmp.Or(resource.GetUri(), prompt.GetName()), nil
}

func inputResponse(response *mcppb.InputResponse) (object, error) {
	sampled, listed, elicited := response.GetSamplingCreateMessageResult(), response.GetRootListResult(),
		response.GetElicitResult()
	switch {
	case !exactlyOne(sampled != nil, listed != nil, elicited != nil):
		return nil, errors.New("an input response needs exactly one result")
	case sampled != nil:
		return samplingResult(sampled)
	case listed != nil:
		roots := make([]object, len(listed.GetRoots()))
		for i, root := range listed.GetRoots() {
			roots[i] = withText(object{"uri": root.GetUri()}, "name", root.GetName())
		}
		return object{"roots": roots}, nil
	default:
		result := object{"action": strings.ToLower(strings.TrimPrefix(elicited.GetType().String(), "ELICIT_TYPE_"))}
		if elicited.GetContent() != nil {
			result["content"] = elicited.GetContent().AsMap()
		}
		return result, nil
	}
}

func samplingResult(result *mcppb.SamplingCreateMessageResult) (object, error) {
	message := result.GetMessage()
	text, image, audio := message.GetText(), message.GetImage(), message.GetAudio()
	var content object
	switch {
	case !exactlyOne(text != nil, image != nil, audio != nil):
		return nil, errors.New("a sampling message needs exactly one content")
	case text != nil:
		content = withExtras(object{"type": "text", "text": text.GetText()}, text)
	case image != nil:
		content = withExtras(object{"type": "image", "data": string(image.GetData()),
			"mimeType": image.GetMimeType()}, image)
	default:
		content = withExtras(object{"type": "audio", "data": string(audio.GetData()),
			"mimeType": audio.GetMimeType()}, audio)
	}
	return withText(object{"role": roleName(message.GetRole()), "content": content, "model": result.GetModel()},
		"stopReason", result.GetStopReason()), nil
}

type annotated interface {
	GetAnnotations() *mcppb.Annotations
	GetMetadata() *structpb.Struct
}

func withExtras(content object, source annotated) object {
	if source.GetMetadata() != nil {
		content["_meta"] = source.GetMetadata().AsMap()
	}
	given := source.GetAnnotations()
	if given == nil {
		return content
	}
	annotations := withText(object{}, "lastModified", given.GetLastModified())
	if given.Priority != nil {
		annotations["priority"] = given.GetPriority()
	}
	var audience []string
	for _, role := range given.GetAudience() {
		audience = append(audience, roleName(role))
	}
	if audience != nil {
		annotations["audience"] = audience
	}
	content["annotations"] = annotations
	return content
}

func roleName(role mcppb.Role) string {
	return strings.ToLower(strings.TrimPrefix(role.String(), "ROLE_"))
}

func withText(target object, name, text string) object {
	if text != "" {
		target[name] = text
	}
	return target
}

func exactlyOne(conditions ...bool) bool {
	count := 0
	for _, holds := range conditions {
		if holds {
			count++
		}
	}
	return count == 1
}
