package uritemplate_test

import (
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	rfc6570 "github.com/yosida95/uritemplate/v3"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/uritemplate"
)

// Any template can be matched against any URI, and gives only its own variables, as text.
func FuzzMatch(f *testing.F) {
	f.Add("a://{b}/{+c}{?d,e*}", "a://1/2/3?d=%C3%A9&e=4&e=5")
	f.Add("{/a*}{.b:2}{;c}{#d}", "/1/2.34;c#%ff")
	f.Add("{a", "")
	f.Fuzz(func(t *testing.T, text, uri string) {
		template, err := uritemplate.Parse(text, limits.Values{})
		if err != nil {
			return
		}
		values, _ := template.Match(uri)
		for name, value := range values {
			if !slices.Contains(rfc6570.MustNew(text).Varnames(), name) || !utf8.ValidString(value) ||
				len(value) > len(uri) {
				t.Fatalf("got %q for %q", value, name)
			}
		}
	})
}

// Matching undoes an expansion.
func FuzzMatchExpanded(f *testing.F) {
	f.Add("a/b é", "d&e=%41,")
	template, err := uritemplate.Parse("a://b/{first}/c{?second}", limits.Values{})
	if err != nil {
		f.Fatal(err)
	}
	escape := func(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }
	f.Fuzz(func(t *testing.T, first, second string) {
		uri := "a://b/" + escape(first) + "/c?second=" + escape(second)
		matches := utf8.ValidString(first) && utf8.ValidString(second) &&
			len(uri) <= limits.Values{}.Int(limits.URITemplateMaxURIBytes)
		if values, ok := template.Match(uri); ok != matches ||
			ok && (values["first"] != first || values["second"] != second) {
			t.Fatalf("%s gave %q", uri, values)
		}
	})
}
