package hosts

import (
	"slices"
	"testing"
)

// A file that is taken leaves each host at most one ceiling for a known measure, and none below zero.
// Each of its rules can be applied.
func FuzzApply(f *testing.F) {
	f.Add([]byte("VS Code: off\nMine: &a\n  tools: 1,000\n  result-bytes: 1.5 MiB\n  idle_time: 30 s\n  source: " +
		"b\n---\nOther: *a\n"))
	f.Add([]byte(`{"nginx": {"request_body_bytes": false}}`))
	f.Add([]byte("Codex: on\nMine:\n  date: 2026-01-02\n  rules:\n    tuple_items: dropped\n    name_collisions: " +
		"{consequence: altered, pattern: '[.]', longest: 9, keep_end: 4, except: [nulls]}\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		table, _ := apply(builtIn(), data, true)
		for _, rule := range table.rules {
			if rule.lacks() != "" || rule.KeepStart < 0 || rule.KeepEnd < 0 || rule.Consequence.String() == "" {
				t.Fatalf("took %+v", rule)
			}
		}
		entries := table.entries
		for i, e := range entries {
			if units[e.measure] == "" || e.Amount < 0 || slices.ContainsFunc(entries[:i],
				func(earlier entry) bool { return earlier.Host == e.Host && earlier.measure == e.measure }) {
				t.Fatalf("took %+v", e)
			}
		}
	})
}
