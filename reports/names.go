package reports

import (
	"fmt"
	"slices"
	"strings"
)

// These leave a name with all its marks short enough to be shown whole.
const (
	maxMarkedName = 90
	maxMark       = 30
	digestShown   = 8
)

// shown returns the report as the formats for people give it: no two targets have one name, and each finding
// has a cause.
func (r *Report) shown(strict bool) *Report {
	shown := *r
	shown.Strict, shown.Targets = r.Strict || strict, slices.Clone(r.Targets)
	for i, name := range distinctNames(r.Targets) {
		shown.Targets[i].Name, shown.Targets[i].Results = name, slices.Clone(r.Targets[i].Results)
		shown.Targets[i].SettleCauses()
	}
	return &shown
}

// distinctNames adds to each name that several targets share the things in which they differ.
func distinctNames(targets []Target) []string {
	marksOf := func(t Target) [4]string {
		digest := func(of, value string) string {
			if value == "" {
				return ""
			}
			return of + " " + cut(value, digestShown)
		}
		return [...]string{cut(t.Role, maxMark), cut(t.Implementation, maxMark),
			digest("identity", t.Identity), digest("directory", t.Directory)}
	}
	alike := map[string][][4]string{}
	for _, target := range targets {
		start := cut(target.Name, maxLabelBytes)
		alike[start] = append(alike[start], marksOf(target))
	}
	names, taken := make([]string, len(targets)), uniqueNames{}
	for i, target := range targets {
		name := target.Name
		if group := alike[cut(name, maxLabelBytes)]; len(group) > 1 {
			var marks []string
			for m, mark := range marksOf(target) {
				if mark != "" && slices.ContainsFunc(group, func(other [4]string) bool { return other[m] != mark }) {
					marks = append(marks, mark)
				}
			}
			if len(name) > maxMarkedName {
				name = cut(name, maxMarkedName) + ellipsis
			}
			if len(marks) > 0 {
				name += " [" + strings.Join(marks, ", ") + "]"
			}
		}
		names[i] = taken.take(name)
	}
	return names
}

// uniqueNames numbers repeated names.
type uniqueNames map[string]int

func (taken uniqueNames) take(name string) string {
	unique := name
	for taken[unique] > 0 {
		taken[name]++
		unique = fmt.Sprintf("%s #%d", name, taken[name])
	}
	taken[unique] = 1
	return unique
}

// maskedName is the parts of a name around each ***. It is nil for a name that hides nothing.
type maskedName []string

// A shell line quotes a word for what it holds, so a value and its mask may be quoted differently.
func unquoted(name string) string { return strings.ReplaceAll(cut(name, maxCommandBytes), "'", "") }

func maskedNameOf(name string) maskedName {
	if !strings.Contains(name, masked) {
		return nil
	}
	return strings.Split(unquoted(name), masked)
}

// fits reports whether the name could be other with some values hidden.
func (m maskedName) fits(other string) bool {
	if len(m) < 2 {
		return false
	}
	rest, found := strings.CutPrefix(unquoted(other), m[0])
	for _, part := range m[1 : len(m)-1] {
		if found {
			_, rest, found = strings.Cut(rest, part)
		}
	}
	return found && strings.HasSuffix(rest, m[len(m)-1])
}
