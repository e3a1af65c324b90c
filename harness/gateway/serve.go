package gateway

import (
	"net/http"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// secondPage has characters that a gateway which builds its own cursors must keep.
const secondPage = "page 2/2+ü="

var serverInfo = object{"name": "mcp-conform-upstream", "version": "1"}

// receive takes every message from the scripted server.
func (u *Upstream) receive(in *asserver.Inbound) bool {
	r := &Request{Inbound: in, Revision: u.server.Revision(), upstream: u, session: u.sessionOf(in)}
	if in.IsModern() {
		r.Revision = message.V20260728
	} else if r.session != nil {
		r.Revision = r.session.revision
	}
	if u.reached = true; u.room.Take(min(len(in.Whole.Raw), message.Long)) && len(in.Whole.Raw) < largeMessage {
		u.seen = append(u.seen, r)
	}
	switch only := u.options.Revision; {
	case only != "" && in.IsRequest() && only.Modern() != in.IsModern():
		u.refuseEra(r)
	case u.serveSession(r):
	case !in.IsRequest():
		u.notice(r)
		u.server.Serve(in)
	case u.resume(r):
	case u.handlers[in.Method] != nil:
		u.handlers[in.Method](r)
	default:
		r.Serve()
	}
	return true
}

// largeMessage is the size from which a message is served, but not kept for Seen.
const largeMessage = 16 << 10

func (u *Upstream) refuseEra(r *Request) {
	if r.answered = true; r.IsModern() || r.Method == "initialize" {
		u.server.Serve(r.Inbound)
		return
	}
	r.Head(http.StatusBadRequest, "application/json")
	r.Fail(object{"code": message.InvalidParams, "message": "The request lacks its protocol version in _meta"})
}

// notice takes what is no request.
func (u *Upstream) notice(n *Request) {
	if n.Method == "notifications/cancelled" {
		for _, r := range slices.Concat(u.seen, u.listeners) {
			sameClient := r.session == n.session && (r.Link == n.Link || !r.Link.Shared)
			if sameClient && r.IsRequest() && message.SameID(r.ID, n.Params.Get("requestId")) {
				r.cancelled = true
			}
		}
	}
	if question := u.questions[n.ID.Text()]; question != nil && n.IsResponse() && !question.Settled() {
		question.Answer, question.Refusal = n.Result, n.Error
	}
}

// Serve answers as an ordinary server does.
func (r *Request) Serve() {
	u := r.upstream
	if i := slices.IndexFunc(Lists, func(l List) bool { return l.Method == r.Method }); i >= 0 {
		r.list(Lists[i])
		return
	}
	switch r.Method {
	case "initialize":
		u.initialize(r)
	case "server/discover":
		versions := message.Revisions()
		if u.options.Revision != "" {
			versions = []message.Revision{u.options.Revision}
		}
		r.Reply(object{"supportedVersions": versions, "capabilities": Capabilities(r.Revision), "instructions": Instructions,
			"_meta": object{message.MetaServerInfo: serverInfo}})
	case "subscriptions/listen":
		if u.listeners = slices.DeleteFunc(u.listeners, (*Request).Cancelled); len(u.listeners) < maxSessions {
			u.listeners = append(u.listeners, r)
		}
		r.Announce("notifications/subscriptions/acknowledged", object{"notifications": r.Params.Get("notifications")})
	case "resources/subscribe":
		if r.session != nil && r.Params.Get("uri").Text() == Plain.URI() {
			r.session.subscribed = true
		}
		r.Reply(object{})
	case "ping", "logging/setLevel", "resources/unsubscribe":
		r.Reply(object{})
	case "tools/call":
		u.lastCall = r
		r.Reply(TextResult(r.Note()))
	case "prompts/get":
		r.Reply(object{"messages": []object{{"role": "user", "content": object{"type": "text", "text": "a prompt"}}}})
	case "resources/read":
		r.Reply(object{"contents": []object{{"uri": r.Params.Get("uri"), "text": "a resource"}}})
	case "completion/complete":
		r.Reply(object{"completion": object{"values": []string{}}})
	default:
		if r.Revision.Modern() {
			r.Head(http.StatusNotFound, "application/json")
		}
		r.Fail(object{"code": message.MethodNotFound, "message": "Method not found"})
	}
}

// TextResult returns the result of a tool with one text.
func TextResult(text string) message.Object {
	return object{"content": []object{{"type": "text", "text": text}}}
}

func (r *Request) list(list List) {
	markers, result := []Marker{Plain, Defined, Meta, Unknown}, object{"nextCursor": secondPage}
	switch cursor := r.Params.Get("cursor"); {
	case cursor.Text() == secondPage:
		markers, result = []Marker{Later}, object{}
	case cursor.Text() != "":
		r.Fail(object{"code": message.InvalidParams, "message": "Unknown cursor"})
		return
	case list == Tools:
		markers = append(markers, r.upstream.added...)
	}
	var items []object
	for _, marker := range markers {
		items = append(items, list.Item(r.Revision, marker))
	}
	r.Reply(message.With(result, object{list.Member: items}))
}
