package client

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"image"
	"io"
	"testing"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

// firstFrameOver returns where the first data frame over the limit begins, or -1.
func firstFrameOver(frames []byte, limit uint64) int {
	for at := uint64(0); at+2 <= uint64(len(frames)); {
		frame := frames[at:]
		header, length := uint64(2), uint64(frame[1]&0x7f)
		switch {
		case length == 126 && len(frame) >= 4:
			header, length = 4, uint64(binary.BigEndian.Uint16(frame[2:]))
		case length == 127 && len(frame) >= 10:
			header, length = 10, binary.BigEndian.Uint64(frame[2:])
		case length >= 126:
			return -1
		}
		if frame[0]&0x08 == 0 && length > limit {
			return int(at)
		}
		at += header + min(length, uint64(len(frame)))
	}
	return -1
}

// The guard passes on all that comes before the first WebSocket frame over the limit, and nothing of that frame.
func FuzzFrameGuard(f *testing.F) {
	for _, seed := range []string{"\x81\x02ab\x89\x03abc\x81\x03abc",
		"\x01\x7e\x00\x01a\x80\x7f\xff\xff\xff\xff\xff\xff\xff\xff", "\x81\x01"} {
		f.Add([]byte(seed), uint8(2))
	}
	f.Fuzz(func(t *testing.T, frames []byte, limit uint8) {
		c := &Client{options: Options{Limits: limits.Values{}.WithInt(limits.WebSocketMaxFrameBytes, int(limit))}}
		passed, err := io.ReadAll(&frameGuard{input: bufio.NewReader(bytes.NewReader(frames)), client: c, upgraded: true})
		over := firstFrameOver(frames, uint64(limit))
		if !bytes.HasPrefix(frames, passed) || errors.Is(err, ErrTooLarge) != (over >= 0) ||
			over >= 0 && len(passed) != over {
			t.Fatalf("passed %q (%v), with a frame over the limit at %d", passed, err, over)
		}
	})
}

// The gRPC messages that come out are those that went in, and io.EOF means that nothing else did.
func FuzzReadMessage(f *testing.F) {
	const message, limit = "\x00\x00\x00\x00\x02ab", 2
	for _, seed := range []string{message + message, message[:5], "\x00\x00\x00\x00\x03abc", "\x01\x00\x00\x00\x00"} {
		f.Add([]byte(seed))
	}
	link := &grpcLink{session: &session{
		client: &Client{options: Options{Limits: limits.Values{}.WithInt(limits.GRPCMaxMessageBytes, limit)}}}}
	f.Fuzz(func(t *testing.T, body []byte) {
		var framed []byte
		stream := bytes.NewReader(body)
		data, err := link.readMessage(stream)
		for ; err == nil && len(data) <= limit; data, err = link.readMessage(stream) {
			framed = append(binary.BigEndian.AppendUint32(append(framed, 0), uint32(len(data))), data...)
		}
		if err == nil || !bytes.HasPrefix(body, framed) || errors.Is(err, io.EOF) != (len(framed) == len(body)) {
			t.Fatalf("read %q, and then %q (%v)", framed, data, err)
		}
	})
}

// An icon's size is never negative, and is the one that a decoder would allocate.
func FuzzDimensions(f *testing.F) {
	f.Add([]byte(
		"\x89PNG\r\n\x1a\n\x00\x00\x00\x0dIHDR\x00\x00\x00\x01\x00\x00\x00\x01\x08\x06\x00\x00\x00\x1f\x15\xc4\x89"))
	f.Add([]byte("GIF89a\x02\x00\x03\x00\x00\x00\x00"))
	f.Add([]byte("RIFF\x00\x00\x00\x00WEBPVP8L\x00\x00\x00\x00\x2f\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		mimeType := sniffImage(data)
		width, height := dimensions(mimeType, data)
		config, format, err := image.DecodeConfig(bytes.NewReader(data))
		if width < 0 || height < 0 || err == nil && mimeType == "image/"+format && width*height != 0 &&
			(config.Width != width || config.Height != height) {
			t.Fatalf("got %d by %d, and the decoder %+v", width, height, config)
		}
	})
}

// A data: URI gives no more than the limit, and gives back what was put in it in Base64.
func FuzzDecodeDataURI(f *testing.F) {
	const limit = 16
	f.Add([]byte("image/png;BASE64,YQ%3D%3D"))
	f.Add([]byte(",%ff\x00"))
	c := &Client{options: Options{Limits: limits.Values{}.WithInt(limits.IconMaxBytes, limit)}}
	f.Fuzz(func(t *testing.T, content []byte) {
		if data, _, _ := c.decodeDataURI(string(content)); len(data) > limit {
			t.Fatalf("got %d bytes", len(data))
		}
		data, _, err := c.decodeDataURI(";base64," + base64.StdEncoding.EncodeToString(content))
		if (err == nil) != (len(content) <= limit) || err == nil && !bytes.Equal(data, content) {
			t.Fatalf("got %q (%v)", data, err)
		}
	})
}
