package verdict

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	logHead = 20
	logTail = 40
)

// Direction says where a line of the wire log comes from.
type Direction string

// The directions.
const (
	Sent     Direction = "sent"
	Received Direction = "received"
	Stderr   Direction = "stderr"
	Note     Direction = "note"
)

// Log is the wire log of one case: its first and its last lines, and those that findings rest on. Any goroutine may use it.
type Log struct {
	started time.Time

	mu    sync.Mutex
	lines []numbered
	added int
	muted bool
}

type numbered struct {
	reports.Line
	number int
	// kept marks a line that a verdict may rest on.
	kept bool
}

// NewLog returns one whose times count from now.
func NewLog() *Log { return &Log{started: time.Now()} }

// Started returns when the case began.
func (l *Log) Started() time.Time { return l.started }

// Add appends a line, which the caller has cut short, and returns its number.
func (l *Log) Add(direction Direction, text string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.muted {
		return 0
	}
	if tail := len(l.lines) - logTail; tail >= logHead && !l.lines[tail].kept {
		l.lines = slices.Delete(l.lines, tail, tail+1)
	}
	l.added++
	line := reports.Line{AtMs: time.Since(l.started).Milliseconds(), Direction: string(direction), Text: text}
	l.lines = append(l.lines, numbered{Line: line, number: l.added})
	return l.added
}

// Mute leaves out the lines of a step whose messages hold values that no report may show.
func (l *Log) Mute(step func()) {
	set := func(muted bool) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.muted = muted
	}
	set(true)
	defer set(false)
	step()
}

// Keep saves a line from being left out, if it is still there.
func (l *Log) Keep(number int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.IndexFunc(l.lines, func(line numbered) bool { return line.number == number }); i >= 0 {
		l.lines[i].kept = true
	}
}

// Lines returns a copy of the log so far, with the line of that number marked as deciding. None has the number 0.
func (l *Log) Lines(deciding int) (lines []reports.Line) {
	l.mu.Lock()
	defer l.mu.Unlock()
	previous := 0
	for _, line := range l.lines {
		if gap := line.number - previous - 1; gap > 0 {
			lines = append(lines,
				reports.Line{AtMs: line.AtMs, Direction: string(Note), Text: fmt.Sprintf("%d lines left out", gap)})
		}
		line.Deciding, previous = line.number == deciding, line.number
		lines = append(lines, line.Line)
	}
	return lines
}
