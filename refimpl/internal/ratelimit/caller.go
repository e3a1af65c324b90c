package ratelimit

import (
	"crypto/sha256"
	"fmt"
	"net/netip"
	"sync/atomic"
)

const ipv6CallerBits = 64

// Caller identifies whose buckets a request draws on. It has a fixed size, whatever a token claims.
// The zero Caller is one shared anonymous caller.
type Caller [sha256.Size]byte

var connections atomic.Uint64

// ForPrincipal returns the caller behind an access token.
func ForPrincipal(issuer, subject, clientID string) Caller {
	return sha256.Sum256(fmt.Appendf(nil, "principal %q %q %q", issuer, subject, clientID))
}

// ForAddress returns the caller at an IP address. An IPv6 /64 is one caller, since one host often holds all of it.
func ForAddress(addr netip.Addr) Caller {
	addr = addr.Unmap()
	if addr.Is6() {
		addr = netip.PrefixFrom(addr, ipv6CallerBits).Masked().Addr()
	}
	// An address fits as it is. Nobody can find a principal whose hash ends in that many zeros.
	caller, octets := Caller{'a', byte(addr.BitLen())}, addr.As16()
	copy(caller[2:], octets[:])
	return caller
}

// ForConnection returns a caller unlike any other, for a connection that has neither token nor address.
func ForConnection() Caller {
	return sha256.Sum256(fmt.Appendf(nil, "connection %d", connections.Add(1)))
}
