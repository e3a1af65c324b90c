package target

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Ports lie below the ephemeral range, where no outgoing connection can take one before the target binds it.
const (
	firstPort = 12000
	portCount = 20000
)

// forking keeps a port from being tried while a process starts: until its exec, a child holds every open socket.
var forking sync.RWMutex

// freePort returns a port that no run of the harness on this machine hands out again before ctx ends.
func freePort(ctx context.Context) (string, error) {
	forking.Lock()
	defer forking.Unlock()
	for range 1000 {
		number := firstPort + rand.IntN(portCount)
		// The claim is a UDP socket at a number of its own, which is in no target's way.
		claim, err := net.ListenPacket("udp", "127.0.0.1:"+strconv.Itoa(number+portCount))
		if wire.IsShortage(err) {
			return "", err
		} else if err != nil {
			continue
		}
		context.AfterFunc(ctx, func() { _ = claim.Close() })
		port := strconv.Itoa(number)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			return port, listener.Close()
		}
	}
	return "", errors.New("found no free port between 12000 and 32000")
}
