package schema

import (
	"errors"
	"math"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/go-json-experiment/json/jsontext"
)

// decode reads JSON as the library wants it. Unlike json.Unmarshal it keeps a 64-bit integer exact.
func decode(raw jsontext.Value) (any, error) {
	var decoded exactValue
	err := json.Unmarshal(raw, &decoded)
	if wrapped, ok := errors.AsType[*json.SemanticError](err); ok {
		err = wrapped.Err
	}
	return decoded.value, err
}

// exactValue lets decodeValue use the decoders that json.Unmarshal pools.
type exactValue struct{ value any }

func (e *exactValue) UnmarshalJSONFrom(decoder *jsontext.Decoder) (err error) {
	e.value, err = decodeValue(decoder)
	return err
}

func decodeValue(decoder *jsontext.Decoder) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return decodeObject(decoder)
	case '[':
		return decodeArray(decoder)
	case '"':
		return token.String(), nil
	case '0':
		return decodeNumber(token.String())
	case 't', 'f':
		return token.Bool(), nil
	default:
		return nil, nil
	}
}

func decodeObject(decoder *jsontext.Decoder) (any, error) {
	object := map[string]any{}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		name := token.String()
		if object[name], err = decodeValue(decoder); err != nil {
			return nil, err
		}
	}
}

func decodeArray(decoder *jsontext.Decoder) (any, error) {
	array := []any{}
	for decoder.PeekKind() != ']' {
		item, err := decodeValue(decoder)
		if err != nil {
			return nil, err
		}
		array = append(array, item)
	}
	_, err := decoder.ReadToken()
	return array, err
}

// decodeNumber gives equal numbers one form. Arbitrary precision would let 1e999999999 take all memory.
func decodeNumber(text string) (any, error) {
	if integer, err := strconv.ParseInt(text, 10, 64); err == nil {
		return integer, nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, errors.New("a number is out of range")
	}
	if number == math.Trunc(number) && math.Abs(number) < math.MaxInt64 {
		return int64(number), nil
	}
	return number, nil
}
