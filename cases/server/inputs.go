package server

import (
	"net/http"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// input builds a message for the session of the moment, since damage replaces the session.
type input = func(*asclient.Session) *asclient.Request

// anyReply is wanted of input that a server may serve, refuse or ignore.
var anyReply = And()

// withMember gives the control request with each raw value in a top-level member. "" leaves the member out.
func withMember(member string, values ...string) (inputs []input) {
	for _, value := range values {
		inputs = append(inputs, func(s *asclient.Session) *asclient.Request { return s.Control().Set(member, value) })
	}
	return inputs
}

// inMeta gives the control request with each sample in a place where any value is allowed.
func inMeta(samples []attacks.Sample) (inputs []input) {
	for _, sample := range samples {
		inputs = append(inputs,
			func(s *asclient.Session) *asclient.Request { return withValue(s, sample.Name, sample.Text) })
	}
	return inputs
}

// tossInputs is for input whose silence is no finding. It warns of each whose reply does not match, and fails on each
// that does damage.
func tossInputs(t *harness.T, wanted OmegaMatcher, inputs []input) {
	eachInput(t, inputs, func(build input) {
		s := t.Open()
		judgeSuspect(t, s.Toss(build(s)), wanted)
	})
}

// preferEach is tossInputs for input whose sender waits for an answer. It returns the replies.
func preferEach(t *harness.T, wanted OmegaMatcher, inputs []input) (replies []message.Reply) {
	drops := false
	eachInput(t, inputs, func(build input) {
		s := t.Open()
		var reply message.Reply
		if drops {
			reply = glance(t, s, build(s))[0].AwaitFor(0)
		} else {
			reply = s.Try(build(s))
		}
		replies, drops = append(replies, reply), drops || reply.Outcome == message.Silent
		judgeSuspect(t, reply, wanted)
	})
	return replies
}

func judgeSuspect(t *harness.T, reply message.Reply, wanted OmegaMatcher) {
	// 501 is how HTTP refuses what a server does not implement, such as a verb.
	if preferReply(t, requireAlive(t, reply), wanted) && reply.Status != http.StatusNotImplemented {
		t.Prefer(common.Holds(HaveStatusClass(5), reply)).To(BeFalse(),
			"%s; the fault is the client's, which calls for a 4xx status%s", reply, laterInput(t, reply))
	}
}

// glance sends suspect input and gives it up after a short wait. On a shared channel that is one round trip and a part
// of the quiet period for all of it, where Try takes a whole one for each message.
func glance(t *harness.T, s *asclient.Session, requests ...*asclient.Request) (exchanges []*asclient.Exchange) {
	for _, r := range requests {
		r.Suspect = true
		x := s.Start(r)
		if exchanges = append(exchanges, x); t.Transport().PerRequest() {
			x.Await()
		}
	}
	if t.Transport().PerRequest() {
		return exchanges
	}
	s.Sync()
	deadline := time.Now().Add(t.Quiet() / 4)
	for _, x := range exchanges {
		x.AwaitQuietly(time.Until(deadline))
		x.Abort()
	}
	return exchanges
}
