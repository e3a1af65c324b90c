package gateway

import (
	"bytes"
	"maps"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/shape"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

type object = message.Object

// Marker tells an item of the upstream from all others, whatever a gateway calls it. It is in the item's name and
// description, and has no character that a gateway might replace.
type Marker string

const (
	markerStart = "mcpconform"
	markedAs    = "for a test, marked "
)

// The items that each list has from the start, since a gateway may ask for its lists only once.
const (
	// Plain has only what is required. Its tool takes any arguments.
	Plain Marker = markerStart + "plain"
	// Defined has every member that the revision defines but _meta, which Meta adds. Unknown adds members of no revision.
	Defined Marker = markerStart + "defined"
	Meta    Marker = markerStart + "meta"
	Unknown Marker = markerStart + "unknown"
	// Later is on the second page. Its tool mirrors the argument "region" in a header.
	Later Marker = markerStart + "later"
)

// UnknownMember is the name of the member that no revision defines.
const UnknownMember = "mcpConformNovelty"

// Instructions are those of the upstream.
const Instructions = "Call these tools only to test a gateway. Ünïcödé stays: 世界."

var anyMarker = lazy.Regexp(`(?i)` + markerStart + `(plain|defined|meta|unknown|later|new\d+tool)`)

// markerOf returns "" for an item with several markers. That is a tool of the gateway's own, which names ours.
func markerOf(item message.JSON) (found Marker) {
	for _, match := range anyMarker().FindAll(item.Raw, -1) {
		marker := Marker(bytes.ToLower(match))
		if found != "" && found != marker {
			return ""
		}
		found = marker
	}
	// One that merely gives our name as an example has none of our words around it.
	described := bytes.Contains(item.Raw, []byte(markedAs+found))
	if !described && !anyMarker().MatchString(item.Get("name").Text()) {
		return ""
	}
	return found
}

// Marks reports whether a listed item is the one with this marker.
func (m Marker) Marks(item message.JSON) bool { return markerOf(item) == m }

// URI returns that of the resource with this marker.
func (m Marker) URI() string { return "conform://gateway/" + string(m) }

// IsOwn reports whether a listed item is the upstream's.
func IsOwn(item message.JSON) bool { return markerOf(item) != "" }

// List is a list method of the upstream.
type List struct {
	Method, Capability string
	// Member holds the items in a result, and Key is the member by which a request names one.
	Member, Key string
}

// The lists.
var (
	Tools     = List{"tools/list", "tools", "tools", "name"}
	Prompts   = List{"prompts/list", "prompts", "prompts", "name"}
	Resources = List{"resources/list", "resources", "resources", "uri"}
	Templates = List{"resources/templates/list", "resources", "resourceTemplates", "uriTemplate"}
	Lists     = []List{Tools, Prompts, Resources, Templates}
)

const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="

// routing names the members that belong to one hop, which a gateway may set as it likes.
var routing = []string{"resultType", "ttlMs", "cacheScope", "cursor", "nextCursor", "progressToken", "task", "execution",
	"inputResponses", "requestState"}

// Recipe returns how to make messages like the item with the marker Defined, Meta or Unknown, with further given values.
// No value is the default of its member, so that to leave one out changes the meaning.
func Recipe(like Marker, given object) shape.Recipe {
	r := shape.Recipe{Avoid: []string{"task"}, Free: object{"colour": "teal", "sizes": []int{1, 2}},
		Given: object{"_meta": nil, "isError": nil, "destructiveHint": false, "openWorldHint": false},
		Texts: map[string]string{"data": pixel, "blob": pixel, "src": "data:image/png;base64," + pixel, "sizes": "1x1",
			"mimeType": "image/png", "uri": "conform://gateway/note", "lastModified": "2026-01-02T03:04:05Z"}}
	for _, name := range routing {
		r.Given[name] = nil
	}
	switch like {
	case Meta:
		r.Given["_meta"] = object{"org.mcp-conform/note": object{"kept": true}}
	case Unknown:
		r.Extra = object{UnknownMember: "kept"}
	}
	maps.Copy(r.Given, given)
	return r
}

// Schema returns the schema of a tool with all its members. A gateway may put a definition in place of its reference.
func Schema(inlined bool) message.Object {
	place := object{"type": "object", "description": "Where to look", "required": []string{"city"},
		"properties": object{"city": object{"type": "string", "minLength": 1}}}
	properties := object{"place": place,
		"unit":  object{"type": "string", "enum": []string{"km", "mile"}, "default": "km", "title": "Unit"},
		"limit": object{"anyOf": []object{{"type": "integer", "minimum": 0}, {"type": "null"}}}}
	schema := object{"$schema": "http://json-schema.org/draft-07/schema#", "type": "object", "properties": properties,
		"required": []string{"place"}, "additionalProperties": false}
	if !inlined {
		schema["$defs"], properties["place"] = object{"place": place}, object{"$ref": "#/$defs/place"}
	}
	return schema
}

// Item returns the definition with that marker, as the upstream lists it at a revision.
func (l List) Item(revision message.Revision, marker Marker) message.Object {
	item := object{"name": string(marker), "description": "An item " + markedAs + string(marker) + "."}
	switch l {
	case Tools:
		item["inputSchema"] = plainSchema(marker)
	case Prompts:
		item["arguments"] = []object{{"name": "topic"}}
	case Resources:
		item["uri"] = marker.URI()
	case Templates:
		item["uriTemplate"] = marker.URI() + "/{topic}"
	}
	if !slices.Contains([]Marker{Defined, Meta, Unknown}, marker) {
		return item
	}
	recipe := Recipe(marker, object{"inputSchema": Schema(false), "outputSchema": Schema(false)})
	example := shape.ResultExamples(string(revision), l.Method, recipe)[0][l.Member].([]any)[0].(object)
	for _, member := range []string{"name", "description", l.Key} {
		example[member] = item[member]
	}
	return example
}

func plainSchema(marker Marker) object {
	properties := object{"note": object{"type": "string", "description": "Any text " + markedAs + string(marker)},
		"call": object{"type": "string"}}
	if marker == Later {
		properties["region"] = object{"type": "string", "x-mcp-header": "Region"}
	}
	return object{"type": "object", "properties": properties, "additionalProperties": true}
}

// Capabilities returns those of the upstream: all that the revision defines, but for tasks.
func Capabilities(revision message.Revision) message.Object {
	greeting := "initialize"
	if revision.Modern() {
		greeting = "server/discover"
	}
	recipe := Recipe(Defined, object{"tasks": nil, "logging": object{}, "completions": object{}})
	return shape.ResultExamples(string(revision), greeting, recipe)[0]["capabilities"].(object)
}
