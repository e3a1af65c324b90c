package websocket

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"testing"
	"testing/iotest"

	"golang.org/x/time/rate"
)

// spanOfFrame returns the length of the header and the declared length of the payload of a masked frame.
func spanOfFrame(frame []byte) (header, payload uint64) {
	switch short := frame[1] & 0x7f; short {
	case 126:
		return 8, uint64(binary.BigEndian.Uint16(frame[2:]))
	case 127:
		return 14, binary.BigEndian.Uint64(frame[2:])
	default:
		return 6, uint64(short)
	}
}

// The guard passes the input on unchanged, lets no forbidden frame by, and refuses only between frames.
func FuzzFrameGuard(f *testing.F) {
	const text = "\x81\x82maskab"
	for _, seed := range []string{text + "\x89\x80mask" + text, text + "\x81\x83maskabc", "\x81\xfe\x00\x7emask",
		"\x88\x83\x00\x00\x00\x00\x03\xe8\xff", "\x82\x80mask", "\x81\x00"} {
		f.Add([]byte(seed), uint16(2))
	}
	f.Fuzz(func(t *testing.T, input []byte, limit uint16) {
		through := func(source io.Reader) ([]byte, error) {
			return io.ReadAll(&frameGuard{input: bufio.NewReader(source), maxFrameBytes: uint64(limit),
				idleFrames: rate.NewLimiter(0, 4), onFrame: func() {}})
		}
		passed, err := through(bytes.NewReader(input))
		slowly, slowErr := through(iotest.OneByteReader(bytes.NewReader(input)))
		if !bytes.HasPrefix(input, passed) || !bytes.Equal(passed, slowly) || !errors.Is(err, slowErr) {
			t.Fatalf("passed %q (%v), and byte by byte %q (%v)", passed, err, slowly, slowErr)
		}
		at := uint64(0)
		for at < uint64(len(passed)) {
			frame := input[at:]
			header, payload := spanOfFrame(frame)
			if opcode := frame[0] & 0x0f; frame[1]&0x80 == 0 || opcode == 2 || opcode < 8 && payload > uint64(limit) ||
				opcode >= 8 && payload > 125 {
				t.Fatalf("passed the frame at %d", at)
			}
			at += header + payload
		}
		if err != nil && at != uint64(len(passed)) {
			t.Fatalf("refused within a frame: %v", err)
		}
	})
}
