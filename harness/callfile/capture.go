package callfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// Capture takes one value from an answer, by a path into its JSON or by a pattern.
type Capture struct {
	Variable string
	source   string
	path     []string
	pattern  *regexp.Regexp
}

var pathSegment = lazy.Regexp(`^(?:\.([\pL\pM\pN_@$:-]+)|\[(-?\d+)\]|\["([^"]*)"\]|\['([^']*)'\])`)

// parsePath takes a.b[0]["c d"], with or without the $ that JSONPath puts first.
func parsePath(text string) (path []string, ok bool) {
	switch {
	case text == "$" || strings.HasPrefix(text, "$.") || strings.HasPrefix(text, "$["):
		text = text[1:]
	case text[0] != '[' && text[0] != '.':
		text = "." + text
	}
	for text != "" {
		segment := pathSegment().FindStringSubmatch(text)
		if segment == nil || len(path) == maxDepth {
			return nil, false
		}
		path, text = append(path, strings.Join(segment[1:], "")), text[len(segment[0]):]
	}
	return path, true
}

// take returns the value, or else says what was there instead. Null and the empty text count as no value,
// since a request with one in the place of an id may mean "all".
func (c Capture) take(from content) (value message.JSON, instead string) {
	if c.pattern != nil {
		for _, text := range from.texts {
			if match := c.pattern.FindStringSubmatch(text); match != nil && match[len(match)-1] != "" {
				return message.JSON{Raw: []byte(message.Encode(match[len(match)-1]))}, ""
			}
		}
		return value, fmt.Sprintf("the pattern %.160q finds nothing", c.source)
	}
	instead = "there is no structured content, and no text that is JSON"
	for i, document := range from.documents {
		switch found := follow(document, c.path); {
		case found.Type() == "null" || string(found.Raw) == `""`:
			instead = fmt.Sprintf("%.160s is null or empty", c.source)
		case found.Exists():
			return message.JSON{Raw: found.Raw.Clone()}, ""
		case i == 0:
			instead = fmt.Sprintf("the JSON, which is of type %s, has nothing at %.160s", document.Type(), c.source)
		}
	}
	return value, instead
}

func follow(value message.JSON, path []string) message.JSON {
	for _, segment := range path {
		index, err := strconv.Atoi(segment)
		if err != nil || value.Type() != "array" {
			value = value.Get(segment)
			continue
		}
		items := value.Items()
		if index < 0 {
			index += len(items)
		}
		if index < 0 || index >= len(items) {
			return message.JSON{}
		}
		value = items[index]
	}
	return value
}
