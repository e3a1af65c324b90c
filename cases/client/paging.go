package client

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/limit"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asserver"
	"github.com/mcp-conform/mcp-conform/harness/asserver/contract"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

const (
	pagination = "server/utilities/pagination#implementation-guidelines"
	maxPages   = 1024
)

// list is a method that has pages, with the member that holds its items.
type list struct{ method, member string }

var (
	toolList = list{"tools/list", "tools"}
	lists    = []list{toolList, {"prompts/list", "prompts"}, {"resources/list", "resources"},
		{"resources/templates/list", "resourceTemplates"}}
)

// item is valid in any of the lists.
func item(name string) object {
	return object{"name": name, "inputSchema": object{"type": "object"}, "uri": "test://" + name,
		"uriTemplate": "test://" + name + "/{id}"}
}

var pagingCases = slices.Concat([]harness.Case{
	{
		ID:    "paging/follows",
		Title: "Listing follows every cursor, past a page with no items too",
		Clause: &clause{Level: should,
			Text: "A client supports paged lists, which end only where nextCursor is missing.", Where: pagination},
		Fix:   "ask for the next page as long as there is a nextCursor",
		Needs: byListing(needs{Client: features("list")}),
		Run: func(t *harness.T) {
			possible := where(lists, func(l list) bool { return l == toolList || !t.Driver().OnlyTools() })
			eachInput(t, possible, func(l list) {
				t.Sent("%s in four pages, of which the second is empty", l.method)
				followCursors(t, l, "a", "b", "c").expectComplete(t)
			})
		},
	},
	{
		ID:    "paging/opaque-cursors",
		Title: "A cursor goes back to the server unchanged",
		Clause: &clause{Level: must, Text: "A client treats a cursor as opaque, and neither parses nor changes it.",
			Where: pagination},
		Fix:   "keep the cursor as the string that it is",
		Needs: byListing(needs{Client: features("list")}),
		Run:   oddCursors("0", "null", ` a+b/c==%20 "é"`, strings.Repeat("z", 4*kib)),
	},
	{
		ID:    "paging/empty-cursor",
		Title: "An empty cursor is not the end of a list",
		Clause: &clause{Level: must, Text: "The empty string is a valid cursor, and does not end the results.",
			Where: pagination, Since: modern},
		Fix:   "test whether nextCursor is present, not whether it is empty",
		Needs: byListing(needs{Transports: common.OnJSON, Client: features("list")}),
		Run:   oddCursors(""),
	},
	{
		ID:    "paging/cursor-loop",
		Title: "Listing ends though the server gives the same cursor for ever",
		Rows:  rows{limits.MaxAutoPages},
		Fix:   "stop after a fixed number of pages",
		Needs: byListing(needs{Once: true, Load: harness.Flood, Client: features("list")}),
		Run: func(t *harness.T) {
			s := t.Client()
			t.Sent("the same page with the same cursor, again and again")
			expectBounded(t, s, "tools/list", pageBudget(t),
				func(in *inbound) { in.Reply(message.With(s.Result(in), object{"nextCursor": "again"})) },
				func() *contract.Command {
					return s.Command("list", message.With(discard, object{"method": "tools/list"}))
				})
		},
	},
	{
		ID:    "paging/unusual-tool",
		Title: "One tool with an unusual schema does not hide the others",
		Fix:   "check each tool by itself, and leave out only the one that fails",
		Needs: needs{Transports: common.OnJSON, Client: contract.Needs{Scenario: "tools_call"}},
		Run:   listUnusualTools,
	},
	{
		ID:    "paging/large-page",
		Title: "A tool list of 2 MB in one message gives the list or an error",
		Fix:   "fail the request when its response is dropped; never report an empty list",
		Needs: needs{Once: true, Load: harness.HugeInput},
		Run: func(t *harness.T) {
			const count = 200
			s := t.Client()
			s.Tools = nil
			for i := range count {
				s.Tools = append(s.Tools,
					message.With(item(fmt.Sprint("tool", i)), object{"description": strings.Repeat("word ", 2000)}))
			}
			s.On("tools/list", func(in *inbound) {
				in.Send(wire.Text(in.Response(s.Result(in))))
				in.End()
			})
			t.Sent("%s tools in one message of 2 MB; on HTTP as one event", common.Comma(count))
			outcome := listTools(t, s)
			if outcome.Succeeded() {
				expectToolCount(t, outcome, count)
			}
			t.Prefer(outcome).To(HaveConcluded())
		},
	},
}, clientSize{
	Size: limit.Size{
		Row: limits.MaxAutoPages, What: "a number of pages",
		Needs: needs{Load: harness.Flood, Client: features("list")}, Floor: 2, Ceiling: maxPages,
		Fix: "stop after a fixed number of pages, with an error",
	},
	send: func(t *harness.T, n int) delivery {
		s, last := t.Client(), 0
		s.On("tools/list", func(in *inbound) {
			last, _ = strconv.Atoi(in.Params.Get("cursor").Text()) // The first page has none.
			page := message.With(s.Result(in), object{"tools": []object{item(fmt.Sprint("tool", last))}})
			if last++; last < n {
				page["nextCursor"] = strconv.Itoa(last)
			}
			in.Reply(page)
		})
		p := delivered(listAll(s, toolList, true))
		needFreshList(t, p.outcome, last > 0)
		if p.taken && last < n {
			p.taken, p.summary = false, fmt.Sprintf("the application got the first %d pages as if they were all", last)
		}
		return p
	},
}.cases())

// pageBudget is how many pages of an endless list a client may ask for.
func pageBudget(t *harness.T) int {
	if t.Limits().Has(limits.MaxAutoPages) {
		// A client may list twice for one command, such as before a call and after its refusal.
		return min(2*t.Limits().Int(limits.MaxAutoPages), harness.MaxRequests)
	}
	return maxPages
}

// listAll waits as long as pages keep being asked for.
func listAll(s *contract.Client, l list, discarded bool) message.ClientOutcome {
	return awaitRounds(s, s.Command("list", object{"method": l.method, "discard": discarded}))
}

// listing is what came of a command to list all pages.
type listing struct {
	outcome message.ClientOutcome
	// got and wanted are the names of the items.
	got, wanted []string
	// refused describes each request whose cursor the server had not given out, or that came too often.
	refused []string
}

func (l listing) complete() bool {
	return len(l.refused) == 0 && l.outcome.Succeeded() && slices.Equal(l.got, l.wanted)
}

func (l listing) expectComplete(t *harness.T) {
	t.Expect(l.refused).To(BeEmpty(), "%s", common.FirstOf(l.refused))
	t.Expect(l.outcome).To(HaveSucceeded())
	t.Expect(l.got).To(Equal(l.wanted), "the application got %d of %d items", len(l.got), len(l.wanted))
}

func expectToolCount(t *harness.T, outcome message.ClientOutcome, count int) {
	got := len(outcome.Result.Get("tools").Items())
	t.Require(got).To(Equal(count), "the application got %d tools and no error", got)
}

// followCursors has the client list what the server gives out in a page for each cursor.
func followCursors(t *harness.T, l list, cursors ...string) listing {
	s := t.Client()
	var wanted, refused []string
	pages := make([][]object, len(cursors)+1)
	for i := range pages {
		if name := fmt.Sprint("item", i); i != 1 || len(pages) == 2 {
			pages[i], wanted = []object{item(name)}, append(wanted, name)
		}
	}
	asked := 0
	s.On(l.method, func(in *inbound) {
		cursor, number := in.Params.Get("cursor"), 0
		if asked++; cursor.Exists() {
			number = slices.Index(cursors, cursor.Text()) + 1
		}
		if cursor.Exists() && (number == 0 || cursor.Type() != "string") || asked > 10*len(pages) {
			refused = append(refused, fmt.Sprintf("in request %d, %s", asked, cursor))
			in.Refuse(InternalError, "Unknown cursor", nil)
			return
		}
		page := message.With(s.Result(in), object{l.member: pages[number]})
		if number < len(cursors) {
			page["nextCursor"] = cursors[number]
		}
		in.Reply(page)
	})
	outcome := listAll(s, l, false)
	needFreshList(t, outcome, asked > 0)
	return listing{outcome: outcome, got: names(outcome.Result.Get("items")), wanted: wanted, refused: refused}
}

func oddCursors(cursors ...string) func(*harness.T) {
	return func(t *harness.T) {
		t.Sent("pages with the cursors %.40q", cursors)
		odd := followCursors(t, toolList, cursors...)
		if !odd.complete() && !followCursors(t, toolList, "a", "b").complete() {
			t.Skip("the client does not follow plain cursors, which client/paging/follows reports")
		}
		odd.expectComplete(t)
	}
}

func listUnusualTools(t *harness.T) {
	type sample struct {
		what   string
		schema object
	}
	// Each is valid JSON Schema 2020-12.
	eachInput(t, []sample{
		{"anyOf at its root", object{"anyOf": []object{{"required": []string{"a"}}, {"required": []string{"b"}}}}},
		{"a list of types", object{"properties": object{"a": object{"type": []string{"string", "null"}}}}},
		{"a recursive $ref", object{"properties": object{"a": object{"$ref": "#"}}}},
		{"a pattern with a lookahead", object{"properties": object{"a": object{"type": "string", "pattern": "^(?!x).*$"}}}},
		{"an unknown keyword and format",
			object{"x-novelty": 1, "properties": object{"a": object{"type": "string", "format": "novel"}}}},
	}, func(unusual sample) {
		s := t.Client()
		schema := message.With(unusual.schema, object{"type": "object"})
		s.Tools = []object{s.Tools[0], {"name": "unusual", "inputSchema": schema, "outputSchema": schema}, item("last")}
		t.Sent("two ordinary tools, and between them one whose schemas have %s", unusual.what)
		outcome := listTools(t, s)
		const lost = "an ordinary tool was lost: %s"
		t.Require(outcome).To(HaveSucceeded(), lost, outcome)
		if !outcome.Unseen {
			got := names(outcome.Result.Get("tools"))
			t.Require(got).To(And(ContainElement(asserver.ControlTool), ContainElement("last")), lost, outcome)
		}
	})
}
