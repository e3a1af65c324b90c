package asclient

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcp-conform/mcp-conform/harness/auth"
	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// Profile is what the target offers at one revision, found before any case runs.
type Profile struct {
	// Hello is the result of initialize or server/discover.
	Hello message.JSON
	// Control is the method of the control request.
	Control string
	// Sessions reports whether the server gives out session ids.
	Sessions bool
	// Lists holds each declared list by its method, as it came: in order, with repeats, or with the reply that refused it.
	Lists map[string]Listing
	// Tools and Prompts are by name, Resources by URI.
	Tools, Prompts, Resources map[string]message.JSON
	// Latency is that of the control request.
	Latency time.Duration
	// AppliesLimits is set for a launched server that takes small limits from its environment.
	AppliesLimits bool

	// own holds the names and URIs of the items of Config.Own, and onlyOwn is set if no other is listed.
	own     map[string]bool
	onlyOwn bool
	// unanswered is the one part that cases add to.
	unanswered sync.Map
}

// TemplatesMethod lists the resource templates.
const TemplatesMethod = "resources/templates/list"

const templatesMember = "resourceTemplates"

// NoteUnanswered records that a listed item has hung or ended the server, so that other cases can leave it alone.
func (p *Profile) NoteUnanswered(item string) { p.unanswered.Store(item, true) }

// Unanswered reports whether a case has noted that item.
func (p *Profile) Unanswered(item string) bool {
	_, noted := p.unanswered.Load(item)
	return noted
}

// Templates returns the resource templates that discovery found. Where it was given none, it asks again.
// If they may not be all, the case can find a fault but cannot pass.
func (s *Server) Templates() Listing {
	listing := s.profile.Lists[TemplatesMethod]
	if s.Offline && len(listing.Pages) == 0 {
		return Listing{Pages: []message.Reply{{Outcome: message.Silent}}}
	}
	if !s.Offline && (len(listing.Pages) == 0 || listing.Pages[0].Outcome != message.Served) {
		return s.Open().List(TemplatesMethod, templatesMember)
	}
	s.t.NoteListGap(listing.gap(TemplatesMethod))
	return listing
}

// Gap says why what discovery has listed with a method may not be all, or returns "". A server that does not know the
// method for prompts or templates has none.
func (p *Profile) Gap(method string) string {
	listing, asked := p.Lists[method]
	switch {
	case !asked && method == TemplatesMethod && p.Declares("resources"):
		return method + " got no response"
	case !asked || listing.gap(method) != "":
		return listing.gap(method)
	case listing.Pages[0].Code() == message.MethodNotFound && method != "tools/list":
		return ""
	case p.Withholds(method):
		return fmt.Sprintf("%s got %s; %s", method, listing.Pages[0], auth.HowToAuthorize)
	case listing.Pages[0].Outcome != message.Served:
		return fmt.Sprintf("%s got %s", method, listing.Pages[0])
	}
	member := strings.TrimSuffix(strings.Replace(method, TemplatesMethod, templatesMember, 1), "/list")
	for _, page := range listing.Pages {
		if items, cursor := page.Result.Get(member), page.Result.Get("nextCursor"); items.Type() != "array" {
			return fmt.Sprintf("in the result of %s, %s", method, items)
		} else if !slices.Contains([]string{"absent", "null", "string"}, cursor.Type()) {
			return fmt.Sprintf("in the result of %s, %s", method, cursor)
		}
	}
	return ""
}

// Declares reports whether the server has the capability at that path.
func (p *Profile) Declares(path ...string) bool { return p.Hello.Get("capabilities").Declares(path...) }

// Implementation returns the name and version that the server gives for itself.
func (p *Profile) Implementation() string {
	info := p.Hello.Get("serverInfo")
	if !info.Exists() {
		info = p.Hello.Get("_meta", message.MetaServerInfo)
	}
	return message.Excerpt(strings.TrimSpace(info.Get("name").Text()+" "+info.Get("version").Text()), message.Short)
}

func confirmedLimits(capabilities message.JSON) (values limits.Values, ok bool) {
	confirmation := capabilities.Get("experimental", limits.Capability)
	return values, confirmation.Type() == "object" && json.Unmarshal(confirmation.Raw, &values) == nil
}

// takeInventory lists what the profile's capabilities promise. A list that fails is left for its own case to report.
func (p *Profile) takeInventory(s *Session) {
	p.Lists = map[string]Listing{}
	index := func(capability, key string) map[string]message.JSON {
		items, method := map[string]message.JSON{}, capability+"/list"
		if !p.Declares(capability) {
			return items
		}
		// An inspection only counts resources, of which there may be no end.
		if capability == "resources" && s.server.discovery.config.Once {
			p.Lists[method] = onePage(s.Call(method, nil), capability)
		} else {
			p.Lists[method] = s.follow(method, capability)
		}
		for _, item := range p.Lists[method].Items {
			items[item.Get(key).Text()] = item
		}
		return items
	}
	p.Tools, p.Prompts, p.Resources = index("tools", "name"), index("prompts", "name"), index("resources", "uri")
	if p.Declares("resources") {
		p.listTemplates(s)
	}
}

// listTemplates waits only briefly, since no capability promises the method, and a server may ignore it.
func (p *Profile) listTemplates(s *Session) {
	x, wait := s.Start(s.Request(TemplatesMethod, nil)), s.t.Quiet()
	if s.server.discovery.config.WholeLists {
		wait = s.t.Timeout()
	}
	switch first := x.AwaitFor(wait); {
	case first.Outcome == message.Silent:
		x.Abort()
	case first.Result.Get("nextCursor").Type() == "string":
		p.Lists[TemplatesMethod] = s.follow(TemplatesMethod, templatesMember)
	default:
		p.Lists[TemplatesMethod] = onePage(first, templatesMember)
	}
}

func onePage(page message.Reply, member string) Listing {
	return Listing{Pages: []message.Reply{page}, Items: page.Result.Get(member).Items(),
		Complete: page.Outcome == message.Served && page.Result.Get("nextCursor").Type() != "string"}
}

// chooseControl finds a request that the target serves, so that a missing ping is one finding and blocks nothing.
func (p *Profile) chooseControl(s *Session) (refusal message.Reply, ok bool) {
	methods := []string{"ping", "tools/list", "prompts/list", "resources/list"}
	if s.revision.Modern() {
		methods[0] = "server/discover"
	}
	if s.transport == wire.GRPCTyped {
		methods = methods[1:]
	}
	for i, method := range methods {
		reply := s.Call(method, nil)
		if i == 0 {
			refusal = reply
		}
		if reply.Outcome == message.Served {
			p.Control, p.Latency = method, min(reply.Elapsed, s.Call(method, nil).Elapsed)
			return reply, true
		}
	}
	return refusal, false
}

// Refuses reports whether a list was asked for and not served, which is not the same as an empty one.
func (p *Profile) Refuses(method string) bool {
	pages := p.Lists[method].Pages
	return len(pages) > 0 && pages[0].Outcome != message.Served
}
