package server

import (
	"net/url"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// maxAliases is how many resources may answer under one other URI before that looks like a constant.
const maxAliases = 2

// These only warn, since a server may pass on a file whose name belies it.
var listedContentCases = []harness.Case{
	{
		ID:    "listed/content-types",
		Title: "The content of resources and prompts agrees with its declared type",
		Fix:   "declare the type that the content has, alike in the list and in the result; send binary data as a blob",
		Needs: needs{Once: true, Transports: common.OnJSON},
		Run: func(t *harness.T) {
			s, typed := newSurvey(t), 0
			judge := func(subject string, contents message.JSON, listedType string) {
				if listedType != "" || contents.Get("mimeType").Text() != "" {
					typed++
					fault := typeFault(contents, listedType)
					t.Prefer(fault).To(BeEmpty(), "%s %s", subject, fault)
				}
			}
			for _, r := range s.readListed() {
				t.Saw(r.reply)
				for _, contents := range r.contents() {
					// The listed type is that of the resource itself, not of its parts or other renderings.
					if len(r.contents()) == 1 && sameURI(contents.Get("uri").Text(), r.uri) {
						judge(r.subject, contents, r.listedType)
					} else {
						judge(r.subject, contents, "")
					}
				}
			}
			tryListed(s, spread(promptsIfAny(t), maxProbedPrompts), func(prompt form) {
				got, _ := s.getPrompt(prompt)
				for _, block := range promptBlocks(got.Reply) {
					if block.Get("type").Text() == "resource" {
						judge("a resource in "+prompt.title, block.Get("resource"), "")
					} else {
						judge("a block of "+prompt.title, block, "")
					}
				}
			})
			if typed == 0 {
				t.Skip("no resource, template or prompt gave content with a declared type")
			}
			t.Observe("nothing contradicts the type of %d item(s)", typed)
		},
	},
	{
		ID:    "listed/content-uris",
		Title: "The contents of a resource come under the URI that was read, or one that leads to them",
		Fix:   "return the URI of the request in contents[].uri",
		Needs: onceWith("resources"),
		Run: func(t *harness.T) {
			s, judged, aliases := newSurvey(t), 0, map[string]int{}
			for _, r := range s.readListed() {
				// Several contents may be the parts of a folder, and a missing URI is the finding of traffic/shapes.
				if len(r.contents()) == 1 && r.contents()[0].Get("uri").Type() == "string" {
					judged++
					fault := s.uriFault(r, aliases)
					t.Saw(r.reply)
					t.Prefer(fault).To(BeEmpty(), "the contents of %s come under %s", r.subject, fault)
				}
			}
			if judged == 0 {
				t.Skip("no resource or template was read that gave a single item of contents")
			}
			t.Observe("%d fitting URI(s)", judged)
		},
	},
}

// uriFault allows another spelling, a part of the resource, and an alias that can itself be read.
func (s *survey) uriFault(r reading, aliases map[string]int) string {
	returned := r.contents()[0].Get("uri").Text()
	switch {
	case sameURI(returned, r.uri) || strings.HasPrefix(plainURI(returned), plainURI(r.uri)+"/"):
		return ""
	case !schemeSyntax().MatchString(returned):
		return "a text that is no URI"
	case slices.Contains(listedTemplates(s.t), returned):
		return "a template with its braces still in it"
	}
	if aliases[returned]++; aliases[returned] > maxAliases {
		return "the same URI as those of several other resources"
	}
	// It is not followed to another scheme or host, nor out of a folder.
	if s.over() || strings.Contains(returned, "..") || authoritySyntax().FindString(returned) != authoritySyntax().FindString(r.uri) &&
		(schemeSyntax().FindString(returned) != schemeSyntax().FindString(r.uri) || networkScheme().MatchString(returned)) {
		return ""
	}
	again := s.fetch(query{method: "resources/read", params: object{"uri": returned},
		item: "the URI that came back for " + r.subject, private: true})
	if again.notFound() {
		return "another URI, which the server says does not exist"
	}
	return ""
}

func sameURI(a, b string) bool { return plainURI(a) == plainURI(b) }

// plainURI drops what a URL parser or a careful server may change.
func plainURI(uri string) string {
	if end := strings.IndexAny(uri, "?#"); end >= 0 {
		uri = uri[:end]
	}
	if decoded, err := url.PathUnescape(uri); err == nil {
		uri = decoded
	}
	return strings.ToLower(strings.TrimRight(uri, "/"))
}
