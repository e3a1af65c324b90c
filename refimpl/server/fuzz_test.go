package server

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A batch that is taken has the elements that a full parser finds, each read as it would be alone.
func FuzzParse(f *testing.F) {
	f.Add([]byte(
		` [{"jsonrpc":"2.0","id":1,"method":"a","params":{"_meta":{"progressToken":[]}}} , 2,{"jsonrpc":"2.0","method":"b"}]`))
	f.Add([]byte(`[]`))
	srv := New(Options{})
	f.Fuzz(func(t *testing.T, data []byte) {
		frame := srv.Parse(data)
		var elements []jsontext.Value
		if frame.Err() != nil || json.Unmarshal(data, &elements) != nil {
			return
		}
		if len(frame.batch) != len(elements) {
			t.Fatalf("found %d elements", len(frame.batch))
		}
		for i, element := range elements {
			if got, want := frame.batch[i], srv.parseMessage(element); got.message.Method != want.message.Method ||
				got.HasRequest() != want.HasRequest() {
				t.Fatalf("element %d is %+v", i, got.message)
			}
		}
	})
}

// Front matter that is taken is JSON with the skill's name and its description.
func FuzzReadFrontmatter(f *testing.F) {
	f.Add([]byte("---\nname: a\ndescription: &b |\n  c\nmetadata: {d: *b, e: [2026-01-02, .5]}\n---\nf"))
	f.Fuzz(func(t *testing.T, manifest []byte) {
		frontmatter, description, err := readFrontmatter("a", manifest)
		var fields map[string]any
		if err == nil && (json.Unmarshal(frontmatter, &fields) != nil || fields["name"] != "a" ||
			fields["description"] != description) {
			t.Fatalf("got %s", frontmatter)
		}
	})
}
