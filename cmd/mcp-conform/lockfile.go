package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness/callfile"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/reports/lock"
)

// unnamedServer stands in a lock for a target that has no name. Its command would change with each version.
const unnamedServer = "server"

// sourceWord is a package that is joined to its flag, or a repository with no login.
var sourceWord = lazy.Regexp(`^--(?:package|from|spec)=(@?\w[\w./\[\],-]*(?:(?:@|[=~<>]=)[\w.^~+*-]+)?)$|` +
	`^(?:--(?:package|from|spec)=)?((?:git(?:hub|lab):|git\+https://[\w.-]+/)[\w./@#=-]+)$`)

// lockFile holds --lock and --write-lock.
type lockFile struct {
	path, writePath string
	// held is what the servers are compared with, and next what is written. That begins as the file which it replaces.
	held, next lock.File
	// configured has the names of all entries of a config, if the run is for all of them.
	configured []string
	// packages are by the name of a target.
	packages map[string]string
	// changed is set once next has anything of this run.
	changed bool
}

func (f *lockFile) register(command *cobra.Command) {
	command.Flags().StringVar(&f.path, "lock", "", "fail if what the servers offer has changed since the lock in `FILE`")
	command.Flags().StringVar(&f.writePath, "write-lock", "", "write what the servers offer to `FILE` as a lock")
}

func (f *lockFile) wanted() bool { return f.path+f.writePath != "" }

// load finds a bad lock before the run. A file that is no lock is not replaced.
func (f *lockFile) load(named bool) (err error) {
	if f.path != "" {
		if f.held, err = lock.Read(f.path); err != nil {
			return err
		}
	}
	if info, statErr := os.Stat(f.writePath); statErr == nil && info.Mode().IsRegular() && info.Size() > 0 {
		if f.next, err = lock.Read(f.writePath); err != nil {
			return fmt.Errorf("%w\n--write-lock replaces only a lock; delete the file to begin anew", err)
		}
	}
	for path, file := range map[string]lock.File{f.path: f.held, f.writePath: f.next} {
		if !named && len(file.Servers) > 1 {
			return fmt.Errorf("lock %s has several servers, so say with --name which this is: %.1000s", path,
				strings.Join(file.Names(), ", "))
		}
	}
	return nil
}

func (f *lockFile) notePackage(name string, command []string) {
	if f.packages == nil {
		f.packages = map[string]string{}
	}
	var packages []string
	launched := target.PackageWords(command)
	for at, word := range command {
		if match := sourceWord().FindStringSubmatch(word); match != nil {
			packages = append(packages, match[1]+match[2])
		} else if slices.Contains(launched, at) && !scriptFile().MatchString(word) {
			packages = append(packages, word)
		}
	}
	f.packages[name] = strings.Join(packages, " ")
}

// apply compares the servers of a report with the lock, and prepares the next one.
func (f *lockFile) apply(report *reports.Report) {
	if !f.wanted() || report.Partial {
		return
	}
	var check reports.LockCheck
	next := maps.Collect(maps.All(f.next.Servers))
	for _, tested := range report.Targets {
		server, err := f.serverOf(tested)
		if err != nil {
			check.Gaps = append(check.Gaps, fmt.Sprintf("%.200s is neither compared nor locked: %v", tested.Name, err))
			continue
		}
		name := nameIn(f.next, tested)
		next[name], f.changed = withEarlierSteps(server, next[name], report), true
		if f.path == "" {
			continue
		}
		name = nameIn(f.held, tested)
		if old, known := f.held.Servers[name]; known {
			check.Changes = append(check.Changes, lock.Compare(name, old, withEarlierSteps(server, old, report))...)
			if len(old.Steps) > 0 && len(server.Steps) == 0 {
				_, _ = fmt.Fprintf(os.Stderr, "%.200s: the lock's steps were not run; pass --calls to compare them\n",
					reports.Inert(name))
			}
		} else {
			check.Changes = append(check.Changes, lock.Added(name, server))
		}
		check.Compared = append(check.Compared, name)
	}
	gone := func(name string) bool { return f.configured != nil && !slices.Contains(f.configured, name) }
	for name, old := range f.held.Servers {
		if gone(name) {
			check.Changes = append(check.Changes, lock.Removed(name, old))
		}
	}
	maps.DeleteFunc(next, func(name string, _ lock.Server) bool { return gone(name) })
	f.next.Servers, report.Lock = next, &reports.LockCheck{}
	report.Lock.Add(check)
}

func nameIn(file lock.File, tested reports.Target) string {
	if tested.Named {
		return strings.ToValidUTF8(tested.Name, "\uFFFD")
	}
	return cmp.Or(append(file.Names(), unnamedServer)...)
}

func (f *lockFile) serverOf(tested reports.Target) (lock.Server, error) {
	switch {
	case tested.Inventory == nil:
		return lock.Server{}, errors.New("it gave no lists")
	case len(tested.Inventory.Gaps) > 0:
		return lock.Server{}, errors.New(tested.Inventory.Gaps[0])
	}
	server, err := lock.Of(tested.Inventory.Definitions)
	server.Package, server.Steps = f.packages[tested.Name], map[string]string{}
	for _, result := range tested.Results {
		if !strings.HasPrefix(result.Case, callfile.IDPrefix) || result.Verdict == reports.Skip || server.Steps[result.Case] != "" {
			continue
		}
		outcome := cmp.Or(result.Outcome, "not sent")
		if outcome == string(callfile.Throttled) || result.Verdict == reports.Error || result.TargetDown && result.BlockedBy == "" {
			return server, fmt.Errorf("the step %s had no outcome of its own: %s", result.Case, result.Observed)
		}
		if result.Verdict == reports.Pass {
			outcome += lock.AsExpected
		}
		server.Steps[result.Case] = outcome
	}
	return server, err
}

// withEarlierSteps keeps the outcomes of the steps that this run says nothing of.
func withEarlierSteps(server, earlier lock.Server, report *reports.Report) lock.Server {
	if len(server.Steps) == 0 || report.Narrowed {
		steps := maps.Collect(maps.All(earlier.Steps))
		maps.Copy(steps, server.Steps)
		server.Steps = steps
	}
	return server
}

func (f *lockFile) write(w io.Writer, _ *reports.Report) error { return f.next.Write(w) }
