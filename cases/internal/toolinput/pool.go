package toolinput

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/cases/internal/toolschema"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	maxPooledNames = 500
	maxPooledEach  = 4
	maxPooledBytes = 300
	// maxSearched bounds the bytes of one result that are searched.
	maxSearched = 256 << 10
	anyPath     = "path"
)

var pathLine = lazy.Regexp(`(?m)^(/|[A-Za-z]:\\)[^\s*?][^\r\n*?]*$`)

// Pool holds values from good answers by their names, since a made-up id reaches only a tool's error path.
// They are real content, and must not be shown.
type Pool map[string][]message.JSON

// Add takes the ids and paths of a tool's result.
func (p Pool) Add(result message.JSON) {
	if len(result.Raw) > maxSearched {
		return
	}
	p.walk("", result.Get("structuredContent"), 0)
	for _, block := range result.Get("content").Items() {
		text := block.Get("text").Text()
		if document := (message.JSON{Raw: []byte(text)}); document.Valid() {
			p.walk("", document, 0)
		}
		for _, path := range pathLine().FindAllString(text, maxPooledEach) {
			p.walk(anyPath, toolschema.Encode(path), 0)
		}
	}
}

func (p Pool) walk(name string, value message.JSON, depth int) {
	if depth > maxPlaceDepth {
		return
	}
	names, items := value.Names(), value.Items()
	for _, member := range names[:min(len(names), maxPlaces)] {
		p.walk(member, value.Get(member), depth+1)
	}
	for _, item := range items[:min(len(items), maxPooledEach)] {
		p.walk(name, item, depth+1)
	}
	key := strings.Join(wordsOf(name), "")
	known := slices.ContainsFunc(p[key], func(other message.JSON) bool { return other.Canonical() == value.Canonical() })
	if (value.Type() == "number" || value.Text() != "") && len(value.Raw) <= maxPooledBytes && !known &&
		len(p[key]) < maxPooledEach && len(p) < maxPooledNames {
		p[key] = append(p[key], message.JSON{Raw: value.Raw.Clone()})
	}
}

// FromPool returns the arguments of a read-only tool with values of the pool in the place of made-up ones, and the
// values that it took. Each turn takes others.
func (t *Tool) FromPool(pool Pool, arguments message.JSON, turn int) (in Input, taken []message.JSON) {
	members, labels := Members(arguments), []string{}
	for _, p := range t.places(arguments) {
		if t.effect != readOnly || len(p.path) > 1 || !p.member || !p.value.Exists() || t.values[p.path[0]].Exists() ||
			p.role == amount || p.role >= control || p.isChoice() {
			continue
		}
		words := wordsOf(p.path[0])
		key := strings.Join(words, "")
		values := slices.Concat(pool[key], pool[strings.TrimSuffix(key, "s")])
		if len(words) > 1 {
			values = append(values, pool[words[len(words)-1]]...)
		}
		if p.role == location {
			values = append(values, pool[anyPath]...)
		}
		values = slices.DeleteFunc(values, func(value message.JSON) bool { return spellsAddress().MatchString(value.Text()) })
		if len(values) == 0 {
			continue
		}
		value := values[turn%len(values)]
		filled := value
		if p.kind() == "array" {
			filled = toolschema.Encode([]message.JSON{value})
		}
		if t.fits(replaced(p, filled)) {
			members[p.path[0]], labels, taken = filled, append(labels, p.label), append(taken, value)
		}
	}
	return Input{Arguments: toolschema.Encode(members), MayWait: true,
		Change: strings.Join(labels, ", ") + " from another tool's result"}, taken
}
