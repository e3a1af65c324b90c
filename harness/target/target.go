// Package target launches or attaches to the implementation under test, watches it and cleans up after it.
package target

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Marks in a URL, a command and its environment, which are filled in for each copy of the target.
const (
	// PortMark stands for a free port.
	PortMark = "{port}"
	// DirMark stands for a new directory that only the user can enter, for a Unix socket.
	DirMark = "{dir}"
)

// Spec says where a target is: behind a command (stdio), at a URL, or at a URL that a command serves.
type Spec struct {
	Command []string
	// Env holds NAME=VALUE entries that are added to the environment of the harness.
	Env []string
	// Unset names variables of the harness that the command does not get.
	Unset []string
	// BasicEnv passes on only a short list of the harness's variables, such as PATH and HOME, as hosts do.
	BasicEnv bool
	Dir      string
	// Template is the zero Template unless the command reads a config that holds marks.
	Template Template
	// Files maps paths below DirMark to their text, for a command on stdio. Dir may then hold that mark too.
	Files map[string]string
	// LogsToStdout joins the output of a command without a URL to its stderr, as it is no protocol.
	LogsToStdout bool
	// Supervisor is shared by the copies of the target. Without one, each has the defaults.
	Supervisor *Supervisor

	URL    string
	Header wire.Header
	// GRPCMethod is the tunnel's method, as /package.Service/Method, if it is not the default.
	GRPCMethod string
	// TLS holds the trust settings for a TLS endpoint; nil means those of the system.
	TLS *tls.Config
	// AllowLoad lists the hosts, other than loopback, that load cases may reach.
	AllowLoad []string
	// Secrets lists values to mask in reports, besides all in the other members that is not known to be harmless.
	Secrets []string

	// Dial and Resolve replace the network, for tests.
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
}

// Launched reports whether the harness starts the target, and so can watch and restart it.
func (s Spec) Launched() bool { return len(s.Command) > 0 }

// Replicable reports whether nothing in the spec keeps several copies of the target from running at once.
func (s Spec) Replicable() bool {
	return s.Launched() && (s.URL == "" || s.marked())
}

func (s Spec) marked() bool {
	return strings.Contains(s.URL, PortMark) || strings.Contains(s.URL, DirMark)
}

// Transport checks the spec and returns the transport that its URL names.
func (s Spec) Transport() (wire.Transport, error) {
	if s.URL == "" {
		if !s.Launched() {
			return "", errors.New("no target: give a URL, or a command after --")
		}
		return wire.Stdio, nil
	}
	if !s.Launched() && s.marked() {
		return "", fmt.Errorf("%s or %s in a URL needs a command after -- that listens there", PortMark, DirMark)
	}
	_, scheme, err := s.sample()
	return scheme.transport, err
}

// Instance is one running copy of a target.
type Instance struct {
	// Process is nil for a target that the harness only attaches to.
	Process *Process
	// Endpoint is unset for stdio.
	Endpoint wire.Endpoint
	// dir is what DirMark stands for, and holds the filled template.
	dir string
}

// Start launches the target with further environment entries, or attaches to it.
// For a launched network target it waits, until ctx ends, for the first connection to be accepted.
func (s Spec) Start(ctx context.Context, env ...string) (*Instance, error) {
	instance := &Instance{}
	if err := instance.start(ctx, s, env); err != nil {
		instance.Stop()
		return nil, instance.Explain(wire.NoteShortage(err))
	}
	return instance, nil
}

func (i *Instance) start(ctx context.Context, s Spec, env []string) (err error) {
	port, dir := PortMark, DirMark
	if strings.Contains(s.URL, PortMark) {
		if port, err = freePort(ctx); err != nil {
			return err
		}
	}
	if strings.Contains(s.URL, DirMark) || s.Files != nil {
		if i.dir, err = os.MkdirTemp("", "mcp"); err != nil {
			return err
		}
		dir = i.dir
	}
	if s, err = i.writeTemplate(s.fill(port, dir)); err != nil {
		return err
	}
	if err := i.writeFiles(s.Files); err != nil {
		return err
	}
	if s.URL == "" {
		i.Process, err = launch(s, env, !s.LogsToStdout)
		return err
	}
	if i.Endpoint, err = s.endpoint(ctx); err != nil || !s.Launched() {
		return err
	}
	if i.accepts(ctx) {
		return fmt.Errorf("something already listens at %s; stop it, or put %s in the URL and the command", s.URL, PortMark)
	}
	if i.Process, err = launch(s, env, false); err != nil {
		return err
	}
	return i.awaitListener(ctx)
}

// InDirectory returns the spec of a Unix socket's server with dir in place of DirMark, and the path of its socket.
func (s Spec) InDirectory(dir string) (placed Spec, socket string) {
	placed = s.fill("1", dir)
	if parsed, _, err := parseURL(placed.URL); err == nil {
		socket = filepath.FromSlash(parsed.Path)
	}
	return placed, socket
}

// Launch starts the command of a network target with further environment entries, and does not wait for it to listen.
func (s Spec) Launch(env ...string) (*Process, error) {
	process, err := launch(s, env, false)
	return process, wire.NoteShortage(err)
}

func (s Spec) fill(port, dir string) Spec {
	return s.replaced(strings.NewReplacer(PortMark, port, DirMark, filepath.ToSlash(dir)))
}

func (s Spec) replaced(replacer *strings.Replacer) Spec {
	all := func(texts []string) (replaced []string) {
		for _, text := range texts {
			replaced = append(replaced, replacer.Replace(text))
		}
		return replaced
	}
	s.URL, s.Command, s.Env = replacer.Replace(s.URL), all(s.Command), all(s.Env)
	s.Template.Text, s.Dir, s.Files = replacer.Replace(s.Template.Text), replacer.Replace(s.Dir), maps.Clone(s.Files)
	for path, text := range s.Files {
		s.Files[path] = replacer.Replace(text)
	}
	return s
}

func (i *Instance) accepts(ctx context.Context) bool {
	conn, err := i.Endpoint.Dial(ctx)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

func (i *Instance) awaitListener(ctx context.Context) error {
	for pause := 2 * time.Millisecond; !i.accepts(ctx); pause = min(2*pause, 50*time.Millisecond) {
		select {
		case <-i.Process.Exited():
			return fmt.Errorf("%s before it listened at %s", i.Process.Ending(), i.Endpoint.URL)
		case <-ctx.Done():
			return fmt.Errorf("nothing listened at %s within the start-up timeout", i.Endpoint.URL)
		case <-time.After(pause):
		}
	}
	return nil
}

// Explain adds the last output of a launched target to an error.
func (i *Instance) Explain(err error) error {
	if i.Process == nil {
		return err
	}
	if tail := i.Process.StderrSince(0); tail != "" {
		return fmt.Errorf("%w\nits stderr ends with:\n%s", err, tail)
	}
	return err
}

// Stop ends a launched target with all its children.
func (i *Instance) Stop() {
	if i.Process != nil {
		i.Process.Stop()
	}
	if i.dir != "" {
		_ = os.RemoveAll(i.dir)
	}
}
