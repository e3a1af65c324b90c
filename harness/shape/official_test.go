package shape_test

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

var specFolder = os.Getenv("MCP_SPEC_DIR")

type node = map[string]any

// official is the published schema of one revision.
type official struct {
	revision    string
	prefix      string
	definitions node
	compiler    *jsonschema.Compiler
	compiled    map[string]*jsonschema.Schema
	// messages maps each method to the definition of its request or notification.
	messages map[string]string
}

var loaded = map[string]*official{}

func readSpecJSON(path string) any {
	GinkgoHelper()
	data, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	var value any
	Expect(json.Unmarshal(data, &value)).To(Succeed())
	return value
}

func loadOfficial(revision string) *official {
	GinkgoHelper()
	if specFolder == "" {
		Skip("needs a copy of the MCP specification, in the folder that MCP_SPEC_DIR names")
	}
	if loaded[revision] != nil {
		return loaded[revision]
	}
	document := readSpecJSON(filepath.Join(specFolder, revision, "schema.json")).(node)
	o := &official{revision: revision, prefix: "$defs", compiler: jsonschema.NewCompiler(),
		compiled: map[string]*jsonschema.Schema{}}
	if document[o.prefix] == nil {
		o.prefix = "definitions"
	}
	o.definitions = document[o.prefix].(node)
	relax(o.definitions)
	o.messages = messagesIn(o.definitions)
	Expect(o.compiler.AddResource("urn:mcp", document)).To(Succeed())
	loaded[revision] = o
	return o
}

// relax makes the allowances that the shapes make on purpose. Formats are annotations. Free-form JSON may hold null
// and fractions, and the answer to a form may be a fraction. A read may lack cache hints, as an official example does.
func relax(definitions node) {
	read := definitions["ReadResourceResult"].(node)
	read["required"] = slices.DeleteFunc(read["required"].([]any),
		func(name any) bool { return name == "ttlMs" || name == "cacheScope" })
	if definitions["JSONValue"] != nil {
		definitions["JSONValue"] = node{}
	}
	eachObject(definitions["ElicitResult"], func(schema node) {
		if types, ok := schema["type"].([]any); ok {
			types[slices.Index(types, any("integer"))] = "number"
		}
	})
	eachObject(definitions, func(schema node) {
		if _, isKeyword := schema["format"].(string); isKeyword {
			delete(schema, "format")
		}
	})
}

func eachObject(value any, visit func(node)) {
	switch value := value.(type) {
	case node:
		visit(value)
		for _, child := range value {
			eachObject(child, visit)
		}
	case []any:
		for _, child := range value {
			eachObject(child, visit)
		}
	}
}

func (o *official) accepts(definition string, value any) bool {
	if o.compiled[definition] == nil {
		o.compiled[definition] = o.compiler.MustCompile("urn:mcp#/" + o.prefix + "/" + definition)
	}
	return o.compiled[definition].Validate(value) == nil
}

func dig(value any, keys ...string) any {
	for _, key := range keys {
		object, _ := value.(node)
		value = object[key]
	}
	return value
}

func lastStep(ref any) string { return ref.(string)[strings.LastIndex(ref.(string), "/")+1:] }

func messagesIn(definitions node) map[string]string {
	found := map[string]string{}
	for name, definition := range definitions {
		if method, ok := dig(definition, "properties", "method", "const").(string); ok && name != "ClientNotification" {
			found[method] = name
		}
	}
	return found
}

// sends reports whether the unions of a side, "Client" or "Server", list the method.
func (o *official) sends(side, method string) bool {
	for _, union := range []string{side + "Request", side + "Notification"} {
		listed := []any{o.definitions[union]}
		alternatives, _ := dig(o.definitions[union], "anyOf").([]any)
		for _, alternative := range alternatives {
			listed = append(listed, o.definitions[lastStep(dig(alternative, "$ref"))])
		}
		if slices.ContainsFunc(listed,
			func(message any) bool { return dig(message, "properties", "method", "const") == method }) {
			return true
		}
	}
	return false
}

// acceptsParams puts the params in a message. Nil stands for none.
func (o *official) acceptsParams(method string, params *any) bool {
	message := node{"jsonrpc": "2.0", "id": 1.0, "method": method}
	if params != nil {
		message["params"] = *params
	}
	envelope := "JSONRPCRequest"
	if strings.HasPrefix(method, "notifications/") {
		envelope = "JSONRPCNotification"
	}
	return o.accepts(envelope, message) && o.accepts(o.messages[method], message)
}

// results names the definitions that may answer a method, the ordinary one first.
func (o *official) results(method string) []string {
	name, isRequest := strings.CutSuffix(o.messages[method], "Request")
	if !isRequest {
		return nil
	}
	if o.definitions[name+"Result"] == nil {
		return []string{"Result"}
	}
	names := []string{name + "Result"}
	if dig(o.definitions[name+"ResultResponse"], "properties", "result", "anyOf") != nil {
		names = append(names, "InputRequiredResult")
	}
	if o.revision == "2025-11-25" && slices.Contains([]string{"CallTool", "CreateMessage", "Elicit"}, name) {
		names = append(names, "CreateTaskResult")
	}
	return names
}

// acceptsResult lets resultType choose among the definitions, as the prose does. The schema's own union would take
// any object that has a resultType.
func (o *official) acceptsResult(method string, result any) bool {
	names := o.results(method)
	if resultType, ok := dig(result, "resultType").(string); ok && slices.Contains(names, "InputRequiredResult") {
		switch resultType {
		case "complete":
			names = names[:1]
		case "input_required":
			names = names[1:]
		default:
			names = []string{"Result"}
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return o.accepts(name, result) })
}

// generate makes a random instance of a schema, with most of its optional members.
func (o *official) generate(random *rand.Rand, value any) any {
	schema, _ := value.(node)
	choose := func(list any) any { return list.([]any)[random.IntN(len(list.([]any)))] }
	switch {
	case schema["$ref"] != nil:
		return o.generate(random, o.definitions[lastStep(schema["$ref"])])
	case schema["const"] != nil:
		return schema["const"]
	case schema["enum"] != nil:
		return choose(schema["enum"])
	case schema["anyOf"] != nil:
		return o.generate(random, choose(schema["anyOf"]))
	case schema["allOf"] != nil:
		all := node{}
		for _, part := range schema["allOf"].([]any) {
			maps.Copy(all, o.generate(random, part).(node))
		}
		return all
	}
	kind := schema["type"]
	if _, several := kind.([]any); several {
		kind = choose(kind)
	}
	switch kind {
	case "object":
		return o.generateObject(random, schema)
	case "array":
		return []any{o.generate(random, schema["items"])}
	case "boolean":
		return true
	case "integer":
		return 3.0
	case "number":
		return 0.5
	case "null":
		return nil
	}
	return "text"
}

func (o *official) generateObject(random *rand.Rand, schema node) node {
	object := node{}
	properties, _ := schema["properties"].(node)
	required, _ := schema["required"].([]any)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if slices.Contains(required, any(name)) || random.IntN(8) > 0 {
			object[name] = o.generate(random, properties[name])
		}
	}
	if others, ok := schema["additionalProperties"].(node); ok && len(others) > 0 {
		object["other"] = o.generate(random, others)
	}
	return object
}
