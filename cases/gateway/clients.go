package gateway

import (
	"net/http"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/gateway"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const progressToken = "conform-progress"

// newClient returns a further client, which has these capabilities. On stdio it takes the place of the first.
func newClient(t *harness.T, capabilities object) *asclient.Session {
	var client *asclient.Session
	if t.Modern() && t.Transport() == wire.Stdio {
		client = t.Open()
	} else {
		client = t.Server().Connect()
	}
	if client.Capabilities = message.With(capabilities, nil); !t.Modern() {
		t.Given(client.Handshake())
	}
	if reply, through := t.Gateway().Reach(client, t.Timeout()); !through {
		t.Block("the plain call of a new client got %s", reply)
	}
	return client
}

// otherClient returns a second client, or the first where there can be no other.
func otherClient(t *harness.T) *asclient.Session {
	if t.Transport() == wire.Stdio {
		return t.Open()
	}
	return newClient(t, nil)
}

// attend has a legacy client ask for logs and open its stream, and reports whether it can be told anything outside a
// request.
func attend(t *harness.T, client *asclient.Session) (reachable bool) {
	if t.Modern() {
		return false
	}
	reachable = true
	t.Aside(func() {
		if t.Server().Profile().Declares("logging") {
			client.Call("logging/setLevel", object{"level": "debug"})
		}
		if t.Transport() == wire.HTTP {
			stream := client.Start(client.Bodiless(http.MethodGet))
			// Some servers send the head of a stream only with its first event.
			t.Gateway().Soon(client, func() bool { return len(stream.Trace().Statuses) > 0 || stream.Over() })
			reachable = stream.AwaitFor(0).Status < http.StatusMultipleChoices && !stream.Over()
		}
	})
	return reachable
}

// leave ends a client's session or connection, as a client that is done does.
func leave(t *harness.T, client *asclient.Session) {
	if t.Transport() == wire.Stdio {
		t.Instance().AllowExit()
		client.CloseInput()
		return
	}
	if client.ID != "" && client.Do(client.Bodiless(http.MethodDelete)).Status == http.StatusMethodNotAllowed {
		t.Skip("the gateway does not let a client end its session")
	}
	client.Close()
}

// note prepares a plain call.
func note(t *harness.T, client *asclient.Session, text string) *asclient.Request {
	return t.Gateway().Tool(client, object{"note": text})
}

// loud asks for the progress and the logs of a request.
func loud(t *harness.T, request *asclient.Request) *asclient.Request {
	if request.Meta["progressToken"] = progressToken; t.Modern() {
		request.Meta[message.MetaLogLevel] = "debug"
	}
	return request
}

// hold is for a plain request, without which the case cannot go on.
func hold(t *harness.T, client *asclient.Session, request *asclient.Request) *gateway.Call {
	call := t.Gateway().Hold(client, request)
	if call.Behind == nil {
		t.Block("a call that the case builds on did not reach the upstream: it got %s", call.AwaitFor(0))
	}
	return call
}

// finish has the upstream answer a held call as it does any other, and returns what the client gets.
func finish(call *gateway.Call) message.Reply {
	call.Behind.Serve()
	return call.Await()
}

// arrivals returns the calls with that note which have reached the upstream.
func arrivals(t *harness.T, text string) []*gateway.Request {
	return slices.DeleteFunc(t.Gateway().Upstream.Seen("tools/call"), func(r *gateway.Request) bool { return r.Note() != text })
}

// received returns the notifications and requests of a method that a client has got.
func received(client *asclient.Session, method string) []message.Message {
	return slices.DeleteFunc(client.Received(), func(m message.Message) bool { return m.Method != method })
}

func mentions(m message.Message, text string) bool {
	return strings.Contains(string(m.Whole.Raw), text)
}

// listed returns the items of a list as the gateway gives them now, or nothing if it does not offer the list.
func listed(t *harness.T, client *asclient.Session, list gateway.List) (listing asclient.Listing, offered bool) {
	if !t.Server().Profile().Declares(list.Capability) {
		return listing, false
	}
	return client.List(list.Method, list.Member), true
}

// find returns the listed item with a marker, or an absent one.
func find(t *harness.T, client *asclient.Session, list gateway.List, marker gateway.Marker) (item message.JSON) {
	t.Aside(func() {
		listing, _ := listed(t, client, list)
		if i := slices.IndexFunc(listing.Items, marker.Marks); i >= 0 {
			item = listing.Items[i]
		}
	})
	return item
}
