package harness

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Reports get mailed to vendors, so of a message that may hold a user's content they show only the protocol's own part.
var (
	// describingMethods have results that describe the server, and not what it holds.
	describingMethods = strings.Fields(`initialize server/discover ping tools/list prompts/list resources/templates/list
		skills/list skills/get logging/setLevel subscriptions/listen`)
	contentMembers = []string{"content", "contents", "messages", "structuredContent"}

	// structuralPath leads to an object or array whose member names are the protocol's.
	structuralPath = regexp.MustCompile(`^(\[\]|result|params|error)?(\.(result|params|error|annotations|completion|values|` +
		`content|contents|messages|resource|resources|task|tasks|icons)|\[\])*$`)
	// The values at these paths are shown: any at the first, and at the second a number or a name such as text/plain.
	openPath    = regexp.MustCompile(`^(\[\]\.)?(jsonrpc|id|method|error\.message)$|^(params|error\.data|result\.contents\[\])\.uri$`)
	keywordPath = regexp.MustCompile(`(^|\.)(type|mimeType|role|resultType|cacheScope|status|level|code|progress|total|` +
		`progressToken|requestId|size|ttl|ttlMs|pollInterval|pollIntervalMs|priority|audience\[\])$`)
	keywordValue = regexp.MustCompile(`^(-?[\d.]{1,12}|"[a-z_]{1,20}"|"[a-z]+/[\w.+-]{1,60}(; ?charset=[\w-]+)?")$`)
	// listedPath is shown only in a finding about that very value.
	listedPath   = regexp.MustCompile(`^result\.resources\[\d+\]\.(uri|name)$`)
	protocolName = regexp.MustCompile(`^[A-Za-z_]{1,24}$`)
	arrayIndex   = regexp.MustCompile(`\[\d+\]`)
)

// asksForContent reports whether the answer to a request may hold what a real resource, prompt or tool gives.
func (t *T) asksForContent(r *Request) bool {
	name, _ := r.Params["name"].(string)
	uri, _ := r.Params["uri"].(string)
	switch r.Method {
	case "tools/call":
		// Any other tool that a case calls is a fixture or does not exist.
		return slices.Contains(t.Called(), name) && !isMarkedFixture(name)
	case "prompts/get":
		return !isMarkedFixture(name)
	case "resources/read", "resources/directory/read":
		return !isFixtureURI(uri)
	case "resources/list", "completion/complete", "tasks/list", "tasks/get", "tasks/result", "tasks/cancel":
		return t.mayHoldContent()
	}
	return false
}

// mayHoldContent reports whether a message that answers no known request may hold a user's content.
func (t *T) mayHoldContent() bool {
	return t.bench.Role == ServerRole && (t.askedForContent.Load() || !t.bench.testServer.Load())
}

// holdsContent takes x as nil for a message that belongs to no exchange.
func (s *Session) holdsContent(x *Exchange, m Message) bool {
	switch {
	case x == nil || !m.IsResponse():
		return s.t.mayHoldContent()
	case x.private:
		return true
	case x.method == "tools/call" || x.method == "prompts/get" || x.method == "resources/read":
		return false
	}
	// A case may have sent other bytes than its method says, or the server may have mixed its answers up.
	return s.t.mayHoldContent() && (!slices.Contains(describingMethods, x.method) && m.Result.Exists() ||
		slices.ContainsFunc(m.Result.Names(), func(name string) bool { return slices.Contains(contentMembers, name) }))
}

// noiseText shows what is no JSON-RPC message. After a request for content it may be that content, badly framed.
func (s *Session) noiseText(x *Exchange, data []byte, limit int) string {
	if len(data) > 0 && (x == nil && s.t.askedForContent.Load() || x != nil && x.private) {
		return withoutContent(data, "", limit)
	}
	return excerpt(data, limit)
}

// rememberContent lets the content of a result be masked where the server's log repeats it.
func (s *Session) rememberContent(m Message) {
	for _, member := range contentMembers {
		if content := m.Result.Get(member); content.Exists() && !m.Result.Get("isError").True() {
			s.t.bench.secrets.AddContent(content.Raw)
		}
	}
}

// withheld stands for text that is not shown.
func withheld(size int) string { return fmt.Sprintf("(%d bytes withheld)", size) }

// withoutContent returns the start of a value at a path, with only the protocol's own names and values.
// It takes broken JSON as far as it goes.
func withoutContent(raw []byte, path string, limit int) string {
	if listedPath.MatchString(path) {
		return excerpt(raw, limit)
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw), lenient)
	var out strings.Builder
	if !outline(decoder, &out, arrayIndex.ReplaceAllString(path, "[]"), limit) {
		if out.Len() == 0 {
			return withheld(len(raw))
		}
		return strings.TrimSuffix(excerpt(out.String(), limit), "…") + "…"
	}
	return excerpt(out.String(), limit)
}

// outline writes one value, and reports whether it got to its end.
func outline(decoder *jsontext.Decoder, out *strings.Builder, path string, limit int) bool {
	kind := decoder.PeekKind()
	if kind != '{' && kind != '[' || !structuralPath.MatchString(path) && path != "error.data" {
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
			if !protocolName.MatchString(name) {
				name = withheld(len(name))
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
	case kind != '{' && kind != '[' && openPath.MatchString(path) && !bytes.HasPrefix(value, []byte(`"data:`)):
	case keywordPath.MatchString(path) && keywordValue.Match(value):
	case kind == '"':
		return `"` + withheld(len(value)-2) + `"`
	case kind == '0':
		return "(a number)"
	default:
		return fmt.Sprintf("%c%s%c", value[0], withheld(len(value)-2), value[len(value)-1])
	}
	return excerpt(value, limit)
}
