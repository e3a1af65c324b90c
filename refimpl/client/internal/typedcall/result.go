package typedcall

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
)

// Result returns the JSON result that a response stands for.
func Result(response proto.Message) map[string]any { return convert(response.ProtoReflect()) }

// renamed holds the fields whose JSON name in MCP is not the one in protobuf.
var renamed = map[string]string{
	"metadata": "_meta", "ttl": "ttlMs", "totalMatches": "total", "stopSequence": "stopSequences",
	"enumList": "enum", "defaultValue": "default", "defaultNumber": "default", "defaultInteger": "default",
	"defaultItem": "default", "defaultItems": "default",
}

// required holds the fields that MCP wants even when they are empty, which protobuf cannot tell from absent.
var required = map[protoreflect.Name][]protoreflect.Name{
	"ListResourcesResponse": {"resources"}, "ListResourceTemplatesResponse": {"resource_templates"},
	"ListPromptsResponse": {"prompts"}, "ListToolsResponse": {"tools"},
	"ReadResourceResponse": {"resource"}, "GetPromptResponse": {"messages"},
	"CallToolResponse": {"content"}, "CompletionResponse": {"values"},
	"TextContent": {"text"}, "ElicitRequest": {"message", "requested_schema"},
	"SamplingCreateMessageRequest": {"messages", "max_tokens"},
}

func convert(message protoreflect.Message) object {
	descriptor, fields := message.Descriptor(), object{}
	for i := range descriptor.Fields().Len() {
		field := descriptor.Fields().Get(i)
		if message.Has(field) || slices.Contains(required[descriptor.Name()], field.Name()) {
			fields[cmp.Or(renamed[field.JSONName()], field.JSONName())] = convertField(field, message.Get(field))
		}
	}
	lift(fields, "common")
	return reshape(descriptor.Name(), fields)
}

func convertField(field protoreflect.FieldDescriptor, value protoreflect.Value) any {
	switch {
	case field.IsList():
		items := make([]any, value.List().Len())
		for i := range items {
			items[i] = convertValue(field, value.List().Get(i))
		}
		return items
	case field.IsMap():
		entries := object{}
		value.Map().Range(func(key protoreflect.MapKey, entry protoreflect.Value) bool {
			entries[key.String()] = convertValue(field.MapValue(), entry)
			return true
		})
		return entries
	default:
		return convertValue(field, value)
	}
}

// enumWords holds the values that are not just their name in lower case.
var enumWords = map[protoreflect.Name]string{
	"RESULT_TYPE_INPUT_REQUIRED": "input_required", "FORMAT_DATE_TIME": "date-time",
	"INCLUDE_CONTEXT_THIS_SERVER": "thisServer", "INCLUDE_CONTEXT_ALL_SERVERS": "allServers",
}

func convertValue(field protoreflect.FieldDescriptor, value protoreflect.Value) any {
	switch held := value.Interface().(type) {
	case []byte:
		return strings.ToValidUTF8(string(held), "\uFFFD") // The field holds the Base64 text.
	case protoreflect.EnumNumber:
		known := field.Enum().Values().ByNumber(held)
		if known == nil {
			return held
		}
		name := string(known.Name())
		return cmp.Or(enumWords[known.Name()], strings.ToLower(name[strings.LastIndex(name, "_")+1:]))
	case protoreflect.Message:
		switch message := held.Interface().(type) {
		case *structpb.Struct:
			return message.AsMap()
		case *durationpb.Duration:
			return message.AsDuration().Milliseconds()
		}
		return convert(held)
	default:
		return held
	}
}

// lift moves the members of an inner object into the outer one, and reports whether it was there.
func lift(fields object, name string) bool {
	inner, ok := take(fields, name).(object)
	maps.Copy(fields, inner)
	return ok
}

// reshape mends the messages whose structure differs from that of the JSON.
func reshape(message protoreflect.Name, fields object) object {
	switch message {
	case "ReadResourceResponse":
		fields["contents"] = take(fields, "resource")
	case "CompletionResponse":
		completion := object{}
		for _, name := range []string{"values", "total", "hasMore"} {
			if value := take(fields, name); value != nil {
				completion[name] = value
			}
		}
		fields["completion"] = completion
	case "ResourceContents":
		if fields["text"] == nil && fields["blob"] == nil {
			fields["text"] = ""
		}
	case "EmbeddedResource":
		fields["resource"] = take(fields, "contents")
	case "Content":
		return block(fields)
	case "PromptMessage", "SamplingMessage":
		return object{"role": fields["role"], "content": block(fields)}
	case "InputRequest":
		return question(fields)
	case "ElicitRequest":
		return elicitation(fields)
	case "PrimitiveSchemaDefinition":
		return formField(fields)
	}
	return fields
}

func block(alternatives object) object {
	for _, kind := range [][2]string{{"text", "text"}, {"image", "image"}, {"audio", "audio"},
		{"embeddedResource", "resource"}, {"resourceLink", "resource_link"}} {
		if content, ok := alternatives[kind[0]].(object); ok {
			content["type"] = kind[1]
			return content
		}
	}
	return object{}
}

func question(alternatives object) object {
	for _, kind := range [][2]string{{"elicitRequest", "elicitation/create"},
		{"samplingCreateMessage", "sampling/createMessage"}, {"listRootsRequest", "roots/list"}} {
		if params := alternatives[kind[0]]; params != nil {
			return object{"method": kind[1], "params": params}
		}
	}
	return object{}
}

func elicitation(fields object) object {
	if page, ok := fields["urlMode"].(object); ok {
		return object{"mode": "url", "message": fields["message"], "url": page["url"]}
	}
	form := object{"type": "object", "properties": fields["requestedSchema"]}
	if names := fields["requiredFields"]; names != nil {
		form["required"] = names
	}
	return object{"mode": "form", "message": fields["message"], "requestedSchema": form}
}

func formField(fields object) object {
	switch {
	case lift(fields, "stringSchema"):
		fields["type"] = "string"
	case lift(fields, "booleanSchema"):
		fields["type"] = "boolean"
	case lift(fields, "numberSchema"):
		fields["type"] = "number"
		if lift(fields, "doubleRange"); lift(fields, "integerRange") {
			fields["type"] = "integer"
		}
	case lift(fields, "enumSchema"):
		return choice(fields)
	}
	return fields
}

func choice(fields object) object {
	values, _ := take(fields, "enum").([]any)
	titles, _ := take(fields, "enumNames").([]any)
	several := lift(fields, "multiSelect")
	options := object{"type": "string", "enum": values}
	if len(titles) == len(values) {
		titled := make([]object, len(values))
		for i := range titled {
			titled[i] = object{"const": values[i], "title": titles[i]}
		}
		if options = (object{"type": "string", "oneOf": titled}); several {
			options = object{"anyOf": titled}
		}
	}
	if several {
		fields["type"], fields["items"] = "array", options
	} else {
		lift(fields, "singleSelect")
		maps.Copy(fields, options)
	}
	return fields
}
