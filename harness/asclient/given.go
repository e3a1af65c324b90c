package asclient

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/secret"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Withhold keeps a value from a real result out of the reports, before it is sent back as an argument.
func (s *Server) Withhold(value message.JSON) {
	s.t.Secrets().AddValue(scalarText(value))
	l := &s.discovery.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	l.withheld = append(l.withheld, value)
}

func scalarText(value message.JSON) string {
	if value.Type() == "string" {
		return value.Text()
	}
	return value.Canonical()
}

// Given returns all that the user has given as arguments or values.
func (a Allowance) Given() (documents []message.JSON) {
	for name, value := range a.Values {
		documents = append(documents, message.JSON{Raw: []byte(message.Encode(message.Object{name: value}))})
	}
	return append(documents, slices.Concat(slices.Collect(maps.Values(a.Arguments))...)...)
}

// shown returns a request as reports may have it: a call of an allowed tool has a mask for each value that the harness
// has not made up, however short or plain that is.
func (s *Server) shown(r *Request) *Request {
	name, _ := r.Params["name"].(string)
	if r.Method != "tools/call" || !s.mayCall(name) || r.Params["arguments"] == nil {
		return r
	}
	l := &s.discovery.ledger
	l.mu.Lock()
	hidden := append(s.Allowance().Given(), l.withheld...)
	l.mu.Unlock()
	var values []string
	for _, document := range hidden {
		rewriteScalars(document.Raw, func(text string) string {
			values = append(values, text)
			return text
		})
	}
	if values = slices.DeleteFunc(values, func(text string) bool { return text == "" }); len(values) == 0 {
		return r
	}
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	masked := *r
	masked.Params = message.With(r.Params, message.Object{"arguments": rewriteScalars(
		[]byte(message.Encode(r.Params["arguments"])), func(text string) string { return maskStart(text, values) })})
	masked.Header = slices.Clone(r.Header)
	for i, field := range masked.Header {
		if strings.HasPrefix(strings.ToLower(field.Name), "mcp-param-") {
			masked.Header[i].Value = secret.Mask
		}
	}
	return &masked
}

// describeShown is describeSent with those masks.
func (s *Server) describeShown(r *Request, m wire.Message) string {
	if shown := s.shown(r); shown != r {
		return describeSent(shown, shown.wireMessage())
	}
	return describeSent(r, m)
}

// maskStart leaves what the harness has put after a value.
func maskStart(text string, values []string) string {
	for _, value := range values {
		if rest, found := strings.CutPrefix(text, value); found {
			return secret.Mask + rest
		}
	}
	return text
}

// rewriteScalars passes each string and number through a function. One that it changes becomes a string.
func rewriteScalars(document []byte, rewrite func(text string) string) message.JSON {
	var out bytes.Buffer
	options := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	decoder, encoder := jsontext.NewDecoder(bytes.NewReader(document), options...), jsontext.NewEncoder(&out, options...)
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return message.JSON{Raw: bytes.TrimSpace(out.Bytes())}
		}
		container, length := decoder.StackIndex(decoder.StackDepth())
		if kind := token.Kind(); kind == '0' || kind == '"' && (container != '{' || length%2 == 0) {
			if text := rewrite(token.String()); text != token.String() {
				token = jsontext.String(text)
			}
		}
		_ = encoder.WriteToken(token) // It has just been read, in the same place.
	}
}
