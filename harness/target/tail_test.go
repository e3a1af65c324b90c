package target

import (
	"fmt"
	"testing"
)

func TestASealedTailKeepsWhatCameBeforeAndSaysThatMoreCame(t *testing.T) {
	var stream tail
	expect := func(offset int64, want string) {
		t.Helper()
		if got := stream.since(offset); got != want {
			t.Errorf("since %d: got %q, want %q", offset, got, want)
		}
	}
	_, _ = fmt.Fprintln(&stream, "ready")
	stream.seal()
	expect(0, "ready")
	_, _ = fmt.Fprintln(&stream, "Dear diary")
	expect(0, "ready\n"+withheldLine)
	mark := stream.offset()
	expect(mark, "")
	_, _ = fmt.Fprintln(&stream, "I told nobody")
	expect(mark, withheldLine)
}
