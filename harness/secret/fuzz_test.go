package secret

import (
	"net/url"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A secret is masked as it stands, in JSON and in a URL, whatever surrounds it. A short one must be a word of its own.
func FuzzHide(f *testing.F) {
	f.Add("a/b+c=\"é", "Bearer ", "…")
	f.Add("a b\\c%41", "https://user:", "@host")
	f.Add("00\xc3=", "e", "")
	f.Add("a&b<c\x00", "", "")
	f.Fuzz(func(t *testing.T, value, before, after string) {
		if len(value) < minLength || strings.Contains(value, "*") || protocolWord().MatchString(before+value+after) {
			return
		}
		if len(value) < minInWord {
			before, after = before+" ", " "+after
		}
		var secrets Set
		secrets.Add(value)
		spellings := []string{value, url.QueryEscape(value), url.PathEscape(value)}
		for _, asGo := range []bool{false, true} {
			if quoted, err := json.Marshal(value, jsontext.EscapeForHTML(asGo), jsontext.EscapeForJS(asGo)); err == nil {
				spellings = append(spellings, string(quoted[1:len(quoted)-1]))
			}
		}
		for _, spelling := range spellings {
			if hidden := secrets.Hide(before + spelling + after); strings.Contains(hidden, spelling) {
				t.Fatalf("%q is still in %q", spelling, hidden)
			}
		}
	})
}

func TestASecretIsMaskedInJSONThatIsAllASCII(t *testing.T) {
	var secrets Set
	secrets.Add("pä/ss😀")
	if hidden := secrets.Hide(`p\u00e4/ss\ud83d\ude00 p\u00e4\/ss\ud83d\ude00`); hidden != "*** ***" {
		t.Fatalf("got %s", hidden)
	}
}
