package hostconfig

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/cmd/mcp-conform/internal/textfile"
)

// maxValueFiles bounds the file references of one entry.
const maxValueFiles = 100

type valueFile struct {
	text string
	err  error
}

// fileReferences returns the paths in an entry as they are written, and at most one more than maxValueFiles.
func fileReferences(raw []byte, h *host) (paths []string) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw), lenient)
	for token, err := decoder.ReadToken(); err == nil && h.reference != nil; token, err = decoder.ReadToken() {
		text := token.String()
		for mentioned := strings.Contains(text, "{file:"); mentioned && len(paths) <= maxValueFiles; {
			found := h.reference.FindStringIndex(text)
			if found == nil {
				break
			}
			if r, _ := parseReference(text[found[0]:found[1]]); r.source == "file" {
				paths = append(paths, r.name)
			}
			text = text[found[1]:]
		}
	}
	return paths
}

// fromFile takes the trimmed text of a file for a secret. It reads each file once, however many entries name it.
func (x *expansion) fromFile(written string) string {
	path := x.inFolder(x.folder, written)
	if x.err != nil {
		return ""
	}
	file, known := x.valueFiles[path]
	if !known {
		data, err := textfile.Read(path, maxExpandedBytes)
		file = valueFile{string(bytes.TrimSpace(data)), err}
		x.valueFiles[path] = file
		x.spent += len(data)
	}
	if file.err != nil {
		x.err = cmp.Or(x.err, fmt.Errorf("file %.200s: %w", written, file.err))
	} else if file.text != "" && !slices.Contains(x.secrets, file.text) {
		x.secrets = append(x.secrets, file.text)
	}
	return file.text
}
