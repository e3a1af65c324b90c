package cases

import (
	"fmt"
	"slices"

	"github.com/mcp-conform/mcp-conform/attacks"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
)

const probeScheme = "conform-probe://"

func registrationLimitCases() []harness.Case {
	return slices.Concat(
		fixtureLimit(sizeLimit{
			row: limits.SkillsMaxFiles, what: "a skill with many files", floor: 2, ceiling: 1 << 13, send: registeringSkill("files"),
			fix: "refuse a skill of over 512 files, which no host has to load",
		}, registerSkillTool, unregisterTool),
		fixtureLimit(sizeLimit{
			row: limits.SkillsMaxBytes, what: "a large skill", floor: kib, ceiling: 2 * portableSkillBytes, send: registeringSkill("bytes"),
			fix: "refuse a skill of over 16 MiB, which no host has to load",
		}, registerSkillTool, unregisterTool),
		fixtureLimit(sizeLimit{
			row: limits.URITemplateMaxTemplateBytes, what: "a long template", floor: 64, ceiling: belowMessageLimits,
			send: func(t *harness.T, n int) harness.Reply {
				return registerTemplate(t, t.Open(), attacks.PaddedText(probeScheme, "/{id}", n))
			},
			fix: "bound the length of a template before parsing it",
		}, templateFixtures...),
		fixtureLimit(sizeLimit{
			row: limits.URITemplateMaxExpressions, what: "a template with many expressions", floor: 2, ceiling: 1 << 12,
			send: func(t *harness.T, n int) harness.Reply {
				return registerTemplate(t, t.Open(), attacks.ManyExpressions(probeScheme+"many", n))
			},
			fix: "count the expressions of a template before compiling it",
		}, templateFixtures...),
		sizeLimit{
			row: limits.URITemplateMaxURIBytes, what: "a long URI for a template", floor: 64, ceiling: belowMessageLimits,
			// Elsewhere the URI is mirrored in a header, whose own limit would hide this one.
			needs: needs{Transports: onSharedChannel, Capability: []string{"resources"}, Load: harness.HugeInput},
			send: func(t *harness.T, n int) harness.Reply {
				requireFixtureTemplate(t)
				s := t.Open()
				r := s.Request("resources/read", object{"uri": attacks.PaddedText(templateHead, templateTail, n)})
				r.Label = fmt.Sprintf("resources/read of a URI of %s bytes", comma(n))
				return s.Do(r)
			},
			refusal: BeError(InvalidParams, legacyResourceNotFound), refusalText: "is an unknown resource",
			fix: "match no template against a URI over a limit",
		}.cases(),
	)
}

func registeringSkill(measure string) func(*harness.T, int) harness.Reply {
	return func(t *harness.T, n int) harness.Reply {
		s := t.Open()
		return registerFeature(t, s, s.Tool(registerSkillTool, object{"name": probeName, measure: n}), object{"name": probeName})
	}
}
