package target

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// A URL that is taken accepts load unasked only if the host that would be dialled is this machine. Nothing is dialled.
func FuzzURL(f *testing.F) {
	for _, seed := range []string{"http://127.0.0.1:{port}/mcp", "WSS://127.0.0.1@a.test/#@localhost",
		"grpc://[::ffff:127.0.0.1]", "unix://{dir}/a", "http://127.0.0.{port}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		spec := Spec{URL: text, Command: []string{"server"}}
		if transport, err := spec.Transport(); err != nil || transport == wire.Stdio || transport == wire.Unix {
			return
		}
		parsed, _, err := parseURL(spec.fill("8080", "/folder").URL)
		if err != nil || len(spec.OffLimits()) > 0 {
			return
		}
		address, _ := netip.ParseAddr(parsed.Hostname())
		if !address.Unmap().IsLoopback() && !address.IsUnspecified() && !strings.EqualFold(parsed.Hostname(), "localhost") {
			t.Fatalf("%s accepts load", parsed.Hostname())
		}
	})
}
