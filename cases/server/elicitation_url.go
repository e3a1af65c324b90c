package server

import (
	"net/url"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const visitFirstTool = "conform_visit_first"

var (
	visitRequest = serverRequest{capability: "elicitation", method: "elicitation/create", tool: "conform_visit",
		answer: object{"action": "decline"}}
	visitsPages = object{"elicitation": object{"url": object{}}}
)

var urlElicitationCases = []harness.Case{
	{
		ID:    "elicitation/url",
		Title: "An elicitation by URL has its mode, a message and a valid URL",
		Clause: clauseAt(must, "client/elicitation#url-mode-elicitation-requests",
			"A request in URL mode has the mode url, a message, and a valid URL."),
		Fix:   "send an absolute URL, with anything unusual in it percent-encoded",
		Needs: needs{Since: legacy, Transports: common.OnJSON, Tools: []string{visitRequest.tool}},
		Run: func(t *harness.T) {
			asked, _ := visitRequest.call(t, visitsPages, visitRequest.answer)
			each(t, visitRequest.requireAsked(t, asked), func(request message.Message) { expectVisit(t, request.Params) })
			t.Observe("a valid URL")
		},
	},
	{
		ID:    "elicitation/url-undeclared",
		Title: "A client that offers only forms is sent no URL",
		Clause: clauseAt(must, "client/elicitation#capabilities",
			"A server uses only the elicitation modes that the client has declared."),
		Fix:   "check elicitation.url before asking for a visit; an empty object stands for forms alone",
		Needs: needs{Since: legacy, Transports: common.OnJSON, Tools: []string{visitRequest.tool}},
		Run: func(t *harness.T) {
			asked, _ := visitRequest.call(t, visitRequest.declared(), visitRequest.answer)
			visits := keep(asked, func(request message.Message) bool { return request.Params.Get("mode").Text() == "url" })
			t.Expect(visits).To(BeEmpty(), "the server asked for a visit")
			t.Aside(func() { asked, _ = visitRequest.call(t, visitsPages, visitRequest.answer) })
			visitRequest.requireAsked(t, asked)
			t.Observe("no URL")
		},
	},
	{
		ID:    "elicitation/url-required",
		Title: "A call that must wait for a visit gets -32042, with the elicitations that are due",
		Clause: clauseAt(must, "client/elicitation#url-elicitation-required-error",
			"The error -32042 lists what must be done first: elicitations in URL mode, each with an elicitationId."),
		Fix:   "let the error pass as one of the protocol, with data.elicitations",
		Needs: needs{Since: legacy, Until: legacy, Tools: []string{visitFirstTool}},
		Run: func(t *harness.T) {
			s := t.Server().OpenWith(visitsPages)
			reply := s.Do(s.Tool(visitFirstTool, nil))
			if len(keep(s.Received(), hasMethod(visitRequest.method))) > 0 || toolSucceeded(reply) {
				t.Skip("the fixture %s does not refuse the call; see docs/fixtures.md", visitFirstTool)
			}
			t.Expect(reply).To(BeError(urlElicitationRequired))
			due := reply.Error.Get("data", "elicitations")
			t.Expect(due.Items()).NotTo(BeEmpty(), "%s, which lists nothing", due)
			each(t, due.Items(), func(visit message.JSON) {
				t.Expect(visit.Get("elicitationId")).To(HaveType("string"))
				expectVisit(t, visit)
			})
		},
	},
}

func expectVisit(t *harness.T, params message.JSON) {
	t.Expect(params.Get("mode")).To(BeJSON("url"))
	t.Expect(params.Get("message")).To(HaveType("string"))
	address := params.Get("url")
	parsed, err := url.Parse(address.Text())
	t.Expect(err == nil && parsed.IsAbs() && !strings.Contains(address.Text(), " ")).To(BeTrue(),
		"%s, which is no valid URL", address)
}
