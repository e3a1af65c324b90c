package server

import (
	"fmt"
	"net/http"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/verdict"
)

// maxSurveyBytes ends a survey of content that turns out to be large.
const maxSurveyBytes = 8 * mib

// survey fetches what a server lists, within a budget of time and bytes, and up to the first hang.
type survey struct {
	t *harness.T
	// leads is set in the case that reports an item which gets no answer. Later cases leave that item alone.
	leads    bool
	deadline time.Time
	received int
	halted   bool
}

func newSurvey(t *harness.T) *survey { return &survey{t: t, deadline: time.Now().Add(t.Effort())} }

func leadSurvey(t *harness.T) *survey {
	s := newSurvey(t)
	s.leads = true
	return s
}

func (s *survey) over() bool {
	return s.halted || s.received > maxSurveyBytes || time.Now().After(s.deadline)
}

// tryListed checks each item for as long as the survey lasts. An item prints as what a finding calls it.
func tryListed[Item fmt.Stringer](s *survey, items []Item, check func(Item)) {
	eachInput(s.t, items, func(item Item) {
		if !s.over() && (s.leads || !s.t.Server().Profile().Unanswered(item.String())) {
			check(item)
		}
	})
}

// query is a request for a listed item.
type query struct {
	method string
	params object
	// item names the prompt, resource or template, and input says in harmless words what it was given.
	item, input string
	// private is set if the params hold a value from the user or the server.
	private bool
}

// fetched is a query with its reply.
type fetched struct {
	query
	message.Reply
}

// String leaves the server's words out where they may repeat a private value.
func (f fetched) String() string { return f.subject() + " got " + f.answer() }

func (q query) subject() string {
	if q.input == "" {
		return q.item
	}
	return q.item + " with " + q.input
}

func (f fetched) answer() string {
	if f.private {
		return f.Brief()
	}
	return f.Reply.String()
}

// fetch ends the check of the item if the query has damaged the target.
func (s *survey) fetch(q query) fetched {
	t, got := s.t, fetched{query: q}
	session := t.Open()
	r := session.Request(q.method, q.params)
	if q.private {
		r.Label = q.method + " of " + q.subject()
		t.Transcribe(verdict.Sent, r.Label)
		t.Log.Mute(func() { got.Reply = session.Do(r) })
		t.Transcribe(verdict.Received, got.Brief())
	} else {
		got.Reply = session.Do(r)
	}
	if s.received += len(got.Whole.Raw); got.Throttled() {
		t.Block("%s", got)
	}
	if got.lost() {
		if s.halted = got.Outcome == message.Silent; s.leads {
			t.Server().Profile().NoteUnanswered(q.item)
		}
		t.Require(t.Instance().Checkup()).To(BeAlive(), "%s", got)
	}
	return got
}

func (f fetched) lost() bool {
	return f.Outcome == message.Silent || f.Outcome == message.Closed || f.Outcome == message.Accepted
}

// faulted reports an answer that blames the server. Some SDKs give the code 0 for an exception in a handler.
// An internal error is the right answer in an outage.
func (f fetched) faulted() bool {
	return !inOutage(f.Reply) && (f.Outcome == message.Errored && (f.Code() == InternalError || f.Code() == 0) ||
		f.Outcome == message.Rejected && f.Status >= http.StatusInternalServerError)
}

// outage words why an answer for which inOutage holds cannot be judged.
func (f fetched) outage() string {
	return f.subject() + " got " + f.Brief() + ", in which the server " + saysOutage + "; " + endOutage
}

// notFound reports either era's answer for a resource that does not exist.
func (f fetched) notFound() bool {
	return f.Code() == InvalidParams || f.Code() == legacyResourceNotFound
}

// spread picks at most that many items at even distances, with the first and the last.
func spread[Item any](items []Item, most int) []Item {
	if len(items) <= most {
		return items
	}
	picked := make([]Item, most)
	for i := range picked {
		picked[i] = items[i*(len(items)-1)/max(most-1, 1)]
	}
	return picked
}
