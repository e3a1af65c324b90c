package target

import (
	"strings"
	"sync"
)

const (
	tailBytes     = 16 << 10
	tailLines     = 16
	tailLineBytes = 300
	withheldLine  = "(further output withheld: the server had been asked for real content)"
)

// tail drains a stream and keeps the start of each of its last lines.
type tail struct {
	mu      sync.Mutex
	kept    []byte
	total   int64
	lineLen int
	// Once sealed, the stream is only counted, in withheld.
	sealed   bool
	withheld int64
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.sealed {
		t.withheld += int64(len(data))
		return len(data), nil
	}
	before := len(t.kept)
	for line := range strings.Lines(string(data)) {
		text, ended := strings.CutSuffix(line, "\n")
		if room := tailLineBytes - t.lineLen; len(text) <= room {
			t.kept = append(t.kept, text...)
		} else if room >= 0 {
			t.kept = append(t.kept, text[:room]+"…"...)
		}
		t.lineLen += len(text)
		if ended {
			t.kept, t.lineLen = append(t.kept, '\n'), 0
		}
	}
	t.total += int64(len(t.kept) - before)
	if excess := len(t.kept) - tailBytes; excess > 0 {
		t.kept = append(t.kept[:0], t.kept[excess:]...)
	}
	return len(data), nil
}

func (t *tail) seal() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sealed = true
}

func (t *tail) offset() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.total + t.withheld
}

func (t *tail) since(offset int64) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.kept[max(0, int64(len(t.kept))-max(0, t.total-offset)):])
	if t.total+t.withheld > max(offset, t.total) {
		text = strings.TrimSpace(text) + "\n" + withheldLine
	}
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
