package server

import (
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

const longestKeptMeta = 1 << 10

// metaReader decodes the _meta of messages. It keeps the last one, since a client sends the same with each request.
type metaReader struct{ last atomic.Pointer[decodedMeta] }

type decodedMeta struct {
	text string
	meta protocol.RequestMeta
}

// read returns members that other requests may share.
func (m *metaReader) read(message protocol.Message) (protocol.RequestMeta, error) {
	if message.Meta == nil {
		return protocol.RequestMeta{}, nil
	}
	if last := m.last.Load(); last != nil && last.text == string(message.Meta) {
		return last.meta, nil
	}
	var params struct {
		Meta protocol.RequestMeta `json:"_meta"`
	}
	// Decoding all the params gives an error the whole path to its member.
	err := json.Unmarshal(message.Params, &params, alreadyChecked)
	if err == nil && len(message.Meta) <= longestKeptMeta && params.Meta.ProgressToken == "" {
		m.last.Store(&decodedMeta{string(message.Meta), params.Meta})
	}
	return params.Meta, err
}
