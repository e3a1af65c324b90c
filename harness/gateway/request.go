package gateway

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Request is a message that has reached the upstream, with the ways to answer it in its own revision.
type Request struct {
	*asserver.Inbound
	Revision message.Revision

	upstream *Upstream
	// session is nil outside a legacy session.
	session             *session
	answered, cancelled bool
}

// Note returns the argument by which a case tells its calls apart.
func (r *Request) Note() string { return r.Params.Get("arguments", "note").Text() }

// Response returns the text of a response with this result, to which it adds what the revision requires.
func (r *Request) Response(result object) string {
	if r.Revision.Modern() {
		required := object{"resultType": "complete"}
		if strings.HasSuffix(r.Method, "/list") || slices.Contains([]string{"server/discover", "resources/read"}, r.Method) {
			required["ttlMs"], required["cacheScope"] = 0, "private"
		}
		result = message.With(required, result)
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, r.ID.Raw, message.Encode(result))
}

// Finish sends the last message for the request.
func (r *Request) Finish(payload wire.Payload) {
	r.answered = true
	r.Inbound.Finish(payload)
}

// Answered reports whether the upstream has sent its last message for the request.
func (r *Request) Answered() bool { return r.answered }

// Reply answers with a result.
func (r *Request) Reply(result object) { r.Finish(wire.Text(r.Response(result))) }

// Fail answers with a JSON-RPC error.
func (r *Request) Fail(failure object) {
	r.Finish(wire.Text(message.Encode(object{"jsonrpc": "2.0", "id": r.ID, "error": failure})))
}

// Cancelled reports whether the upstream can tell that nobody waits for the answer. In a legacy session on HTTP a
// closed connection does not say that.
func (r *Request) Cancelled() bool {
	return r.cancelled || r.session != nil && r.session.ended || isOver(r.Link) && (r.Link.Shared || r.Revision.Modern())
}

// ClientCapabilities returns those that the gateway has declared for this request.
func (r *Request) ClientCapabilities() message.JSON {
	if r.session != nil && !r.Revision.Modern() {
		return r.session.capabilities
	}
	return r.Params.Get("_meta", message.MetaCapabilities)
}

// Question is what the upstream has asked of the client. Answer or Refusal is set once that has come back.
type Question struct {
	Answer, Refusal message.JSON
	// Request is the one to answer in the end: in the modern era, the retry that brought the answer.
	Request *Request
}

// Settled reports whether anything has come back.
func (q *Question) Settled() bool { return q.Answer.Exists() || q.Refusal.Exists() }

// Ask asks the client in the way of the request's era.
func (r *Request) Ask(method string, params object) *Question {
	u := r.upstream
	u.count++
	key, question := fmt.Sprintf("question-%d", u.count), &Question{Request: r}
	if u.questions[key] = question; r.Revision.Modern() {
		r.Reply(object{"resultType": "input_required", "requestState": key,
			"inputRequests": object{key: object{"method": method, "params": params}}})
	} else {
		r.Send(wire.Text(message.Encode(object{"jsonrpc": "2.0", "id": key, "method": method, "params": params})))
	}
	return question
}

// resume reports whether the request is the retry that a question waits for.
func (u *Upstream) resume(r *Request) bool {
	key := r.Params.Get("requestState").Text()
	question := u.questions[key]
	if question != nil {
		question.Request, question.Answer = r, r.Params.Get("inputResponses", key)
	}
	return question != nil && question.Settled()
}
