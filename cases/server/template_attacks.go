package server

import (
	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
)

var templateAttackCases = []harness.Case{
	{
		ID:    "template-attacks/ambiguous",
		Title: "A URI that almost matches an ambiguous template gets an answer",
		Rows:  rows{limits.URITemplateMaxExpressions, limits.URITemplateMaxURIBytes},
		Fix:   "match templates without backtracking, or refuse ambiguous ones",
		Needs: needs{Transports: common.OnJSON, Once: true, Tools: templateFixtures, Load: harness.HugeInput},
		Run: func(t *harness.T) {
			for _, bomb := range attacks.TemplateBombs(probeScheme) {
				if toolSucceeded(defused(t, registerTemplate(t, t.Open(), bomb.Template))) {
					s := t.Open()
					r := s.Request("resources/read", object{"uri": bomb.URI})
					r.Label = "a URI that almost matches a template of " + bomb.Name
					defused(t, s.Do(r))
				}
			}
		},
	},
	{
		ID:    "template-attacks/malformed",
		Title: "A template that breaks the grammar does no harm",
		Rows:  rows{limits.URITemplateMaxExpressions},
		Fix:   "parse a template when it is registered, and refuse what does not parse",
		Needs: needs{Transports: common.OnJSON, Once: true, Tools: templateFixtures, Load: harness.HugeInput},
		Run: func(t *harness.T) {
			for _, template := range attacks.MalformedTemplates(probeScheme) {
				if toolSucceeded(defused(t, registerTemplate(t, t.Open(), template))) {
					defused(t, t.Open().Call("resources/read", object{"uri": probeScheme + "a"}))
				}
			}
		},
	},
	{
		ID:    "template-attacks/hostile-uri",
		Title: "Broken escapes and braces in a template's variable get an answer",
		Rows:  rows{limits.URITemplateMaxURIBytes},
		Fix:   "decode a variable once, and take a failure as a URI that does not match",
		Needs: needs{Transports: common.OnJSON, Once: true, Capability: []string{"resources"}},
		Run: func(t *harness.T) {
			requireFixtureTemplate(t)
			for _, segment := range attacks.HostileSegments() {
				common.PreferNoServerFault(t,
					defused(t, t.Open().Call("resources/read", object{"uri": templateHead + segment + templateTail})))
			}
		},
	},
}
