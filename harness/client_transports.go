package harness

import (
	"context"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// beyondTyped are the features of a driver for which the typed gRPC service has no message.
var beyondTyped = []string{"listen", "progress", "logging", "tasks", "skills", "sampling-tools"}

// servedOn returns the revisions at which the harness plays the server on a transport.
func servedOn(transport wire.Transport, revisions []Revision) []Revision {
	return slices.DeleteFunc(slices.Clone(revisions), func(revision Revision) bool {
		if revision.Modern() {
			return transport == wire.SSE
		}
		return transport == wire.GRPC || transport == wire.GRPCTyped
	})
}

// unmetOn says why a transport cannot carry a case for clients, or returns "".
func (n ClientNeeds) unmetOn(transport wire.Transport) string {
	for _, feature := range n.Features {
		if transport == wire.GRPCTyped && slices.Contains(beyondTyped, feature) {
			return "the typed gRPC service has no message for the feature " + feature
		}
	}
	return ""
}

// ClientTransports returns the transports that the client can be tested on. It may launch the driver to ask it.
func ClientTransports(ctx context.Context, options Options) ([]wire.Transport, error) {
	options.Target.Supervisor = options.supervisor()
	b, l := &bench{Options: options.withDefaults()}, &lane{}
	defer l.stop()
	b.Client.Transport = ""
	err := b.aside(ctx, l, "", func(t *T) error {
		_, err := b.application().survey(t)
		return err
	})
	return b.client.transports, withoutSecrets(err, options)
}
