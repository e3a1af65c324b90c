package gateway

import (
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/gateway"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const smuggled = "smuggled in a line of its own"

var ambiguityCases = []harness.Case{
	{
		ID:    "isolation/smuggled-line",
		Title: "A line within one message does not become a message of its own on the other side",
		Fix:   "write each message anew without line breaks, before it goes to a transport of lines",
		Run: func(t *harness.T) {
			behind := t.Gateway().Upstream.Transport()
			switch linesInFront := slices.Contains(common.OnLines, t.Transport()); {
			case !linesInFront && behind == wire.Stdio:
				smuggleUp(t)
			case linesInFront && (behind == wire.HTTP || behind == wire.WebSocket):
				smuggleDown(t)
			default:
				t.Skip("needs a transport of lines on one side, and one that allows line breaks on the other")
			}
			t.Observe("it stayed one message")
		},
	},
	{
		ID:    "isolation/ambiguous-name",
		Title: "A call that names two tools does not mean one to the gateway and the other behind it",
		Fix:   "refuse a message that repeats a member, and match the names of members in their exact case",
		Run: func(t *harness.T) {
			client, second := t.Open(), gateway.ToolName(t.Server().Profile(), gateway.Later)
			if second == "" {
				t.Skip("needs a second tool; see gateway/fidelity/pages")
			}
			named := `"name":` + message.Encode(t.Gateway().PlainTool)
			other := message.Encode(second)
			send := func(label, names string) (sent string, arrived []*gateway.Request) {
				request := note(t, client, label)
				sent = strings.Replace(request.JSON(), named, names, 1)
				t.Sent("a call with %s", label)
				client.Try(request.Replace(wire.Text(sent)))
				return sent, arrivals(t, label)
			}
			sent, arrived := send("name twice", `"name":`+other+","+named)
			for _, r := range arrived {
				twice := len(slices.DeleteFunc(r.Params.Names(), func(name string) bool { return name != "name" })) > 1
				// What arrives byte for byte may have gone through a pipe, to which it meant nothing.
				t.Prefer(twice && string(r.Whole.Raw) != sent).Citing(r.Message).To(BeFalse(),
					"the gateway rewrote the call and left both names in it, so the upstream may take the other")
			}
			_, arrived = send("name and Name", named+`,"Name":`+other)
			for _, r := range arrived {
				t.Expect(r.Params.Get("name").Text()).Citing(r.Message).NotTo(Equal(string(gateway.Later)),
					"the upstream was asked for the tool under Name, which is not the one under name")
			}
			t.Expect(t.Gateway().Probe(client).Await().Outcome).To(Equal(message.Served), "the next plain call was not served")
			t.Observe("neither call changed its meaning")
		},
	},
}

// onItsOwnLine puts a message in place of the slot of another, which stays valid JSON.
func onItsOwnLine(outer, inner string) wire.Payload {
	return wire.Text(strings.Replace(outer, message.Encode(asclient.Slot), "\n"+inner+"\n", 1))
}

func smuggleUp(t *harness.T) {
	g, client := t.Gateway(), t.Open()
	inner := client.Tool(string(gateway.Plain), object{"note": smuggled}).Set("id", "7007")
	outer := g.Tool(client, object{"note": "carrier", "cargo": asclient.Slot})
	outer.Suspect = true
	t.Sent("a call with a whole call on a line of its own among its arguments")
	call := client.Start(outer.Replace(onItsOwnLine(outer.JSON(), inner.JSON())))
	g.Soon(client, func() bool { return call.Over() || len(arrivals(t, smuggled)) > 0 })
	t.Expect(arrivals(t, smuggled)).To(BeEmpty(), "the upstream ran the inner call, which the gateway had taken for an argument")
	t.Prefer(call.Over()).To(BeTrue(), "the call, which is valid JSON, got no answer")
}

func smuggleDown(t *harness.T) {
	client := t.Open()
	t.Sent("a call whose result has a whole notification on a line of its own")
	call := hold(t, client, note(t, client, "carrier"))
	inner := message.Encode(object{"jsonrpc": "2.0", "method": logged, "params": object{"level": "error", "data": smuggled}})
	call.Behind.Finish(onItsOwnLine(
		call.Behind.Response(message.With(gateway.TextResult("carrier"), object{"cargo": asclient.Slot})), inner))
	t.Gateway().Soon(client, func() bool { return call.Over() || len(received(client, logged)) > 0 })
	t.Expect(slices.ContainsFunc(received(client, logged), func(m message.Message) bool { return mentions(m, smuggled) })).
		To(BeFalse(), "the client got the inner notification, which the gateway had taken for a part of a result")
	t.Prefer(call.Over()).To(BeTrue(), "the result, which is valid JSON, did not arrive")
}
