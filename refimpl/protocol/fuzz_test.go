package protocol_test

import (
	"bytes"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

func addMessages(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"a","params":{"b":["\\","\"["]}}`, `{"jsonrpc":"2.0","method":"a","params":null}`,
		`{"jsonrpc":"2.0","id":"\u0061","result":{}}`, `{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":"a"}}`,
		`{"id":1,"id":2}`, `[[{}]]`, `{"a":"`,
	} {
		f.Add([]byte(seed))
	}
}

// Parse error is for text that is not JSON alone, and a message that is taken survives being written and read.
func FuzzDecode(f *testing.F) {
	addMessages(f)
	f.Add([]byte(`{"jsonrpc":"2.0","method":"a","params": {"a":{"_meta":1}, "\u005fmeta" : {"b":2} } }`))
	f.Fuzz(func(t *testing.T, data []byte) {
		message, failure := protocol.Decode(data)
		if isJSON := jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true)); isJSON == (failure != nil &&
			failure.Code == protocol.CodeParseError) {
			t.Fatalf("JSON: %t, but got %v", isJSON, failure)
		}
		var params map[string]jsontext.Value
		if message.Params != nil && (json.Unmarshal(message.Params, &params) != nil || !bytes.Equal(message.Meta, params["_meta"])) {
			t.Fatalf("%s is not the _meta of %s", message.Meta, message.Params)
		}
		var written []byte
		var err error
		switch {
		case failure != nil:
			written = protocol.EncodeError(message.ID, failure)
		case message.Error != nil:
			written = protocol.EncodeError(message.ID, message.Error)
		case message.Result != nil:
			written, err = protocol.EncodeResult(message.ID, message.Result)
		default:
			written, err = protocol.EncodeRequest(message.ID, message.Method, message.Params)
		}
		again, refused := protocol.Decode(written)
		if err != nil || refused != nil || again.ID.Canonical() != message.ID.Canonical() ||
			failure == nil && again.Method != message.Method {
			t.Fatalf("%+v was written as %s (%v) and read as %+v (%v)", message, written, err, again, refused)
		}
	})
}

// On JSON, the depth is the one that a full parser finds.
func FuzzWithinDepth(f *testing.F) {
	addMessages(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		if !protocol.WithinDepth(data, len(data)) {
			t.Fatal("deeper than it is long")
		}
		if !jsontext.Value(data).IsValid() {
			return
		}
		depth, decoder := 0, jsontext.NewDecoder(bytes.NewReader(data))
		for _, err := decoder.ReadToken(); err == nil; _, err = decoder.ReadToken() {
			depth = max(depth, decoder.StackDepth())
		}
		if !protocol.WithinDepth(data, depth) || depth > 0 && protocol.WithinDepth(data, depth-1) {
			t.Fatalf("the depth is %d", depth)
		}
	})
}
