package server_test

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// answerLongLinesLate is an In like a server with several workers, whose parser takes quadratic time.
func answerLongLinesLate(line string, answer func(string)) string {
	mebibytes := len(line) >> 20
	if mebibytes == 0 {
		return line
	}
	served := response(line, anyResult)
	time.AfterFunc(time.Duration(mebibytes*mebibytes)*100*time.Millisecond, func() { answer(served) })
	return ""
}

// perRead is a Stream that changes what each read gives.
func perRead(change func(chunk []byte) []byte) func(io.Reader, io.Writer) (io.Reader, io.Writer) {
	return func(in io.Reader, out io.Writer) (io.Reader, io.Writer) {
		changed, feed := io.Pipe()
		go func() {
			for chunk := make([]byte, 64<<10); ; {
				n, err := in.Read(chunk)
				if _, _ = feed.Write(change(chunk[:n])); err != nil {
					_ = feed.Close()
					return
				}
			}
		}()
		return changed, out
	}
}

// scanLines is a Stream that, like a program on bufio.Scanner, exits at a line over the limit.
func scanLines(limit int) func(io.Reader, io.Writer) (io.Reader, io.Writer) {
	return func(in io.Reader, out io.Writer) (io.Reader, io.Writer) {
		scanned, feed := io.Pipe()
		go func() {
			lines := bufio.NewScanner(in)
			for lines.Buffer(nil, limit+1); lines.Scan(); {
				_, _ = io.WriteString(feed, lines.Text()+"\n")
			}
			if lines.Err() != nil {
				os.Exit(3)
			}
			_ = feed.Close()
		}()
		return scanned, out
	}
}

// lingers keeps the process alive after its input has ended, until it is told to stop.
func lingers(serve func()) {
	serve()
	signal.Reset()
	time.Sleep(time.Minute)
}

var _ = register(
	mutant{Case: "stdio/blank-lines", Fault: "takes one for the end", Says: crashed,
		In: crashOn(func(line string) bool { return line == "" })},
	mutant{Case: "stdio/blank-lines", Fault: "serves one", Says: "a result", Sent: "\t", Warns: true,
		In: answerOn(containing("\t"), anyResult)},
	mutant{Case: "stdio/crlf", Fault: "drops the line", Says: "no response", Sent: "CR LF", Warns: true,
		In: dropOn(containing("\r"))},
	mutant{Case: "stdio/split-at-every-byte", Fault: "decodes each read", Says: "under the id",
		Stream: perRead(func(chunk []byte) []byte { return bytes.ToValidUTF8(chunk, []byte("?")) })},
	mutant{Case: "stdio/several-in-one-write", Fault: "takes one line from each read", Says: "1 of them",
		Stream: perRead(func(chunk []byte) []byte { return chunk[:bytes.IndexByte(chunk, '\n')+1] })},
	mutant{Case: "limits/stdio.read_buffer/over", Fault: "stops at 64 KiB", Says: crashed, Stream: scanLines(64 << 10)},
	mutant{Case: "limits/stdio.read_buffer/over", Fault: "drops a longer line", Says: "no response",
		Sent: "131,073 bytes", Warns: true,
		In: dropOn(func(line string) bool { return len(line) > 64<<10 })},
	mutant{Case: "stdio/endless-line", Fault: "exits at its limit", Says: crashed, Stream: scanLines(1 << 20)},
	mutant{Case: "stdio/endless-line", Fault: "serves its start", Says: "a result", Sent: "does not end", Warns: true,
		In: answerOn(notJSON, anyResult), Options: func(o *harness.Options) { o.ByteBudget = 1 << 20 }},
	mutant{Case: "stdio/exits-on-end-of-input", Fault: "lingers", Says: "still running", Warns: true, Main: lingers},
	mutant{Case: "stdio/exits-after-session", Fault: "lingers", Says: "still running", Warns: true, Main: lingers},
	mutant{Case: "stdio/exits-before-use", Fault: "lingers", Says: "still running", Warns: true, Main: lingers},
	mutant{Case: "stdio/exits-inside-message", Fault: "lingers", Says: "still running", Warns: true, Main: lingers},

	mutant{Case: "limits/stdio.max_line_bytes/over", Fault: "exits, measured", Says: crashed, Stream: scanLines(70_001),
		Twin: &shortLines},
	mutant{Case: "limits/stdio.max_line_bytes/over", Fault: "has no bound, and answers long lines after later ones",
		Says: "no bound found", Warns: true,
		In: answerLongLinesLate, Twin: &shortLines, Options: func(o *harness.Options) { o.ByteBudget = 4 << 20 }},
	mutant{Case: "limits/json_max_depth/over", Fault: "drops, measured", Says: "no response", Sent: "33 levels deep",
		Warns: true, In: dropOn(containing(strings.Repeat("[", 30)))},
	mutant{Case: "limits/json_max_depth/over", Fault: "refuses a little and dies of much, measured", Says: crashed,
		In: crashOn(containing(strings.Repeat("[", 50_000)))},
	mutant{Case: "limits/json_max_depth/over", Fault: "has no bound, measured", Says: "no bound found", Warns: true,
		In: answerOn(containing("[[[["), anyResult)},
	mutant{Case: "limits/json_max_depth/inside-strings", Fault: "counts them", Says: "error -32603",
		In: answerOn(containing(strings.Repeat("[{", 64)), internalError)},
	mutant{Case: "limits/json_max_depth/cap", Fault: "has none", Says: "a result", Sent: "201 levels deep",
		In: answerOn(containing(strings.Repeat("[", 190)), anyResult)},
)

var _ = register(slices.Concat(
	sizeMutants(limits.JSONMaxDepth, "", wire.Stdio, 64, "error -32700", "a result"),
	sizeMutants(limits.JSONMaxDepth, "-objects", wire.HTTP, 64, "error -32700", "a result"),
	sizeMutants(limits.StdioMaxLineBytes, "", wire.Stdio, 100_000, "no response", "a result"),
	countMutants("limits/max_in_flight_requests/over", limits.MaxInFlightRequests, wire.Stdio, "ran at once"),
	countMutants("limits/page_size/over", limits.PageSize, wire.Stdio, "is declared"),
)...)

// countMutants are those of a case that counts up to a declared limit by itself.
func countMutants(id string, row limits.ID, on wire.Transport, says string) []mutant {
	declared := limits.Values{}.WithInt(row, 8)
	return []mutant{
		{Case: id, Fault: "too strict by one", Says: says, On: on, Declare: declared, Limits: tamper.Shift(row, -1)},
		{Case: id, Fault: "too lax by one", Says: says, On: on, Declare: declared, Limits: tamper.Shift(row, 1)},
		{Case: id, Fault: "not enforced", Says: says, On: on, Declare: declared, Limits: tamper.Lift(row)},
	}
}
