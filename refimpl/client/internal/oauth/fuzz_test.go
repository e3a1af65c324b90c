package oauth

import (
	"net/http"
	"strings"
	"testing"

	"golang.org/x/net/http/httpguts"
)

// A quoted value comes back as it was written, whatever the other challenges quote, and no text is a Bearer challenge
// without that word.
func FuzzParseChallenge(f *testing.F) {
	f.Add("https://a.test/b?c=d,e", `a", Bearer resource_metadata="b`)
	f.Add(`\"`, `Negotiate YQ==, Basic scope=a`)
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	f.Fuzz(func(t *testing.T, address, other string) {
		parse := func(line string) Challenge { return ParseChallenge(http.Header{"Www-Authenticate": {line}}, false) }
		if got := parse(other); !strings.Contains(strings.ToLower(other), "bearer") &&
			(got.MetadataURL != "" || len(got.Scopes) > 0 || got.StepUp) {
			t.Fatalf("found %+v", got)
		}
		if !httpguts.ValidHeaderFieldValue(address + other) {
			return
		}
		line := `Basic realm="` + quote(other) + `", Bearer realm="` + quote(other) + `", resource_metadata="` +
			quote(address) + `", DPoP resource_metadata=other`
		if got := parse(line); got.MetadataURL != address || len(got.Scopes) > 0 || got.StepUp {
			t.Fatalf("%s gave %+v", line, got)
		}
	})
}
