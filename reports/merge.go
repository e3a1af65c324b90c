package reports

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"
)

// Merge joins reports into one, whatever their order. Targets that are the same server become one target, and of
// results for the same case, transport and revision the worst is kept. Results follow the order of the given case ids.
// If any report is a shard, all shards of that run must be there.
func Merge(all []*Report, order []string) (*Report, error) {
	if len(all) == 0 {
		return nil, errors.New("there is no report to merge")
	}
	if slices.ContainsFunc(all, func(r *Report) bool { return (r.Extract == "") != (all[0].Extract == "") }) {
		return nil, errors.New("an extract can be merged only with other extracts")
	}
	all, err := inCanonicalOrder(all)
	if err != nil {
		return nil, err
	}
	runs, err := shardedRuns(all)
	if err != nil {
		return nil, err
	}
	m := merger{rank: map[string]int{}, gate: commonGate(all)}
	for i, id := range order {
		m.rank[id] = i - len(order)
	}
	wholes := slices.DeleteFunc(all, func(r *Report) bool { return r.Shard != "" })
	for _, run := range runs {
		wholes = append(wholes, m.join(run.shards, run.servers))
	}
	slices.SortStableFunc(wholes, func(a, b *Report) int { return strings.Compare(a.firstName(), b.firstName()) })
	servers, err := findServers(wholes, withDirectory)
	if err != nil {
		return nil, err
	}
	return m.join(wholes, servers), nil
}

func (r *Report) firstName() string {
	if len(r.Targets) == 0 {
		return ""
	}
	return r.Targets[0].Name
}

// inCanonicalOrder sorts reports by their content, the latest first, and drops copies. Every later tie goes to the
// earlier report, so nothing depends on the order of the files.
func inCanonicalOrder(all []*Report) ([]*Report, error) {
	digests := map[*Report][]byte{}
	for _, report := range all {
		hash := sha256.New()
		if err := WriteJSON(hash, report); err != nil {
			return nil, err
		}
		digests[report] = hash.Sum(nil)
	}
	sorted := slices.SortedFunc(slices.Values(all), func(a, b *Report) int {
		return cmp.Or(b.Started.Compare(a.Started), bytes.Compare(digests[a], digests[b]))
	})
	return slices.CompactFunc(sorted, func(a, b *Report) bool { return bytes.Equal(digests[a], digests[b]) }), nil
}

type merger struct {
	// rank is negative for each case of the catalogue, so that unknown cases come last.
	rank map[string]int
	gate gate
}

// commonGate is strict if any report is. A severity holds only if all were run with it.
func commonGate(all []*Report) gate {
	common := gate{failOn: all[0].FailOn}
	for _, report := range all {
		if common.strict = common.strict || report.Strict; report.FailOn != common.failOn {
			common.failOn = ""
		}
	}
	return common
}

func (m merger) join(parts []*Report, serverOf servers) *Report {
	first := parts[0]
	merged := &Report{Format: Format, Version: first.Version, Started: first.Started, Seed: first.Seed,
		Config: first.Config, Strict: m.gate.strict, FailOn: m.gate.failOn, Inspection: true, Targets: []Target{}}
	targetsOf := map[*server][]*Target{}
	for _, report := range parts {
		if report.Started.Before(merged.Started) {
			merged.Started = report.Started
		}
		if report.Config != merged.Config {
			merged.Config = ""
		}
		merged.DurationMs, merged.Partial = max(merged.DurationMs, report.DurationMs), merged.Partial || report.Partial
		merged.Narrowed = merged.Narrowed || report.Narrowed
		if merged.Extract != SomeCauses {
			merged.Extract = report.Extract
		}
		merged.Stale, merged.Inspection = append(merged.Stale, report.Stale...), merged.Inspection && report.Inspection
		if report.Lock != nil {
			merged.Lock = cmp.Or(merged.Lock, &LockCheck{})
			merged.Lock.Add(*report.Lock)
		}
		for i := range report.Targets {
			target := &report.Targets[i]
			targetsOf[serverOf[target]] = append(targetsOf[serverOf[target]], target)
		}
	}
	slices.SortStableFunc(merged.Stale, BaselineEntry.compare)
	merged.Stale = slices.CompactFunc(merged.Stale, func(a, b BaselineEntry) bool { return a.compare(b) == 0 })
	for _, server := range serverOf.inOrder(parts) {
		merged.Targets = append(merged.Targets, m.joinTargets(targetsOf[server]))
	}
	return merged
}

func (m merger) joinTargets(parts []*Target) Target {
	joined := Target{Name: parts[0].Name, Role: parts[0].Role}
	var results []*Result
	for _, part := range parts {
		joined.Named = joined.Named || part.Named
		joined.Identity, joined.Directory = cmp.Or(joined.Identity, part.Identity), cmp.Or(joined.Directory, part.Directory)
		joined.Implementation = cmp.Or(joined.Implementation, part.Implementation)
		joined.Caveat = cmp.Or(joined.Caveat, part.Caveat)
		joined.Package, joined.Setup = cmp.Or(joined.Package, part.Package), cmp.Or(joined.Setup, part.Setup)
		joined.Unreachable, joined.Inventory = cmp.Or(joined.Unreachable, part.Unreachable), cmp.Or(joined.Inventory, part.Inventory)
		joined.PeakMemoryBytes = max(joined.PeakMemoryBytes, part.PeakMemoryBytes)
		joined.Limits, joined.Causes = append(joined.Limits, part.Limits...), append(joined.Causes, part.Causes...)
		for i := range part.Results {
			results = append(results, &part.Results[i])
		}
	}
	joined.Results = m.worstOfEach(results)
	joined.SettleCauses()
	slices.SortStableFunc(joined.Limits, func(a, b Limit) int {
		return cmp.Or(strings.Compare(a.Row, b.Row), strings.Compare(a.Transport, b.Transport),
			trueFirst(a.Refused != nil, b.Refused != nil))
	})
	joined.Limits = slices.CompactFunc(joined.Limits, func(a, b Limit) bool {
		return a.Row == b.Row && a.Transport == b.Transport
	})
	return joined
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// worstOfEach leaves one result for each place. A known finding never hides one that fails the run.
func (m merger) worstOfEach(results []*Result) []Result {
	slices.SortStableFunc(results, func(a, b *Result) int {
		if order := cmp.Or(cmp.Compare(m.rank[a.Case], m.rank[b.Case]), strings.Compare(a.Case, b.Case),
			strings.Compare(a.Transport, b.Transport), strings.Compare(b.Revision, a.Revision)); order != 0 {
			return order
		}
		return cmp.Or(trueFirst(a.Verdict == Error, b.Verdict == Error),
			trueFirst(a.failsRun(m.gate), b.failsRun(m.gate)),
			slices.Index(worstFirst, a.Verdict)-slices.Index(worstFirst, b.Verdict),
			trueFirst(a.Known == "", b.Known == ""), a.Severity.rank()-b.Severity.rank(), worseFirst(a, b), trueFirst(a.down(), b.down()))
	})
	kept := slices.Grow([]Result(nil), len(results))
	for len(results) > 0 {
		rivals := 1
		for rivals < len(results) && results[rivals].place() == results[0].place() {
			rivals++
		}
		kept, results = append(kept, withAllFaults(results[:rivals])), results[rivals:]
	}
	return kept
}

// withAllFaults adds to the first result the faults of the others with its verdict. Each shard sees other traffic, and
// a baseline must be held against all that they found.
func withAllFaults(rivals []*Result) Result {
	worst := *rivals[0]
	if len(rivals) == 1 || worst.Verdict != Fail && worst.Verdict != Warn {
		return worst
	}
	var all []string
	seen := map[string]bool{}
	for _, rival := range rivals {
		if rival.Verdict != worst.Verdict {
			continue
		}
		for i, fault := range gistsOf(rival.faults()) {
			if !seen[fault.key()] && len(all) < maxFaults {
				seen[fault.key()], all = true, append(all, rival.rawFaults()[i])
			}
		}
	}
	if len(all) > 1 {
		worst.Faults = all
	}
	return worst
}

// place is what makes two results those of the same check.
func (r *Result) place() [3]string { return [3]string{r.Case, r.Transport, r.Revision} }
