// Package frontmatter reads the YAML that opens a SKILL.md, so that what the server lists is what the client verifies.
package frontmatter

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

const maxBytes = 1 << 20

// JSON returns the front matter of a file as a JSON object. The YAML library bounds alias expansion.
func JSON(file []byte) (jsontext.Value, error) {
	text, found := betweenFences(strings.TrimPrefix(string(file[:min(len(file), maxBytes)]), "\uFEFF"))
	if !found {
		return nil, errors.New("want YAML between two lines of ---, at the start of the file")
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, err
	}
	keepDatesAsText(&document)
	var fields map[string]any
	if err := document.Decode(&fields); err != nil {
		return nil, err
	}
	return json.Marshal(fields, json.Deterministic(true))
}

// betweenFences keeps the first fence, so that the lines in an error are those of the file.
func betweenFences(text string) (string, bool) {
	end := 0
	for line := range strings.Lines(text) {
		isFence := strings.TrimRight(line, " \t\r\n") == "---"
		if end == 0 && !isFence {
			break
		}
		if end > 0 && isFence {
			return text[:end], true
		}
		end += len(line)
	}
	return "", false
}

// keepDatesAsText follows YAML 1.2, which like JSON has no type for them.
func keepDatesAsText(node *yaml.Node) {
	if node.Tag == "!!timestamp" {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		keepDatesAsText(child)
	}
}
