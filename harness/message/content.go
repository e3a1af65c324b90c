package message

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// Reports get mailed to vendors, so of a message that may hold a user's content they show only the protocol's own part.
var (
	// structuralPath leads to an object or array whose member names are the protocol's.
	structuralPath = lazy.Regexp(
		`^(\[\]|result|params|error)?(\.(result|params|error|annotations|completion|values|` +
			`content|contents|messages|resource|resources|task|tasks|icons)|\[\])*$`)
	// The values at these paths are shown: any at the first, and at the second a number or a name such as text/plain.
	openPath = lazy.Regexp(
		`^(\[\]\.)?(jsonrpc|id|method|error\.message)$|^(params|error\.data|result\.contents\[\])\.uri$`)
	keywordPath = lazy.Regexp(`(^|\.)(type|mimeType|role|resultType|cacheScope|status|level|code|progress|total|` +
		`progressToken|requestId|size|ttl|ttlMs|pollInterval|pollIntervalMs|priority|audience\[\])$`)
	keywordValue = lazy.Regexp(`^(-?[\d.]{1,12}|"[a-z_]{1,20}"|"[a-z]+/[\w.+-]{1,60}(; ?charset=[\w-]+)?")$`)
	// listedPath is shown only in a finding about that very value.
	listedPath = lazy.Regexp(`^result\.resources\[\d+\]\.(uri|name)$`)
	arrayIndex = lazy.Regexp(`\[\d+\]`)

	// protocolNames are in lower case and have no underscores, so that a misspelling such as is_error is shown too.
	protocolNames = strings.Fields(`action annotations argument arguments audience blob cachescope code completion content
		contents context createdat cursor data description error hasmore icons id inputrequests inputresponses iserror
		jsonrpc lastmodified lastupdatedat level logger message messages meta method mimetype name nextcursor params
		pollinterval pollintervalms priority progress progresstoken reason ref requested requestid requeststate
		requiredcapabilities resource resources result resulttype role size sizes src stack status statusmessage
		structuredcontent supported task taskid tasks text theme title total ttl ttlms type uri value values`)
)

func isProtocolName(name string) bool {
	return len(name) <= 24 && slices.Contains(protocolNames, strings.ToLower(strings.ReplaceAll(name, "_", "")))
}

// Withheld stands for text that is not shown.
func Withheld(size int) string { return fmt.Sprintf("(%d bytes withheld)", size) }

// WithoutContent returns the start of a value at a path, with only the protocol's own names and values.
// It takes broken JSON as far as it goes.
func WithoutContent(raw []byte, path string, limit int) string {
	if listedPath().MatchString(path) {
		return Excerpt(raw, limit)
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw), lenient)
	var out strings.Builder
	if !outline(decoder, &out, arrayIndex().ReplaceAllString(path, "[]"), limit) {
		if out.Len() == 0 {
			return Withheld(len(raw))
		}
		return strings.TrimSuffix(Excerpt(out.String(), limit), "…") + "…"
	}
	return Excerpt(out.String(), limit)
}

// outline writes one value, and reports whether it got to its end.
func outline(decoder *jsontext.Decoder, out *strings.Builder, path string, limit int) bool {
	kind := decoder.PeekKind()
	if kind != '{' && kind != '[' || !structuralPath().MatchString(path) && path != "error.data" {
		value, err := decoder.ReadValue()
		if err == nil {
			out.WriteString(outlineLeaf(value, path, limit))
		}
		return err == nil
	}
	_, _ = decoder.ReadToken() // It has been peeked at.
	out.WriteString(kind.String())
	for separator := ""; decoder.PeekKind() != '}' && decoder.PeekKind() != ']'; separator = "," {
		inner := path + "[]"
		if out.WriteString(separator); kind == '{' {
			token, err := decoder.ReadToken()
			if err != nil {
				return false
			}
			name := token.String()
			if !isProtocolName(name) {
				name = Withheld(len(name))
			}
			out.WriteString(`"` + name + `":`)
			inner = strings.TrimPrefix(path+"."+name, ".")
		}
		if out.Len() > limit || !outline(decoder, out, inner, limit) {
			return false
		}
	}
	end, err := decoder.ReadToken()
	if err == nil {
		out.WriteString(end.Kind().String())
	}
	return err == nil
}

func outlineLeaf(value jsontext.Value, path string, limit int) string {
	switch kind := value.Kind(); {
	case kind == 't' || kind == 'f' || kind == 'n' || len(value) == 2 && kind != '0':
	case kind != '{' && kind != '[' && openPath().MatchString(path) && !bytes.HasPrefix(value, []byte(`"data:`)):
	case keywordPath().MatchString(path) && keywordValue().Match(value):
	case kind == '"':
		return `"` + Withheld(len(value)-2) + `"`
	case kind == '0':
		return "(a number)"
	default:
		return fmt.Sprintf("%c%s%c", value[0], Withheld(len(value)-2), value[len(value)-1])
	}
	return Excerpt(value, limit)
}
