package asclient

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/hints"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	// MaxCalls is how often one run may call an allowed tool.
	MaxCalls = 300
	// MaxRepeatedCalls takes its place for one read-only tool, by whose calls the server's growth is measured.
	MaxRepeatedCalls = 1000

	maxNamesShown = 10
)

// Allowance says which real tools the user allows the harness to call, and what is good to call them with.
type Allowance struct {
	Names []string
	// ReadOnly also allows each tool that hints.ReadOnly accepts.
	ReadOnly bool
	// Arguments are known to be good for the tool that they stand under.
	Arguments map[string][]message.JSON
	// Values are known to be good for any argument of that name.
	Values map[string]message.JSON
	// Seed is that of generated arguments, which must not depend on the case that first needs them.
	Seed uint32
	// Announce, if set, is told before the first call what the tools will get.
	Announce func(line string)
}

// ledger is what a run has done with the allowed tools.
type ledger struct {
	announce sync.Once

	mu    sync.Mutex
	calls map[string]int
	// repeated is the tool that has gone beyond MaxCalls.
	repeated string
	// withheld holds the values from real results that have been sent back as arguments.
	withheld []message.JSON
}

// Called returns the tools that the user allows the harness to call: those named, and then the read-only ones.
func (s *Server) Called() []string {
	allowed := s.Allowance()
	names := slices.Clone(allowed.Names)
	if allowed.ReadOnly {
		for _, name := range slices.Sorted(maps.Keys(s.profile.Tools)) {
			if !slices.Contains(allowed.Names, name) && s.mayCall(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// LeftOut names the tools that are marked as read-only and yet not allowed, with the way to allow them. It may be "".
func (s *Server) LeftOut() string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(s.profile.Tools)), func(name string) bool {
		return !s.Allowance().ReadOnly || !s.profile.Tools[name].Get("annotations", "readOnlyHint").True() || s.mayCall(name)
	})
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("left out despite the read-only hint, as the name or another hint leaves doubt: %s; "+
		"allow one with --call NAME",
		ListNames(names))
}

// Allowance returns what the user has said about calls of real tools.
func (s *Server) Allowance() Allowance { return s.discovery.config.Allowance }

func (s *Server) mayCall(name string) bool {
	return slices.Contains(s.Allowance().Names, name) || s.Allowance().ReadOnly && hints.ReadOnly(s.profile.Tools[name])
}

// CallsOf returns how often the run has called an allowed tool so far.
func (s *Server) CallsOf(name string) int {
	l := &s.discovery.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.calls[name]
}

// AtNewestRevision reports whether the case runs at the newest revision of the run.
func (s *Server) AtNewestRevision() bool { return s.revision == s.discovery.Revisions[0] }

// countCall keeps the promise of CallPlan. It ends the case that would break it.
func (s *Server) countCall(name string) {
	l := &s.discovery.ledger
	l.announce.Do(s.announceCalls)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.calls[name] == MaxCalls && l.repeated == "" && hints.ReadOnly(s.profile.Tools[name]) {
		l.repeated = name
	}
	if made := l.calls[name]; made >= MaxRepeatedCalls || made >= MaxCalls && l.repeated != name {
		s.t.Skip("the run has made all the %d calls of %.80q that it may; run this case alone", made, name)
	}
	if l.calls == nil {
		l.calls = map[string]int{}
	}
	l.calls[name]++
}

func (s *Server) announceCalls() {
	announce := s.Allowance().Announce
	if announce == nil {
		return
	}
	line := CallPlan(ListNames(s.Called()))
	if leftOut := s.LeftOut(); leftOut != "" {
		line += " Tools " + leftOut + "."
	}
	announce(s.t.Secrets().HideKnown(line))
}

// CallPlan says how often, and with what, these tools will be called.
func CallPlan(tools string) string {
	return fmt.Sprintf("Will call %s: each at most %d times (one read-only tool %d), with your arguments or ones built "+
		"from its schema, then with boundary, awkward and invalid values; see docs/tools.md.", tools, MaxCalls, MaxRepeatedCalls)
}

// ListNames quotes the first few names of tools, and counts the rest.
func ListNames(names []string) string {
	var quoted []string
	for _, name := range names[:min(len(names), maxNamesShown)] {
		quoted = append(quoted, fmt.Sprintf("%.80q", name))
	}
	if len(names) > maxNamesShown {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-maxNamesShown)
	}
	return strings.Join(quoted, ", ")
}
