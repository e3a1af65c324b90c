package server

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// maxContested bounds the allowed tools whose calls are overlapped, besides one that repeats its argument.
const maxContested = 3

// progressToolTakes is the sum of that fixture's pauses.
const progressToolTakes = 100 * time.Millisecond

// errand is a kind of request that is known to work, or with absent to be refused, when it comes alone.
type errand struct {
	liveTool
	what   string
	absent bool
	build  func(s *asclient.Session, marker string) *asclient.Request
}

func toolErrand(tool liveTool) errand {
	return errand{liveTool: tool, what: fmt.Sprintf("call of %.80q", tool.name), build: tool.goodCall}
}

// absentErrand has an answer that no other request can rightly get, and costs no call of a real tool.
var absentErrand = errand{what: "call of a tool that does not exist", absent: true,
	build: func(s *asclient.Session, marker string) *asclient.Request {
		r := s.Tool(absentName+"-"+marker, nil).Set("method", `"tools/call"`)
		// The wire log shows the result of a made-up tool, and here that may be a real one's. That of another method it hides.
		r.Method, r.Label = absentName, "a call of a tool that does not exist"
		return r
	}}

// entry is one client's request in a round.
type entry struct {
	errand
	s      *asclient.Session
	marker string
	r      *asclient.Request
	x      *asclient.Exchange
	reply  message.Reply
}

// contest is two clients whose requests overlap.
type contest struct {
	t       *harness.T
	clients []*asclient.Session
	// refusesAbsent is set if absentErrand gets an orderly refusal.
	refusesAbsent bool
	// lost is the first answer that did not come. It is told last, since a later round may show that it went to another.
	lost *loss
}

type loss struct{ sent, observed string }

func keepsAnswersApart(t *harness.T) {
	tools := contestedTools(t)
	c := contest{t: t, clients: openClients(t, 2, object{}), lost: &loss{}}
	refusal := c.clients[1].Try(absentErrand.build(c.clients[1], newMarker(t)))
	c.refusesAbsent = common.Holds(BeAnswered(), refusal) && !toolSucceeded(refusal) && !broken(refusal) &&
		!refusal.Throttled()
	overlapped := ""
	for _, tool := range tools {
		if c.overlapCalls(toolErrand(tool)) && overlapped == "" {
			overlapped = toolErrand(tool).what
		}
	}
	if c.refusesAbsent {
		for i, e := range c.featureErrands() {
			if c.overlapQuickly(e) && overlapped == "" {
				overlapped = e.what
			}
			if i == 0 && t.Transport() == wire.HTTP {
				c.holdBody(e)
			}
		}
	}
	if t.Sent("%s", c.lost.sent); c.lost.observed != "" {
		t.Expect(c.lost.observed).Showing(reports.Silence).To(BeEmpty(), "%s", c.lost.observed)
	}
	if overlapped == "" {
		skipForTool(t, sleepTool, fmt.Sprintf("takes %s or more, as no request was slow enough to overlap", slowEnough))
	}
	t.Sent("requests of two clients at once, under equal and different ids")
	t.Observe("each got its own answer, also during a %s", overlapped)
}

// contestedTools are the slowest, and the slowest whose answer shows whose it is.
func contestedTools(t *harness.T) []liveTool {
	tools := keep(slowTools(t), func(l liveTool) bool { return l.fixture })
	if len(tools) == 0 {
		for _, tool := range fixtureTool(t, progressTool, nil) {
			tool.took = progressToolTakes
			tools = append(tools, tool)
		}
	}
	working := keep(liveTools(t), func(l liveTool) bool { return l.works })
	echoing := slices.IndexFunc(working, func(l liveTool) bool { return l.echoes })
	for i, tool := range working {
		if i == echoing || i == 0 || i < maxContested && tool.took >= slowEnough {
			tools = append(tools, tool)
		}
	}
	return tools
}

// overlapCalls reports whether every round has overlapped. Different ids come first: what goes wrong only after
// that is due to the id, and not to the tool.
func (c contest) overlapCalls(e errand) (overlapped bool) {
	attempts := 2
	if e.fixture {
		attempts = 4 // A busy machine may miss the overlap, and these calls cost the user nothing.
	}
	play := func(rival errand, sameID bool) (first, second *entry, overlapped bool) {
		for attempt := 0; attempt < attempts && !overlapped; attempt++ {
			first, second, overlapped = c.round(e, rival, sameID)
		}
		return first, second, overlapped
	}
	// A tool that may write can rightly answer with what the other client has just written.
	echoes := e.echoes
	e.echoes = echoes && e.inputs(c.t).OnlyReads()
	first, second, apart := play(e, false)
	e.echoes = e.echoes || echoes && apart && holdsMarker(first.reply.Message, first.marker) &&
		holdsMarker(second.reply.Message, second.marker)
	_, rival, together := play(e, true)
	if toolSucceeded(second.reply) && hasSession(c.t, rival.s) {
		refused := rival.reply.Code() == InvalidRequest || rival.reply.Status == http.StatusConflict
		c.t.Prefer(refused).To(BeFalse(), "a call got %s while another session used its id", rival.reply.Brief())
	}
	overlapped = apart && together
	if c.refusesAbsent {
		_, _, overlapped = play(absentErrand, true)
		overlapped = overlapped && apart
	}
	return overlapped && e.took >= slowEnough
}

// featureErrands need no tool: a list, a prompt and a resource, as far as they are served.
func (c contest) featureErrands() (errands []errand) {
	profile := c.t.Server().Profile()
	add := func(method string, params object) {
		e := errand{what: method + " request",
			build: func(s *asclient.Session, _ string) *asclient.Request { return s.Request(method, params) }}
		if reply := c.clients[0].Do(e.build(c.clients[0], "")); isComplete(reply) && reply.Elapsed < c.t.Timeout()/2 {
			e.took = reply.Elapsed
			errands = append(errands, e)
		}
	}
	add(profile.Control, nil)
	if prompts := keep(profile.Lists["prompts/list"].Items, func(prompt message.JSON) bool {
		return len(prompt.Get("arguments").Items()) == 0
	}); len(prompts) > 0 {
		add("prompts/get", object{"name": prompts[0].Get("name").Text()})
	}
	if resources := profile.Lists["resources/list"].Items; len(resources) > 0 {
		add("resources/read", object{"uri": resources[0].Get("uri").Text()})
	}
	return errands
}

// overlapQuickly counts an overlap only where the request is slow by itself, and not by a moment's load.
func (c contest) overlapQuickly(e errand) bool {
	for _, sameID := range []bool{false, true} {
		if first, _, overlapped := c.round(e, absentErrand, sameID); !overlapped || first.reply.Elapsed < slowEnough {
			e.took = 0
		}
	}
	return e.took >= slowEnough
}

func (c contest) enter(slow, rival errand, sameID bool) (first, second *entry) {
	first, second = &entry{errand: slow, s: c.clients[0]}, &entry{errand: rival, s: c.clients[1]}
	id := rareID(c.t)
	for _, e := range []*entry{first, second} {
		if !sameID {
			id = rareID(c.t)
		}
		e.marker = newMarker(c.t)
		e.r = e.build(e.s, e.marker).Set("id", id)
		e.r.Suspect = true // An answer that has gone astray is this case's finding, and not the monitor's too.
	}
	return first, second
}

func (c contest) round(slow, rival errand, sameID bool) (first, second *entry, overlapped bool) {
	first, second = c.enter(slow, rival, sameID)
	c.t.Sent("one client's %s, and meanwhile another's %s, under %s", slow.what, rival.what,
		map[bool]string{true: "the same id", false: "another id"}[sameID])
	first.x = slow.startRunning(c.t, first.s, first.r)
	second.x = second.s.Start(second.r)
	second.x.AwaitWritten(c.t.Timeout())
	written := time.Now()
	c.judge(first, second)
	return first, second, outlasted(first.reply, written) && !asclient.AtCapacity(second.reply)
}

// holdBody has one request wait in the server for its body while another is served. That shows a response object
// which clients share, but not a shared table of ids, so it earns no pass.
func (c contest) holdBody(e errand) {
	first, second := c.enter(e, absentErrand, true)
	c.t.Sent("half of one client's %s, another's %s under the same id, and then the rest", e.what, second.what)
	text, release := first.r.JSON(), make(chan struct{})
	body := wire.Text(text)
	body.Write = func(ctx context.Context, w *bufio.Writer) error {
		_, _ = w.WriteString(text[:len(text)/2]) // An error shows in the flush.
		if err := w.Flush(); err != nil {
			return err
		}
		select {
		case <-release:
		case <-ctx.Done():
		}
		_, err := w.WriteString(text[len(text)/2:])
		return err
	}
	first.x = first.s.Start(first.r.Replace(body))
	first.x.AwaitFor(slowEnough)
	second.x = second.s.Start(second.r)
	second.x.AwaitFor(c.t.Quiet() / 2)
	close(release)
	c.judge(first, second)
}

func (c contest) judge(first, second *entry) {
	if c.lost.observed != "" {
		second.reply = second.x.AwaitFor(3*first.took + c.t.Quiet())
		first.reply = first.x.AwaitFor(c.t.Quiet())
		expectOwnAnswers(c.t, first, second)
		return
	}
	second.reply = first.await(second.x)
	// The client whose answer went to the other would wait in vain.
	if first.x.AwaitFor(3 * first.took); second.leak(first) == "" {
		first.reply = first.x.Await()
	}
	expectOwnAnswers(c.t, first, second)
	for _, e := range []*entry{first, second} {
		if !broken(e.reply) {
			continue
		}
		if alone := e.await(e.s.Start(e.build(e.s, newMarker(c.t)))); broken(alone) {
			c.t.Skip("a %s got %s even when it came alone", e.what, alone.Brief())
		}
		*c.lost = loss{c.t.Facts().Sent, fmt.Sprintf("a %s that is answered when it comes alone got %s while another "+
			"client's request was under way", e.what, e.reply.Brief())}
		return
	}
}

func expectOwnAnswers(t *harness.T, first, second *entry) {
	expectNoFaults(t, keep([]string{second.leak(first), first.leak(second)}, func(leak string) bool { return leak != "" }))
}

// broken is neither an answer nor an orderly refusal.
func broken(reply message.Reply) bool {
	return reply.Status == http.StatusInternalServerError ||
		!slices.Contains([]message.Outcome{message.Served, message.Errored, message.Rejected}, reply.Outcome)
}

// leak says how an answer that this entry got belongs to the other's request, or returns "". The other's marker
// alone does not show that, since a tool may list what all clients have stored.
func (e *entry) leak(other *entry) string {
	for _, m := range e.x.Trace().Responses {
		succeeded := m.Result.Exists() && !m.Result.Get("isError").True()
		onlyTheOthers := slices.Equal(markersIn(m), []string{other.marker})
		var sign string
		switch id := message.IDKey(string(m.ID.Raw)); {
		case id != message.IDKey(e.r.ID()) && id == message.IDKey(other.r.ID()):
			sign = "it has the other's id"
		case e.absent && succeeded:
			sign = "it is a result, for a tool that does not exist"
		case other.absent && !succeeded && (onlyTheOthers || m.Error.Get("code").Int() == MethodNotFound):
			sign = "it is the refusal of the other's tool"
		case !other.absent && e.echoes && onlyTheOthers:
			sign = "it repeats the other's argument in place of its own"
		default:
			continue
		}
		return fmt.Sprintf("one client got the answer to another's %s: %s", other.what, sign)
	}
	return ""
}
