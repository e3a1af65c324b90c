package secret

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// protocolWord is a method, a revision, or the name of a common member where it stands as one.
var protocolWord = lazy.Regexp(`\b(notifications/(initialized|cancelled|progress|message|resources/updated|` +
	`(tools|prompts|resources|roots)/list_changed|subscriptions/acknowledged|tasks/status|elicitation/complete)|` +
	`tools/(list|call)|prompts/(list|get)|resources/(list|read|(un)?subscribe|templates/list|directory/read)|` +
	`skills/(list|get)|tasks/(list|get|result|cancel|update)|roots/list|server/discover|subscriptions/listen|` +
	`completion/complete|logging/setLevel|sampling/createMessage|elicitation/create|application/json|text/event-stream|` +
	`2024-11-05|2025-03-26|2025-06-18|2025-11-25|2026-07-28)\b|"method": ?"(initialize|ping)"|"jsonrpc": ?"2\.0"|` +
	`"(method|params|result|error|code|message|data|_meta|protocolVersion|capabilities|(client|server)Info|name|title|` +
	`version|description|instructions|tools|prompts|resources|logging|listChanged|(input|output)Schema|arguments|` +
	`contents?|structuredContent|isError|resultType|type|text|uri|mimeType|cursor|nextCursor)":`)

// outsideProtocolWords drops what was found within a word of the protocol. Any reader knows that word,
// so a mask there would garble the report and give the value away.
func outsideProtocolWords(text string, found []span) []span {
	if len(found) == 0 {
		return nil
	}
	words := protocolWord().FindAllStringIndex(text, -1)
	return slices.DeleteFunc(found, func(at span) bool {
		return slices.ContainsFunc(words, func(word []int) bool { return word[0] <= at.start && at.end <= word[1] })
	})
}
