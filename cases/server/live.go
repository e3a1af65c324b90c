package server

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/hints"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	// maxTimed bounds the allowed tools that are timed.
	maxTimed = 16
	// slowEnough is the least that a call must take for another message to arrive while it runs.
	slowEnough = 30 * time.Millisecond
)

var markerPattern = lazy.Regexp(`mcpc[0-9a-f]{8}`)

// liveTool is a fixture, or an allowed tool that stands in for one, with what a call of it has shown.
type liveTool struct {
	allowedTool
	fixture bool
	took    time.Duration
	// works is set if the call succeeded, and takesMarker if it did so with a marker in its arguments.
	works, takesMarker bool
	// echoes is set if the result held the marker, and reports if progress came.
	echoes, reports bool
}

// newMarker returns a word that only one request of one run holds.
func newMarker(t *harness.T) string {
	return fmt.Sprintf("mcpc%08x", t.Rand().Uint32()^uint32(time.Now().UnixNano()))
}

func markersIn(m message.Message) []string {
	return slices.Compact(slices.Sorted(slices.Values(
		markerPattern().FindAllString(strings.ToLower(string(m.Whole.Raw)), -1))))
}

func holdsMarker(m message.Message, marker string) bool { return slices.Contains(markersIn(m), marker) }

// call prepares a call, with the marker if there is one and the tool has a place for it.
func (l liveTool) call(s *asclient.Session, marker string) *asclient.Request {
	if l.fixture {
		return s.Tool(l.name, l.arguments)
	}
	arguments := l.arguments
	if marker != "" {
		arguments, _ = l.marked(marker)
	}
	r := mirroredCall(s, l.definition, arguments)
	r.Label = fmt.Sprintf("a call of %.80q", l.name)
	return r
}

// goodCall prepares a call that is known to work.
func (l liveTool) goodCall(s *asclient.Session, marker string) *asclient.Request {
	if !l.takesMarker {
		marker = ""
	}
	return l.call(s, marker)
}

// await leaves a server that takes calls in turn the time for those before this one.
func (l liveTool) await(x *asclient.Exchange) message.Reply {
	x.AwaitFor(3 * l.took)
	return x.Await()
}

// mayBeCutShort holds only where stopping half-way can leave nothing half-done.
func (l liveTool) mayBeCutShort() bool { return l.fixture || hints.ReadOnly(l.definition) }

func hintsAtWriting(definition message.JSON) bool {
	readOnly := definition.Get("annotations", "readOnlyHint")
	return !readOnly.True() && (readOnly.Exists() || definition.Get("annotations", "destructiveHint").True())
}

// mayBeRepeated takes the user's word for a tool that says nothing of itself.
func mayBeRepeated(tool allowedTool) bool {
	return !hintsAtWriting(tool.definition) || tool.definition.Get("annotations", "idempotentHint").True()
}

// liveTools returns the allowed tools that may be repeated and that answer in good time, the slowest first.
func liveTools(t *harness.T) []liveTool {
	return asclient.Remember(t.Server(), "live tools", func() (found []liveTool) {
		allowed, _ := allowedTools(t)
		allowed = keep(allowed, mayBeRepeated)
		deadline := time.Now().Add(2 * t.Timeout())
		for _, tool := range allowed[:min(len(allowed), maxTimed)] {
			if time.Now().After(deadline) {
				break
			}
			t.Aside(func() {
				if live, answered := timeTool(t, tool); answered && live.took < t.Timeout()/2 {
					found = append(found, live)
				}
			})
		}
		slices.SortStableFunc(found, func(a, b liveTool) int { return cmp.Compare(b.took, a.took) })
		return found
	})
}

// timeTool calls a tool with a marker, and without one if that fails.
func timeTool(t *harness.T, tool allowedTool) (live liveTool, answered bool) {
	live = liveTool{allowedTool: tool}
	markers := []string{newMarker(t), ""}
	if _, markable := tool.marked(markers[0]); !markable {
		markers = markers[1:]
	}
	for _, marker := range markers {
		s, token := t.Open(), uniqueName(t)
		// A server that mixes up equal ids would give this answer to a case that runs alongside, and so hide that fault.
		x := s.Start(withToken(live.call(s, marker), token).Set("id", rareID(t)))
		reply := x.Await()
		if reply.Outcome == message.Silent || reply.Outcome == message.Closed {
			// A crash or a hang is a finding of the call/ cases, and must not be laid at this one's door.
			if t.Instance().Restartable() && (live.mayBeCutShort() || reply.Outcome == message.Closed) {
				t.Server().Stop()
			}
			return live, false
		}
		live.took, live.works = reply.Elapsed, toolSucceeded(reply) && isComplete(reply)
		if live.works {
			live.takesMarker, live.echoes = marker != "", holdsMarker(reply.Message, marker)
			live.reports = slices.ContainsFunc(x.Trace().Calls, isProgressFor(token))
			break
		}
	}
	return live, true
}

// fixtureTool returns the fixture of that name, in a list that is empty if the server lacks it.
func fixtureTool(t *harness.T, name string, arguments object) []liveTool {
	if !t.Server().UseFixtures(name) {
		return nil
	}
	return []liveTool{{allowedTool: allowedTool{name: name, arguments: arguments}, fixture: true, works: true}}
}

// slowTools returns those during whose calls something else can happen: the sleep fixture, then the slowest.
func slowTools(t *harness.T) []liveTool {
	nap := t.Quiet() * 2 / 3
	tools := fixtureTool(t, sleepTool, object{"ms": nap.Milliseconds()})
	for i := range tools {
		tools[i].took = nap
	}
	return append(tools, keep(liveTools(t), func(l liveTool) bool { return l.works && l.took >= slowEnough })...)
}

// toolToCancel skips the case unless there is a slow tool that is safe to cut short.
func toolToCancel(t *harness.T, fixtures string) liveTool {
	tools := keep(slowTools(t), liveTool.mayBeCutShort)
	if len(tools) == 0 {
		skipForTool(t, fixtures, "is slow and has readOnlyHint")
	}
	return tools[0]
}

func skipForTool(t *harness.T, fixtures, quality string) {
	flags := "--call NAME=JSON"
	if !t.Server().Allowance().ReadOnly {
		flags += " or --call-read-only"
	}
	t.Skip("needs a tool that %s: allow one with %s, or add %s from docs/fixtures.md", quality, flags, fixtures)
}

// startRunning returns when the call has had time to begin, with most of it still to come.
func (l liveTool) startRunning(t *harness.T, s *asclient.Session, r *asclient.Request) *asclient.Exchange {
	x := s.Start(r)
	x.AwaitWritten(t.Timeout())
	x.AwaitFor(min(l.took/4, t.Quiet()))
	return x
}

// outlasted reports whether a request was still under way for a while after that moment.
func outlasted(reply message.Reply, moment time.Time) bool {
	return reply.Outcome == message.Silent || reply.At.Sub(moment) >= slowEnough/3
}
