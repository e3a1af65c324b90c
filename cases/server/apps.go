package server

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"mime"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	appsPage = "https://github.com/modelcontextprotocol/ext-apps/blob/main/specification/2026-01-26/apps.mdx#"
	appType  = "text/html;profile=mcp-app"
	// flatViewKey is the deprecated form of ui.resourceUri.
	flatViewKey = "ui/resourceUri"
)

var (
	showsApps = object{"extensions": object{"io.modelcontextprotocol/ui": object{"mimeTypes": []string{appType}}}}
	hasApps   = needs{Transports: common.OnJSON, Once: true, Capability: []string{"tools"}}

	domainLists     = []string{"connectDomains", "resourceDomains", "frameDomains", "baseUriDomains"}
	permissionNames = []string{"camera", "microphone", "geolocation", "clipboardWrite"}
	// oneSource can stand in a Content-Security-Policy as one origin.
	oneSource = lazy.Regexp(`^[^\s;,'"]+$`)
	// A comment may come before the doctype.
	htmlDoctype = lazy.Regexp(`(?is)^\x{feff}?\s*(<!--.*?-->\s*)*<!doctype\s+html`)
	htmlTag     = lazy.Regexp(`(?i)<[a-z!]`)
)

var appCases = []harness.Case{
	{
		ID:    "apps/tool-metadata",
		Title: "A tool with a view names it by a ui:// URI, and says validly who may call it",
		Clause: &clause{Level: must, Where: appsPage + "resource-discovery",
			Text: "In _meta.ui, resourceUri has the scheme ui://, and visibility is a list of model and app."},
		Fix:   `write "_meta": {"ui": {"resourceUri": "ui://…", "visibility": ["model", "app"]}}`,
		Needs: hasApps,
		Run: func(t *harness.T) {
			tools := requireApps(t).tools
			t.Sent("tools/list, as a host with MCP Apps")
			each(t, tools, func(tool message.JSON) { checkAppTool(t, tool) })
			t.Observe("each was well-formed")
		},
	},
	{
		ID:     "apps/view-readable",
		Title:  "The view that a tool names exists, and can be read",
		Clause: &clause{Level: must, Where: appsPage + "behavior", Text: "The resource that a tool names exists on the server."},
		Fix:    "register a resource under exactly that URI, and have its handler find the built HTML from any directory",
		Needs:  hasApps,
		Run: func(t *harness.T) {
			each(t, requireViews(t), func(v view) {
				if v.reply.Throttled() || inOutage(v.reply) || isPutOff(v.reply) {
					t.Skip("%s got %s", v, v.reply.Brief())
				}
				t.Sent("resources/read of %s", v)
				t.Expect(v.reply).To(BeServed(), "that was %s", v)
				t.Expect(v.contents()).NotTo(BeEmpty(), "%s has no contents", v)
			})
			t.Observe("each was read")
		},
	},
	{
		ID:    "apps/view-type",
		Title: "A view is an HTML document of the type " + appType,
		Clause: &clause{Level: must, Where: appsPage + "content-requirements",
			Text: "The contents of a view have the mimeType " + appType + ", and are an HTML5 document in text or blob, under a ui:// URI."},
		Fix:   "give the contents the view's URI, the mimeType " + appType + ", and a whole document that begins with <!DOCTYPE html>",
		Needs: hasApps,
		Run:   func(t *harness.T) { eachViewContent(t, checkViewType) },
	},
	{
		ID:    "apps/view-metadata",
		Title: "A view's policy and permissions are well-formed, and stand where hosts look",
		Clause: &clause{Level: must, Where: appsPage + "ui-resource-format",
			Text: "In the _meta.ui of a view's contents, csp holds lists of origins, permissions holds objects, " +
				"domain is a string and prefersBorder a boolean."},
		Fix:   `put "_meta": {"ui": {"csp": {"connectDomains": ["https://api.example.com"]}}} on the item of contents`,
		Needs: hasApps,
		Run:   func(t *harness.T) { eachViewContent(t, checkViewMetadata) },
	},
}

// apps is what a server shows to a host with MCP Apps.
type apps struct {
	tools []message.JSON
	views []view
}

// view is a UI resource, with the first tool that names it and the answer to its reading.
type view struct {
	uri, tool string
	reply     message.Reply
	// listed is its entry in resources/list, if it has one.
	listed message.JSON
}

func (v view) String() string { return fmt.Sprintf("the view %.120q of the tool %.80q", v.uri, v.tool) }

func (v view) contents() []message.JSON { return v.reply.Result.Get("contents").Items() }

func hasAppMetadata(tool message.JSON) bool {
	ui := tool.Get("_meta", "ui")
	return ui.Get("resourceUri").Exists() || tool.Get("_meta", flatViewKey).Exists() ||
		strings.HasPrefix(ui.Text(), "ui://") || misplacedView(tool) != ""
}

// misplacedView returns the member under which a tool names a view in vain. Keys with a prefix are other vendors'.
func misplacedView(tool message.JSON) string {
	meta := tool.Get("_meta")
	if isGiven(meta.Get("ui", "resourceUri")) || isGiven(meta.Get(flatViewKey)) {
		return ""
	}
	for _, path := range [][]string{{"ui"}, {}} {
		for _, name := range meta.Get(path...).Names() {
			if !strings.Contains(name, "/") && strings.HasPrefix(meta.Get(path...).Get(name).Text(), "ui://") {
				return strings.Join(slices.Concat([]string{"_meta"}, path, []string{name}), ".")
			}
		}
	}
	return ""
}

func requireApps(t *harness.T) apps {
	found := asclient.Remember(t.Server(), "apps", func() apps { return findApps(t) })
	if len(found.tools) == 0 {
		t.Skip("no tool has the metadata of MCP Apps")
	}
	return found
}

// findApps lists the tools anew, since a server may keep its views from a client that has not declared the extension.
func findApps(t *harness.T) (found apps) {
	profile := t.Server().Profile()
	if !profile.Declares("resources") && !slices.ContainsFunc(profile.Lists["tools/list"].Items, hasAppMetadata) {
		return found
	}
	s, reading := t.Server().OpenWith(showsApps), newSurvey(t)
	tools := s.List("tools/list", "tools").Items
	// The key ui has no prefix, so a server with no view may use it for something else.
	if !slices.ContainsFunc(tools, hasAppMetadata) {
		return found
	}
	found.tools = keep(tools, func(tool message.JSON) bool {
		return hasAppMetadata(tool) || tool.Get("_meta", "ui", "visibility").Exists()
	})
	listed := map[string]message.JSON{}
	for _, resource := range profile.Lists["resources/list"].Items {
		listed[resource.Get("uri").Text()] = resource
	}
	for _, tool := range found.tools {
		uri := cmp.Or(tool.Get("_meta", "ui", "resourceUri").Text(), tool.Get("_meta", flatViewKey).Text())
		known := slices.ContainsFunc(found.views, func(v view) bool { return v.uri == uri })
		if known || !strings.HasPrefix(uri, "ui://") || len(found.views) == maxResources || reading.over() {
			continue
		}
		r := s.Request("resources/read", object{"uri": uri})
		r.MayBeGuarded = true
		reply := s.Do(r)
		reading.received, reading.halted = reading.received+len(reply.Whole.Raw), fetched{Reply: reply}.lost()
		found.views = append(found.views, view{uri, tool.Get("name").Text(), reply, listed[uri]})
	}
	return found
}

func requireViews(t *harness.T) []view {
	views := requireApps(t).views
	if len(views) == 0 {
		t.Skip("no tool names a view by a ui:// URI")
	}
	return views
}

// eachViewContent judges the item that a host shows: the one with the view's URI, or else the first.
func eachViewContent(t *harness.T, check func(*harness.T, view, message.JSON)) {
	views := keep(requireViews(t), func(v view) bool { return len(v.contents()) > 0 })
	if len(views) == 0 {
		t.Skip("no view could be read; see apps/view-readable")
	}
	each(t, views, func(v view) {
		t.Sent("resources/read of %s", v)
		at := slices.IndexFunc(v.contents(), func(item message.JSON) bool { return item.Get("uri").Text() == v.uri })
		check(t, v, v.contents()[max(at, 0)])
	})
	t.Observe("each was well-formed")
}

func checkAppTool(t *harness.T, tool message.JSON) {
	ui, name := tool.Get("_meta", "ui"), fmt.Sprintf("the tool %.80q", tool.Get("name").Text())
	uri, flat, visibility := ui.Get("resourceUri"), tool.Get("_meta", flatViewKey), ui.Get("visibility")
	t.Expect(ui.Type()).To(BeElementOf("object", "absent", "null"), "in %s, _meta.ui is no object", name)
	t.Prefer(misplacedView(tool)).To(BeEmpty(), "%s names a view in %.60q, and hosts read only _meta.ui.resourceUri", name, misplacedView(tool))
	for _, named := range keep([]message.JSON{uri, flat}, isGiven) {
		t.Expect(named.Text()).To(HavePrefix("ui://"), "in %s, %s, which is no ui:// URI", name, named)
	}
	if isGiven(visibility) {
		t.Expect(visibility.Type()).To(Equal("array"), "in %s, %s, which is no list", name, visibility)
		for _, who := range visibility.Items() {
			t.Expect(who.Text()).To(BeElementOf("model", "app"), "in %s, %s, which is neither model nor app", name, who)
		}
	}
	if isGiven(flat) {
		t.Prefer(uri.Text()).To(Equal(flat.Text()), "%s has the deprecated %s, and no _meta.ui.resourceUri to match", name, flatViewKey)
	}
	for _, member := range []string{"csp", "permissions"} {
		t.Prefer(isGiven(ui.Get(member))).To(BeFalse(), "%s has _meta.ui.%s, which hosts read only from the view", name, member)
	}
}

// isGiven takes null for absent, as many serializers write it.
func isGiven(value message.JSON) bool { return value.Exists() && value.Type() != "null" }

func checkViewType(t *harness.T, v view, item message.JSON) {
	declared, uri := item.Get("mimeType").Text(), item.Get("uri").Text()
	t.Expect(uri).To(HavePrefix("ui://"), "the contents of %s have the URI %.120q", v, uri)
	t.Prefer(uri).To(Equal(v.uri), "the contents of %s have the other URI %.120q", v, uri)
	media, parameters, _ := mime.ParseMediaType(declared) // What is no type is not this one.
	t.Expect(media+";profile="+parameters["profile"]).To(Equal(appType), "%s has the mimeType %.80q", v, declared)
	t.Prefer(declared).To(Equal(appType), "%s has the mimeType %.80q, which a host that compares exactly refuses", v, declared)
	document := item.Get("text").Text()
	if blob, err := base64.StdEncoding.DecodeString(item.Get("blob").Text()); err == nil && document == "" {
		document = string(blob)
	}
	t.Expect(htmlTag().MatchString(document)).To(BeTrue(), "%s holds no HTML, in %d bytes", v, len(document))
	t.Prefer(htmlDoctype().MatchString(document)).To(BeTrue(), "%s does not begin with <!DOCTYPE html>, so browsers use quirks mode", v)
}

func checkViewMetadata(t *harness.T, v view, item message.JSON) {
	checkPolicy(t, v.String(), item.Get("_meta"))
	checkPolicy(t, "the listed entry of "+v.String(), v.listed.Get("_meta"))
	t.Prefer(isGiven(v.reply.Result.Get("_meta", "ui")) && !isGiven(item.Get("_meta", "ui"))).To(BeFalse(),
		"%s has _meta.ui on the result, and hosts read it from the item of contents", v)
}

func checkPolicy(t *harness.T, v string, meta message.JSON) {
	ui := meta.Get("ui")
	expectType := func(kind string, path ...string) {
		value := ui.Get(path...)
		t.Expect(!isGiven(value) || value.Type() == kind).To(BeTrue(), "in %s, %s is of the type %s, not %s", v,
			strings.Join(append([]string{"_meta.ui"}, path...), "."), value.Type(), kind)
	}
	expectType("object")
	expectType("object", "csp")
	expectType("object", "permissions")
	expectType("string", "domain")
	expectType("boolean", "prefersBorder")
	for _, name := range permissionNames {
		expectType("object", "permissions", name)
	}
	for _, list := range domainLists {
		expectType("array", "csp", list)
		for i, origin := range ui.Get("csp", list).Items() {
			t.Expect(origin.Text()).To(MatchRegexp(oneSource().String()), "in %s, _meta.ui.csp.%s[%d] is not one origin", v, list, i)
		}
	}
	for _, name := range ui.Get("csp").Names() {
		unknown := strings.HasSuffix(name, "-src") || isMisspelt(name, domainLists, ui.Get("csp"))
		t.Prefer(unknown).To(BeFalse(), "in %s, _meta.ui.csp has %.40q, which hosts do not know, so they block those origins", v, name)
	}
	for _, name := range ui.Get("permissions").Names() {
		t.Prefer(isMisspelt(name, permissionNames, ui.Get("permissions"))).To(BeFalse(),
			"in %s, _meta.ui.permissions has %.40q, which hosts do not know", v, name)
	}
	for _, name := range []string{"csp", "permissions"} {
		t.Prefer(isGiven(meta.Get(name)) && !isGiven(ui.Get(name))).To(BeFalse(), "%s has _meta.%s, and hosts read _meta.ui.%[2]s", v, name)
	}
	for _, name := range domainLists {
		t.Prefer(isGiven(ui.Get(name)) && !isGiven(ui.Get("csp", name))).To(BeFalse(), "%s has _meta.ui.%s, and hosts read _meta.ui.csp.%[2]s", v, name)
	}
}

// isMisspelt reports a name that stands for a known one which its parent lacks.
func isMisspelt(name string, known []string, parent message.JSON) bool {
	letters := strings.NewReplacer("_", "", "-", "").Replace(name)
	return slices.ContainsFunc(known, func(meant string) bool { return strings.EqualFold(meant, letters) && !parent.Get(meant).Exists() })
}
