package server

import (
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// beyondAnyAddress is longer than sockaddr_un on any system.
const beyondAnyAddress = 120

var launchedOnUnix = needs{Transports: []wire.Transport{wire.Unix}, Once: true, Launched: true}

var unixCases = []harness.Case{
	{
		ID:    "unix/socket-mode",
		Title: "Only its owner can connect to the socket",
		Rows:  rows{limits.UnixSocketMode},
		Fix:   "bind in a private directory, set mode 0600, and only then move the socket into place",
		Needs: onceOn(wire.Unix, 0),
		Run: func(t *harness.T) {
			requireFileModes(t)
			t.Sent("nothing; the mode of the socket was read")
			info, err := os.Stat(t.Server().Endpoint().URL.Path)
			if err != nil {
				t.Block("the socket has left its path")
			}
			// Connecting takes the permission to write.
			t.Prefer(info.Mode()&0o022).To(BeZero(),
				"mode %04o lets other accounts connect, unless its directory keeps them out", info.Mode().Perm())
			t.Observe("mode %04o", info.Mode().Perm())
		},
	},
	{
		ID:    "unix/keeps-other-file",
		Title: "A file at the socket's path that is not a socket is left alone",
		Rows:  rows{limits.UnixSocketMode},
		Fix:   "remove what is at the path only if it is a socket on which nobody listens",
		Needs: launchedOnUnix,
		Run: func(t *harness.T) {
			const content = "not a socket"
			t.Sent("nothing; a copy was started with a regular file at the socket's path")
			spec, socket := relocate(t, "", 0o700)
			mustPrepare(os.WriteFile(socket, []byte(content), 0o600))
			launchCopy(t, spec, socket)
			info, err := os.Lstat(socket)
			intact := err == nil && info.Mode().IsRegular() && info.Size() == int64(len(content))
			t.Prefer(intact).To(BeTrue(), "the file was destroyed")
			t.Observe("the file was left alone")
		},
	},
	{
		ID:    "unix/shared-directory",
		Title: "The server refuses to listen in a directory that other accounts can change",
		Rows:  rows{limits.UnixSocketDirectory},
		Fix:   "check the owner and mode of the directory; whoever can write there can put another socket in its place",
		Needs: launchedOnUnix,
		Run: func(t *harness.T) {
			requireFileModes(t)
			t.Sent("nothing; a copy was started with its socket in a directory of mode 0777")
			spec, socket := relocate(t, "", 0o777)
			_, listens := launchCopy(t, spec, socket)
			info, err := os.Stat(filepath.Dir(socket))
			stillOpen := err == nil && info.Mode()&0o022 != 0
			t.Prefer(listens && stillOpen).To(BeFalse(), "it listened there")
			t.Observe("it did not listen in an open directory")
		},
	},
	{
		ID:    "unix/long-path",
		Title: "A path too long for a socket address stops the server with a message",
		Rows:  rows{limits.UnixSocketPathLength},
		Fix:   "check the length before binding; some libraries cut the path short and listen somewhere else",
		Needs: launchedOnUnix,
		Run: func(t *harness.T) {
			t.Sent("nothing; a copy was started with its socket in a directory whose name has %d bytes", beyondAnyAddress)
			spec, socket := relocate(t, strings.Repeat("d", beyondAnyAddress), 0o700)
			process, _ := launchCopy(t, spec, socket)
			made, ending := isSocket(socket), process.Ending()
			t.Prefer(made || ending != "").To(BeTrue(), "still running after %s, with no socket at the path", t.Timeout())
			if made {
				t.Observe("it made the socket at the whole path")
			} else if ending != "" {
				t.Prefer(process.StderrSince(0)).NotTo(BeEmpty(), "%s and gave no reason", ending)
				t.Observe("%s and a message", ending)
			}
		},
	},
	channelLimitCase(limits.UnixSocketMaxConnections, wire.Unix),
}

func requireFileModes(t *harness.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
}

// mustPrepare makes a failure of this machine's file system an error of the harness.
func mustPrepare(err error) {
	if err != nil {
		panic(err)
	}
}

// relocate returns the target as it would be with its socket in a new directory of that name and mode.
func relocate(t *harness.T, name string, mode fs.FileMode) (spec target.Spec, socket string) {
	if !strings.Contains(t.Instance().Target().URL, target.DirMark) {
		t.Skip("needs to choose the socket's directory; put %s in the URL and the command", target.DirMark)
	}
	t.Server().Stop()
	// The private parent keeps other accounts out, whatever the mode below it.
	private, err := os.MkdirTemp("", "mcp")
	mustPrepare(err)
	t.Cleanup(func() { _ = os.RemoveAll(private) })
	place := func(name string, mode fs.FileMode) (target.Spec, string) {
		spec, socket := t.Instance().Target().InDirectory(filepath.Join(private, name))
		mustPrepare(os.MkdirAll(filepath.Dir(socket), 0o700))
		mustPrepare(os.Chmod(filepath.Dir(socket), mode))
		return spec, socket
	}
	// Without this control, a copy that cannot start at all would seem to refuse the directory.
	spec, socket = place("c", 0o700)
	control, listens := launchCopy(t, spec, socket)
	if control.Stop(); !listens {
		t.Skip("the server does not listen even in a private directory")
	}
	return place("d"+name, mode)
}

// launchCopy returns once the process listens or has ended, or at the timeout.
func launchCopy(t *harness.T, spec target.Spec, socket string) (process *target.Process, listens bool) {
	process, err := spec.Launch(limits.EnvVar + "={}")
	if err != nil {
		t.Block("%v", err)
	}
	t.Cleanup(process.Stop)
	for deadline := time.Now().Add(t.Timeout()); process.Ending() == "" &&
		time.Now().Before(deadline); t.Pause(pollInterval) {
		if conn, err := net.Dial("unix", socket); err == nil {
			return process, conn.Close() == nil
		}
	}
	return process, false
}

func isSocket(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().Type() == fs.ModeSocket
}
