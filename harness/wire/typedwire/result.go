package typedwire

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
)

type object = map[string]any

// renamed gives the MCP member for the fields that are not called the same.
var renamed = map[string]string{
	"metadata": "_meta", "ttl": "ttlMs", "resource": "contents", "contents": "resource", "totalMatches": "total",
	"stopSequence": "stopSequences", "defaultValue": "default", "defaultNumber": "default", "defaultInteger": "default",
	"defaultItem": "default", "defaultItems": "default", "enumList": "enum", "requiredFields": "required",
}

// required lists the members that MCP needs even when they are empty, which protobuf cannot tell from absent.
var required = map[protoreflect.Name][]string{
	"ListToolsResponse": {"tools"}, "ListPromptsResponse": {"prompts"}, "ListResourcesResponse": {"resources"},
	"ListResourceTemplatesResponse": {"resourceTemplates"}, "ReadResourceResponse": {"resource"},
	"GetPromptResponse": {"messages"},
	"CallToolResponse":  {"content"}, "CompletionResponse": {"values"}, "TextContent": {"text"},
	"ElicitRequest":                {"message"},
	"SamplingCreateMessageRequest": {"messages", "maxTokens"},
}

var enumWords = map[string]string{"date_time": "date-time", "this_server": "thisServer", "all_servers": "allServers"}

// result gives a response message the shape of MCP's result.
func result(message protoreflect.Message) object {
	whole := fromMessage(message)
	common, _ := take(whole, "common").(object)
	if message.Descriptor().Name() == "CompletionResponse" {
		whole = object{"completion": whole}
	}
	if common["resultType"] == "input_required" {
		clear(whole)
	}
	whole["resultType"] = "complete"
	maps.Copy(whole, common)
	requests, _ := whole["inputRequests"].(object)
	for _, request := range requests {
		if params, ok := request.(object)["params"].(object); ok {
			delete(params, "id")
		}
	}
	return whole
}

func take(from object, name string) any {
	value := from[name]
	delete(from, name)
	return value
}

// hoist moves the members of an inner object up, and reports whether it was there.
func hoist(outer object, name string) bool {
	inner, ok := take(outer, name).(object)
	maps.Copy(outer, inner)
	return ok
}

func fromMessage(message protoreflect.Message) object {
	fields, name, plain := message.Descriptor().Fields(), message.Descriptor().Name(), object{}
	for i := range fields.Len() {
		field := fields.Get(i)
		if member := field.JSONName(); message.Has(field) || slices.Contains(required[name], member) {
			if other, ok := renamed[member]; ok {
				member = other
			}
			plain[member] = fromField(field, message.Get(field))
		}
	}
	return reshape(name, plain)
}

func fromField(field protoreflect.FieldDescriptor, value protoreflect.Value) any {
	switch {
	case field.IsList():
		items := make([]any, value.List().Len())
		for i := range items {
			items[i] = fromValue(field, value.List().Get(i))
		}
		return items
	case field.IsMap():
		entries := object{}
		for key, entry := range value.Map().Range {
			entries[key.String()] = fromValue(field.MapValue(), entry)
		}
		return entries
	}
	return fromValue(field, value)
}

func fromValue(field protoreflect.FieldDescriptor, value protoreflect.Value) any {
	switch field.Kind() {
	case protoreflect.BytesKind:
		return string(value.Bytes())
	case protoreflect.EnumKind:
		return fromEnum(field.Enum(), value.Enum())
	case protoreflect.MessageKind:
		switch message := value.Message(); field.Message().FullName() {
		case "google.protobuf.Struct":
			text, _ := protojson.Marshal(message.Interface()) // A value that JSON cannot hold makes it null.
			return jsontext.Value(text)
		case "google.protobuf.Duration":
			parts := message.Descriptor().Fields()
			return message.Get(parts.ByName("seconds")).Int()*1e3 + message.Get(parts.ByName("nanos")).Int()/1e6
		default:
			return fromMessage(message)
		}
	default:
		return value.Interface()
	}
}

func fromEnum(enum protoreflect.EnumDescriptor, number protoreflect.EnumNumber) string {
	named := enum.Values().ByNumber(number)
	if named == nil {
		return strconv.Itoa(int(number))
	}
	first := string(enum.Values().Get(0).Name())
	word := strings.ToLower(string(named.Name()[strings.LastIndex(first, "_")+1:]))
	if other, ok := enumWords[word]; ok {
		return other
	}
	return word
}

// reshape turns alternatives, which are fields in protobuf, into the tagged objects of MCP.
func reshape(name protoreflect.Name, o object) object {
	switch name {
	case "Content":
		return contentBlock(o)
	case "PromptMessage", "SamplingMessage":
		return object{"role": take(o, "role"), "content": contentBlock(o)}
	case "ResourceContents":
		if o["blob"] == nil && o["text"] == nil {
			o["text"] = ""
		}
	case "InputRequest":
		for field, method := range map[string]string{"samplingCreateMessage": "sampling/createMessage",
			"listRootsRequest": "roots/list", "elicitRequest": "elicitation/create"} {
			if o[field] != nil {
				return object{"method": method, "params": o[field]}
			}
		}
	case "ElicitRequest":
		return elicitation(o)
	case "PrimitiveSchemaDefinition":
		return primitiveSchema(o)
	}
	return o
}

func contentBlock(o object) object {
	if len(o) != 1 {
		return o
	}
	for field, kind := range map[string]string{"text": "text", "image": "image", "audio": "audio",
		"embeddedResource": "resource", "resourceLink": "resource_link"} {
		if block, ok := o[field].(object); ok {
			block["type"] = kind
			return block
		}
	}
	return o
}

func elicitation(o object) object {
	if hoist(o, "urlMode") {
		o["mode"] = "url"
		return o
	}
	properties, _ := o["requestedSchema"].(object)
	schema := object{"type": "object", "properties": properties}
	if names := take(o, "required"); names != nil {
		schema["required"] = names
	}
	o["mode"], o["requestedSchema"] = "form", schema
	return o
}

func primitiveSchema(o object) object {
	switch {
	case hoist(o, "stringSchema"):
		o["type"] = "string"
	case hoist(o, "booleanSchema"):
		o["type"] = "boolean"
	case hoist(o, "numberSchema"):
		if o["type"] = "number"; !hoist(o, "doubleRange") && hoist(o, "integerRange") {
			o["type"] = "integer"
		}
	case hoist(o, "enumSchema"):
		hoist(o, "singleSelect")
		if o["type"] = "string"; hoist(o, "multiSelect") {
			delete(o, "enumNames")
			o["type"], o["items"] = "array", object{"type": "string", "enum": take(o, "enum")}
		}
	}
	return o
}
