package message

import (
	"strings"
	"testing"
)

func TestOnlyTheProtocolsOwnPartOfContentIsShown(t *testing.T) {
	for text, want := range map[string]string{
		`{"id":1,"result":{"contents":[{"uri":"a://b","mimeType":7,"text":"diary"}]}}`: `{"id":1,"result":{"contents":` +
			`[{"uri":"a://b","mimeType":7,"text":"(5 bytes withheld)"}]}}`,
		`{"result":{"structuredContent":{"pay":90000},"isError":false,"total":"Diary"}}`: `{"result":{"structuredContent":` +
			`{(11 bytes withheld)},"isError":false,"total":"(5 bytes withheld)"}}`,
		`{"error":{"code":1,"message":"no","data":{"a@b":3}}}`: `{"error":{"code":1,"message":"no","data":` +
			`{"(3 bytes withheld)":(a number)}}}`,
		`{"result":{"content":[{"text":"cut off`: `{"result":{"content":[{"text":…`,
		`{"result":{"Alice":7,"is_error":true}}`: `{"result":{"(5 bytes withheld)":(a number),"is_error":true}}`,
		`my diary`:                               `(8 bytes withheld)`,
	} {
		if got := WithoutContent([]byte(text), "", Long); got != want {
			t.Errorf("%s\nis shown as\n%s", text, got)
		}
	}
}

// Whatever surrounds a text of content, it is not shown.
func FuzzWithoutContent(f *testing.F) {
	f.Add(`{"result":{"content":[{"text":`, `}]}}`)
	f.Add(`[{"params":{"data":[`, `]`)
	f.Fuzz(func(t *testing.T, before, after string) {
		const content = "My Private Diary"
		for _, open := range []string{"jsonrpc", "id", "method", "message", "uri", "Private", `\u`} {
			if strings.Contains(before+after, open) {
				return
			}
		}
		if got := WithoutContent([]byte(before+`"`+content+`"`+after), "", Long); strings.Contains(got, "Private") {
			t.Fatalf("got %s", got)
		}
	})
}
