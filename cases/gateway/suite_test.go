package gateway_test

import (
	"log"
	"os"
	"testing"

	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness/listen"
)

const (
	suiteName    = "gateway cases"
	serveCommand = "serve-mutant"
	relayCommand = "relay"
)

// TestMain lets this binary stand in for a gateway and for its upstream's process.
func TestMain(m *testing.M) {
	var status int
	var err error
	switch command := append(os.Args, "")[1]; command {
	case serveCommand:
		err = serve(os.Args[2], os.Args[3], os.Args[4:])
	case relayCommand:
		status, err = listen.Relay(os.Args[2:])
	default:
		status = m.Run()
	}
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(status)
}

func TestGatewayCases(t *testing.T) {
	describeGate()
	describeLegal()
	gate.RunSuite(t, suiteName)
}
