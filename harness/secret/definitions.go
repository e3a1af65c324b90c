package secret

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// HideGiven is for a text that must stay whole and be the same on every machine. It masks what the target was given,
// and a login in a URL, but no ordinary word and nothing that merely has the form of a credential.
func (s *Set) HideGiven(text string) string {
	found := s.findGiven(text)
	for _, at := range userInURL.FindAllStringSubmatchIndex(text, -1) {
		found = append(found, span{at[2], at[3], anywhere})
	}
	return mask(text, found, len(text))
}

// HideGivenIn is HideGiven for each text of a JSON value, the names of its members too.
func (s *Set) HideGivenIn(document jsontext.Value) jsontext.Value {
	if s.HideGiven(string(document)) == string(document) && !bytes.Contains(document, []byte(`\/`)) {
		return document
	}
	var out bytes.Buffer
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	decoder, encoder := jsontext.NewDecoder(bytes.NewBuffer(document), lenient...), jsontext.NewEncoder(&out, lenient...)
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return out.Bytes()
		}
		if token.Kind() == '"' {
			token = jsontext.String(s.HideGiven(token.String()))
		}
		_ = encoder.WriteToken(token) // It takes what the decoder has taken.
	}
}
