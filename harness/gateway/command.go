package gateway

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// writeCommand makes one executable of a command with arguments, and returns its path.
func writeCommand(dir string, command []string) (string, error) {
	name, script, quote := "upstream", "#!/bin/sh\nexec", func(word string) string {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	if runtime.GOOS == "windows" {
		name, script, quote = "upstream.cmd", "@", func(word string) string {
			return `"` + strings.ReplaceAll(word, "%", "%%") + `"`
		}
	}
	for _, word := range command {
		script += " " + quote(word)
	}
	path := filepath.Join(dir, name)
	// A process that is forked meanwhile would hold the file open for writing, and so keep it from being run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	// A backslash would need another spelling in each format of config.
	return filepath.ToSlash(path), os.WriteFile(path, []byte(script+"\n"), 0o700)
}
