package server

import (
	"maps"
	"slices"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// allowedTool is a real tool that the user lets the harness call, with the best arguments that are known for it.
type allowedTool struct {
	name       string
	definition message.JSON
	arguments  object
	// given is set where the arguments are the user's, and so are known to be good.
	given bool
}

// allowedTools returns those that a plain call can reach. The obstacle says why another cannot be called, or is "".
func allowedTools(t *harness.T) (tools []allowedTool, obstacle string) {
	for _, name := range t.Server().Called() {
		definition, listed := t.Server().Profile().Tools[name]
		tool := allowedTool{name: name, definition: definition}
		if given := t.Server().Allowance().Arguments[name]; len(given) > 0 {
			tool.arguments, tool.given = object{}, true
			for _, member := range given[0].Names() {
				tool.arguments[member] = given[0].Get(member)
			}
		} else {
			tool.arguments, _ = toolschema.Arguments(definition.Get("inputSchema"))
		}
		switch {
		case !listed:
			obstacle = "the server lists no tool " + name
		case definition.Get("execution", "taskSupport").Text() == "required":
			obstacle = name + " runs only as a task"
		case tool.arguments == nil:
			obstacle = "no arguments could be built for " + name + "; give its properties examples or defaults"
		default:
			tools = append(tools, tool)
		}
	}
	return tools, obstacle
}

// marked returns the tool's arguments with a marker of letters and digits in one free string, if it has one that is
// safe to change.
func (a allowedTool) marked(marker string) (arguments object, ok bool) {
	for _, name := range slices.Sorted(maps.Keys(a.arguments)) {
		if value := toolschema.Encode(a.arguments[name]); value.Type() == "string" {
			arguments = maps.Clone(a.arguments)
			arguments[name] = value.Text() + marker
			if toolschema.Check(a.definition.Get("inputSchema"), toolschema.Encode(arguments)) == nil {
				return arguments, true
			}
		}
	}
	return a.arguments, false
}
