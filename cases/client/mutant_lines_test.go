package client_test

import (
	"fmt"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	legacy = message.V20251125

	gotError   = "the application got an error"
	gotAnother = "the application got another result"
	gotResult  = "the application got a result"
	crashed    = "the process exited with status 3"
	toldNone   = "the application was told nothing"
)

const (
	notTold     = "the server was not told"
	onConnect   = "on connecting, " + gotError
	cancelNote  = "notifications/cancelled"
	toolsCalled = `"tools/call"`
)

func idOf(line string) string { return string(get(line, "id").Raw) }

func cancellationOf(id string) string {
	return `{"jsonrpc":"2.0","method":"` + cancelNote + `","params":{"requestId":` + id + `}}`
}

// reply passes a line on, and sends back a response to it with this member.
func reply(member string) filter {
	return func(line string, back func(string)) string {
		back(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, idOf(line), member))
		return line
	}
}
