package client

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

var resultCases = []harness.Case{
	{
		ID:    "results/error",
		Title: "An error response reaches the application as that error",
		Clause: &clause{Level: must,
			Text:  "An error response tells the sender that its request has failed, by a code and a message.",
			Where: "basic/index#error-responses", LegacyWhere: "basic/index#responses"},
		Fix:   "fail the request that has the response's id, and pass the code on",
		Needs: needs{Client: oneCall},
		Run: func(t *harness.T) {
			s := t.Client()
			const code = 4711
			onNextCall(s, func(in *inbound) { in.Refuse(code, "Out of numbers", object{"left": 0}) })
			t.Sent("an error response with the code %d and data", code)
			outcome := s.Call()
			t.Expect(outcome).To(HaveFailed())
			// A client need not pass the code on.
			t.Expect(outcome.Code).To(BeElementOf(code, 0), "the application got the code %d", outcome.Code)
		},
	},
	{
		ID:    "results/any-order",
		Title: "Responses that come in another order than their requests each reach the right caller",
		Clause: &clause{Level: must, Text: "A response belongs to the request whose id it carries.",
			Where: "basic/index#responses"},
		Fix:   "keep pending requests in a map by id",
		Needs: needs{Client: conversation},
		Run:   answerInReverse,
	},
	{
		ID:    "results/unknown-members",
		Title: "A result with members and _meta keys that the client does not know is delivered",
		Clause: &clause{Level: must, Text: "A result may be any JSON object.", Where: "basic/index#result-responses",
			LegacyWhere: "basic/index#responses"},
		Fix:   "ignore unknown members of a result",
		Needs: needs{Transports: common.OnJSON, Client: oneCall},
		Run: func(t *harness.T) {
			s := t.Client()
			onFirstCall(s, func(in *inbound) {
				in.Reply(message.With(message.With(s.Result(in), object{"novelty": object{"a": []int{1}}}),
					object{"_meta": object{"com.example/trace": nil}}))
			})
			t.Sent("a result with an unknown member and an unknown _meta key")
			t.Expect(s.Call()).To(BeDelivered())
		},
	},
	{
		ID:    "results/no-result-type",
		Title: "A result with no resultType counts as complete",
		Clause: &clause{Level: must,
			Text:  "For the sake of older servers, a client takes an absent resultType for \"complete\".",
			Where: "basic/index#resulttype"},
		Fix:   "default resultType to \"complete\"",
		Needs: needs{Transports: common.OnJSON, Since: modern, Client: oneCall},
		Run: func(t *harness.T) {
			s := t.Client()
			s.On("tools/call", func(in *inbound) { in.Finish(response(in, encode(s.Result(in)))) })
			t.Sent("a tool result with no resultType")
			outcome := s.Call()
			if t.Prefer(outcome).NotTo(HaveFailed(),
				"this is no fail, as the rule is for servers of earlier revisions, but %s", outcome) {
				t.Expect(outcome).To(BeDelivered())
			}
		},
	},
	{
		ID:    "results/unknown-result-type",
		Title: "A result with an unknown resultType is invalid",
		Clause: &clause{Level: must, Text: "A client takes a resultType that it does not know for invalid.",
			Where: "basic/index#resulttype"},
		Fix: "fail the request unless resultType is one of the core protocol or of an extension that the " +
			"client has declared",
		Needs: needs{Transports: common.OnJSON, Since: modern, Client: oneCall},
		Run: func(t *harness.T) {
			s := t.Client()
			s.On("tools/call", func(in *inbound) {
				in.Reply(message.With(s.Result(in), object{"resultType": "provisional"}))
			})
			t.Sent("a tool result with the resultType \"provisional\"")
			expectFailure(t, s.Call())
		},
	},
	{
		ID:    "results/text-intact",
		Title: "Text from all over Unicode reaches the application unchanged",
		Clause: &clause{Level: must, Text: "Messages are encoded in UTF-8.", Where: "basic/transports/index#messages",
			LegacyWhere: "basic/transports"},
		Fix: "decode as UTF-8 after framing, and split lines at LF only",
		Run: func(t *harness.T) {
			s := t.Client()
			text := strings.Join(attacks.OddText(t.Rand(), 200), "\u0085\u2028")
			onFirstCall(s, func(in *inbound) { in.Reply(textResult(text)) })
			t.Sent("a result with %d bytes of text that has quotes, controls, line separators and emoji", len(text))
			expectText(t, s.Call(), text)
		},
	},
	{
		ID:    "results/uri-unchanged",
		Title: "A resource URI goes to the server as the application gave it",
		Fix:   "keep a URI as a string; a URL parser adds slashes and changes case and escapes",
		Needs: needs{Once: true},
		Run: func(t *harness.T) {
			s := t.Client()
			eachInput(t, []string{"https://example.test", "HTTP://Example.TEST:80/a/../%7euser?",
				"urn:isbn:0451450523"}, func(uri string) {
				t.Sent("a command to read %s", uri)
				before := len(s.Seen("resources/read"))
				s.Request("resources/read", object{"uri": uri})
				got := await(t, s, "resources/read", before+1).Params.Get("uri").Text()
				t.Require(got).To(Equal(uri), "the server was asked for %s", quote(got))
			})
			t.Observe("each URI arrived unchanged")
		},
	},
	{
		ID:    "results/legacy-error-codes",
		Title: "An error with a code from -32000 to -32019 is treated as any other",
		Clause: &clause{Level: must, Where: "basic/index#error-codes",
			Text: "A receiver reads no meaning into the codes -32000 to -32019, other than -32002."},
		Fix:   "tell the client's own timeouts and lost connections from a server's error by their type, not by a code",
		Needs: needs{Since: modern, Transports: common.OnJSON},
		Run:   treatsCodesAlike,
	},
}

// response returns a response whose result is this JSON text, as it is.
func response(in *inbound, result string) wire.Payload {
	return wire.Text(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, in.ID.Raw, result))
}

func answerInReverse(t *harness.T) {
	const calls = 8
	s := t.Client()
	var held []*inbound
	s.On("tools/call", func(in *inbound) { held = append(held, in) })
	var commands []*contract.Command
	for range calls {
		commands = append(commands, s.StartCall(nil))
	}
	// A client may hold back requests until earlier ones are answered.
	s.Await(func() bool { return len(held) > 0 })
	s.WaitFor(5*t.Quiet(), func() bool { return len(held) == calls })
	s.On("tools/call", nil)
	for _, in := range slices.Backward(held) {
		s.Serve(in)
	}
	t.Sent("the responses to %d calls, last first", len(held))
	for _, command := range commands {
		t.Expect(command.Await()).To(BeDelivered())
	}
	if len(held) < 2 {
		t.Skip(oneAtATime)
	}
}

func treatsCodesAlike(t *harness.T) {
	s := t.Client()
	// reaction words all that the client does about one code.
	reaction := func(code int) string {
		tries := 0
		onNextCall(s, func(in *inbound) {
			if tries++; tries > maxAttempts {
				s.Serve(in)
			} else {
				in.Refuse(code, "Something went wrong", nil)
			}
		})
		outcome := awaitRounds(s, s.StartCall(nil))
		return fmt.Sprintf("%d tries, with the application %s", tries,
			map[bool]string{true: "told of an error", false: "not told of an error"}[outcome.Failed()])
	}
	usual := reaction(-31000)
	if !strings.HasSuffix(usual, "application told of an error") {
		t.Block("an error with an ordinary code ended in %s; see client/results/error", usual)
	}
	eachInput(t, []int{-32000, -32001, -32003, -32004, -32019}, func(code int) {
		t.Sent("the error %d in answer to a call", code)
		got := reaction(code)
		t.Expect(got).To(Equal(usual), "it ended in %s; another code ends in %s", got, usual)
	})
	t.Observe("each was reported as any other error is")
}
