package hosts

import (
	"slices"
	"testing"
)

// A file that is taken leaves each host at most one ceiling for a known measure, and none below zero.
func FuzzApply(f *testing.F) {
	f.Add([]byte("VS Code: off\nMine: &a\n  tools: 1,000\n  result-bytes: 1.5 MiB\n  idle_time: 30 s\n  source: " +
		"b\n---\nOther: *a\n"))
	f.Add([]byte(`{"nginx": {"request_body_bytes": false}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, _ := apply(slices.Clone(builtIn()), data, "")
		for i, e := range entries {
			if units[e.measure] == "" || e.Amount < 0 || slices.ContainsFunc(entries[:i],
				func(earlier entry) bool { return earlier.Host == e.Host && earlier.measure == e.measure }) {
				t.Fatalf("took %+v", e)
			}
		}
	})
}
