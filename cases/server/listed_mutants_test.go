package server_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dlclark/regexp2/v2"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
	"github.com/mcp-conform/mcp-conform/refimpl/server"
)

const (
	forbidden    = `"error":{"code":-31403,"message":"not for you"}`
	invalidValue = `"error":{"code":-32602,"message":"bad value"}`
)

var errThrown = errors.New("thrown")

type namedValues = map[string]string

// withPrompt adds the prompt "review". An argument whose name ends in ? is optional.
func withPrompt(render func(namedValues) (string, error), arguments ...string) func(*server.Server) {
	prompt := server.Prompt{Prompt: protocol.Prompt{Name: "review"},
		Handler: func(_ context.Context, _ *server.Request, values namedValues) (protocol.PromptResult, error) {
			text, err := render(values)
			return protocol.PromptResult{Messages: []protocol.RoleMessage{
				{Role: protocol.RoleUser, Content: protocol.Text(text)}}}, err
		}}
	for _, argument := range arguments {
		name, optional := strings.CutSuffix(argument, "?")
		prompt.Arguments = append(prompt.Arguments, protocol.PromptArgument{Name: name, Required: !optional})
	}
	return func(srv *server.Server) { must(srv.AddPrompt(prompt)) }
}

// throwingIf is for withPrompt.
func throwingIf(picked func(namedValues) bool) func(namedValues) (string, error) {
	return func(values namedValues) (string, error) {
		if picked(values) {
			return "", errThrown
		}
		return fmt.Sprint(values), nil
	}
}

func alwaysThrowing(namedValues) (string, error) { return "", errThrown }

// withTemplates adds templates whose handler fails as check does.
func withTemplates(check func(namedValues) error, templates ...string) func(*server.Server) {
	return func(srv *server.Server) {
		for _, template := range templates {
			must(srv.AddResourceTemplate(server.ResourceTemplate{
				ResourceTemplate: protocol.ResourceTemplate{URITemplate: template, Name: template},
				Handler: func(_ context.Context, _ *server.Request, uri string, values namedValues) (protocol.ResourceResult, error) {
					return protocol.ResourceResult{Contents: []protocol.ResourceContents{{URI: uri, Text: new("")}}}, check(values)
				}}))
		}
	}
}

// withResource adds a resource that is listed as one type and gives these contents.
func withResource(uri, listedType string, contents protocol.ResourceContents) func(*server.Server) {
	return func(srv *server.Server) {
		must(srv.AddResource(server.Resource{Resource: protocol.Resource{URI: uri, Name: "added", MIMEType: listedType},
			Handler: server.Static(contents)}))
	}
}

func textAs(mediaType, text string) protocol.ResourceContents {
	return protocol.ResourceContents{MIMEType: mediaType, Text: &text}
}

func blobAs(mediaType, data string) protocol.ResourceContents {
	return protocol.ResourceContents{MIMEType: mediaType, Blob: []byte(data)}
}

func givingValue(name, text string) func(*harness.Options) {
	return func(options *harness.Options) {
		options.Values = map[string]message.JSON{name: parsed(message.Encode(text))}
	}
}

func asksFor(method, text string) test {
	return func(line string) bool { return methodOf(line) == method && strings.Contains(line, text) }
}

// backtracking lists a template in place of the fixture's, and matches each URI against a pattern for it.
func backtracking(template, pattern string) mutant {
	compiled := regexp2.MustCompile(pattern)
	return mutant{Case: "listed/template-time", Fault: "backtracks on " + template, Says: template + `" explodes`,
		Out: replaceOut("test://template/{id}/data", template),
		In: func(line string, _ func(string)) string {
			_, err := compiled.MatchString(parsed(line).Get("params", "uri").Text())
			must(err)
			return line
		}}
}

// returningURI is an Out that gives the contents of matching reads another URI.
func returningURI(read, uri string) func(string, string) string {
	return editResult(`"uri":"`+read, func(result doc) { result["contents"].([]any)[0].(doc)["uri"] = uri })
}

var _ = register(
	mutant{Case: "listed/prompts", Fault: "one throws", Says: `"review" with no arguments got error -32603`,
		Server: withPrompt(alwaysThrowing)},
	mutant{Case: "listed/prompts", Fault: "throws with or without its option", Says: "no arguments got error -32603",
		Server: withPrompt(alwaysThrowing, "tone?")},
	mutant{Case: "listed/prompts", Fault: "lists one under another name", Says: "a prompt that is not listed",
		Out: replaceOut(`"name":"test_prompt_with_arguments"`, `"name":"renamed"`)},
	mutant{Case: "listed/prompts", Fault: "throws on the user's value", Says: "that you gave got error -32603",
		Server: withPrompt(alwaysThrowing, "code"), Options: givingValue("code", "print(1)")},
	mutant{Case: "listed/prompts", Fault: "throws on its own completion", Warns: true, Says: "own completions",
		In: answerOn(asksFor("prompts/get", "paris"), internalError)},
	mutant{Case: "listed/prompts", Fault: "never answers one", Says: `"test_simple_prompt" with no arguments got no response`,
		In: dropOn(asksFor("prompts/get", "test_simple_prompt"))},
	mutant{Case: "listed/prompts", Fault: "has no handler", Says: "-32601", In: replaceIn("prompts/get", "prompts/none")},

	mutant{Case: "listed/prompt-values", Fault: "throws on a guess", Warns: true, Says: "the guess may be wrong",
		Server: withPrompt(alwaysThrowing, "code")},
	mutant{Case: "listed/prompt-values", Fault: "formats twice", Warns: true, Says: `braces as "code"`,
		Server: withPrompt(throwingIf(func(v namedValues) bool { return strings.Contains(v["code"], "{") }), "style", "code")},
	mutant{Case: "listed/prompt-values", Fault: "exits on Unicode", Says: "with Unicode", In: crashOn(containing("東京"))},

	mutant{Case: "listed/optional-arguments", Fault: "needs one", Says: "with them it is served",
		Server: withPrompt(throwingIf(func(v namedValues) bool { return v["tone"] == "" }), "code", "tone?")},
	mutant{Case: "listed/optional-arguments", Fault: "prints undefined", Warns: true, Says: `has "undefined"`,
		Server: withPrompt(func(v namedValues) (string, error) {
			return "Be " + cmp.Or(v["tone"], "undefined"), nil
		}, "tone?")},

	mutant{Case: "listed/prompt-templating", Fault: "renders twice", Says: "evaluated it",
		Out: replaceOut("{{1361*1777}}", "2418497")},
	mutant{Case: "listed/prompt-templating", Fault: "takes it for a format", Says: "for a format",
		Out: replaceOut("%d", "%!d(MISSING)")},
	mutant{Case: "listed/prompt-templating", Fault: "takes it for a replacement", Says: "its own placeholder",
		Out: replaceOut("$&", "{{arg1}}")},
	mutant{Case: "listed/prompt-templating", Fault: "puts a bare name there", Says: "its own placeholder",
		Out: replaceOut("$&", "ARG1")},

	mutant{Case: "prompts/missing-argument", Fault: "checks only the first", Warns: true, Says: "a result",
		Sent: `"arg2" left out`, In: answerOn(func(line string) bool {
			return asksFor("prompts/get", "arg1")(line) && !strings.Contains(line, "arg2")
		}, emptyPrompt)},

	mutant{Case: "resources/read-listed", Fault: "throws for one on the last page", Warns: true,
		Says: `item/130" got error -32603`, In: answerOn(asksFor("resources/read", "item/130"), internalError)},
	mutant{Case: "resources/read-listed", Fault: "does not find one", Warns: true, Says: "though it is listed",
		In: replaceIn("test://static-binary", "test://other")},
	mutant{Case: "resources/read-listed", Fault: "has no handler", Says: "-32601",
		In: replaceIn("resources/read", "resources/none")},
	mutant{Case: "resources/templates", Fault: "throws", Warns: true, Says: "gives an empty list",
		In: answerOn(calls("resources/templates/list"), internalError)},
	mutant{Case: "completion/served", Fault: "throws for a second argument", Warns: true, Says: "-32603", Sent: "arg2",
		In: answerOn(asksFor("completion/complete", "arg2"), internalError)},

	mutant{Case: "listed/templates", Fault: "throws on the user's value", Says: "that you gave got error -32603",
		In: answerOn(asksFor("resources/read", "4711"), internalError), Options: givingValue("id", "4711")},
	mutant{Case: "listed/templates", Fault: "does not find its own completion", Warns: true,
		Says: "own completions got error -32602", In: answerOn(asksFor("resources/read", "/123/"), invalidValue)},

	mutant{Case: "listed/template-values", Fault: "throws for a missing row", Warns: true, Says: "values that name nothing",
		Server: withTemplates(func(v namedValues) error {
			if v["id"] != "1" {
				return errThrown
			}
			return nil
		}, "users://{id}/profile")},
	mutant{Case: "listed/template-values", Fault: "throws on a guess", Warns: true, Says: "guessed values got error -32603",
		Server: withTemplates(func(namedValues) error { return errThrown }, "users://{name}/profile")},
	mutant{Case: "listed/template-values", Fault: "decodes twice", Warns: true, Says: `percent signs as "id"`,
		In: answerOn(asksFor("resources/read", "%25"), internalError)},
	mutant{Case: "listed/template-values", Fault: "needs a parameter", Warns: true, Says: "parameters left out",
		Out: replaceOut("{id}/data", "{id}/data{?page}"),
		In:  answerOn(asksFor("resources/read", `/data"`), internalError)},

	mutant{Case: "listed/content-types", Fault: "lists another type", Warns: true, Says: `listed as "text/csv" and read as`,
		Server: withResource("notes://a", "text/csv", textAs("application/json", "{}"))},
	mutant{Case: "listed/content-types", Fault: "prints a dict", Warns: true, Says: "does not parse as JSON",
		Server: withResource("notes://a", "application/json", textAs("", "{'a': 1}"))},
	mutant{Case: "listed/content-types", Fault: "encodes twice", Warns: true, Says: "do not begin as that format",
		Server: withResource("notes://a", "", blobAs("application/pdf", "JVBERi0xLjQK"))},
	mutant{Case: "listed/content-types", Fault: "an image as text", Warns: true, Says: "as text and not as a blob",
		Server: withResource("notes://a", "", textAs("image/png", "iVBORw0KGgo="))},
	mutant{Case: "listed/content-types", Fault: "a PNG as JPEG in a prompt", Warns: true, Says: "those of image/png",
		Out: substituting(`"messages"`, "image/png", "image/jpeg")},

	mutant{Case: "listed/content-uris", Fault: "a file name", Warns: true, Says: "no URI",
		Out: returningURI("test://static-text", "static.txt")},
	mutant{Case: "listed/content-uris", Fault: "the template", Warns: true, Says: "braces still in it",
		Out: returningURI("test://template/123", "test://template/{id}/data")},
	mutant{Case: "listed/content-uris", Fault: "a constant", Warns: true, Says: "several other resources",
		Out: returningURI("conform://item", "test://static-text")},
	mutant{Case: "listed/content-uris", Fault: "a typing error", Warns: true, Says: "does not exist",
		Out: returningURI("test://static-text", "test://static-txet")},

	backtracking("tags://{tags*}", `^tags://([^/]+(?:,[^/]+)*)$`),
	backtracking("tags://all{/tags*}/end", `^tags://all(/.+)+/end$`),
	backtracking("tags://all{?tags*}", `^tags://all\?tags=([^/]+&?)+$`),
	backtracking("tags://all/{a}{b}{c}{d}", `^tags://all/([^/]+)([^/]+)([^/]+)([^/]+)$`),
)
