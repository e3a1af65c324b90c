package harness

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Role is the part that the implementation under test plays. The zero Role is a server.
type Role string

// The roles.
const (
	ServerRole     Role = ""
	ClientRole     Role = "client"
	GatewayRole    Role = "gateway"
	AuthServerRole Role = "auth-server"
)

// String gives the name that reports use.
func (r Role) String() string { return cmp.Or(string(r), "server") }

// transport checks the options and names the transport of the run.
func (o Options) transport() (wire.Transport, error) {
	switch o.Role {
	case ServerRole:
		return o.Target.Transport()
	case ClientRole:
		return o.Client.Transport, o.Client.Check(o.Target, o.revisions())
	case GatewayRole:
		return o.Gateway.Check(o.Target)
	case AuthServerRole:
		if o.Target.URL == "" {
			return "", errors.New("no target: give the URL of the issuer")
		}
		transport, err := o.Target.Transport()
		if err == nil && transport != wire.HTTP {
			err = errors.New("the URL of an issuer starts with https:// or http://")
		}
		return transport, err
	}
	return "", fmt.Errorf("the role %q cannot be tested", o.Role)
}
