package typed

import (
	"testing"

	"github.com/go-json-experiment/json"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

var rpcNames = []string{"CallTool", "Complete", "GetPrompt", "ReadResource", "ListTools", "ListPrompts",
	"ListResources", "ListResourceTemplates"}

func pickRPC(index uint8) RPC {
	rpc, _ := Lookup(rpcNames[int(index)%len(rpcNames)])
	return rpc
}

// A request that is taken is one that the library takes and that JSON can hold, and is taken again once rewritten.
func FuzzUnmarshal(f *testing.F) {
	for index, seed := range []string{
		`{"request":{"name":"a","arguments":{"b":[1,null,{"c":true}]}},"common":{"inputResponses":{"d":{"elicitResult":{"content":{"e":"f"}}}}}}`,
		`{"promptReference":{"name":"a"},"argument":{"name":"b","value":"c"},"context":{"arguments":{"d":"e"}}}`,
		`{"name":"a","common":{"requestState":"b","inputResponses":{"c":{"samplingCreateMessageResult":{"message":{"text":{"text":"d"}}}}}}}`,
	} {
		request := pickRPC(uint8(index)).Request
		if err := protojson.Unmarshal([]byte(seed), request); err != nil {
			f.Fatal(err)
		}
		data, _ := proto.Marshal(request) // It has just been parsed.
		f.Add(uint8(index), data)
	}
	f.Fuzz(func(t *testing.T, index uint8, data []byte) {
		request := pickRPC(index).Request
		if Unmarshal(data, request, limits.Values{}) != nil {
			return
		}
		if _, err := protojson.Marshal(request); err != nil {
			t.Fatalf("JSON cannot hold %v: %v", request, err)
		}
		rewritten, _ := proto.Marshal(request) // The decoder has checked its strings.
		again := pickRPC(index).Request
		if err := Unmarshal(rewritten, again, limits.Values{}); err != nil || !proto.Equal(request, again) {
			t.Fatalf("%v became %v (%v)", request, again, err)
		}
		if params, _, err := Params(request); err == nil {
			if _, err := json.Marshal(params); err != nil {
				t.Fatalf("the params %v: %v", params, err)
			}
		}
	})
}

// A result that is taken can be sent, and arrives as it left.
func FuzzFill(f *testing.F) {
	f.Add(uint8(0),
		`{"content":[{"type":"text","text":"a","annotations":{"audience":["user"]}},{"type":"image","data":"YQ==","mimeType":"b"}],"structuredContent":{"c":[1]}}`)
	f.Add(uint8(0),
		`{"resultType":"input_required","inputRequests":{"a":{"method":"elicitation/create","params":{"message":"b","requestedSchema":{"type":"object","properties":{"c":{"type":"string","enum":["d"]}}}}}}}`)
	f.Add(uint8(1), `{"completion":{"values":["a"],"total":1,"hasMore":false}}`)
	f.Add(uint8(3), `{"contents":[{"uri":"a","blob":"YQ=="}],"ttlMs":1,"cacheScope":"private"}`)
	f.Fuzz(func(t *testing.T, index uint8, text string) {
		response := pickRPC(index).Response
		if result, err := DecodeResult([]byte(text)); err != nil || Fill(response, result) != nil {
			return
		}
		arrived := pickRPC(index).Response
		data, err := proto.Marshal(response)
		if err != nil || proto.Unmarshal(data, arrived) != nil || !proto.Equal(response, arrived) {
			t.Fatalf("%v became %v (%v)", response, arrived, err)
		}
	})
}
