package typedwire

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/internal/mcppb"
)

// A reply is either refused or becomes a response with the request's id and a result that has a type.
func FuzzDecode(f *testing.F) {
	methods := mcppb.File_mcppb_typed_proto.Services().Get(0).Methods()
	for _, seed := range []string{
		`{"content":[{"text":{"text":"a"}},{"image":{"data":"WVE9PQ=="}}],"structuredContent":{"b":[1,null]}}`,
		`{"common":{"resultType":"RESULT_TYPE_INPUT_REQUIRED","inputRequests":{"a":{"elicitRequest":{"message":"b"}}}}}`,
	} {
		reply := dynamicpb.NewMessage(methods.ByName("CallTool").Output())
		if err := protojson.Unmarshal([]byte(seed), reply); err != nil {
			f.Fatal(err)
		}
		data, _ := proto.MarshalOptions{Deterministic: true}.Marshal(reply) // It has just been parsed.
		f.Add(uint8(methods.ByName("CallTool").Index()), data)
	}
	f.Fuzz(func(t *testing.T, index uint8, data []byte) {
		text, err := newCall(wire.Message{}, methods.Get(int(index)%methods.Len()), jsontext.Value("7")).Decode(data)
		var got response
		if err == nil && (json.Unmarshal(text, &got, jsontext.AllowInvalidUTF8(true)) != nil || string(got.ID) != "7" ||
			got.Result["resultType"] == nil) {
			t.Fatalf("got %s", text)
		}
	})
}
