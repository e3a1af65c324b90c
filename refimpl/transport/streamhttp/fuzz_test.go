package streamhttp

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
)

// The guard takes exactly the bytes up to the blank line, and only if they are within the limit.
func FuzzCollectHead(f *testing.F) {
	const head = "POST / HTTP/1.1\r\nMcp-Name: a\x01\r\n\r\n"
	f.Add(head+"body", uint8(len(head)))
	f.Add("\r\n"+head, uint8(len(head)))
	f.Add("GET / HTTP/1.0\n\n\n", uint8(99))
	blankLines, ending := regexp.MustCompile(`^(\r?\n)*`), regexp.MustCompile(`\n\r?\n`)
	f.Fuzz(func(t *testing.T, input string, limit uint8) {
		start := len(blankLines.FindString(input))
		span := ending.FindStringIndex(input[start:])
		for _, source := range []io.Reader{strings.NewReader(input), iotest.OneByteReader(strings.NewReader(input))} {
			g := &guard{in: bufio.NewReaderSize(source, 16), maxHead: int(limit)}
			err := g.collectHead(func() {})
			rest, _ := io.ReadAll(g.in)
			var ok bool
			switch {
			case span == nil && len(input) <= int(limit):
				ok = errors.Is(err, io.EOF)
			case span == nil || start+span[1] > int(limit):
				ok = errors.Is(err, errHeadTooLarge)
			case span[1] < shortestHead:
				ok = errors.Is(err, errHeadTooShort)
			default:
				ok = err == nil && len(g.head) == span[1] && string(rest) == input[start+span[1]:]
			}
			if !ok {
				t.Fatalf("took %q (%v), and left %q", g.head, err, rest)
			}
		}
	})
}
