package server

import (
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var versioningCases = []harness.Case{
	{
		ID:    "versioning/unsupported",
		Title: "A revision that the server lacks gets -32022 with those that it has",
		Clause: &clause{Level: must, Where: "basic/versioning#protocol-version-negotiation",
			Text: "A request for an unsupported revision gets -32022 with the supported and the requested ones, on " +
				"HTTP with status 400."},
		Fix:   "answer -32022 with data.supported and data.requested",
		Needs: needs{Since: modern, Transports: common.OnJSON},
		Run: func(t *harness.T) {
			const future = "2099-01-01"
			s := t.Open()
			r := s.Control()
			if r.Meta[message.MetaVersion] = future; r.Header.Get(message.HeaderVersion) != "" {
				r.Header.Set(message.HeaderVersion, future)
			}
			reply := s.Do(r)
			t.Expect(reply).To(And(BeError(UnsupportedVersion), HaveStatus(0, 400)))
			t.Expect(reply.Error.Get("data", "supported")).To(Pass(lists(t.Revision())))
			t.Expect(reply.Error.Get("data", "requested")).To(BeJSON(future))
		},
	},
	{
		ID:    "versioning/initialize",
		Title: "initialize is served, or gets an error that names the server's revisions",
		Clause: &clause{Level: should, Where: "basic/versioning#backward-compatibility-with-initialization-based-versions",
			Text: "A server with no legacy era names its revisions in the error to initialize, since an old client " +
				"has nothing else to show."},
		Fix:   "put the supported revisions in the message or data of that error",
		Needs: needs{Since: modern, Transports: common.OnJSON, Connects: true},
		Run: func(t *harness.T) {
			s := t.Server().Connect()
			reply := s.Do(s.Initialize(legacy))
			s.Adopt(reply)
			t.Expect(reply).To(Or(BeServed(), BeError()))
			if reply.Outcome == message.Errored {
				t.Expect(reply.Error).To(Pass(func(e message.JSON) bool {
					return strings.Contains(string(e.Raw), string(t.Revision()))
				}))
			}
		},
	},
}
