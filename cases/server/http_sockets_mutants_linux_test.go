package server_test

import (
	"context"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

func withSocketOption(set func(socket int) error) net.ListenConfig {
	return net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(socket uintptr) { must(set(int(socket))) })
	}}
}

var _ = register(
	mutant{Case: "http/port-not-shared", Fault: "SO_REUSEPORT", Says: "succeeded", Warns: true,
		Listen: func(address string) (net.Listener, error) {
			config := withSocketOption(func(socket int) error {
				return unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_REUSEPORT, 1)
			})
			return config.Listen(context.Background(), "tcp", address)
		}},
	mutant{Case: "http/binds-loopback", Fault: "the wildcard address", Says: "0.0.0.0", Warns: true,
		Listen: listenOnWildcard},
	mutant{Case: "sse/binds-loopback", Fault: "the wildcard address", Says: "0.0.0.0", Warns: true,
		Listen: listenOnWildcard},
)

func listenOnWildcard(address string) (net.Listener, error) {
	// Tied to the loopback device, the socket has the wildcard address and is still out of any other host's reach.
	config := withSocketOption(func(socket int) error { return unix.BindToDevice(socket, "lo") })
	_, port, _ := net.SplitHostPort(address)
	return config.Listen(context.Background(), "tcp4", ":"+port)
}
