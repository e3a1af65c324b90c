package server

import (
	"net/http"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	dripping     = "dripping"
	headEndPause = 30 * time.Millisecond
	dripInterval = 200 * time.Millisecond
	fixHeadTime  = "set a deadline for the whole head, and answer 408"
	fixBodyTime  = "set a deadline for the whole body, and answer 408"
)

var hugeOnHTTP = needs{Transports: common.OnHTTP, Load: harness.HugeInput}

func httpLimitCases() []harness.Case {
	body := limit.ServerSize{
		Size: limit.Size{
			Row: limits.HTTPMaxBodyBytes, What: "a body", Needs: hugeOnHTTP, Floor: kib, Refusal: "gets 413",
			Fix: "answer 413 when Content-Length, or the count of bytes read, passes a limit",
		},
		Send:    sendPadded,
		Refused: func() OmegaMatcher { return HaveStatus(http.StatusRequestEntityTooLarge) },
	}
	chunked := body
	chunked.Variant, chunked.What, chunked.Send = "chunked", "a chunked body", sendChunked
	chunked.Needs.Declared = limits.HTTPMaxBodyBytes
	head := limit.ServerSize{
		Size: limit.Size{
			Row: limits.HTTPMaxHeadBytes, What: "a head", Needs: hugeOnHTTP, Floor: kib, Refusal: "gets 431",
			Fix: "answer 431 when the head passes a limit",
		},
		Send:    sendLongHead,
		Refused: func() OmegaMatcher { return HaveStatus(http.StatusRequestHeaderFieldsTooLarge) },
	}
	all := slices.Concat(body.Cases(), chunked.Cases(), head.Cases(), httpLimits)
	for _, deadline := range httpDeadlines {
		all = append(all, deadline.asCase())
	}
	return all
}

func sendChunked(t *harness.T, size int) message.Reply {
	s := t.Open()
	r := s.Control()
	before, after := r.Pad()
	r.Chunked = true
	return s.Try(r.Replace(attacks.Padded(before, after, size)))
}

// sendLongHead counts from the request line to the blank line, both included.
func sendLongHead(t *harness.T, size int) message.Reply {
	const name, end = "X-Filler: ", "\r\n\r\n"
	s := t.Open()
	r := s.Control()
	start := strings.TrimSuffix(r.HTTPHead(), "\r\n") + name
	request := attacks.Join("a valid request with a head of "+common.Comma(size)+" bytes",
		hidden(start, ""), attacks.Repeat("x", max(1, size-len(start)-len(end))),
		// Some servers hold only an incomplete head against their limit, so the end comes by itself.
		attacks.Pieces("", headEndPause, "", end+r.JSON()))
	r.Raw = true
	return s.Try(r.Replace(request))
}

var timedOut = []int{http.StatusRequestTimeout}

var httpDeadlines = []deadlineLimit{
	{
		row: limits.HTTPHeadTimeout, title: "A connection whose head is never finished is closed", statuses: timedOut,
		fix: fixHeadTime,
		hold: func(_ *harness.T, s *asclient.Session, _ time.Duration) *asclient.Exchange {
			return s.Start(rawHTTP(s, hidden(unfinishedHead(s), "a head that is never finished")))
		},
	},
	{
		row: limits.HTTPHeadTimeout, variant: dripping,
		title: "A head that keeps growing slowly (slowloris) is cut off", statuses: timedOut, fix: fixHeadTime,
		hold: func(_ *harness.T, s *asclient.Session, wait time.Duration) *asclient.Exchange {
			return s.Start(rawHTTP(s, attacks.Drip("a head", unfinishedHead(s)+"X-Slow: ", "x", dripInterval, wait)))
		},
	},
	{
		row: limits.HTTPHeadTimeout, variant: "silent", title: "A connection on which nothing is sent is closed",
		statuses: timedOut, fix: fixHeadTime, declaredOnly: true,
		hold: func(_ *harness.T, s *asclient.Session, _ time.Duration) *asclient.Exchange {
			return s.Start(rawHTTP(s, hidden("", "a connection with nothing on it")))
		},
	},
	{
		row: limits.HTTPIdleTimeout, title: "An idle keep-alive connection is closed", statuses: []int{http.StatusOK},
		fix: "close a connection that has been idle too long, with no response",
		hold: func(t *harness.T, s *asclient.Session, _ time.Duration) *asclient.Exchange {
			t.Sent("a request, and then nothing more on its connection")
			return holdServed(t, s)
		},
	},
	{
		row: limits.HTTPIdleTimeout, variant: dripping, title: "A body that keeps growing slowly is cut off",
		statuses: timedOut, fix: fixBodyTime,
		hold: func(_ *harness.T, s *asclient.Session, wait time.Duration) *asclient.Exchange {
			head := s.Control().WithHeader("Content-Length", "100000").HTTPHead()
			return s.Start(rawHTTP(s, attacks.Drip("a body", head, " ", dripInterval, wait)))
		},
	},
	{
		row: limits.HTTPIdleTimeout, variant: "late-body", title: "A body that never comes gets 408",
		statuses: timedOut, fix: fixBodyTime, declaredOnly: true,
		hold: func(_ *harness.T, s *asclient.Session, _ time.Duration) *asclient.Exchange {
			return s.Start(rawHTTP(s, hidden(s.Control().HTTPHead(), "a head whose body never comes")))
		},
	},
}

func holdControl(s *asclient.Session) *asclient.Exchange {
	r := s.Control()
	r.Hold = true
	return s.Start(r)
}

func holdServed(t *harness.T, s *asclient.Session) *asclient.Exchange {
	var x *asclient.Exchange
	t.Given(limit.Insist(t, func() message.Reply {
		x = holdControl(s)
		return x.Await()
	}))
	return x
}

var launchedOnHTTP = needs{Transports: common.OnHTTP, Once: true, Launched: true, Load: harness.SlowInput}

var httpLimits = []harness.Case{
	{
		ID:    "limits/http.max_connections/over",
		Title: "Only so many connections are served at once, and the next is served when one closes",
		Rows:  rows{limits.HTTPMaxConnections},
		Fix:   "pause accepting at a limit, before file descriptors run out",
		Needs: needs{Transports: common.OnHTTP, Once: true, Load: harness.ManyConnections},
		Run:   boundsConnections,
	},
	{
		ID:    "limits/shutdown_grace/over",
		Title: "A busy connection does not hold up a shutdown for ever",
		Rows:  rows{limits.ShutdownGrace},
		Fix:   "give running requests a fixed time after SIGTERM, then close their connections",
		Needs: launchedOnHTTP,
		Run:   shutsDownWhileBusy,
	},
	{
		ID:    "limits/shutdown_grace/idle",
		Title: "An idle connection does not hold up a shutdown",
		Rows:  rows{limits.ShutdownGrace},
		Fix:   "close idle connections at once on SIGTERM",
		Needs: launchedOnHTTP,
		Run:   shutsDownWhileIdle,
	},
}
