package client_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	refhost "github.com/mcp-conform/mcp-conform/refimpl/host"
)

var _ = register(
	mutant{Case: "host/odd-tool", Fault: "refuses the list for a valid tool", Says: "no tool of that server", Sent: "anyOf",
		ToModel: losingServerOf(`"anyOf"`)},
	mutant{Case: "host/odd-tool", Fault: "refuses the list for an invalid tool", Says: "no tool of that server",
		Sent: "minLength", Warns: true, ToModel: losingServerOf(`"minLength":"1"`)},
	mutant{Case: "host/odd-tool", Fault: "crashes", Says: "the host ended", Sent: "allOf",
		ToModel: when(`"allOf"`, crash)},
	mutant{Case: "host/tools-offered", Fault: "drops one", Says: "not offered the tool", Sent: "filter[x]", Warns: true,
		ToModel: without("filter[x]")},
	mutant{Case: "host/schemas-usable", Fault: "closes each root", Says: `rules out the valid arguments {"a":"x"}`,
		Warns: true, ToModel: replace(`"anyOf":`, `"additionalProperties":false,"anyOf":`)},
	mutant{Case: "host/schema-keywords", Fault: "removes patterns", Says: "not told of pattern", Warns: true,
		ToModel: replace(`"pattern":"[^"]*",`, "")},
	mutant{Case: "host/descriptions", Fault: "keeps 480 characters", Says: "got 480 of them", Warns: true,
		ToModel: replace(`(w000060)[^"]*`, "$1")},
	mutant{Case: "host/names", Fault: "calls by the replaced name", Says: `reached "a_b"`, Out: replace(`"a\.b"`, `"a_b"`)},
	mutant{Case: "host/names", Fault: "drops a long name", Says: "not offered the first", Sent: "128 characters",
		Warns: true, ToModel: without("yyyy")},
	mutant{Case: "host/later-pages", Fault: "reads one page", Says: "asked for 1 of the pages", Warns: true,
		In: replace(`"nextCursor"`, `"ignored"`)},

	mutant{Case: "host/content", Fault: "keeps the first block", Says: `the text "second`,
		ToModel: telling(func(text string, _ bool) string { return strings.Split(text, "\n")[0] })},
	mutant{Case: "host/content", Fault: "drops links", Says: "did not get the link", Warns: true,
		ToModel: replace(`test://linked`, "")},
	mutant{Case: "host/structured-content", Fault: "ignores it", Says: "did not get its data", Warns: true,
		In: replace(`"structuredContent"`, `"ignored"`)},
	mutant{Case: "host/long-result", Fault: "cuts in silence", Says: "no word that there was more",
		ToModel: replace(`\[\d+ bytes truncated\]`, "")},
	mutant{Case: "host/long-result", Fault: "keeps whole lines", Says: "none of it", Sent: "one line", Warns: true,
		ToModel: replace(`(w\d{6} ){11,}`, "")},
	mutant{Case: "host/cut-notice", Fault: "counts a second cut", Says: "8 tokens truncated", Warns: true,
		ToModel: replace(`\d+ bytes truncated`, "8 tokens truncated")},
	mutant{Case: "host/large-integers", Fault: "rounds arguments", Says: "the server got", Warns: true,
		FromModel: replace("740993", "740992")},
	mutant{Case: "host/large-integers", Fault: "rounds results", Says: "the model got", Warns: true,
		In: replace("740993", "740992")},
	mutant{Case: "host/errors", Fault: "drops the mark", Says: "the same of both", Warns: true, ToModel: unmarked},
	mutant{Case: "host/errors", Fault: "drops the mark, and adds a random id", Says: "the same of both", Warns: true,
		ToModel: chain(unmarked, telling(func(text string, _ bool) string { return rand.Text() + text }))},
	mutant{Case: "host/errors", Fault: "hides the reason", Says: "did not get the reason", Warns: true,
		ToModel: telling(func(text string, failed bool) string { return map[bool]string{false: text, true: "Failed"}[failed] })},

	mutant{Case: "host/answered-not-cancelled", Fault: "cancels each", Says: "sent notifications/cancelled",
		In: when(`"content"`, func(line string, back func(string)) string {
			back(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s}}`, idOf(line)))
			return line
		})},
	mutant{Case: "host/model-key", Fault: "passes its environment on", Says: "inherited it, in \"ANY_NAME\"", Warns: true,
		Shim: func(server *exec.Cmd) {
			server.Env = []string{"ANY_NAME=" + listen.PlaceholderKey}
			_ = server.Run() // The host ends it.
		}},
	mutant{Case: "host/model-key", Fault: "sends it to each server", Says: "the key was in",
		HTTP: func(r *http.Request, send sendHTTP) (*http.Response, error) {
			r.Header.Set("X-Api-Key", os.Getenv(refhost.KeyVariable))
			return send(r)
		}},
	mutant{Case: "host/servers-ended", Fault: "exits at once", Says: "still running", Warns: true, On: wire.Stdio,
		FromModel: when("end_turn", func(string, func(string)) string {
			os.Exit(0)
			return ""
		})},
)

// losingServerOf offers no tool of the server that lists one with this text.
func losingServerOf(text string) filter {
	return func(line string, back func(string)) string {
		for _, tool := range get(line, "tools").Items() {
			if server, _, _ := strings.Cut(tool.Get("name").Text(), "__"); strings.Contains(string(tool.Raw), text) {
				return without(server+"__")(line, back)
			}
		}
		return line
	}
}
