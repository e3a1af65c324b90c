package typed

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
)

const maxExactInteger = 1 << 53

// DecodeResult reads a result, and refuses one with an integer that a double would change.
func DecodeResult(raw jsontext.Value) (map[string]any, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw))
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		if token.Kind() != '0' || strings.ContainsAny(token.String(), ".eE") {
			continue
		}
		if integer, err := strconv.ParseInt(token.String(), 10, 64); err != nil || integer > maxExactInteger ||
			integer < -maxExactInteger {
			return nil, errors.New("an integer is beyond 2^53")
		}
	}
	var result object
	err := json.Unmarshal(raw, &result)
	return result, err
}

// Fill moves a result into a response message. It fails rather than drop a member that the message cannot hold.
func Fill(response proto.Message, result map[string]any) error {
	return fill(response.ProtoReflect(), result)
}

// fill gives each member to the field of the same name, once reshape has dealt with the differences.
func fill(message protoreflect.Message, members object) error {
	descriptor := message.Descriptor()
	for name, value := range reshape(descriptor, members) {
		field := descriptor.Fields().ByJSONName(name)
		if name == "_meta" {
			field = descriptor.Fields().ByName("metadata")
		}
		if field == nil {
			return fmt.Errorf("%s has no field for %.64q", descriptor.Name(), name)
		}
		if err := setField(message, field, value); err != nil {
			return err
		}
	}
	return nil
}

func setField(message protoreflect.Message, field protoreflect.FieldDescriptor, value any) error {
	items, isArray := value.([]any)
	entries, isObject := value.(object)
	switch {
	case field.IsList() && isArray:
		list := message.Mutable(field).List()
		for _, item := range items {
			converted, err := convert(field, list.NewElement(), item)
			if err != nil {
				return err
			}
			list.Append(converted)
		}
	case field.IsMap() && isObject:
		target := message.Mutable(field).Map()
		for key, entry := range entries {
			converted, err := convert(field.MapValue(), target.NewValue(), entry)
			if err != nil {
				return err
			}
			target.Set(protoreflect.ValueOfString(key).MapKey(), converted)
		}
	case field.IsList(), field.IsMap():
		return cannotHold(field)
	default:
		converted, err := convert(field, message.NewField(field), value)
		if err != nil {
			return err
		}
		message.Set(field, converted)
	}
	return nil
}

func cannotHold(field protoreflect.FieldDescriptor) error {
	return fmt.Errorf("%s cannot hold its value", field.FullName())
}

// convert returns value in the type of empty, which is a new value for field.
func convert(field protoreflect.FieldDescriptor, empty protoreflect.Value, value any) (protoreflect.Value, error) {
	var converted any
	switch value := value.(type) {
	case object:
		switch {
		case field.Message() == nil:
		case field.Message().FullName() == structName:
			free, err := structpb.NewStruct(value)
			return protoreflect.ValueOfMessage(free.ProtoReflect()), err
		default:
			return empty, fill(empty.Message(), value)
		}
	case bool:
		if field.Kind() == protoreflect.BoolKind {
			converted = value
		}
	case string:
		converted = convertText(field, value)
	case float64:
		converted = convertNumber(field, value)
	}
	if converted == nil {
		return empty, cannotHold(field)
	}
	return protoreflect.ValueOf(converted), nil
}

func convertText(field protoreflect.FieldDescriptor, text string) any {
	switch field.Kind() {
	case protoreflect.StringKind:
		return text
	case protoreflect.BytesKind:
		return []byte(text)
	case protoreflect.EnumKind:
		// CACHE_SCOPE_PUBLIC of CacheScope is "public"; the words of a name are joined in several ways in JSON.
		want := squash(string(field.Enum().Name()) + text)
		for i, values := 0, field.Enum().Values(); i < values.Len(); i++ {
			if squash(string(values.Get(i).Name())) == want {
				return values.Get(i).Number()
			}
		}
	}
	return nil
}

var separators = strings.NewReplacer("_", "", "-", "")

func squash(name string) string { return strings.ToLower(separators.Replace(name)) }

func convertNumber(field protoreflect.FieldDescriptor, number float64) any {
	within := func(low, high float64) bool { return number == math.Trunc(number) && low <= number && number <= high }
	switch kind := field.Kind(); {
	case kind == protoreflect.DoubleKind:
		return number
	case kind == protoreflect.FloatKind:
		return float32(number)
	case kind == protoreflect.Int32Kind && within(math.MinInt32, math.MaxInt32):
		return int32(number)
	case kind == protoreflect.Uint32Kind && within(0, math.MaxUint32):
		return uint32(number)
	case kind == protoreflect.Int64Kind && within(-maxExactInteger, maxExactInteger):
		return int64(number)
	case kind == protoreflect.Uint64Kind && within(0, maxExactInteger):
		return uint64(number)
	case field.Name() == "ttl" && within(0, math.MaxInt64/1e6):
		return durationpb.New(time.Duration(number) * time.Millisecond).ProtoReflect()
	}
	return nil
}
