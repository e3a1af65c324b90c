package server

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	"github.com/yosida95/uritemplate/v3"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

const (
	// sampleSize is how many resources a case reads that is not about their handlers.
	sampleSize             = 3
	legacyResourceNotFound = message.ResourceNotFound
	// The official fixture template is templateHead, a variable and templateTail.
	templateHead, templateTail = "test://template/", "/data"
)

var (
	templateList = list{"templates", "resources/templates/list", "resources", "resourceTemplates", "uriTemplate"}
	readContents = clauseAt(must, "server/resources#resource-contents",
		"The contents of a resource have a URI, and a text or a blob in Base64.")
)

var resourceCases = []harness.Case{
	{
		ID:     "resources/uris",
		Title:  "Every listed resource has a valid URI",
		Clause: clauseAt(must, "server/resources#custom-uri-schemes", "A resource's URI follows RFC 3986."),
		Fix:    "give the URI a scheme, and percent-encode spaces and other characters that RFC 3986 lacks",
		Needs:  needs{Capability: []string{"resources"}, Listed: true},
		Run: func(t *harness.T) {
			resources := t.Server().Listed("resources")
			if len(resources) == 0 {
				t.Skip("the server lists no resources")
			}
			t.Sent("resources/list")
			each(t, resources, func(resource message.JSON) { expectIfText(t, resource.Get("uri"), isURI, "a URI") })
			t.Observe("%d valid URI(s)", len(resources))
		},
	},
	{
		ID:     "resources/templates",
		Title:  "Every listed template is a valid URI template",
		Clause: clauseAt(must, "server/resources#resource-templates", "A resource template follows RFC 6570."),
		Fix:    "close each brace, and use only letters, digits, underscores and dots in a variable's name",
		Needs:  needs{Capability: []string{"resources"}, Listed: true},
		Run: func(t *harness.T) {
			listing := t.Server().Templates()
			first := fetched{query{item: templateList.method}, listing.Pages[0]}
			if !t.Prefer(first.faulted()).To(BeFalse(), "%s; a server with no templates gives an empty list", first) {
				t.Fix("serve " + templateList.method + ", with an empty list if need be")
			}
			skipWithoutTemplates(t, listing)
			templates := listing.Items
			each(t, templates, func(listed message.JSON) {
				template := listed.Get(templateList.key).Text()
				// An erratum of the RFC allows the apostrophe, which the library refuses.
				_, err := uritemplate.New(strings.ReplaceAll(template, "'", "%27"))
				t.Expect(err == nil).To(BeTrue(), "%.120q is not a URI template", template)
			})
			t.Observe("%d valid template(s)", len(templates))
		},
	},
	{
		ID:     "resources/read-listed",
		Title:  "The listed resources can be read, and binary ones are in Base64",
		Clause: clauseAt(must, "server/resources#security-considerations", "Binary data is properly encoded."),
		Fix:    "serve what you list, and send a blob in standard Base64 with padding",
		Needs:  needsCapability("resources"),
		Run:    readListedResources,
	},
	readFixtureCase("text", "test://static-text", "text"),
	readFixtureCase("binary", "test://static-binary", "blob"),
	{
		ID:    "resources/read-template",
		Title: "A URI that matches a template is read with its variable",
		Clause: clauseAt(must, "server/resources#resource-templates",
			"A template stands for the resources whose URIs it expands to."),
		Fix:   "match the URI against each template, and hand the variables to its handler",
		Needs: needsCapability("resources"),
		Run: func(t *harness.T) {
			requireFixtureTemplate(t)
			reply := t.Open().Call("resources/read", object{"uri": templateHead + "4711" + templateTail})
			t.Expect(reply).To(BeServed())
			t.Expect(reply.Result.Get("contents").At(0).Get("text")).To(Pass(mentions("4711")), "the id is not in it")
		},
	},
	{
		ID:    "resources/not-found",
		Title: "Reading a resource that does not exist gets -32602",
		Clause: clauseAt(must, "server/resources#error-handling",
			"A resource that does not exist gets the error -32602, never empty contents."),
		Fix:   "answer -32602",
		Needs: needs{Capability: []string{"resources"}, Since: modern},
		Run: func(t *harness.T) {
			reply := readAbsent(t)
			// The monitor does not read the body of an HTTP error.
			if reply.Code() == legacyResourceNotFound && reply.Status < http.StatusMultipleChoices {
				t.Skip("the server sent the retired code -32002; see traffic/reserved-error-codes")
			}
			t.Expect(reply).To(BeError(InvalidParams))
		},
	},
	{
		ID:    "resources/not-found-legacy",
		Title: "Reading a resource that does not exist gets -32002",
		Clause: clauseAt(should, "server/resources#error-handling",
			"Up to 2025-11-25, a resource that does not exist gets the error -32002."),
		Fix:   "answer -32002 in a session of these revisions",
		Needs: needs{Capability: []string{"resources"}, Until: legacy},
		Run:   func(t *harness.T) { t.Expect(readAbsent(t)).To(BeError(legacyResourceNotFound)) },
	},
	{
		ID:    "resources/not-found-names-uri",
		Title: "The error for a resource that does not exist has its URI in data",
		Fix:   "add data.uri, as the specification's example does",
		Needs: needs{Capability: []string{"resources"}, Since: modern, Transports: common.OnJSON},
		Run: func(t *harness.T) {
			reply := readAbsent(t)
			if reply.Code() != InvalidParams {
				t.Skip("the error is not -32602; see resources/not-found")
			}
			t.Prefer(reply.Error.Get("data", "uri")).To(BeJSON(absentURI))
		},
	},
	{
		ID:     "resources/malformed-uri",
		Title:  "Reading something that is not a URI is refused",
		Clause: clauseAt(must, "server/resources#security-considerations", "A server validates every resource URI."),
		Fix:    "parse the URI before using it, and answer -32602",
		Needs:  needsCapability("resources"),
		Run: func(t *harness.T) {
			if readAbsent(t).Outcome == message.Served {
				t.Skip("the server answers any URI with a result; see resources/not-found and resources/not-found-legacy")
			}
			each(t, []string{"mcp-conform no such thing", "://mcp-conform", "mcp-conform://%zz"}, func(uri string) {
				expectReply(t, t.Open().Call("resources/read", object{"uri": uri}), BeRefused())
			})
		},
	},
}

func mentions(text string) func(message.JSON) bool {
	return func(value message.JSON) bool { return strings.Contains(string(value.Raw), text) }
}

func listedTemplates(t *harness.T) []string {
	if !t.Server().Profile().Declares("resources") {
		return nil
	}
	return templateList.keys(t.Server().Templates())
}

func skipWithoutTemplates(t *harness.T, listing asclient.Listing) {
	if first := listing.Pages[0]; first.Outcome != message.Served {
		t.Skip("%s got %s", templateList.method, first)
	}
	if len(listing.Items) == 0 {
		t.Skip("the server lists no resource templates")
	}
}

func requireFixtureTemplate(t *harness.T) {
	const template = templateHead + "{id}" + templateTail
	if !slices.Contains(listedTemplates(t), template) {
		t.Skip("needs the fixture template %s; see docs/fixtures.md", template)
	}
}

func readAbsent(t *harness.T) message.Reply {
	catchAll := slices.ContainsFunc(listedTemplates(t),
		func(template string) bool { return strings.HasPrefix(template, "{") })
	reply := t.Open().Call("resources/read", object{"uri": absentURI})
	if catchAll && reply.Outcome == message.Served {
		t.Skip("a template of the server matches every URI")
	}
	if isDeferred(reply) {
		t.Skip("the server asks for input before it reads")
	}
	if reply.Code() == MethodNotFound && len(t.Server().Profile().Resources) == 0 {
		t.Skip("the server lists no resources and does not serve resources/read")
	}
	return reply
}

func readListedResources(t *harness.T) {
	s, served := leadSurvey(t), 0
	var refused, unjudged string
	tryListed(s, requireResources(t, maxResources), func(r listedResource) {
		got := s.read(r)
		switch {
		case got.Outcome == message.Garbled || got.Outcome == message.Silent:
			unjudged = got.String() + "; it may be too large or too slow to judge"
		case inOutage(got.Reply):
			unjudged = got.outage()
		case needsClient(got):
			unjudged = got.String() + "; it needs input from the client"
		case got.Outcome == message.Served:
			served++
			each(t, got.Result.Get("contents").Items(), func(contents message.JSON) { expectContentsEncoded(t, contents) })
		default:
			// No later resource would fare better without the method.
			s.halted = got.Code() == MethodNotFound
			t.Expect(got.lost() || got.Code() == MethodNotFound).To(BeFalse(), "%s", got)
			// One resource may be forbidden, or gone since it was listed.
			if t.Prefer(got.faulted() || got.notFound() && stillListed(t, listMethods[2], r.uri)).To(BeFalse(),
				"%s, though it is listed", got) {
				refused = got.Reply.String()
			}
		}
	})
	t.Prefer(served > 0 || refused == "").To(BeTrue(), "no listed resource that was tried could be read: %s", refused)
	if served == 0 || s.halted {
		t.Skip("%s", cmp.Or(unjudged, "no resource was served"))
	}
	t.Observe("%d of %d listed resource(s) read", served, len(t.Server().Profile().Resources))
}

func readSample(t *harness.T) (replies []message.Reply) {
	s := newSurvey(t)
	tryListed(s, requireResources(t, sampleSize), func(r listedResource) { replies = append(replies, s.read(r).Reply) })
	return replies
}

func readFixtureCase(name, uri, member string) harness.Case {
	return harness.Case{
		ID:     "resources/read-" + name,
		Title:  "A " + name + " resource is read whole",
		Clause: readContents,
		Fix:    "return the URI that was read, its media type, and the " + member,
		Needs:  needs{Resources: []string{uri}},
		Run: func(t *harness.T) {
			reply := t.Open().Call("resources/read", object{"uri": uri})
			t.Expect(reply).To(BeServed())
			contents := reply.Result.Get("contents").At(0)
			t.Expect(contents.Get(member)).To(And(HaveType("string"), Not(BeJSON(""))))
			expectContentsEncoded(t, contents)
			t.Prefer(contents.Get("uri")).To(BeJSON(uri), "that is not the URI that was read")
			t.Prefer(contents.Get("mimeType")).To(Pass(isMediaType), "a client cannot tell how to show it")
		},
	}
}
