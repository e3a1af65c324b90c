package contract

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// hostCall is the host's call of a case's tool. It stands in for the first call that the case commands.
type hostCall struct {
	call   *asserver.Inbound
	client *Client
	// open holds the call and its retries while they have no response.
	open []*asserver.Inbound
	// handed is set once the case has the call, and givenUp if the host stopped waiting for a response.
	handed, givenUp bool
}

// takesRetry tells a round of input from a new call that the model makes of the same tool.
func (h *hostCall) takesRetry(in *asserver.Inbound) bool {
	if h == nil || in.Params.Get("name").Text() != h.call.Params.Get("name").Text() ||
		!in.Params.Get("inputResponses").Exists() && !in.Params.Get("requestState").Exists() {
		return false
	}
	h.open = append(h.open, in)
	return true
}

// noteSent ends the case's commands with the last response to the call, which is all that the wire shows of them.
func (h *Host) noteSent(payload wire.Payload) {
	current := h.current
	if current == nil || current.client == nil {
		return
	}
	sent := message.Parse([]byte(payload.Text))
	i := slices.IndexFunc(current.open, func(call *asserver.Inbound) bool { return message.SameID(call.ID, sent.ID) })
	if !sent.IsResponse() || i < 0 {
		return
	}
	current.givenUp = current.givenUp || h.givenUp(current.open[i])
	if current.open = slices.Delete(current.open, i, i+1); sent.Result.Get("resultType").Text() != "input_required" {
		current.client.concludeAll(message.ClientOutcome{State: message.Succeeded})
	}
}

// listening can give no commands: the host has connected and called already.
type listening struct{}

func (listening) unmet(d *Discovery, needs Needs) string {
	for _, feature := range needs.Features {
		if needs.InHost && !slices.Contains(d.features, feature) {
			return "the host does not declare the capability " + feature
		}
	}
	return ""
}

func (listening) ready(d *Driver) error {
	d.t.Skip("needs a new connection, which a host cannot be told to make")
	return nil
}

func (listening) give(c *Client, command *Command) {
	current := c.driver.discovery.Host.current
	c.number(command)
	command.unseen = true
	if command.members["method"] != "tools/call" || current.handed {
		command.conclude(message.ClientOutcome{State: message.Succeeded})
		return
	}
	current.handed, c.pending[command.id] = true, command
	c.Remember(current.call)
	c.driver.t.Log.Add(verdict.Note, "the host called the tool of this case: "+current.call.Whole.Shown(message.Long))
	c.Dispatch(current.call)
}

// probe finds no damage, as a host that has crashed looks like one that its user has closed.
func (listening) probe(*Driver) verdict.Health { return verdict.Healthy() }

// leave answers what the case has left waiting, so that the host can go on.
func (listening) leave(c *Client) {
	for _, call := range slices.Clone(c.driver.discovery.Host.current.open) {
		c.Serve(call)
	}
}
