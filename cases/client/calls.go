package client

import (
	"time"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// onFirstCall has a handler take the next tools/call only.
func onFirstCall(s *contract.Client, handler func(*inbound)) {
	s.On("tools/call", func(in *inbound) {
		s.On("tools/call", nil)
		handler(in)
	})
}

// onNextCall has a handler take the next tools/call and each repetition of it. Other calls are served.
func onNextCall(s *contract.Client, handler func(*inbound)) {
	first := ""
	s.On("tools/call", func(in *inbound) {
		if first == "" {
			first = in.Params.Get("arguments").Canonical()
		}
		if in.Params.Get("arguments").Canonical() == first {
			handler(in)
		} else {
			s.Serve(in)
		}
	})
}

// hold starts a call that the server leaves waiting. Later calls are served.
func hold(t *harness.T, s *contract.Client, options object) (*contract.Command, *inbound) {
	var held *inbound
	onFirstCall(s, func(in *inbound) { held = in })
	command := s.StartCall(options)
	s.Await(func() bool { return held != nil || command.Concluded() })
	// Word of a timeout may overtake the request itself.
	if !s.WaitFor(t.Quiet(), func() bool { return held != nil }) {
		t.Block("the call that the case builds on did not reach the server: %s", command.AwaitFor(0))
	}
	return command, held
}

// holdAnother is hold while another call is held. It skips the case for a client that makes one call at a time.
func holdAnother(t *harness.T, s *contract.Client, options object) *inbound {
	var held *inbound
	onFirstCall(s, func(in *inbound) { held = in })
	command := s.StartCall(options)
	if s.Await(func() bool { return held != nil || command.Concluded() }); held == nil {
		t.Skip(oneAtATime)
	}
	return held
}

const oneAtATime = "the client has only one request under way at a time"

// await returns the nth message under a method or verb, counted from 1, which the case builds on.
func await(t *harness.T, s *contract.Client, method string, nth int) *inbound {
	if !s.Await(func() bool { return len(s.Seen(method)) >= nth }) {
		t.Block("the client sent no %s, which the case builds on", method)
	}
	return s.Seen(method)[nth-1]
}

// awaitSeen waits for a message under a method or verb, and returns all that have come.
func awaitSeen(s *contract.Client, method string) []*inbound {
	s.Await(func() bool { return len(s.Seen(method)) > 0 })
	return s.Seen(method)
}

// logLines returns what the client has logged so far.
func logLines(s *contract.Client) (lines []string) {
	for _, event := range s.Events("diagnostic") {
		lines = append(lines, event.Get("text").Text())
	}
	return lines
}

// listTools has the client list the tools that the case has set up.
func listTools(t *harness.T, s *contract.Client) message.ClientOutcome {
	return awaitListing(t, s, nil).AwaitFor(0)
}

// awaitListing is listTools with further members of the command, which it returns for a longer wait.
func awaitListing(t *harness.T, s *contract.Client, options object) *contract.Command {
	before := len(s.Seen("tools/list"))
	command := s.Command("request", message.With(options, object{"method": "tools/list", "params": object{}}))
	outcome := command.Await()
	needFreshList(t, outcome, len(s.Seen("tools/list")) > before)
	return command
}

// needFreshList skips a case whose list the client never saw. Only 2026-07-28 says how long it may keep an earlier one.
func needFreshList(t *harness.T, outcome message.ClientOutcome, asked bool) {
	if outcome.Succeeded() && !asked {
		t.Skip("the client did not ask the server, and may have used a list that it keeps")
	}
}

// settle waits for the end of a call whose answer the client may drop. On one channel it does not wait out the
// timeout: silence is certain enough once a later call has ended and a while has passed.
func settle(t *harness.T, s *contract.Client, command *contract.Command) message.ClientOutcome {
	began := time.Now()
	if t.Transport().PerRequest() || t.Driver().OnlyTools() || s.WaitFor(t.Quiet(), command.Concluded) {
		return command.Await()
	}
	s.Await(func() bool { return command.Concluded() || command.Arrived() })
	// A client that limits its buffer would count the later response too, if both came in one read.
	for _, link := range s.Links() {
		flushed := link.Flush()
		s.Await(func() bool { return command.Concluded() || flushed() || link.Child || !link.Closed.IsZero() })
	}
	later := s.StartCall(nil)
	s.Await(func() bool { return command.Concluded() || later.Concluded() })
	if s.AwaitWithin(min(5*t.Quiet()+2*time.Since(began), t.Timeout()), command.Concluded) {
		s.Await(later.Concluded) // Otherwise the handler of the case's next input would take it for its own call.
	}
	return command.AwaitFor(0)
}

// awaitRounds waits for the end of a command for as long as the client keeps sending or reporting something.
func awaitRounds(s *contract.Client, command *contract.Command) message.ClientOutcome {
	for {
		before := s.Heard()
		if outcome := command.Await(); outcome.Concluded() || s.Heard() == before {
			return outcome
		}
	}
}

// expectBounded answers a method in a way that invites the client to ask again, until it has asked too often.
func expectBounded(
	t *harness.T, s *contract.Client, method string, budget int, invite func(*inbound), start func() *contract.Command,
) {
	asked := 0
	s.On(method, func(in *inbound) {
		if asked++; asked > budget {
			s.Serve(in)
		} else {
			invite(in)
		}
	})
	switch outcome := awaitRounds(s, start()); {
	case asked > budget:
		t.NoBound("the client sent %s more than %s times", method, common.Comma(budget))
	case asked == 0:
		t.Skip("the client sent no %s", method)
	default:
		t.Prefer(outcome).To(HaveConcluded())
	}
	t.Observe("the client stopped")
}

// connectAndCall has the client connect and, as it may not dial until then, make a call.
func connectAndCall(s *contract.Client, options object) message.ClientOutcome {
	if outcome := s.Connect(options); !outcome.Succeeded() {
		return outcome
	}
	return s.Call()
}

// callAndClose is connectAndCall for a server that could not serve a health probe, so it leaves the client closed.
func callAndClose(s *contract.Client, options object) message.ClientOutcome {
	outcome := connectAndCall(s, options)
	if outcome.Concluded() {
		s.Command("close", nil).Await()
	}
	return outcome
}
