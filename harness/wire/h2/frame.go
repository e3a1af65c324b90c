package h2

import (
	"encoding/binary"
	"fmt"
	"strings"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// Frame is any frame, legal or not.
type Frame struct {
	Type    http2.FrameType
	Flags   http2.Flags
	Stream  uint32
	Payload []byte
}

func (f Frame) appendTo(output []byte) []byte {
	output = binary.BigEndian.AppendUint32(output, uint32(len(f.Payload))<<8|uint32(f.Type))
	output = binary.BigEndian.AppendUint32(append(output, byte(f.Flags)), f.Stream)
	return append(output, f.Payload...)
}

func describeHeader(header http2.FrameHeader) string {
	return strings.TrimSuffix(strings.TrimPrefix(header.String(), "[FrameHeader "), "]")
}

// Describe names the first frames and the last, for a wire log.
func Describe(frames []Frame) string {
	const shown = 3
	var parts []string
	for i, f := range frames {
		if i < shown || i == len(frames)-1 {
			parts = append(parts, describeHeader(http2.FrameHeader{Type: f.Type, Flags: f.Flags, StreamID: f.Stream,
				Length: uint32(len(f.Payload))}))
		} else if i == shown {
			parts = append(parts, fmt.Sprintf("%d more frames", len(frames)-shown-1))
		}
	}
	return strings.Join(parts, "; ")
}

// Settings returns a SETTINGS frame.
func Settings(settings ...http2.Setting) Frame {
	frame := Frame{Type: http2.FrameSettings}
	for _, setting := range settings {
		frame.Payload = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16(frame.Payload,
			uint16(setting.ID)), setting.Val)
	}
	return frame
}

// WindowUpdate returns a WINDOW_UPDATE frame.
func WindowUpdate(stream, increment uint32) Frame {
	return Frame{Type: http2.FrameWindowUpdate, Stream: stream, Payload: binary.BigEndian.AppendUint32(nil, increment)}
}

// Reset returns a RST_STREAM frame.
func Reset(stream uint32, code http2.ErrCode) Frame {
	return Frame{Type: http2.FrameRSTStream, Stream: stream, Payload: binary.BigEndian.AppendUint32(nil, uint32(code))}
}

// Headers returns a whole header block in frames that every server must take.
func Headers(stream uint32, block []byte, endStream bool) []Frame {
	frames := split(http2.FrameContinuation, stream, block)
	frames[0].Type = http2.FrameHeaders
	frames[len(frames)-1].Flags |= http2.FlagHeadersEndHeaders
	if endStream {
		frames[0].Flags |= http2.FlagHeadersEndStream
	}
	return frames
}

// Data returns a part of a body in frames that every server must take.
func Data(stream uint32, data []byte, endStream bool) []Frame {
	frames := split(http2.FrameData, stream, data)
	if endStream {
		frames[len(frames)-1].Flags = http2.FlagDataEndStream
	}
	return frames
}

func split(kind http2.FrameType, stream uint32, payload []byte) (frames []Frame) {
	for len(payload) > 0 || frames == nil {
		size := min(len(payload), FrameBytes)
		frames, payload = append(frames, Frame{Type: kind, Stream: stream, Payload: payload[:size]}), payload[size:]
	}
	return frames
}

// The encoder of x/net picks Huffman coding and indexing by itself. A case needs exact sizes and table entries,
// so these functions write the representations of https://www.rfc-editor.org/rfc/rfc7541#section-6.

// Literal encodes a field that neither the server nor a proxy may index.
func Literal(field hpack.HeaderField) []byte { return literal(0x10, field) }

// Entry encodes a field that becomes the newest entry of the dynamic table.
func Entry(field hpack.HeaderField) []byte { return literal(0x40, field) }

// Reference encodes a reference to an entry of the dynamic table; the newest has age 0.
func Reference(age int) []byte {
	const staticEntries = 61
	return integer(0x80, 7, staticEntries+1+age)
}

// TableSize encodes a change to the size of the dynamic table.
func TableSize(size int) []byte { return integer(0x20, 5, size) }

func literal(kind byte, field hpack.HeaderField) []byte {
	encoded := []byte{kind}
	for _, text := range []string{field.Name, field.Value} {
		encoded = append(append(encoded, integer(0, 7, len(text))...), text...)
	}
	return encoded
}

func integer(kind byte, prefixBits, n int) []byte {
	full := 1<<prefixBits - 1
	if n < full {
		return []byte{kind | byte(n)}
	}
	return binary.AppendUvarint([]byte{kind | byte(full)}, uint64(n-full))
}
