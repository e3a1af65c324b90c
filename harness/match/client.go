package match

import (
	"encoding/base64"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/onsi/gomega/format"
	"github.com/onsi/gomega/types"

	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

// Gomega prints a value that does not match by reflection. From a client's request it would reach the whole run,
// and read maps that other goroutines write.
func init() {
	format.RegisterCustomFormatter(func(value any) (string, bool) {
		switch request := value.(type) {
		case *asserver.Inbound:
			if request != nil {
				return request.Describe(), true
			}
		case *asserver.HTTPRequest:
			if request != nil {
				return request.Verb + " " + request.Path, true
			}
		}
		return "", false
	})
}

// findingMatcher words its failure as a finding, so that an assertion needs no note.
type findingMatcher[Actual any] struct {
	// inspect says whether the value matches, and what was seen. That text serves under NotTo too.
	inspect func(Actual) (matches bool, seen string)
}

func finding[Actual any](inspect func(Actual) (matches bool, seen string)) types.GomegaMatcher {
	return findingMatcher[Actual]{inspect}
}

func (m findingMatcher[Actual]) Match(actual any) (bool, error) {
	value, ok := actual.(Actual)
	if !ok {
		return false, fmt.Errorf("the matcher takes a %T, not a %T", value, actual)
	}
	matches, _ := m.inspect(value)
	return matches, nil
}

func (m findingMatcher[Actual]) FailureMessage(actual any) string {
	_, seen := m.inspect(actual.(Actual))
	return seen
}

func (m findingMatcher[Actual]) NegatedFailureMessage(actual any) string {
	return m.FailureMessage(actual)
}

func told(test func(message.ClientOutcome) bool) types.GomegaMatcher {
	return finding(func(r message.ClientOutcome) (bool, string) { return test(r), r.String() })
}

// BeDelivered matches a command whose application got the result that belongs to it.
func BeDelivered() types.GomegaMatcher { return told(message.ClientOutcome.Delivered) }

// HaveSucceeded matches a command whose application got a result, be it the wrong one.
func HaveSucceeded() types.GomegaMatcher {
	return finding(func(r message.ClientOutcome) (bool, string) {
		if r.Succeeded() && !r.ToModel {
			return true, "the application got a result"
		}
		return r.Succeeded(), r.String()
	})
}

// HaveFailed matches a command whose application got an error. A crash is not that.
func HaveFailed() types.GomegaMatcher { return told(message.ClientOutcome.Failed) }

// HaveConcluded matches a command that has come to any end.
func HaveConcluded() types.GomegaMatcher { return told(message.ClientOutcome.Concluded) }

// HaveResultText matches a command whose application got a tool's result that begins with this block of text.
func HaveResultText(text string) types.GomegaMatcher {
	return told(func(r message.ClientOutcome) bool { return r.Text() == text })
}

// BeAlive matches the health of a target that still serves, if only on a new connection.
func BeAlive() types.GomegaMatcher {
	return finding(func(h verdict.Health) (bool, string) { return !h.Damaged(), h.Detail })
}

// EachMessage matches a client's messages if all of them match, and names the first that does not.
// Unlike Gomega's HaveEach, it takes an empty list.
func EachMessage(matcher types.GomegaMatcher) types.GomegaMatcher {
	return &eachMessage{matcher: matcher}
}

type eachMessage struct {
	matcher types.GomegaMatcher
	failed  *asserver.Inbound
}

func (m *eachMessage) Match(actual any) (bool, error) {
	messages, ok := actual.([]*asserver.Inbound)
	if !ok {
		return false, fmt.Errorf("the matcher takes a %T, not a %T", messages, actual)
	}
	for _, in := range messages {
		if matches, err := m.matcher.Match(in); err != nil || !matches {
			m.failed = in
			return false, err
		}
	}
	return true, nil
}

func (m *eachMessage) FailureMessage(any) string {
	return fmt.Sprintf("in %s, %s", m.failed.Describe(), m.matcher.FailureMessage(m.failed))
}

func (m *eachMessage) NegatedFailureMessage(any) string { return "every message was so" }

// HaveMethod matches a client's message with that JSON-RPC method.
func HaveMethod(method string) types.GomegaMatcher {
	return finding(func(in *asserver.Inbound) (bool, string) {
		return in.Method == method, "the message is " + in.Describe()
	})
}

// HaveID matches a client's message that has the member id.
func HaveID() types.GomegaMatcher {
	return finding(func(in *asserver.Inbound) (bool, string) { return in.ID.Exists(), in.ID.String() })
}

// ShareIDWith matches a client's message that has the id of another.
func ShareIDWith(other *asserver.Inbound) types.GomegaMatcher {
	return finding(func(in *asserver.Inbound) (bool, string) {
		return in.ID.Canonical() == other.ID.Canonical(), in.ID.String()
	})
}

// ShareConnectionWith matches a client's gRPC call that came on the HTTP/2 connection of another.
func ShareConnectionWith(other *asserver.Inbound) types.GomegaMatcher {
	return matcher("share the connection", func(in *asserver.Inbound) bool { return in.Stream().Conn == other.Stream().Conn })
}

// HaveParam matches a client's message whose params have a value at that path.
func HaveParam(path ...string) types.GomegaMatcher {
	return finding(func(in *asserver.Inbound) (bool, string) {
		value := in.Params.Get(path...)
		return value.Exists(), value.String()
	})
}

// HaveParamText matches a client's message whose params have that string at the path.
func HaveParamText(text string, path ...string) types.GomegaMatcher {
	return finding(func(in *asserver.Inbound) (bool, string) {
		value := in.Params.Get(path...)
		return value.Text() == text, value.String()
	})
}

// HaveVerb matches a client's message that came with that HTTP method.
func HaveVerb(verb string) types.GomegaMatcher {
	return finding(func(in *asserver.Inbound) (bool, string) { return in.Verb == verb, "the method is " + quote(in.Verb) })
}

// headerMatcher takes both kinds of a client's HTTP request: *asserver.Inbound and *asserver.HTTPRequest.
type headerMatcher struct{ findingMatcher[http.Header] }

func inHeader(inspect func(http.Header) (matches bool, seen string)) types.GomegaMatcher {
	return headerMatcher{findingMatcher[http.Header]{inspect}}
}

func headerOf(actual any) any {
	switch request := actual.(type) {
	case *asserver.Inbound:
		return request.Header
	case *asserver.HTTPRequest:
		return request.Header
	}
	return actual
}

func (m headerMatcher) Match(actual any) (bool, error) {
	return m.findingMatcher.Match(headerOf(actual))
}

func (m headerMatcher) FailureMessage(actual any) string {
	return m.findingMatcher.FailureMessage(headerOf(actual))
}

func (m headerMatcher) NegatedFailureMessage(actual any) string { return m.FailureMessage(actual) }

// HaveHeader matches a client's HTTP request in which that field has a value. It never shows the value, which may be
// a credential.
func HaveHeader(name string) types.GomegaMatcher {
	return inHeader(func(header http.Header) (bool, string) {
		if header.Get(name) == "" {
			return false, "the header is missing"
		}
		return true, "the request has the header " + name
	})
}

// HaveHeaderValue matches a client's HTTP request in which that field has exactly this value.
func HaveHeaderValue(name, value string) types.GomegaMatcher {
	return inHeader(func(header http.Header) (bool, string) {
		return header.Get(name) == value, name + " is " + quote(header.Get(name))
	})
}

// HaveSessionID matches a client's HTTP request that names this session.
func HaveSessionID(id string) types.GomegaMatcher {
	return inHeader(func(header http.Header) (bool, string) {
		got := header.Get(message.HeaderSession)
		return got == id, "the session id is " + quote(got)
	})
}

// HaveContentType matches a client's HTTP request whose body has that media type, with any parameters.
func HaveContentType(media string) types.GomegaMatcher {
	return inHeader(func(header http.Header) (bool, string) {
		got, _, _ := mime.ParseMediaType(header.Get("Content-Type")) // A bad parameter still yields the type.
		return got == media, "Content-Type is " + quote(header.Get("Content-Type"))
	})
}

// AcceptMedia matches a client's HTTP request whose Accept fields list all of the media types.
func AcceptMedia(media ...string) types.GomegaMatcher {
	return inHeader(func(header http.Header) (bool, string) {
		accept := strings.Join(header.Values("Accept"), ", ")
		unlisted := func(wanted string) bool { return !strings.Contains(strings.ToLower(accept), wanted) }
		return !slices.ContainsFunc(media, unlisted), "Accept is " + quote(accept)
	})
}

// MirrorMethod matches a client's message whose Mcp-Method field repeats its method.
func MirrorMethod() types.GomegaMatcher {
	return finding(func(in *asserver.Inbound) (bool, string) {
		got := in.Header.Get(message.HeaderMethod)
		return got == in.Method, "Mcp-Method is " + quote(got)
	})
}

// Mirror matches a client's HTTP request that has the field once, with this value. Base64 is right for any value,
// and required for one that is unsafe in a header.
func Mirror(name, value string) types.GomegaMatcher {
	return inHeader(func(header http.Header) (bool, string) { return mirrors(header, name, value) })
}

// MirrorParam is Mirror for the string at a path in the message's own params.
func MirrorParam(name string, path ...string) types.GomegaMatcher {
	return finding(func(in *asserver.Inbound) (bool, string) {
		return mirrors(in.Header, name, in.Params.Get(path...).Text())
	})
}

func mirrors(header http.Header, name, value string) (matches bool, seen string) {
	values := header.Values(name)
	if len(values) != 1 {
		return false, fmt.Sprintf("%s came %d times", name, len(values))
	}
	encoded := "=?base64?" + base64.StdEncoding.EncodeToString([]byte(value)) + "?="
	lookalike := strings.HasPrefix(value, "=?base64?") && strings.HasSuffix(value, "?=")
	plain := !lookalike && !strings.ContainsFunc(value, func(r rune) bool { return r < ' ' && r != '\t' || r > '~' })
	return values[0] == encoded || plain && values[0] == value,
		fmt.Sprintf("%s is %s for the value %s", name, quote(values[0]), quote(value))
}

// quote makes a client's text short enough for a finding.
func quote(text string) string { return fmt.Sprintf("%.120q", text) }
