package wire

import (
	"errors"
	"net"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
)

// shortage is a moment at which this process lacked descriptors, ports, memory or processes. These belong to the
// process as a whole, so whatever a target seemed to do at that time may be the fault of the harness.
type shortage struct {
	at    time.Time
	cause string
}

var (
	shortages    = []syscall.Errno{syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM, syscall.EADDRNOTAVAIL}
	lastShortage atomic.Pointer[shortage]
)

// IsShortage reports whether an error comes from this machine's lack of something.
func IsShortage(err error) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	_, ofSocket := errors.AsType[*net.OpError](err)
	// From a fork this is the limit on processes; from a Unix socket, a server whose backlog is full.
	return ok && (slices.Contains(shortages, errno) || errno == syscall.EAGAIN && !ofSocket)
}

// NoteShortage remembers an error for ShortageSince if it is one, and returns it.
func NoteShortage(err error) error {
	if errno, _ := errors.AsType[syscall.Errno](err); IsShortage(err) {
		lastShortage.Store(&shortage{time.Now(), errno.Error()})
	}
	return err
}

// ShortageSince returns the cause of the latest shortage if it came after that time, or "".
func ShortageSince(start time.Time) string {
	if last := lastShortage.Load(); last != nil && !last.at.Before(start) {
		return last.cause
	}
	return ""
}

// Watched returns a listener whose failures to accept are noted, since servers commonly retry them in silence.
func Watched(listener net.Listener) net.Listener { return watchedListener{listener} }

type watchedListener struct{ net.Listener }

func (l watchedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return conn, NoteShortage(err)
}
