package issuer

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

// A form that is taken has one value for each name, the one that net/url finds.
func FuzzReadForm(f *testing.F) {
	for _, seed := range []string{"a=b+c&&d=%26&e=", "a=1&%61=2", "a=%"} {
		f.Add(seed)
	}
	i := newIssuer(limits.Values{})
	f.Fuzz(func(t *testing.T, query string) {
		form, refused := i.readForm(nil, &http.Request{URL: &url.URL{RawQuery: query}})
		if refused != nil {
			return
		}
		want, err := url.ParseQuery(strings.ReplaceAll(query, ";", "%3B"))
		for name, values := range want {
			if form[name] != strings.Join(values, "") {
				t.Fatalf("%q is %q, want %q", name, form[name], values)
			}
		}
		if err != nil || len(form) > len(want) {
			t.Fatalf("got %q, want %q (%v)", form, want, err)
		}
	})
}

// A redirect URI that is taken differs from the registered one in its port alone.
func FuzzRedirect(f *testing.F) {
	for _, seed := range []string{"http://127.0.0.1:81/callback", "http://127.0.0.1:81@a.test/callback",
		"http://127.0.0.1/callback/.."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, asked string) {
		uri, registered := builtIn[0].redirect(asked)
		if rest, found := strings.CutPrefix(uri, "http://127.0.0.1"); registered &&
			(!found || strings.TrimLeft(rest, ":0123456789") != "/callback") {
			t.Fatalf("would redirect to %q", uri)
		}
	})
}
