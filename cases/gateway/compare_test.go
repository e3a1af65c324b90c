package gateway

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

func changedPaths(sent, arrived string) (paths []string) {
	for _, c := range compare("it", jsontext.Value(sent), message.JSON{Raw: []byte(arrived)}, message.Message{}) {
		paths = append(paths, c.path)
	}
	return paths
}

var _ = DescribeTable("a comparison",
	func(sent, arrived string, paths ...string) { Expect(changedPaths(sent, arrived)).To(ConsistOf(paths)) },
	Entry("takes other spellings", `{"a":100,"b":"é","c":0.10,"d":0}`, `{"d":-0.0,"c":1e-1,"b":"\u00e9","a":1e2}`),
	Entry("takes additions", `{"a":[1,2]}`, `{"a":[0,1,2],"b":1}`),
	Entry("takes another name, but not of an argument", `{"name":"a","arguments":[{"name":"b"}]}`,
		`{"name":"x","arguments":[{"name":"y"}]}`, "arguments[0].name"),
	Entry("takes a longer description, but not a shorter", `{"description":"ab","title":"ab"}`,
		`{"description":"[up] ab","title":"a"}`, "title"),
	Entry("tells null from absent, and empty from null", `{"a":null,"b":[]}`, `{"b":null}`, "a", "b"),
	Entry("holds an integer to its last digit", `{"a":9007199254740993}`, `{"a":9007199254740992.0}`, "a"),
	Entry("makes one change of a lost block", `[{"type":"audio"},{"type":"text","text":"a"}]`,
		`[{"type":"text","text":"a"}]`, "[0] (audio)"),
	Entry("takes no URI that is none", `{"uri":"a://b","name":"c"}`, `{"uri":"undefined","name":""}`, "uri", "name"),
	Entry("sees another order", `[1,2]`, `[2,1]`, "[1]"),
)

func FuzzCompare(f *testing.F) {
	f.Add(`{"a":[1,{"type":"text"}],"n":9007199254740993}`)
	f.Add(`{"a":[0e999999999],"n":9007199254740992e0}`)
	f.Fuzz(func(t *testing.T, arrived string) {
		if !jsontext.Value(arrived).IsValid() {
			return
		}
		changedPaths(`{"a":[0,1,{"type":"text"}],"n":9007199254740993}`, arrived)
		if compact := jsontext.Value(arrived); len(arrived) < 100 && compact.Compact() == nil {
			if paths := changedPaths(arrived, string(compact)); len(paths) > 0 {
				t.Fatalf("%s differs from itself at %v", arrived, paths)
			}
		}
	})
}
