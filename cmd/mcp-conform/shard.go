package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
)

const maxShards = 256

// shard is the value of --shard. The zero shard is the whole run.
type shard struct{ index, count int }

func (s *shard) Type() string { return "I/N" }

func (s *shard) String() string {
	if s.count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.index, s.count)
}

func (s *shard) Set(text string) error {
	index, count, _ := strings.Cut(text, "/")
	// What is no number reads as 0, which is out of range.
	s.index, _ = strconv.Atoi(strings.TrimSpace(index))
	s.count, _ = strconv.Atoi(strings.TrimSpace(count))
	if s.index < 1 || s.index > s.count || s.count > maxShards {
		return fmt.Errorf("want I/N, such as 2/4, with I from 1 to N and N at most %d", maxShards)
	}
	return nil
}

// take deals the cases out in turn. Those of one row stay together, so that its limit is measured as in a whole run.
// A case that watches the traffic of others is in every shard, and a merge keeps its worst result.
func (s *shard) take(chosen []harness.Case) ([]harness.Case, error) {
	if s.count == 0 {
		return chosen, nil
	}
	turns := map[string]int{}
	taken := slices.DeleteFunc(chosen, func(c harness.Case) bool {
		if c.Watches != 0 {
			return false
		}
		group := c.ID
		if len(c.Rows) > 0 {
			group = string(c.Rows[0])
		} else if c.Step != nil {
			group = "the steps of --calls"
		}
		if _, dealt := turns[group]; !dealt {
			turns[group] = len(turns) % s.count
		}
		return turns[group] != s.index-1
	})
	if len(taken) == 0 {
		return nil, errors.New("--shard " + s.String() + " is left with no case; use fewer shards")
	}
	return taken, nil
}
