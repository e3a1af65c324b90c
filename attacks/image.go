package attacks

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// The format: https://www.w3.org/TR/png-3/#5DataRep
const (
	pngSignature = "\x89PNG\r\n\x1a\n"
	// chunkOverhead is the length, the type and the checksum.
	chunkOverhead = 12
	// paddingChunk is ancillary and private, so decoders skip it.
	paddingChunk = "paDd"
)

// PNGEnd is the last chunk of a PNG.
var PNGEnd = pngChunk("IEND", "")

func pngChunk(kind, data string) string {
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), kind+data...)
	return string(binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:])))
}

// pngStart returns all but the end of a black image of one bit a pixel, with data for only so many rows.
func pngStart(width, height, rows int) string {
	var pixels bytes.Buffer
	compressor, _ := zlib.NewWriterLevel(&pixels, zlib.BestSpeed) // The level is valid, and a bytes.Buffer does not fail.
	row := make([]byte, 1+(width+7)/8)
	for range rows {
		_, _ = compressor.Write(row)
	}
	_ = compressor.Close()
	size := binary.BigEndian.AppendUint64(nil, uint64(width)<<32|uint64(height))
	return pngSignature + pngChunk("IHDR", string(size)+"\x01\x00\x00\x00\x00") + pngChunk("IDAT", pixels.String())
}

// PNG returns a valid image, which is a small file however large it is.
func PNG(width, height int) string { return pngStart(width, height, height) + PNGEnd }

// HollowPNG declares a square of that side, and has no pixels.
func HollowPNG(side int) string { return pngStart(side, side, 0) + PNGEnd }

// PaddedPNG returns an image of one pixel that has exactly size bytes once PNGEnd is added, if it can be that small.
func PaddedPNG(size int) wire.Payload {
	start := pngStart(1, 1, 1)
	padding := func(bytes int) string { return pngChunk(paddingChunk, strings.Repeat("\x00", bytes-chunkOverhead)) }
	spare := max(size-len(start)-len(PNGEnd)-chunkOverhead, 0)
	return Join(fmt.Sprintf("a PNG of %s bytes", comma(size)), wire.Text(start+padding(chunkOverhead+spare%blockBytes)),
		Repeat(padding(blockBytes), spare/blockBytes))
}

// GIFBomb returns an animation of that many frames, each of one pixel on a canvas with that side.
func GIFBomb(side, frames int) string {
	const twoColours, frame = "\x80\x00\x00" + "\x00\x00\x00\xff\xff\xff",
		",\x00\x00\x00\x00\x01\x00\x01\x00\x00" + "\x02\x02\x44\x01\x00"
	return "GIF89a" + string(binary.LittleEndian.AppendUint32(nil, uint32(side)<<16|uint32(side))) + twoColours +
		strings.Repeat(frame, frames) + ";"
}
