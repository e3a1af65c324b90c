package server

import (
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var sameID = &clause{Level: must, Text: "An id is a string or an integer, and the response carries the same one.",
	Where: "basic/index#responses"}

const (
	// overlapRounds is how often two requests are raced, so that a fault that needs them to overlap shows in every run.
	overlapRounds  = 40
	twoTo53PlusOne = "9007199254740993"
	keepTheID      = "keep the id as the raw JSON that arrived, and send that back"
)

var idCases = []harness.Case{
	{
		ID:     "ids/string",
		Title:  "A string id comes back unchanged",
		Clause: sameID,
		Fix:    keepTheID,
		Needs:  needs{Transports: common.OnJSON},
		Run:    echoesIDs(`"a-string"`, `"007"`, `"null"`, `"é \"\\ 🙂\u2028"`, strconv.Quote(strings.Repeat("long", 64))),
	},
	{
		ID:     "ids/falsy",
		Title:  "The ids 0 and \"\" are ids like any other",
		Clause: sameID,
		Fix:    "test whether the id is present, not whether it is truthy",
		Needs:  needs{Transports: common.OnJSON},
		Run:    echoesIDs(`0`, `""`),
	},
	{
		ID:     "ids/integer",
		Title:  "Negative ids and ids above 32 bits come back unchanged",
		Clause: sameID,
		Fix:    keepTheID,
		Needs:  needs{Transports: common.OnJSON},
		Run:    echoesIDs("-7", "4294967296", "9007199254740991"),
	},
	{
		ID:     "ids/beyond-double-precision",
		Title:  "An id above 2^53 comes back exactly, or is refused",
		Clause: sameID,
		Fix:    keepTheID + "; a 64-bit float rounds it",
		Needs:  needs{Transports: common.OnJSON, Ignorable: true},
		Run: func(t *harness.T) {
			echoesOrRefuses(t, withMember("id", twoTo53PlusOne, "-"+twoTo53PlusOne, "18446744073709551617"))
		},
	},
	{
		ID:     "ids/long-number",
		Title:  "An id of 5,000 digits comes back exactly, or is refused",
		Clause: sameID,
		Fix:    keepTheID + ", or catch what the parser throws and answer -32600",
		Needs:  needs{Transports: common.OnJSON, Once: true, Ignorable: true},
		Run: func(t *harness.T) {
			ids := asID(attacks.LongNumbers(longDigits))
			echoesOrRefuses(t, ids[:1])
			// The others are no integers, and so only have to do no harm.
			tossInputs(t, anyReply, ids[1:])
		},
	},
	{
		ID:     "ids/same-digits",
		Title:  "A string id and an integer id with the same digits are two requests",
		Clause: sameID,
		Fix:    "key pending requests by the type of the id as well as its text",
		Needs:  needs{Transports: common.OnJSON},
		Run: func(t *harness.T) {
			s := t.Open()
			for round := range overlapRounds {
				digits := strconv.Itoa(700001 + round)
				number, text := s.Control().Set("id", digits), s.Control().Set("id", `"`+digits+`"`)
				number.Suspect, text.Suspect = true, true
				pair := startAll(s, number, text)
				t.Sent("pairs of requests at once, with ids such as 700001 and \"700001\"")
				// A swap shows at once, whereas its other half may never be answered.
				for _, wait := range []time.Duration{t.Quiet(), t.Timeout()} {
					for _, x := range pair {
						if reply := x.AwaitFor(wait); reply.Outcome != message.Silent || wait == t.Timeout() {
							t.Expect(reply).To(Or(And(BeServed(), EchoID()), BeRefused()))
						}
					}
				}
			}
		},
	},
	{
		ID:    "ids/null",
		Title: "A request with a null id gets no result",
		Fix:   "answer -32600, since MCP does not allow a null id",
		Needs: needs{Transports: common.OnJSON, Ignorable: true},
		Run: func(t *harness.T) {
			s := t.Open()
			t.Prefer(s.Try(s.Control().Set("id", "null"))).NotTo(BeServed())
		},
	},
	{
		ID:    "ids/wrong-type",
		Title: "An id that is neither a string nor an integer does no harm, and is not changed into another",
		Fix:   "answer -32600 with a null id",
		Needs: needs{Transports: common.OnJSON},
		Run: func(t *harness.T) {
			tossInputs(t, Or(Not(BeServed()), EchoID()),
				withMember("id", "800001.5", "true", `{"a":1}`, "[1]", "1e999"))
		},
	},
}

func echoesIDs(ids ...string) func(*harness.T) {
	return func(t *harness.T) {
		s := t.Open()
		each(t, ids, func(id string) {
			r := s.Control().Set("id", id)
			// As suspect input, a changed id is this case's finding and not the monitor's too.
			r.Suspect = true
			expectReply(t, s.Do(r), And(BeServed(), EchoID()))
		})
	}
}

func echoesOrRefuses(t *harness.T, inputs []input) {
	each(t, preferEach(t, BeAnswered(), inputs), func(reply message.Reply) {
		expectReply(t, reply, Or(Not(BeServed()), EchoID()))
	})
}

// asID gives the control request with each sample as its id.
func asID(samples []attacks.Sample) (inputs []input) {
	for _, sample := range samples {
		inputs = append(inputs, func(s *asclient.Session) *asclient.Request {
			r := s.Control().Set("id", sample.Text)
			r.Label = "a request with " + sample.Name + " as its id"
			return r
		})
	}
	return inputs
}

func startAll(s *asclient.Session, requests ...*asclient.Request) []*asclient.Exchange {
	exchanges := make([]*asclient.Exchange, len(requests))
	for i, r := range requests {
		exchanges[i] = s.Start(r)
	}
	return exchanges
}

var serverRequestIDCases = []harness.Case{
	{
		ID:     "ids/server-requests",
		Title:  "The server gives each of its requests in a session a new id",
		Clause: clauseAt(must, "basic/index#requests", "A sender uses a request id only once in a session."),
		Fix:    "number requests for each session, not for each call",
		Needs:  samplingRequest.needs(),
		Run: func(t *harness.T) {
			s := samplingRequest.open(t, samplingRequest.declared())
			s.Answer = func(message.Message) object { return samplingRequest.answer }
			for range 2 {
				s.Do(s.Tool(samplingRequest.tool, samplingRequest.arguments))
			}
			asked := samplingRequest.requireAsked(t, keep(s.Received(), message.Message.IsRequest))
			if len(asked) < 2 {
				t.Skip("two calls of %s sent only one request", samplingRequest.tool)
			}
			seen := map[string]bool{}
			each(t, asked, func(request message.Message) {
				t.Expect(seen[request.ID.Canonical()]).To(BeFalse(), "two requests came in which %s", request.ID)
				seen[request.ID.Canonical()] = true
			})
			t.Observe("no id twice")
		},
	},
}
