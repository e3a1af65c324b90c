package asserver

import (
	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire/h2"
)

// RewriteOpening changes what the server writes first on each later connection of WebSocket or gRPC.
func (s *ScriptedServer) RewriteOpening(rewrite func(opening string) string) {
	s.Provoke()
	s.listener.Opening.Rewrite(rewrite)
}

// WebSocket returns the connection that carried the message.
func (in *Inbound) WebSocket() *listen.WebSocket { return in.Link.Channel.(*listen.WebSocket) }

// Call returns the gRPC call that carried the message.
func (in *Inbound) Call() *listen.Call { return in.Link.Channel.(*listen.Call) }

// Frames sends HTTP/2 frames as they are, on the connection of a gRPC call.
func (in *Inbound) Frames(frames ...h2.Frame) {
	s := in.server
	s.Provoke()
	in.answered = true
	for _, frame := range frames {
		s.sentBytes += int64(len(frame.Payload))
	}
	s.t.Log.Add(verdict.Sent, h2.Describe(frames))
	in.Call().Frames(frames...)
}
