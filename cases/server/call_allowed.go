package server

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolinput"
	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const giveArguments = "give good arguments with --call 'NAME={…}'"

// allowedTool is a real tool that the user lets the harness call, with the best arguments that are known for it.
type allowedTool struct {
	name       string
	definition message.JSON
	arguments  object
	// given is set where the arguments are the user's, and so are known to be good.
	given bool
	// known holds all of the user's that fit the schema, or else those that were built.
	known []message.JSON
}

// allowance is what has come of the user's flags at one revision.
type allowance struct {
	tools []allowedTool
	// obstacles say why other tools cannot be called, and mistakes which arguments of the user's break a schema.
	obstacles, mistakes []string
}

// allowedTools returns those that a plain call can reach. The obstacle says why another cannot be called, or is "".
func allowedTools(t *harness.T) (tools []allowedTool, obstacle string) {
	found := allowanceOf(t)
	return slices.Clone(found.tools), strings.Join(slices.Concat(found.mistakes, found.obstacles), "; ")
}

func allowanceOf(t *harness.T) allowance {
	return asclient.Remember(t.Server(), "allowed tools", func() (found allowance) {
		var unlisted, tasks, unbuilt []string
		for _, name := range t.Server().Called() {
			tool, mistakes := allowedToolNamed(t, name)
			switch found.mistakes = append(found.mistakes, mistakes...); {
			case !tool.definition.Exists():
				unlisted = append(unlisted, name)
			case tool.definition.Get("execution", "taskSupport").Text() == "required":
				tasks = append(tasks, name)
			case tool.arguments != nil:
				found.tools = append(found.tools, tool)
			case len(mistakes) == 0:
				unbuilt = append(unbuilt, name)
			}
		}
		found.obstacles = slices.Concat(naming("the server lists no tool %s", unlisted),
			naming("%s runs only as a task", tasks), naming("no arguments could be built for %s; "+giveArguments, unbuilt))
		if len(t.Server().Called()) == 0 && t.Server().LeftOut() == "" {
			found.obstacles = []string{"no tool is marked as read-only; name one that is safe to call with --call NAME"}
		}
		if leftOut := t.Server().LeftOut(); leftOut != "" {
			found.obstacles = append(found.obstacles, leftOut)
		}
		if tools := listMethods[0]; t.Server().Profile().Refuses(tools.method) {
			found.obstacles = []string{tools.notServed()}
		}
		return found
	})
}

// naming returns one sentence about the tools, or none if there are none.
func naming(format string, names []string) []string {
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf(format, asclient.ListNames(names))}
}

// allowedToolNamed leaves the arguments nil if there are none that fit.
func allowedToolNamed(t *harness.T, name string) (tool allowedTool, mistakes []string) {
	tool = allowedTool{name: name, definition: t.Server().Profile().Tools[name]}
	inputs, given := tool.inputs(t), t.Server().Allowance().Arguments[name]
	for _, arguments := range given {
		if flaw := inputs.Check(arguments); toolschema.Broken(flaw) {
			mistakes = append(mistakes, fmt.Sprintf("the arguments that you gave for %.80q break its inputSchema (%v), "+
				"and were not sent", name, toolschema.WithoutValue(flaw)))
		} else {
			tool.known, tool.given = append(tool.known, arguments), true
		}
	}
	if len(given) == 0 {
		if built, ok := inputs.Build(); ok {
			tool.known = []message.JSON{built}
		}
	}
	if len(tool.known) > 0 {
		tool.arguments = toolinput.Members(tool.known[0])
	}
	return tool, mistakes
}

func (a allowedTool) inputs(t *harness.T) *toolinput.Tool {
	return toolinput.New(a.definition, t.Server().Allowance().Values)
}

// marked returns the tool's arguments with a marker of letters and digits in one free string, if it has one that is
// safe to change.
func (a allowedTool) marked(marker string) (arguments object, ok bool) {
	marked, ok := toolinput.New(a.definition, nil).Marked(toolschema.Encode(a.arguments), marker)
	return toolinput.Members(marked), ok
}

func callListedTool(t *harness.T, tool message.JSON, arguments object) message.Reply {
	s := t.Open()
	return s.Do(listedToolCall(s, tool, arguments))
}

func listedToolCall(s *asclient.Session, tool message.JSON, arguments object) *asclient.Request {
	r := mirroredCall(s, tool, arguments)
	r.Meta["progressToken"] = "call-" + r.ID() // The monitor judges whatever progress that draws.
	return r
}

// mirroredCall prepares a call, with its arguments mirrored into headers as the tool's schema asks.
func mirroredCall(s *asclient.Session, tool message.JSON, arguments object) *asclient.Request {
	r := s.Tool(tool.Get("name").Text(), arguments)
	if s.MirrorsHeaders() {
		for _, annotation := range toolschema.Annotations(tool.Get("inputSchema")) {
			if annotationFlaw(annotation) != "" {
				continue
			}
			switch value := toolschema.Encode(arguments).Get(annotation.Path...); value.Type() {
			case "string":
				r.Header.Add(paramHeaderPrefix+annotation.Name.Text(), asclient.HeaderValue(value.Text()))
			case "number", "boolean":
				r.Header.Add(paramHeaderPrefix+annotation.Name.Text(), value.Canonical())
			}
		}
	}
	return r
}
