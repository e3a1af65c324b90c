package client

import (
	"github.com/mcp-conform/mcp-conform/harness"
)

var rootsCases = []harness.Case{
	{
		ID:    "roots/listed",
		Title: "The server gets the application's roots",
		Clause: &clause{Level: must, Text: "A client that has roots declares them, and lists them as file URIs.",
			Where: "client/roots#capabilities"},
		Fix:   "declare roots, and answer roots/list with each URI as it was given",
		Needs: needs{Client: features("roots")},
		Run: func(t *harness.T) {
			roots := object{"roots": []object{{"uri": "file:///projects/a%20b", "name": "A"}}}
			t.Sent("roots/list")
			ask(t, t.Driver().ConnectedWith(roots), "roots/list", object{}).expect(t, "roots", roots)
		},
	},
}
