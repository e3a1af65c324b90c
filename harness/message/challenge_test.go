package message

import (
	"maps"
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
		if got := parseChallenge([]string{other}); got != nil && !strings.Contains(strings.ToLower(other), "bearer") {
			t.Fatalf("found %q", got)
		}
		if !httpguts.ValidHeaderFieldValue(scope + other) {
			return
		}
		lines := []string{`Basic realm="` + quote(other) + `"`,
			`Bearer realm="` + quote(other) + `", Scope="` + quote(scope) + `", DPoP scope=other`}
		if got := parseChallenge(lines); !maps.Equal(got, map[string]string{"realm": other, "scope": scope}) {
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
		NewWithT(t).Expect(parseChallenge([]string{line})).To(Equal(want), line)
	}
}
