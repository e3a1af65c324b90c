package asserver

import (
	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire/h2"
)

// RewriteOpening changes what the server writes first on each later connection of WebSocket or HTTP/2.
func (s *ScriptedServer) RewriteOpening(rewrite func(opening string) string) {
	s.Provoke()
	s.listener.Opening.Rewrite(rewrite)
}

// WebSocket returns the connection that carried the message.
func (in *Inbound) WebSocket() *listen.WebSocket { return in.Link.Channel.(*listen.WebSocket) }

// Call returns the gRPC call that carried the message.
func (in *Inbound) Call() *listen.Call { return in.Link.Channel.(*listen.Call) }

// Stream returns the HTTP/2 stream that carried the message, or nil if none did.
func (in *Inbound) Stream() *listen.Stream {
	if channel, ok := in.Link.Channel.(listen.StreamChannel); ok {
		return channel.HTTP2Stream()
	}
	return nil
}

// Frames sends HTTP/2 frames as they are, on the connection of the message's stream.
func (in *Inbound) Frames(frames ...h2.Frame) {
	s := in.server
	s.Provoke()
	in.answered = true
	for _, frame := range frames {
		s.sentBytes += int64(len(frame.Payload))
	}
	s.t.Log.Add(verdict.Sent, h2.Describe(frames))
	in.Stream().Frames(frames...)
}
