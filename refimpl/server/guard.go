package server

import (
	"fmt"
	"unicode/utf8"

	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// guardOutput keeps the first limit bytes of the text blocks together, and ends a cut result with a notice.
func guardOutput(blocks []protocol.Content, limit int) []protocol.Content {
	total := 0
	for _, block := range blocks {
		if block.Text != nil {
			total += len(*block.Text)
		}
	}
	if total <= limit {
		return blocks
	}
	var guarded []protocol.Content
	kept, cut := 0, false
	for _, block := range blocks {
		if block.Text == nil {
			guarded = append(guarded, block)
			continue
		}
		if cut {
			continue
		}
		text := *block.Text
		if end := limit - kept; end < len(text) {
			for end > 0 && !utf8.RuneStart(text[end]) {
				end--
			}
			text, cut = text[:end], true
		}
		block.Text, kept = &text, kept+len(text)
		guarded = append(guarded, block)
	}
	return append(guarded,
		protocol.Text(fmt.Sprintf("[The result was cut from %d to %d bytes. Ask for less at a time.]", total, kept)))
}
