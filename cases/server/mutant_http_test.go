package server_test

import (
	"net/http"
	"os"

	"github.com/mcp-conform/mcp-conform/cases/internal/tamper"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// crashOnRequest ends the process, as crashOn does.
func crashOnRequest(picked func(*http.Request) bool) tamper.Middleware {
	return tamper.Repair(func(r *http.Request) {
		if picked(r) {
			os.Exit(3)
		}
	})
}

// throwing answers the picked bodies with 500, as a handler does that has no catch.
func throwing(id string, picked test) mutant {
	return mutant{Case: id, Fault: "throws", Says: "HTTP 500", Warns: true, On: wire.HTTP,
		HTTP: tamper.Intercept(func(r *http.Request) bool { return picked(tamper.Peek(r)) }, http.StatusInternalServerError)}
}
