package harness

import (
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/shape"
)

// Rule is something that the traffic monitor checks in every case. A breach is charged to the one case that
// watches the rule, not to the case in which it happened, so that one root cause is one finding.
type Rule int

// The rules.
const (
	// Framing is broken by a line, body or event that is not a JSON-RPC message.
	Framing Rule = iota + 1
	// Encoding is broken by a message that is not UTF-8.
	Encoding
	// Envelope is broken by a message that JSON-RPC or MCP's base protocol does not allow.
	Envelope
	// Pairing is broken by a response to no request, or by a second response.
	Pairing
	// Shapes is broken by a result or by params that lack what their method requires.
	Shapes
	// Direction is broken by a message that the target's role may not send.
	Direction
	// ReservedCodes is broken by an error code that MCP keeps for itself and has not defined.
	ReservedCodes
	// Stability is broken by a target that fails in a way that no single case brings about.
	Stability
)

type breach struct {
	// kind is the same for breaches that one change would mend.
	kind, text string
	// caseID is empty for a breach during start-up.
	caseID string
	order  int
}

type watched struct {
	rule     Rule
	revision Revision
}

type monitor struct {
	mu       sync.Mutex
	breaches map[watched][]breach
}

// note keeps each kind of breach from the earliest case in the plan, so that the report does not depend on scheduling.
func (m *monitor) note(key watched, found breach) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.breaches == nil {
		m.breaches = map[watched][]breach{}
	}
	all := m.breaches[key]
	if same := slices.IndexFunc(all, func(b breach) bool { return b.kind == found.kind }); same >= 0 {
		if all[same].order <= found.order {
			return
		}
		all = slices.Delete(all, same, same+1)
	}
	at := sort.Search(len(all), func(i int) bool { return all[i].order > found.order })
	all = slices.Insert(all, at, found)
	m.breaches[key] = all[:min(len(all), maxFaults+1)]
}

// move charges what was seen at one revision to another.
func (m *monitor) move(from, to Revision) {
	for rule := Framing; rule <= Stability; rule++ {
		for _, found := range m.found(watched{rule, from}) {
			m.note(watched{rule, to}, found)
		}
	}
}

func (m *monitor) found(key watched) []breach {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.breaches[key])
}

func (s *Session) report(rule Rule, format string, arguments ...any) {
	s.t.report(rule, format, arguments...)
}

// report takes all breaches of one format for one kind.
func (t *T) report(rule Rule, format string, arguments ...any) {
	t.reportKind(rule, format, fmt.Sprintf(format, arguments...))
}

func (t *T) reportKind(rule Rule, kind, text string) {
	// While the era is unknown, so are the rules.
	if !t.detecting {
		t.bench.monitor.note(watched{rule, t.revision}, breach{kind, text, t.job.ID, t.job.order})
	}
}

var letters = regexp.MustCompile(`\pL{2,}`)

// firstWords tells one stray line of a log from another, whatever times and values they hold.
func firstWords(text string) string { return strings.Join(letters.FindAllString(text, 2), " ") }

// reportShapes names the tool or prompt that a problem lies in, since its place in a list may change.
func (t *T) reportShapes(where string, value JSON, problems []shape.Problem) {
	for _, problem := range problems {
		if value.private {
			problem = problem.WithoutValue()
		}
		text := fmt.Sprintf("in %s, %s", where, excerpt(problem.String(), shortExcerpt))
		if item := listedItem.FindStringSubmatch(problem.Path); item != nil {
			index, _ := strconv.Atoi(item[2]) // The pattern takes only digits.
			if name := value.Get(item[1]).At(index).Get("name").Text(); name != "" {
				text += fmt.Sprintf(" (in %q)", excerpt(name, shortExcerpt/2))
			}
		}
		t.reportKind(Shapes, numbers.ReplaceAllString(text, ""), text)
	}
}

var (
	listedItem = regexp.MustCompile(`^(tools|prompts)\[(\d+)\]`)
	numbers    = regexp.MustCompile(`\[\d+\]|got [-\d.]+`)
)

func (s *Session) inspect(m Message) {
	if flaw := envelopeFlaw(m); flaw != "" {
		s.t.reportKind(Envelope, flaw, flaw+": "+m.Whole.shown(shortExcerpt))
	}
	if m.IsResponse() {
		if code := m.Error.Get("code").Int(); s.revision.Modern() && undefinedReservedCode(code) {
			s.t.reportKind(ReservedCodes, strconv.Itoa(code), fmt.Sprintf("the error code %d: %s", code, m.Error.shown(shortExcerpt)))
		}
		return
	}
	method := excerpt(m.Method, shortExcerpt)
	if client, server := shape.Sender(string(s.revision), m.Method); client && !server || m.IsRequest() && s.revision.Modern() {
		s.t.reportKind(Direction, method, "the server sent "+method)
	} else {
		s.t.reportShapes("the params of "+method, m.Params, shape.Params(string(s.revision), m.Method, m.Params.Raw))
	}
}

func envelopeFlaw(m Message) string {
	switch {
	case m.version.Text() != "2.0":
		return `"jsonrpc" is not "2.0"`
	case m.Result.Exists() && m.Error.Exists():
		return "a response has both a result and an error"
	case m.Result.Exists() && m.Result.Type() != "object":
		return "a result is not an object"
	case m.Error.Exists() && (!m.Error.Get("code").IsInt() || m.Error.Get("message").Type() != "string"):
		return "an error lacks an integer code or a string message"
	case m.IsRequest() && m.ID.Type() != "string" && !m.ID.IsInt():
		return "a message with a method has an id that is neither a string nor an integer"
	}
	return ""
}

// undefinedReservedCode follows https://modelcontextprotocol.io/specification/2026-07-28/basic/index#error-codes.
func undefinedReservedCode(code int) bool {
	return code <= -32023 && code >= -32099 || code == -32002
}

func (s *Session) inspectAnswer(x *Exchange, response Message) {
	answer := Reply{Message: response, SentID: x.id}
	switch {
	case x.batch:
	case x.answers > 1:
		s.report(Pairing, "a second response to the id %s: %s", excerpt(x.id, shortExcerpt), response.Whole.shown(shortExcerpt))
	case !answer.EchoesID() && (response.hasID() || !response.isError()):
		s.report(Pairing, "the request with the id %s got: %s", excerpt(x.id, shortExcerpt), response.Whole.shown(shortExcerpt))
	case response.Result.Type() == "object":
		revision := s.revision
		if agreed := Revision(response.Result.Get("protocolVersion").Text()); x.method == "initialize" && agreed.Known() {
			revision = agreed
		}
		s.t.reportShapes("the result of "+x.method, response.Result, shape.Result(string(revision), x.method, response.Result.Raw))
	}
}
