package client

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/gif"
	"image/jpeg"
	"math"
	"net/http"
	"slices"
)

const mediaSVG = "image/svg+xml"

func sniffImage(data []byte) string {
	if found := http.DetectContentType(data); slices.Contains([]string{"image/png", "image/jpeg", "image/gif",
		"image/webp"}, found) {
		return found
	}
	start := bytes.TrimLeft(data[:min(len(data), 1024)], "\uFEFF \t\r\n")
	if bytes.HasPrefix(start, []byte("<")) && bytes.Contains(start, []byte("<svg")) {
		return mediaSVG
	}
	return ""
}

// dimensions reads the size from an image's header, and returns zeros if it is malformed.
func dimensions(mimeType string, data []byte) (width, height int) {
	var config image.Config
	switch mimeType {
	case "image/png":
		// image/png refuses a huge size without saying what it is, so IHDR is read directly.
		if len(data) >= 24 && string(data[12:16]) == "IHDR" {
			side := func(at int) int { return int(min(binary.BigEndian.Uint32(data[at:]), math.MaxInt32)) }
			return side(16), side(20)
		}
	case "image/jpeg":
		config, _ = jpeg.DecodeConfig(bytes.NewReader(data))
	case "image/gif":
		config, _ = gif.DecodeConfig(bytes.NewReader(data))
	case "image/webp":
		return webpDimensions(data)
	}
	return config.Width, config.Height
}

// webpDimensions reads the first chunk, in any of the three layouts of RFC 9649.
func webpDimensions(data []byte) (width, height int) {
	var header [32]byte
	copy(header[:], data)
	bits := func(at, shift, count int) int {
		return int(binary.LittleEndian.Uint32(header[at:]) >> shift & (1<<count - 1))
	}
	switch string(header[12:16]) {
	case "VP8 ":
		return bits(26, 0, 14), bits(28, 0, 14)
	case "VP8L":
		return bits(21, 0, 14) + 1, bits(21, 14, 14) + 1
	case "VP8X":
		return bits(24, 0, 24) + 1, bits(27, 0, 24) + 1
	default:
		return 0, 0
	}
}
