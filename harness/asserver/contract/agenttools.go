package contract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/model"
)

// naming is how a host shows the scripted server's tools to its model.
type naming struct {
	// before and after stand around the server's own name for a tool.
	before, after string
	// builtIn are the host's own tools, which the model never calls.
	builtIn []string
}

// learnNaming takes the tools of a turn with only an ordinary server. It returns nil if they lack the control tool.
func learnNaming(tools []model.Tool) *naming {
	var found naming
	ours := false
	for _, tool := range tools {
		before, after, named := strings.Cut(tool.FullName(), asserver.ControlTool)
		if named && strings.Contains(tool.Description, asserver.ControlDescription) {
			found.before, found.after, ours = before, after, true
		} else {
			found.builtIn = append(found.builtIn, tool.FullName())
		}
	}
	if !ours {
		return nil
	}
	return &found
}

func (n *naming) of(name string) string { return n.before + name + n.after }

func (n *naming) original(shown string) (name string, own bool) {
	name, starts := strings.CutPrefix(shown, n.before)
	name, ends := strings.CutSuffix(name, n.after)
	return name, starts && ends
}

// Offered returns the tools of the host's latest turn, less its own.
func (c *Client) Offered() []model.Tool {
	naming := c.driver.discovery.naming
	if naming == nil || c.run.turn == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.run.turn.Tools),
		func(tool model.Tool) bool { return slices.Contains(naming.builtIn, tool.FullName()) })
}

// StartModelCall has the model call one of Offered. Calls that start before the case next waits share a turn.
func (c *Client) StartModelCall(tool model.Tool, arguments string) *Command {
	return c.give(&Command{do: "request", tool: tool.FullName(), members: message.Object{"method": "tools/call",
		"params": message.Object{"arguments": message.JSON{Raw: []byte(arguments)}}}})
}

// Told returns what an agent host has told its model of a call that has concluded.
func (c *Command) Told() model.Result { return c.told }

// Neighbour is a further server in the config of an agent host. What it does cannot be taken for another's.
type Neighbour struct {
	*asserver.ScriptedServer
	Name string
	// Launcher, if set, comes before the command of a stdio server.
	Launcher []string
}

// AddNeighbour opens one, for a host that has not been started yet. It has no tools, and ends with the client's server.
func (c *Client) AddNeighbour() *Neighbour {
	const letters = 26
	n := len(c.beside)
	name := fmt.Sprintf("%s%c%c", serverName, 'a'+n/letters, 'a'+n%letters)
	config := c.driver.serverConfig(nil)
	config.LogPrefix = name + ": "
	neighbour := &Neighbour{ScriptedServer: asserver.Open(c.driver.t, config), Name: name}
	neighbour.Tools, neighbour.Capabilities = []message.Object{}, message.Object{"tools": message.Object{}}
	c.beside = append(c.beside, neighbour)
	return neighbour
}
