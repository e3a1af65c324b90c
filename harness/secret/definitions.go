package secret

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// commonWords is such as the password of a database in CI, which a description may hold by chance.
var commonWords = lazy.Regexp(`^[A-Za-z]{1,10}([-_][A-Za-z]{1,8})?$`)

// HideGiven is for a text that must stay whole and be the same on every machine. It masks only what the target was
// given, since a target could hide a message in whatever has the form of a credential.
func (s *Set) HideGiven(text string) string {
	found := slices.DeleteFunc(s.findGiven(text), func(at span) bool { return s.ambientWords[text[at.start:at.end]] })
	return mask(text, found, len(text))
}

// HideGivenIn is HideGiven for each text and number of a JSON value, the names of its members too.
func (s *Set) HideGivenIn(document jsontext.Value) jsontext.Value {
	if s.HideGiven(string(document)) == string(document) && !bytes.Contains(document, []byte(`\/`)) {
		return document
	}
	var out bytes.Buffer
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	decoder, encoder := jsontext.NewDecoder(bytes.NewBuffer(document), lenient...), jsontext.NewEncoder(&out, lenient...)
	// Two names that are masked alike would be taken for one member.
	maskedNames := map[string]int{}
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return out.Bytes()
		}
		if text := token.String(); token.Kind() == '"' || token.Kind() == '0' {
			hidden := s.HideGiven(text)
			if container, length := decoder.StackIndex(decoder.StackDepth()); hidden != text && container == '{' && length%2 == 1 {
				if maskedNames[hidden]++; maskedNames[hidden] > 1 {
					hidden += strconv.Itoa(maskedNames[hidden])
				}
			}
			if hidden != text {
				token = jsontext.String(hidden)
			}
		}
		_ = encoder.WriteToken(token) // It takes what the decoder has taken.
	}
}
