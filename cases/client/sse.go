package client

import (
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const eventStreamFormat = "https://html.spec.whatwg.org/multipage/server-sent-events.html#event-stream-interpretation"

// streamForms are legal ways to write one response as an event stream. The first is the plainest.
var streamForms = []struct {
	id, what, fix string
	write         func(response string) string
}{
	{"plain", "one event", "handle text/event-stream in answer to a POST",
		func(r string) string { return "event: message\ndata: " + r + "\n\n" }},
	{"crlf", "lines that end in CRLF", "end a line at CRLF, LF or CR",
		func(r string) string { return "event: message\r\ndata: " + r + "\r\n\r\n" }},
	{"cr", "lines that end in CR", "end a line at CRLF, LF or CR",
		func(r string) string { return "event: message\rdata: " + r + "\r\r:\r:" }},
	{"multi-line", "data on several lines", "join the data lines of an event with LF",
		func(r string) string { return "data: " + strings.Replace(r, ",", ",\ndata: ", 2) + "\n\n" }},
	{"no-space", "no space after the colons", "strip one space after the colon only if it is there",
		func(r string) string { return "event:message\ndata:" + r + "\n\n" }},
	{"comments", "comments and unknown fields",
		"ignore a line that begins with a colon, and any field but data, event, id and retry",
		func(r string) string { return ":\n\n: keep-alive\nnovelty: 1\ndata: " + r + "\n: more\n\n" }},
	{"empty-events", "events with no data first", "do not parse an event whose data is empty",
		func(r string) string { return "\n\nid: 1\ndata:\n\nid: 2\n\ndata: " + r + "\n\n" }},
	{"byte-order-mark", "a byte-order mark at its start", "strip one U+FEFF from the start of the stream",
		func(r string) string { return "\uFEFFdata: " + r + "\n\n" }},
}

func streamClause(form string) *clause {
	if form == "empty-events" {
		// By HTML's rules such an event is dispatched, and only one revision has servers send it.
		return &clause{Level: must, Since: legacy, Until: legacy,
			Text:  "A client takes an event stream, which a server begins with an event whose data is empty.",
			Where: legacyTransports + "#sending-messages-to-the-server"}
	}
	return &clause{Level: must, Where: eventStreamFormat,
		Text: "A client takes a response as an event stream, which is read as the HTML standard says."}
}

func eventStreamCases() (cases []harness.Case) {
	for i, form := range streamForms {
		cases = append(cases, harness.Case{
			ID:     "sse/" + form.id,
			Title:  "A response in an event stream with " + form.what + " is delivered",
			Clause: streamClause(form.id),
			Fix:    form.fix,
			Needs:  needs{Transports: common.OnHTTP, Client: oneCall},
			Run: func(t *harness.T) {
				outcome := streamResponse(t, func(response string) wire.Payload { return wire.Text(form.write(response)) })
				if !outcome.Delivered() && i > 0 {
					needPlainStreams(t)
				}
				t.Sent("an event stream with %s", form.what)
				t.Expect(outcome).To(BeDelivered())
			},
		})
	}
	return append(cases, harness.Case{
		ID:    "sse/split",
		Title: "An event that arrives a byte at a time is delivered",
		Clause: &clause{Level: must, Text: "An event stream is UTF-8 text, wherever the network splits it.",
			Where: eventStreamFormat},
		Fix:   "keep an unfinished character and an unfinished line until the next read",
		Needs: needs{Transports: common.OnHTTP, Once: true, Client: oneCall},
		Run: func(t *harness.T) {
			needWideText(t)
			s := t.Client()
			onNextCall(s, func(in *inbound) {
				in.Raw(attacks.ByteByByte("data: "+in.Response(textResult(wideText))+"\n\n",
					time.Millisecond).Labelled("one byte at a time"))
				in.End()
			})
			outcome := settle(t, s, s.StartCall(nil))
			if !outcome.Succeeded() {
				needPlainStreams(t)
			}
			t.Sent("an event with characters of several bytes, one byte at a time")
			expectText(t, outcome, wideText)
		},
	}, harness.Case{
		ID:    "sse/stays-open",
		Title: "A response is delivered on arrival, though its stream stays open",
		Fix:   "hand on each event as it is read, and stop reading at the response",
		Needs: needs{Transports: common.OnHTTP, Client: someCalls},
		Run:   leaveStreamOpen,
	}, harness.Case{
		ID:    "http/media-type-parameters",
		Title: "A content type with a charset is understood",
		Clause: &clause{Level: must, Text: "A media type may have parameters.",
			Where: "https://www.rfc-editor.org/rfc/rfc9110#section-8.3.1"},
		Fix:   "compare only the part of Content-Type before the semicolon",
		Needs: needs{Transports: common.OnHTTP, Once: true, Client: oneCall},
		Run: func(t *harness.T) {
			frames := map[string][2]string{mediaJSON: {"", ""}, mediaEvents: {"data: ", "\n\n"}}
			eachNamedInput(t, frames, func(media string, frame [2]string) {
				s := t.Client()
				onNextCall(s, func(in *inbound) {
					respond(in, http.StatusOK, media+"; charset=utf-8", frame[0]+in.Response(s.Result(in))+frame[1])
				})
				outcome := settle(t, s, s.StartCall(nil))
				if !outcome.Delivered() && media == mediaEvents {
					needPlainStreams(t)
				}
				t.Sent("a response as %s; charset=utf-8", media)
				t.Expect(outcome).To(BeDelivered())
			})
		},
	})
}

// leaveStreamOpen ends the stream only after the wait, to show that its end is what the client was waiting for.
func leaveStreamOpen(t *harness.T) {
	s := t.Client()
	command, in := hold(t, s, nil)
	t.Sent("the response as an event, on a stream that then stayed open")
	in.Send(wire.Text(in.Response(s.Result(in))))
	onArrival := command.Await().Concluded()
	in.End()
	outcome := command.Await()
	if !outcome.Delivered() {
		needPlainStreams(t)
	}
	t.Expect(outcome).To(BeDelivered())
	t.Expect(onArrival).To(BeTrue(), "the application got the result only when the stream ended")
}

// wideText has characters of two, three and four bytes.
const wideText = "é世🙂"

// needWideText skips the case for a command or a host that would not show such text however it came.
func needWideText(t *harness.T) {
	if !t.Driver().OnlyTools() {
		return
	}
	s := t.Client()
	onNextCall(s, func(in *inbound) { in.Reply(textResult(wideText)) })
	if s.Call().Text() != wideText {
		t.Skip("the client does not show characters beyond ASCII in an ordinary result either")
	}
}

func streamResponse(t *harness.T, write func(response string) wire.Payload) message.ClientOutcome {
	s := t.Client()
	onNextCall(s, func(in *inbound) {
		in.Raw(write(in.Response(s.Result(in))))
		in.End()
	})
	return settle(t, s, s.StartCall(nil))
}

// needPlainStreams skips the case for a client that reads no event stream at all, so that this is one finding.
func needPlainStreams(t *harness.T) {
	t.Instance().Checkup()
	if !streamResponse(t, func(response string) wire.Payload {
		return wire.Text(streamForms[0].write(response))
	}).Delivered() {
		t.Skip("the client takes no event stream at all, which client/sse/plain reports")
	}
}
