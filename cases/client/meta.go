package client

import (
	"regexp"
	"slices"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/cases/internal/metakey"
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
			t.Expect(requests).To(EachMessage(HaveParamText(string(t.Revision()), "_meta", message.MetaVersion)))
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
			var anonymous []string
			for _, in := range useEachFeature(t, t.Client()) {
				if !in.Params.Get("_meta", message.MetaClientInfo).Exists() {
					anonymous = append(anonymous, in.Describe())
				}
			}
			t.Expect(anonymous).To(BeEmpty(), "%s had no clientInfo", common.FirstOf(anonymous))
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
		Needs: needs{Transports: common.OnJSON, Client: oneCallOnWire},
		Run: func(t *harness.T) {
			s := t.Client()
			t.Sent("ordinary answers")
			useEachFeature(t, s)
			for _, in := range s.Seen() {
				keys := malformedNames(in.Params.Get("_meta"), metakey.Key)
				t.Expect(keys).To(BeEmpty(), "the _meta of %s has the key %s", in.Describe(), quote(common.FirstOf(keys)))
				ids := malformedNames(in.Params.Get("_meta", message.MetaCapabilities, "extensions"), metakey.Extension)
				t.Expect(ids).To(BeEmpty(), "an extension is named %s", quote(common.FirstOf(ids)))
			}
			t.Observe("every name was well formed")
		},
	},
	{
		ID:    "meta/reserved-keys",
		Title: "A caller cannot replace a _meta key that the client owns",
		Rows:  rows{limits.MetaReservedKeys},
		Fix:   "refuse a caller's value for a key that the client sets, or overwrite it",
		Needs: needs{Since: modern},
		Run: func(t *harness.T) {
			s := t.Client()
			for key, value := range inOrder(object{message.MetaVersion: "2099-01-01",
				message.MetaCapabilities: object{"experimental": object{"forged": object{}}}}) {
				t.Sent("a command with %s in _meta", key)
				outcome := s.Request("prompts/get", object{"name": "greeting", "_meta": object{key: value}})
				for _, in := range s.Seen("prompts/get") {
					t.Prefer(in.Params.Get("_meta", key).Canonical()).NotTo(Equal(encode(value)),
						"the caller's value went to the server")
				}
				t.Require(outcome).To(HaveConcluded())
			}
			t.Observe("the caller's values did not reach the server")
		},
	},
}

func malformedNames(members message.JSON, syntax *regexp.Regexp) []string {
	return slices.DeleteFunc(members.Names(), syntax.MatchString)
}
