package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// server is what tells the targets of several reports apart. An empty trait is not known.
type server struct {
	name, role string
	// traits are the identity, the implementation and the directory.
	traits [3]string
}

// servers gives the same pointer for targets that are the same server.
type servers map[*Target]*server

func withDirectory(t *Target) server {
	return server{t.Name, t.Role, [3]string{t.Identity, t.Implementation, t.Directory}}
}

// withoutDirectory is for shards, which run on machines of their own.
func withoutDirectory(t *Target) server {
	return server{t.Name, t.Role, [3]string{t.Identity, t.Implementation}}
}

func (s server) unknowns() (n int) {
	for _, trait := range s.traits {
		if trait == "" {
			n++
		}
	}
	return n
}

func (s server) differsFrom(other *server) bool {
	for i, trait := range s.traits {
		if trait != "" && other.traits[i] != "" && trait != other.traits[i] {
			return true
		}
	}
	return false
}

// findServers takes the best known targets first. One that could be either of two servers is neither.
func findServers(all []*Report, describe func(*Target) server) (servers, error) {
	described := map[server][]*Target{}
	for _, report := range all {
		for i := range report.Targets {
			key := describe(&report.Targets[i])
			described[key] = append(described[key], &report.Targets[i])
		}
		if len(described) > maxTargets {
			return nil, fmt.Errorf("the merge is too large: %w", tooMany("targets", maxTargets))
		}
	}
	bestKnownFirst := func(a, b server) int {
		return cmp.Or(a.unknowns()-b.unknowns(), slices.Compare(b.traits[:], a.traits[:]))
	}
	found, byName := servers{}, map[[2]string][]*server{}
	for _, key := range slices.SortedFunc(maps.Keys(described), bestKnownFirst) {
		name, same := [2]string{key.name, key.role}, &key
		targets := described[key]
		if candidates := slices.DeleteFunc(slices.Clone(byName[name]), key.differsFrom); len(candidates) == 1 {
			same = candidates[0]
			for i, trait := range key.traits {
				same.traits[i] = cmp.Or(same.traits[i], trait)
			}
		} else {
			byName[name] = append(byName[name], same)
		}
		for _, target := range targets {
			found[target] = same
		}
	}
	return found, nil
}

// inOrder lists the servers of the reports so that each report's order is kept, though a report may lack some of them.
// Where reports disagree or do not say, the server that is met first comes first.
func (s servers) inOrder(all []*Report) (ordered []*server) {
	var left []*server
	followers, waitsFor := map[*server][]*server{}, map[*server]int{}
	for _, report := range all {
		var previous *server
		for i := range report.Targets {
			current := s[&report.Targets[i]]
			if _, met := waitsFor[current]; !met {
				waitsFor[current], left = 0, append(left, current)
			}
			if previous != nil && previous != current {
				followers[previous] = append(followers[previous], current)
				waitsFor[current]++
			}
			previous = current
		}
	}
	for len(left) > 0 {
		next := max(0, slices.IndexFunc(left, func(candidate *server) bool { return waitsFor[candidate] == 0 }))
		for _, follower := range followers[left[next]] {
			waitsFor[follower]--
		}
		ordered = append(ordered, left[next])
		left = slices.Delete(left, next, next+1)
	}
	return ordered
}
