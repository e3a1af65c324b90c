package message

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// unlogged are the fields that may hold a peer's own secrets, and those that say nothing about MCP.
var unlogged = []string{"Authorization", "Proxy-Authorization", "Cookie", "Set-Cookie", "Date"}

// DescribeHead words the head of an HTTP response for the wire log.
func DescribeHead(status int, header http.Header) string {
	return fmt.Sprintf("HTTP %d [%s]", status, DescribeFields(header))
}

// DescribeFields words header fields for the wire log, leaving out those that are named.
func DescribeFields(header http.Header, without ...string) string {
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if !slices.Contains(unlogged, name) && !slices.Contains(without, name) {
			fields = append(fields, name+": "+Excerpt(strings.Join(header[name], ", "), Short))
		}
	}
	return Excerpt(strings.Join(fields, "; "), Long)
}

// DescribePayload words a body for the wire log. Either its label or its text may be empty.
func DescribePayload(label, text string) string {
	if text = Excerpt(text, Long); label == "" {
		return text
	}
	return strings.TrimSpace("(" + label + ") " + text)
}
