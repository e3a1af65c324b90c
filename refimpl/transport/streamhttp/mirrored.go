package streamhttp

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
)

func isMirrored(name string) bool {
	const prefix = "Mcp-Param-"
	return strings.EqualFold(name, "Mcp-Method") || strings.EqualFold(name, "Mcp-Name") ||
		len(name) > len(prefix) && strings.EqualFold(name[:len(prefix)], prefix)
}

func notPlain(c rune) bool { return c > '~' || c < ' ' && c != '\t' }

// mirroredHeadersArePlain covers the headers that no tool declares too, since a proxy may have routed on them.
func mirroredHeadersArePlain(header http.Header) bool {
	for name, values := range header {
		if isMirrored(name) && slices.ContainsFunc(values,
			func(value string) bool { return strings.ContainsFunc(value, notPlain) }) {
			return false
		}
	}
	return true
}

// maskControls overwrites control characters in the mirrored headers of a POST with a byte that net/http lets
// through and the handler refuses. net/http's own refusal would lack the JSON-RPC error that MCP requires.
func maskControls(head []byte) []byte {
	if !bytes.HasPrefix(head, []byte("POST ")) {
		return head
	}
	for line := range bytes.SplitSeq(head, []byte("\n")) {
		name, value, _ := bytes.Cut(bytes.TrimSuffix(line, []byte("\r")), []byte(":"))
		if !isMirrored(string(name)) {
			continue
		}
		for i, c := range value {
			if notPlain(rune(c)) {
				value[i] = 0xff
			}
		}
	}
	return head
}
