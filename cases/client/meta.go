package client

import (
	"regexp"
	"slices"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

var metaCases = []harness.Case{
	{
		ID:    "meta/version",
		Title: "Every request names the revision in use",
		Clause: &clause{Level: must, Text: "Each request declares in _meta the protocol version that it uses.",
			Where: "basic/versioning#protocol-version-negotiation"},
		Fix:   "put a version from the server's supportedVersions in the _meta of each request",
		Needs: needs{Since: modern, Client: oneCallInHost},
		Run: func(t *harness.T) {
			t.Sent("supportedVersions with only %s", t.Revision())
			// The first request may try any version, and one with none is a finding of traffic/shapes.
			requests := where(useEachFeature(t, t.Client()), func(in *inbound) bool {
				return in.Method != "server/discover" && in.Params.Get("_meta", message.MetaVersion).Exists()
			})
			if len(requests) == 0 {
				t.Skip("no request named a version, which client/traffic/shapes reports")
			}
			expectOfEach(t, requests, HaveParamText(string(t.Revision()), "_meta", message.MetaVersion))
			t.Observe("every request had it")
		},
	},
	{
		ID:    "meta/client-info",
		Title: "Every request says which client sent it",
		Clause: &clause{Level: should,
			Text:  "Each request has the client's name and version in _meta, unless that is turned off.",
			Where: "basic/index#_meta"},
		Fix:   "put io.modelcontextprotocol/clientInfo in the _meta of each request",
		Needs: needs{Since: modern, Client: oneCallInHost},
		Run: func(t *harness.T) {
			t.Sent("ordinary answers")
			each(t, useEachFeature(t, t.Client()), func(in *inbound) {
				t.Expect(in).To(HaveParam("_meta", message.MetaClientInfo), "%s had no clientInfo", in.Describe())
			})
			t.Observe("every request had it")
		},
	},
	{
		ID:    "meta/key-syntax",
		Title: "The client's _meta keys and extension identifiers are well formed",
		Clause: &clause{Level: must,
			Text: "A _meta key is an optional prefix of labels and a name; an extension's identifier always " +
				"has the prefix.", Where: "basic/index#_meta"},
		Fix:   "name them like com.example/my-key",
		Needs: needs{Transports: common.OnJSON, Since: message.V20250618, Client: oneCallOnWire},
		Run:   checkKeySyntax,
	},
	{
		ID:    "meta/reserved-keys",
		Title: "A caller cannot replace a _meta key that the client owns",
		Rows:  rows{limits.MetaReservedKeys},
		Fix:   "refuse a caller's value for a key that the client sets, or overwrite it",
		Needs: needs{Since: modern},
		Run: func(t *harness.T) {
			s := t.Client()
			forged := object{message.MetaVersion: "2099-01-01",
				message.MetaCapabilities: object{"experimental": object{"forged": object{}}}}
			eachNamedInput(t, forged, func(key string, value any) {
				t.Sent("a command with %s in _meta", key)
				outcome := s.Request("prompts/get", object{"name": "greeting", "_meta": object{key: value}})
				for _, in := range s.Seen("prompts/get") {
					t.Prefer(in.Params.Get("_meta", key).Canonical()).NotTo(Equal(encode(value)),
						"the caller's value went to the server")
				}
				t.Require(outcome).To(HaveConcluded())
			})
			const own = "com.example/note"
			s.Request("prompts/get", object{"name": "greeting", "_meta": object{own: 1}})
			hasOwn := func(in *inbound) bool { return in.Params.Get("_meta", own).Exists() }
			if !slices.ContainsFunc(s.Seen("prompts/get"), hasOwn) {
				t.Skip("the client passes on no _meta key of a caller")
			}
			t.Observe("the caller's values did not reach the server")
		},
	},
}

func checkKeySyntax(t *harness.T) {
	type name struct {
		text, place string
		syntax      *regexp.Regexp
	}
	s := t.Client()
	t.Sent("ordinary answers")
	useEachFeature(t, s)
	var seen []name
	for _, in := range s.Seen() {
		for _, key := range in.Params.Get("_meta").Names() {
			seen = append(seen, name{key, "the _meta of " + in.Describe() + " has the key", message.MetaKey()})
		}
		for _, id := range in.Params.Get("_meta", message.MetaCapabilities, "extensions").Names() {
			seen = append(seen, name{id, "an extension is named", message.ExtensionID()})
		}
	}
	if len(seen) == 0 {
		t.Skip("the client sent no _meta key")
	}
	each(t, seen, func(n name) { t.Expect(n.syntax.MatchString(n.text)).To(BeTrue(), "%s %s", n.place, quote(n.text)) })
	t.Observe("every name was well formed")
}
