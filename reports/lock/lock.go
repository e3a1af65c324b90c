// Package lock keeps what servers offer in a file that is fit for review, and grades what has changed since.
package lock

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/reports/unseen"
)

const (
	// Format is the version of the file.
	Format = 1
	// MaxBytes is the largest that is read or written.
	MaxBytes = 64 << 20
)

var errTooLarge = fmt.Errorf("the lock would be larger than %d MiB", MaxBytes>>20)

// File is a lock.
type File struct {
	Format  int               `json:"format"`
	Servers map[string]Server `json:"servers"`
}

// Server is what one server offers, in the form that all orders and spellings of it share.
type Server struct {
	// Package is what a launcher such as npx runs, with its version if the command gives one.
	Package      string       `json:"package,omitempty"`
	Instructions string       `json:"instructions,omitempty"`
	Capabilities value        `json:"capabilities,omitzero"`
	Tools        []definition `json:"tools"`
	Prompts      []definition `json:"prompts"`
	Templates    []definition `json:"templates"`
	// Steps holds the outcome of each step of a calls file, by its id.
	Steps map[string]string `json:"steps,omitempty"`
}

// Of returns the lock of one server's definitions, without its package and steps.
func Of(listed reports.Definitions) (s Server, err error) {
	read := func(raw jsontext.Value, into json.UnmarshalerFrom) {
		if len(raw) > 0 && err == nil {
			err = into.UnmarshalJSONFrom(jsontext.NewDecoder(bytes.NewBuffer(raw), asHostsRead))
		}
	}
	readAll := func(all []jsontext.Value) []definition {
		list := make([]definition, len(all))
		for i, raw := range all {
			read(raw, &list[i])
		}
		return list
	}
	var instructions value
	if read(listed.Instructions, &instructions); instructions.any != nil {
		s.Instructions = show(instructions.any)
	}
	read(listed.Capabilities, &s.Capabilities)
	s.Tools, s.Prompts, s.Templates = readAll(listed.Tools), readAll(listed.Prompts), readAll(listed.Templates)
	s.sort()
	return s, err
}

func (s Server) sort() {
	sortBy(s.Tools, "name")
	sortBy(s.Prompts, "name")
	sortBy(s.Templates, "uriTemplate")
}

// Read takes a lock as editors save it, in any order.
func Read(path string) (File, error) {
	var file File
	err := reports.ReadDocument(path, MaxBytes, func(data []byte) error {
		if err := reports.CheckFormat(data, Format); err != nil {
			return err
		}
		if err := json.Unmarshal(data, &file, json.RejectUnknownMembers(true)); err != nil || file.Servers != nil {
			return err
		}
		return errors.New(`it has no "servers"`)
	})
	if err != nil {
		return File{}, fmt.Errorf("lock %s: %w", path, err)
	}
	for server := range maps.Values(file.Servers) {
		server.sort()
	}
	return file, nil
}

// Write gives the same bytes for the same servers. Characters that a reviewer would not see are spelled as escapes.
func (f File) Write(w io.Writer) error {
	f.Format = Format
	var text bounded
	if err := json.MarshalWrite(&text, f, json.Deterministic(true), jsontext.WithIndent("  ")); errors.Is(err, errTooLarge) {
		return errTooLarge
	} else if err != nil {
		return err
	}
	out := make([]byte, 0, text.Len()+1)
	for _, r := range text.String() + "\n" {
		if r <= '~' || strconv.IsPrint(r) && !unseen.Blank(r) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	if len(out) > MaxBytes {
		return errTooLarge
	}
	_, err := w.Write(out)
	return err
}

// bounded refuses to grow past what Read takes.
type bounded struct{ strings.Builder }

func (b *bounded) Write(data []byte) (int, error) {
	if b.Len()+len(data) > MaxBytes {
		return 0, errTooLarge
	}
	return b.Builder.Write(data)
}

// Names returns those of the servers, in order.
func (f File) Names() []string { return slices.Sorted(maps.Keys(f.Servers)) }
