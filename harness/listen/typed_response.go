package listen

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/mcp-conform/mcp-conform/internal/mcppb"
)

// typedRefusal is a JSON-RPC error as the trailers of the typed service hold it.
type typedRefusal struct {
	status string
	fields []hpack.HeaderField
}

// encodeTyped returns a response as a message or as a refusal. It fails on whatever the service cannot express.
func encodeTyped(path string, text []byte) ([]byte, *typedRefusal, error) {
	var response struct {
		Result object `json:"result"`
		Error  object `json:"error"`
	}
	if err := json.Unmarshal(text, &response); err != nil {
		return nil, nil, err
	}
	if response.Error != nil {
		return nil, refusalOf(response.Error), nil
	}
	if response.Result == nil {
		return nil, nil, errors.New("it is no response")
	}
	procedure := mcppb.TypedRPC(path)
	if procedure == nil {
		return nil, nil, errors.New("the service has no such procedure")
	}
	result := response.Result
	nest(result, "common", "_meta", "resultType", "inputRequests", "requestState")
	maps.Copy(result, take[object](result, "completion"))
	message := mcppb.New(procedure.Output())
	text, err := json.Marshal(toMessage(procedure.Output(), result))
	if err = cmp.Or(err, protojson.Unmarshal(text, message)); err != nil {
		return nil, nil, err
	}
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(message)
	return encoded, nil, err
}

func refusalOf(failure object) *typedRefusal {
	const maxMessageBytes, maxErrorBytes = 1024, 4096
	code, _ := failure["code"].(float64)
	message, _ := failure["message"].(string)
	refusal := &typedRefusal{"13", []hpack.HeaderField{{Name: "mcp-error-code", Value: strconv.Itoa(int(code))},
		{Name: "grpc-message", Value: url.PathEscape(message[:min(len(message), maxMessageBytes)])}}}
	if code == -32601 {
		refusal.status = "12"
	} else if slices.Contains([]float64{-32700, -32600, -32602, -32020, -32021, -32022}, code) {
		refusal.status = "3"
	}
	whole, _ := json.Marshal(object{"jsonrpc": "2.0", "id": nil, "error": failure}) // It has been parsed.
	if encoded := base64.StdEncoding.EncodeToString(whole); len(encoded) <= maxErrorBytes {
		refusal.fields = append(refusal.fields, hpack.HeaderField{Name: "mcp-error-bin", Value: encoded})
	}
	return refusal
}

// fieldNames gives the field for each member of MCP that is not called the same.
var fieldNames = map[string]string{"_meta": "metadata", "ttlMs": "ttl", "contents": "resource", "resource": "contents",
	"total": "totalMatches", "stopSequences": "stopSequence"}

// toMessage gives an object the shape of protojson. What does not fit is left as it is, for protojson to refuse.
func toMessage(message protoreflect.MessageDescriptor, o object) object {
	shaped := object{}
	for name, value := range untag(message.Name(), o) {
		name = cmp.Or(fieldNames[name], name)
		field := message.Fields().ByJSONName(name)
		items, isList := value.([]any)
		entries, isMap := value.(object)
		switch {
		case field == nil:
		case field.IsList() && isList:
			for i, item := range items {
				items[i] = toValue(field, item)
			}
		case field.IsMap() && isMap:
			for key, entry := range entries {
				entries[key] = toValue(field.MapValue(), entry)
			}
		default:
			value = toValue(field, value)
		}
		shaped[name] = value
	}
	return shaped
}

func toValue(field protoreflect.FieldDescriptor, value any) any {
	switch value := value.(type) {
	case string:
		if field.Kind() == protoreflect.BytesKind {
			return []byte(value) // The field holds the base64 text itself.
		}
		if enum := field.Enum(); enum != nil {
			first := string(enum.Values().Get(0).Name())
			word := strings.NewReplacer("-", "_", "Server", "_Server").Replace(value)
			return first[:strings.LastIndex(first, "_")+1] + strings.ToUpper(word)
		}
	case float64:
		if field.Name() == "ttl" {
			return fmt.Sprintf("%.3fs", value/1000)
		}
	case object:
		if message := field.Message(); message != nil && message.Name() != "Struct" {
			return toMessage(message, value)
		}
	}
	return value
}

// untag turns the tagged objects of MCP into alternatives, which are fields in protobuf.
func untag(name protoreflect.Name, o object) object {
	switch name {
	case "Content":
		kind := take[string](o, "type")
		return object{cmp.Or(map[string]string{"resource": "embeddedResource",
			"resource_link": "resourceLink"}[kind], kind): o}
	case "PromptMessage", "SamplingMessage":
		block := take[object](o, "content")
		maps.Copy(o, untag("Content", block))
	case "InputRequest":
		fields := map[string]string{"sampling/createMessage": "samplingCreateMessage", "roots/list": "listRootsRequest",
			"elicitation/create": "elicitRequest"}
		return object{fields[take[string](o, "method")]: take[object](o, "params")}
	case "ElicitRequest":
		if take[string](o, "mode") == "url" {
			o["urlMode"] = object{"url": take[string](o, "url")}
		} else if schema := take[object](o, "requestedSchema"); schema != nil {
			o["requestedSchema"], o["requiredFields"] = take[object](schema, "properties"), take[[]any](schema, "required")
		}
	case "PrimitiveSchemaDefinition":
		return untagSchema(o)
	}
	return o
}

func untagSchema(o object) object {
	switch kind := take[string](o, "type"); {
	case kind == "array" && o["items"] != nil:
		items := take[object](o, "items")
		delete(items, "type")
		maps.Copy(o, items)
		rename(o, "enum", "enumList")
		rename(o, "default", "defaultItems")
		nest(o, "multiSelect", "defaultItems", "minItems", "maxItems")
		return object{"enumSchema": o}
	case o["enum"] != nil:
		rename(o, "enum", "enumList")
		rename(o, "default", "defaultItem")
		nest(o, "singleSelect", "defaultItem")
		return object{"enumSchema": o}
	case kind == "integer":
		rename(o, "default", "defaultInteger")
		nest(o, "integerRange", "minimum", "maximum")
		return object{"numberSchema": o}
	case kind == "number":
		rename(o, "default", "defaultNumber")
		nest(o, "doubleRange", "minimum", "maximum")
		return object{"numberSchema": o}
	case kind == "string":
		rename(o, "default", "defaultValue")
		return object{"stringSchema": o}
	default:
		return object{kind + "Schema": o}
	}
}

func rename(o object, from, to string) {
	if value, present := o[from]; present {
		delete(o, from)
		o[to] = value
	}
}

// nest moves members into an object of their own.
func nest(o object, under string, names ...string) {
	inner := object{}
	for _, name := range names {
		if value, present := o[name]; present {
			inner[name] = value
			delete(o, name)
		}
	}
	o[under] = inner
}
