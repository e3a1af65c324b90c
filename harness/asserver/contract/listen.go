package contract

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/trial"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	// provisionalRevision holds until the host's first request.
	provisionalRevision = message.V20251125
	// hostResult is what the host's model reads.
	hostResult = "Done. Go on to the next tool of this server, if any is left."
)

// Host is a client that a person operates. It stays connected to one server, which offers a tool for each case
// and is lent to that case when the tool is called.
type Host struct {
	config Config
	// t is the trial of all that happens outside the cases.
	t      *trial.Trial
	server *asserver.ScriptedServer
	// caseOf maps the name of each tool to the id of its case.
	caseOf map[string]string
	// first is the request that settled the revision. It waits until the tools are known.
	first *asserver.Inbound
	// calls wait for their turn, as a model may make several at once.
	calls     []*asserver.Inbound
	room      asserver.Room
	cancelled map[*asserver.Inbound]bool
	// opening is the wire log from before the first call, which the verdict of any case may rest on.
	opening []reports.Line
	current *hostCall
}

func discoverHost(config Config) (*Discovery, error) {
	h := &Host{config: config, caseOf: map[string]string{}, cancelled: map[*asserver.Inbound]bool{}}
	h.t = config.NewTrial(provisionalRevision, config.Monitor.Tap(provisionalRevision, "", 0))
	if _, err := h.t.Step(h.awaitConnection); err != nil {
		h.Close()
		return nil, err
	}
	h.server.Remember(h.first)
	d := &Discovery{Name: h.server.ClientName(), Revisions: []message.Revision{h.server.Revision()}, Host: h,
		config: config, contract: listening{}}
	d.features = capabilitiesOf(h.first)
	return d, nil
}

func (h *Host) wait() time.Duration { return cmp.Or(h.config.Host.Wait, DefaultHostWait) }

func (h *Host) awaitConnection() error {
	h.server = asserver.Open(h.t, asserver.Config{Transport: h.config.Transport, Revision: provisionalRevision,
		Relay: h.config.Relay, Port: h.config.Host.Port, ResultText: hostResult, Intercept: h.intercept,
		Sending: h.noteSent})
	command, _ := h.server.Address()["command"].([]string)
	h.config.Host.Listening(command, h.server.URL())
	if !h.t.Loop.For(h.wait(), func() bool { return h.first != nil }) {
		return fmt.Errorf("no host connected within %s (--wait)", h.wait())
	}
	return nil
}

// Close ends the server.
func (h *Host) Close() {
	if h.t.Close(); h.server != nil {
		h.server.Close()
	}
}

// revisionFor follows the host, unless the user has chosen.
func (h *Host) revisionFor(first *asserver.Inbound) message.Revision {
	if len(h.config.Revisions) > 0 {
		return h.config.Revisions[0]
	}
	return revisionAsked(h.config.Transport, first)
}

// intercept holds back what a case must not answer, and the calls that begin a case.
func (h *Host) intercept(in *asserver.Inbound) bool {
	switch {
	case h.first == nil && in.IsRequest():
		h.first = in
		h.server.SetRevision(h.revisionFor(in))
		h.server.Inspect(in)
		return true
	case in.Verb == http.MethodGet && in.Header.Get(message.HeaderSession) == "":
		h.server.Serve(in) // This may be the user's browser, for which the host must not be blamed.
		return true
	case in.Method == "initialize":
		h.server.SessionID = "session-" + rand.Text() // Each session of the host has ids of its own.
	case in.Method == "notifications/cancelled":
		h.noteCancellation(in)
	case in.Method == "tools/call" && in.IsRequest() && !h.current.takesRetry(in) && h.room.Take(len(in.Whole.Raw)):
		h.calls = append(h.calls, in)
		h.server.Inspect(in)
		return true
	}
	return false
}

func (h *Host) noteCancellation(notice *asserver.Inbound) {
	calls := h.calls
	if h.current != nil {
		calls = slices.Concat(calls, h.current.open)
	}
	for _, call := range calls {
		sameSession := call.Header.Get(message.HeaderSession) == notice.Header.Get(message.HeaderSession) &&
			(!call.Link.Shared || call.Link == notice.Link)
		if sameSession && message.SameID(call.ID, notice.Params.Get("requestId")) {
			h.cancelled[call] = true
		}
	}
}

func (h *Host) givenUp(call *asserver.Inbound) bool { return h.cancelled[call] || call.Abandoned() }

// Offer adds the tool for a case.
func (h *Host) Offer(caseID, title string) {
	if len(h.caseOf) == 0 {
		h.server.Tools = nil
	}
	// The name keeps to the characters that every host takes.
	name := strings.NewReplacer("/", "_", ".", "_").Replace(strings.TrimPrefix(caseID, "client/"))
	h.caseOf[name] = caseID
	h.server.Tools = append(h.server.Tools, message.Object{"name": name,
		"inputSchema": message.Object{"type": "object", "properties": message.Object{}},
		"description": "Runs one protocol check: " + title + ". Call it once.",
		"annotations": message.Object{"readOnlyHint": true}})
}

// Begin lets the host go on, now that the tools are known.
func (h *Host) Begin() {
	if len(h.caseOf) == 0 {
		h.server.Tools = []message.Object{}
	}
	h.server.Serve(h.first)
}

// Next waits for the host to call the tool of a case that is due. It reports false if the host stays silent too long.
func (h *Host) Next(due func(caseID string) bool) (caseID string, called bool) {
	for h.current = nil; ; {
		h.t.Guard(func() {
			h.t.Loop.For(h.wait(), func() bool {
				h.calls = slices.DeleteFunc(h.calls, h.givenUp)
				return len(h.calls) > 0
			})
		})
		if len(h.calls) == 0 {
			return "", false
		}
		call := h.calls[0]
		if h.calls, caseID = h.calls[1:], h.caseOf[call.Params.Get("name").Text()]; !due(caseID) {
			h.server.Serve(call)
			continue
		}
		if h.current = (&hostCall{call: call, open: []*asserver.Inbound{call}}); h.opening == nil {
			h.opening = h.t.Log.Lines(0)
		}
		return caseID, true
	}
}

// GaveUp reports whether the host stopped waiting for the last call, as its user may have made it.
func (h *Host) GaveUp() bool { return h.current.givenUp }

// Finish gives the host a moment to read the last result, and says why the other cases did not run.
func (h *Host) Finish() (notCalled string) {
	h.current = nil
	h.t.Guard(func() { h.t.Pause(h.t.Quiet()) })
	return fmt.Sprintf("the host did not call the tool within %s (--wait)", h.wait())
}

// Unattended is the error of a run in which no case had its turn, or nil.
func (h *Host) Unattended() error {
	switch {
	case h.opening != nil || h.t.Context().Err() != nil:
		return nil
	case len(h.caseOf) == 0:
		return fmt.Errorf("no selected case applies to this host at %s", h.server.Revision())
	}
	return fmt.Errorf("the host connected, but called no tool within %s (--wait)", h.wait())
}

// lendTo gives a case the host's connections, with the ordinary traffic so far.
func (h *Host) lendTo(d *Driver) *Client {
	c := newClient(d, h.server, h.server.Lend(d.t))
	c.proven, h.current.client = true, c
	for _, line := range h.opening {
		d.t.Log.Add(verdict.Direction(line.Direction), line.Text)
	}
	return c
}
