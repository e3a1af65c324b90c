package reports

import (
	"bytes"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxReportBytes = 128 << 20
	maxTargets     = 2000
	maxResults     = 200_000
	// maxMembers bounds what the search for a repeated member must remember.
	maxMembers = 1000
	// maxFaults is for one result. Faults are compared in pairs.
	maxFaults = 1000
)

// maxItems bounds the items of all lists of one name together, since an empty item takes three bytes in a file and up
// to 500 in memory.
var maxItems = map[string]int{
	"targets": maxTargets, "results": maxResults, "limits": 50_000, "stale": 50_000, "observed": 500_000,
	"figures": 100_000, "ceilings": 200_000, "tools": 1_000_000, "rows": 1_000_000, "faults": 500_000,
	"transcript": 1_000_000, "referenceTranscript": 1_000_000, "causes": maxResults, "cases": maxResults,
	"prompts": 1_000_000, "templates": 1_000_000, "changes": MaxChanges, "arguments": 5_000_000, "hints": 5_000_000,
}

func tooMany(what string, limit int) error {
	return fmt.Errorf("it has more than %s %s", humanize.Comma(int64(limit)), what)
}

// census counts the items of a report without keeping any.
type census struct {
	*jsontext.Decoder
	items map[string]int
}

func checkSize(data []byte) error {
	return census{jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true)),
		map[string]int{}}.value("")
}

// value reads the value of the member with the given name.
func (c census) value(name string) error {
	token, err := c.ReadToken()
	switch {
	case err != nil:
		return err
	case token.Kind() == '{':
		return c.object()
	case token.Kind() == '[':
		return c.list(name)
	}
	return nil
}

func (c census) object() error {
	for members := 0; ; members++ {
		name, err := c.ReadToken()
		if err != nil || name.Kind() == '}' {
			return err
		}
		if members == maxMembers {
			return tooMany("members in one object", maxMembers)
		}
		if err := c.value(name.String()); err != nil {
			return err
		}
	}
}

func (c census) list(name string) error {
	limit, bounded := maxItems[name]
	for c.PeekKind() != ']' {
		if bounded {
			if c.items[name]++; c.items[name] > limit {
				return tooMany(fmt.Sprintf("items under %q", name), limit)
			}
		}
		if err := c.value(""); err != nil {
			return err
		}
	}
	_, err := c.ReadToken()
	return err
}
