package server

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// paramsOf describes the params of one method. No value names anything that a server has, so nothing real runs.
type paramsOf struct {
	method, capability string
	since, until       message.Revision
	// valid has the right types. Each of its members is in turn given the wrong ones.
	valid object
	// required is set if a request with no members at all must be refused.
	required bool
}

var methodParams = []paramsOf{
	{method: "tools/list", capability: "tools", valid: object{"cursor": ""}},
	{method: "tools/call", capability: "tools", required: true, valid: object{"name": absentName, "arguments": object{}}},
	{method: "prompts/list", capability: "prompts", valid: object{"cursor": ""}},
	{method: "prompts/get", capability: "prompts", required: true,
		valid: object{"name": absentName, "arguments": object{}}},
	{method: "resources/list", capability: "resources", valid: object{"cursor": ""}},
	{method: "resources/templates/list", capability: "resources", valid: object{"cursor": ""}},
	{method: "resources/read", capability: "resources", required: true, valid: object{"uri": absentURI}},
	{method: "resources/subscribe", capability: "resources", until: legacy, required: true,
		valid: object{"uri": absentURI}},
	{method: "resources/unsubscribe", capability: "resources", until: legacy, required: true,
		valid: object{"uri": absentURI}},
	{method: "completion/complete", capability: "completions", required: true, valid: object{
		"ref": object{"type": "ref/prompt", "name": absentName}, "argument": object{"name": "a", "value": ""}}},
	{method: "logging/setLevel", capability: "logging", until: legacy, required: true, valid: object{"level": "error"}},
	{method: "subscriptions/listen", since: modern, required: true, valid: object{"notifications": object{}}},
	{method: "ping", until: legacy, valid: object{"_meta": object{}}},
}

const absentURI = asclient.AbsentURI

var wrongValues = []jsontext.Value{[]byte("42"), []byte("[null]"), []byte("null")}

func paramsCases() []harness.Case {
	all := []harness.Case{{
		ID:    "params/not-an-object",
		Title: "A request whose params are null or an array is answered",
		Fix:   "answer -32600 or -32602 with the request's id, or take null as no params",
		Needs: needs{Transports: common.OnJSON, Ignorable: true},
		Run: func(t *harness.T) {
			preferEach(t, BeAnswered(), withMember("params", "null", "[]"))
		},
	}, {
		ID:    "params/notifications",
		Title: "Notifications with malformed params do no harm",
		Fix:   "validate the params of a notification, and drop it if they are wrong",
		Needs: needs{Transports: common.OnJSON},
		Run: func(t *harness.T) {
			var inputs []input
			for _, method := range []string{"notifications/cancelled", "notifications/progress",
				"notifications/roots/list_changed"} {
				for _, params := range []string{"", "[]", `{"requestId":{},"progressToken":[],"progress":"x"}`,
					`{"requestId":"none","progressToken":"none","progress":1}`} {
					inputs = append(inputs, func(s *asclient.Session) *asclient.Request {
						return s.Notification(method, nil).Set("params", params)
					})
				}
			}
			tossInputs(t, anyReply, inputs)
		},
	}, {
		ID:    "params/lookalike-members",
		Title: "A member of params whose name only resembles a real one does not stand in for it",
		Fix:   fixLookalikes,
		Needs: needs{Transports: common.OnJSON, Ignorable: true},
		Run:   func(t *harness.T) { ignoresLookalikes(t, nameMember, uriMember, cursorMember, tokenMember) },
	}}
	for _, p := range methodParams {
		c := harness.Case{
			ID:    "params/" + strings.ToLower(strings.ReplaceAll(p.method, "/", "-")),
			Title: p.method + " with malformed params is answered",
			Fix:   "validate the params before using them, and answer -32602",
			Needs: needs{Transports: common.OnJSON, Since: p.since, Until: p.until, Ignorable: p.method != listenMethod},
			Run:   p.run,
		}
		if p.capability != "" {
			c.Needs.Capability = []string{p.capability}
		}
		all = append(all, c)
	}
	return all
}

func (p paramsOf) run(t *harness.T) {
	var inputs []input
	if p.required {
		inputs = append(inputs, func(s *asclient.Session) *asclient.Request { return s.Request(p.method, object{}) })
	}
	inputs = append(inputs, func(s *asclient.Session) *asclient.Request {
		return s.Request(p.method, nil).Set("params", "")
	})
	for _, member := range sortedNames(p.valid) {
		for _, wrong := range wrongValues {
			inputs = append(inputs, func(s *asclient.Session) *asclient.Request {
				return s.Request(p.method, message.With(p.valid, object{member: wrong}))
			})
		}
	}
	if p.method != "subscriptions/listen" {
		// Silence on these is the finding of params/not-an-object, whatever the method.
		eachInput(t, []string{"null", "[]"}, func(raw string) {
			s := t.Open()
			requireAlive(t, s.Toss(s.Request(p.method, nil).Set("params", raw)))
		})
		replies := preferEach(t, BeAnswered(), inputs)
		if !slices.ContainsFunc(replies, func(reply message.Reply) bool { return reply.Code() != MethodNotFound }) {
			t.Skip("the server does not have %s, and so reads none of its params", p.method)
		}
		return
	}
	// A lenient server opens the stream and rightly never answers, so here only damage counts.
	t.Instance().RequireRestart()
	eachInput(t, inputs, func(build input) {
		s := t.Open()
		r := build(s)
		r.Suspect = true
		x := s.Start(r)
		requireAlive(t, x.AwaitFor(t.Quiet()))
		x.Cancel()
	})
}
