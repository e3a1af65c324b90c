package server

import (
	"fmt"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// maxResources is how many listed resources a case reads.
const maxResources = 24

type listedResource struct{ uri, mediaType string }

func (r listedResource) String() string { return fmt.Sprintf("the resource %.120q", r.uri) }

func (s *survey) read(r listedResource) fetched {
	return s.fetch(query{method: "resources/read", params: object{"uri": r.uri}, item: r.String()})
}

// sampleResources gives each pair of scheme and type its share, and spreads that over the pages of the list.
// It leaves out large resources, and those that a client fetches from the web by itself.
func sampleResources(t *harness.T, most int) (sample []listedResource) {
	t.Server().Listed("resources") // That judges whether the list is whole.
	var kinds []string
	byKind, seen := map[string][]listedResource{}, map[string]bool{}
	for _, item := range t.Server().Profile().Lists["resources/list"].Items {
		r := listedResource{item.Get("uri").Text(), item.Get("mimeType").Text()}
		if r.uri == "" || seen[r.uri] || item.Get("size").Number() > mib || webScheme().MatchString(r.uri) {
			continue
		}
		kind := strings.ToLower(schemeSyntax().FindString(r.uri)) + essenceOf(r.mediaType)
		if byKind[kind] == nil {
			kinds = append(kinds, kind)
		}
		seen[r.uri], byKind[kind] = true, append(byKind[kind], r)
	}
	kinds = spread(kinds, most)
	shares := map[string]int{}
	for left, round := min(most, len(seen)), 0; left > 0 && round < most; round++ {
		for _, kind := range kinds {
			if left > 0 && shares[kind] < len(byKind[kind]) {
				shares[kind]++
				left--
			}
		}
	}
	for _, kind := range kinds {
		sample = append(sample, spread(byKind[kind], shares[kind])...)
	}
	return sample
}

// requireResources skips the case unless there is a resource to read.
func requireResources(t *harness.T, most int) []listedResource {
	sample := sampleResources(t, most)
	if len(sample) > 0 {
		return sample
	}
	if skipIfNotListed(t, listMethods[2]); len(t.Server().Profile().Resources) > 0 {
		t.Skip("each listed resource is over 1 MiB or on the web")
	}
	t.Skip("the server lists no resource to read")
	return nil
}

// reading is what one resources/read gave.
type reading struct {
	// subject names it in a finding, and listedType is what the list or the template declares.
	subject, uri, listedType string
	reply                    message.Reply
}

func (r reading) contents() []message.JSON { return r.reply.Result.Get("contents").Items() }

// readListed reads a sample of the resources and templates, and returns what was served.
func (s *survey) readListed() (readings []reading) {
	if !s.t.Server().Profile().Declares("resources") {
		return nil
	}
	add := func(got fetched, listedType string) {
		if isComplete(got.Reply) {
			readings = append(readings, reading{got.item, got.params["uri"].(string), listedType, got.Reply})
		}
	}
	tryListed(s, sampleResources(s.t, maxResources), func(r listedResource) { add(s.read(r), r.mediaType) })
	if !s.over() {
		tryListed(s, templateForms(localTemplates(s.t.Server().Templates().Items)), func(template form) {
			values := s.fill(template)
			add(s.submit(template, values, values.String()), template.mediaType)
		})
	}
	return readings
}
