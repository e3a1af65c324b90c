package common

import (
	"mime"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// MediaType returns the Content-Type of a reply without its parameters.
func MediaType(reply message.Reply) string {
	media, _, _ := mime.ParseMediaType(reply.Header.Get("Content-Type"))
	return media
}

// Holds runs a matcher outside an assertion.
func Holds(matcher OmegaMatcher, reply message.Reply) bool {
	matched, err := matcher.Match(reply)
	return matched && err == nil
}

// PreferNoServerFault warns of a 5xx status for an input that the server rightly refuses.
func PreferNoServerFault(t *harness.T, reply message.Reply) bool {
	return t.Prefer(reply).NotTo(HaveStatusClass(5), "the fault is the client's, which calls for a 4xx status")
}
