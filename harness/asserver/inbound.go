package asserver

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Inbound is one message from a client, or an HTTP request that holds none, with the ways to answer it.
type Inbound struct {
	message.Message
	// Verb, Path and Header are those of the HTTP request; empty on other transports.
	Verb, Path string
	Header     http.Header
	Link       *Link

	server *ScriptedServer
	// answered is set once the server may have responded, after which the id is no longer in use.
	answered bool
}

func (in *Inbound) key() string {
	if in.Whole.Exists() {
		return in.Method
	}
	return in.Verb
}

// Describe names the message for a report.
func (in *Inbound) Describe() string {
	return message.Excerpt(cmp.Or(in.key(), "a response"), message.Short)
}

// Response returns the text of a response with this result. A modern result that has no resultType gets "complete".
func (in *Inbound) Response(result message.Object) string {
	if tell := in.server.config.Responding; tell != nil && in.Method == "tools/call" {
		tell(result)
	}
	if in.server.revision.Modern() {
		result = message.With(message.Object{"resultType": "complete"}, result)
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, in.ID.Raw, message.Encode(result))
}

// Reply answers with a result.
func (in *Inbound) Reply(result message.Object) { in.Finish(wire.Text(in.Response(result))) }

// Refuse answers with a JSON-RPC error. Call Head first for an HTTP status other than 200.
func (in *Inbound) Refuse(code int, text string, data message.Object) {
	failure := message.Object{"code": code, "message": text}
	if data != nil {
		failure["data"] = data
	}
	in.Finish(wire.Text(message.Encode(message.Object{"jsonrpc": "2.0", "id": in.ID, "error": failure})))
}

// Notify sends a notification on the way that the response will take.
func (in *Inbound) Notify(method string, params message.Object) {
	in.Send(wire.Text(message.Encode(message.Object{"jsonrpc": "2.0", "method": method,
		"params": message.With(params, nil)})))
}

// Question is a request from a legacy server to the client.
type Question struct {
	// Answers holds the client's responses so far.
	Answers []message.Message
	method  string
}

// Ask sends a request on the way that the response will take. The id is JSON text.
func (in *Inbound) Ask(id, method string, params message.Object) *Question {
	question := &Question{method: method}
	in.server.questions[message.IDKey(id)] = question
	if token := (message.JSON{Raw: []byte(message.Encode(params))}).Get("_meta", "progressToken"); token.Exists() {
		in.server.conversation.GiveToken(token)
	}
	in.Send(wire.Text(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%s,"params":%s}`, id, message.Encode(method),
		message.Encode(message.With(params, nil)))))
	return question
}

// Head sets the status and the content type of an HTTP response, with further fields as pairs of name and value.
func (in *Inbound) Head(status int, contentType string, fields ...string) {
	header := headerOf(fields)
	if contentType != "" {
		header["Content-Type"] = append([]string{contentType}, header["Content-Type"]...)
	}
	if in.server.Provoke(); in.Verb != "" {
		in.server.log(verdict.Sent, message.DescribeHead(status, header))
	}
	in.Link.Channel.Head(status, header)
}

// Send sends one message, after which more may follow. On HTTP it is an event of a stream.
func (in *Inbound) Send(payload wire.Payload) { in.Link.Channel.Send(in.sending(payload)) }

// Finish sends the last message for this request.
func (in *Inbound) Finish(payload wire.Payload) { in.Link.Channel.Finish(in.sending(payload)) }

// Raw sends bytes with none of the transport's framing. On HTTP, unless Head came first, they belong to an event stream.
func (in *Inbound) Raw(payload wire.Payload) { in.Link.Channel.Raw(in.sending(payload)) }

// End ends an HTTP response in good order.
func (in *Inbound) End() {
	in.answered = true
	in.Link.Channel.End()
}

// Drop breaks the connection. On stdio the server exits.
func (in *Inbound) Drop() {
	in.answered = true
	in.server.Provoke()
	in.server.log(verdict.Note, "the server dropped the connection")
	in.Link.Channel.Drop()
}

// Process returns the stdio server that got the message.
func (in *Inbound) Process() *listen.Process {
	in.server.Provoke()
	return in.Link.Channel.(*listen.Process)
}

// Abandoned reports whether the client has closed the connection on which the response would come.
func (in *Inbound) Abandoned() bool { return !in.Link.Closed.IsZero() }

func (in *Inbound) sending(payload wire.Payload) wire.Payload {
	s := in.server
	s.Provoke()
	in.answered, s.sentBytes = true, s.sentBytes+max(payload.Size, 0)
	s.log(verdict.Sent, message.DescribePayload(payload.Label, payload.Text))
	if s.config.Sending != nil {
		s.config.Sending(payload)
	}
	return payload
}

// headerOf takes pairs of name and value.
func headerOf(fields []string) http.Header {
	header := http.Header{}
	for i := 0; i+1 < len(fields); i += 2 {
		header.Add(fields[i], fields[i+1])
	}
	return header
}
