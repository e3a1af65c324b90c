package reports

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readText returns a file as UTF-8 without a byte order mark.
func readText(path string, maxBytes int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer func() { _ = file.Close() }()
	tooLarge := fmt.Errorf("it is larger than %d MiB", maxBytes>>20)
	var data bytes.Buffer
	if info, err := file.Stat(); err == nil {
		if info.Size() > maxBytes {
			return nil, tooLarge
		}
		data.Grow(int(info.Size()) + bytes.MinRead)
	}
	size, err := data.ReadFrom(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if size > maxBytes {
		return nil, tooLarge
	}
	return data.Bytes(), withoutPath(err)
}
