package monitor

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/shape"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

// Sender is the side that a message comes from.
type Sender string

// The senders.
const (
	Server Sender = "server"
	Client Sender = "client"
)

var (
	word       = lazy.Regexp(`\pL{2,}`)
	listedItem = lazy.Regexp(`^(tools|prompts)\[(\d+)\]`)
	numbers    = lazy.Regexp(`\[\d+\]|got [-\d.]+`)
)

// Noise reports a line, body or event that is no JSON-RPC message, as far as it may be shown.
func (t Tap) Noise(data []byte, shown string) {
	// The first words tell one stray line of a log from another, whatever times and values they hold.
	// They are taken from the data, as the same line may be shown in one case and withheld in another.
	kind := strings.Join(word().FindAllString(message.Excerpt(data, message.Short), 2), " ")
	t.Report(Framing, kind, "this is not a JSON-RPC message: "+cmp.Or(shown, "an empty body"))
}

// Frame checks a line, body or event that holds messages.
func (t Tap) Frame(revision message.Revision, frame message.JSON, batch bool) {
	if !utf8.Valid(frame.Raw) {
		t.Report(Encoding, "", "a message is not valid UTF-8: "+frame.Shown(message.Short))
	}
	if batch && revision != message.V20250326 {
		t.Report(Envelope, "batch", "a batch, which this revision does not have: "+frame.Shown(message.Short))
	}
}

// Message checks all that one message shows by itself.
func (t Tap) Message(from Sender, revision message.Revision, m message.Message) {
	if flaw := envelopeFlaw(m); flaw != "" {
		t.Report(Envelope, flaw, flaw+": "+m.Whole.Shown(message.Short))
	}
	if m.IsResponse() {
		if code := m.Error.Get("code").Int(); revision.Modern() && isUndefinedReserved(code) {
			t.Report(ReservedCodes, strconv.Itoa(code),
				fmt.Sprintf("the error code %d: %s", code, m.Error.Shown(message.Short)))
		}
		return
	}
	method := message.Excerpt(m.Method, message.Short)
	switch {
	case isNotificationWithID(m):
		t.Report(Direction, method+" id", fmt.Sprintf("the %s sent %s with an id, as if it were a request", from, method))
	case mayNotSend(from, revision, m):
		t.Report(Direction, method, fmt.Sprintf("the %s sent %s", from, method))
	default:
		t.shapes("the params of "+method, m.Params, shape.Params(string(revision), m.Method, m.Params.Raw))
	}
}

// Result checks the result of a request with that method.
func (t Tap) Result(revision message.Revision, method string, result message.JSON) {
	if result.Type() != "object" {
		return
	}
	if agreed := agreedIn(method, result); agreed.Known() {
		revision = agreed
	}
	t.metaKeys(result)
	t.shapes("the result of "+method, result, shape.Result(string(revision), method, result.Raw))
}

func (t Tap) metaKeys(holder message.JSON) {
	for _, key := range holder.Get("_meta").Names() {
		if !message.MetaKey().MatchString(key) {
			text := fmt.Sprintf("a _meta has the key %.80q", key)
			t.Report(MetaKeys, text, text)
		}
	}
}

// Unpaired reports a response that does not answer one request once. The kind says how, and has no value in it.
func (t Tap) Unpaired(kind string, response message.Message) {
	t.Report(Pairing, kind, kind+": "+response.Whole.Shown(message.Short))
}

func isNotificationWithID(m message.Message) bool {
	return m.IsRequest() && strings.HasPrefix(m.Method, "notifications/")
}

func mayNotSend(from Sender, revision message.Revision, m message.Message) bool {
	client, server := shape.Sender(string(revision), m.Method)
	if from == Client {
		return server && !client
	}
	return client && !server || m.IsRequest() && revision.Modern()
}

// shapes names the tool or prompt that a problem lies in, since its place in a list may change.
func (t Tap) shapes(where string, value message.JSON, problems []shape.Problem) {
	for _, problem := range problems {
		if value.Private() {
			problem = problem.WithoutValue()
		}
		text := fmt.Sprintf("in %s, %s", where, message.Excerpt(problem.String(), message.Short))
		if item := listedItem().FindStringSubmatch(problem.Path); item != nil {
			index, _ := strconv.Atoi(item[2]) // The pattern takes only digits.
			if name := value.Get(item[1]).At(index).Get("name").Text(); name != "" {
				text += fmt.Sprintf(" (in %q)", message.Excerpt(name, message.Short/2))
			}
		}
		t.Report(Shapes, numbers().ReplaceAllString(text, ""), text)
	}
}

func envelopeFlaw(m message.Message) string {
	switch {
	case m.Version.Text() != "2.0":
		return `"jsonrpc" is not "2.0"`
	case m.Result.Exists() && m.Error.Exists():
		return "a response has both a result and an error"
	case m.Result.Exists() && m.Result.Type() != "object":
		return "a result is not an object"
	case m.Error.Exists() && (!m.Error.Get("code").IsInt() || m.Error.Get("message").Type() != "string"):
		return "an error lacks an integer code or a string message"
	case m.IsRequest() && !isNotificationWithID(m) && m.ID.Type() != "string" && !m.ID.IsInt():
		return "a message with a method has an id that is neither a string nor an integer"
	}
	return ""
}

// isUndefinedReserved follows https://modelcontextprotocol.io/specification/2026-07-28/basic/index#error-codes.
// The codes from -32023 to -32027 belong to the Events extension: https://github.com/modelcontextprotocol/ext-events.
func isUndefinedReserved(code int) bool {
	return code <= -32028 && code >= -32099 || code == message.ResourceNotFound
}

// agreedIn returns the revision that an answer to initialize names, in which it is itself written.
func agreedIn(method string, result message.JSON) message.Revision {
	if method != "initialize" {
		return ""
	}
	return message.Revision(result.Get("protocolVersion").Text())
}
