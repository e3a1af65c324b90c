// Package toolinput chooses the arguments with which a real tool is called. It checks each against the tool's schema,
// and keeps a tool that may write within what the user's arguments name. It sends nothing and gives no verdicts.
package toolinput

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// Tool gives the inputs for one tool. Only one goroutine may use it.
type Tool struct {
	schema  message.JSON
	effect  effect
	values  map[string]message.JSON
	reader  *toolschema.Reader
	checker *toolschema.Checker
	// adds is set if the name says that the tool adds something, and usesFiles if anything in its definition speaks of files.
	adds, usesFiles bool
	// showsLogs is set if the name says that the tool tells of another program.
	showsLogs bool
}

// New takes a tool's definition, and the user's values by the name of an argument.
func New(definition message.JSON, values map[string]message.JSON) *Tool {
	schema, words := definition.Get("inputSchema"), wordsOf(definition.Get("name").Text())
	return &Tool{schema: schema, effect: effectOf(definition), values: values, reader: toolschema.NewReader(schema),
		checker: toolschema.NewChecker(schema), adds: hasAny(words, addingVerbs), showsLogs: hasAny(words, logWords),
		usesFiles: speaksOfFiles().Match(definition.Raw)}
}

// ReadOnly reports whether the tool is marked as such, and its name agrees.
func (t *Tool) ReadOnly() bool { return t.effect == readOnly }

// OnlyReads is also true of a tool with no hint whose name says so.
func (t *Tool) OnlyReads() bool { return t.effect <= reading }

// MayQuoteErrors reports whether an error of a language's runtime may be that of the tool's input, or of a log.
func (t *Tool) MayQuoteErrors() bool {
	return t.effect == running || t.showsLogs || slices.ContainsFunc(t.reader.Node(t.schema).Names,
		func(name string) bool { return hasAny(wordsOf(name), programWords) })
}

// Check returns the reason that arguments do not fit the tool's schema.
func (t *Tool) Check(arguments message.JSON) error { return t.checker.Check(arguments) }

// Build returns plain arguments for a tool that the user has given none for.
func (t *Tool) Build() (arguments message.JSON, ok bool) {
	for _, values := range []map[string]message.JSON{t.values, nil} {
		if built, ok := t.guide(values).Arguments(t.checker, t.schema); ok {
			return toolschema.Encode(built), true
		}
		// To do without the user's values would send a tool that may write to some other place.
		if len(values) == 0 || t.effect != readOnly {
			break
		}
	}
	return message.JSON{}, false
}

// unbuildable fits no schema that the arguments are checked against, since it cannot be encoded.
const unbuildable = "\xff"

func (t *Tool) guide(values map[string]message.JSON) toolschema.Guide {
	return toolschema.Guide{
		FillsArrays: true, FillsObjects: t.effect > reading,
		Value: func(path []string, n toolschema.Node) any {
			if value := values[path[len(path)-1]]; value.Exists() && (value.Type() == "array") == (n.Type() == "array") {
				return value
			}
			return t.safeValue(path, n)
		},
		Wants: func(path []string, n toolschema.Node) bool {
			role := roleOf(path, n, message.JSON{})
			// A default may be a long wait, or all that there is.
			return values[path[len(path)-1]].Exists() || waits(path) && n.Get("default").Number() > 1 ||
				t.effect >= changing && (role == location || role == filter) && n.Type() == "string"
		},
		Trusts: t.trusts,
	}
}

// trusts reports whether an example of the schema is safe to send.
func (t *Tool) trusts(path []string, n toolschema.Node, example message.JSON) bool {
	switch role := roleOf(path, n, example); {
	case role == address || strings.Contains(string(example.Raw), "://"):
		return false
	case example.Type() == "number" && role == amount:
		return example.Number() <= 1 || !waits(path) && example.Number() <= fewItems
	case t.effect == readOnly:
		return true
	default:
		return (role < location || role == filter && t.effect == reading) && example.Type() != "array" &&
			example.Type() != "object" && example.Canonical() != `""`
	}
}

// safeValue returns nil where any value that fits is safe.
func (t *Tool) safeValue(path []string, n toolschema.Node) any {
	role, members := roleOf(path, n, message.JSON{}), n.Get("enum").Items()
	switch {
	case n.Get("const").Exists():
	case t.effect == readOnly && namesOutput(path, n):
		return unbuildable
	case t.effect > reading && (len(members) > 1 || n.Type() == "integer" || n.Type() == "number") &&
		mayPickTarget(path, role):
		return unbuildable
	case len(members) > 0:
		if i := slices.IndexFunc(members, t.isMild); i > 0 || i == 0 && t.effect != readOnly {
			return members[i]
		}
	case n.Type() == "boolean" && t.effect != readOnly:
		return hasAny(lastWords(path), protectingWords)
	case n.Type() != "string" && n.Type() != "":
	case role == address:
		return nowhere(path, n)
	case t.effect != readOnly && role >= location:
		// A pattern may demand a path from the root.
		if text := n.Text(0); text == "" || strings.ContainsAny(text[:1], `/\~.`) || strings.ContainsAny(text, "*?") ||
			strings.Contains(text, "..") || role == location && strings.Contains(text, ":") {
			return unbuildable
		}
	}
	return nil
}

// isMild reports whether the tool may be given a member of an enum.
func (t *Tool) isMild(member message.JSON) bool {
	words := wordsOf(member.Text())
	// A tool with the read-only hint may still have one operation that writes, such as "set" beside "list" and "get".
	commands := len(words) > 0 && slices.Contains(changingVerbs, words[0])
	return member.Type() != "null" && !spellsAddress().MatchString(member.Text()) && (t.effect == readOnly && !commands ||
		!hasAny(words, changingVerbs) && !hasAny(words, runningVerbs) && !slices.Contains(words, "all"))
}

// nowhere returns an address at which no host and no person can be reached.
func nowhere(path []string, n toolschema.Node) string {
	switch words := lastWords(path); {
	case toolschema.Formatted(n.Get("format").Text()) != "":
		return toolschema.Formatted(n.Get("format").Text())
	case hasAny(words, []string{"email", "recipient", "cc", "bcc"}):
		return toolschema.Formatted("email")
	case hasAny(words, []string{"url", "uri", "href", "link", "endpoint", "webhook"}):
		return toolschema.Formatted("url")
	}
	return toolschema.Formatted("hostname")
}
