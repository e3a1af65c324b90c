package asclient

import (
	"context"
	"net"
	"net/netip"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// OpenFrom returns a further session whose connections come from another loopback address, so that the target
// takes it for another caller. It reports false unless the target is on IPv4 loopback and the system has that address.
func (s *Server) OpenFrom(source netip.Addr) (*Session, bool) {
	endpoint := s.instance.Endpoint()
	server, ok := s.loopbackAddress()
	if !ok || !source.IsLoopback() {
		return nil, false
	}
	local := net.TCPAddrFromAddrPort(netip.AddrPortFrom(source, 0))
	trial, err := net.ListenTCP("tcp", local)
	if err != nil {
		return nil, false
	}
	_ = trial.Close()
	endpoint.Dial = func(ctx context.Context) (net.Conn, error) {
		conn, err := (&net.Dialer{LocalAddr: local, Control: bindAddressOnly}).DialContext(ctx, "tcp", server.String())
		return conn, wire.NoteShortage(err)
	}
	s.skipSecondSession()
	return s.greeted(s.connectTo(s.transport, endpoint)), true
}

// loopbackAddress returns where the target's own dialer ends up, if that is IPv4 loopback.
func (s *Server) loopbackAddress() (address netip.AddrPort, ok bool) {
	dial := s.Endpoint().Dial
	if dial == nil || !s.instance.Target().Loopback() {
		return address, false
	}
	conn, err := dial(s.t.Context())
	if err != nil {
		return address, false
	}
	defer func() { _ = conn.Close() }()
	address, err = netip.ParseAddrPort(conn.RemoteAddr().String())
	return address, err == nil && address.Addr().Is4() && address.Addr().IsLoopback()
}
