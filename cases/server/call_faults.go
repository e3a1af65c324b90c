package server

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// resultFault is a kind of fault in the answer to a call. Each has its own fix, and so its own case.
type resultFault int

const (
	breaksOutputSchema resultFault = iota
	badEncoding
	badBlock
	// brokenCode is an error of the tool's runtime, and escapedError any other that did not become a tool error.
	brokenCode
	escapedError
)

// What SDKs say in the place of a result that they have refused to send. It begins the text, so that a tool which
// merely quotes such an error is not taken for its source.
var (
	outputRefused = lazy.Regexp(`^(MCP error -?\d+: )?(Error executing tool \S+: )?(Output validation error|` +
		`validating tool output: |output schema validation failed|Invalid structured content for tool |` +
		`Tool \S+ (has an output schema but|structured output validation failed)|` +
		`The result of \S+ does not match its output schema)`)
	// modelRefused is from Pydantic, which names the model that is the title of the output schema.
	modelRefused  = lazy.Regexp(`^Error (?:executing|calling) tool \S+: \d+ validation errors? for (\w+)`)
	blocksRefused = lazy.Regexp(`^(MCP error -?\d+: )?(Invalid tools/call result|Unexpected return type from tool|` +
		`\d+ validation errors? for CallToolResult)`)

	// runtimeError is what a language says of a mistake in a program, and no program of its input.
	runtimeError = lazy.Regexp(`Cannot (read|set) propert(y|ies) .{0,60}of (undefined|null)|` +
		`Cannot destructure property|Cannot convert undefined or null to object|Maximum call stack size exceeded|` +
		`(?m:^(\w*Error[^:\n]{0,80}: )?[\w.$?()]+ is not (a function|iterable|defined)$)|Do not know how to serialize a BigInt|` +
		`nil pointer dereference|runtime error: (index|slice bounds) out of range|interface conversion: |` +
		`'\w+' object (has no attribute '|is not (subscriptable|iterable|callable))|name '\w+' is not defined|` +
		`unsupported operand type|NullPointerException|Object reference not set to an instance`)
	undefinedName = lazy.Regexp(`(\w+)'? is not (defined|a function)$`)
	identifier    = lazy.Regexp(`\w+`)

	errorLead = lazy.Regexp(`^\W{0,4}(?i:error)(:| [a-z]+ing\b[^:\n]{0,80}:)`)

	sniffedImages = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}
)

// errorText is what a tool error or a JSON-RPC error says, or "". That of a tool error is content, and is never shown.
func errorText(reply message.Reply) string {
	if reply.ToolFailed() {
		return message.Excerpt(modelText(reply), 4*kib)
	}
	return message.Excerpt(reply.Error.Get("message").Text(), 4*kib)
}

// readsAsError reports a result without isError that is only a short text such as "Error: …" or {"error":"…"}.
func readsAsError(reply message.Reply) bool {
	if !toolSucceeded(reply) || len(reply.Whole.Raw) > 4*kib {
		return false
	}
	text := modelText(reply)
	if !jsontext.Value(text).IsValid() {
		return errorLead().MatchString(text)
	}
	member := message.JSON{Raw: []byte(strings.TrimSpace(text))}.Get("error")
	return member.Text() != "" || member.Get("message").Text() != ""
}

// showsException does not count words about a value that was sent, as in "x is not defined".
func showsException(text string, arguments message.JSON) bool {
	return slices.ContainsFunc(runtimeError().FindAllString(text, -1), func(words string) bool {
		subject := undefinedName().FindStringSubmatch(words)
		return subject == nil || !slices.ContainsFunc(arguments.Names(), func(name string) bool {
			return slices.Contains(identifier().FindAllString(string(arguments.Get(name).Raw), -1), subject[1])
		})
	})
}

// faultsOf words what is wrong with the answer to valid arguments.
func (a allowedTool) faultsOf(t *harness.T, arguments message.JSON, reply message.Reply) map[resultFault]string {
	faults, text, schema := map[resultFault]string{}, errorText(reply), a.definition.Get("outputSchema")
	model := modelRefused().FindStringSubmatch(text)
	switch {
	case isPutOff(reply):
	case outputRefused().MatchString(text), model != nil && model[1] == schema.Get("title").Text():
		faults[breaksOutputSchema] = reply.Brief() + ", in which the server says that the result broke its own output schema"
	case blocksRefused().MatchString(text):
		faults[badBlock] = reply.Brief() + ", in which the server says that the tool's result was malformed"
	case showsException(text, arguments) && !a.inputs(t).MayQuoteErrors():
		faults[brokenCode] = reply.Brief() + " with the words of an exception in the tool's code, such as a use of null"
	case reply.Code() == message.InternalError, reply.Status >= http.StatusInternalServerError && !reply.ToolFailed(),
		reply.Outcome == message.Closed, reply.Outcome == message.Accepted:
		faults[escapedError] = reply.String()
	case reply.Outcome == message.Served:
		if fault := outputFault(schema, reply); fault != "" {
			faults[breaksOutputSchema] = fault
		}
		for _, block := range slices.Backward(reply.Result.Get("content").Items()) {
			if fault := encodingFault(block); fault != "" {
				faults[badEncoding] = fault
			} else if fault := mediaFault(block); fault != "" {
				faults[badBlock] = fault
			}
		}
	}
	return faults
}

func outputFault(schema message.JSON, reply message.Reply) string {
	content := reply.Result.Get("structuredContent")
	if schema.Type() != "object" || reply.ToolFailed() {
		return ""
	}
	if !content.Exists() {
		return content.String() + ", though the tool has an outputSchema"
	}
	if err := toolschema.Check(schema, content); toolschema.Broken(err) {
		return fmt.Sprintf("structuredContent does not fit the outputSchema: %v", toolschema.WithoutValue(err))
	}
	return ""
}

// encodingFault finds what a schema cannot say of a block. A missing member is the finding of traffic/shapes.
func encodingFault(block message.JSON) string {
	check := func(value message.JSON, valid func(message.JSON) bool, what string) string {
		if value.Type() != "string" || valid(value) {
			return ""
		}
		return fmt.Sprintf("%s; that is not %s", value, what)
	}
	switch block.Get("type").Text() {
	case "image", "audio":
		return cmp.Or(check(block.Get("data"), isBase64, "Base64"), check(block.Get("mimeType"), isMediaType, "a media type"))
	case "resource":
		return cmp.Or(check(block.Get("resource", "uri"), isURI, "a URI"),
			check(block.Get("resource", "blob"), isBase64, "Base64"))
	case "resource_link":
		return check(block.Get("uri"), isURI, "a URI")
	}
	return ""
}

// mediaFault finds an image or a sound that is not what its media type says.
func mediaFault(block message.JSON) string {
	kind, declared := block.Get("type").Text(), block.Get("mimeType")
	if kind != "image" && kind != "audio" || block.Get("data").Type() != "string" || declared.Type() != "string" {
		return ""
	}
	essence, _, _ := strings.Cut(strings.ToLower(declared.Text()), ";")
	data, _ := base64.StdEncoding.DecodeString(block.Get("data").Text()) // A failure is an encodingFault.
	switch found := http.DetectContentType(data); {
	case len(data) == 0:
		return "an " + kind + " block has no data"
	case kind == "image" && !strings.HasPrefix(essence, "image/"), kind == "audio" && strings.HasPrefix(essence, "text/"):
		return fmt.Sprintf("%s, in an %s block", declared, kind)
	case slices.Contains(sniffedImages, essence) && slices.Contains(sniffedImages, found) && found != essence:
		return fmt.Sprintf("%s, but the data is %s", declared, found)
	}
	return ""
}
