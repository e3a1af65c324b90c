// Package cases is the catalogue of what mcp-conform checks. It gathers and selects the cases of each role, which are
// in packages of their own, and runs nothing.
package cases

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/cases/authserver"
	"github.com/mcp-conform/mcp-conform/cases/client"
	"github.com/mcp-conform/mcp-conform/cases/gateway"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/server"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/callfile"
	"github.com/mcp-conform/mcp-conform/harness/monitor"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// All returns every case, for every role.
func All() []harness.Case { return slices.Concat(Server(), Client(), Gateway(), AuthServer()) }

// Server returns the cases for servers, in the order of the report.
func Server() []harness.Case { return server.Cases() }

// Steps returns a case for each of these steps of a calls file.
func Steps(steps []*callfile.Step) []harness.Case { return server.StepCases(steps) }

// Client returns the cases for clients, in the order of the report.
func Client() []harness.Case { return client.Cases() }

// Gateway returns the cases for gateways, in the order of the report.
func Gateway() []harness.Case { return gateway.Cases() }

// AuthServer returns the cases for authorization servers, in the order of the report.
func AuthServer() []harness.Case { return authserver.Cases() }

// OverTLS returns those of the cases that add something on the TLS form of a transport whose cleartext form is
// tested too: one ordinary conversation and, once for each kind of listener, the cases that need TLS.
func OverTLS(transport wire.Transport, all []harness.Case) []harness.Case {
	ownListener := transport == wire.HTTP || transport == wire.WebSocket || transport == wire.GRPC
	return slices.DeleteFunc(slices.Clone(all), func(c harness.Case) bool {
		// The reference speaks HTTP/2 for Streamable HTTP only under TLS.
		onlyHere := c.Needs.TLS && ownListener || transport == wire.HTTP && strings.HasPrefix(c.ID, "http2/")
		return c.Watches != monitor.Stability && !onlyHere
	})
}

// BehindToken returns those of the cases that add something when a server that is tested without authorization
// is tested with it too: one ordinary conversation, and the cases that need a protected server.
func BehindToken(transport wire.Transport, all []harness.Case) []harness.Case {
	return slices.DeleteFunc(slices.Clone(all), func(c harness.Case) bool {
		return !slices.Contains(common.OnNetwork, transport) || c.Watches != monitor.Stability && c.Needs.Auth == 0
	})
}
