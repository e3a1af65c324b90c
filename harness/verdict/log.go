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

// Log is the wire log of one case: its first and its last lines. Any goroutine may use it.
type Log struct {
	started time.Time

	mu      sync.Mutex
	lines   []reports.Line
	dropped int
	muted   bool
}

// NewLog returns one whose times count from now.
func NewLog() *Log { return &Log{started: time.Now()} }

// Started returns when the case began.
func (l *Log) Started() time.Time { return l.started }

// Add appends a line, which the caller has cut short.
func (l *Log) Add(direction Direction, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.muted {
		return
	}
	if len(l.lines) == logHead+logTail {
		l.lines = slices.Delete(l.lines, logHead, logHead+1)
		l.dropped++
	}
	line := reports.Line{AtMs: time.Since(l.started).Milliseconds(), Direction: string(direction), Text: text}
	l.lines = append(l.lines, line)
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

// Lines returns a copy of the log so far.
func (l *Log) Lines() []reports.Line {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.dropped == 0 {
		return slices.Clone(l.lines)
	}
	gap := reports.Line{AtMs: l.lines[logHead].AtMs, Direction: string(Note),
		Text: fmt.Sprintf("%d lines left out", l.dropped)}
	return slices.Insert(slices.Clone(l.lines), logHead, gap)
}
