package tlsguard

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"net"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

type replayedSocket struct {
	net.Conn
	input io.Reader
	sent  bytes.Buffer
}

func (s *replayedSocket) Read(p []byte) (int, error)  { return s.input.Read(p) }
func (s *replayedSocket) Write(p []byte) (int, error) { return s.sent.Write(p) }

// largestDeclared joins the handshake records, and returns the largest length that a message in them declares.
func largestDeclared(records []byte) (largest int) {
	var messages []byte
	for len(records) >= 5 {
		end := min(5+int(records[3])<<8+int(records[4]), len(records))
		if records[0] == 22 {
			messages = append(messages, records[5:end]...)
		}
		records = records[end:]
	}
	for len(messages) >= 4 {
		length := int(messages[1])<<16 + int(messages[2])<<8 + int(messages[3])
		largest, messages = max(largest, length), messages[min(4+length, len(messages)):]
	}
	return largest
}

// The guard sends its alert exactly when a handshake message is over the limit, however records and reads cut that message.
func FuzzRecordGuard(f *testing.F) {
	f.Add([]byte("\x16\x03\x03\x00\x06\x01\x00\x00\x02ab\x14\x03\x03\x00\x01\x01\x17\x03\x03\x00\x04\xff\xff\xff\xff"),
		uint8(2))
	f.Add([]byte("\x16\x03\x03\x00\x02\x01\x00\x16\x03\x03\x00\x00\x16\x03\x03\x00\x02\x00\x03"), uint8(2))
	f.Fuzz(func(t *testing.T, input []byte, limit uint8) {
		values := limits.Values{}.WithInt(limits.TLSMaxHandshakeBytes,
			int(limit)).WithInt(limits.TLSMaxCompatRecords, len(input))
		over := largestDeclared(input) > int(limit)
		for _, source := range []io.Reader{bytes.NewReader(input), iotest.OneByteReader(bytes.NewReader(input))} {
			socket := &replayedSocket{input: source}
			passed, err := io.ReadAll(newRecordGuard(socket, values))
			if (err != nil) != over || (socket.sent.Len() > 0) != over {
				t.Fatalf("over the limit: %t, but got %v and the alert %x", over, err, socket.sent.Bytes())
			}
			if !bytes.HasPrefix(input, passed) || largestDeclared(passed) > int(limit) ||
				!over && len(input)-len(passed) >= recordHeaderBytes {
				t.Fatalf("passed %q", passed)
			}
		}
	})
}

// The cookie is found behind any session id and any other extension, and nothing else is more than a part of the hello.
func FuzzCookieIn(f *testing.F) {
	f.Add([]byte("session"), []byte("\x00\x2c\x00\x03\x00\x01a"), []byte("cookie"))
	f.Fuzz(func(t *testing.T, session, other, cookie []byte) {
		if found := cookieIn(slices.Concat(make([]byte, 34), other)); !bytes.Contains(other, found) {
			t.Fatalf("found %q", found)
		}
		if len(session) > math.MaxUint8 || len(other)+len(cookie) > math.MaxInt16 {
			return
		}
		vector := func(content ...[]byte) []byte {
			joined := slices.Concat(content...)
			return append(binary.BigEndian.AppendUint16(nil, uint16(len(joined))), joined...)
		}
		hello := slices.Concat(make([]byte, 34), []byte{byte(len(session))}, session, make([]byte, 3),
			vector([]byte{0, 43}, vector(other), []byte{0, 44}, vector(vector(cookie))))
		if found := cookieIn(hello); !bytes.Equal(found, cookie) {
			t.Fatalf("found %q", found)
		}
	})
}
