package client

import (
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
)

const rootsChanged = "notifications/roots/list_changed"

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
	{
		ID:    "roots/changed",
		Title: "A change of the roots is announced, and the next list has it",
		Clause: &clause{Level: must, Text: "A client that has declared listChanged notifies the server when its roots change.",
			Where: "client/roots#root-list-changes"},
		Fix:   "send notifications/roots/list_changed once the new roots are in place",
		Needs: needs{Until: legacy, Client: features("roots", "roots-change")},
		Run: func(t *harness.T) {
			s := t.Driver().ConnectedWith(object{"roots": []object{{"uri": "file:///before", "name": "A"}}})
			if !declaredBy(t, s).Declares("roots", "listChanged") {
				t.Skip("the client does not declare roots.listChanged, which is optional")
			}
			changed := object{"roots": []object{{"uri": "file:///after", "name": "B"}}}
			before := len(s.Seen(rootsChanged))
			t.Sent("a command to change the roots")
			s.Command("roots", changed).Await()
			t.Expect(s.Await(func() bool { return len(s.Seen(rootsChanged)) > before })).To(BeTrue(), "the client sent no %s", rootsChanged)
			ask(t, s, "roots/list", object{}).expect(t, "roots", changed)
		},
	},
}
