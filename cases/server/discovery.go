package server

import (
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

var requiredMeta = &clause{Level: must, Where: "basic/index#_meta",
	Text: "A request without its protocol version or client capabilities gets -32602, on HTTP with status 400, whatever came before it."}

var discoveryCases = []harness.Case{
	{
		ID:     "discover/first-request",
		Title:  "server/discover is served as the first request, and names the revision",
		Clause: &clause{Level: must, Text: "Every server implements server/discover, which lists its revisions and capabilities.", Where: "server/discover"},
		Fix:    "serve server/discover with no earlier request",
		Needs:  needs{Since: modern, Transports: common.OnJSON},
		Run: func(t *harness.T) {
			reply := t.Server().Connect().Call("server/discover", nil)
			t.Expect(reply).To(BeServed())
			t.Expect(reply.Result.Get("supportedVersions")).To(Pass(lists(t.Revision())))
			t.Expect(reply.Result.Get("capabilities")).To(HaveType("object"))
		},
	},
	{
		ID:     "discover/optional",
		Title:  "A request is served with no server/discover before it",
		Clause: &clause{Level: must, Text: "A server does not rely on earlier requests for context.", Where: "basic/index#statelessness"},
		Fix:    "take the revision and capabilities from each request's _meta",
		Needs:  needs{Since: modern},
		Run: func(t *harness.T) {
			declared := declaredLists(t)
			if len(declared) == 0 {
				t.Skip("the server declares no tools, prompts or resources")
			}
			t.Expect(t.Server().Connect().Call(declared[0].method, nil)).To(BeServed())
		},
	},
	{
		ID:     "discover/server-info",
		Title:  "A result names the server in its _meta",
		Clause: &clause{Level: should, Text: "A server puts its name and version in the _meta of each result.", Where: "basic/index#_meta"},
		Fix:    "add io.modelcontextprotocol/serverInfo to the _meta of every result",
		Needs:  needs{Since: modern},
		Run: func(t *harness.T) {
			s := t.Open()
			info := t.Given(s.Do(s.Control())).Result.Get("_meta", "io.modelcontextprotocol/serverInfo")
			t.Expect(info.Get("name")).To(HaveType("string"))
		},
	},
	{
		ID:     "meta/no-version",
		Title:  "A request without a protocol version gets -32602",
		Clause: requiredMeta,
		Fix:    "check _meta on every request",
		Needs:  needs{Since: modern, Transports: common.OnJSON},
		Run: func(t *harness.T) {
			// On HTTP the header then has no counterpart in the body, which is a mismatch as well.
			refusesWithout(t, message.MetaVersion, InvalidParams, HeaderMismatch)
		},
	},
	{
		ID:     "meta/no-capabilities",
		Title:  "A request without client capabilities gets -32602",
		Clause: requiredMeta,
		Fix:    "check _meta on every request, and keep nothing from earlier ones",
		Needs:  needs{Since: modern, Transports: common.OnJSON},
		Run:    func(t *harness.T) { refusesWithout(t, message.MetaCapabilities, InvalidParams) },
	},
	{
		ID:     "meta/client-info-optional",
		Title:  "A request without clientInfo is served",
		Clause: &clause{Level: must, Text: "Only the protocol version and the client capabilities are required in _meta.", Where: "basic/index#_meta"},
		Fix:    "treat clientInfo as optional",
		Needs:  needs{Since: modern},
		Run: func(t *harness.T) {
			s := t.Open()
			r := s.Control()
			delete(r.Meta, message.MetaClientInfo)
			t.Expect(s.Do(r)).To(BeServed())
		},
	},
	{
		ID:    "meta/wrong-types",
		Title: "A request whose _meta has values of the wrong type is refused",
		Fix:   "check the types in _meta, and answer -32602",
		Needs: needs{Since: modern, Transports: common.OnJSON},
		Run: func(t *harness.T) {
			with := func(key string, value any) func(*asclient.Session) *asclient.Request {
				return func(s *asclient.Session) *asclient.Request {
					r := s.Control()
					r.Meta[key] = value
					return r
				}
			}
			preferEach(t, BeRefused(), []func(*asclient.Session) *asclient.Request{
				with(message.MetaVersion, 20260728), with(message.MetaCapabilities, "all"), with(message.MetaCapabilities, nil)})
		},
	},
	{
		ID:    "versioning/unsupported",
		Title: "A revision that the server lacks gets -32022 with those that it has",
		Clause: &clause{Level: must, Where: "basic/versioning#protocol-version-negotiation",
			Text: "A request for an unsupported revision gets -32022 with the supported and the requested ones, on HTTP with status 400."},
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
			Text: "A server with no legacy era names its revisions in the error to initialize, since an old client has nothing else to show."},
		Fix:   "put the supported revisions in the message or data of that error",
		Needs: needs{Since: modern, Transports: common.OnJSON},
		Run: func(t *harness.T) {
			s := t.Server().Connect()
			reply := s.Do(s.Initialize(legacy))
			s.Adopt(reply)
			t.Expect(reply).To(Or(BeServed(), BeError()))
			if reply.Outcome == message.Errored {
				t.Expect(reply.Error).To(Pass(func(e message.JSON) bool { return strings.Contains(string(e.Raw), string(t.Revision())) }))
			}
		},
	},
}

func lists(revision message.Revision) func(message.JSON) bool {
	return func(versions message.JSON) bool {
		return slices.Contains(common.TextsOf(versions), string(revision))
	}
}

func refusesWithout(t *harness.T, key string, codes ...int) {
	s := t.Open()
	r := s.Control()
	delete(r.Meta, key)
	r.Suspect = true
	reply, wanted := s.Do(r), And(BeError(codes...), HaveStatus(0, 400))
	// With no version, nothing on a shared channel marks the request as modern, so the legacy era may refuse it its own way.
	if key == message.MetaVersion && t.Transport() != wire.HTTP && reply.Outcome == message.Errored &&
		reply.Code() != InvalidParams && speaksLegacy(t) {
		wanted = BeError()
	}
	t.Expect(reply).To(wanted)
}
