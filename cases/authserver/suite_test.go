package authserver_test

import (
	"log"
	"os"
	"testing"

	"github.com/mcp-conform/mcp-conform/cases/internal/gate"
)

const suiteName = "authorization server cases"

// TestMain lets this binary stand in for a target, so that mutants are real processes and need no build step.
func TestMain(m *testing.M) {
	if len(os.Args) > 3 && os.Args[1] == serveCommand {
		if err := serveMutant(os.Args[2], os.Args[3]); err != nil {
			log.Fatal(err)
		}
		return
	}
	os.Exit(m.Run())
}

func TestAuthServerCases(t *testing.T) {
	describeGate()
	describeReference()
	gate.RunSuite(t, suiteName)
}
