// Package textfile reads the files that users name, as their editors save them.
package textfile

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file as UTF-8 without a byte order mark. Its errors leave it to the caller to name the file.
func Read(path string, maxBytes int) ([]byte, error) {
	file, err := os.Open(path)
	var data []byte
	if err == nil {
		defer func() { _ = file.Close() }()
		data, err = io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)),
			int64(maxBytes)+1))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err
	}
	if len(data) > maxBytes {
		return nil, errors.New("it is larger than " + humanize.IBytes(uint64(maxBytes)))
	}
	return data, err
}
