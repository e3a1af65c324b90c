package client

import (
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var lifecycleCases = []harness.Case{
	{
		ID:    "lifecycle/handshake",
		Title: "A session begins with initialize and notifications/initialized",
		Clause: &clause{Level: must,
			Text:  "The client opens with initialize, and once that has succeeded sends notifications/initialized.",
			Where: "basic/lifecycle#initialization"},
		Fix:   "send notifications/initialized after the answer to initialize",
		Needs: needs{Until: legacy, Client: oneCallInHost},
		Run: func(t *harness.T) {
			s := t.Client()
			t.Sent("an ordinary answer to initialize")
			s.Call()
			await(t, s, "tools/call", 1)
			// A client for both eras may probe with any modern request.
			first := common.FirstOf(where(s.Seen("initialize", "notifications/initialized", "tools/list", "tools/call"),
				func(in *inbound) bool { return in.Method == "initialize" || !in.IsModern() }))
			if first == nil {
				t.Block("the client sent only modern requests")
			}
			t.Expect(first).To(HaveMethod("initialize"), "%s came before initialize", first.Describe())
			t.Expect(awaitSeen(s, "notifications/initialized")).NotTo(BeEmpty(),
				"the client called a tool, and sent no notifications/initialized")
			t.Observe("initialize, then notifications/initialized")
		},
	},
	{
		ID:    "lifecycle/unknown-version",
		Title: "The client disconnects from a server that answers with a version it does not know",
		Clause: &clause{Level: should, Text: "A client that lacks the version in the server's answer disconnects.",
			Where: "basic/lifecycle#version-negotiation"},
		Fix:   "check protocolVersion in the answer to initialize against the client's own list",
		Needs: connecting(needs{Until: legacy, Once: true, Client: oneCall}),
		Run: func(t *harness.T) {
			s := t.Driver().Unconnected()
			s.On("initialize", func(in *inbound) {
				in.Reply(message.With(s.Result(in), object{"protocolVersion": "1999-01-01"}))
			})
			t.Sent("an answer to initialize with the version 1999-01-01")
			expectFailure(t, s.Connect(nil))
		},
	},
	{
		ID:    "lifecycle/initialize-not-cancelled",
		Title: "Giving up on connecting does not cancel initialize",
		Clause: &clause{Level: must, Text: "A client never cancels its initialize request.",
			Where: "basic/utilities/cancellation#behavior-requirements"},
		Fix:   "close the transport instead of sending notifications/cancelled",
		Needs: needs{Until: legacy, Once: true, Client: features("cancel")},
		Run: func(t *harness.T) {
			s := t.Driver().Unconnected()
			s.On("initialize", func(*inbound) {})
			connect := s.StartConnect(nil)
			initialize := await(t, s, "initialize", 1)
			t.Sent("no answer to initialize, until the application gave up")
			connect.Cancel()
			connect.AwaitFor(5 * t.Quiet())
			t.Expect(cancellationsWithin(s, t.Quiet(), initialize)).To(BeEmpty(),
				"the client sent notifications/cancelled for initialize")
			t.Observe("no cancellation was sent")
		},
	},
	{
		ID:    "lifecycle/ping",
		Title: "A ping from the server gets an empty result under its id",
		Clause: &clause{Level: must, Text: "The receiver of a ping promptly answers with an empty result.",
			Where: "basic/utilities/ping#behavior-requirements"},
		Fix:   "answer ping, also while a request of the client's own is under way, and keep the id's type",
		Needs: needs{Until: legacy, Client: oneCallInHost},
		Run: func(t *harness.T) {
			s := t.Client()
			_, in := hold(t, s, nil)
			// The last id is one that the client is using itself, which is no clash: each side has its own.
			each(t, slices.Compact([]string{`"ping-1"`, `"0"`, `0`, string(in.ID.Raw)}), func(id string) {
				t.Sent("a ping with the id %s", id)
				answer := answerTo(s, in.Ask(id, "ping", nil))
				t.Expect(answer.Result.Type()).To(Equal("object"), "%s", describeAnswer(answer))
			})
			s.Serve(in)
			t.Observe("an empty result")
		},
	},
	{
		ID:    "lifecycle/unknown-method",
		Title: "A request for a method that the client lacks gets Method Not Found",
		Clause: &clause{Level: must, Text: "A request is always answered; for an unknown method with -32601.",
			Where: "https://www.jsonrpc.org/specification#error_object"},
		Fix:   "answer with error -32601",
		Needs: needs{Until: legacy, Client: oneCallInHost},
		Run: func(t *harness.T) {
			s := t.Client()
			_, in := hold(t, s, nil)
			t.Sent("a request for mcp-conform/no-such-thing")
			answer := answerTo(s, in.Ask(`"q"`, "mcp-conform/no-such-thing", nil))
			s.Serve(in)
			t.Expect(answer.Error.Type()).NotTo(Equal("absent"), "%s", describeAnswer(answer))
			t.Prefer(answer.Error.Get("code").Int()).To(Equal(MethodNotFound),
				"%s; any error ends the server's wait, so another code is no fail", describeAnswer(answer))
			t.Observe("%s", describeAnswer(answer))
		},
	},
	{
		ID:     "lifecycle/notifications-without-id",
		Title:  "The client's notifications have no id",
		Clause: &clause{Level: must, Text: "A notification has no id.", Where: "basic/index#notifications"},
		Fix:    "leave the member id out of a notification",
		Needs:  needs{Transports: common.OnJSON, Client: oneCallOnWire},
		Run: func(t *harness.T) {
			s := t.Client()
			t.Sent("ordinary answers, and a command to cancel a call")
			// A cancellation is the only notification of a modern client.
			command, call := hold(t, s, nil)
			if t.Driver().Declares("cancel") {
				command.Cancel()
				awaitCancellation(t, s, call)
			}
			notifications := where(s.Seen(), func(in *inbound) bool {
				return strings.HasPrefix(in.Method, "notifications/")
			})
			expectOfEach(t, notifications, Not(HaveID()))
			// A client that cancels by closing the stream may notify as well, but at no set time.
			if t.Modern() && t.Transport().PerRequest() {
				t.Skip("this revision has no notification from a client on this transport")
			} else if len(notifications) == 0 {
				t.Skip("the client sent no notification")
			}
			t.Observe("none had an id")
		},
	},
	{
		ID:    "lifecycle/no-responses",
		Title: "A modern client does not answer a request from the server",
		Clause: &clause{Level: must, Text: "A client sends only requests and notifications, never a response.",
			Where: "basic/transports/index#messages"},
		Fix:   "drop requests from a modern server",
		Needs: needs{Transports: common.OnJSON, Since: modern, Client: oneCallInHost},
		Run: func(t *harness.T) {
			s := t.Client()
			command, in := hold(t, s, nil)
			t.Sent("a roots/list request, which a server of this revision may not send")
			question := in.Ask(`"q"`, "roots/list", nil)
			s.WaitFor(t.Quiet(), func() bool { return len(question.Answers) > 0 })
			s.Serve(in)
			command.Await()
			t.Prefer(question.Answers).To(BeEmpty(),
				"the client sent a response: %s; this is no fail, as only a faulty server asks",
				describeAnswer(common.FirstOf(question.Answers)))
			t.Observe("no response")
		},
	},
}

// answerTo waits for the client's response to a request of the server. It is empty if none came.
func answerTo(s *contract.Client, question *asserver.Question) message.Message {
	if !s.Await(func() bool { return len(question.Answers) > 0 }) {
		return message.Message{}
	}
	return question.Answers[0]
}

func describeAnswer(answer message.Message) string {
	switch {
	case answer.Error.Exists():
		return "error " + answer.Error.Get("code").Canonical()
	case answer.Result.Exists():
		return "a result"
	}
	return "no response under that id"
}
