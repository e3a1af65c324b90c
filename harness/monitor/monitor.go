// Package monitor checks all traffic, in both directions, for the rules that need no provoking. Its checks are functions
// of the sender, the revision, the message and its Conversation. Which request a response answers is for each end to say.
//
// It keeps only the breaches, and touches nothing else.
package monitor

import (
	"slices"
	"sort"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/message"
)

// maxBreaches is kept of each rule: one more than a result names, so that it can say that there are further ones.
const maxBreaches = 21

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
	// Pairing is broken by a response to no request, by a second response, and by an id that is used twice.
	Pairing
	// Shapes is broken by a result or by params that lack what their method requires.
	Shapes
	// Direction is broken by a message that the target's role may not send.
	Direction
	// ReservedCodes is broken by an error code that MCP keeps for itself and has not defined.
	ReservedCodes
	// Progress is broken by a report under a token that was never given, or whose value has not grown.
	Progress
	// UndeclaredLogs is broken by a log message from a server that has not declared logging.
	UndeclaredLogs
	// Capabilities is broken by any other message whose capability has not been negotiated.
	Capabilities
	// Unrequested is broken by a notification of the modern era that no request has opted in to.
	Unrequested
	// MetaKeys is broken by a malformed key in the _meta of a result or notification.
	MetaKeys
	// Internals is broken by a failure that shows a stack trace, or a path of the server's own code.
	Internals
	// Stability is broken by a target that fails in a way that no single case brings about.
	Stability
)

// Breach is one kind of breach of a rule, as it was first seen.
type Breach struct {
	Text string
	// Case is the one in whose traffic it was seen, and Order that case's place in the plan. They are zero before any case.
	Case  string
	Order int
	// kind is the same for breaches that one change would mend.
	kind string
}

type watched struct {
	rule     Rule
	revision message.Revision
}

// Monitor holds the breaches of one run. The zero Monitor is empty, and any goroutine may use it.
type Monitor struct {
	mu       sync.Mutex
	breaches map[watched][]Breach
}

// Breaches returns those of one rule, in the order of the plan.
func (m *Monitor) Breaches(rule Rule, revision message.Revision) []Breach {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.breaches[watched{rule, revision}])
}

// note keeps each kind of breach from the earliest case in the plan, so that the report does not depend on scheduling.
func (m *Monitor) note(key watched, found Breach) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.breaches == nil {
		m.breaches = map[watched][]Breach{}
	}
	all := m.breaches[key]
	if same := slices.IndexFunc(all, func(b Breach) bool { return b.kind == found.kind }); same >= 0 {
		if all[same].Order <= found.Order {
			return
		}
		all = slices.Delete(all, same, same+1)
	}
	all = slices.Insert(all, sort.Search(len(all), func(i int) bool { return all[i].Order > found.Order }), found)
	m.breaches[key] = all[:min(len(all), maxBreaches)]
}

// Tap takes the traffic of one case. The zero Tap ignores it, as while the era and so the rules are unknown.
type Tap struct {
	monitor  *Monitor
	revision message.Revision
	caseID   string
	order    int
	ignored  Rule
}

// Tap returns one that charges breaches to a revision of the run.
func (m *Monitor) Tap(revision message.Revision, caseID string, order int) Tap {
	return Tap{monitor: m, revision: revision, caseID: caseID, order: order}
}

// Without returns a tap that ignores one rule.
func (t Tap) Without(rule Rule) Tap {
	t.ignored = rule
	return t
}

// Report notes a breach. Those of the same kind are one fault, whatever their texts.
func (t Tap) Report(rule Rule, kind, text string) {
	if t.monitor != nil && rule != t.ignored {
		found := Breach{Text: message.Excerpt(text, message.Long), Case: t.caseID, Order: t.order, kind: kind}
		t.monitor.note(watched{rule, t.revision}, found)
	}
}

// MovedTo returns a tap for another revision, and charges that with what has been seen so far.
func (t Tap) MovedTo(revision message.Revision) Tap {
	for rule := Framing; rule <= Stability && t.monitor != nil; rule++ {
		for _, found := range t.monitor.Breaches(rule, t.revision) {
			t.monitor.note(watched{rule, revision}, found)
		}
	}
	t.revision = revision
	return t
}
