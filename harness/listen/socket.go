package listen

import (
	"context"
	"crypto/tls"
	"net"
	"net/netip"

	"golang.org/x/net/netutil"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// acceptAll hands each connection to serve, and closes it when that returns or the listener stops.
func acceptAll(socket net.Listener, serve func(context.Context, net.Conn)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		for limited := netutil.LimitListener(wire.Watched(socket), maxConnections); ; {
			conn, err := limited.Accept()
			if err != nil {
				return
			}
			go func() {
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				context.AfterFunc(ctx, func() { _ = conn.Close() })
				serve(ctx, conn)
			}()
		}
	}()
	return func() {
		_ = socket.Close()
		cancel()
	}
}

func (c Config) socket() (net.Listener, error) {
	return net.Listen("tcp", netip.AddrPortFrom(netip.MustParseAddrPort(loopback).Addr(), c.Port).String())
}

// listenTCP returns a socket on loopback, and the members of the connect command that lead to it.
func (c Config) listenTCP(scheme, path string, protocols ...string) (net.Listener, map[string]any, error) {
	socket, err := c.socket()
	if err != nil {
		return nil, nil, err
	}
	rest := "://" + socket.Addr().String() + path
	if c.TLS == nil {
		return socket, map[string]any{"url": scheme + rest}, nil
	}
	secure := &secureListener{socket, c,
		&tls.Config{GetCertificate: c.TLS.Certificate, NextProtos: protocols, SessionTicketsDisabled: true}}
	return secure, map[string]any{"url": scheme + "s" + rest, "ca": c.TLS.Authority}, nil
}
