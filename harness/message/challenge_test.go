package message

import (
	"maps"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/net/http/httpguts"
)

// A quoted value comes back as it was written, whatever the other challenges quote, and no text is a Bearer challenge
// without that word.
func FuzzChallenge(f *testing.F) {
	f.Add("a b", `a", Bearer scope="b`)
	f.Add(`\"`, `Negotiate YQ==, Basic scope=a`)
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	f.Fuzz(func(t *testing.T, scope, other string) {
		if got := bearerIn([]string{other}); got != nil && !strings.Contains(strings.ToLower(other), "bearer") {
			t.Fatalf("found %q", got)
		}
		if !httpguts.ValidHeaderFieldValue(scope + other) {
			return
		}
		lines := []string{`Basic realm="` + quote(other) + `"`,
			`Bearer realm="` + quote(other) + `", Scope="` + quote(scope) + `", DPoP scope=other`}
		if got := bearerIn(lines); !maps.Equal(got, map[string]string{"realm": other, "scope": scope}) {
			t.Fatalf("%q gave %q", lines, got)
		}
	})
}

func TestChallengeFindsTheBearerParameters(t *testing.T) {
	for line, want := range map[string]map[string]string{
		`Bearer`:                                           {},
		`Basic realm="Bearer a=b"`:                         nil,
		`bearer Scope = "a b", error=x`:                    {"scope": "a b", "error": "x"},
		`Bearer realm="a \"b\", c"`:                        {"realm": `a "b", c`},
		`Bearer resource_metadata=https://a/b?c`:           {"resource_metadata": "https://a/b?c"},
		`Negotiate YQ==, Bearer scope="a", DPoP scope="b"`: {"scope": "a"},
	} {
		NewWithT(t).Expect(bearerIn([]string{line})).To(Equal(want), line)
	}
}

func bearerIn(lines []string) map[string]string {
	return Reply{Header: http.Header{"Www-Authenticate": lines}}.ChallengeOf("Bearer")
}
