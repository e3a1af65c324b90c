package server

import (
	"encoding/base64"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/internal/jsonspan"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

const maxSafeInteger = 1<<53 - 1

func headerMismatch(name, fault string) *protocol.Error {
	return protocol.Errorf(protocol.CodeHeaderMismatch, "Header mismatch: %s %s", name, fault)
}

func (r *Request) checkVersionHeader() *protocol.Error {
	const name = "Mcp-Protocol-Version"
	if r.exchange.Header == nil {
		return nil
	}
	value, err := r.readHeader(name, false)
	if requested := r.meta.ProtocolVersion; err == nil && requested != nil && value != string(*requested) {
		return headerMismatch(name, "differs from the body")
	}
	return err
}

func (r *Request) mirrored() bool { return r.exchange.Header != nil && r.version.Modern() }

func (r *Request) checkHeader(name, want string, encodable bool) *protocol.Error {
	if !r.mirrored() {
		return nil
	}
	value, err := r.readHeader(name, encodable)
	if err == nil && value != want {
		return headerMismatch(name, "differs from the body")
	}
	return err
}

// checkName requires the member that names the request's subject, and holds it against Mcp-Name.
func (r *Request) checkName(member string, value *string) error {
	if value == nil {
		return invalidParams("%s is missing", member)
	}
	if err := r.checkHeader("Mcp-Name", *value, true); err != nil {
		return err
	}
	return nil
}

func (r *Request) readHeader(name string, encodable bool) (string, *protocol.Error) {
	values := r.exchange.Header(name)
	if len(values) != 1 {
		return "", headerMismatch(name, "must be given once")
	}
	value := values[0]
	if strings.ContainsFunc(value, func(c rune) bool { return c > '~' || c < ' ' && c != '\t' }) {
		return "", headerMismatch(name, "holds a character that needs the Base64 form")
	}
	encoded, opens := strings.CutPrefix(value, "=?base64?")
	encoded, closes := strings.CutSuffix(encoded, "?=")
	if !encodable || !opens || !closes {
		return value, nil
	}
	decoded, err := base64.StdEncoding.Strict().DecodeString(encoded)
	if err != nil {
		return "", headerMismatch(name, "is not valid Base64")
	}
	return string(decoded), nil
}

// paramHeader ties a header to the argument at the end of a chain of property names.
type paramHeader struct {
	name string
	path []string
}

func (r *Request) checkParamHeaders(headers []paramHeader, arguments jsontext.Value) error {
	if !r.mirrored() {
		return nil
	}
	for _, header := range headers {
		argument := valueAt(arguments, header.path)
		absent := argument == nil || argument.Kind() == 'n'
		if absent && len(r.exchange.Header(header.name)) == 0 {
			continue
		}
		value, err := r.readHeader(header.name, true)
		if err != nil {
			return err
		}
		if absent || !sameValue(value, argument) {
			return headerMismatch(header.name, "differs from the body")
		}
	}
	return nil
}

func valueAt(value jsontext.Value, path []string) jsontext.Value {
	for _, name := range path {
		var members map[string]jsonspan.Span
		if json.Unmarshal(value, &members) != nil {
			return nil
		}
		value = members[name].In(value)
	}
	return value
}

var decimal = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?$`)

func sameValue(header string, argument jsontext.Value) bool {
	switch argument.Kind() {
	case '"':
		text, err := jsontext.AppendUnquote(nil, argument)
		return err == nil && string(text) == header
	case '0':
		inHeader, _ := strconv.ParseFloat(header, 64)
		inBody, _ := strconv.ParseFloat(string(argument), 64)
		return decimal.MatchString(header) && inHeader == inBody && math.Abs(inBody) <= maxSafeInteger
	default:
		return header == string(argument)
	}
}
