package client

import (
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/survey"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var (
	// ofModel is for a case that leaves the host's conversation fit for the next, and ofNewHost for one that does not.
	ofModel   = needs{Transports: onStandard, Once: true, Client: contract.Needs{Demands: contract.ModelView}}
	ofNewHost = connecting(anyTransport(ofModel))
)

const hostLost = "the host ended, or lost the tools of its other servers too"

// hostToolCases are about the tools that an agent host offers its model.
var hostToolCases = []harness.Case{
	{
		ID:    "host/odd-tool",
		Title: "One odd tool does not cost the model the other tools",
		Fix:   "check each tool by itself, and leave out only the one that fails",
		// Which definitions are valid depends on the revision.
		Needs: connecting(anyTransport(needs{Transports: onStandard, Client: ofModel.Client})),
		Run: func(t *harness.T) {
			eachFate(t, func(survey.Definition) bool { return true }, func(fate survey.Fate) {
				assert := t.Prefer
				if fate.ValidAt(t.Revision()) {
					assert = t.Require
				}
				lost := fate.Sight.ServerLost || fate.Sight.HostLost
				evidence := evidenceIf(t, lost, fate)
				if assert(fate.Sight.HostLost).Citing(evidence).To(BeFalse(), hostLost) {
					assert(lost).Citing(evidence).To(BeFalse(), "the model got no tool of that server")
				}
			})
			t.Observe("the ordinary tools were all offered")
		},
	},
	{
		ID:    "host/tools-offered",
		Title: "Each valid tool is offered to the model",
		Fix:   "rewrite what the model's API would refuse, instead of leaving the tool out",
		Needs: ofNewHost,
		Run: func(t *harness.T) {
			eachKept(t, validAt(t), func(fate survey.Fate) {
				t.Prefer(fate.Offered()).Citing(evidenceIf(t, !fate.Offered(), fate)).To(BeTrue(),
					"the model was not offered the tool")
			})
			t.Observe("each was offered")
		},
	},
	{
		ID:    "host/schemas-usable",
		Title: "The schema that the model is offered allows the arguments that the server's does",
		Fix:   "where a schema must be rewritten for the model's API, make it wider and never narrower",
		Needs: ofNewHost,
		Run: func(t *harness.T) {
			eachKept(t, func(d survey.Definition) bool { return validAt(t)(d) && d.Good != "" }, func(fate survey.Fate) {
				narrowed := fate.Narrowed()
				t.Prefer(narrowed).Citing(evidenceIf(t, narrowed, fate)).To(BeFalse(),
					"the schema that the model got rules out the valid arguments %s", fate.Good)
			})
			t.Observe("each schema still took valid arguments")
		},
	},
	{
		ID:    "host/schema-keywords",
		Title: "The defaults, patterns and bounds of arguments reach the model",
		Fix:   "keep these keywords, or put them into the argument's description where the model's API refuses them",
		Needs: ofNewHost,
		Run: func(t *harness.T) {
			sight, lost := survey.LostKeywords(t)
			t.Sent("a tool with %s", sight.What)
			needOffered(t, sight)
			t.Prefer(lost).Citing(sight.Evidence(t, 0)).To(BeEmpty(), "the model was not told of %s", strings.Join(lost, ", "))
			t.Observe("the model was told of each")
		},
	},
	{
		ID:    "host/descriptions",
		Title: "A description reaches the model whole or, if it is long, at least in part",
		Fix:   "cut a long description at its end, instead of removing it",
		Needs: ofNewHost,
		Run:   describeAtLength,
	},
	{
		ID:    "host/names",
		Title: "Tools whose names are long or nearly alike are all offered, and each call reaches its own tool",
		Fix:   "add a digest of the whole name wherever characters are replaced or a name is cut",
		Needs: ofNewHost,
		Run:   nameAlike,
	},
	{
		ID:    "host/later-pages",
		Title: "Tools after the first page of the list are offered to the model",
		Clause: &clause{Level: should,
			Text: "A client supports paged lists, which end only where nextCursor is missing.", Where: pagination},
		Fix:   "ask for the next page as long as there is a nextCursor",
		Needs: ofNewHost,
		Run: func(t *harness.T) {
			sight := survey.Take(t, survey.Probe{Tools: survey.Named("second", "third"), Paged: true})[0]
			t.Sent("a list of three pages, each with one tool")
			for i, tool := range sight.Offered {
				t.Expect(tool).Citing(sight.Evidence(t, i)).NotTo(BeNil(), "the tool on page %d was not offered; the host "+
					"asked for %d of the pages", i+2, sight.Pages())
			}
			t.Observe("each was offered")
		},
	},
}

func validAt(t *harness.T) func(survey.Definition) bool {
	return func(d survey.Definition) bool { return d.ValidAt(t.Revision()) }
}

func eachFate(t *harness.T, keep func(survey.Definition) bool, judge func(survey.Fate)) {
	fates := survey.Fates(t, keep)
	t.EachInput(len(fates), func(i int) {
		t.Sent("a tool with %s", fates[i].What)
		judge(fates[i])
	})
	t.Sent("%d servers, each with an ordinary tool and an unusual one", len(fates))
}

// eachKept is eachFate less the servers that have lost all their tools, which host/odd-tool reports.
func eachKept(t *harness.T, keep func(survey.Definition) bool, judge func(survey.Fate)) {
	judged := false
	eachFate(t, keep, func(fate survey.Fate) {
		if !fate.Sight.ServerLost && !fate.Sight.HostLost {
			judged = true
			judge(fate)
		}
	})
	if !judged {
		t.Skip("the model got no tool of these servers, which client/host/odd-tool reports")
	}
}

// evidenceIf keeps the definitions that did no harm out of the wire log.
func evidenceIf(t *harness.T, found bool, fate survey.Fate) (line message.Message) {
	if found {
		return fate.Sight.Evidence(t, 0)
	}
	return line
}

func needOffered(t *harness.T, sight survey.Sight) {
	if slices.Contains(sight.Offered, nil) {
		t.Skip("the model was not offered a tool with %s", sight.What)
	}
}

func describeAtLength(t *harness.T) {
	// No host in use cuts a description of the first size.
	const whole, long = 1000, 8000
	type place struct {
		what string
		size int
	}
	places := []place{{"tool", whole}, {"argument", whole}, {"tool", long}, {"argument", long}}
	probe := survey.Probe{What: "a long description"}
	for i, place := range places {
		tool, described := object{"name": "described" + string(rune('a'+i))}, object{"type": "string"}
		if tool["inputSchema"] = (object{"type": "object", "properties": object{"a": described}}); place.what == "tool" {
			described = tool
		}
		described["description"] = survey.Numbered(place.size, 0)
		probe.Tools = append(probe.Tools, tool)
	}
	sight := survey.Take(t, probe)[0]
	needOffered(t, sight)
	t.EachInput(len(places), func(i int) {
		t.Sent("a description of %s characters on the %s", common.Comma(places[i].size), places[i].what)
		kept, _ := survey.Kept(sight.Offered[i].Description + string(sight.Offered[i].Schema.Raw))
		t.Prefer(kept).Citing(sight.Evidence(t, i)).To(BeNumerically(">=", whole), "the model got %d of them", kept)
	})
	t.Observe("the model got at least the first %s characters of each", common.Comma(whole))
}

func nameAlike(t *harness.T) {
	named := func(what string, names ...string) survey.Probe {
		return survey.Probe{What: what, Tools: survey.Named(names...), Called: true}
	}
	half := strings.Repeat("x", 40)
	// MCP advises names of up to 128 of these characters.
	sights := survey.Take(t,
		named("the names a.b, a-b and a_b", "a.b", "a-b", "a_b"),
		named("the names Find and find", "Find", "find"),
		named("names of 81 characters that differ in the middle", half+"a"+half, half+"b"+half),
		named("names of 81 characters that differ at the end", half+half+"a", half+half+"b"),
		named("a name of 128 characters", strings.Repeat("y", 128)))
	t.EachInput(len(sights), func(n int) {
		sight := sights[n]
		for i, tool := range sight.Offered {
			t.Sent("tools with %s", sight.What)
			t.Require(sight.HostLost).To(BeFalse(), hostLost)
			which := [...]string{"the first", "the second", "the third"}[i]
			if tool == nil {
				t.Prefer(tool).Citing(sight.Evidence(t, i)).NotTo(BeNil(), "the model was not offered %s", which)
				continue
			}
			t.Require(sight.Reached[i]).NotTo(BeEmpty(), "a call of %s did not reach the server", which)
			t.Require(sight.Reached[i]).To(Equal(sight.Tools[i]["name"]), "a call of %s reached %s", which,
				quote(sight.Reached[i]))
		}
	})
	t.Observe("each was offered, and got its own call")
}
