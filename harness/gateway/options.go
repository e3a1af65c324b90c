// Package gateway holds both ends of a gateway under test: the client in front, from package asclient, and a scripted
// upstream behind, on package asserver. Both run on the event loop of the case. It gives no verdicts but skip and blocked.
package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/target"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// The marks that tell a gateway where its upstream is.
const (
	URLMark = "{upstream-url}"
	// CommandMark stands for the path of one executable that takes no arguments.
	CommandMark = "{upstream-command}"
)

var (
	// FrontTransports are those on which a gateway can be tested.
	FrontTransports = []wire.Transport{wire.Stdio, wire.HTTP, wire.SSE, wire.WebSocket, wire.Unix}
	// URLTransports are those that URLMark may lead to.
	URLTransports = []wire.Transport{wire.HTTP, wire.SSE, wire.WebSocket}
)

// Options describe the upstream.
type Options struct {
	// Relay is that of listen.Config, for CommandMark.
	Relay []string
	// Transport is that of URLMark and Port: HTTP unless it is set.
	Transport wire.Transport
	// Revision, if set, is the only one that the upstream speaks. Otherwise it speaks whichever the gateway does.
	Revision message.Revision
	// Port, if set, is where the upstream listens on loopback, for a gateway that knows the address already.
	Port uint16
}

// Upstream returns the transport between the gateway and its upstream.
func (o Options) Upstream(spec target.Spec) wire.Transport {
	if spec.Mentions(CommandMark) {
		return wire.Stdio
	}
	return cmp.Or(o.Transport, wire.HTTP)
}

// Check refuses a gateway that could not find its upstream, and returns the transport in front of it.
func (o Options) Check(spec target.Spec) (wire.Transport, error) {
	front, err := spec.Transport()
	switch byCommand, byURL := spec.Mentions(CommandMark), spec.Mentions(URLMark); {
	case err != nil:
	case !slices.Contains(FrontTransports, front):
		err = fmt.Errorf("a gateway cannot be tested on %s; give its address on one of %v", front, FrontTransports)
	case o.Transport != "" && !slices.Contains(URLTransports, o.Transport):
		err = fmt.Errorf("--upstream-transport %q: want one of %v; for stdio, use %s", o.Transport, URLTransports, CommandMark)
	case o.Revision != "" && !o.Revision.Known():
		err = fmt.Errorf("--upstream-revision %q: want one of %v", o.Revision, message.Revisions())
	case byCommand && (byURL || o.Port != 0 || o.Transport != ""):
		err = fmt.Errorf("%s puts the upstream on stdio, so %s, --upstream-port and --upstream-transport do not apply",
			CommandMark, URLMark)
	case !spec.Launched() && o.Port == 0:
		err = errors.New("a gateway that is already running needs --upstream-port N; " +
			"set it up with http://127.0.0.1:N/mcp as its upstream")
	case o.Port != 0 && strings.Contains(spec.URL+"/", fmt.Sprintf(":%d/", o.Port)):
		err = errors.New("--upstream-port is the port of the gateway's own URL; the upstream needs another")
	case !byCommand && !byURL && o.Port == 0:
		err = fmt.Errorf("nothing tells the gateway where its upstream is: put %s or %s in its command, in --env or in "+
			"--config-template", CommandMark, URLMark)
	}
	return front, err
}
