package gateway

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// with returns an object with the value at that path. What is no object on the way is replaced by one.
func with(object, value jsontext.Value, path ...string) jsontext.Value {
	if len(path) == 0 {
		return value
	}
	var members map[string]jsontext.Value
	if json.Unmarshal(object, &members) != nil || members == nil {
		members = map[string]jsontext.Value{}
	}
	members[path[0]] = with(members[path[0]], value, path[1:]...)
	encoded, _ := json.Marshal(members, json.Deterministic(true)) // Each value has been read as JSON.
	return encoded
}

// notify drops a notification for a client that has left, whose transport reports that by itself.
func notify(send func([]byte) error, method string, params jsontext.Value) {
	if message, err := protocol.EncodeRequest("", method, params); err == nil {
		_ = send(message)
	}
}
