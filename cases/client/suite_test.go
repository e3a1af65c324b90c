package client_test

import (
	"os"
	"testing"

	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
	"github.com/mcp-conform/mcp-conform/harness/listen"
)

const suiteName = "client cases"

// The parts that the test binary can play.
const (
	playDriver = "play-driver"
	playShim   = "play-shim"
	playRelay  = "play-relay"
)

// TestMain lets this binary stand in for a driver and a relay, so that mutants are real processes and need no build step.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 {
		switch os.Args[1] {
		case playDriver:
			mutantOf(os.Args[2]).drive(os.Args[3:])
		case playShim:
			mutantOf(os.Args[2]).shim(os.Args[3:])
		case playRelay:
			status, err := listen.Relay(os.Args[2:])
			must(err)
			os.Exit(status)
		}
	}
	os.Exit(m.Run())
}

func TestClientCases(t *testing.T) {
	describeGate()
	describeReference()
	gate.RunSuite(t, suiteName)
}
