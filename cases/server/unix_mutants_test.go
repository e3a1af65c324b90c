package server_test

import (
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"

	"github.com/mcp-conform/mcp-conform/harness/limits"
)

// listenCarelessly binds as most servers do: wherever it is told to, in place of whatever is there.
func listenCarelessly(mode fs.FileMode) listenFunc {
	return func(path string) (net.Listener, error) {
		_ = os.Remove(path)
		listener, err := net.Listen("unix", path)
		if err != nil {
			return nil, err
		}
		return listener, os.Chmod(path, mode)
	}
}

// longestSocketPath fits the socket address of every system.
const longestSocketPath = 100

var _ = register(channelLimitMutants(limits.UnixSocketMaxConnections)...)

var _ = register(
	mutant{Case: "unix/keeps-other-file", Fault: "removes it", Says: "destroyed", Warns: true,
		Listen: listenCarelessly(0o600)},
	mutant{Case: "unix/long-path", Fault: "cuts the path short", Says: "no socket at the path", Warns: true,
		Listen: func(path string) (net.Listener, error) {
			return net.Listen("unix", filepath.Clean(path[:min(len(path), longestSocketPath)]))
		}},
	mutant{Case: "unix/long-path", Fault: "exits in silence", Says: "gave no reason", Warns: true,
		Listen: func(path string) (net.Listener, error) {
			if len(path) > longestSocketPath {
				os.Exit(0)
			}
			return net.Listen("unix", path)
		}},
)

var _ = runtime.GOOS != "windows" && register(
	mutant{Case: "unix/socket-mode", Fault: "open to all", Says: "mode 0666", Warns: true, Listen: listenCarelessly(0o666)},
	mutant{Case: "unix/shared-directory", Fault: "no check", Says: "it listened there", Warns: true,
		Listen: listenCarelessly(0o600)},
)
