package server

import (
	"fmt"
	"slices"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// list is a method that returns items in pages.
type list struct {
	// name is for case ids, member is where the result has the items, and key is the member that identifies one.
	name, method, capability, member, key string
}

var listMethods = []list{
	{"tools", "tools/list", "tools", "tools", "name"},
	{"prompts", "prompts/list", "prompts", "prompts", "name"},
	{"resources", "resources/list", "resources", "resources", "uri"},
}

func declaredLists(t *harness.T) []list {
	return slices.DeleteFunc(slices.Clone(listMethods),
		func(l list) bool { return !t.Server().Profile().Declares(l.capability) })
}

// follow returns the whole list, or skips the case: that the list is not served is another case's finding.
func (l list) follow(t *harness.T, s *asclient.Session) asclient.Listing {
	listing := s.List(l.method, l.member)
	if first := listing.Pages[0]; first.Outcome != message.Served {
		l.skipAsNotServed(t)
	}
	return listing
}

func (l list) notServed() string {
	return fmt.Sprintf("%s is not served; see lists/%s/served", l.method, l.name)
}

func (l list) skipAsNotServed(t *harness.T) { t.Skip("%s", l.notServed()) }

func (l list) keys(listing asclient.Listing) (keys []string) {
	for _, item := range listing.Items {
		keys = append(keys, item.Get(l.key).Text())
	}
	return keys
}

func listCases() (all []harness.Case) {
	for _, l := range listMethods {
		all = append(all, l.cases()...)
	}
	return all
}

func (l list) cases() []harness.Case {
	declared := needs{Capability: []string{l.capability}}
	paged := needs{Capability: declared.Capability, Transports: common.OnJSON}
	return []harness.Case{
		{
			ID:    "lists/" + l.name + "/served",
			Title: "A server that declares " + l.capability + " serves " + l.method,
			Clause: &clause{Level: must, Text: "A server answers the list method of each capability that it declares.",
				Where: "server/" + l.capability + "#capabilities"},
			Fix:   "serve the method, with an empty list if need be, or drop the capability",
			Needs: needs{Capability: declared.Capability, Listed: true},
			Run: func(t *harness.T) {
				if t.Server().Offline {
					t.Server().Listed(l.capability) // It skips a list that needs a token.
					t.Expect(t.Server().Profile().Lists[l.method].Pages[0]).To(BeServed())
					return
				}
				s := t.Open()
				t.Expect(s.Call(l.method, nil)).To(BeServed())
				t.Expect(s.Call(l.method, object{})).To(BeServed())
			},
		},
		{
			ID:    "lists/" + l.name + "/paging",
			Title: "Following nextCursor through " + l.method + " comes to an end, and gives no item twice",
			Fix:   "honour the cursor, and leave nextCursor out of the last page",
			Needs: paged,
			Run: func(t *harness.T) {
				listing := l.follow(t, t.Open())
				t.Sent("%s, then each nextCursor", l.method)
				t.Expect(listing.Pages[len(listing.Pages)-1]).To(BeServed(), "the cursor was the server's own")
				t.Require(listing.Looped).To(BeFalse(),
					"page %d repeats an earlier page and its cursor, so a client would never finish", len(listing.Pages))
				t.Prefer(listing.Endless == "" || listing.OutOfTime).To(BeTrue(), "%s", listing.Endless)
				keys := l.keys(listing)
				if len(keys) < 2 && len(listing.Pages) == 1 {
					t.Skip("one page of %d item(s) leaves nothing to follow or to repeat", len(keys))
				}
				slices.Sort(keys)
				for i := 1; i < len(keys); i++ {
					t.Prefer(keys[i]).NotTo(Equal(keys[i-1]), "the %s %.80q is listed twice", l.key, keys[i])
				}
				t.Observe("%d items on %d page(s)", len(keys), len(listing.Pages))
			},
		},
		{
			ID:    "lists/" + l.name + "/invalid-cursor",
			Title: "A cursor that the server never gave gets -32602 from " + l.method,
			Clause: &clause{Level: should, Text: "An invalid cursor gets -32602.",
				Where: "server/utilities/pagination#error-handling"},
			Fix:   "answer -32602 to a cursor that you cannot decode; a server that does not page can refuse every cursor",
			Needs: paged,
			Run: func(t *harness.T) {
				s := t.Open()
				if s.Call(l.method, nil).Outcome != message.Served {
					l.skipAsNotServed(t)
				}
				t.Expect(s.Call(l.method, object{"cursor": "!" + absentName})).To(BeError(InvalidParams))
			},
		},
	}
}
