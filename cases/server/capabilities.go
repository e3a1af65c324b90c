package server

import (
	"net/http"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const needySamplingTool = "test_missing_capability"

var capabilityCases = []harness.Case{
	declaredCase(listMethods[0]),
	declaredCase(listMethods[1]),
	declaredCase(listMethods[2]),
	{
		ID:    "capabilities/completions-declared",
		Title: "A server that offers completions declares them",
		Clause: clauseAt(must, "server/utilities/completion#capabilities",
			"A server that supports completions declares the capability."),
		Fix:   "add completions to the capabilities",
		Needs: needs{Since: message.V20250326, Transports: common.OnJSON},
		Run: func(t *harness.T) {
			expectDeclaredIfOffered(t, "completions", func() message.JSON {
				for _, params := range completionRequests(t) {
					reply := t.Open().Call("completion/complete", params)
					if value := reply.Result.Get("completion", "values").At(0); value.Exists() || cannotComplete(reply) {
						return value
					}
				}
				return message.JSON{}
			})
		},
	},
	{
		ID:    "capabilities/missing",
		Title: "A call that needs a capability that the client lacks gets -32021, which names it",
		Clause: clauseAt(must, "basic/index#_meta",
			"A request that needs an undeclared client capability gets -32021 with data.requiredCapabilities, on "+
				"HTTP with status 400."),
		Fix:   "answer -32021 with the missing capabilities as an object",
		Needs: needs{Since: modern, Tools: []string{needySamplingTool}, Transports: common.OnJSON},
		Run: func(t *harness.T) {
			s := t.Open()
			reply := s.Do(s.Tool(needySamplingTool, nil))
			t.Expect(reply).To(And(BeError(MissingCapability), HaveStatus(0, http.StatusBadRequest)))
			t.Expect(reply.Error.Get("data", "requiredCapabilities", "sampling")).To(HaveType("object"))
		},
	},
}

func declaredCase(l list) harness.Case {
	return harness.Case{
		ID:    "capabilities/" + l.capability + "-declared",
		Title: "A server that offers " + l.capability + " declares them",
		Clause: clauseAt(must, "server/"+l.capability+"#capabilities",
			"A server that supports "+l.capability+" declares the capability."),
		Fix:   "add " + l.capability + " to the capabilities: a client does not ask for what is not declared",
		Needs: needs{Transports: common.OnJSON},
		Run: func(t *harness.T) {
			expectDeclaredIfOffered(t, l.capability, func() message.JSON {
				s := t.Open()
				return s.Try(s.Request(l.method, nil)).Result.Get(l.member).At(0)
			})
		},
	}
}

// expectDeclaredIfOffered asks for the first item on offer only if the capability is not declared.
func expectDeclaredIfOffered(t *harness.T, capability string, firstOffered func() message.JSON) {
	declared := t.Server().Profile().Declares(capability)
	var undeclared message.JSON
	if !declared {
		undeclared = firstOffered()
	}
	if t.Expect(undeclared).NotTo(Exist(), "the capability is not declared"); !declared {
		t.Skip("the server neither declares nor offers %s", capability)
	}
	t.Observe("it is declared")
}

var extensionIDCases = []harness.Case{
	{
		ID:    "capabilities/extension-ids",
		Title: "Every extension has an identifier with a prefix",
		Clause: clauseAt(must, "basic/versioning#extension-negotiation",
			"An extension's identifier is formed like a _meta key, and has a prefix."),
		Fix:   "use an identifier such as com.example/name",
		Needs: needs{Since: modern, Capability: []string{"extensions"}, Transports: common.OnJSON, Listed: true},
		Run: func(t *harness.T) {
			t.Sent("server/discover")
			ids := t.Server().Profile().Hello.Get("capabilities", "extensions").Names()
			if len(ids) == 0 {
				t.Skip("the server names no extension")
			}
			expectNoFaults(t, malformedNames(ids, message.ExtensionID(), "an extension is named %.80q"))
			t.Observe("%d well-formed identifier(s)", len(ids))
		},
	},
}
