package server_test

import (
	"bufio"
	"io"
	"net/http"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"

	"github.com/mcp-conform/mcp-conform/harness/wire"
	"github.com/mcp-conform/mcp-conform/reports"
)

// lossy is a Stream that drops output instead of waiting for a full pipe.
func lossy(in io.Reader, out io.Writer) (io.Reader, io.Writer) {
	queue := make(chan string, 64)
	go func() {
		for line := range queue {
			_, _ = io.WriteString(out, line)
		}
	}()
	written, feed := io.Pipe()
	go func() {
		for lines := bufio.NewReader(written); ; {
			line, _ := lines.ReadString('\n')
			select {
			case queue <- line:
			default:
			}
		}
	}()
	return in, feed
}

var _ = register(
	mutant{Case: "flood/requests", Fault: "loses one", Says: "no response", Sent: "1,000 at a time",
		In: dropOn(nth(500, calls("server/discover"))), Options: withLongPatience},
	mutant{Case: "flood/requests", Fault: "loses two", Says: "2 in all got no answer",
		In: dropOn(func(line string) bool { return idOf(line) == "40" || idOf(line) == "50" })},
	mutant{Case: "flood/notifications", Fault: "runs out of room", Says: crashed,
		In: crashOn(nth(90, calls("notifications/cancelled")))},
	mutant{Case: "flood/notifications", Fault: "has no room for the request", Says: "error -32603",
		In: answerOn(following(nth(90, calls("notifications/cancelled")), calls("server/discover")), internalError)},
	mutant{Case: "flood/stalled-reader", Fault: "drops output", Says: "no response", Sent: "while reading nothing",
		Stream: lossy},
)

// backlogged leaves one request of a burst without a status, as a connection is that was never accepted.
var backlogged = mutant{Fault: "none, with a short backlog", On: wire.HTTP, HTTP: func(next http.Handler) http.Handler {
	unlucky := nthRequest(50)
	return wrapping(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if unlucky(r) {
			tamper.Peek(r)
			<-r.Context().Done()
		}
		next.ServeHTTP(w, r)
	})(next)
}}

var (
	_ = register(backlogged)
	_ = spare(variant{"more than a short backlog", backlogged, "flood/requests", reports.Warn, "listen backlog"})
)
