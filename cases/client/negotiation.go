package client

import (
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var negotiationCases = []harness.Case{
	{
		ID:    "negotiation/offered-version",
		Title: "The client works with a server that takes the version that it has offered",
		Clause: &clause{Level: must, Text: "In initialize, a client offers a version that it supports.",
			Where: "basic/lifecycle#version-negotiation"},
		Fix:   "offer only a version that the client takes in the answer",
		Needs: needs{Until: legacy, Once: true},
		Run: func(t *harness.T) {
			s, offered := t.Driver().Unconnected(), message.Revision("")
			s.On("initialize", func(in *inbound) {
				if offered = message.Revision(in.Params.Get("protocolVersion").Text()); offered.Known() && !offered.Modern() {
					s.SetRevision(offered)
				}
				s.Serve(in)
			})
			t.Sent("an answer to initialize with the version that the client offered")
			outcome := connectAndCall(s, object{"revision": nil})
			if offered != s.Revision() {
				t.Skip("the client offered %s, which is no revision with a handshake that the harness knows", quote(string(offered)))
			}
			t.Expect(outcome).To(BeDelivered(), "it had offered %s", offered)
		},
	},
	{
		ID:    "negotiation/server-capabilities",
		Title: "Of a server that has only tools, the client asks for nothing else by itself",
		Clause: &clause{Level: must, Text: "Each side uses only the capabilities that were negotiated.",
			Where: "basic/lifecycle#operation", Since: message.V20250618},
		Fix:   "look at the server's capabilities before listing prompts or resources, or setting a log level",
		Needs: connecting(needs{Until: legacy, Once: true, Client: oneCallOnWire}),
		Run: func(t *harness.T) {
			s := t.Driver().Unconnected()
			s.Capabilities = object{"tools": object{}}
			t.Sent("an answer to initialize that declares only tools")
			given(t, connectAndCall(s, nil))
			s.Idle(t.Quiet())
			var methods []string
			for _, in := range where(s.Seen(), (*inbound).IsRequest) {
				methods = append(methods, in.Method)
			}
			each(t, slices.Compact(slices.Sorted(slices.Values(methods))), func(method string) {
				feature, _, _ := strings.Cut(method, "/")
				t.Expect(feature).NotTo(BeElementOf("prompts", "resources", "logging", "completion", "tasks"), "the client sent %s", quote(method))
			})
			t.Observe("only requests about tools")
		},
	},
	{
		ID:    "negotiation/extension-lacking",
		Title: "With a server that lacks its extension, the client keeps to the core protocol or refuses",
		Clause: &clause{Level: must, Where: "basic/versioning#extension-negotiation",
			Text: "Where only one side has an extension, that side falls back on the core protocol or gives an error."},
		Fix:   "look at the server's capabilities.extensions before using one",
		Needs: needs{Since: modern, Transports: common.OnJSON, Client: features("tasks")},
		Run: func(t *harness.T) {
			s := t.Driver().Unconnected()
			t.Sent("a server that does not declare the Tasks extension, to a client that has it")
			outcome := connectAndCall(s, object{"tasks": true})
			each(t, s.Seen(), func(in *inbound) {
				uses := strings.HasPrefix(in.Method, "tasks/") || in.Params.Get("notifications", "taskIds").Exists()
				t.Expect(uses).To(BeFalse(), "the client used the extension, in %s", in.Describe())
			})
			t.Expect(outcome).To(Or(BeDelivered(), HaveFailed()))
		},
	},
}
