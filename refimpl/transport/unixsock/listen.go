package unixsock

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

const (
	socketMode = 0o600
	// The socket is first bound at DIRECTORY/.mcpXXXXXXX/s.
	stagingBytes = 14
	// An address ends in a NUL.
	maxPathBytes = len(syscall.RawSockaddrUnix{}.Path) - 1
)

// Listen makes a socket that only its owner can use, and that closing the listener removes.
// It replaces a stale socket and nothing else, and refuses a directory that another account can change.
func Listen(path string) (net.Listener, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	directory := filepath.Dir(path)
	if len(path) > maxPathBytes || len(directory)+stagingBytes > maxPathBytes {
		return nil, fmt.Errorf("socket path %q is too long: it may have %d bytes, and its directory %d", path,
			maxPathBytes, maxPathBytes-stagingBytes)
	}
	if err := checkDirectory(directory); err != nil {
		return nil, err
	}
	if err := removeStale(path); err != nil {
		return nil, err
	}
	return bind(path)
}

func removeStale(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode().Type() != fs.ModeSocket:
		return fmt.Errorf("%q exists and is not a socket", path)
	}
	conn, err := net.Dial("unix", path)
	if err == nil {
		_ = conn.Close()
		return fmt.Errorf("socket %q is in use", path)
	}
	if !errors.Is(err, errRefused) {
		return fmt.Errorf("socket %q may be in use: %w", path, err)
	}
	return os.Remove(path)
}

// bind sets the mode in a private directory, so that the socket is never reachable with a wider one.
func bind(path string) (net.Listener, error) {
	staging := filepath.Join(filepath.Dir(path), ".mcp"+rand.Text()[:7])
	if err := os.Mkdir(staging, 0o700); err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	staged := filepath.Join(staging, "s")
	inner, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: staged})
	if err != nil {
		return nil, err
	}
	inner.SetUnlinkOnClose(false)
	if err = os.Chmod(staged, socketMode); err == nil {
		err = publish(staged, path)
	}
	if err != nil {
		return nil, errors.Join(err, inner.Close())
	}
	return &listener{inner, path, sync.OnceValue(func() error { return errors.Join(os.Remove(path), inner.Close()) })}, nil
}

type listener struct {
	net.Listener
	path  string
	close func() error
}

func (l *listener) Addr() net.Addr { return &net.UnixAddr{Net: "unix", Name: l.path} }

func (l *listener) Close() error { return l.close() }
