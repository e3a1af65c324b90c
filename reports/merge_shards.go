package reports

import (
	"fmt"
	"slices"
)

// watchesTraffic is what a result gives as sent where its case runs in every shard and found nothing.
const watchesTraffic = "the traffic of the whole run"

// deal is what the shards of one run have in common. Another version may deal the cases out differently.
type deal struct {
	count   int
	seed    uint32
	version string
}

// shardedRun is the shards that claim to be one run.
type shardedRun struct {
	deal
	shards  []*Report
	servers servers
}

func (r *Report) shardNumbers() (index, count int) {
	if _, err := fmt.Sscanf(r.Shard, "%d/%d", &index, &count); err != nil || index < 1 || index > count {
		return 0, 0
	}
	return index, count
}

func (r *Report) shardIndex() int {
	index, _ := r.shardNumbers()
	return index
}

// shardedRuns sorts the shards among the reports into runs, and keeps anything less than a run from passing for one.
func shardedRuns(all []*Report) ([]*shardedRun, error) {
	shards := slices.DeleteFunc(slices.Clone(all), func(r *Report) bool { return r.Shard == "" })
	serverOf, err := findServers(shards, withoutDirectory)
	if err != nil {
		return nil, err
	}
	var runs []*shardedRun
	for _, shard := range shards {
		_, count := shard.shardNumbers()
		if count == 0 {
			return nil, fmt.Errorf("the shard %.40q is not of the form I/N", shard.Shard)
		}
		runs = append(runs, &shardedRun{deal{count, shard.Seed, shard.Version}, []*Report{shard}, serverOf})
	}
	runs = joinRuns(joinRuns(runs, (*shardedRun).sharesServer), (*shardedRun).mayComplete)
	for _, run := range runs {
		slices.SortStableFunc(run.shards, func(a, b *Report) int { return a.shardIndex() - b.shardIndex() })
		for _, check := range []func() error{run.checkSelection, run.checkIndexes, run.checkServers, run.checkCases} {
			if err := check(); err != nil {
				return nil, err
			}
		}
	}
	return runs, nil
}

// joinRuns makes one run of those that were dealt alike and belong together.
func joinRuns(runs []*shardedRun, belongsWith func(*shardedRun) func(*shardedRun) bool) (joined []*shardedRun) {
	for _, run := range runs {
		belongs := belongsWith(run)
		joined = slices.DeleteFunc(joined, func(earlier *shardedRun) bool {
			together := earlier.deal == run.deal && belongs(earlier)
			if together {
				run.shards = append(earlier.shards, run.shards...)
			}
			return together
		})
		joined = append(joined, run)
	}
	return joined
}

func (r *shardedRun) targets(yield func(*Report, *Target) bool) {
	for _, shard := range r.shards {
		for i := range shard.Targets {
			if !yield(shard, &shard.Targets[i]) {
				return
			}
		}
	}
}

func (r *shardedRun) sharesServer() func(*shardedRun) bool {
	own := map[*server]bool{}
	for _, target := range r.targets {
		own[r.servers[target]] = true
	}
	return func(other *shardedRun) bool {
		for _, target := range other.targets {
			if own[r.servers[target]] {
				return true
			}
		}
		return false
	}
}

// mayComplete is for a run of several targets, which leaves a target out of a shard that has no case for it.
func (r *shardedRun) mayComplete() func(*shardedRun) bool {
	ofSeveral := func(shard *Report) bool { return shard.Config != "" || len(shard.Targets) != 1 }
	return func(other *shardedRun) bool {
		return len(r.shards) < r.count && len(other.shards) < r.count && r.shards[0].Config == other.shards[0].Config &&
			(slices.ContainsFunc(r.shards, ofSeveral) || slices.ContainsFunc(other.shards, ofSeveral))
	}
}

func (r *shardedRun) describe() string {
	first := r.shards[0]
	subject := label(first.Config)
	if subject == "" && len(first.Targets) == 1 {
		subject = joinPresent(", ", label(first.Targets[0].Name), label(first.Targets[0].Implementation))
	}
	return "the run of " + joinPresent(", ", subject, fmt.Sprint("seed ", r.seed), "mcp-conform "+label(r.version))
}

func (r *shardedRun) checkSelection() error {
	for _, shard := range r.shards {
		if first := r.shards[0]; shard.Selection != first.Selection {
			return fmt.Errorf(
				"shards %s and %s of %s were made with different selections; give each the same cases and flags",
				label(first.Shard), label(shard.Shard), r.describe())
		}
	}
	return nil
}

func (r *shardedRun) checkIndexes() error {
	for i, shard := range r.shards {
		if shard.shardIndex() == i {
			return fmt.Errorf("shard %d/%d of %s is there twice, from different runs; keep one", i, r.count, r.describe())
		}
		if shard.shardIndex() != i+1 {
			return r.lacks(i + 1)
		}
	}
	if len(r.shards) < r.count {
		return r.lacks(len(r.shards) + 1)
	}
	return nil
}

func (r *shardedRun) lacks(index int) error {
	return fmt.Errorf("shard %d/%d is missing from %s; a shard of another server, seed or release does not stand in for it",
		index, r.count, r.describe())
}

func (r *shardedRun) checkServers() error {
	named := map[[2]string]*server{}
	for _, target := range r.targets {
		name := [2]string{target.Name, target.Role}
		if earlier := named[name]; earlier != nil && earlier != r.servers[target] {
			return fmt.Errorf("the shards of %s tested different servers called %s", r.describe(), label(target.Name))
		}
		named[name] = r.servers[target]
	}
	return nil
}

// checkCases finds another selection where the shards do not record theirs: a case is dealt to one shard or to all.
func (r *shardedRun) checkCases() error {
	type check struct {
		*server
		place [3]string
	}
	dealtTo, inEvery := map[string]*Report{}, map[string]bool{}
	ranIn, untestedIn := map[check]int{}, map[*server]int{}
	partial := len(slices.DeleteFunc(slices.Clone(r.shards), func(shard *Report) bool { return !shard.Partial }))
	for shard, target := range r.targets {
		if shard.Partial {
			continue
		}
		if target.Unreachable != "" {
			untestedIn[r.servers[target]]++
		}
		for i := range target.Results {
			result := &target.Results[i]
			if earlier := dealtTo[result.Case]; earlier != nil && earlier != shard || result.Sent == watchesTraffic {
				inEvery[result.Case] = true
			}
			dealtTo[result.Case] = shard
			ranIn[check{r.servers[target], result.place()}]++
		}
	}
	for shard, target := range r.targets {
		for i := range target.Results {
			result, server := &target.Results[i], r.servers[target]
			if inEvery[result.Case] && ranIn[check{server, result.place()}]+untestedIn[server]+partial < r.count {
				return fmt.Errorf("the shards of %s were made with different selections or targets: "+
					"%s of %s is in shard %s, but not in all",
					r.describe(), result.name(), label(target.Name), label(shard.Shard))
			}
		}
	}
	return nil
}
